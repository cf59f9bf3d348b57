"""Takes deleted texts and authors' names out of the indexes in the cache."""

from collections.abc import Callable
from pathlib import Path

from p2v_stream.indexes.author_names import AuthorTexts
from p2v_stream.indexes.full_text_file import purge_full_text
from p2v_stream.indexes.postings import purge_postings
from p2v_stream.indexes.texts import PaperTexts, SentenceTexts
from p2v_stream.library.library import Library


def begin_purge(library: Library, cache: Path, has_lost_text: bool) -> Callable[[], None]:
    """Copies the library's marks at once. The call that it returns purges, on any thread.

    If the library has lost text since the last purge, a full-text index that stays busy is deleted.
    """
    marks = {
        PaperTexts.name: library.text_marks.values.copy(),
        AuthorTexts.name: library.authors.name_marks.values.copy(),
        SentenceTexts.name: library.corpus.sentence_marks.values.copy(),
    }

    def purge() -> None:
        purge_postings(cache, marks)
        purge_full_text(cache, marks[PaperTexts.name], must=has_lost_text)

    return purge
