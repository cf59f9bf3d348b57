"""The loops that run once for every token of the corpus."""

from libc.stdint cimport int32_t, int64_t, uint8_t

from p2v_stream.storage._strings cimport IdMap


def look_up(list words, IdMap vocabulary, placeholder):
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


def placeholders(list tokens):
    return [token for token in tokens if <int32_t>token < 0]


def count(list texts, int64_t step, int64_t[::1] counts, uint8_t[::1] is_touched, list touched):
    """Adds `step` to the count of each token that has a row, and lists each such row once."""
    cdef list tokens
    cdef int32_t token
    for tokens in texts:
        for token in tokens:
            if token >= 0:
                counts[token] += step
                if not is_touched[token]:
                    is_touched[token] = True
                    touched.append(token)
