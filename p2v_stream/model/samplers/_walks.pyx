"""N2V: (root, position) for each step of a short random walk on the undirected graph."""

from libc.stdint cimport int32_t, uint32_t, uint64_t

from p2v_stream.library._ragged cimport Ragged, Span
from p2v_stream.model.kernel.runs cimport LONGEST_RUN, Runs
from p2v_stream.model.samplers._source cimport Source, close_run
from p2v_stream.model.samplers.chance cimport below, fraction, prefetch, random_bits

cdef enum:
    LONGEST_WALK = 16
    MOST_WALKS = 4
    MAX_WALKERS = 1024  # MAX_RUNS * MOST_WALKS

cdef struct Graph:
    const Span* spans[2]  # references, then citers
    const int32_t* arenas[2]

cdef struct Walker:
    int32_t position
    int32_t next_output
    int32_t end
    const int32_t* link


cdef class Walks(Source):
    """After l steps a walk goes on with probability p^l.

    The first step follows `first_links`, so a root may be a draft outside the graph.
    """

    cdef Ragged _references, _citers, _first_references, _first_citers
    cdef float _longer_than[LONGEST_WALK]
    cdef int _walks_per_root

    def __init__(self, links, double p, first_links=None):
        first_links = links if first_links is None else first_links
        self._references, self._citers = links.references, links.citers
        self._first_references, self._first_citers = first_links.references, first_links.citers
        chances = [p ** (steps * (steps + 1) // 2) for steps in range(LONGEST_WALK)]
        self._longer_than = chances
        # Short walks share a root, as the kernel is fastest on runs of about four pairs.
        self._walks_per_root = min(max(round(4 / sum(chances)), 1), <int>MOST_WALKS)

    cdef void fill(self, Runs* runs, uint64_t* random) noexcept nogil:
        """All walks advance together, so that their cache misses overlap."""
        cdef Walker walkers[MAX_WALKERS]
        cdef Graph graph = _graph(self._first_references, self._first_citers)
        cdef uint64_t state = random[0]
        cdef int i, _walk, steps, alive, n_walkers = 0, end = 0, n_roots = runs.n_runs
        cdef int32_t root
        cdef float chance
        for i in range(n_roots):
            _prefetch_spans(&graph, runs.inputs[i])
        runs.n_runs = 0
        for i in range(n_roots):
            root = runs.inputs[i]
            if graph.spans[0][root].length + graph.spans[1][root].length == 0:
                continue
            for _walk in range(self._walks_per_root):
                walkers[n_walkers].position, walkers[n_walkers].next_output = root, end
                chance = fraction(random_bits(&state))
                for steps in range(LONGEST_WALK):
                    end += chance < self._longer_than[steps]
                end = min(end, runs.starts[runs.n_runs] + LONGEST_RUN)
                walkers[n_walkers].end = end
                n_walkers += end > walkers[n_walkers].next_output
            close_run(runs, root, end)

        while n_walkers:
            alive = 0
            for i in range(n_walkers):
                walkers[alive] = walkers[i]
                alive += _choose_link(&graph, &walkers[alive], random_bits(&state), runs)
            graph = _graph(self._references, self._citers)
            n_walkers = 0
            for i in range(alive):
                walkers[n_walkers] = walkers[i]
                n_walkers += _follow_link(&graph, &walkers[n_walkers], runs)
        random[0] = state


cdef inline Graph _graph(Ragged references, Ragged citers) noexcept nogil:
    cdef Graph graph
    graph.spans[0], graph.spans[1] = references.spans, citers.spans
    graph.arenas[0], graph.arenas[1] = references.arena, citers.arena
    return graph


cdef inline void _prefetch_spans(const Graph* graph, int32_t row) noexcept nogil:
    prefetch(graph.spans[0] + row)
    prefetch(graph.spans[1] + row)


cdef inline bint _choose_link(
    const Graph* graph, Walker* walker, uint64_t bits, Runs* runs
) noexcept nogil:
    cdef uint32_t n_references = graph.spans[0][walker.position].length
    cdef uint32_t degree = n_references + graph.spans[1][walker.position].length
    cdef uint32_t choice = below(bits, degree)
    cdef int side = choice >= n_references
    cdef int i
    if degree == 0:  # only a draft's reference can be a dead end: the walk stays there
        for i in range(walker.next_output, walker.end):
            runs.outputs[i] = walker.position
        return False
    walker.link = (
        graph.arenas[side] + graph.spans[side][walker.position].start + choice - side * n_references
    )
    prefetch(walker.link)
    return True


cdef inline bint _follow_link(const Graph* graph, Walker* walker, Runs* runs) noexcept nogil:
    """Returns whether the walk goes on."""
    walker.position = runs.outputs[walker.next_output] = walker.link[0]
    walker.next_output += 1
    _prefetch_spans(graph, walker.position)
    return walker.next_output < walker.end
