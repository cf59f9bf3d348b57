"""Lists of int32, one for each row, that samplers can read without the GIL."""

import numpy as np

from p2v_stream.storage.arrays import aligned_zeros

from libc.string cimport memcpy, memmove

SPAN = np.dtype([("start", np.int64), ("length", np.int32), ("capacity", np.int32)])


cdef class Ragged:
    """Every list is a span of one arena. A list that outgrows its span moves to the end, and
    the gaps are dropped when the arena is full, so an append costs amortised constant time.
    """

    def __cinit__(self):
        self._set_spans(np.zeros(1, SPAN))
        self._set_arena(np.empty(1, np.int32))

    @staticmethod
    def from_packed(lengths, items):
        """The inverse of `lengths()` and `items()`."""
        cdef Ragged self = Ragged()
        if ((lengths < 0) | (lengths > len(items))).any() or lengths.sum() != len(items):
            raise ValueError("the lengths of the lists do not add up to their items")
        self.grow(len(lengths))
        spans = self._span_memory[: self.n_rows]
        spans["length"] = spans["capacity"] = lengths
        spans["start"] = np.cumsum(lengths, dtype=np.int64) - lengths
        self.total = self._used = len(items)
        self._set_arena(aligned_zeros((2 * self.total + 1,), np.int32))
        self._arena_memory[: self.total] = items
        return self

    def grow(self, int64_t n_rows):
        if n_rows > self._span_capacity:
            memory = aligned_zeros((2 * n_rows,), SPAN)
            memory[: self.n_rows] = self._span_memory[: self.n_rows]
            self._set_spans(memory)
        self.n_rows = max(self.n_rows, n_rows)

    def __getitem__(self, int64_t row):
        cdef Span* span = self._span(row)
        cdef int64_t i
        return [self.arena[span.start + i] for i in range(span.length)]

    def __setitem__(self, int64_t row, list items):
        cdef Span* span = self._span(row)
        self.total -= span.length
        span.length = span.capacity = 0
        self.extend(row, items)

    def extend(self, int64_t row, list items):
        cdef int32_t* end = self._lengthen(row, len(items))
        cdef Py_ssize_t i
        for i in range(len(items)):
            end[i] = items[i]

    def append_to_each(self, list rows, int32_t item):
        for row in rows:
            self._lengthen(row, 1)[0] = item

    def remove(self, int64_t row, int32_t item):
        """Removes the first `item` of the row. Returns whether there was one."""
        cdef Span* span = self._span(row)
        cdef int32_t* found
        cdef int64_t i
        for i in range(span.length):
            if self.arena[span.start + i] == item:
                if span.start < self._frozen:
                    self._move(span, span.capacity)
                found = self.arena + span.start + i
                memmove(found, found + 1, (span.length - i - 1) * sizeof(int32_t))
                span.length -= 1
                self.total -= 1
                return True
        return False

    def among(self, int64_t row, list items):
        """Includes every one of `items` that the row holds. For one, no list is built."""
        cdef Span* span = self._span(row)
        if len(items) != 1:
            return self[row]
        cdef int32_t item = items[0]
        cdef int64_t i
        for i in range(span.start, span.start + span.length):
            if self.arena[i] == item:
                return items
        return []

    def extend_with_new(self, int64_t row, list items):
        """Appends and returns those items that are neither in the row's list nor the row itself."""
        cdef set held = {row, *self.among(row, items)}
        cdef list new = []
        for item in items:
            if item not in held:
                held.add(item)
                new.append(item)
        self.extend(row, new)
        return new

    def substitute(self, int64_t row, int32_t old, int32_t new):
        """Puts `new` wherever the row has `old`. Returns how often."""
        cdef Span* span = self._span(row)
        cdef int64_t i, count = 0
        if span.start < self._frozen:
            self._move(span, span.capacity)
        for i in range(span.start, span.start + span.length):
            if self.arena[i] == old:
                self.arena[i] = new
                count += 1
        return count

    def lengths(self, rows=None):
        lengths = self._span_memory["length"][: self.n_rows]
        return (lengths if rows is None else lengths[rows]).astype(np.int64)

    def items(self, rows=None):
        """The lists of `rows`, or of every row, end to end."""
        if rows is None:
            rows = np.arange(self.n_rows)
        cdef const int64_t[::1] chosen = np.ascontiguousarray(rows, np.int64)
        cdef int64_t i, at = 0, count = 0
        for i in range(chosen.shape[0]):
            count += self._span(chosen[i]).length
        packed = np.empty(count, np.int32)
        cdef int32_t[::1] out = packed
        cdef Span span
        with nogil:
            for i in range(chosen.shape[0]):
                span = self.spans[chosen[i]]
                if span.length:
                    memcpy(&out[at], self.arena + span.start, span.length * sizeof(int32_t))
                    at += span.length
        return packed

    def length(self, int64_t row):
        return self._span(row).length

    def owners(self, rows=None):
        """For each of `items(rows)`, the place in `rows` of the list that holds it."""
        lengths = self.lengths(rows)
        return np.repeat(np.arange(len(lengths), dtype=np.int32), lengths)

    def take(self, rows):
        """A copy of the lists of `rows`, in rows from 0."""
        return Ragged.from_packed(self.lengths(rows), self.items(rows))

    def transposed(self):
        """For each row, the rows whose lists hold it."""
        cdef int64_t row, i
        counts = np.bincount(self.items(), minlength=self.n_rows)
        cdef Ragged result = Ragged.from_packed(counts, np.empty(self.total, np.int32))
        result._span_memory["length"] = result.total = 0
        for row in range(self.n_rows):
            for i in range(self.spans[row].length):
                result._lengthen(self.arena[self.spans[row].start + i], 1)[0] = row
        return result

    def freeze(self):
        """A view of the lists as they are now, which shares the arena and so must only be read.

        Nothing that it can see is written again: a list moves before it changes in place.
        """
        cdef Ragged view = Ragged()
        view._set_spans(self._span_memory[: self.n_rows + 1].copy())
        view._set_arena(self._arena_memory)
        view.n_rows, view.total = self.n_rows, self.total
        self._frozen = self._used
        return view

    cdef Span* _span(self, int64_t row) except NULL:
        if not 0 <= row < self.n_rows:
            raise IndexError(f"row {row} of {self.n_rows}")
        return &self.spans[row]

    cdef int _set_spans(self, memory) except -1:
        self._span_memory, self._span_capacity = memory, len(memory)
        self.spans = <Span*><size_t>memory.ctypes.data
        return 0

    cdef int _set_arena(self, memory) except -1:
        self._arena_memory, self._arena_capacity = memory, len(memory)
        self.arena = <int32_t*><size_t>memory.ctypes.data
        return 0

    cdef int _compact(self, int64_t wanted) except -1:
        """Moves to an arena with no gaps, and with room for more than `wanted` further items."""
        cdef int32_t* old = self.arena
        cdef Span* span
        cdef int64_t row
        old_memory = self._arena_memory  # keeps `old` alive
        held = self._span_memory["capacity"][: self.n_rows].sum()
        self._set_arena(aligned_zeros((2 * (held + wanted) + self.n_rows,), np.int32))
        self._used = self._frozen = 0
        for row in range(self.n_rows):
            span = &self.spans[row]
            memcpy(self.arena + self._used, old + span.start, span.length * sizeof(int32_t))
            span.start = self._used
            self._used += span.capacity
        del old_memory
        return 0

    cdef int _move(self, Span* span, int64_t capacity) except -1:
        if self._used + capacity > self._arena_capacity:
            self._compact(capacity)
        memcpy(self.arena + self._used, self.arena + span.start, span.length * sizeof(int32_t))
        span.start, span.capacity = self._used, capacity
        self._used += capacity
        return 0

    cdef int32_t* _lengthen(self, int64_t row, int64_t count) except NULL:
        """Adds `count` places to the row's list, and returns the first."""
        cdef Span* span = self._span(row)
        if span.length + count > span.capacity:
            self._move(span, span.length + count + span.length // 2)
        span.length += count
        self.total += count
        return self.arena + span.start + span.length - count
