"""Vectors as NumPy saves them, without pickle."""

from pathlib import Path

import numpy as np

from p2v_stream.formats.writing import Export, Writer, replacing


def _write(path: Path, export: Export) -> None:
    with replacing(path) as file:
        ids = np.array(export.ids, dtype=np.str_)
        np.savez(file, ids=ids, vectors=export.vectors, allow_pickle=False, **export.arrays)


WRITERS = (Writer("npz", (".npz",), _write),)
