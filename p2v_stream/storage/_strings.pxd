from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t

from p2v_stream.storage._ragged cimport Ragged


cdef struct Bytes:
    const char* start
    int64_t size


cdef class Strings:
    cdef Ragged _lists

    cdef Bytes _padded(self, int64_t row) except *
    cdef int _put(self, int64_t row, Bytes text) except -1


cdef class IdMap:
    cdef Strings _keys
    cdef Ragged _vacant
    cdef object _slot_array, _generations
    cdef uint64_t* _slots
    cdef uint64_t _mask, _seed
    cdef list _reused
    cdef readonly int64_t count

    cpdef add(self, key)
    cpdef rename(self, int64_t row, key)
    cdef int64_t row_of(self, key) except -2
    cdef uint32_t _hash(self, Bytes key) noexcept
    cdef void _enter(self, uint64_t slot) noexcept
    cdef int _resize(self, int64_t n_slots) except -1
