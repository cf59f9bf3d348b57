"""Vectors as NumPy saves them, without pickle."""

from pathlib import Path

import numpy as np

from p2v_stream.library.arrays import Vectors


def write_npz(path: Path, ids: list[str], vectors: Vectors) -> None:
    with path.open("wb") as file:  # given a name, NumPy would add a suffix of its own
        np.savez(file, ids=np.array(ids, dtype=np.str_), vectors=vectors)
