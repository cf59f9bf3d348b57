"""The records of JSON arrays and pages of any size, one at a time."""

from collections.abc import Generator, Iterable, Iterator
from contextlib import suppress
from decimal import Decimal
from itertools import chain, islice
from typing import Any

import ijson

from p2v_stream.events.schema import MAX_EVENT_BYTES, InvalidEvent
from p2v_stream.formats.files.input_file import HEAD_CHARACTERS, DamagedFile, InputFile
from p2v_stream.formats.raw_event import NOT_UTF8, TOO_LONG

IDENTIFYING = frozenset({"id", "citing", "context"})  # an object with one of these is no page
DEEPEST = 200  # as for a line of JSON
TOO_DEEP = f"nested past the limit of {DEEPEST} levels"

Listed = tuple[str, object]  # the path of a page's array, if any, and a record

_NESTING = {"start_map": 1, "start_array": 1, "end_map": -1, "end_array": -1}
_SYNTAX_ERRORS = (ijson.JSONError, UnicodeError, RecursionError, ArithmeticError)


class JsonDocument:
    """`pages` are the paths, like `message.items`, of the arrays that hold records."""

    def __init__(self, pages: Iterable[str]) -> None:
        self._pages = sorted(pages)
        self._envelopes = {page.rpartition(".")[0] for page in self._pages}
        self._tokens: Iterator[tuple[str, Any]] = iter(())
        self._size, self._fault = 0, ""  # of the record that is being built

    def starts_with_page(self, head: str) -> bool:
        with suppress(*_SYNTAX_ERRORS):
            for path, token, value in ijson.parse(_bytes(head[:HEAD_CHARACTERS]), buf_size=256):
                if token == "start_array" and path in self._pages:
                    return True
                if not path and (
                    (token != "start_map" and token != "map_key") or value in IDENTIFYING
                ):
                    break
        return False

    def listed_in(self, record: object) -> list[Listed] | None:
        """The records of a page that is already in memory, or None for anything else."""
        if not isinstance(record, dict) or not IDENTIFYING.isdisjoint(record):
            return None
        for page in self._pages:
            value: object = record
            for key in page.split("."):
                value = value.get(key) if isinstance(value, dict) else None
            if isinstance(value, list):
                return [(page, item) for item in value]
        return None

    def read(self, source: InputFile) -> Iterator[Listed]:
        text = ijson.from_iter(_chunks(source))
        self._tokens, count = ijson.basic_parse(text, multiple_values=True), 0
        try:
            for token, value in self._tokens:
                for listed in self._records(token, value, ""):
                    count += 1
                    yield listed
        except _SYNTAX_ERRORS as error:
            said = error.args[0] if isinstance(error.args[0], str) else repr(error.args[0])
            cause = f"it is {NOT_UTF8}" if "utf" in said.lower() else said.partition("\n")[0]
            raise DamagedFile(
                f"{source.name} is not valid JSON after record {count}: {cause.rstrip('.')}"
            ) from None

    def _records(self, token: str, value: object, page: str) -> Iterator[Listed]:
        self._size, self._fault = 0, ""
        if token == "start_array":
            for token, value in iter(self._tokens.__next__, ("end_array", None)):
                yield from self._records(token, value, page)
        elif token != "start_map":
            yield page, self._value(token, value)
        elif (record := (yield from self._object(""))) is not None:
            yield page, InvalidEvent(self._fault) if self._fault else record

    def _object(self, path: str) -> Generator[Listed, None, dict[str, object] | None]:
        """Yields the records of a page. Any other object is returned."""
        members: dict[str, object] = {}
        is_page = False
        for _, key in iter(self._tokens.__next__, ("end_map", None)):
            token, value = next(self._tokens)
            inner = f"{path}.{key}" if path else key
            may_list = key and IDENTIFYING.isdisjoint(members)
            if may_list and token == "start_array" and inner in self._pages:
                yield from self._records(token, value, inner)
                is_page = True
            elif may_list and token == "start_map" and inner in self._envelopes:
                members[key] = yield from self._object(inner)
                is_page |= members[key] is None
            else:
                member = self._value(token, value)
                if not self._fault:
                    members[key] = member
        return None if is_page else members

    def _value(self, *first: Any) -> object:
        """Past a limit, the rest of a record is read and not kept."""
        builder, depth = ijson.ObjectBuilder(), 0
        for token, value in chain([first], self._tokens):
            self._size += len(value) if isinstance(value, str) else 2
            depth += _NESTING.get(token, 0)
            if self._size > MAX_EVENT_BYTES or depth > DEEPEST:
                self._fault = self._fault or (TOO_DEEP if depth > DEEPEST else TOO_LONG)
            if not self._fault:
                builder.event(token, float(value) if isinstance(value, Decimal) else value)
            if not depth:
                break
        return None if self._fault else builder.value


def first_tokens(text: str) -> list[str]:
    """The kinds of the first two, or of fewer where the syntax breaks before them."""
    tokens: list[str] = []
    with suppress(*_SYNTAX_ERRORS):
        parsed = ijson.basic_parse(_bytes(text.lstrip()[:HEAD_CHARACTERS]), buf_size=16)
        tokens.extend(token for token, _ in islice(parsed, 2))
    return tokens


def _chunks(source: InputFile) -> Iterator[bytes]:
    """Small ones, as the parser holds all of a chunk's tokens at once."""
    for piece in source.pieces():
        for start in range(0, len(piece), HEAD_CHARACTERS):
            yield _bytes(piece[start : start + HEAD_CHARACTERS])


def _bytes(text: str) -> bytes:
    return text.encode(errors="surrogateescape")
