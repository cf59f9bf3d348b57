"""From files and folders to what they hold, by whichever format each is in."""

import logging
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from p2v_stream.errors import P2VError
from p2v_stream.events.omissions import Omissions
from p2v_stream.formats.files.archives import members_of
from p2v_stream.formats.files.input_file import (
    STANDARD_INPUT,
    DamagedFile,
    InputFile,
    NamedInput,
    files_in,
    opened,
)
from p2v_stream.formats.format import FileFormat, JsonFormat, formats
from p2v_stream.formats.raw_event import NOT_UTF8, RawEvent, converted
from p2v_stream.formats.readers.any_json import read_json
from p2v_stream.formats.tables.header import checked_columns
from p2v_stream.formats.tables.typed import read_table

VAGUEST = 3  # in a folder, a format as vague as this needs its suffix

log = logging.getLogger(__name__)


@dataclass
class Findings:
    """What reading has shown, beside the events."""

    files_read: int = 0
    damage: list[DamagedFile] = field(default_factory=list)
    unread: dict[str, list[str]] = field(default_factory=dict)  # columns, by file
    omissions: Omissions = field(default_factory=Omissions)

    def add(self, other: "Findings") -> None:
        self.files_read += other.files_read
        self.damage += other.damage
        self.unread |= other.unread
        self.omissions.add(other.omissions)


class FileReader:
    """Reads files, folders and tables in any format.

    A file that cannot be read to its end does not stop the others: `check` raises for it.
    """

    def __init__(self, format: str | None, columns: Mapping[str, str] | None) -> None:
        self.format = _named(format) if format else None
        self.columns = checked_columns(columns or {})
        self.findings = Findings()
        self.current = ""  # the name of what is being read
        self._tables_read = 0

    def read(self, path: Path) -> Iterator[RawEvent]:
        with self.reading(path):
            for file in files_of(path):
                yield from self.read_file(file, in_folder=file != path)

    @contextmanager
    def reading(self, path: Path) -> Iterator[None]:
        """Around the reading of a path's files."""
        before = self.findings.files_read
        yield
        if _is_folder(path) and self.findings.files_read == before:
            self.findings.damage.append(DamagedFile(f"{path} is a folder with no file of papers"))

    def read_file(self, file: Path, in_folder: bool) -> Iterator[RawEvent]:
        with self._noting_damage(file), opened(file, self.columns) as source:
            if source.suffix == ".zip":
                yield from self._read_archive(source, in_folder)
            else:
                yield from self._read_source(source, in_folder)

    def _read_archive(self, archive: InputFile, in_folder: bool) -> Iterator[RawEvent]:
        before = self.findings.files_read, len(self.findings.damage)
        with members_of(archive) as members:
            for member in members:
                with self._noting_damage(archive.name), member() as source:
                    yield from self._read_source(source, in_folder or len(members) > 1)
        if not in_folder and before == (self.findings.files_read, len(self.findings.damage)):
            raise DamagedFile(f"{archive.name} is an archive with no file of papers")

    def _read_source(self, source: InputFile, in_folder: bool) -> Iterator[RawEvent]:
        if not (format := self.format or _recognised(source, in_folder)):
            if not in_folder or _is_unreadable_export(source):
                raise DamagedFile(f"No events were found in {_unknown(source)}")
            log.warning("Skipped %s", _unknown(source))
            return
        if not in_folder and _is_empty_export(source):
            raise DamagedFile(f"{source.name} is empty. If it is an export, download it again")
        self.findings.files_read += 1
        self.current = source.name
        if isinstance(format, JsonFormat):
            yield from read_json(source, format)
        else:
            yield from format.read(source)
        self._note_unread(source)

    @contextmanager
    def _noting_damage(self, name: object) -> Iterator[None]:
        try:
            yield
        except DamagedFile as error:
            self.findings.damage.append(error)
        except OSError as error:
            cause = error.strerror or error
            self.findings.damage.append(DamagedFile(f"{name} cannot be read: {cause}"))

    def read_table(self, table: object) -> Iterator[RawEvent]:
        source = NamedInput("the table", self.columns)
        self._tables_read += 1
        self.current = f"table {self._tables_read}"
        yield from read_table(table, source)
        self._note_unread(source)

    def read_record(self, place: str, format: JsonFormat, record: object) -> list[RawEvent]:
        source = NamedInput("the records", self.columns)
        found = converted(place, format.converter(source), record)
        self._note_unread(source)
        return found

    def _note_unread(self, source: NamedInput) -> None:
        if source.unread:
            self.findings.unread[source.name] = source.unread

    def check(self) -> None:
        """For when all has been read."""
        self.findings.omissions.log()
        damage, self.findings.damage = self.findings.damage, []
        for error in damage[1:]:
            log.warning("%s", error)
        if damage:
            raise damage[0]


def files_of(path: Path) -> Iterable[Path]:
    return files_in(path) if _is_folder(path) else [path]


def _is_folder(path: Path) -> bool:
    return path != STANDARD_INPUT and path.is_dir()


def _named(name: str) -> FileFormat | JsonFormat:
    for format in formats().values():
        if name.lower() == format.name or f".{name.lower()}" in getattr(format, "suffixes", ()):
            return format
    raise P2VError(f"{name!r} is not a format. These are: {', '.join(sorted(formats()))}.")


def _recognised(source: InputFile, in_folder: bool) -> FileFormat | None:
    """By content. The suffix says which format is tried first, and which is the last resort."""
    known = [format for format in formats().values() if isinstance(format, FileFormat)]
    known.sort(key=lambda format: format.vagueness)
    by_name = [format for format in known if source.suffix in format.suffixes]
    others = [format for format in known if not (in_folder and format.vagueness >= VAGUEST)]
    for format in by_name + others:
        if format.recognises(source):
            return format
    return by_name[-1] if by_name and not in_folder and not source.is_binary else None


def _is_empty_export(source: InputFile) -> bool:
    """A file of events, or a pipe, is empty when nothing has changed."""
    return source.suffix not in ("", ".jsonl", ".ndjson") and source.is_blank


def _is_unreadable_export(source: InputFile) -> bool:
    """As one in UTF-16, or an old workbook. To skip it would lose its papers."""
    known = (suffix for format in formats().values() for suffix in getattr(format, "suffixes", ()))
    return source.is_binary and source.suffix in {*known, ".txt", ".xml", ".xls"}


def _unknown(source: InputFile) -> str:
    if source.magic.startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0")):
        return f"{source.name}: it is an old workbook or an archive; save it as CSV, or unpack it"
    if source.is_binary:
        return f"{source.name}: it is {NOT_UTF8}"
    return (
        f"{source.name}: its format is not recognised. --format names one of "
        f"{', '.join(sorted(formats()))}; --column FIELD=COLUMN names a table's columns"
    )
