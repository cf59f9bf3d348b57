"""Tells which of the records that were set aside are versions of deleted papers."""

import re
from collections.abc import Iterable

from p2v_stream.events.broken import ids_in
from p2v_stream.events.ids import canonical_id
from p2v_stream.library.ids import Ids, Status

WORDS_COMPARED = 8  # from the start of a title or an abstract
_ESCAPE = re.compile(r"\\+(?:u([0-9a-fA-F]{4})|[nrt])")
_MAYBE_AN_ID = re.compile(r"""[^\s"',;{}\[\]\\]+""")


class DeletedText:
    """`openings` are the starts of deleted titles and abstracts, where those are still known."""

    def __init__(self, ids: Ids, openings: Iterable[str] = ()) -> None:
        self._ids = ids
        self._openings = {_words(text)[:WORDS_COMPARED] for text in openings} - {()}
        self._lengths = {len(words) for words in self._openings}

    def is_in(self, message: bytes) -> bool:
        """By its id or, where none can be read, by anything like an id, or by its words."""
        if names := [name for name in ids_in(message) if name.strip()]:
            return any(map(self._is_deleted, names))
        text = _ESCAPE.sub(_unescaped, message.decode(errors="replace"))
        pieces = (one for one in _MAYBE_AN_ID.findall(text) if not (one.isalpha() or one.isdigit()))
        words = _words(text)
        runs = (words[at : at + n] for n in self._lengths for at in range(len(words)))
        has_id = any(self._is_deleted(canonical_id(piece)) for piece in pieces)
        return has_id or not self._openings.isdisjoint(runs)

    def _is_deleted(self, name: str) -> bool:
        if (row := self._ids.find(name)) is None:
            return name in self._ids.tombstones
        return self._ids.status[row] == Status.DELETED


def _words(text: str) -> tuple[str, ...]:
    return tuple(re.findall(r"\w+", text.casefold()))


def _unescaped(escape: re.Match[str]) -> str:
    return chr(int(escape[1], 16)) if escape[1] and escape[1][0] not in "dD" else " "
