"""The inner loop of tokenising."""

from cpython.unicode cimport Py_UNICODE_ISSPACE
from libc.stdint cimport uint64_t

cdef enum:
    LETTERS_IN_A_KEY = 12
    SLOT_BITS = 15

# The tokens of words met lately, by their letters: five bits each. So no string is made for them.
cdef uint64_t[1 << SLOT_BITS] _keys
cdef list _tokens = [None] * (1 << SLOT_BITS)


def tokens_in(str text, known):
    """The tokens of each piece between spaces, end to end, as `known[piece]` gives them.

    A piece of plain ASCII is cut at its punctuation first, so that far fewer are new.
    """
    cdef list tokens = []
    cdef Py_ssize_t at, start = 0, end, length = len(text)
    cdef Py_UCS4 letter
    cdef bint is_plain, is_tex_accent
    while start < length:
        end, is_plain = start, True
        while end < length and not Py_UNICODE_ISSPACE(letter := text[end]):
            end += 1
            is_tex_accent = letter == "\\" and end < length and text[end] in "\"'`^~=."
            is_plain &= letter < 128 and not is_tex_accent
        if is_plain:
            for at in range(start, end + 1):
                if at == end or not ("a" <= (letter := text[at]) <= "z" or "0" <= letter <= "9"):
                    if at > start + 1:  # a single letter is no word
                        _add(tokens, _of_word(text, start, at, known))
                    start = at + 1
        else:
            _add(tokens, known[text[start:end]])
        start = end + 1
    return tokens


cdef inline tuple _of_word(str text, Py_ssize_t start, Py_ssize_t end, known):
    cdef uint64_t key = 0
    cdef Py_UCS4 letter
    cdef Py_ssize_t at, slot
    for at in range(start, end):
        if (letter := text[at]) < "a" or at - start == LETTERS_IN_A_KEY:
            return known[text[start:end]]
        key = key << 5 | (<uint64_t>letter & 31)
    slot = (key * 0x9E3779B97F4A7C15ULL) >> (64 - SLOT_BITS)
    if _keys[slot] != key:
        found = known[text[start:end]]  # another thread may run meanwhile
        _keys[slot], _tokens[slot] = key, found
    return _tokens[slot]


cdef inline int _add(list tokens, tuple found) except -1:
    for token in found:
        tokens.append(token)
    return 0
