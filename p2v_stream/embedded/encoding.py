"""Gives embeddings to the papers of a run, and to those of a library that is retrained."""

import logging
from collections import Counter
from collections.abc import Iterator
from itertools import chain

from p2v_stream.errors import P2VError
from p2v_stream.events.delta import Delta
from p2v_stream.events.encoder import (
    canonical_name,
    drop_other_lengths,
    load_encoder,
    text_to_encode,
)
from p2v_stream.events.omissions import Omissions
from p2v_stream.events.schema import Paper
from p2v_stream.library.columns import Prepared, as_deltas
from p2v_stream.library.ids import Status
from p2v_stream.library.library import Library
from p2v_stream.model.feeding import Progress, next_batch
from p2v_stream.storage.arrays import as_rows, in_blocks

SORTED_TOGETHER = 1024  # texts, by length
STAGE = "Encoding"

log = logging.getLogger(__name__)


def with_embeddings(
    deltas: Iterator[Prepared],
    library: Library,
    name: str | None,
    omissions: Omissions,
    progress: Progress,
) -> Iterator[Prepared]:
    """Drops those of another length. The encoder is the one named, or else the library's."""
    held = library.embeddings
    asked = held.encoder if name is None else canonical_name(name)
    if held.encoder and not asked:
        raise P2VError(f"The library uses {held.encoder}. `p2v rebuild --encoder none` drops it.")
    if reason := held.misfit(held.length, asked):
        raise P2VError(reason)
    encoder = load_encoder(asked) if asked else None
    if encoder and not held.length and library.ids.n_papers:
        log.warning("The papers that the library has now get their embeddings at `p2v rebuild`.")
    length, done = encoder.length if encoder else held.length, 0

    def count(more: int) -> None:
        nonlocal done
        progress(STAGE, done := done + more, None)

    for first in deltas:
        if not (encoder or (isinstance(first, Delta) and getattr(first.event, "embedding", None))):
            yield first
            continue
        batch = [*as_deltas(next_batch(chain([first], deltas), SORTED_TOGETHER))]
        papers = [delta.event for delta in batch if isinstance(delta.event, Paper)]
        lengths = Counter(len(paper.embedding) for paper in papers if paper.embedding)
        length = length or lengths.most_common(1)[0][0]  # the very first may be the odd one
        drop_other_lengths(batch, length, omissions)
        if encoder:
            for paper in papers:
                paper.embedding = paper.embedding or _held_embedding(library, paper)
            encoder.fill(batch, count)
        yield from batch


def _held_embedding(library: Library, paper: Paper) -> list[float] | None:
    """So a file that is read again costs the encoder only what is new in it."""
    if (row := library.ids.find_paper(paper.id)) is None or not library.embeddings[row]:
        return None
    if _text_of(library, row) != text_to_encode(paper.title, paper.abstract):
        return None
    return list(library.embeddings.of_rows(as_rows([row]))[0].astype(float).round(5).tolist())


def choose_encoder(library: Library, name: str | None) -> None:
    """For a library that is about to be retrained. Another encoder's embeddings go."""
    if name is None:
        return
    if not (asked := canonical_name(name)):
        library.embeddings.replace("", 0)
    elif asked != library.embeddings.encoder:
        library.embeddings.replace(asked, load_encoder(asked).length)


def lacking_embeddings(library: Library, progress: Progress) -> Iterator[list[Delta]]:
    """Batches that bring them to the papers that have none, if the library has an encoder."""
    held, done = library.embeddings, 0
    rows = library.ids.having(Status.PAPER) if held.encoder else as_rows([])
    rows = rows[~held.has(rows)]

    def count(more: int) -> None:
        nonlocal done
        progress(STAGE, done := done + more, len(rows))

    for places in in_blocks(len(rows), SORTED_TOGETHER):
        if texts := {
            row: text for row in rows[places].tolist() if (text := _text_of(library, row))
        }:
            made = load_encoder(held.encoder).encode([*texts.values()], count)
            yield [
                Delta(event=Paper(id=library.ids.names[row], embedding=one), encoder=held.encoder)
                for row, one in zip(texts, made, strict=True)
            ]


def _text_of(library: Library, row: int) -> str:
    record = library.catalogue[row]
    return text_to_encode(record.get("title"), record.get("abstract"))
