"""Records in which each field starts with a tag, as in RIS, MEDLINE and Web of Science."""

import re
from collections.abc import Iterator

from p2v_stream.formats.plain_text import one_line, without_markup


class TaggedRecord:
    """A field may repeat, come in any order, and go on over several lines."""

    def __init__(self, text: str, tag: re.Pattern[str]) -> None:
        _, *parts = tag.split(text)
        self.fields = [
            (name.strip(), value.strip())
            for name, value in zip(parts[::2], parts[1::2], strict=True)
        ]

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
