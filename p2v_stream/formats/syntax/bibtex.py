"""The entries of a BibTeX file, with their strings, macros and parents' fields filled in."""

import logging
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import regex

from p2v_stream.events.patterns import lazy
from p2v_stream.events.schema import InvalidEvent

_BRACED = r"(?P<braced>\{(?:\\.|[^{}]|(?&braced))*+\})"
_QUOTED = r'(?P<quoted>"(?:\\.|[^"{]|(?&braced))*+")'
_PART = lazy(rf'{_BRACED}|{_QUOTED}|(?P<bare>[^\s#{{}}"=]++)', regex.DOTALL)
_VALUE = lazy(rf"(?P<part>{_PART.pattern})(?:\s*#\s*(?&part))*+", regex.DOTALL)
_COMMENT = lazy(
    rf"[=#]\s*(?:{_BRACED}|{_QUOTED}|[{{\x22].*)(*SKIP)(*FAIL)|(?<![^\s,])%[^\n]*", regex.DOTALL
)
_AND = lazy(rf"(?:{_BRACED}|\{{.*)(*SKIP)(*FAIL)|(?<!\S)\\?and(?!\S)", regex.IGNORECASE)
_NEXT_FIELD = re.compile(r"\s*([A-Za-z][\w-]*)\s*=\s*")
_DEFINITION = lazy(rf"\\(?:(?:new|provide)command\*?|def)\{{?\\([A-Za-z]+)\}}?{_BRACED}")
_MACRO = re.compile(r"\\([A-Za-z]+)")

_PARTS_OF_OTHERS = frozenset({"article", "inproceedings", "incollection", "inbook"})
_DATE = ("year", "month", "day", "date")
_SHARED = ["author", "title", "booktitle", "journal", "journaltitle", "volume", "school"]
_SHARED += ["editor", "series", "edition", "publisher", "address", "location", "isbn"]
_BROKEN = "not a whole BibTeX entry; check its braces and commas"
# Kinds of entry that say more than CSL's type does.
GENRES = {
    "phdthesis": "PhD thesis",
    "mastersthesis": "Master's thesis",
    "manual": "Manual",
    "proceedings": "Proceedings",
}
DEEPEST_PARENT = 4
LONGEST_VALUE = 1 << 23  # strings that are made of strings can double at each step

logging.getLogger("bibtexparser").addHandler(logging.NullHandler())  # `entries` reports for it


class ParentToCome(Exception):
    """An entry inherits from one that has not been read yet."""


@dataclass
class BibtexEntry:
    kind: str
    key: str
    fields: dict[str, str]


class Bibliography:
    """What a file has defined so far."""

    def __init__(self, read_fields: frozenset[str]) -> None:
        self.is_complete = False  # whether a parent that is not known will never come
        self._read_fields = read_fields | {"crossref", "xdata"}
        self._strings: dict[str, str] = {}
        self._macros: dict[str, str] = {}
        self._parents: dict[str, BibtexEntry | None] = {}

    def entries(self, text: str) -> list[BibtexEntry]:
        from bibtexparser.entrypoint import parse_string

        parsed = parse_string(_COMMENT.sub("", text) if "%" in text else text, parse_stack=[])
        for string in parsed.strings:
            self._strings[string.key.lower()] = self._joined(string.key, string.value)
        for preamble in parsed.preambles:
            self._macros |= {m[1]: m["braced"] for m in _DEFINITION.finditer(preamble.value)}
        # An entry that only repeats a field or a key is whole.
        repeats: list[Any] = [failed.ignore_error_block for failed in parsed.failed_blocks]
        # After a brace too many, the rest of an entry passes for a comment.
        left_over = (re.match(rf",{_NEXT_FIELD.pattern}", c.comment) for c in parsed.comments)
        if None in repeats or any(left_over):
            raise InvalidEvent(_BROKEN)
        entries = [self._entry(block) for block in (*parsed.entries, *repeats)]
        for entry in entries:
            if entry.kind not in _PARTS_OF_OTHERS or entry.key.lower() in self._parents:
                self._parents[entry.key.lower()] = entry
        return [entry for entry in entries if entry.kind not in ("xdata", "set")]

    def inherited(self, entry: BibtexEntry, depth: int = 0) -> dict[str, str]:
        """Its fields, with those that `crossref` and `xdata` give it."""
        fields = entry.fields
        keys = f"{fields.get('xdata', '')},{fields.get('crossref', '')}".lower().split(",")
        for key in filter(None, map(str.strip, keys if depth < DEEPEST_PARENT else [])):
            if not (parent := self._parents.setdefault(key, None)):
                if self.is_complete:
                    continue
                raise ParentToCome
            given = self.inherited(parent, depth + 1)
            if parent.kind != "xdata":
                venue = "journal" if entry.kind == "article" else "booktitle"
                dated = () if "year" in fields or "date" in fields else _DATE
                shared = {name: given[name] for name in (*_SHARED, *dated) if name in given}
                given = {venue: given.get("title", "")} | shared
            fields = given | fields
        return fields

    def _entry(self, block: Any) -> BibtexEntry:
        """Of a field that repeats, the first counts, unless it is a list."""
        fields: dict[str, str] = {}
        pairs = [pair for field in block.fields for pair in _parted(field)]
        for name, value in pairs:
            if name in self._read_fields and (text := self._joined(name, value).strip()):
                if name not in fields:
                    fields[name] = text
                elif name in ("author", "keywords") and text != fields[name]:
                    mark = "; " if ";" in fields[name] + text else ", "
                    fields[name] += (" and " if name == "author" else mark) + text
        return BibtexEntry(block.entry_type.lower(), block.key, fields)

    def _joined(self, name: str, value: str) -> str:
        if not _VALUE.fullmatch(value := value.strip()):
            if len(value) > 1 and value[0] == value[-1] == '"':
                return value[1:-1]  # with quotes inside it
            if re.search(r'[{}"]', value):
                raise InvalidEvent(f"its {name[:40]} has text outside its braces or quotes")
            return value
        parts = [
            self._strings.get(part[0].lower(), part[0]) if part["bare"] else part[0][1:-1]
            for part in _PART.finditer(value)
        ]
        if sum(map(len, parts)) > LONGEST_VALUE:
            raise InvalidEvent(f"its {name[:40]} is longer than {LONGEST_VALUE:,} characters")
        return _MACRO.sub(lambda macro: self._macros.get(macro[1], macro[0]), "".join(parts))


def is_one_group(text: str) -> bool:
    """Braces around a whole name say that it is an organisation's."""
    return bool((part := _PART.fullmatch(text)) and part["braced"])


def parted_names(text: str) -> list[str]:
    r"""bibtexparser's own way loses an accent at the start of a name.

    >>> parted_names(r"{Beta and Sons} and \v{S}imek \and Delta and")
    ['{Beta and Sons}', '\\v{S}imek', 'Delta']
    """
    return [name.strip() for name in _AND.sub("\0", text).split("\0") if name.strip(" ,")]


def _parted(field: Any) -> Iterator[tuple[str, str]]:
    """Where a comma is missing, the parser takes the next fields for part of the value."""
    name, value, at = field.key, field.value, 0
    while (first := _VALUE.match(value, at)) and (then := _NEXT_FIELD.match(value, first.end())):
        yield name.lower(), first[0]
        name, at = then[1], then.end()
    yield name.lower(), value[at:]
