"""The inner loop of tokenising."""

from cpython.unicode cimport Py_UNICODE_ISSPACE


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
                        _add(tokens, known[text[start:at]])
                    start = at + 1
        else:
            _add(tokens, known[text[start:end]])
        start = end + 1
    return tokens


cdef inline int _add(list tokens, tuple found) except -1:
    for token in found:
        tokens.append(token)
    return 0
