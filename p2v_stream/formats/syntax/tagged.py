"""Records in which each field starts with a tag, as in RIS, MEDLINE and Web of Science."""

import re
from collections.abc import Iterable, Iterator

from p2v_stream.formats.fields.plain_text import one_line, without_markup


class TaggedRecord:
    """A field may repeat, come in any order, and go on over several lines."""

    def __init__(self, fields: Iterable[tuple[str, str]]) -> None:
        self.fields = [(name.strip(), value.strip()) for name, value in fields]

    @classmethod
    def parse(cls, text: str, tag: re.Pattern[str]) -> "TaggedRecord":
        _, *parts = tag.split(text)
        return cls(zip(parts[::2], parts[1::2], strict=True))

    def __contains__(self, tag: str) -> bool:
        return any(name == tag for name, _ in self.fields)

    def raw(self, *tags: str) -> Iterator[str]:
        """The values that are not empty, in the order of `tags`."""
        return (value for tag in tags for name, value in self.fields if name == tag and value)

    def all(self, *tags: str) -> list[str]:
        return list(map(one_line, self.raw(*tags)))

    def lines(self, *tags: str) -> list[str]:
        """For fields that list one item a line."""
        lines = (one_line(line) for value in self.raw(*tags) for line in value.split("\n"))
        return list(filter(None, lines))

    def first(self, *tags: str) -> str:
        return without_markup(next(self.raw(*tags), ""))


class RecordStarts:
    """Says of each line in turn whether it starts a record, where nothing marks a record's end.

    A record usually starts with one of the `openers`, and may start with its title or an author.
    """

    def __init__(
        self, tag: re.Pattern[str], openers: tuple[str, ...], title: str, *authors: str
    ) -> None:
        self._tag, self._openers, self._title = tag, openers, title
        self._firsts = {*openers, title, *authors}
        self._seen: dict[str, None] = {}  # the record's tags, in order
        self._is_after_gap = False

    def __call__(self, line: str) -> bool:
        is_after_gap, self._is_after_gap = self._is_after_gap, line.isspace()
        if not (match := self._tag.match(line)):
            return False
        tag, seen = match[1], self._seen
        is_next = is_after_gap and self._title in seen
        if not seen:
            is_new = tag in self._firsts
        elif tag in self._openers:
            is_new = tag in seen or is_next
        else:
            is_new = tag == next(iter(seen)) and (is_next or tag == self._title)
        if is_new:
            seen.clear()
        if is_new or seen:
            seen[tag] = None
        return is_new
