"""The records that `p2v train` set aside, one JSON object a line."""

import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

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
        self.path = folder / REJECTED

    def __iter__(self) -> Iterator[SetAside]:
        with suppress(FileNotFoundError), self.path.open(encoding="ascii") as lines:
            for line in lines:
                with suppress(json.JSONDecodeError):  # a line that was cut short
                    record = json.loads(line)
                    original = record["line"].encode(errors="surrogateescape")
                    yield SetAside(record["place"], record["reason"], original)

    def replace(self, records: list[SetAside]) -> None:
        partial = self.path.with_suffix(".partial")
        partial.write_bytes(b"".join(map(SetAside.as_line, records)))
        partial.replace(self.path)
