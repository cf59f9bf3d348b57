from libc.stdint cimport int32_t, int64_t


cdef struct Span:
    int64_t start
    int32_t length
    int32_t capacity


cdef class Ragged:
    cdef Span* spans
    cdef int32_t* arena
    cdef readonly int64_t n_rows, total
    cdef int64_t _used, _held, _frozen, _span_capacity, _arena_capacity
    cdef bint _is_text
    cdef object _span_array, _arena_array, _span_memory, _arena_memory

    cdef Span* _span(self, int64_t row) except NULL
    cdef int _point_at(self, spans, arena) except -1
    cdef int _empty(self, int64_t row) except -1
    cdef int _compact(self) except -1
    cdef int _move(self, Span* span, int64_t capacity) except -1
    cdef int32_t* _lengthen(self, int64_t row, int64_t count) except NULL
