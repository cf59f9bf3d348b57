"""Sentences that open or close the abstracts of many papers, whatever those are about."""

import re
import string
import zlib
from collections.abc import Iterable
from itertools import combinations

from p2v_stream.events.detection import language_of
from p2v_stream.events.filler import without_filler
from p2v_stream.events.text import tokenise, without_markup
from p2v_stream.library.catalogue import Catalogue
from p2v_stream.storage._strings import IdMap
from p2v_stream.storage.key_index import KeyIndex
from p2v_stream.storage.store import Store

# How many different works must share a sentence. A few may well share a method or a conclusion.
FEWEST_HOLDERS, FEWEST_OF_ANY_SENTENCE = 3, 8
MOST_HOLDERS = 24  # a sentence that is still content by then stays so
LONGEST_SENTENCE = 600  # characters
MOST_SENTENCES = 12  # that are taken from one abstract
SHARE_ALIKE = 0.5  # of two titles' words, at which they may be of one work

_IGNORED = (string.digits + string.punctuation + string.whitespace).encode()
_OF_PUBLISHING = re.compile(
    r"(?i)abstract|full.text|publish|journal\b|download|subscri|licen[cs]e|copyright|\bpdf\b"
    r"|repository|permission|www\.|https?:"
)


class Boilerplate:
    """It lists the papers under a checksum of their first sentence and of their last. Once a
    sentence is boilerplate it stays so, and the next one inwards is listed in its place.
    """

    def __init__(self, store: Store, catalogue: Catalogue) -> None:
        self._catalogue = catalogue
        self._holders = KeyIndex(store, "outer-sentences")
        self._known = IdMap(store, "boilerplate")

    def split(self, abstract: str) -> tuple[str, list[int], bool]:
        """The content, the keys of its outer sentences, and whether it had boilerplate."""
        text, n_taken = without_filler(without_markup(abstract)), 0
        while self.knows_any(keys := outer_keys(text)) and n_taken < MOST_SENTENCES:
            if _key(last := _last_sentence(text)) in self._known:
                text = text[: -len(last)].strip()
            else:
                text = text[len(_first_sentence(text)) :].strip()
            n_taken += 1
        return text, keys, n_taken > 0

    def knows_any(self, keys: list[int]) -> bool:
        return bool(self._known.count) and any(map(self._known.__contains__, keys))

    def forget(self, row: int, keys: Iterable[int]) -> None:
        self._holders.remove(keys, row)

    def note(self, row: int, keys: list[int]) -> list[int]:
        """Returns the papers that have turned out to hold boilerplate."""
        found, content = [], ""
        for key in keys:
            if (n_others := self._holders.count(key)) < MOST_HOLDERS:
                self._holders.add([key], row)
                if n_others + 1 >= FEWEST_HOLDERS:
                    content = content or self.split(self._catalogue[row]["abstract"])[0]
                    last = _last_sentence(content)
                    sentence = last if _key(last) == key else _first_sentence(content)
                    if self._is_boilerplate(key, sentence):
                        self._known.add(key)
                        found += self._holders.pop(key)
        return found

    def check(self, n_rows: int) -> None:
        self._holders.check(n_rows)
        self._known.check()

    def _is_boilerplate(self, key: int, sentence: str) -> bool:
        titles: list[set[str]] = []  # of different works
        is_whole = True
        for row in self._holders.items([key]).tolist():
            record = self._catalogue[row]
            title = _words(record.get("title", "")[:LONGEST_SENTENCE])
            if title and all(len(title & one) < SHARE_ALIKE * len(title | one) for one in titles):
                titles.append(title)
                is_whole &= len(self.split(record.get("abstract", ""))[1]) == 1
        words = _words(sentence)
        if len(titles) < FEWEST_HOLDERS or 2 * sum(bool(words & one) for one in titles) > len(
            titles
        ):
            return False
        if _OF_PUBLISHING.search(sentence):
            return True
        are_related = [bool(one & other) for one, other in combinations(titles, 2)]
        is_often = is_whole or len(titles) >= FEWEST_OF_ANY_SENTENCE
        return is_often and 2 * sum(are_related) < len(are_related)


def outer_keys(text: str) -> list[int]:
    """Those of its first and its last sentence."""
    first, last = _key(_first_sentence(text)), _key(_last_sentence(text))
    return [key for key in ((first,) if first == last else (first, last)) if key]


def _words(text: str) -> set[str]:
    return {*tokenise(text, language_of(text) or "en")}


def _first_sentence(text: str) -> str:
    if (end := text.find(". ")) < 0:
        end = text.find("。")
    return text[: end + 1] or text


def _last_sentence(text: str) -> str:
    if (start := text.rfind(". ")) < 0:
        start = text.rfind("。", 0, -1)
    return text[start + 1 :]


def _key(sentence: str) -> int:
    """The same whatever its numbers and punctuation, or 0 if it is too long or has no letters."""
    if len(sentence) > LONGEST_SENTENCE:
        return 0
    letters = sentence.encode().translate(None, _IGNORED).lower()
    return len(letters) << 32 | zlib.crc32(letters)
