"""One Parquet table of ids, metadata and vectors."""

from itertools import islice
from pathlib import Path

import numpy as np

from p2v_stream.formats.files.output import replacing
from p2v_stream.formats.tables.arrow import arrow
from p2v_stream.formats.vectors.writing import VectorExport, VectorWriter

ROWS_AT_ONCE = 20_000


def _write(path: Path, export: VectorExport) -> None:
    pyarrow, dimension = arrow(), export.vectors.shape[1]
    types = {str: pyarrow.string(), int: pyarrow.int64(), list: pyarrow.list_(pyarrow.string())}
    types |= {float: pyarrow.float32(), np.float64: pyarrow.float64(), bool: pyarrow.bool_()}
    metadata = pyarrow.schema({n: types[kind] for n, kind in {"id": str, **export.columns}.items()})
    vector = pyarrow.field("vector", pyarrow.list_(pyarrow.float32(), dimension))
    rows = iter(export.rows())
    with (
        replacing(path) as file,
        pyarrow.parquet.ParquetWriter(file, metadata.append(vector)) as table,
    ):
        for start in range(0, len(export.ids), ROWS_AT_ONCE):
            part = pyarrow.Table.from_pylist(list(islice(rows, ROWS_AT_ONCE)), metadata)
            values = export.vectors[start : start + ROWS_AT_ONCE].astype("float32").ravel()
            vectors = pyarrow.FixedSizeListArray.from_arrays(values, dimension)
            table.write_table(part.append_column(vector, vectors))


WRITERS = (VectorWriter("parquet", (".parquet", ".pq"), _write),)
