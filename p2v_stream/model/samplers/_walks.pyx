"""N2V: (root, position) for each step of a short random walk on the undirected graph."""

from functools import lru_cache

import numpy as np

from libc.stdint cimport int32_t, uint32_t, uint64_t

from p2v_stream.storage._ragged cimport Ragged, Span
from p2v_stream.model.kernel.runs cimport LONGEST_RUN, MAX_RUNS, Runs
from p2v_stream.model.samplers._sampler cimport Sampler, close_run
from p2v_stream.model.samplers.rng cimport below, prefetch, random_bits

cdef enum:
    N_LENGTHS = 4096
    MOST_WALKS = 4
    MAX_WALKERS = 1024

assert <int>MAX_WALKERS >= <int>MAX_RUNS * <int>MOST_WALKS

cdef struct Graph:
    const Span* spans[2]  # references, then citers
    const int32_t* arenas[2]

cdef struct Walker:
    int32_t position
    int32_t next_output
    int32_t end


@lru_cache(maxsize=8)
def _walk_lengths(double p):
    """Evenly spaced quantiles of a walk's length, and their mean."""
    longer_than = p ** np.cumsum(np.arange(LONGEST_RUN))
    quantiles = (np.arange(N_LENGTHS) + 0.5) / N_LENGTHS
    lengths = (quantiles[:, None] < longer_than).sum(axis=1, dtype=np.uint8)
    return lengths, lengths.mean()


cdef class Walks(Sampler):
    """After l steps a walk goes on with probability p^l.

    The first step follows `first_links`, so a root may be a draft outside the graph.
    """

    cdef Ragged _references, _citers, _first_references, _first_citers
    cdef const unsigned char[::1] _lengths
    cdef int _walks_per_root

    def __init__(self, links, double p, first_links=None):
        first_links = links if first_links is None else first_links
        self._references, self._citers = links.references, links.citers
        self._first_references, self._first_citers = first_links.references, first_links.citers
        self._lengths, mean = _walk_lengths(p)
        # Short walks share a root, as the kernel is fastest on runs of about four pairs.
        self._walks_per_root = min(max(round(4 / mean), 1), <int>MOST_WALKS)

    cdef void fill(self, Runs* runs, uint64_t* random) noexcept nogil:
        """All walks advance together, so that their cache misses overlap."""
        cdef Walker walkers[MAX_WALKERS]
        cdef const int32_t* links[MAX_WALKERS]
        cdef Graph graph = _graph(self._first_references, self._first_citers)
        cdef uint64_t state = random[0]
        cdef int i, _walk, alive, n_walkers = 0, end = 0, n_roots = runs.n_runs
        cdef int32_t root, position, at, last
        for i in range(n_roots):
            _prefetch_spans(&graph, runs.inputs[i])
        runs.n_runs = 0
        for i in range(n_roots):
            root = runs.inputs[i]
            if graph.spans[0][root].length + graph.spans[1][root].length == 0:
                continue
            for _walk in range(self._walks_per_root):
                walkers[n_walkers].position, walkers[n_walkers].next_output = root, end
                end += self._lengths[below(random_bits(&state), N_LENGTHS)]
                end = min(end, runs.starts[runs.n_runs] + LONGEST_RUN)
                walkers[n_walkers].end = end
                n_walkers += end > walkers[n_walkers].next_output
            close_run(runs, root, end)

        while n_walkers:
            for i in range(n_walkers):
                links[i] = _choose_link(&graph, &walkers[i].position, random_bits(&state))
            graph = _graph(self._references, self._citers)
            alive = 0
            for i in range(n_walkers):
                position, at, last = links[i][0], walkers[i].next_output, walkers[i].end
                runs.outputs[at] = position
                walkers[alive] = Walker(position, at + 1, last)
                alive += at + 1 < last
            n_walkers = alive
            for i in range(n_walkers):
                _prefetch_spans(&graph, walkers[i].position)
        random[0] = state


cdef inline Graph _graph(Ragged references, Ragged citers) noexcept nogil:
    cdef Graph graph
    graph.spans[0], graph.spans[1] = references.spans, citers.spans
    graph.arenas[0], graph.arenas[1] = references.arena, citers.arena
    return graph


cdef inline void _prefetch_spans(const Graph* graph, int32_t row) noexcept nogil:
    prefetch(graph.spans[0] + row)
    prefetch(graph.spans[1] + row)


cdef inline const int32_t* _choose_link(
    const Graph* graph, const int32_t* position, uint64_t bits
) noexcept nogil:
    """Where the next position is stored."""
    cdef uint32_t n_references = graph.spans[0][position[0]].length
    cdef uint32_t degree = n_references + graph.spans[1][position[0]].length
    cdef uint32_t choice = below(bits, degree)
    cdef int side = choice >= n_references
    if degree == 0:  # only a draft's reference can be a dead end: the walk stays there
        return position
    cdef const int32_t* link = (
        graph.arenas[side] + graph.spans[side][position[0]].start + choice - side * n_references
    )
    prefetch(link)
    return link
