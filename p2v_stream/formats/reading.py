"""Events from files or from Python, with what is not an event set aside."""

import logging
import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol, cast

from p2v_stream.errors import P2VError
from p2v_stream.events.delta import Delta, Rejection, to_delta
from p2v_stream.events.schema import Event, to_event
from p2v_stream.formats.files.input_file import STANDARD_INPUT
from p2v_stream.formats.format import JsonFormat
from p2v_stream.formats.id_prefix import check_prefix, with_prefix
from p2v_stream.formats.raw_event import RawEvent
from p2v_stream.formats.recognition import FileReader
from p2v_stream.formats.tables.typed import is_table


class NoEvents(P2VError):
    """All of the input was set aside."""


class Table(Protocol):
    """A pandas or Arrow table, or any other that offers itself to Arrow."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> object: ...


Item = str | os.PathLike[str] | Mapping[str, Any] | Table
Input = Item | Iterable[Item]

REJECTIONS_SHOWN = 10

log = logging.getLogger(__name__)


@dataclass(slots=True)
class InputEvent:
    event: Event | Rejection
    line: bytes = b""  # the message for what was read from a file


def items_of(source: Input) -> Iterable[Any]:
    is_one = isinstance(source, str | os.PathLike | Mapping) or is_table(source)
    return [source] if is_one else cast(Iterable[Item], source)


class Reading:
    """Iterates over files, folders, tables and dicts, and counts as it goes.

    `overwrite` says that their records are corrections, whatever papers they replace.
    """

    def __init__(
        self,
        source: Input,
        format: str | None = None,
        columns: Mapping[str, str] | None = None,
        id_prefix: str = "",
        overwrite: bool = False,
    ) -> None:
        check_prefix(id_prefix)
        self._items, self.id_prefix, self.overwrite = items_of(source), id_prefix, overwrite
        self.files = FileReader(format, columns)
        self.unread, self.omissions = self.files.findings.unread, self.files.findings.omissions
        self.events = self.rejected = 0
        self._first_rejection = ""
        if isinstance(self._items, list | tuple):  # a mistyped name should fail before any work
            for path in (Path(item) for item in self._items if isinstance(item, str | os.PathLike)):
                if path != STANDARD_INPUT and not path.exists():
                    raise P2VError(f"{path} is missing.")

    def __iter__(self) -> Iterator[InputEvent]:
        for number, item in enumerate(self._items, 1):
            yield from map(self._validated, self._read(item, f"record {number}"))
        self.files.check()

    def deltas(self) -> Iterator[tuple[Delta, bytes]]:
        """Each with the message that was read."""
        return ((to_delta(entry.event), entry.line) for entry in self)

    @property
    def paths(self) -> list[Path] | None:
        """The input, if it is all files and folders, which can be read again."""
        items = self._items if isinstance(self._items, list | tuple) else [None]
        if not all(isinstance(item, str | os.PathLike) for item in items):
            return None
        paths = [Path(cast(str, item)) for item in items]
        are_stored = all(one != STANDARD_INPUT and (one.is_file() or one.is_dir()) for one in paths)
        return paths if are_stored else None

    def count(self, event: Event | Rejection) -> None:
        if isinstance(event, Rejection):
            self.rejected += 1
            self._first_rejection = self._first_rejection or f"{event.place}: {event.reason}"
            if self.rejected <= REJECTIONS_SHOWN:
                log.warning("Set aside %s: %s", event.place, event.reason)
        else:
            self.events += 1

    def check(self) -> None:
        """Raises where there was input and none of it was an event."""
        if self.rejected and not self.events:
            raise NoEvents(f"No events were found. {self._first_rejection}")

    def _read(self, item: Item, place: str) -> Iterable[RawEvent]:
        if isinstance(item, str | os.PathLike):
            return self.files.read(Path(item))
        if not isinstance(item, dict) and is_table(item):
            return self.files.read_table(item)
        self.files.current = "the input"
        record = dict(item) if isinstance(item, Mapping) else item
        if isinstance(self.files.format, JsonFormat):
            return self.files.read_record(place, self.files.format, record)
        return [RawEvent(place, record, b"")]

    def _validated(self, found: RawEvent) -> InputEvent:
        self.count(event := found.validated(to_event, self.omissions))
        if self.id_prefix and not isinstance(event, Rejection):
            event = with_prefix(event, self.id_prefix)
            return InputEvent(event, event.model_dump_json(exclude_defaults=True).encode())
        return InputEvent(event, found.line)
