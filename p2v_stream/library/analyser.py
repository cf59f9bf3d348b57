"""Turns a library's texts, and those that it is asked about, into its tokens."""

import zlib
from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np

from p2v_stream.events.analysis import Tokens, analyse
from p2v_stream.events.delta import Delta
from p2v_stream.events.detection import SHORT
from p2v_stream.events.filler import without_filler
from p2v_stream.events.stemming import ENGLISH
from p2v_stream.events.text import AS_IN_FORMAT_2, tokenise, without_markup
from p2v_stream.library.boilerplate import Boilerplate, outer_keys
from p2v_stream.library.catalogue import Catalogue
from p2v_stream.library.corpus import Corpus
from p2v_stream.storage.arrays import check_rows
from p2v_stream.storage.store import Store

Record = Mapping[str, Any]
# A delta's tokens and language, with the text's length, its outer sentences' keys and its mark.
SentText = tuple[Tokens, str, int, list[int], int]

MAIN_SHARE = 0.05  # of the papers, from which a short text is also tried in a language
_READ = ("title", "abstract", "keywords", "language")
_NO_TOKENS: Tokens = {"title": [], "abstract": [], "keywords": []}


def as_sent(record: Record, delta: Delta) -> SentText:
    """The text of a new paper, if its library knows no better."""
    content = without_filler(without_markup(record["abstract"])) if "abstract" in record else ""
    length, language = len(record.get("title", "")) + len(content), delta.language or ""
    mark = _mark_of(record, content, _code_of(_language_of(delta.tokens, language)))
    return delta.tokens, language, length, outer_keys(content) if content else [], mark


class Analyser:
    """A delta comes with tokens. They are made again where the library knows better: by the rest
    of the paper's record, by its boilerplate, or by its languages.
    """

    def __init__(self, store: Store, corpus: Corpus, catalogue: Catalogue) -> None:
        self._corpus, self._catalogue = corpus, catalogue
        self._boilerplate = Boilerplate(store, catalogue)
        self._languages = store.array("languages", np.uint16)  # by paper, as two letters
        # Checksums by which an index finds what is new.
        self.marks = store.array("text-marks", np.uint32)
        self._languages.grow(len(self.marks.values))  # format 2 had none
        saved = store.facts(
            "analyser", lambda: {"is_as_in_format_2": self.is_as_in_format_2, "n": {**self._counts}}
        )
        self.is_as_in_format_2: bool = saved.get("is_as_in_format_2", False)
        self._counts: Counter[str] = Counter(saved.get("n"))  # of papers, by language

    def grow(self, n_rows: int) -> None:
        self._languages.grow(n_rows)
        self.marks.grow(n_rows)

    def language(self, row: int) -> str:
        """Empty if the paper has no words, or has those of format 2."""
        code = int(self._languages.values[row])
        return code.to_bytes(2).decode() if code else ""

    def languages(self) -> list[str]:
        """Each in which some paper was tokenised, the commonest first."""
        if self.is_as_in_format_2:
            return [AS_IN_FORMAT_2]
        return [*dict.fromkeys([*(one for one, n in self._counts.most_common() if n), ENGLISH])]

    def content(self, abstract: str) -> str:
        """Without markup, filler and boilerplate."""
        return self._boilerplate.split(abstract)[0]

    def tokens(self, text: str) -> list[str]:
        """Of a sentence or a query."""
        return self._analyse({"title": text})[0]["title"]

    def tokens_of(self, record: Record) -> Tokens:
        """Of a draft's title, abstract and keywords, in that order."""
        return self._analyse_record(record, self.content(record.get("abstract") or ""))[0]

    def readings(self, word: str) -> list[list[str]]:
        """The tokens of one word in each of the library's languages."""
        return [tokenise(word, language) for language in self.languages()]

    def tokens_of_sentence(self, text: str, delta: Delta) -> list[str]:
        is_usable = self._is_usable(delta, len(text))
        return delta.tokens.get("context", []) if is_usable else self.tokens(text)

    def write(self, row: int, former: Record, record: Record, delta: Delta | None = None) -> None:
        """Follows a change of the paper's record in the catalogue, which `delta` may have made."""
        if former and all(former.get(field) == record.get(field) for field in _READ):
            self._mark(row, record, self.content(record.get("abstract", "")))
        else:
            self.rewrite(self._write(row, former, record, delta))

    def add(self, rows: list[int], texts: list[SentText]) -> None:
        """As `write`, for papers that have had no record."""
        languages, marks = self._languages.values.data, self.marks.values.data
        for row, (tokens, language, length, outer, mark) in zip(rows, texts, strict=True):
            if self._boilerplate.knows_any(outer) or self._rivals(language, length):
                self.write(row, {}, self._catalogue[row])
                continue
            self._corpus.add(row, tokens)
            if language := _language_of(tokens, language):
                self._counts[language] += 1
            languages[row], marks[row] = _code_of(language), mark
            if outer and (with_boilerplate := self._boilerplate.note(row, outer)):
                self.rewrite(with_boilerplate)

    def rewrite(self, rows: list[int]) -> None:
        """Tokenises these papers again, as if they arrived now."""
        while rows:
            record = self._catalogue[row := rows.pop()]
            rows += self._write(row, record, record, None)

    def check(self, n_rows: int) -> None:
        self._boilerplate.check(n_rows)
        for column in (self._languages, self.marks):
            check_rows(column.values, n_rows)

    def _write(self, row: int, former: Record, record: Record, delta: Delta | None) -> list[int]:
        """Returns the papers that have turned out to hold boilerplate."""
        if "abstract" in former:
            self._boilerplate.forget(row, self._boilerplate.split(former["abstract"])[1])
        content, outer, had_boilerplate = self._boilerplate.split(record.get("abstract", ""))
        length = len(record.get("title", "")) + len(content)
        is_as_sent = delta and not had_boilerplate and _has_just_its_text(record, delta)
        if delta and is_as_sent and self._is_usable(delta, length):
            tokens, language = _NO_TOKENS | delta.tokens, delta.language or ""
        else:
            tokens, language = self._analyse_record(record, content)
        self._corpus.write(row, tokens)
        self._set_language(row, "" if self.is_as_in_format_2 else _language_of(tokens, language))
        self._mark(row, record, content)
        return self._boilerplate.note(row, outer)

    def _is_usable(self, delta: Delta, length: int) -> bool:
        if delta.language is None or self.is_as_in_format_2:
            return False
        return not self._rivals(delta.language, length)

    def _analyse_record(self, record: Record, content: str) -> tuple[Tokens, str]:
        keywords = " ".join(record.get("keywords") or ())
        texts = {"title": record.get("title") or "", "abstract": content, "keywords": keywords}
        return self._analyse(texts, record.get("language"))

    def _analyse(self, texts: dict[str, str], stated: str | None = None) -> tuple[Tokens, str]:
        if self.is_as_in_format_2:
            return _tokenised(texts, AS_IN_FORMAT_2), ""
        tokens, language = analyse(texts, stated)
        rivals = [] if stated else self._rivals(language, sum(map(len, texts.values())))
        choices = [(_tokenised(texts, one), one) for one in rivals]
        choices.insert(0 if language else len(choices), (tokens, language or ENGLISH))
        return min(choices, key=lambda one: self._n_unknown(one[0])) if rivals else choices[0]

    def _rivals(self, language: str, length: int) -> list[str]:
        """A few words may not tell their language. The library's vocabulary then does."""
        if language == ENGLISH or length > SHORT:
            return []
        if len(self._counts) == 1 and ENGLISH in self._counts:
            return []
        least = MAIN_SHARE * self._counts.total()
        main = [one for one, n in self._counts.most_common() if n > least]
        return [] if main == [ENGLISH] or language in main else main

    def _n_unknown(self, tokens: Tokens) -> int:
        return sum(not self._corpus.has(word) for words in tokens.values() for word in words)

    def _set_language(self, row: int, language: str) -> None:
        if (former := self.language(row)) != language:
            self._languages.values[row] = _code_of(language)
            for one, step in ((former, -1), (language, 1)):
                if one:
                    self._counts[one] += step

    def _mark(self, row: int, record: Record, content: str) -> None:
        self.marks.values[row] = _mark_of(record, content, int(self._languages.values[row]))


def _language_of(tokens: Tokens, told: str) -> str:
    return (told or ENGLISH) if any(tokens.values()) else ""


def _code_of(language: str) -> int:
    return int.from_bytes(language.encode())


def _mark_of(record: Record, content: str, language: int) -> int:
    texts = [record.get("title", ""), content, *record.get("keywords", ())]
    texts += [author.get("name", "") for author in record.get("authors", ())]
    texts.append(record.get("published", "")[:4])
    return zlib.crc32("\0".join(texts).encode(), language) if any(texts) else 0


def _has_just_its_text(record: Record, delta: Delta) -> bool:
    return [*map(delta.event.__dict__.get, _READ)] == [*map(record.get, _READ)]


def _tokenised(texts: dict[str, str], language: str) -> Tokens:
    return {field: tokenise(text, language) for field, text in texts.items()}
