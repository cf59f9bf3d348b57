"""The loops that run once for every token of the corpus."""

from zlib import crc32

from cpython cimport array
from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t

from p2v_stream.storage._ragged cimport Ragged
from p2v_stream.storage._strings cimport IdMap


cpdef int32_t placeholder(str word) except 0:
    """The token of a word that has no row. It is negative."""
    return ~<int32_t>(<uint32_t>crc32(word.encode()) >> 1)


def look_up(list words, IdMap vocabulary):
    """Each word's row, or else its placeholder; and the set of those words that have no row."""
    cdef list tokens = words.copy()
    cdef set unknown = set()
    cdef Py_ssize_t at
    cdef int64_t row
    for at in range(len(words)):
        if (row := vocabulary.row_of(words[at])) >= 0:
            tokens[at] = row
        else:
            tokens[at] = placeholder(words[at])
            unknown.add(words[at])
    return tokens, unknown


def append(Ragged lists, int64_t at, list texts, IdMap vocabulary, array.array seen):
    """As `look_up` for each text, but appends the tokens to the list `at`, and to `seen`.

    Returns the placeholders among them, and each text's words that have no row.
    """
    cdef list words, waiting = [], unknown = []
    cdef int32_t* tokens
    cdef int64_t row, n_tokens = 0
    for words in texts:
        n_tokens += len(words)
    if not n_tokens:
        return waiting, unknown
    tokens = lists._lengthen(at, n_tokens)
    for words in texts:
        unknown.append(set())
        for word in words:
            if (row := vocabulary.row_of(word)) < 0:
                row = placeholder(word)
                waiting.append(row)
                unknown[len(unknown) - 1].add(word)
            tokens[0] = row
            tokens += 1
    array.extend_buffer(seen, <char*>(tokens - n_tokens), n_tokens)
    return waiting, unknown


def placeholders(list tokens):
    return [token for token in tokens if <int32_t>token < 0]


def count(
    array.array tokens, int64_t step, int64_t[::1] counts, uint8_t[::1] is_touched, list touched
):
    """Adds `step` to the count of each token that has a row, and lists each such row once."""
    cdef int32_t token
    for token in tokens.data.as_ints[: len(tokens)]:
        if token >= 0:
            counts[token] += step
            if not is_touched[token]:
                is_touched[token] = True
                touched.append(token)
