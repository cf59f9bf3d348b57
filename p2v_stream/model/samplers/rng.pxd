"""Random numbers from one word of state (SplitMix64), so any seed is a good one."""

from libc.stdint cimport uint32_t, uint64_t


cdef extern from *:
    void prefetch "__builtin_prefetch"(const void*) noexcept nogil


cdef inline uint64_t random_bits(uint64_t* state) noexcept nogil:
    state[0] += 0x9E3779B97F4A7C15ULL
    cdef uint64_t bits = state[0]
    bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9ULL
    bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EBULL
    return bits ^ (bits >> 31)


cdef inline uint32_t below(uint64_t bits, uint64_t n) noexcept nogil:
    """Uniform in range(n), from the high half of `bits`."""
    return ((bits >> 32) * n) >> 32


cdef inline float fraction(uint64_t bits) noexcept nogil:
    """Uniform in [0, 1), from the low half of `bits`."""
    return <int>(bits & 0xFFFFFFU) * <float>(1.0 / 0x1000000)
