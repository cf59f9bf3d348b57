"""An input file, unpacked, whose first lines can be looked at before it is read."""

import codecs
import io
import re
import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property, partial
from itertools import chain
from pathlib import Path
from typing import Any

from p2v_stream.errors import P2VError
from p2v_stream.events.omissions import LONGEST_NAME, printable
from p2v_stream.events.schema import MAX_EVENT_BYTES

STANDARD_INPUT = Path("-")
LONGEST_PIECE = MAX_EVENT_BYTES + 2
HEAD_CHARACTERS = 1 << 16
HEAD_LINES = 3
DELETIONS = "deleted_ids"  # how OpenAlex names its list of them

_NOT_DATA = re.compile(r"\.|~\$|readme|(?:licen[cs]e|manifest)(?:[.-]|$)|.*\.md$", re.IGNORECASE)
MOST_UNREAD = 1000  # columns that are listed
_PACKED = (".gz", ".bz2", ".xz", ".zst")


class DamagedFile(P2VError):
    """A file cannot be read to its end. What came before the damage was read."""


class NamedInput:
    """Any input, with the columns that the user has named and those that were not read."""

    def __init__(self, name: str, columns: Mapping[str, str]) -> None:
        self.name, self.columns = name, columns
        self.unread: list[str] = []

    def note_unread(self, columns: Iterable[str]) -> None:
        for name in (printable(column[:LONGEST_NAME]) for column in columns):
            if len(self.unread) < MOST_UNREAD and name not in self.unread:
                self.unread.append(name)


class InputFile(NamedInput):
    """Bytes that are not UTF-8 pass through as surrogates, so they spoil only their own record."""

    def __init__(self, path: Path, binary: Any, columns: Mapping[str, str]) -> None:
        super().__init__("standard input" if path == STANDARD_INPUT else str(path), columns)
        bare = path.with_suffix("") if path.suffix.lower() in _PACKED else path
        self.suffix = bare.suffix.lower()
        self.binary = binary
        self.number = 0  # of the line that was read last
        self._text = io.TextIOWrapper(binary, "utf-8-sig", "surrogateescape")
        self._damage: Exception | None = None
        try:
            self.magic: bytes = binary.peek(4)[:4]
        except Exception as error:  # each codec has exceptions of its own
            raise DamagedFile(f"{self.name} cannot be unpacked: {error}") from None

    @property
    def place(self) -> str:
        return f"{self.name}:{self.number}"

    @property
    def is_binary(self) -> bool:
        """As UTF-16 is too, when it is read as UTF-8."""
        return self.head.count("\0", 0, 1000) > 1

    @property
    def is_blank(self) -> bool:
        """It reads no text of a file that starts with other bytes, as a workbook does."""
        may_be = not self.magic.removeprefix(codecs.BOM_UTF8).strip()
        return may_be and not self.head.strip() and not self._damage

    @cached_property
    def head(self) -> str:
        """The first lines."""
        return "".join(self.head_lines)

    @cached_property
    def head_lines(self) -> list[str]:
        lines: list[str] = []
        size = 0
        try:
            while line := self._text.readline(LONGEST_PIECE):
                lines.append(line)
                size += len(line)
                if len(lines) == 1 and line.startswith("{") and line.endswith("}\n"):
                    break  # a slow pipe of events is not kept waiting
                if size >= LONGEST_PIECE or (size > HEAD_CHARACTERS and len(lines) >= HEAD_LINES):
                    break
        except Exception as error:  # as above
            self._damage = error
        return lines

    @contextmanager
    def seekable(self) -> Iterator[Any]:
        """The bytes, for formats whose index is at the end. The head must not have been read."""
        if isinstance(getattr(self.binary, "raw", None), io.FileIO) and self.binary.seekable():
            yield self.binary
            return
        with tempfile.TemporaryFile() as copy:
            try:
                shutil.copyfileobj(self.binary, copy)
            except Exception as error:  # as above
                raise DamagedFile(f"{self.name} cannot be unpacked: {error}") from None
            yield copy

    def pieces(self) -> Iterator[str]:
        """All the text, in lines, of which the longest come in several pieces."""
        yield from self.head_lines
        try:
            if not self._damage:
                yield from iter(partial(self._text.readline, LONGEST_PIECE), "")
        except Exception as error:  # as above
            self._damage = error
        if self._damage:
            where = f" after line {self.number}" if self.number else ""
            raise DamagedFile(f"{self.name} cannot be unpacked{where}: {self._damage}")

    def lines(self) -> Iterator[str]:
        """Each line, with its end. One past the limit is cut just past it."""
        pieces = self.pieces()
        for line in pieces:
            self.number += 1
            rest = line
            while len(rest) == LONGEST_PIECE and not rest.endswith("\n"):
                rest = next(pieces, "")
            yield line


@contextmanager
def opened(path: Path, columns: Mapping[str, str] | None = None) -> Iterator[InputFile]:
    piped = path == STANDARD_INPUT
    with (
        open(sys.stdin.fileno() if piped else path, "rb", closefd=not piped) as file,
        unpacked(path, file, columns or {}) as source,
    ):
        yield source


@contextmanager
def unpacked(path: Path, file: Any, columns: Mapping[str, str]) -> Iterator[InputFile]:
    from xopen import xopen

    with xopen(file, "rb", threads=0) as binary:
        yield InputFile(path, binary, columns)


def is_data(name: str) -> bool:
    return not _NOT_DATA.match(name)


def files_in(folder: Path, seen: set[Path] | None = None) -> Iterator[Path]:
    """In order of name, but deletions last, without hidden files, documentation or libraries."""
    seen = set(folder.resolve().parents) if seen is None else seen  # a link may lead back up
    if folder.resolve() in seen:
        return
    seen.add(folder.resolve())
    if (folder / "lock").exists() and any(
        chain(folder.glob("checkpoint-*"), folder.glob("rejected.jsonl"))
    ):
        return
    for path in sorted(folder.iterdir(), key=lambda path: (path.name.startswith(DELETIONS), path)):
        if not is_data(path.name):
            continue
        if path.is_dir():
            yield from files_in(path, seen)
        elif path.is_file() or not path.exists():  # a link to nothing fails when it is read
            yield path
