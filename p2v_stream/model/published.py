"""The table of what is published: each paper's vector, boost and version.

Redis, every sink and every reader give its rows, so they agree exactly. Each change has a version,
and the table can list what has changed since one. An *edit* is a change that an event caused: an
arrival, a correction or a new alias. Any other change is a *move*.
"""

import time
import uuid
from enum import IntEnum
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict

from p2v_stream.library.changes import Changes
from p2v_stream.library.library import Library
from p2v_stream.storage.arrays import Counts, Mask, Rows, Vectors, as_rows, check_rows
from p2v_stream.storage.store import Store

BOOST_TOLERANCES = 5  # a boost may change by so many times the tolerance, as a share of itself
GROUP = 256  # rows that share a latest version, so that a search for changes passes over most
RUNS_KEPT = 100
CHANGED, EDITED = 0, 1  # the columns of the versions


class _State(IntEnum):
    ABSENT = 0
    BLANK = 1
    SUGGESTIBLE = 2
    WITHHELD = 3


class Entry(BaseModel):
    """One change of the table, as the journal holds it."""

    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    table: str
    run: str
    version: int
    oldest: int
    ids: list[str]
    numbers: bytes  # little-endian float32. For each id: its vector, boost, is blank, is edited


class PublishedTable:
    def __init__(self, store: Store, library: Library, dimension: int) -> None:
        self._ids, self._suggestions, self._dimension = library.ids, library.suggestions, dimension
        self.vectors = store.array("model.published.vectors", np.float32, dimension)
        self.boosts = store.array("model.published.boosts", np.float32)
        self._states = store.array("model.published.states", np.uint8)
        self._versions = store.array("model.published.versions", np.int64, 2)
        self._latest = store.array("model.published.latest", np.int64, 2)  # of each group
        saved = store.facts("model.published", self._facts)
        self.id: str = saved.get("id", uuid.uuid4().hex[:12])
        self.version: int = saved.get("version", _now())
        self.oldest: int = saved.get("oldest", self.version)  # no row's version is lower
        self.removed_at: int = saved.get("removed_at", 0)  # when an id or an author last left
        self.n_papers: int = saved.get("papers", 0)
        self.n_suggestible: int = saved.get("suggestible", 0)
        # Each opening is a run. A folder that has lost its last changes knows that by their run.
        self._runs: dict[str, int] = saved.get("runs", {})
        self._own_run = uuid.uuid4().hex[:12]
        self._written = as_rows([])
        self.n_writes = 0  # since it was opened

    @property
    def run(self) -> str:
        """The one that made the latest version."""
        return next(reversed(self._runs), "")

    def has_passed(self, run: str, version: int) -> bool:
        """Whether that version is of this table's own past, and not from before a `reissue`."""
        return self.oldest <= version <= self._runs.get(run, 0)

    def holds(self, rows: Rows) -> Mask:
        return np.not_equal(self._states_of(rows), _State.ABSENT.value)

    def blank(self, rows: Rows) -> Mask:
        return np.equal(self._states_of(rows), _State.BLANK.value)

    def suggestible(self, rows: Rows) -> Mask:
        """A change of this is a change of the paper's record, and so an edit."""
        return np.equal(self._states_of(rows), _State.SUGGESTIBLE.value)

    def versions(self, rows: Rows) -> Counts:
        versions: Counts = self._versions.values[rows, CHANGED].clip(self.oldest)
        return versions

    def was_last_edited(self, rows: Rows) -> Mask:
        """And has not moved since."""
        versions = self._versions.values[rows]
        return np.equal(versions[:, CHANGED], versions[:, EDITED])

    def since(self, version: int, column: int, start: int, limit: int) -> tuple[Rows, int | None]:
        """About `limit` papers from the row `start` on that were CHANGED or EDITED after a version.

        It also gives the row to go on from, or None if there are no more.
        """
        first = start // GROUP
        groups = first + np.flatnonzero(self._latest.values[first:, column] > version)
        rows = (groups[:limit, None] * GROUP + np.arange(GROUP)).ravel()
        rows = rows[(rows >= start) & (rows < len(self._states.values))]
        rows = as_rows(rows[self._versions.values[rows, column] > version])
        rows = rows[self.holds(rows)]
        if len(rows) > limit:
            return rows[:limit], int(rows[limit])
        return rows, int(groups[limit]) * GROUP if len(groups) > limit else None

    def withdraw(self, changes: Changes) -> Rows:
        """Drops the rows that a batch removed or edited, and returns the papers among them."""
        owners = [self._ids.find_paper(name) for name in changes.renamed]
        edited = [changes.arrived, changes.corrected, changes.rewritten]
        papers = np.unique(np.concatenate([*edited, as_rows([*{*owners} - {None}])]))
        rows = np.union1d(papers, changes.removed)
        self._set_states(rows[self.holds(rows)], _State.ABSENT)
        self._advance(self._own_run, self.version + 1)
        if any(self.departures(changes)):
            self.removed_at = self.version
        return papers

    def departures(self, changes: Changes) -> tuple[list[str], list[str]]:
        """The ids that a batch may have taken from a paper, and the authors who lost a paper."""
        ids, names = self._ids, changes.renamed
        if not len(changes.removed):  # so an id that reaches a paper is only a new alias
            names = {name for name in names if ids.find_paper(name) is None}
        return [name for name in names if not ids.is_paper(name)], changes.authors_shrunk

    def update(
        self, rows: Rows, vectors: Vectors, boosts: Vectors, blank: Mask, tolerance: float
    ) -> None:
        """Stores those of these distinct papers that it lacks, or that are past the tolerance."""
        self._grow(rows)
        is_edited = ~self.holds(rows) | (blank != self.blank(rows))
        steps, held = vectors - self.vectors.values[rows], self.boosts.values[rows]
        is_kept = is_edited | (np.einsum("ij,ij->i", steps, steps) / 2 > tolerance)
        is_kept |= np.abs(boosts - held) > BOOST_TOLERANCES * tolerance * held
        self._written = rows[is_kept]
        if len(self._written):
            self._advance(self._own_run, self.version + 1)
            self._store(self._written, *(c[is_kept] for c in (vectors, boosts, blank, is_edited)))

    def begin_run(self) -> None:
        """Versions go on from the time in milliseconds, so they rise past any that were lost."""
        self._written = as_rows([])
        self._advance(self._own_run, max(self.version + 1, _now()))

    def reissue(self, after: int = 0) -> None:
        """Gives every row a new version, for sinks that may hold those of another table."""
        self.version = max(self.version, after)
        self.begin_run()
        self.oldest = self.version

    def branch(self) -> None:
        """For a copy that goes its own way. The original's later entries are not for it."""
        self.id = uuid.uuid4().hex[:12]

    def last_entry(self) -> Entry:
        """Of the latest `update`, `begin_run` or `reissue`."""
        rows = self._written
        columns = self.vectors.values[rows], self.boosts.values[rows], self.blank(rows)
        return Entry(
            table=self.id,
            run=self.run,
            version=self.version,
            oldest=self.oldest,
            ids=[self._ids.names[row] for row in rows.tolist()],
            numbers=np.column_stack([*columns, self.was_last_edited(rows)]).astype("<f4").tobytes(),
        )

    def replay(self, entry: Entry) -> None:
        """Makes the writer's change. The library must have had the batches before it."""
        self._runs.pop(self._own_run, None)  # what it made of those batches is replaced
        self._advance(entry.run, entry.version)
        self.oldest, found = entry.oldest, [*map(self._ids.find_own, entry.ids)]
        numbers = np.frombuffer(entry.numbers, "<f4").reshape(len(found), self._dimension + 3)
        numbers = numbers[[row is not None for row in found]]
        self._grow(rows := as_rows([row for row in found if row is not None]))
        self._store(rows, numbers[:, :-3], numbers[:, -3], numbers[:, -2] > 0, numbers[:, -1] > 0)

    def check(self) -> None:
        for column in (self.vectors, self.boosts, self._versions):
            check_rows(column.values, len(self._states.values))

    def _store(
        self, rows: Rows, vectors: Vectors, boosts: Vectors, blank: Mask, is_edited: Mask
    ) -> None:
        self.vectors.values[rows], self.boosts.values[rows] = vectors, boosts
        states = np.where(self._suggestions.allows(rows), _State.SUGGESTIBLE, _State.WITHHELD)
        self._set_states(rows, np.where(blank, _State.BLANK, states))
        for column, some in ((CHANGED, rows), (EDITED, rows[is_edited])):
            self._versions.values[some, column] = self.version
            self._latest.values[some // GROUP, column] = self.version
        self.n_writes += 1

    def _set_states(self, rows: Rows, states: Any) -> None:
        before = np.bincount(self._states.values[rows], minlength=len(_State))
        self._states.values[rows] = states
        gains = np.bincount(self._states.values[rows], minlength=len(_State)) - before
        self.n_papers -= int(gains[_State.ABSENT])
        self.n_suggestible += int(gains[_State.SUGGESTIBLE])

    def _states_of(self, rows: Rows) -> NDArray[np.uint8]:
        held = self._states.values
        states = held.take(rows, mode="clip") * (rows < len(held)) if len(held) else 0 * rows
        return np.asarray(states, np.uint8)

    def _advance(self, run: str, version: int) -> None:
        self._runs.pop(run, None)  # the latest comes last
        self._runs[run] = self.version = version
        if len(self._runs) > RUNS_KEPT:
            del self._runs[next(iter(self._runs))]

    def _grow(self, rows: Rows) -> None:
        if (n_rows := int(rows.max(initial=-1)) + 1) > len(self._states.values):
            for column in (self.vectors, self.boosts, self._states, self._versions):
                column.grow(n_rows)
            self._latest.grow(-(-n_rows // GROUP))

    def _facts(self) -> dict[str, Any]:
        versions = {"version": self.version, "oldest": self.oldest, "removed_at": self.removed_at}
        counts = {"papers": self.n_papers, "suggestible": self.n_suggestible}
        return versions | counts | {"id": self.id, "runs": self._runs.copy()}


def _now() -> int:
    return time.time_ns() // 1_000_000
