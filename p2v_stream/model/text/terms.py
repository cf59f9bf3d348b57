"""What a paper's text and authors are compared by."""

from dataclasses import dataclass

from p2v_stream.events.schema import Paper
from p2v_stream.library.authors import author_hash, author_key
from p2v_stream.library.corpus import Corpus
from p2v_stream.library.library import Library
from p2v_stream.storage._ragged import Ragged
from p2v_stream.storage.arrays import Rows


@dataclass(frozen=True)
class Terms:
    """Each paper's words and authors, as hashes. So a word counts from its first sighting,
    and a draft's terms need no place in the library.
    """

    words: Ragged  # negative, with the title's first
    title_lengths: Rows
    authors: Ragged  # never negative

    @classmethod
    def of_rows(cls, library: Library, rows: Rows) -> "Terms":
        corpus, authors = library.corpus, library.authors
        return cls(
            _hashed(corpus.tokens, rows, corpus.word_hashes.values),
            corpus.title_lengths(rows),
            _hashed(authors.of_paper, rows, authors.key_hashes.values),
        )

    @classmethod
    def of_papers(cls, papers: list[Paper], words: list[list[str]], title_lengths: Rows) -> "Terms":
        """`words` has each paper's tokens, with the title's first."""
        terms = cls(Ragged(), title_lengths, Ragged())
        terms.words.grow(len(papers))
        terms.authors.grow(len(papers))
        for row, paper in enumerate(papers):
            keys = (author_key(one.model_dump(exclude_none=True)) for one in paper.authors or ())
            terms.words[row] = Corpus.hashes(words[row]).tolist()
            terms.authors[row] = list(map(author_hash, dict.fromkeys(filter(None, keys))))
        return terms


def _hashed(lists: Ragged, rows: Rows, hashes: Rows) -> Ragged:
    """A negative item is a word's hash already."""
    items = lists.items(rows)
    is_row = items >= 0
    items[is_row] = hashes[items[is_row]]
    return Ragged.from_packed(lists.lengths(rows), items)
