"""Written references, and the links that they stand for.

Each distinct text is an entry, however many papers cite it. Entries that share an id, a title or
a place in a journal are of one work, as are an entry and its `Variants`. An entry's target is the
paper that it or its work matches, or else the node of the work's id, or else a node of the work's
own once two papers cite it. The targets depend only on what the library holds, and not on the
order in which that came.
"""

import re
from collections.abc import Callable, Iterable

import numpy as np

from p2v_stream.events.matching.reference import Reference
from p2v_stream.events.matching.shortened import group_key
from p2v_stream.events.matching.words import key
from p2v_stream.library.catalogue import Catalogue
from p2v_stream.library.graph import Graph
from p2v_stream.library.ids import Ids
from p2v_stream.library.reference_forms import Variants
from p2v_stream.library.work_index import AMBIGUOUS, NO_MATCH, WorkIndex
from p2v_stream.storage._ragged import Ragged
from p2v_stream.storage.arrays import Rows, as_rows, check_rows
from p2v_stream.storage.key_index import KeyIndex
from p2v_stream.storage.store import Store

OUTSIDE = "written:"  # starts the name of a node for a work with no id
_MADE_NAME = re.compile(rf"{OUTSIDE}([0-7][0-9a-f]{{15}})")


class WrittenReferences:
    """`claim` gives the rows of ids. Links are brought up to date by `settle`."""

    def __init__(
        self,
        store: Store,
        ids: Ids,
        graph: Graph,
        works: WorkIndex,
        claim: Callable[[list[str]], list[int]],
    ) -> None:
        self._ids, self._graph, self._works, self._claim = ids, graph, works, claim
        self.texts = Catalogue(store, "written.texts")
        self._index = KeyIndex(store, "written.index")
        self._work_keys = store.array("written.work-keys", np.int64, 4)
        self._matches = store.array("written.matches", np.int32)
        self._targets = store.array("written.targets", np.int32)
        self._citers = Ragged(store, "written.citers")  # by entry
        self._entries = Ragged(store, "written.entries")  # by row
        self._linked = Ragged(store, "written.links")  # by row: links that only these texts state
        self.variants = Variants(store, self.text)
        self._to_match: set[int] = set()
        self._to_group: set[int] = set()
        self._to_link: set[int] = set()
        self._touched: set[int] = set()

    @property
    def n_entries(self) -> int:
        return self._citers.n_rows

    def grow(self, n_rows: int) -> None:
        self._entries.grow(n_rows)
        self._linked.grow(n_rows)

    def of(self, row: int) -> list[str]:
        return list(map(self.text, self._entries[row]))

    def text(self, entry: int) -> str:
        return str(self.texts[entry]["text"])

    def add(self, row: int, texts: Iterable[str]) -> bool:
        """Returns whether any was new to the paper."""
        return self._cite(row, [self._entry(text) for text in texts])

    def note_stated(self, row: int, cited: list[int]) -> None:
        """These links now stand whatever the texts come to match."""
        for other in self.derived(row, cited):
            self._linked.remove(row, other)

    def note_unlinked(self, row: int) -> None:
        """It has lost a stated link, which its texts may state too."""
        self._to_link.add(row)

    def derived(self, row: int, cited: list[int]) -> set[int]:
        """Those of `cited` that only its texts link it to."""
        return {*cited}.intersection(self._linked.among(row, cited))

    def note_paper(self, row: int, former_keys: Iterable[int] = ()) -> None:
        """Its fields, its ids or its status have changed."""
        self._touched.add(row)
        self._to_match |= self._index.find(former_keys)

    def drop(self, row: int) -> None:
        self._withdraw(row, self._linked[row])
        self._uncite(row, self._entries[row])

    def keep_only(self, row: int, texts: list[str]) -> int:
        """Drops the paper's other texts, and returns how many those were."""
        kept = {*texts}
        others = [entry for entry in self._entries[row] if self.text(entry) not in kept]
        self._uncite(row, others)
        self._to_link.add(row)
        self.settle()
        return len(others)

    def take_over(self, row: int, stated: set[int]) -> set[int]:
        """The rows that its texts reach. Links to them that are not `stated` now follow the texts.

        Comes after `settle`.
        """
        reached = {*self._targets.values[self._entries[row]].tolist()} - {NO_MATCH, row}
        self._linked.extend_with_new(row, sorted(reached - stated))
        return reached

    def drop_link(self, citing: int, cited: int) -> None:
        """Comes after `settle`."""
        self._uncite(citing, self._aimed_at(citing, cited))
        self._linked.remove(citing, cited)

    def hand_over(self, row: int, survivor: int) -> None:
        """Comes before a merge, which then moves only the links that were stated."""
        for citing in self._graph.citers_of(row):
            self._withdraw(citing, [row, survivor])
            self._to_group.update(self._aimed_at(citing, row))
        self._withdraw(survivor, self._linked[survivor])
        self._cite(survivor, self._entries[row])
        self.drop(row)
        self._touched.add(survivor)

    def settle(self) -> None:
        for row in self._touched:
            ids = (key("id", name) for name in self._ids.all_names(row))
            self._to_match |= self._index.find([*ids, *self._works.work(row).keys()])
        for entry in self._to_match:
            if self._citers.length(entry):
                cited = Reference(self.text(entry))
                self._matches.values[entry] = self._works.match(cited, cited.keys())
        self._to_group |= self.variants.settle()
        grouped: set[int] = set()
        for entry in sorted(self._to_match | self._to_group):
            if entry not in grouped and self._citers.length(entry):
                grouped.update(same := self._same_work(entry))
                self._aim(same)
        for row in sorted(self._to_link):
            self._link(row)
        self._to_match, self._to_group, self._to_link, self._touched = set(), set(), set(), set()

    def target_of(self, text: str) -> int | None:
        """For a reference of a paper that is not in the library."""
        cited = Reference(text)
        if (match := self._works.match(cited, cited.keys())) != NO_MATCH:
            return None if match == AMBIGUOUS else match
        named = (row for row in map(self._ids.find, cited.ids) if row is not None)
        targets = {*self._targets.values[list(self._sharing({*cited.work_keys()}))].tolist()}
        return next(named, targets.pop() if len(targets) == 1 and min(targets) >= 0 else None)

    def commonest_text(self, row: int) -> str | None:
        """How most of those who cite this node write it."""
        citers = as_rows(self._graph.live.citers[row])
        entries = self._entries.items(citers)
        entries = entries[self._targets.values[entries] == row]
        if not len(entries):
            return None
        distinct, counts = np.unique(entries, return_counts=True)
        return self.text(int(distinct[counts.argmax()]))

    def unlinked(self, rows: Rows | None = None) -> Rows:
        """An entry for each work that these papers, or any, cite, and that no second paper does."""
        cited = (
            np.flatnonzero(self._citers.lengths()) if rows is None else self._entries.items(rows)
        )
        entries = self._without_target(as_rows(cited))
        is_clear = self._work_keys.values[entries].any(axis=1)
        return as_rows(entries[is_clear & (self._matches.values[entries] == NO_MATCH)])

    def unresolved(self, row: int) -> Rows:
        """An entry for each reference of a paper that is no link, also if it is unclear."""
        return self._without_target(as_rows(self._entries[row]))

    def n_citers(self, entry: int) -> int:
        return self._citers.length(entry)

    def name_of(self, entry: int) -> str:
        """What its work is called, where that has no id."""
        keys = self._work_keys.values[self._same_work(entry)]
        name = keys[keys > 0].min() if keys.any() else key("written", self.text(entry))
        return f"{OUTSIDE}{name:016x}"

    def named(self, name: str) -> int | None:
        """An entry of the work that has this name or id, or had it before the library grew."""
        made = _MADE_NAME.fullmatch(name)
        entries = self._index.find([int(made[1], 16) if made else key("id", name)])
        return min(entries, key=lambda e: (self.target(e) is None, e), default=None)

    def target(self, entry: int) -> int | None:
        return None if (row := int(self._targets.values[entry])) == NO_MATCH else row

    def without(self, entries: Rows, names: Iterable[str]) -> Rows:
        """Those that are not of the works with these names."""
        named = (entry for entry in map(self.named, names) if entry is not None)
        return entries[~np.isin(entries, [same for e in named for same in self._same_work(e)])]

    def _without_target(self, entries: Rows) -> Rows:
        """The first of each work. Few share a key, and only those need their works looked up."""
        entries = np.unique(entries[self._targets.values[entries] == NO_MATCH])
        keys = self._work_keys.values[entries]
        distinct, counts = np.unique(keys[keys > 0], return_counts=True)
        shares_a_key = np.isin(keys, distinct[counts > 1]).any(axis=1)
        shares_a_key |= self.variants.of.lengths(entries) > 0
        firsts = {self.name_of(entry): entry for entry in entries[shares_a_key][::-1].tolist()}
        return as_rows(np.union1d(entries[~shares_a_key], as_rows([*firsts.values()])))

    def _entry(self, text: str) -> int:
        if known := self._index.find([key("written", text)]):
            return known.pop()
        entry, cited = self._citers.n_rows, Reference(text)
        for part in (self._citers, self._work_keys, self._matches, self._targets):
            part.grow(entry + 1)
        keys, work_keys = cited.keys(), cited.work_keys()
        self.texts[entry] = {"text": text, "id": next(iter(cited.ids), None)}
        self._work_keys.values[entry] = work_keys
        self._matches.values[entry] = self._works.match(cited, keys)
        self._targets.values[entry] = NO_MATCH
        self._index.add(_all_keys(text, cited, keys, work_keys), entry)
        self.variants.add(entry, group_key(cited))
        return entry

    def _aimed_at(self, citing: int, cited: int) -> list[int]:
        return [entry for entry in self._entries[citing] if self._targets.values[entry] == cited]

    def _cite(self, row: int, entries: list[int]) -> bool:
        known = {*self._entries[row]}
        new = [entry for entry in dict.fromkeys(entries) if entry not in known]
        self._entries.extend(row, new)
        self._citers.append_to_each(new, row)
        self._to_group.update(new)
        self._to_link.add(row)
        return bool(new)

    def _uncite(self, row: int, entries: list[int]) -> None:
        for entry in entries:
            self._entries.remove(row, entry)
            self._citers.remove(entry, row)
            self._to_group.update(self._neighbours([entry]))
            if not self._citers.length(entry):
                cited = Reference(text := self.text(entry))
                self._index.remove(_all_keys(text, cited, cited.keys(), cited.work_keys()), entry)
                self.variants.remove(entry, group_key(cited))
                self.texts[entry] = {}

    def _neighbours(self, entries: list[int]) -> set[int]:
        sharing = self._sharing({*self._work_keys.values[entries].ravel().tolist()})
        return sharing.union(*map(self.variants.of.__getitem__, entries))

    def _sharing(self, work_keys: set[int]) -> set[int]:
        keys = work_keys - {0}
        found = self._index.find(keys)
        return {e for e in found if not keys.isdisjoint(self._work_keys.values[e].tolist())}

    def _same_work(self, entry: int) -> list[int]:
        same, latest = {entry}, [entry]
        while latest := list(self._neighbours(latest) - same):
            same.update(latest)
        return sorted(same)

    def _aim(self, entries: list[int]) -> None:
        """Gives the entries of one work their targets."""
        matches = self._matches.values[entries].tolist()
        papers = {match for match in matches if match != NO_MATCH}
        unmatched = [e for e, match in zip(entries, matches, strict=True) if match == NO_MATCH]
        named = {e: self.texts[e]["id"] for e in unmatched if self._work_keys.values[e, 0]}
        nodes = dict(zip(named, self._claim(list(named.values())), strict=True))
        if len(known := papers | {*nodes.values()}) == 1 or len(papers) == 1:
            shared = (papers or known).pop()
        else:
            shared = NO_MATCH if papers else self._shared_node([*{*unmatched} - named.keys()])
        for entry, match in zip(entries, matches, strict=True):
            target = nodes.get(entry, shared) if match == NO_MATCH else match
            target = NO_MATCH if target == AMBIGUOUS else target
            if self._targets.values[entry] != target:
                self._targets.values[entry] = target
                self._to_link.update(self._citers[entry])

    def _shared_node(self, entries: list[int]) -> int:
        """A node that one paper cites would tell nothing, and take a row of every table."""
        citers = {row for entry in entries for row in self._citers[entry][:2]}
        if len(citers) < 2 or not self._work_keys.values[entries].any():
            return NO_MATCH
        return self._claim([self.name_of(entries[0])])[0]

    def _link(self, row: int) -> None:
        wanted = dict.fromkeys(self._targets.values[self._entries[row]].tolist())
        self._withdraw(row, [other for other in self._linked[row] if other not in wanted])
        held = {NO_MATCH, row, *self._graph.live.references[row]}
        held.update(self._graph.dormant.references[row])
        if new := [other for other in wanted if other not in held]:
            self._linked.extend(row, new)
            self._graph.link(row, new)

    def _withdraw(self, row: int, cited: list[int]) -> None:
        for other in cited:
            if self._linked.remove(row, other):
                self._graph.unlink(row, other)
        if cited:
            self._to_link.add(row)

    def check(self, n_rows: int) -> None:
        n_entries = len(self._work_keys.values)
        self.texts.check()
        self._index.check(n_entries)
        self.variants.check(n_entries)
        for rows in (self._matches, self._targets):
            check_rows(rows.values, n_entries, n_rows, AMBIGUOUS)
        self._citers.check(n_entries, n_rows)
        self._entries.check(n_rows, n_entries)
        self._linked.check(n_rows, n_rows)


def _all_keys(text: str, cited: Reference, keys: set[int], work_keys: list[int]) -> set[int]:
    return {key("written", text), *(key("id", id) for id in cited.ids), *keys, *work_keys} - {0}
