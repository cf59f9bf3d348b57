"""hyperdoc2vec: the mean of a citing paper and a sentence's words predicts the cited paper."""

import numpy as np

from p2v_stream.model.tables import Table

from libc.stdint cimport int32_t, int64_t, uint64_t

from p2v_stream.storage._ragged cimport Ragged, Span
from p2v_stream.model.kernel.runs cimport Runs
from p2v_stream.model.samplers._sampler cimport Sampler, close_run
from p2v_stream.model.samplers.rng cimport fraction, random_bits

cdef enum:
    AT_ONCE = 32  # more would pile stale gradients on the words that they share
    MOST_WORDS = 64


cdef class CitingSentences(Sampler):
    """Roots are sentences. The kernel trains the rows of `means` as inputs, and then each mean's
    step is passed on to the rows that made it. Each thread needs its own.
    """

    cdef readonly object means
    cdef Ragged _tokens
    cdef const int32_t[:, ::1] _ends
    cdef const float[::1] _keep, _word_decay, _held
    cdef float[:, ::1] _papers, _words, _means, _before
    cdef int32_t _citing[AT_ONCE]
    cdef int32_t _n_words[AT_ONCE]
    cdef int32_t _bags[AT_ONCE][MOST_WORDS]

    def __init__(self, Ragged tokens, ends, keep, papers, words):
        self.means = Table(papers.dimension, AT_ONCE)
        self._tokens, self._ends, self._keep = tokens, ends, keep
        self._held = papers.held
        self._papers, self._words, self._word_decay = papers.padded, words.padded, words.decay
        self._means, self._before = self.means.padded, np.empty_like(self.means.padded)

    cdef void fill(self, Runs* runs, uint64_t* random) noexcept nogil:
        cdef int i, r, n_roots = min(runs.n_runs, <int>AT_ONCE)
        cdef int32_t sentence
        runs.n_runs = 0
        for i in range(n_roots):
            sentence, r = runs.inputs[i], runs.n_runs
            self._citing[r], runs.outputs[r] = self._ends[sentence, 0], self._ends[sentence, 1]
            if self._choose_words(r, self._tokens.spans[sentence], random):
                self._average(r)
                close_run(runs, r, r + 1)

    cdef void finish(self, const Runs* runs, float rate) noexcept nogil:
        cdef int64_t r, w, c, width = self._means.shape[1]
        cdef float* step
        cdef float* row
        cdef float keep, share
        for r in range(runs.n_runs):
            step, row = &self._before[r, 0], &self._papers[self._citing[r], 0]
            share = 1 - self._held[self._citing[r]] if self._held.shape[0] else 1
            for c in range(width):
                step[c] = self._means[r, c] - step[c]
                row[c] += share * step[c]
            for w in range(self._n_words[r]):
                row = &self._words[self._bags[r][w], 0]
                keep = max(1 - rate * self._word_decay[self._bags[r][w]], 0)
                for c in range(width):
                    row[c] = keep * row[c] + step[c]

    cdef int _choose_words(self, int r, Span span, uint64_t* random) noexcept nogil:
        cdef int i, count = 0
        cdef int32_t token
        for i in range(span.length):
            token = self._tokens.arena[span.start + i]
            if token >= 0 and count < MOST_WORDS:
                self._bags[r][count] = token
                count += fraction(random_bits(random)) < self._keep[token]
        self._n_words[r] = count
        return count

    cdef void _average(self, int r) noexcept nogil:
        cdef int64_t w, c, width = self._means.shape[1]
        cdef float* mean = &self._means[r, 0]
        cdef const float* row = &self._papers[self._citing[r], 0]
        cdef float share = 1.0 / (self._n_words[r] + 1)
        for c in range(width):
            mean[c] = share * row[c]
        for w in range(self._n_words[r]):
            row = &self._words[self._bags[r][w], 0]
            for c in range(width):
                mean[c] += share * row[c]
        for c in range(width):
            self._before[r, c] = mean[c]
