"""Means of each row's neighbours."""

import numpy as np

from libc.math cimport exp2f, sqrtf
from libc.stdint cimport int32_t, int64_t, uint8_t

from p2v_stream.storage._ragged cimport Ragged, Span
from p2v_stream.model.kernel.runs cimport LINE_FLOATS
from p2v_stream.model.samplers.rng cimport prefetch

cdef enum:
    UNDATED = 0
    MOST_LINKS = 256  # of one kind: the latest stand for all, so a hub costs no more

# A paper's citers say more about it than its references, and recent ones most.
cdef float HALF_LIFE = 730  # days
cdef float A_REFERENCE = 0.1, AN_OLD_CITER = 0.1, AN_OLD_TEXT = 0.6
cdef float WITHOUT_DATES = 0.5  # a reference or a citer
# Text weighs 1 in all, as one recent citer does, unless all its cubed cosines are as faint as this.
cdef float FAINT_TEXT = 0.005
cdef float LONG_LIST = 200  # references
cdef float FAINT_SUM = 0.1  # a shorter sum is not stretched to unit length

cdef struct Rows:
    const float* vectors
    const float* centre  # NULL for the vectors as they are
    int64_t width
    float shortest


def neighbours_mean(sides, const int32_t[::1] rows, table, centre=None):
    """Over the rows that any of `sides` lists. Shape (n_rows, dimension), and zero for none.

    With a `centre`, each neighbour counts as its direction from there, at unit length.
    """
    origin = None if centre is None else _padded(centre, table)
    cdef Rows source = _rows(table, origin, 1e-12)
    sums = np.zeros((rows.shape[0], source.width), np.float32)
    degrees = np.zeros(rows.shape[0], np.float32)
    cdef float[:, ::1] out = sums
    cdef float[::1] counted = degrees
    cdef Ragged lists
    cdef Span span
    cdef int64_t i
    for lists in sides:
        for i in range(rows.shape[0]):
            span = lists._span(rows[i])[0]
            counted[i] += span.length
            _add(&out[i, 0], &source, lists.arena + span.start, NULL, span.length)
    return sums[:, : table.dimension] / np.maximum(degrees, 1)[:, None]


def neighbourhood(
    links, text, const int32_t[::1] rows, const int32_t[::1] days, int32_t present,
    table, centre, float shortest,
):
    """The weighted sum of the directions of each row's references, citers and text links, at
    unit length unless it is faint. So a paper leans on its text as far as it lacks links.

    Either kind of link may be None. A direction from `centre` that is shorter than `shortest`
    is not stretched: that row has not been placed yet.
    """
    origin = _padded(centre, table)
    cdef Rows source = _rows(table, origin, shortest)
    sums = np.zeros((rows.shape[0], source.width), np.float32)
    cdef float[:, ::1] out = sums
    cdef int64_t i, c
    if links is not None:
        _add_links(out, &source, links.references, links.citers, rows, days, present)
    if text is not None:
        _add_text(
            out, &source, text.links.references, text.links.citers, text.cosines.values,
            rows, days, present,
        )
    origin[:] = 0
    cdef float scale
    for i in range(rows.shape[0]):
        scale = 1 / max(_distance(&out[i, 0], source.centre, source.width), FAINT_SUM)
        for c in range(source.width):
            out[i, c] *= scale
    return sums[:, : table.dimension]


def add_to_items(Ragged lists, const int32_t[::1] rows, const float[:, ::1] vectors, target):
    """Adds the vector of each of `rows` to those in `target` of the items that it lists."""
    cdef float[:, ::1] out = target.padded
    cdef Span span
    cdef int64_t i, at, c
    cdef int32_t item
    for i in range(rows.shape[0]):
        span = lists._span(rows[i])[0]
        for at in range(span.start, span.start + span.length):
            if 0 <= (item := lists.arena[at]) < out.shape[0]:
                for c in range(vectors.shape[1]):
                    out[item, c] += vectors[i, c]


cdef int _add_links(
    float[:, ::1] out, const Rows* source, Ragged references, Ragged citers,
    const int32_t[::1] rows, const int32_t[::1] days, int32_t present,
) except -1:
    cdef float weights[MOST_LINKS]
    cdef const int32_t* others
    cdef int64_t i
    cdef int at, n, last
    for i in range(rows.shape[0]):
        n = _latest(references, rows[i], &others)
        for at in range(n):
            weights[at] = WITHOUT_DATES if present == UNDATED else A_REFERENCE
        _add(&out[i, 0], source, others, weights, n)
        n = _latest(citers, rows[i], &others)
        last = _last_day(others, n, days, present)
        for at in range(n):
            weights[at] = (
                WITHOUT_DATES if present == UNDATED
                else AN_OLD_CITER + _recency(days[others[at]], last)
            )
            weights[at] *= _list_weight(references._span(others[at]).length)
        _add(&out[i, 0], source, others, weights, n)
    return 0


cdef int _add_text(
    float[:, ::1] out, const Rows* source, Ragged nearest, Ragged listed_by,
    const uint8_t[:, ::1] cosines, const int32_t[::1] rows, const int32_t[::1] days,
    int32_t present,
) except -1:
    cdef int32_t others[2 * MOST_LINKS]
    cdef float weights[2 * MOST_LINKS]
    cdef const int32_t* listed
    cdef const int32_t* theirs
    cdef float total
    cdef int64_t i
    cdef int at, place, n, n_listing, last
    for i in range(rows.shape[0]):
        n = _latest(nearest, rows[i], &listed)
        for at in range(n):
            others[at], weights[at] = listed[at], cosines[rows[i], at]
        n_listing = _latest(listed_by, rows[i], &listed)
        for at in range(n_listing):
            for place in range(_latest(nearest, listed[at], &theirs)):
                if theirs[place] == rows[i]:
                    others[n], weights[n] = listed[at], cosines[listed[at], place]
                    n += 1
                    break
        total, last = 0, _last_day(others, n, days, present)
        for at in range(n):
            weights[at] = (weights[at] / 255) ** 3
            weights[at] *= AN_OLD_TEXT + _recency(days[others[at]], last)
            total += weights[at]
        for at in range(n):
            weights[at] /= max(total, FAINT_TEXT)
        _add(&out[i, 0], source, others, weights, n)
    return 0


cdef inline int _latest(Ragged lists, int32_t row, const int32_t** items) except -1:
    cdef Span* span = lists._span(row)
    cdef int n = min(span.length, <int>MOST_LINKS)
    items[0] = lists.arena + span.start + span.length - n
    return n


cdef inline int32_t _last_day(
    const int32_t* rows, int n, const int32_t[::1] days, int32_t present
) noexcept nogil:
    """Ages count from the newest of a row's neighbours, so that time alone moves no vector."""
    cdef int32_t last = UNDATED
    cdef int at
    for at in range(n):
        last = max(last, days[rows[at]])
    return min(last, present)


cdef inline float _recency(int32_t day, int32_t last) noexcept nogil:
    return 0.5 if day == UNDATED else exp2f(min(day - last, 0) / HALF_LIFE)


cdef inline float _list_weight(float length) noexcept nogil:
    """As `list_weights` in library/recency.py."""
    return 1 if length <= LONG_LIST else (LONG_LIST / length) ** 2


cdef _padded(centre, table):
    origin = np.zeros(table.padded.shape[1], np.float32)
    origin[: table.dimension] = centre
    return origin


cdef Rows _rows(table, origin, float shortest) except *:
    """The caller keeps `origin` alive."""
    cdef Rows rows
    rows.vectors = <float*><size_t>table.padded.ctypes.data
    rows.centre = NULL if origin is None else <float*><size_t>origin.ctypes.data
    rows.width, rows.shortest = table.padded.shape[1], shortest
    return rows


cdef void _add(
    float* total, const Rows* source, const int32_t* rows, const float* weights, int64_t n_rows
) noexcept nogil:
    cdef const float* vector
    cdef const float* centre = source.centre
    cdef float scale
    cdef int64_t i, c, width = source.width
    for i in range(n_rows):
        for c in range(width // LINE_FLOATS):
            prefetch(source.vectors + rows[min(i + 4, n_rows - 1)] * width + c * LINE_FLOATS)
        vector, scale = source.vectors + rows[i] * width, weights[i] if weights else 1
        if centre:
            scale /= max(_distance(vector, centre, width), source.shortest)
            for c in range(width):
                total[c] += scale * (vector[c] - centre[c])
        else:
            for c in range(width):
                total[c] += scale * vector[c]


cdef inline float _distance(const float* a, const float* b, int64_t width) noexcept nogil:
    cdef float[LINE_FLOATS] lanes  # separate sums let the compiler use vector instructions
    cdef float gap, total = 0
    cdef int64_t line, lane
    for lane in range(LINE_FLOATS):
        lanes[lane] = 0
    for line in range(width // LINE_FLOATS):
        for lane in range(LINE_FLOATS):
            gap = a[line * LINE_FLOATS + lane] - b[line * LINE_FLOATS + lane]
            lanes[lane] += gap * gap
    for lane in range(LINE_FLOATS):
        total += lanes[lane]
    return sqrtf(total)
