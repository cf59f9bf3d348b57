"""The papers whose ids are typed into a search."""

import re

from p2v_stream.errors import NotFound
from p2v_stream.events.ids import ARCHIVES, canonical_id
from p2v_stream.events.public_ids import PMID, public_ids_in, without_ids
from p2v_stream.snapshot.snapshot import Snapshot
from p2v_stream.storage.arrays import Rows, as_rows

_AROUND = " \t\r\n[](){}<>.,;:'\"“”"
_OLD_ARXIV = re.compile(
    r"(?:arxiv[: ]*)?(?P<archive>[a-z]+[ -]?[a-z]*)?[/: ]*"
    r"(?P<number>\d{7})(?:v\d+)?",
    re.IGNORECASE | re.ASCII,
)
_WORD, _DIGIT = re.compile(r"[^\W\d_]{3}"), re.compile(r"\d")


def papers_named(snapshot: Snapshot, text: str) -> tuple[Rows, str]:
    """The papers that the text names, and the words that are still to be searched for.

    It raises `NotFound` if the text is plainly an id, and nothing else, but no paper has it.
    """
    bare, ids = text.strip(_AROUND), snapshot.ids
    public = _old_arxiv_ids(bare) or public_ids_in(text) or public_ids_in(bare)
    as_typed = canonical_id(text.strip()), canonical_id(bare), PMID + bare
    for names in (*zip(as_typed), public):
        if rows := sorted({row for row in map(ids.find_paper, names) if row is not None}):
            # An id of a library's own may be any text, and so may be meant as words, like "p53".
            return as_rows(rows), "" if public else f'"{bare}"' if _DIGIT.search(bare) else text
    if not public:
        return as_rows([]), text
    if not _old_arxiv_ids(bare) and _WORD.search(words := without_ids(text)):
        return as_rows([]), words
    for name in public:
        if name in ids.tombstones or ids.find(name) is not None:
            snapshot.row_of(name)  # which says that it was deleted, or is only cited
    raise NotFound(f"There is no such id in the library: {bare[:200]!r}.")


def _old_arxiv_ids(text: str) -> list[str]:
    """Those that it may stand for, with a loosely written archive or with none."""
    if not (match := _OLD_ARXIV.fullmatch(text)):
        return []
    typed = re.sub("[ -]", "", match["archive"] or "").lower()
    fitting = [
        archive for archive in ARCHIVES.split("|") if typed in ("", archive.replace("-", ""))
    ]
    return [f"{archive}/{match['number']}" for archive in fitting]
