"""A range of addresses into which files are mapped side by side."""

import os

from cpython.buffer cimport PyBuffer_FillInfo
from libc.errno cimport errno
from posix.mman cimport (
    MADV_RANDOM, MAP_ANON, MAP_FAILED, MAP_FIXED, MAP_NORESERVE, MAP_PRIVATE, MAP_SHARED,
    PROT_READ, PROT_WRITE, madvise, mmap, munmap,
)

cdef extern from *:
    """
    #include <sys/mman.h>
    #ifdef MADV_HUGEPAGE
    #define ask_for_huge_pages(start, size) madvise(start, size, MADV_HUGEPAGE)
    #else
    #define ask_for_huge_pages(start, size) 0
    #endif
    """
    int ask_for_huge_pages(void* start, size_t size)

cdef enum:
    HUGE_PAGE = 2 << 20


cdef class AddressRange:
    """Reads as zeros, and takes memory only where it is written. Offsets are whole pages."""

    cdef char* _reserved
    cdef char* _start
    cdef readonly size_t size

    def __cinit__(self, size_t size, bint huge_pages=False):
        self.size = size
        self._reserved = _map(NULL, size + HUGE_PAGE, MAP_PRIVATE | MAP_ANON, -1)
        self._start = self._reserved + -<size_t>self._reserved % HUGE_PAGE
        if huge_pages:
            ask_for_huge_pages(self._start, size)

    def __dealloc__(self):
        if self._reserved:
            munmap(self._reserved, self.size + HUGE_PAGE)

    def __getbuffer__(self, Py_buffer* view, int flags):
        PyBuffer_FillInfo(view, self, self._start, self.size, 0, flags)

    def map_file(self, size_t offset, size_t size, int file, bint shared=False):
        """Writes reach the file if it is `shared`, and otherwise a private copy of their page."""
        cdef char* start = self._at(offset, size)
        _map(start, size, MAP_FIXED | (MAP_SHARED if shared else MAP_PRIVATE), file)
        if shared:  # or Linux caches it in large pieces, and writes a whole one for each change
            madvise(start, size, MADV_RANDOM)

    def map_zeros(self, size_t offset, size_t size):
        if size:
            _map(self._at(offset, size), size, MAP_FIXED | MAP_PRIVATE | MAP_ANON, -1)

    cdef char* _at(self, size_t offset, size_t size) except NULL:
        if offset > self.size or size > self.size - offset:
            raise ValueError(f"{size} bytes at {offset} do not fit in {self.size}")
        return self._start + offset


cdef char* _map(char* at, size_t size, int flags, int file) except NULL:
    cdef void* start = mmap(at, size, PROT_READ | PROT_WRITE, flags | MAP_NORESERVE, file, 0)
    if start == MAP_FAILED:
        raise OSError(errno, os.strerror(errno))
    return <char*>start
