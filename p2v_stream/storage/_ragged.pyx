"""Lists of int32, one for each row, that samplers can read without the GIL."""

import numpy as np

from p2v_stream.storage.store import Store

from libc.string cimport memcpy, memmove, memset

SPAN = np.dtype([("start", np.int64), ("length", np.int32), ("capacity", np.int32)])


cdef class Ragged:
    """Every list is a span of one arena. A list that outgrows its span moves to the end, and
    the gaps are dropped once they are half of the arena, so an append costs amortised constant
    time. With `is_text`, a list that is replaced is overwritten with zeros.
    """

    def __init__(self, store=Store(), str name="", bint is_text=False):
        self._span_array = store.array(f"{name}.spans", np.int64, 2)
        self._arena_array = store.array(f"{name}.items", np.int32, is_text=is_text)
        self._is_text = is_text
        self._point_at(self._span_array.values, self._arena_array.values)
        if saved := store.facts(name, self._facts):
            self.n_rows, self.total = saved["rows"], saved["items"]
            self._used, self._held = saved["used"], saved["held"]
            if self.n_rows > self._span_capacity or self._used > self._arena_capacity:
                raise ValueError(f"{name} is cut short")

    def _facts(self):
        return {"rows": self.n_rows, "items": self.total, "used": self._used, "held": self._held}

    @staticmethod
    def from_packed(lengths, items):
        """The inverse of `lengths()` and `items()`."""
        cdef Ragged self = Ragged()
        self.fill(lengths, items)
        return self

    def fill(self, lengths, items):
        """Gives an empty one its lists, from their lengths and their items end to end."""
        if ((lengths < 0) | (lengths > len(items))).any() or lengths.sum() != len(items):
            raise ValueError("the lengths of the lists do not add up to their items")
        self._arena_array.grow(len(items))
        self._span_array.grow(len(lengths))
        self._point_at(self._span_array.values, self._arena_array.values)
        self.n_rows = len(lengths)
        spans = self._span_memory[: self.n_rows]
        spans["length"] = spans["capacity"] = lengths
        spans["start"] = np.cumsum(lengths, dtype=np.int64) - lengths
        self.total = self._used = self._held = len(items)
        self._arena_memory[: self.total] = items

    def clear(self):
        self._span_array.clear()
        self._arena_array.clear()
        self._point_at(self._span_array.values, self._arena_array.values)
        self.n_rows = self.total = self._used = self._held = self._frozen = 0

    def check(self, int64_t n_rows, int64_t n_targets, int64_t lowest=0):
        """Raises unless it has so many rows, and every item is in range(lowest, n_targets)."""
        cdef Span span
        cdef int64_t row, i
        if n_rows != self.n_rows:
            raise ValueError(f"a table of lists has {self.n_rows} rows, not {n_rows}")
        for row in range(n_rows):
            span = self.spans[row]
            if span.start < 0 or not 0 <= span.length <= span.capacity <= self._used - span.start:
                raise ValueError("a list lies outside its file")
            for i in range(span.start, span.start + span.length):
                if not lowest <= self.arena[i] < n_targets:
                    raise ValueError("a list points to a row that does not exist")

    def grow(self, int64_t n_rows):
        if n_rows > self._span_capacity:
            self._span_array.grow(_with_room(n_rows))
            self._point_at(self._span_array.values, self._arena_memory)
        self.n_rows = max(self.n_rows, n_rows)

    def __getitem__(self, int64_t row):
        cdef Span* span = self._span(row)
        cdef int64_t i
        return [self.arena[span.start + i] for i in range(span.length)]

    def __setitem__(self, int64_t row, list items):
        self._empty(row)
        self.extend(row, items)

    def extend(self, int64_t row, list items):
        cdef int32_t* end = self._lengthen(row, len(items))
        cdef Py_ssize_t i
        for i in range(len(items)):
            end[i] = items[i]

    def append_to_each(self, list rows, int32_t item):
        """Returns the length of the longest of these lists."""
        cdef int64_t row, longest = 0
        for row in rows:
            self._lengthen(row, 1)[0] = item
            longest = max(longest, self.spans[row].length)
        return longest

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

    def pop(self, int64_t row):
        """Removes and returns the last item of the row, or None."""
        cdef Span* span = self._span(row)
        if not span.length:
            return None
        span.length -= 1
        self.total -= 1
        return self.arena[span.start + span.length]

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
        items = self.items()
        owners = self.owners()[np.argsort(items, kind="stable")]
        return Ragged.from_packed(np.bincount(items, minlength=self.n_rows), owners)

    def freeze(self, store=Store()):
        """A view of the lists as they are now, which shares the arena and so must only be read.

        A list moves before it loses an item. Only text changes under the view: `substitute`
        works in place, and text that is replaced becomes zeros.
        """
        cdef Ragged view = Ragged()
        spans = store.scratch(np.int64, 2)
        spans.assign(self._span_array.values[: self.n_rows])
        view._point_at(spans.values, self._arena_memory)
        view.n_rows, view.total = self.n_rows, self.total
        self._frozen = self._used
        return view

    cdef Span* _span(self, int64_t row) except NULL:
        if not 0 <= row < self.n_rows:
            raise IndexError(f"row {row} of {self.n_rows}")
        return &self.spans[row]

    cdef int _point_at(self, spans, arena) except -1:
        self._span_memory, self._span_capacity = spans.view(SPAN).reshape(-1), len(spans)
        self._arena_memory, self._arena_capacity = arena, len(arena)
        self.spans = <Span*><size_t>spans.ctypes.data
        self.arena = <int32_t*><size_t>arena.ctypes.data
        return 0

    cdef int _empty(self, int64_t row) except -1:
        cdef Span* span = self._span(row)
        if span.capacity:  # an empty row's page is left unwritten
            if self._is_text:
                memset(self.arena + span.start, 0, span.capacity * sizeof(int32_t))
            self.total -= span.length
            self._held -= span.capacity
            span.length = span.capacity = 0
        return 0

    cdef int _compact(self) except -1:
        """Moves to an arena with no gaps."""
        cdef int32_t* old = self.arena
        cdef Span* span
        cdef int64_t row
        old_memory = self._arena_memory  # keeps `old` alive
        self._arena_array.clear()
        self._arena_array.grow(self._held)
        self._point_at(self._span_memory, self._arena_array.values)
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
            if self._used > 2 * self._held + self.n_rows:
                self._compact()
            self._arena_array.grow(_with_room(self._used + capacity))
            self._point_at(self._span_memory, self._arena_array.values)
        memcpy(self.arena + self._used, self.arena + span.start, span.length * sizeof(int32_t))
        self._held += capacity - span.capacity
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


cdef int64_t _with_room(int64_t size) noexcept:
    """Growing calls Python, so it is done in steps. They are short, as the room is saved too."""
    return size + min(size // 8 + 16, 1 << 15)
