"""A hash for each paper and author, and a string for each alias. docs/services.md lists them."""

import time
from collections.abc import Iterator
from itertools import chain, islice

import numpy as np

from p2v_stream.model.model import Model
from p2v_stream.storage.arrays import Rows, as_rows
from p2v_stream.streaming.connections.redis import VECTOR_TYPE, Command, Keys, RedisConnection
from p2v_stream.streaming.sinks.redis.marked import MarkedSink
from p2v_stream.streaming.sinks.sink import Names, SinkPosition, SinkUpdate

KEYS_PER_PAGE, KINDS = 1000, ("paper", "author", "alias")
MOST_FIRST_VECTORS = 100_000  # checked in one step


def paper_writes(keys: Keys, model: Model, rows: Rows) -> Iterator[Command]:
    table, names, space = model.table, model.library.ids.names, model.space.encode()
    vectors = table.vectors.values[rows].astype(VECTOR_TYPE, copy=False)
    columns = rows, table.versions(rows), table.boosts.values[rows], table.blank(rows)
    for vector, row, version, boost, is_blank, is_suggestible in zip(
        vectors, *(column.tolist() for column in (*columns, table.suggestible(rows))), strict=True
    ):
        yield (
            *("HSET", keys.paper(names[row]), b"vector", vector.tobytes()),
            *(b"version", b"%d" % version, b"space", space),
            *(b"boost", b"%.9g" % boost, b"blank", b"%d" % is_blank),
            *(b"suggestible", b"%d" % is_suggestible),
        )


class Hashes(MarkedSink):
    name, rows_per_write = "redis", 1000

    def __init__(self, redis: RedisConnection, has_vector_set: bool) -> None:
        super().__init__(redis)
        self._has_vector_set = has_vector_set
        self._announced: dict[str, object] = {}

    def written_by_trainer(self) -> list[tuple[str, int]]:
        [members] = self._send([("SPOP", self._keys.first_vectors, MOST_FIRST_VECTORS)])
        pairs = (member.decode().split(" ", 1) for member in members)
        return [(name, int(version)) for version, name in pairs]

    def prepare_fill(self, model: Model, before: SinkPosition | None) -> dict[str, int]:
        self._announced = {}
        return {}

    def names(self) -> Iterator[Names]:
        with self._failures():
            keys = self._redis.names(f"{self._keys.namespace}:")
            while page := [key.partition(":") for key in islice(keys, KEYS_PER_PAGE)]:
                of = {kind: [name for its, _, name in page if its == kind] for kind in KINDS}
                yield Names(of["paper"], of["author"], of["alias"])

    def write(self, update: SinkUpdate) -> None:
        model, ids = update.model, update.model.library.ids
        named = as_rows([row for row in map(ids.find_own, update.names.ids) if row is not None])
        edited = np.union1d(update.edited, named)
        commands = chain(
            paper_writes(self._keys, model, np.concatenate([edited, update.moved])),
            self._aliases(update, edited),
            (("DEL", self._keys.paper(name)) for name in update.gone),  # its alias comes first
            self._authors(update),
        )
        self._mark(update.before, commands)
        self._mark(update.after)

    def is_intact(self, model: Model, sample: list[str]) -> bool:
        asked: list[Command] = [("HEXISTS", self._keys.paper(name), "vector") for name in sample]
        asked += [("HEXISTS", self._keys.snapshot, "version")] * bool(self._announced)
        return all(self._send(asked))

    def announce(self, model: Model, provisional: bool) -> None:
        fields: dict[str, object] = {
            "version": model.table.version,
            "dimension": model.settings.dimension,
            "papers": model.table.n_papers,
            "suggestible": model.table.n_suggestible,
            "space": model.space,
            "provisional": int(provisional),
        }
        if fields != self._announced:
            pairs = chain(*fields.items(), ("time", round(time.time(), 3)))
            self._send([("HSET", self._keys.snapshot, *pairs)])
            self._announced = fields

    def _connect(self) -> list[str]:
        self._announced = {}
        if not self._has_vector_set:
            self._drop_vector_set()
        return super()._connect()

    def _aliases(self, update: SinkUpdate, edited: Rows) -> Iterator[Command]:
        ids, key = update.model.library.ids, self._keys.alias
        for name in update.gone:
            row = ids.find_paper(name)
            is_alias = row is not None and name in ids.aliases
            yield ("SET", key(name), ids.names[row or 0]) if is_alias else ("DEL", key(name))
        for name in update.ids(edited):  # it may have been an alias
            yield "DEL", key(name)
        for row in edited.tolist() + ([] if update.before.is_filled else update.moved.tolist()):
            for alias in ids.aliases.of(row):
                yield "SET", key(alias), ids.names[row]

    def _authors(self, update: SinkUpdate) -> Iterator[Command]:
        model, authors = update.model, update.model.library.authors
        found = {key: authors.keys.find(key) for key in update.names.authors}
        yield from (("DEL", self._keys.author(key)) for key, row in found.items() if row is None)
        moved = np.unique(authors.of_paper.items(update.moved))
        if not update.before.is_filled:  # each comes once, with the first of their papers
            lengths = authors.papers.lengths(moved)
            firsts = authors.papers.items(moved)[lengths.cumsum() - lengths]
            moved = moved[np.isin(firsts, update.moved)]
        named = as_rows([row for row in found.values() if row is not None])
        rows = np.unique(np.concatenate([named, authors.of_paper.items(update.edited), moved]))
        common = b"version", b"%d" % model.table.version, b"space", model.space.encode()
        for row, vector in zip(rows.tolist(), model.authors(rows).astype(VECTOR_TYPE), strict=True):
            own = b"name", authors.names[row], b"vector", vector.tobytes()
            yield "HSET", self._keys.author(authors.keys[row]), *own, *common
