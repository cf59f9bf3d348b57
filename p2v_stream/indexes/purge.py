"""Takes deleted texts and authors' names out of the indexes in the cache."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from p2v_stream.indexes.author_names import AuthorTexts
from p2v_stream.indexes.full_text.positions import WordPositions
from p2v_stream.indexes.postings import Indexed, purge_postings
from p2v_stream.indexes.segment import Marks
from p2v_stream.indexes.texts import PaperTexts, SentenceTexts
from p2v_stream.library.library import Library


def begin_purge(library: Library, cache: Path) -> Callable[[], None]:
    """Copies the library's marks at once. The call that it returns purges, on any thread."""
    of_papers = library.text_marks.values.copy()
    marks: dict[type[Indexed], Marks] = {
        PaperTexts: of_papers,
        WordPositions: of_papers,
        AuthorTexts: library.authors.name_marks.values.copy(),
        SentenceTexts: library.corpus.sentence_marks.values.copy(),
    }
    return partial(purge_postings, cache, marks)
