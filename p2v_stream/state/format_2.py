"""Brings a library of format 2, or one just read from format 1, up to format 3.

It changes only the open store. The checkpoint stays as it is until two newer ones are saved.
"""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress

import numpy as np

from p2v_stream.events.made_ids import looks_made
from p2v_stream.events.matching.reference import Reference
from p2v_stream.events.matching.shortened import group_key
from p2v_stream.events.public_ids import issuer_of
from p2v_stream.library.authors import spellings
from p2v_stream.library.ids import Status
from p2v_stream.library.library import Library
from p2v_stream.library.written import WrittenReferences
from p2v_stream.model.space import Space
from p2v_stream.model.tables import ROWS_IN_A_STEP, Embedding, WordEmbedding
from p2v_stream.model.text.encoder import start_words
from p2v_stream.settings import Settings
from p2v_stream.storage.arrays import in_blocks
from p2v_stream.storage.store import Store

_OF_A_SOURCE = re.compile(r"oai:.+|pmid:\d+|W\d+")


def migrate(settings: Settings, store: Store) -> None:
    library = Library(settings.min_count, store)
    library.suggestions.grow(len(library.ids))
    library.analyser.is_as_in_format_2 = True
    library.check()
    authors = library.authors
    is_stale = authors.name_marks.values != 0  # until a present paper is found to spell it so
    for row in map(int, library.ids.having(Status.PAPER)):
        _note_sources(library, row)
        library.suggestions.write(row, library.catalogue[row])
        library.works.has_exports = library.works.has_exports or library.works.is_exported(row)
        spelt = spellings(library.catalogue[row].get("authors", []))
        for author in authors.of_paper[row]:
            is_stale[author] &= (authors.keys[author], authors.names[author]) not in spelt
        store.spill()
    authors.respell(np.flatnonzero(is_stale).tolist())
    if library.written:
        _group_written(library.written)
    _start_text_encoder(library, settings)


def whole_records(lines: Iterable[bytes]) -> Iterator[bytes]:
    """Of `rejected.jsonl`. A kill could cut a line short, and a later run wrote on after it."""
    for line in lines:
        with suppress(ValueError):
            json.loads(record := line[line.rindex(b'{"place": ') :].rstrip())
            yield record + b"\n"


def _start_text_encoder(library: Library, settings: Settings) -> None:
    """From the papers' vectors, so that it can place papers, and learn, before any rebuild."""
    store, size = library.store, (settings.dimension, settings.seed)
    space, papers = Space(size[0], store), Embedding(store, "paper", library.ids.names, *size).v
    words = WordEmbedding(store, "word", library.corpus.words, *size).encoder
    blocks = in_blocks(len(papers), ROWS_IN_A_STEP)
    directions = ((rows, space.directions(papers.vectors[rows])) for rows in blocks)
    for _ in start_words(library.corpus, directions, words):
        store.spill()


def _group_written(written: WrittenReferences) -> None:
    """No link changes now. A group's variants are found when it next gains or loses an entry."""
    for entry in range(written.n_entries):
        is_cited = written.n_citers(entry)
        written.variants.add(entry, group_key(Reference(written.text(entry))) if is_cited else 0)


def _note_sources(library: Library, row: int) -> None:
    """Sources were not noted, so its ids must tell which hold it."""
    own, *aliases = library.ids.all_names(row)
    if sources := list(filter(_OF_A_SOURCE.fullmatch, aliases)):
        # Records of PubMed and of repositories go by such ids, and not by their own.
        is_borrowed = issuer_of(own) == "doi" or f"pmid:{own}" in sources or looks_made(own)
        with library.members.edit(own) as member:
            member.sources = sources if is_borrowed else [own, *sources]
