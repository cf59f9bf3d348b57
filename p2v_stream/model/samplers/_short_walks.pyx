"""ShortWalk: every ordered pair of a short trace that follows references only."""

from libc.stdint cimport int32_t, uint64_t

from p2v_stream.storage._ragged cimport Ragged, Span
from p2v_stream.model.kernel.runs cimport Runs
from p2v_stream.model.samplers._sampler cimport Sampler, close_run
from p2v_stream.model.samplers.rng cimport below, random_bits

cdef enum:
    LONGEST_TRACE = 5


cdef class ShortWalks(Sampler):
    """A root gives one run: a random place of its trace, paired with each of the others.

    With `first_links` the roots are drafts outside the graph, and only they are inputs.
    """

    cdef Ragged _references, _first_references
    cdef bint _from_drafts

    def __init__(self, links, first_links=None):
        self._from_drafts = first_links is not None
        self._references = links.references
        self._first_references = (first_links if self._from_drafts else links).references

    cdef void fill(self, Runs* runs, uint64_t* random) noexcept nogil:
        cdef int32_t trace[LONGEST_TRACE]
        cdef int i, other, length, place, end = 0, n_roots = runs.n_runs
        cdef Span span
        cdef const int32_t* arena
        runs.n_runs = 0
        for i in range(n_roots):
            trace[0], length = runs.inputs[i], 1
            span, arena = self._first_references.spans[trace[0]], self._first_references.arena
            while span.length and length < LONGEST_TRACE:
                trace[length] = arena[span.start + below(random_bits(random), span.length)]
                span, arena = self._references.spans[trace[length]], self._references.arena
                length += 1
            # A place past the end gives nothing, which keeps every pair equally likely.
            place = 0 if self._from_drafts else below(random_bits(random), LONGEST_TRACE)
            if place < length:
                for other in range(length):
                    runs.outputs[end] = trace[other]
                    end += other != place
                close_run(runs, trace[place], end)
