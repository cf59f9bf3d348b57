"""Whether a word that a library lacks is a word all the same."""

import re

FAR_COMMONER = 1.5  # powers of ten
_UNHEARD = re.compile(r"[aeiouy]|(.)(?=\1)|c(?=k)")


def is_real_word(word: str, correction: str) -> bool:
    """English has it, and not just as a usual misspelling: one with a far commoner word's sound.

    >>> is_real_word("chatbot", "chatbox"), is_real_word("recieve", "receive")
    (True, False)
    """
    from wordfreq import zipf_frequency  # it takes half a second, and few queries need it

    if not word.isascii() or not (own := zipf_frequency(word, "en")):
        return False
    sounds_alike = _UNHEARD.sub("", word) == _UNHEARD.sub("", correction)
    return not (sounds_alike and zipf_frequency(correction, "en") >= own + FAR_COMMONER)
