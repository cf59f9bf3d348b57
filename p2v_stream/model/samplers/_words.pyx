"""Pairs from a paper's text. Its roots are papers, drawn in proportion to their tokens."""

from libc.stdint cimport int32_t, uint64_t

from p2v_stream.storage._ragged cimport Ragged, Span
from p2v_stream.model.kernel.runs cimport MAX_RUNS, Runs
from p2v_stream.model.samplers._sampler cimport Sampler, close_run
from p2v_stream.model.samplers.rng cimport below, fraction, prefetch, random_bits

cdef enum:
    DRAWS = 6  # about four survive subsampling
    MAX_DRAWS = 1536

assert <int>MAX_DRAWS >= <int>MAX_RUNS * <int>DRAWS


cdef class _Text(Sampler):
    """`keep` is each word's chance of surviving subsampling."""

    cdef Ragged _tokens
    cdef const float[::1] _keep

    def __init__(self, Ragged tokens, const float[::1] keep):
        self._tokens, self._keep = tokens, keep

    cdef int _take_roots(self, Runs* runs, Span* texts, int32_t* papers) noexcept nogil:
        """Moves the roots that have text out of `runs`, and returns how many they are."""
        cdef int i, count = 0
        for i in range(runs.n_runs if self._keep.shape[0] else 0):
            papers[count], texts[count] = runs.inputs[i], self._tokens.spans[runs.inputs[i]]
            count += texts[count].length > 0
        runs.n_runs = 0
        return count


cdef inline bint _survives(int32_t token, const float* keep, uint64_t bits) noexcept nogil:
    """A negative token is a word that is still waiting for admission."""
    return (token >= 0) & (fraction(bits) < keep[max(token, 0)])


cdef class PaperWords(_Text):
    """(paper, one of its words)."""

    cdef void fill(self, Runs* runs, uint64_t* random) noexcept nogil:
        cdef Span texts[MAX_RUNS]
        cdef int32_t papers[MAX_RUNS]
        cdef const int32_t* places[MAX_DRAWS]
        cdef uint64_t draws[MAX_DRAWS]
        cdef uint64_t state = random[0]
        cdef int i, d, end = 0, n_papers = self._take_roots(runs, texts, papers)
        for i in range(n_papers):
            for d in range(i * DRAWS, (i + 1) * DRAWS):
                draws[d] = random_bits(&state)
                places[d] = self._tokens.arena + texts[i].start + below(draws[d], texts[i].length)
                prefetch(places[d])
        for i in range(n_papers):
            for d in range(i * DRAWS, (i + 1) * DRAWS):
                runs.outputs[end] = places[d][0]
                end += _survives(places[d][0], &self._keep[0], draws[d])
            close_run(runs, papers[i], end)
        random[0] = state


cdef class WordContexts(_Text):
    """(word, another within a window of random width)."""

    cdef int _window

    def __init__(self, Ragged tokens, keep, int window):
        super().__init__(tokens, keep)
        self._window = window

    cdef void fill(self, Runs* runs, uint64_t* random) noexcept nogil:
        cdef Span texts[MAX_RUNS]
        cdef int32_t papers[MAX_RUNS]
        cdef uint64_t draws[MAX_RUNS]
        cdef uint64_t state = random[0]
        cdef const int32_t* text
        cdef int i, at, centre, width, end = 0, n_papers = self._take_roots(runs, texts, papers)
        for i in range(n_papers):
            draws[i] = random_bits(&state)
            prefetch(self._tokens.arena + texts[i].start + below(draws[i], texts[i].length))
        for i in range(n_papers):
            text, centre = self._tokens.arena + texts[i].start, below(draws[i], texts[i].length)
            if _survives(text[centre], &self._keep[0], draws[i]):
                width = 1 + below(random_bits(&state), self._window)
                for at in range(max(centre - width, 0), min(centre + width + 1, texts[i].length)):
                    runs.outputs[end] = text[at]
                    end += (at != centre) & _survives(text[at], &self._keep[0], random_bits(&state))
                close_run(runs, text[centre], end)
        random[0] = state
