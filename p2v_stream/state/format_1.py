"""Reads a checkpoint of format 1, which was JSON and .npy files, into an empty store.

It never writes to that checkpoint, which stays until two newer ones have been saved.
"""

import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from crc32c import crc32c
from numpy.typing import NDArray
from pydantic_core import from_json

from p2v_stream.library.catalogue import Catalogue
from p2v_stream.library.ids import Status
from p2v_stream.library.library import Library
from p2v_stream.model.space import Space
from p2v_stream.model.tables import Embedding
from p2v_stream.model.text.links import TextLinks
from p2v_stream.settings import Settings
from p2v_stream.storage._ragged import Ragged
from p2v_stream.storage._strings import IdMap
from p2v_stream.storage.arrays import as_rows, finite
from p2v_stream.storage.store import Store


def manifest_is_sound(text: bytes) -> bool:
    facts = json.loads(text)
    return bool(facts.pop("checksum", None) == crc32c(json.dumps(facts, sort_keys=True).encode()))


def migrate(checkpoint: Path, settings: Settings, store: Store) -> None:
    old, library = _Checkpoint(checkpoint), Library(settings.min_count, store)
    for read in (_ids, _links, _text, _records, _authors):
        read(old, library)
        store.spill()
    library.check()
    _vectors(old, library, settings)


class _Checkpoint:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def json(self, name: str) -> Any:
        return from_json((self._folder / f"{name}.json").read_bytes(), cache_strings=False)

    def array(self, name: str) -> NDArray[Any]:
        array: NDArray[Any] = np.load(self._folder / f"{name}.npy", "r", allow_pickle=False)
        return array

    def fill(self, lists: Ragged, name: str) -> Ragged:
        lists.clear()
        lists.fill(self.array(f"{name}.lengths"), self.array(f"{name}.items"))
        return lists

    def records(self, name: str, into: Catalogue) -> Iterator[tuple[int, dict[str, Any]]]:
        with (self._folder / f"{name}.jsonl").open("rb") as lines:
            for row, length in enumerate(self.array(f"{name}.lengths")):
                if length:
                    into[row] = record = from_json(lines.read(length))
                    yield row, record


def _add_all(names: list[str], add: Callable[[str], object], into: IdMap) -> None:
    """An empty name stood for a vacant row."""
    for name in names:
        add(name)
    for row in (row for row, name in enumerate(names) if not name):
        into.release(row)
    if into.count != len({*names} - {""}):
        raise ValueError("two rows have one name")


def _ids(old: _Checkpoint, library: Library) -> None:
    ids, facts = library.ids, old.json("library")
    _add_all(old.json("ids"), lambda name: ids.add(name, Status.VACANT), ids.names)
    for row, status in zip(range(len(ids)), old.array("status").tolist(), strict=True):
        ids.mark(row, Status(status))
    for row, names in old.json("aliases").items():
        if not 0 <= int(row) < len(ids):
            raise ValueError(f"an alias leads to row {row} of {len(ids)}")
        ids.aliases.add(names, int(row))
    for name, group in old.json("graves").items():
        if name not in ids.tombstones:
            ids.tombstones.add(group or [name])
    library.grow()
    library.rejected = facts["rejected"]
    library.offsets.update(facts["offsets"])
    library.offsets.epochs.update(facts.get("epochs", {}))


def _links(old: _Checkpoint, library: Library) -> None:
    live, dormant = library.graph.live, library.graph.dormant
    old.fill(live.references, "references")
    old.fill(live.citers, "citers")
    old.fill(dormant.references, "dormant-references").check(len(library.ids), len(library.ids))
    citers = dormant.references.transposed()
    dormant.citers.clear()
    dormant.citers.fill(citers.lengths(), citers.items())


def _text(old: _Checkpoint, library: Library) -> None:
    corpus = library.corpus
    _add_all(old.json("words"), corpus.add_word, corpus.words)
    corpus.counts.assign(old.array("word-counts"))
    corpus.title_length_column.assign(old.array("title-lengths"))
    library.text_marks.assign(old.array("text-marks"))
    corpus.sentence_marks.grow(len(old.array("sentence-ends")))
    for name, lists in (("sentence-tokens", corpus.sentences), ("tokens", corpus.tokens)):
        old.fill(lists, name)
        places = np.flatnonzero(old.array(f"{name}.items") < 0)
        for row in np.unique(np.cumsum(lists.lengths()).searchsorted(places, "right")).tolist():
            corpus.note_waiting(row if lists is corpus.tokens else ~row, lists[row])


def _records(old: _Checkpoint, library: Library) -> None:
    for row, record in old.records("catalogue", library.catalogue):
        library.dates.write(row, record.get("published"))
        library.facets.write(row, {}, record)
    sentences = library.sentences
    for _, record in old.records("sentences", sentences.catalogue):
        for texts in record.values():
            sentences.count += len(texts)
            for text, sentence in texts.items():
                library.corpus.mark_sentence(sentence, text)
    sentences.ends.assign(old.array("sentence-ends"))
    sentences.vacant[0] = as_rows(np.flatnonzero(np.equal(*sentences.ends.values.T))).tolist()


def _authors(old: _Checkpoint, library: Library) -> None:
    authors, saved = library.authors, old.json("authors")
    _add_all(saved["keys"], authors.add, authors.keys)
    for row, name in enumerate(saved["names"]):
        authors.rename(row, name)
    old.fill(authors.of_paper, "paper-authors")
    old.fill(authors.papers, "author-papers")


def _vectors(old: _Checkpoint, library: Library, settings: Settings) -> None:
    store, facts, space = library.store, old.json("model"), Space(settings.dimension, library.store)
    for kind, names in (("word", library.corpus.words), ("paper", library.ids.names)):
        embedding = Embedding(store, kind, names, settings.dimension, settings.seed)
        for table, side in ((embedding.u, "outputs"), (embedding.v, "inputs")):
            table.grow(len(names))
            table.vectors[:] = finite(old.array(f"{kind}-{side}")).reshape(table.vectors.shape)
    space.measure(library.ids, embedding.v)  # format 1 kept no radius
    space.id, space.centre[:] = facts["space"], facts["centre"]
    TextLinks(store, len(library.ids))
    store.facts("pairs", lambda: facts["pairs_trained"])
    store.facts("model.progress", lambda: {"pairs": facts["pairs_in_space"], "owed": facts["owed"]})
    store.facts("model.schedule", lambda: {"grown": facts["grown"]})
