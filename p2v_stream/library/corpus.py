"""Each paper's tokens, and the vocabulary that they add up to."""

import zlib
from array import array
from collections.abc import Iterable

import numpy as np

from p2v_stream.library._tokens import append, count, look_up, placeholder, placeholders
from p2v_stream.storage._ragged import Ragged
from p2v_stream.storage._strings import IdMap
from p2v_stream.storage.arrays import Growing, Rows, as_rows, check_rows
from p2v_stream.storage.key_index import KeyIndex
from p2v_stream.storage.store import Store

LOWEST_TOKEN = -(2**31)


class Corpus:
    """A token is its word's row or, until the word has been seen `min_count` times, a negative
    placeholder. Admission fills the placeholders in, so a word's first papers do not lose it.

    Where one number stands for a text, it is a paper's row or the complement of a sentence's.
    """

    def __init__(self, store: Store, min_count: int) -> None:
        self.min_count = min_count
        self.words = IdMap(store, "words", is_text=True)
        self.word_hashes = store.array("word-hashes", np.int32, is_text=True)  # their placeholders
        self.counts = store.array("word-counts", np.int64)
        self.tokens = Ragged(store, "tokens", is_text=True)  # the title's, abstract's, keywords'
        self.sentences = Ragged(store, "sentence-tokens", is_text=True)
        self.sentence_marks = store.array("sentence-marks", np.uint32)
        self.changed: dict[int, int] = {}  # tokens replaced, by paper
        self.title_length_column = store.array("title-lengths", np.int32)
        self._keyword_lengths = store.array("keyword-lengths", np.int32)
        self._waiting = KeyIndex(store, "waiting-words")  # a text for each sighting
        self._gained, self._lost = array("i"), array("i")  # tokens, since the last count
        self._is_touched = Growing(np.uint8)  # by word, and clear between counts

    def grow(self, n_rows: int) -> None:
        self.tokens.grow(n_rows)
        self.title_length_column.grow(n_rows)
        self._keyword_lengths.grow(n_rows)

    def encode(self, words: list[str]) -> list[int]:
        """The rows of those words that are in the vocabulary."""
        return [row for row in map(self.words.find, words) if row is not None]

    def has(self, word: str) -> bool:
        """Whether some text holds it, however seldom."""
        return word in self.words or self._waiting.count(placeholder(word)) > 0

    @staticmethod
    def hashes(words: Iterable[str]) -> Rows:
        """The words' placeholders, by which an index knows them before and after admission."""
        return as_rows(list(map(placeholder, words)))

    def title_lengths(self, papers: Rows) -> Rows:
        """How many of each paper's tokens, from the first, are its title's."""
        return self.title_length_column.values[papers]

    def write(self, paper: int, fields: dict[str, list[str]]) -> None:
        """Replaces any of the paper's title, abstract and keywords."""
        coded, unknown = {}, []
        for field, words in fields.items():
            coded[field], new = look_up(words, self.words)
            unknown += sorted(new)
        self._replace(paper, coded)
        self._admit_any(unknown)

    def add(self, paper: int, fields: dict[str, list[str]]) -> None:
        """As `write`, for a paper that has no tokens."""
        texts = [fields.get("title", []), fields.get("abstract", []), fields.get("keywords", [])]
        waiting, unknown = append(self.tokens, paper, texts, self.words, self._gained)
        if n_tokens := self.tokens.length(paper):
            self.changed[paper] = self.changed.get(paper, 0) + n_tokens
            self.title_length_column.values[paper] = len(texts[0])
            self._keyword_lengths.values[paper] = len(texts[2])
        if waiting and self._waiting.add(waiting, paper) >= self.min_count:
            self._admit_any(word for words in unknown for word in sorted(words))

    def write_sentence(self, sentence: int, words: list[str]) -> None:
        tokens, unknown = look_up(words, self.words)
        self.sentences.grow(sentence + 1)
        self._unsee(~sentence, self.sentences[sentence])
        self._see(~sentence, tokens)
        self.sentences[sentence] = tokens
        self.mark_sentence(sentence, " ".join(words))
        self._admit_any(sorted(unknown))

    def mark_sentence(self, sentence: int, text: str) -> None:
        """With a checksum by which an index finds what is new, or with 0 for no text."""
        self.sentence_marks.grow(self.sentences.n_rows)
        self.sentence_marks.values[sentence] = zlib.crc32(text.encode()) | 1 if text else 0

    def recount(self) -> tuple[Rows, Rows]:
        """Brings `counts` up to date, and forgets the words that no text holds any more.

        Returns the rows whose count may have changed, and those that went to another word.
        """
        self.counts.grow(len(self.words))
        self._is_touched.grow(len(self.words))
        touched: list[int] = []
        for tokens, step in ((self._gained, 1), (self._lost, -1)):
            count(tokens, step, self.counts.values, self._is_touched.values, touched)
            del tokens[:]
        rows = np.sort(as_rows(touched))
        self._is_touched.values[rows] = False
        for row in rows[self.counts.values[rows] == 0].tolist():
            self.words.release(row)
            self.word_hashes.values[row] = 0
        return rows, as_rows(self.words.take_reused())

    def add_word(self, word: str) -> int:
        """Gives a new word its row."""
        row = self.words.add(word)
        self.word_hashes.grow(row + 1)
        self.word_hashes.values[row] = placeholder(word)
        return row

    def note_waiting(self, text: int, tokens: list[int]) -> None:
        if waiting := placeholders(tokens):
            self._waiting.add(waiting, text)

    def check(self, n_rows: int, n_sentences: int) -> None:
        self.words.check()
        self.tokens.check(n_rows, len(self.words), LOWEST_TOKEN)
        self.sentences.check(n_sentences, len(self.words), LOWEST_TOKEN)
        self._waiting.check(n_rows, -n_sentences)
        check_rows(self.sentence_marks.values, n_sentences)
        for by_word in (self.counts, self.word_hashes):
            check_rows(by_word.values, len(self.words))
        for by_paper in (self.title_length_column, self._keyword_lengths):
            check_rows(by_paper.values, n_rows)

    def _fields(self, paper: int) -> dict[str, list[int]]:
        if not (tokens := self.tokens[paper]):
            return {"title": [], "abstract": [], "keywords": []}
        start = int(self.title_length_column.values[paper])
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
        self.title_length_column.values[paper] = len(held["title"])

    def _see(self, text: int, tokens: list[int]) -> None:
        self._gained.fromlist(tokens)
        self.note_waiting(text, tokens)

    def _unsee(self, text: int, tokens: list[int]) -> None:
        self._lost.fromlist(tokens)
        self._waiting.remove(placeholders(tokens), text)

    def _admit_any(self, words: Iterable[str]) -> None:
        for word in words:
            if self._waiting.count(token := placeholder(word)) >= self.min_count:
                row = self.add_word(word)
                for text in dict.fromkeys(self._waiting.pop(token)):
                    lists, at = (self.tokens, text) if text >= 0 else (self.sentences, ~text)
                    self._gained.fromlist([row] * lists.substitute(at, token, row))
