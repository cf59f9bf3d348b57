"""The records that `p2v train` set aside, one JSON object a line."""

import json
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from p2v_stream.errors import Damaged
from p2v_stream.state import format_2
from p2v_stream.state.reading import ReadOnlyFolder
from p2v_stream.storage.files import sync

REJECTED = "rejected.jsonl"


class SetAside(NamedTuple):
    place: str
    reason: str
    original: bytes

    def as_record(self) -> dict[str, str]:
        """Bytes that are not UTF-8 become escapes, which JSON keeps."""
        line = self.original.decode(errors="surrogateescape")
        return {"place": self.place, "reason": self.reason, "line": line}

    def as_line(self) -> bytes:
        return json.dumps(self.as_record()).encode() + b"\n"


class RejectedFile:
    def __init__(self, folder: Path) -> None:
        self._folder, self.path = folder, folder / REJECTED

    def __iter__(self) -> Iterator[SetAside]:
        for number, line in enumerate(self._lines(), 1):
            if not (record := _parsed(line)):
                raise Damaged(self.path, f"line {number} is not a record")
            yield record

    def remove(self, is_unwanted: Callable[[bytes], bool]) -> None:
        """Takes out the records with such messages. Only the folder's writer may."""

        def kept() -> Iterator[bytes]:
            for line in self._lines():
                if not is_unwanted(record.original if (record := _parsed(line)) else line):
                    yield line

        if self.path.exists() and sum(map(len, kept())) != self.path.stat().st_size:
            partial = self.path.with_suffix(".partial")
            try:
                with partial.open("wb") as file:
                    file.writelines(kept())
                sync(partial)
                partial.replace(self.path)
            finally:
                partial.unlink(missing_ok=True)

    def _lines(self) -> Iterator[bytes]:
        is_older = ReadOnlyFolder(self._folder).is_older
        with suppress(FileNotFoundError), self.path.open("rb") as lines:
            yield from format_2.whole_records(lines) if is_older else lines


def _parsed(line: bytes) -> SetAside | None:
    with suppress(ValueError, LookupError, TypeError, AttributeError):
        record = json.loads(line)
        original = record["line"].encode(errors="surrogateescape")
        return SetAside(record["place"], record["reason"], original)
    return None
