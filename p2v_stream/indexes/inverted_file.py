"""An inverted file (IVF) of vectors at 8 bits a number, in a store's arrays."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from p2v_stream.model.k_means import ROWS_PER_STEP, Calibration, cells_of, k_means
from p2v_stream.storage.arrays import Counts, Mask, Rows, Vectors, as_rows, best, in_blocks, unit
from p2v_stream.storage.store import Store

SAMPLED_PER_CELL, TRIAL_QUERIES = 40, 256
WANTED_RECALL = 0.995  # when it is built: training wears it down until the next build
LEAST_NPROBE = 8
READ_PER_RESULT = 20
READ_WHOLE = 3  # a filter that leaves up to so many times the entries wanted
LARGEST_CODE = 127
NO_ROW = -1


class InvertedFile:
    """Each row has one entry, which holds its code. A search reads the cells nearest to its query.

    The entries lie in order of cell. Those of rows that came or changed cell since the build
    follow them, as the tail. Unlike a graph, this is quick to build when every vector has moved.

    Parameters
    ----------
    store
        Where it is kept.
    name
        What the names of its arrays begin with.

    Attributes
    ----------
    space
        The id of the vectors' space, or None until a build is complete.
    """

    def __init__(self, store: Store, name: str) -> None:
        self._store = store
        # Centroids and codes are flat, since the dimension may change with the space.
        self._centroids = store.array(f"{name}-centroids", np.float32)
        self._codes = store.array(f"{name}-codes", np.int8)
        self._starts = store.array(f"{name}-starts", np.int64)  # of each cell, then of the tail
        self._rows = store.array(f"{name}-rows", np.int32)  # of each entry, or NO_ROW
        self._entries = store.array(f"{name}-entries", np.int32)  # 1 + each row's entry, or 0
        self._tail_cells = store.array(f"{name}-tail-cells", np.int32)
        facts = store.facts(name, self._facts)
        self.space: str | None = facts.get("space")
        self._scale: float = facts.get("scale", 1.0)
        self._entries_to_read: int = facts.get("entries_to_read", 0)

    @property
    def tail_share(self) -> float:
        """The share of the entries that are out of order."""
        return len(self._tail_cells.values) / len(self._rows.values)

    def search(self, query: Vectors, count: int, allowed: Mask | None = None) -> Rows:
        """About the `count` nearest rows, among those `allowed` if a mask of rows is given."""
        wanted = max(self._entries_to_read, READ_PER_RESULT * count)
        n_allowed = len(self._rows.values) if allowed is None else int(np.count_nonzero(allowed))
        if allowed is not None and n_allowed <= READ_WHOLE * wanted:
            entries = self._entries_of(as_rows(np.flatnonzero(allowed)))
            entries = entries[entries >= 0]
        else:
            entries = self._entries_near(query, wanted, allowed, n_allowed)
        scores, codes = np.empty(len(entries), np.float32), self._code_table
        for start in range(0, len(entries), ROWS_PER_STEP):
            some = slice(start, start + ROWS_PER_STEP)
            scores[some] = codes.take(entries[some], axis=0).astype(np.float32) @ query
        return as_rows(self._rows.values[entries[best(scores, count)]])

    def _entries_near(
        self, query: Vectors, wanted: int, allowed: Mask | None, n_allowed: int
    ) -> Counts:
        """Only allowed entries count, so a narrow filter reads more cells."""
        cells, starts = np.argsort(-(self._centroid_table @ query)), self._starts.values
        sizes = np.diff(starts)[cells]
        expected = sizes.cumsum() * (n_allowed / len(self._rows.values))
        is_read, found, n_read = np.zeros(len(cells), np.bool_), list[Counts](), 0
        while (lacking := wanted - sum(map(len, found))) > 0 and n_read < len(cells):
            end = expected.searchsorted(lacking + (expected[n_read - 1] if n_read else 0)) + 1
            some = slice(n_read, n_read := max(int(end), n_read + n_read // 4 + 1))
            firsts = starts[cells[some]] - (sizes[some].cumsum() - sizes[some])
            entries = np.repeat(firsts, sizes[some]) + np.arange(sizes[some].sum())
            found.append(self._kept(entries, allowed))
            is_read[cells[some]] = True
        tail = np.flatnonzero(is_read.take(self._tail_cells.values)) + starts[-1]
        return np.concatenate([*found, self._kept(tail, allowed)])

    def sample(self, count: int) -> tuple[Rows, Vectors]:
        """Up to `count` rows, evenly spread, with the vectors that their codes stand for."""
        spread = np.linspace(0, len(self._rows.values) - 1, count).astype(np.int64)
        entries = self._kept(spread, None)
        return self._rows.values[entries], unit(self._code_table[entries].astype(np.float32))

    def write(self, rows: Rows, vectors: Vectors) -> None:
        """Adds distinct rows, or replaces their vectors."""
        cells = cells_of(vectors, self._centroid_table)
        moves = cells != self._cells_of(self._entries_of(rows))
        self.remove(rows[moves])
        first, first_in_tail = len(self._rows.values), len(self._tail_cells.values)
        entries = first + np.arange(np.count_nonzero(moves))
        self._tail_cells.grow(first_in_tail + len(entries))
        self._tail_cells.values[first_in_tail:] = cells[moves]
        self._grow(first + len(entries), vectors.shape[1])
        self._link(rows[moves], entries)
        self._code_table[self._entries_of(rows)] = self._encoded(vectors)

    def remove(self, rows: Rows) -> None:
        """Drops those of the rows that it holds."""
        rows = rows[self._entries_of(rows) >= 0]
        entries = self._entries_of(rows)
        self._rows.values[entries], self._code_table[entries] = NO_ROW, 0
        self._entries.values[rows] = 0

    def clear(self) -> None:
        """Leaves it as it was before any build."""
        self.space = None
        for array in (self._centroids, self._codes, self._starts, self._rows, self._entries):
            array.clear()
        self._tail_cells.clear()

    def build(
        self,
        rows: Rows,
        get_vectors: Callable[[Rows], Vectors],
        space: str,
        assign: Callable[[Vectors], Iterator[tuple[Vectors, Rows]]] | None = None,
    ) -> Iterator[None]:
        """Replaces what it holds, and yields after each short step.

        Parameters
        ----------
        rows
            One or more distinct rows, in order.
        get_vectors
            Gives the unit vectors of some of them.
        space
            The id of the vectors' space.
        assign
            Given the centroids, it gives the rows' vectors and cells, some at a time. By default
            that is done here.
        """

        def assign_here(centroids: Vectors) -> Iterator[tuple[Vectors, Rows]]:
            for places in in_blocks(len(rows), ROWS_PER_STEP):
                yield (vectors := get_vectors(rows[places])), cells_of(vectors, centroids)

        self.clear()
        nlist, rng = int(len(rows) ** 0.5), np.random.default_rng(0)
        calibration = Calibration(get_vectors(rng.choice(rows, TRIAL_QUERIES)))
        sampled = rng.choice(rows, SAMPLED_PER_CELL * nlist)
        dimension = get_vectors(rows[:1]).shape[1]
        sample = np.empty((len(sampled), dimension), np.float32)
        for places in in_blocks(len(sampled), ROWS_PER_STEP):
            sample[places] = get_vectors(sampled[places])
            yield
        self._scale = LARGEST_CODE / float(max(sample.max(), -sample.min(), 1e-3))
        centroids = yield from k_means(sample, nlist)
        del sample

        codes, cells = self._store.scratch(np.int8, dimension), self._store.scratch(np.int32)
        codes.grow(len(rows))
        cells.grow(len(rows))
        sizes, done = np.zeros(nlist, np.int64), 0
        for vectors, found in (assign or assign_here)(centroids):
            some = slice(done, done := done + len(found))
            codes.values[some], cells.values[some] = self._encoded(vectors), found
            sizes += np.bincount(found, minlength=nlist)
            calibration.add(vectors, found)
            yield
        self._centroids.assign(centroids.ravel())
        yield from self._lay_out(rows, codes.values, cells.values, sizes)
        needed = calibration.entries_to_read(centroids, sizes, WANTED_RECALL)
        self._entries_to_read = max(needed, LEAST_NPROBE * len(rows) // nlist)
        self.space = space

    def _lay_out(
        self, rows: Rows, codes: NDArray[np.int8], cells: Rows, sizes: Counts
    ) -> Iterator[None]:
        """A counting sort by cell, which needs no memory for the whole order."""
        self._starts.assign(np.r_[0, sizes.cumsum()])
        self._grow(len(rows), codes.shape[1])
        next_free = self._starts.values[:-1].copy()
        for places in in_blocks(len(rows), 8 * ROWS_PER_STEP):
            places = places[np.argsort(cells[places], kind="stable")]
            ordered = cells[places]
            entries = next_free[ordered] + np.arange(len(places)) - ordered.searchsorted(ordered)
            next_free += np.bincount(ordered, minlength=len(sizes))
            self._link(rows[places], entries)
            self._code_table[entries] = codes[places]
            yield

    def _grow(self, n_entries: int, dimension: int) -> None:
        self._rows.grow(n_entries)
        self._codes.grow(n_entries * dimension)

    def _link(self, rows: Rows, entries: Counts) -> None:
        self._entries.grow(int(rows.max(initial=-1)) + 1)
        self._rows.values[entries], self._entries.values[rows] = rows, entries + 1

    def _entries_of(self, rows: Rows) -> Counts:
        """-1 for a row that it does not hold."""
        entries, is_known = np.full(len(rows), -1), rows < len(self._entries.values)
        entries[is_known] = self._entries.values[rows[is_known]] - 1
        return entries

    def _cells_of(self, entries: Counts) -> Counts:
        """-1 for the entry -1."""
        starts = self._starts.values
        cells: Counts = starts.searchsorted(entries, side="right") - 1
        in_tail = entries >= starts[-1]
        cells[in_tail] = self._tail_cells.values[entries[in_tail] - starts[-1]]
        return cells

    def _kept(self, entries: Counts, allowed: Mask | None) -> Counts:
        rows = self._rows.values[entries]
        is_kept: Mask = rows != NO_ROW if allowed is None else (rows != NO_ROW) & allowed[rows]
        return entries[is_kept]

    def _encoded(self, vectors: Vectors) -> NDArray[np.int8]:
        scaled = np.rint(vectors * self._scale).clip(-LARGEST_CODE, LARGEST_CODE)
        return np.asarray(scaled, np.int8)

    @property
    def _centroid_table(self) -> Vectors:
        return self._centroids.values.reshape(len(self._starts.values) - 1, -1)

    @property
    def _code_table(self) -> NDArray[np.int8]:
        return self._codes.values.reshape(len(self._rows.values), -1)

    def _facts(self) -> dict[str, Any]:
        return {"space": self.space, "scale": self._scale, "entries_to_read": self._entries_to_read}
