"""The citation graph."""

from p2v_stream.library.ids import Ids, Status
from p2v_stream.storage._ragged import Ragged
from p2v_stream.storage.arrays import Counts, Rows, as_rows
from p2v_stream.storage.store import Store


class Links:
    """A set of directed links that can be read from either end."""

    def __init__(self, references: Ragged | None = None, citers: Ragged | None = None) -> None:
        self.references = references or Ragged()
        self.citers = citers or self.references.transposed()

    @classmethod
    def stored(cls, store: Store, name: str) -> "Links":
        return cls(Ragged(store, f"{name}.references"), Ragged(store, f"{name}.citers"))

    def __len__(self) -> int:
        return self.references.total

    def grow(self, n_rows: int) -> None:
        self.references.grow(n_rows)
        self.citers.grow(n_rows)

    @property
    def sides(self) -> tuple[Ragged, Ragged]:
        return self.references, self.citers

    def check(self, n_rows: int) -> None:
        for side in self.sides:
            side.check(n_rows, n_rows)

    def take(self, rows: Rows) -> "Links":
        """A copy of the lists of `rows`, in rows from 0."""
        return Links(self.references.take(rows), self.citers.take(rows))

    def degrees(self, rows: Rows | None = None) -> Counts:
        return self.references.lengths(rows) + self.citers.lengths(rows)

    def add(self, citing: int, cited: list[int]) -> list[int]:
        """Returns those of `cited` that are new."""
        new = self.references.extend_with_new(citing, cited)
        self.citers.append_to_each(new, citing)
        return new

    def remove(self, citing: int, cited: int) -> bool:
        return self.references.remove(citing, cited) and self.citers.remove(cited, citing)

    def detach(self, row: int) -> tuple[list[int], list[int]]:
        """Removes every link of the row, and returns its references and its citers."""
        references, citers = self.references[row], self.citers[row]
        self.references[row] = self.citers[row] = []
        for cited in references:
            self.citers.remove(cited, row)
        for citing in citers:
            self.references.remove(citing, row)
        return references, citers


class Graph:
    """`live` links are counted and trained on. A link with a deleted end is `dormant`."""

    def __init__(self, store: Store, ids: Ids) -> None:
        self._ids = ids
        self.live, self.dormant = Links.stored(store, "links"), Links.stored(store, "dormant")
        self.changed: list[int] = []  # both ends of each live link that was gained or lost
        self.citing_changed: set[int] = set()  # rows that gained or lost a reference
        self.loosened: set[int] = set()  # rows that may have lost their last link

    def grow(self, n_rows: int) -> None:
        self.live.grow(n_rows)
        self.dormant.grow(n_rows)

    def references_of(self, row: int) -> list[int]:
        return self.live.references[row] + self.dormant.references[row]

    def citers_of(self, row: int) -> list[int]:
        return self.live.citers[row] + self.dormant.citers[row]

    def cites_any(self, row: int) -> bool:
        return bool(self.live.references.length(row) or self.dormant.references.length(row))

    def link(self, citing: int, cited: list[int]) -> None:
        if cited == [citing]:  # a self-citation, which is dropped
            self.loosened.add(citing)
        status, deleted = self._ids.status, Status.DELETED.value
        live = [] if status[citing] == deleted else [r for r in cited if status[r] != deleted]
        if len(live) < len(cited):
            self.dormant.add(citing, sorted({*cited} - {*live}))
        if new := self.live.add(citing, live):
            self.citing_changed.add(citing)
            self._note(citing, new)

    def unlink(self, citing: int, cited: int) -> None:
        self.loosened.update((citing, cited))
        self.dormant.remove(citing, cited)
        if self.live.remove(citing, cited):
            self.citing_changed.add(citing)
            self._note(citing, [cited])

    def move_links(self, row: int, to: int, *, keep_references: bool = True) -> None:
        """Gives a row's links to another, or files them anew after its own status has changed."""
        dormant_references, dormant_citers = self.dormant.detach(row)
        references, citers = self.live.detach(row)
        self._note(row, references + citers)
        self.loosened.update([row], references, dormant_references, citers, dormant_citers)
        if keep_references:
            self.link(to, references + dormant_references)
        for citing in citers + dormant_citers:
            self.link(citing, [to])

    def take_unlinked(self) -> Rows:
        rows = as_rows(sorted(self.loosened))
        self.loosened.clear()
        return as_rows(rows[self.live.degrees(rows) + self.dormant.degrees(rows) == 0])

    def _note(self, row: int, others: list[int]) -> None:
        if others:
            self.changed += others
            self.changed += [row] * len(others)
