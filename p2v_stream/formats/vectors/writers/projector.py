"""The two TSV files that the Embedding Projector loads: vectors, and their metadata."""

import logging
from pathlib import Path

from p2v_stream.formats.files.output import replacing
from p2v_stream.formats.tables.cells import as_text_cell
from p2v_stream.formats.vectors.writing import VectorExport, VectorWriter, decimals

log = logging.getLogger(__name__)


def _write(path: Path, export: VectorExport) -> None:
    beside = path.with_suffix(".metadata.tsv")
    with replacing(path) as vectors, replacing(beside) as metadata:
        if export.columns:  # the Projector takes a single column to have no header
            names = (_cell("", name) for name in ["id", *export.columns])
            metadata.write("\t".join(names).encode() + b"\n")
        for row, vector in zip(export.rows(), export.vectors, strict=True):
            vectors.write(decimals(vector, "\t").encode() + b"\n")
            metadata.write("\t".join(_cell(*item) for item in row.items()).encode() + b"\n")
        vectors.flush()  # a full disk must show before either file is replaced
    log.info("Wrote the metadata to %s", beside)


def _cell(column: str, value: object) -> str:
    text = "; ".join(value) if isinstance(value, list) else "" if value is None else str(value)
    return as_text_cell(text, is_prose=column == "title")


WRITERS = (VectorWriter("projector", (".tsv",), _write),)
