"""The records that `p2v train` set aside, one JSON object a line."""

import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, Self

from p2v_stream.events.delta import Rejection

REJECTED = "rejected.jsonl"


class SetAside(NamedTuple):
    place: str
    reason: str
    original: bytes

    def as_record(self) -> dict[str, str]:
        """Bytes that are not UTF-8 become escapes, which JSON keeps."""
        line = self.original.decode(errors="surrogateescape")
        return {"place": self.place, "reason": self.reason, "line": line}


class RejectedFile:
    def __init__(self, folder: Path) -> None:
        self.path = folder / REJECTED

    def __enter__(self) -> Self:
        self._file = self.path.open("a", encoding="ascii")
        with self.path.open("rb") as written:
            written.seek(max(self._file.tell() - 1, 0))
            if written.read() not in (b"", b"\n"):  # a crash cut the last line short
                self._file.write("\n")
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()

    def add(self, rejection: Rejection, line: bytes) -> None:
        record = SetAside(rejection.place, rejection.reason, line).as_record()
        print(json.dumps(record), file=self._file, flush=True)

    def __iter__(self) -> Iterator[SetAside]:
        with suppress(FileNotFoundError), self.path.open(encoding="ascii") as lines:
            for line in lines:
                with suppress(json.JSONDecodeError):  # a line that was cut short
                    record = json.loads(line)
                    original = record["line"].encode(errors="surrogateescape")
                    yield SetAside(record["place"], record["reason"], original)

    def replace(self, records: list[SetAside]) -> None:
        partial = self.path.with_suffix(".partial")
        partial.write_text("".join(json.dumps(record.as_record()) + "\n" for record in records))
        partial.replace(self.path)
