"""Commands that write vectors to a file."""

import logging
from pathlib import Path
from typing import Annotated, Unpack

import numpy as np
import typer

from p2v_stream.answers.filters import Filter, Filters
from p2v_stream.answers.vectors import Inferred, Kind, concatenated, vectors_of
from p2v_stream.cli.filters import filtered
from p2v_stream.cli.inputs import Columns, Format, InputPaths, column_map
from p2v_stream.cli.options import Json, State
from p2v_stream.cli.terminal import print_json
from p2v_stream.embedded.api import P2V
from p2v_stream.errors import P2VError
from p2v_stream.formats.queries.id_files import read_lines
from p2v_stream.formats.vectors.columns import bare, described
from p2v_stream.formats.vectors.writing import VectorExport, VectorWriter, writer_for
from p2v_stream.settings import load_settings
from p2v_stream.snapshot.reader import Reader

Out = Annotated[Path, typer.Option(help="The file to write: .npz, .txt, .bin, .parquet or .tsv")]

log = logging.getLogger(__name__)


def infer(
    files: InputPaths, state: State, out: Out, format: Format = None, column: Columns = None
) -> None:
    """Write vectors for papers that the library has not seen."""
    writer = writer_for(out)
    _write(writer, out, bare(P2V(state).infer(files, format=format, columns=column_map(column))))


def encode(
    file: Annotated[Path, typer.Argument(help="One text a line, or - for standard input")],
    state: State,
    out: Annotated[Path | None, typer.Option(help="A file to write, as for infer")] = None,
    json: Json = False,
) -> None:
    """Give a vector for each line of text, in their order. A file's ids are the line numbers."""
    if not (out or json):
        raise P2VError("Say where the vectors go, with --out FILE or --json.")
    writer = writer_for(out) if out else None
    if not (texts := read_lines(file)):
        raise P2VError(f"{file} holds no text.")
    vectors = P2V(state).encode(texts)
    if out and writer:
        numbered = Inferred([str(number + 1) for number in range(len(texts))], vectors)
        numbered.blank = np.count_nonzero(vectors, axis=1) == 0
        _write(writer, out, bare(numbered))
    for vector in vectors if json else ():
        print_json({"vector": vector.tolist()})


@filtered
def export(
    state: State,
    out: Out,
    kind: Annotated[
        Kind, typer.Option(help="Papers as published, as trained or retrofitted; words; authors")
    ] = "papers",
    format: Annotated[
        str | None,
        typer.Option(help="npz, word2vec, word2vec-binary, parquet or projector; else by suffix"),
    ] = None,
    concatenate: Annotated[
        Path | None, typer.Option(help="Another library, whose vectors are joined on")
    ] = None,
    **filters: Unpack[Filters],
) -> None:
    """Write the library's vectors."""
    writer, among = writer_for(out, format), Filter.of(filters)
    with Reader(state, load_settings({})).snapshot() as snapshot:
        named = vectors_of(snapshot.model, kind, among.mask(snapshot))
        if concatenate:
            joined = concatenated(named, P2V(concatenate).vectors(kind))
            if left_out := len(named.ids) - len(joined.ids):
                log.warning("Left out %d that %s does not have", left_out, concatenate)
            named = joined
        _write(writer, out, described(named, snapshot.model, kind))


def _write(writer: VectorWriter, out: Path, export: VectorExport) -> None:
    writer.write(out, export)
    log.info("Wrote %d vectors to %s as %s", len(export.ids), out, writer.name)


PANEL, COMMANDS = "On files", (infer, encode, export)
