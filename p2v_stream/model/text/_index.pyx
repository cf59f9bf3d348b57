"""An inverted index that finds the papers nearest by TF-IDF, at a cost that has a fixed limit."""

import numpy as np

from p2v_stream.storage.store import Store

from libc.math cimport logf, sqrtf
from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t
from libc.string cimport memmove

from p2v_stream.storage._ragged cimport Ragged, Span
from p2v_stream.model.samplers.rng cimport below, prefetch, random_bits

cdef enum:
    # An entry of a paper is a term's number, above its count in halves.
    COUNT_BITS = 5
    MOST_COUNT = 31
    IN_TITLE = 4
    IN_TEXT = 2
    MOST_AUTHORS = 10  # they share this count, so that a long list does not drown the text
    MOST_TERMS = 512
    CANDIDATES_FOR_EACH = 3  # of the neighbours asked for
    MOST_CANDIDATES = 256
    PLACES_OF_A_TERM = 8  # in a projection

cdef float IDF_FLOOR = 2  # common words say more of a subject than plain IDF allows
cdef float[MOST_COUNT + 1] ROOT_OF
for _count in range(MOST_COUNT + 1):
    ROOT_OF[_count] = sqrtf(_count)

cdef struct Term:
    int32_t hash
    float log_papers  # that hold it
    float scratch  # zero between calls

TERM = np.dtype([("hash", np.int32), ("log_papers", np.float32), ("scratch", np.float32)])

cdef struct Scored:
    float score
    int32_t row

cdef struct Query:
    int n_terms
    int32_t hashes[MOST_TERMS]
    int32_t numbers[MOST_TERMS]  # -1 for a term that no paper holds
    int32_t counts[MOST_TERMS]


cdef class TermIndex:
    """A term weighs the root of its count, times its IDF. No weight or norm is stored, and
    postings are sorted, so answers depend on what is indexed and not on the order of writing.
    """

    cdef Ragged _entries, _postings  # by paper, and by term
    cdef Term[::1] _terms
    cdef int32_t[::1] _slots  # open addressing: a term's number plus one, by its hash
    cdef float[::1] _scores  # by paper, and zero between calls
    cdef int64_t _n_papers
    cdef object _term_array, _slot_array

    def __init__(self, store=Store(), str name=""):
        self._entries = Ragged(store, f"{name}.entries", is_text=True)
        self._postings = Ragged(store, f"{name}.postings")
        self._term_array = store.array(f"{name}.terms", np.int32, 3)
        self._slot_array = store.array(f"{name}.slots", np.int32)
        self._n_papers = store.facts(name, self._facts).get("papers", 0)
        self._scores = np.zeros(self._entries.n_rows + 1, np.float32)
        self._terms = self._term_array.values.view(TERM).reshape(-1)
        self._slots = self._slot_array.values
        self._reserve(MOST_TERMS)

    def _facts(self):
        return {"papers": self._n_papers}

    def check(self):
        """Raises if a search could read outside its arrays."""
        n_terms, slots = self._postings.n_rows, self._slot_array.values
        self._entries.check(self._entries.n_rows, n_terms << COUNT_BITS)
        self._postings.check(n_terms, self._entries.n_rows)
        is_sound = 0 == slots.min() <= slots.max() <= n_terms <= self._terms.shape[0]
        if not is_sound or self._entries.lengths().max(initial=0) > MOST_TERMS:
            raise ValueError("the index of terms is not sound")

    def grow(self, int64_t n_rows):
        self._entries.grow(n_rows)
        if n_rows > self._scores.shape[0]:
            self._scores = np.zeros(2 * n_rows, np.float32)

    def write(self, const int32_t[::1] rows, terms):
        """Replaces the terms of these rows."""
        cdef const int32_t[::1] title_lengths = terms.title_lengths
        cdef Query query
        cdef int32_t* entries
        cdef int64_t i
        cdef int t
        for i in range(rows.shape[0]):
            self._erase(rows[i])
            self._read(&query, terms.words, title_lengths[i], terms.authors, i)
            self._reserve(self._postings.n_rows + query.n_terms)
            entries = self._entries._lengthen(rows[i], query.n_terms)
            for t in range(query.n_terms):
                if query.numbers[t] < 0:
                    query.numbers[t] = self._number(query.hashes[t])
                entries[t] = <uint32_t>query.numbers[t] << COUNT_BITS | query.counts[t]
                self._post(query.numbers[t], rows[i])
            self._n_papers += query.n_terms > 0

    def nearest(self, const int32_t[::1] rows, int k, int64_t budget, terms=None):
        """The k most alike to each row, best first, and their cosines. Both have the shape
        (n_rows, k), and end in zero cosines where fewer papers share a term.

        At most `budget` postings are read for each. With `terms`, the rows are rows of those.
        """
        if not 0 < k * CANDIDATES_FOR_EACH <= MOST_CANDIDATES:
            raise ValueError(f"cannot find {k} neighbours")
        found = np.zeros((rows.shape[0], k), np.int32)
        cosines = np.zeros((rows.shape[0], k), np.float32)
        cdef int32_t[:, ::1] out_rows = found
        cdef float[:, ::1] out_cosines = cosines
        cdef int32_t[::1] touched = np.empty(budget + 1, np.int32)
        cdef Scored candidates[MOST_CANDIDATES]
        cdef Scored best[MOST_CANDIDATES]
        cdef Query query
        cdef int64_t i, own
        cdef int n, c
        for i in range(rows.shape[0]):
            self._load(&query, rows[i], terms)
            own = rows[i] if terms is None else self._entries.n_rows
            n = self._gather(&query, own, budget, &touched[0], candidates, k * CANDIDATES_FOR_EACH)
            for c in range(self._rank(&query, candidates, n, best, k)):
                out_rows[i, c], out_cosines[i, c] = best[c].row, best[c].score
        return found, cosines

    def project(self, const int32_t[::1] rows, int dimension, uint64_t seed, terms=None):
        """A sparse random projection of each row's TF-IDF. Shape (n_rows, dimension)."""
        vectors = np.zeros((rows.shape[0], dimension), np.float32)
        cdef float[:, ::1] out = vectors
        cdef Query query
        cdef uint64_t state, bits
        cdef float weight
        cdef int64_t i
        cdef int t, _place
        for i in range(rows.shape[0]):
            self._load(&query, rows[i], terms)
            for t in range(query.n_terms):
                weight = ROOT_OF[query.counts[t]] * self._idf(query.numbers[t], self._top_idf())
                state = seed << 32 | <uint32_t>query.hashes[t]
                for _place in range(PLACES_OF_A_TERM):
                    bits = random_bits(&state)
                    out[i, below(bits, dimension)] += weight * (<int>(bits & 2) - 1)
        return vectors

    cdef int _load(self, Query* query, int64_t row, terms) except -1:
        if terms is not None:
            return self._read(query, terms.words, terms.title_lengths[row], terms.authors, row)
        cdef Span* span = self._entries._span(row)
        cdef uint32_t entry
        cdef int t
        query.n_terms = span.length
        for t in range(span.length):
            entry = self._entries.arena[span.start + t]
            query.numbers[t], query.counts[t] = entry >> COUNT_BITS, entry & MOST_COUNT
            query.hashes[t] = self._terms[query.numbers[t]].hash
        return 0

    cdef int _read(
        self, Query* query, Ragged words, int title_length, Ragged authors, int64_t row
    ) except -1:
        cdef Span* span = authors._span(row)
        cdef int i, count, n_authors = min(span.length, <int>MOST_AUTHORS)
        query.n_terms = 0
        for i in range(n_authors):
            count = min(MOST_AUTHORS // n_authors, <int>IN_TITLE)
            self._count(query, authors.arena[span.start + i], count)
        span = words._span(row)
        for i in range(span.length):
            if query.n_terms == MOST_TERMS:
                break
            count = IN_TITLE if i < title_length else IN_TEXT
            self._count(query, words.arena[span.start + i], count)
        for i in range(query.n_terms):
            if query.numbers[i] >= 0:
                self._terms[query.numbers[i]].scratch = 0
        return 0

    cdef inline void _count(self, Query* query, int32_t hash, int count) noexcept:
        """While a query is read, a term's scratch is its place there plus one."""
        cdef int32_t number = self._slot(hash)[0] - 1
        cdef int at = 0
        if number >= 0:
            if not self._terms[number].scratch:
                self._terms[number].scratch = query.n_terms + 1
            at = <int>self._terms[number].scratch - 1
        else:
            while at < query.n_terms and query.hashes[at] != hash:
                at += 1
        if at == query.n_terms:
            query.hashes[at], query.numbers[at], query.counts[at] = hash, number, 0
            query.n_terms += 1
        query.counts[at] = min(query.counts[at] + count, <int>MOST_COUNT)

    cdef int _gather(
        self, const Query* query, int64_t own, int64_t budget, int32_t* touched,
        Scored* candidates, int wanted,
    ) noexcept:
        """Papers by their partial scores. Rare terms are read first, and of a long list only the
        part around the paper's own row: those that arrived at about the same time.
        """
        cdef Scored order[MOST_TERMS]
        cdef float* scores = &self._scores[0]
        cdef const int32_t* papers
        cdef float weight, top = self._top_idf()
        cdef int64_t i, n_read, first, n_touched = 0, longest = budget // 3
        cdef int t, n = 0, n_terms = 0
        cdef int32_t row, number
        cdef Span span
        for t in range(query.n_terms):
            if (number := query.numbers[t]) >= 0:
                n_terms = _insert(
                    order, n_terms, MOST_TERMS, Scored(-self._terms[number].log_papers, t)
                )
        for t in range(n_terms):
            number = query.numbers[order[t].row]
            span = self._postings.spans[number]
            papers = self._postings.arena + span.start
            n_read = min(span.length, longest, budget)
            if n_read < span.length:
                first = _lower_bound(papers, span.length, own) - n_read // 2
                papers += min(max(first, 0), span.length - n_read)
            weight = ROOT_OF[query.counts[order[t].row]] * self._idf(number, top) ** 2
            for i in range(n_read):
                row = touched[n_touched] = papers[i]
                n_touched += scores[row] == 0
                scores[row] += weight
            if not (budget := budget - n_read):
                break
        for i in range(n_touched):
            row = touched[i]
            weight, scores[row] = scores[row], 0
            weight = weight * weight / self._entries.spans[row].length  # for want of its norm
            if (n < wanted or weight > candidates[n - 1].score) and row != own:
                n = _insert(candidates, n, wanted, Scored(weight, row))
        return n

    cdef int _rank(
        self, const Query* query, const Scored* candidates, int n_candidates, Scored* best, int k
    ) noexcept:
        """By the exact cosine."""
        cdef Term* terms = &self._terms[0]
        cdef const int32_t* arena = self._entries.arena
        cdef float weight, dot, square, own_square = 0, top = self._top_idf()
        cdef uint32_t entry
        cdef int t, c, n = 0
        cdef Span span
        for c in range(n_candidates):
            prefetch(arena + self._entries.spans[candidates[c].row].start)
        for t in range(query.n_terms):
            weight = ROOT_OF[query.counts[t]] * self._idf(query.numbers[t], top)
            own_square += weight * weight
            if query.numbers[t] >= 0:
                terms[query.numbers[t]].scratch = weight
        for c in range(n_candidates):
            span, dot, square = self._entries.spans[candidates[c].row], 0, 0
            for t in range(span.length):
                entry = arena[span.start + t]
                weight = ROOT_OF[entry & MOST_COUNT] * (top - terms[entry >> COUNT_BITS].log_papers)
                dot += weight * terms[entry >> COUNT_BITS].scratch
                square += weight * weight
            n = _insert(best, n, k, Scored(dot / sqrtf(square * own_square), candidates[c].row))
        for t in range(query.n_terms):
            if query.numbers[t] >= 0:
                terms[query.numbers[t]].scratch = 0
        return n

    cdef inline float _top_idf(self) noexcept:
        """That of a term which one paper holds, or none."""
        return logf(self._n_papers + 1) + IDF_FLOOR

    cdef inline float _idf(self, int32_t number, float top) noexcept:
        return top - self._terms[number].log_papers if number >= 0 else top

    cdef int _post(self, int32_t number, int32_t row) except -1:
        cdef int64_t n = self._postings.spans[number].length, at = n
        cdef int32_t* papers = self._postings._lengthen(number, 1) - n
        if n and papers[n - 1] > row:
            at = _lower_bound(papers, n, row)
            memmove(papers + at + 1, papers + at, (n - at) * sizeof(int32_t))
        papers[at] = row
        self._terms[number].log_papers = logf(n + 1)
        return 0

    cdef int _erase(self, int32_t row) except -1:
        cdef Span* entries = self._entries._span(row)
        cdef Span* span
        cdef int32_t* papers
        cdef int64_t at
        cdef int32_t t, number
        for t in range(entries.length):
            number = <uint32_t>self._entries.arena[entries.start + t] >> COUNT_BITS
            span = &self._postings.spans[number]
            papers = self._postings.arena + span.start
            at = _lower_bound(papers, span.length, row)
            span.length -= 1
            memmove(papers + at, papers + at + 1, (span.length - at) * sizeof(int32_t))
            self._terms[number].log_papers = logf(max(span.length, 1))
        if entries.length:
            self._n_papers -= 1
            self._postings.total -= entries.length
            self._entries._empty(row)
        return 0

    cdef inline int32_t* _slot(self, int32_t hash) noexcept:
        cdef uint32_t mask = self._slots.shape[0] - 1, at = hash & mask
        while self._slots[at] and self._terms[self._slots[at] - 1].hash != hash:
            at = (at + 1) & mask
        return &self._slots[at]

    cdef int32_t _number(self, int32_t hash) except -1:
        """For a new term."""
        cdef int32_t number = self._postings.n_rows
        self._postings.grow(number + 1)
        self._terms[number].hash = hash
        self._slot(hash)[0] = number + 1
        return number

    cdef int _reserve(self, int64_t n_terms) except -1:
        cdef int32_t number
        if n_terms > self._terms.shape[0]:
            self._term_array.grow(1 << int(n_terms).bit_length())
            self._slot_array.clear()
            self._slot_array.grow(2 * len(self._term_array.values))
            self._terms = self._term_array.values.view(TERM).reshape(-1)
            self._slots = self._slot_array.values
            for number in range(self._postings.n_rows):
                self._slot(self._terms[number].hash)[0] = number + 1
        return 0


cdef inline int _insert(Scored* best, int n, int most, Scored new) noexcept nogil:
    """Into `n` in falling order, after its equals, keeping at most `most`. Returns how many."""
    cdef int at = n
    while at and best[at - 1].score < new.score:
        if at < most:
            best[at] = best[at - 1]
        at -= 1
    if at < most:
        best[at] = new
    return min(n + 1, most)


cdef inline int64_t _lower_bound(const int32_t* rows, int64_t n, int64_t row) noexcept nogil:
    cdef int64_t middle, low = 0
    while low < n:
        middle = (low + n) // 2
        if rows[middle] < row:
            low = middle + 1
        else:
            n = middle
    return low
