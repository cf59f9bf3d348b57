from libc.stdint cimport int32_t, int64_t, uint64_t


cdef struct Slot:
    float threshold
    int32_t row
    int32_t alias


cdef class Distribution:
    cdef readonly double total
    cdef double _table_total, _squares
    cdef Slot[::1] _slots
    cdef const int32_t[::1] _tail_rows
    cdef const double[::1] _tail_sums
    cdef object _weights, _slot_array, _tail_row_array, _tail_sum_array

    cdef void draw(self, int32_t* rows, int count, uint64_t* random) noexcept nogil
    cdef int32_t _from_tail(self, double point) noexcept nogil
