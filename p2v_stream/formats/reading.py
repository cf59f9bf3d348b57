"""Events from files or from Python, with what is not an event set aside."""

import logging
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

from p2v_stream.errors import P2VError
from p2v_stream.events.delta import Rejection
from p2v_stream.events.schema import Event, InvalidEvent, parse_event, to_event
from p2v_stream.formats.jsonl import read_lines

Item = str | os.PathLike[str] | Mapping[str, Any]
Input = Item | Iterable[Item]

REJECTIONS_SHOWN = 10

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Entry:
    event: Event | Rejection
    line: bytes = b""  # as it stood in its file


class Reading:
    """Iterates over files and dicts, and counts as it goes."""

    def __init__(
        self, source: Input, format: str | None = None, columns: Mapping[str, str] | None = None
    ) -> None:
        self._items = [source] if isinstance(source, str | os.PathLike | Mapping) else source
        self.events = self.rejected = 0
        self._first_rejection = ""
        if isinstance(self._items, list | tuple):  # a mistyped name should fail before any work
            for path in (Path(item) for item in self._items if isinstance(item, str | os.PathLike)):
                if path.is_dir() or not path.exists():
                    raise P2VError(f"{path} is {'a folder' if path.is_dir() else 'missing'}.")

    def __iter__(self) -> Iterator[Entry]:
        return chain.from_iterable(map(self._read, enumerate(self._items, 1)))

    def check(self) -> None:
        """Raises where there was input and none of it was an event."""
        if self.rejected and not self.events:
            raise P2VError(
                f"No events were found; expected one JSON object a line. {self._first_rejection}"
            )

    def _read(self, numbered: tuple[int, Item]) -> Iterator[Entry]:
        number, item = numbered
        if isinstance(item, str | os.PathLike):
            for place, line in read_lines(Path(item)):
                yield Entry(self._parse(parse_event, line, place), line)
        else:
            record = dict(item) if isinstance(item, Mapping) else item
            yield Entry(self._parse(to_event, record, f"record {number}"))

    def _parse(self, parse: Callable[[Any], Event], given: object, place: str) -> Event | Rejection:
        try:
            event = parse(given)
        except InvalidEvent as error:
            self.rejected += 1
            self._first_rejection = self._first_rejection or f"{place}: {error}"
            if self.rejected <= REJECTIONS_SHOWN:
                log.warning("Set aside %s: %s", place, error)
            return Rejection(reason=str(error), place=place)
        self.events += 1
        return event
