"""Each paper's tokens, and the vocabulary that they add up to."""

import zlib
from collections import OrderedDict
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from p2v_stream.library._tokens import count, look_up, placeholders
from p2v_stream.library.files import (
    Files,
    array_file,
    json_file,
    ragged_files,
    read_array,
    read_json,
    read_ragged,
)
from p2v_stream.library.roster import Roster
from p2v_stream.storage._ragged import Ragged
from p2v_stream.storage.arrays import Growing, Rows, as_rows

LOWEST_TOKEN = -(2**31)
MAX_WAITING_WORDS = 200_000


def _placeholder(word: str) -> int:
    return ~(zlib.crc32(word.encode()) >> 1)


class Corpus:
    """A token is its word's row or, until the word has been seen `min_count` times, a negative
    placeholder. Admission fills the placeholders in, so a word's first papers do not lose it.

    Where one number stands for a text, it is a paper's row or the complement of a sentence's.
    """

    def __init__(self, min_count: int) -> None:
        self.min_count = min_count
        self._adopt(Roster())
        self.counts = Growing(np.int64)
        self.tokens = Ragged()  # the title's, the abstract's, then the keywords'
        self.sentences = Ragged()
        self.changed: dict[int, int] = {}  # tokens replaced, by paper
        self._title_lengths, self._keyword_lengths = Growing(np.int32), Growing(np.int32)
        self._waiting: OrderedDict[int, list[int]] = OrderedDict()  # a text for each sighting
        self._gained: list[list[int]] = []
        self._lost: list[list[int]] = []
        self._is_touched = Growing(np.uint8)  # by word, and clear between counts

    def grow(self, n_rows: int) -> None:
        self.tokens.grow(n_rows)
        self._title_lengths.grow(n_rows)
        self._keyword_lengths.grow(n_rows)

    def encode(self, words: list[str]) -> list[int]:
        """The rows of those words that are in the vocabulary."""
        return [row for row in map(self.row_of.get, words) if row is not None]

    @staticmethod
    def hashes(words: Iterable[str]) -> Rows:
        """The words' placeholders, by which an index knows them before and after admission."""
        return as_rows(list(map(_placeholder, words)))

    def title_lengths(self, papers: Rows) -> Rows:
        """How many of each paper's tokens, from the first, are its title's."""
        return self._title_lengths.values[papers]

    def write(self, paper: int, fields: dict[str, list[str]]) -> None:
        """Replaces any of the paper's title, abstract and keywords."""
        coded, unknown = {}, []
        for field, words in fields.items():
            coded[field], new = look_up(words, self.row_of, _placeholder)
            unknown += sorted(new)
        self._replace(paper, coded)
        self._admit_any(unknown)

    def write_sentence(self, sentence: int, words: list[str]) -> None:
        tokens, unknown = look_up(words, self.row_of, _placeholder)
        self.sentences.grow(sentence + 1)
        self._unsee(~sentence, self.sentences[sentence])
        self._see(~sentence, tokens)
        self.sentences[sentence] = tokens
        self._admit_any(sorted(unknown))

    def move(self, source: int, paper: int, fields: list[str]) -> None:
        """Moves some fields to another paper, and drops the rest."""
        held = self._fields(source)
        self.erase(source)
        self._replace(paper, {field: held[field] for field in fields if field in held})

    def erase(self, paper: int) -> None:
        self._replace(paper, {"title": [], "abstract": [], "keywords": []})

    def recount(self) -> tuple[Rows, Rows]:
        """Brings `counts` up to date, and forgets the words that no text holds any more.

        Returns the rows whose count may have changed, and those that went to another word.
        """
        self.counts.grow(len(self.words))
        self._is_touched.grow(len(self.words))
        touched: list[int] = []
        for texts, step in ((self._gained, 1), (self._lost, -1)):
            count(texts, step, self.counts.values, self._is_touched.values, touched)
            texts.clear()
        rows = as_rows(sorted(touched))
        self._is_touched.values[rows] = False
        for row in rows[self.counts.values[rows] == 0].tolist():
            self._roster.release(row)
        return rows, as_rows(self._roster.take_reused())

    def _adopt(self, roster: Roster) -> None:
        self._roster, self.words, self.row_of = roster, roster.names, roster.row_of

    def _fields(self, paper: int) -> dict[str, list[int]]:
        if not (tokens := self.tokens[paper]):
            return {"title": [], "abstract": [], "keywords": []}
        start = int(self._title_lengths.values[paper])
        end = len(tokens) - int(self._keyword_lengths.values[paper])
        return {"title": tokens[:start], "abstract": tokens[start:end], "keywords": tokens[end:]}

    def _replace(self, paper: int, fields: dict[str, list[int]]) -> None:
        held = self._fields(paper)
        for field, tokens in fields.items():
            if tokens != held[field]:
                if held[field]:
                    self._unsee(paper, held[field])
                self._see(paper, tokens)
                replaced = max(len(tokens), len(held[field]))
                self.changed[paper] = self.changed.get(paper, 0) + replaced
                held[field] = tokens
        self.tokens[paper] = held["title"] + held["abstract"] + held["keywords"]
        self._keyword_lengths.values[paper] = len(held["keywords"])
        self._title_lengths.values[paper] = len(held["title"])

    def _see(self, text: int, tokens: list[int]) -> None:
        self._gained.append(tokens)
        for placeholder in placeholders(tokens):
            self._wait(placeholder, text)

    def _wait(self, placeholder: int, text: int) -> None:
        self._waiting.setdefault(placeholder, []).append(text)
        self._waiting.move_to_end(placeholder)
        if len(self._waiting) > MAX_WAITING_WORDS:
            self._waiting.popitem(last=False)

    def _unsee(self, text: int, tokens: list[int]) -> None:
        self._lost.append(tokens)
        for placeholder in placeholders(tokens):
            if text in (sightings := self._waiting.get(placeholder, [])):
                sightings.remove(text)

    def _admit_any(self, words: Iterable[str]) -> None:
        for word in words:
            placeholder = _placeholder(word)
            if len(self._waiting.get(placeholder, ())) >= self.min_count:
                row = self._roster.add(word)
                for text in dict.fromkeys(self._waiting.pop(placeholder)):
                    lists, at = (self.tokens, text) if text >= 0 else (self.sentences, ~text)
                    self._gained.append([row] * lists.substitute(at, placeholder, row))

    def snapshot(self) -> Files:
        lists = ragged_files("tokens", self.tokens) | ragged_files(
            "sentence-tokens", self.sentences
        )
        return lists | {
            "words.json": json_file(self.words.copy()),
            "word-counts.npy": array_file(self.counts.values.copy()),
            "title-lengths.npy": array_file(self._title_lengths.values.copy()),
            "keyword-lengths.npy": array_file(self._keyword_lengths.values.copy()),
        }

    def restore(self, folder: Path, n_rows: int, n_sentences: int) -> None:
        self._adopt(Roster(read_json(folder / "words.json")))
        n_words = len(self.words)
        self.counts.assign(read_array(folder / "word-counts.npy", n_words))
        self.tokens = read_ragged(folder, "tokens", n_rows, n_words, LOWEST_TOKEN)
        self._title_lengths.assign(read_array(folder / "title-lengths.npy", n_rows))
        self._keyword_lengths.grow(n_rows)
        if (path := folder / "keyword-lengths.npy").exists():  # format 1 kept no keywords
            self._keyword_lengths.assign(read_array(path, n_rows))
        self.sentences = read_ragged(folder, "sentence-tokens", n_sentences, n_words, LOWEST_TOKEN)
        # The placeholders in the text are the counts of the words still waiting.
        for name, lists in (("sentence-tokens", self.sentences), ("tokens", self.tokens)):
            tokens = read_array(folder / f"{name}.items.npy")
            places = np.flatnonzero(tokens < 0)[-MAX_WAITING_WORDS * self.min_count :]
            rows = np.searchsorted(np.cumsum(lists.lengths()), places, side="right")
            texts = rows if lists is self.tokens else ~rows
            for placeholder, text in zip(tokens[places].tolist(), texts.tolist(), strict=True):
                self._wait(placeholder, text)
