"""Vectors as NumPy saves them, without pickle."""

from pathlib import Path

import numpy as np

from p2v_stream.formats.files.output import replacing
from p2v_stream.formats.vectors.writing import VectorExport, VectorWriter


def _write(path: Path, export: VectorExport) -> None:
    with replacing(path) as file:
        ids = np.array(export.ids, dtype=np.str_)
        np.savez(file, ids=ids, vectors=export.vectors, allow_pickle=False, **export.arrays)


WRITERS = (VectorWriter("npz", (".npz",), _write),)
