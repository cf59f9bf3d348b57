"""Strings by row, and rows by string, in a store's arrays."""

import secrets

import numpy as np

from p2v_stream.storage.store import Store

from cpython.bytes cimport PyBytes_FromStringAndSize
from cpython.unicode cimport PyUnicode_DATA, PyUnicode_DecodeUTF8, PyUnicode_GET_LENGTH
from libc.string cimport memcmp, memcpy

from p2v_stream.storage._ragged cimport Span

cdef extern from "Python.h":
    bint PyUnicode_IS_ASCII(object text)

cdef enum:
    PADDING = 0xFF  # fills a string up to whole items, and is never part of UTF-8
    FEWEST_SLOTS = 16


cdef class Strings:
    """A list of strings that grows by empty ones. With `is_text`, a replaced one is erased."""

    def __init__(self, store=Store(), str name="", bint is_text=False):
        self._lists = Ragged(store, name, is_text)

    def __len__(self):
        return self._lists.n_rows

    def __getitem__(self, int64_t row):
        cdef Bytes text = _unpadded(self._padded(row))
        return PyUnicode_DecodeUTF8(text.start, text.size, "surrogatepass")

    def __setitem__(self, int64_t row, text):
        """`text` may be encoded already."""
        text = _encoded(text)
        self._put(row, _bytes_of(text))

    def encoded(self, int64_t row):
        cdef Bytes text = _unpadded(self._padded(row))
        return PyBytes_FromStringAndSize(text.start, text.size)

    def grow(self, int64_t n_rows):
        self._lists.grow(n_rows)

    def check(self):
        self._lists.check(self._lists.n_rows, 2**31, -(2**31))

    cdef Bytes _padded(self, int64_t row) except *:
        cdef Span* span = self._lists._span(row)
        return Bytes(<char*>(self._lists.arena + span.start), 4 * <int64_t>span.length)

    cdef int _put(self, int64_t row, Bytes text) except -1:
        cdef int64_t n_items = (text.size + 3) // 4
        cdef int32_t* items
        self._lists._empty(row)
        if n_items:
            items = self._lists._lengthen(row, n_items)
            items[n_items - 1] = -1
            memcpy(items, text.start, text.size)
        return 0


cdef class IdMap:
    """Gives each key a row. A key is a string, or a whole number of 64 bits that is never read
    back. A row that is released has an empty key until a later key takes it.

    It is a hash table with linear probing. A slot holds a key's hash above its row plus one.
    """

    def __init__(self, store=Store(), str name="", bint is_text=False):
        self._keys = Strings(store, f"{name}.keys", is_text)
        self._vacant = Ragged(store, f"{name}.vacant")
        self._vacant.grow(1)
        self._slot_array = store.array(f"{name}.slots", np.uint64)
        self._generations = store.array(f"{name}.generations", np.uint8)
        self._reused = []
        saved = store.facts(name, self._facts)
        # With a known seed, a feed of chosen ids could make every look-up slow.
        self.count, self._seed = saved.get("count", 0), saved.get("seed", secrets.randbits(63))
        self._resize(max(len(self._slot_array.values), <int>FEWEST_SLOTS))

    def _facts(self):
        return {"count": self.count, "seed": self._seed}

    def __len__(self):
        """The number of rows. `count` is that of keys."""
        return self._keys._lists.n_rows

    def __getitem__(self, int64_t row):
        return self._keys[row]

    def __contains__(self, key):
        return self.row_of(key) >= 0

    @property
    def generations(self):
        """For each row, a number that changes whenever another key takes the row."""
        return self._generations.values[: len(self)]

    def find(self, key):
        cdef int64_t row = self.row_of(key)
        return None if row < 0 else row

    def find_all(self, list keys):
        cdef int64_t row
        return [None if (row := self.row_of(key)) < 0 else row for key in keys]

    def claim(self, keys):
        """The keys' rows, which are added for those that are new. Reuse is not reported."""
        cdef int64_t row
        rows = [self.add(key) if (row := self.row_of(key)) < 0 else row for key in keys]
        self._reused.clear()
        return rows

    def keys_of(self, list rows):
        return [self._keys[row] for row in rows]

    cpdef add(self, key):
        """Returns the row of a key that it does not hold yet."""
        cdef Ragged lists = self._keys._lists
        if self._vacant.total:
            self._reused.append(row := self._vacant.pop(0))
            self._generations.values[row : row + 1] += 1
        else:
            row = lists.n_rows
            if lists.n_rows < min(lists._span_capacity, len(self._generations.values)):
                lists.n_rows += 1
            else:
                lists.grow(row + 1)
                self._generations.grow(lists._span_capacity)
        self.rename(row, key)
        return row

    cpdef rename(self, int64_t row, key):
        """Gives the row a key that no other has, or with "" leaves it none."""
        cdef Bytes old = self._keys._padded(row)
        cdef uint64_t gap, at, mask = self._mask
        if old.size:
            gap = self._hash(old) & mask
            while <uint32_t>self._slots[gap] != row + 1:
                gap = (gap + 1) & mask
            at = (gap + 1) & mask
            while self._slots[at]:  # later slots of the run close the gap, where they may
                if (at - (self._slots[at] >> 32)) & mask >= (at - gap) & mask:
                    self._slots[gap], gap = self._slots[at], at
                at = (at + 1) & mask
            self._slots[gap] = 0
            self.count -= 1
        key = _encoded(key)
        cdef Bytes new = _bytes_of(key)
        self._keys._put(row, new)
        if new.size:
            self.count += 1
            if 3 * <uint64_t>self.count > 2 * mask:
                self._resize(2 * (mask + 1))
            self._enter(<uint64_t>self._hash(new) << 32 | (row + 1))

    def release(self, int64_t row):
        self.rename(row, "")
        self._vacant.extend(0, [row])

    def take_reused(self):
        """The rows that have gone to another key since the last call."""
        reused, self._reused = self._reused, []
        return reused

    def check(self):
        self._keys.check()
        self._vacant.check(1, len(self))
        cdef uint64_t at, n_filled = 0
        for at in range(self._mask + 1):
            n_filled += self._slots[at] != 0
        if self._mask & (self._mask + 1) or not <uint64_t>self.count == n_filled <= self._mask:
            raise ValueError("a hash table does not match its keys")

    cdef int64_t row_of(self, key) except -2:
        """-1 for a key that it does not hold."""
        key = _encoded(key)
        cdef Bytes held, wanted = _bytes_of(key)
        cdef uint32_t hash = self._hash(wanted)
        cdef uint64_t slot, at = hash & self._mask
        while slot := self._slots[at]:
            if slot >> 32 == hash:
                held = self._keys._padded(<int64_t><uint32_t>slot - 1)
                if _are_equal(held, wanted):
                    return <int64_t><uint32_t>slot - 1
            at = (at + 1) & self._mask
        return -1

    cdef uint32_t _hash(self, Bytes key) noexcept:
        """The same with the padding as without it."""
        cdef uint64_t bits = self._seed
        cdef uint32_t item
        cdef int64_t at, i
        for at in range((key.size + 3) // 4):
            if 4 * at + 4 <= key.size:
                memcpy(&item, key.start + 4 * at, 4)
            else:
                item = 0xFFFFFFFFU
                for i in range(key.size - 4 * at):
                    (<char*>&item)[i] = key.start[4 * at + i]
            bits = (bits ^ item) * 0x9E3779B97F4A7C15ULL
            bits ^= bits >> 32
        return (bits * 0xBF58476D1CE4E5B9ULL) >> 32

    cdef void _enter(self, uint64_t slot) noexcept:
        cdef uint64_t at = (slot >> 32) & self._mask
        while self._slots[at]:
            at = (at + 1) & self._mask
        self._slots[at] = slot

    cdef int _resize(self, int64_t n_slots) except -1:
        cdef const uint64_t[::1] old = self._slot_array.values
        cdef int64_t at, n_moved = 0
        if n_slots != old.shape[0]:
            self._slot_array.clear()
            self._slot_array.grow(n_slots)
            n_moved = old.shape[0]
        self._slots, self._mask = <uint64_t*><size_t>self._slot_array.values.ctypes.data, n_slots - 1
        for at in range(n_moved):
            if old[at]:
                self._enter(old[at])
        return 0


cdef inline _encoded(key):
    """As bytes, or as a string whose letters are bytes already."""
    if isinstance(key, str):
        return key if PyUnicode_IS_ASCII(key) else key.encode("utf-8", "surrogatepass")
    if isinstance(key, bytes):
        return key
    cdef int64_t number = key
    return PyBytes_FromStringAndSize(<char*>&number, sizeof(number))


cdef inline Bytes _bytes_of(encoded) except *:
    if isinstance(encoded, str):
        return Bytes(<char*>PyUnicode_DATA(encoded), PyUnicode_GET_LENGTH(encoded))
    return Bytes(<bytes>encoded, len(<bytes>encoded))


cdef inline Bytes _unpadded(Bytes text) noexcept:
    while text.size and <unsigned char>text.start[text.size - 1] == PADDING:
        text.size -= 1
    return text


cdef inline bint _are_equal(Bytes padded, Bytes text) noexcept:
    if not 0 <= padded.size - text.size < 4 or memcmp(padded.start, text.start, text.size):
        return False
    return padded.size == text.size or <unsigned char>padded.start[text.size] == PADDING
