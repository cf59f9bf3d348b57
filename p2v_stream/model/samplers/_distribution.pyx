"""Draws rows in proportion to weights that can grow."""

import numpy as np

from p2v_stream.storage.store import Store

from p2v_stream.model.samplers.rng cimport below, fraction, prefetch, random_bits

cdef enum:
    AT_ONCE = 256

SLOT = np.dtype([("threshold", np.float32), ("row", np.int32), ("alias", np.int32)])


cdef class Distribution:
    """An alias table for the weights at the start, and a tail of running sums for what they
    have gained since. Both are exact, so the owner rebuilds only to keep the tail short.
    """

    def __init__(self, weights=None, rows=None, store=Store(), str name=""):
        """`weights` are those of `rows`, or of every row from 0. Without them it is as saved."""
        self._weights = store.array(f"{name}.weights", np.float64)
        self._slot_array = store.array(f"{name}.slots", np.int32, 3)
        self._tail_row_array = store.array(f"{name}.tail-rows", np.int32)
        self._tail_sum_array = store.array(f"{name}.tail-sums", np.float64)
        saved = store.facts(name, self._facts)
        if weights is not None:
            self.reset(weights, rows)
        else:
            self.total, self._table_total, self._squares = saved.get("sums", (0, 0, 0))
            self._point_at_arrays()

    def _facts(self):
        return {"sums": (self.total, self._table_total, self._squares)}

    def _point_at_arrays(self):
        self._slots = self._slot_array.values.view(SLOT).reshape(-1)
        self._tail_rows, self._tail_sums = self._tail_row_array.values, self._tail_sum_array.values

    def reset(self, weights, rows=None):
        for array in (self._weights, self._slot_array, self._tail_row_array, self._tail_sum_array):
            if len(array.values):
                array.clear()
        self._weights.grow(len(weights))
        self._weights.values[:] = weights
        held = np.flatnonzero(weights).astype(np.int32)
        shares = self._weights.values[held]
        self._squares = shares @ shares
        self.total = self._table_total = shares.sum()
        self._slot_array.grow(len(held))
        self._point_at_arrays()
        if len(held):
            slots = self._slots.base
            slots["threshold"] = 1
            slots["row"] = slots["alias"] = held if rows is None else rows[held]
            shares *= len(held) / self.total
            _pair_up(self._slots, shares)

    def check(self, int64_t n_rows):
        """Raises if it could draw a row that does not exist."""
        tail = self._tail_row_array.values
        for rows in (self._slot_array.values[:, 1:], tail):
            if rows.size and not 0 <= rows.min() <= rows.max() < n_rows:
                raise ValueError("a sampler points to a row that does not exist")
        if len(tail) != len(self._tail_sums) or (self._table_total and not len(self._slots)):
            raise ValueError("a sampler is cut short")

    @property
    def spread(self):
        """How many equal weights would make two draws agree as often as these do."""
        return self.total**2 / self._squares if self.total else 0

    def raise_to(self, rows, weights):
        """Sets the weights of distinct rows, where that raises them."""
        self._weights.grow(rows.max(initial=-1) + 1)
        held = self._weights.values[rows]
        rising = weights > held
        rows, gains = rows[rising], (weights - held)[rising]
        if not len(rows):
            return
        self._squares += (gains * (2 * held[rising] + gains)).sum()
        self._weights.values[rows] += gains
        start, sums = len(self._tail_rows), self.total + np.cumsum(gains)
        for array, values in ((self._tail_row_array, rows), (self._tail_sum_array, sums)):
            array.grow(start + len(rows))
            array.values[start:] = values
        self._tail_rows, self._tail_sums = self._tail_row_array.values, self._tail_sum_array.values
        self.total = sums[len(sums) - 1]

    def sample(self, int count, uint64_t seed):
        rows = np.empty(count if self.total else 0, np.int32)
        cdef int32_t[::1] out = rows
        if len(rows):
            self.draw(&out[0], count, &seed)
        return rows

    cdef void draw(self, int32_t* rows, int count, uint64_t* random) noexcept nogil:
        """The total must be above zero."""
        cdef uint64_t state = random[0]
        cdef uint64_t draws[AT_ONCE]
        cdef const Slot* slots = &self._slots[0] if self._slots.shape[0] else NULL
        cdef const Slot* slot
        cdef int64_t n_slots = self._slots.shape[0]
        cdef double point, scale = self.total / 2.0**53
        cdef int i, n, first = 0
        while n_slots and first < count:  # in two passes, so that the cache misses overlap
            n = min(<int>AT_ONCE, count - first)
            for i in range(n):
                draws[i] = random_bits(&state)
                prefetch(slots + below(draws[i], n_slots))
            for i in range(n):
                slot = slots + below(draws[i], n_slots)
                rows[first + i] = (&slot.row)[fraction(draws[i]) >= slot.threshold]
            first += n
        for i in range(count if self._tail_rows.shape[0] else 0):
            point = <int64_t>(random_bits(&state) >> 11) * scale
            if point >= self._table_total:
                rows[i] = self._from_tail(point)
        random[0] = state

    cdef int32_t _from_tail(self, double point) noexcept nogil:
        cdef int64_t half, low = 0, count = self._tail_sums.shape[0]
        while count > 1:
            half = count // 2
            low += half * (self._tail_sums[low + half - 1] <= point)
            count -= half
        return self._tail_rows[low]


cdef _pair_up(Slot[::1] slots, double[::1] shares):
    """Walker's alias method: a slot with under one share is topped up from one with over."""
    cdef int64_t n = slots.shape[0], n_small = 0, first_large = n, i, small, large
    cdef int32_t[::1] stacks = np.empty(n, np.int32)  # small from the left, large from the right
    for i in range(n):
        if shares[i] < 1:
            stacks[n_small] = i
            n_small += 1
        else:
            first_large -= 1
            stacks[first_large] = i
    while n_small and first_large < n:
        small, large = stacks[n_small - 1], stacks[first_large]
        slots[small].threshold, slots[small].alias = shares[small], slots[large].row
        shares[large] -= 1 - shares[small]
        if shares[large] < 1:
            stacks[n_small - 1] = large
            first_large += 1
        else:
            n_small -= 1
