"""Papers by what they are: their titles, and their first authors' places in journals."""

from collections.abc import Mapping, Sequence
from threading import Lock
from typing import Any

from p2v_stream.events.made_ids import looks_made
from p2v_stream.events.matching.copies import are_copies
from p2v_stream.events.matching.evidence import Title, evidence
from p2v_stream.events.matching.reference import Reference
from p2v_stream.events.matching.work import IdRank, Work
from p2v_stream.events.public_ids import PMID, is_database_id
from p2v_stream.library.catalogue import Catalogue
from p2v_stream.library.ids import Ids, Status
from p2v_stream.storage.key_index import KeyIndex
from p2v_stream.storage.store import Store

NO_MATCH, AMBIGUOUS = -1, -2
MOST_CANDIDATES = 200  # for one key; a key that more papers have tells nothing


def may_be_exported(own: str, aliases: Sequence[str]) -> bool:
    """As `WorkIndex.is_exported`, as far as the ids tell."""
    return _has_database_id(own, aliases) or looks_made(own)


def _has_database_id(own: str, aliases: Sequence[str]) -> bool:
    if is_database_id(own) or PMID + own in aliases:
        return True
    return any(is_database_id(id) and not id.startswith(PMID) for id in aliases)


class WorkIndex:
    """It is built from the catalogue when it is first needed, and kept in step from then on."""

    def __init__(self, store: Store, ids: Ids, catalogue: Catalogue) -> None:
        self._ids, self._catalogue = ids, catalogue
        self._index, self._building = KeyIndex(store, "works"), Lock()
        saved = store.facts(
            "work-index", lambda: {"is_built": self._is_built, "has_exports": self.has_exports}
        )
        self._is_built: bool = saved.get("is_built", False)
        self.has_exports: bool = saved.get("has_exports", False)  # if not, no paper has a copy

    @property
    def is_in_use(self) -> bool:
        return self._is_built or self.has_exports

    def work(self, row: int) -> Work:
        return Work(self._catalogue[row], self._ids.all_names(row))

    def write(self, row: int, record: Mapping[str, Any]) -> list[int]:
        """Comes before the catalogue is written. Returns the keys that the row had."""
        if not self._is_built:
            return []
        before = self.work(row).keys()
        self._index.remove(before, row)
        self._index.add(Work(record).keys(), row)
        return before

    def match(self, cited: Reference, keys: set[int]) -> int:
        """The row of the one paper that fits best, or else NO_MATCH or AMBIGUOUS."""
        named = next((r for r in map(self._ids.find_paper, cited.ids) if r is not None), None)
        rows = self._built().find(keys, MOST_CANDIDATES)
        fitting = {row: found for row in rows if (found := evidence(cited, self.work(row)))}
        best = max(fitting.values(), default=None)
        winners = [row for row, found in fitting.items() if found == best]
        if named is not None:
            # A chapter may be cited with its book's DOI.
            is_other = named not in fitting and best and best.title == Title.WHOLE
            return winners[0] if is_other and len(winners) == 1 else named
        return AMBIGUOUS if len(winners) > 1 else winners[0] if winners else NO_MATCH

    def copies_of(self, name: str) -> tuple[str, int] | None:
        """If one other paper is the same, and either may be merged: its id, and the other's row."""
        if (row := self._ids.find_paper(name)) is None:
            return None
        self.has_exports = self.has_exports or self.is_exported(row)
        if not self.has_exports:
            return None
        work = self.work(row)
        copies = []
        for other in self._built().find(work.keys(), MOST_CANDIDATES) - {row}:
            theirs = self.work(other)
            merged, kept = (other, row) if theirs.id_rank < work.id_rank else (row, other)
            may_go = min(work.id_rank, theirs.id_rank) < IdRank.OWN and self.is_exported(merged)
            if may_go and are_copies(work, theirs):
                copies.append((self._ids.names[merged], kept))
        return copies[0] if len(copies) == 1 else None

    def is_exported(self, row: int) -> bool:
        """Whether it has an id that other sources lack: a made one, or a database's."""
        own, *aliases = self._ids.all_names(row)
        if _has_database_id(own, aliases):
            return True
        return looks_made(own) and self.work(row).id_rank == IdRank.MADE

    def check(self) -> None:
        self._index.check(len(self._ids))

    def _built(self) -> KeyIndex:
        with self._building:  # a reader builds it for a draft's written references
            if not self._is_built:
                for row in map(int, self._ids.having(Status.PAPER)):
                    self._index.add(self.work(row).keys(), row)
                self._is_built = True
        return self._index
