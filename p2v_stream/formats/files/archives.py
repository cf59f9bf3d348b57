"""The files in a zip archive, as databases pack their exports."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from pathlib import Path, PurePosixPath
from typing import cast
from zipfile import BadZipFile, ZipExtFile, ZipFile, ZipInfo

from p2v_stream.formats.files.input_file import DELETIONS, DamagedFile, InputFile, is_data, unpacked

Opener = Callable[[], AbstractContextManager[InputFile]]


@contextmanager
def members_of(source: InputFile) -> Iterator[list[Opener]]:
    """In the order of a folder's files, and with the same left out. Nothing is written to disk."""
    with source.seekable() as file:
        try:
            archive = ZipFile(file)
        except (BadZipFile, NotImplementedError, ValueError) as error:
            raise DamagedFile(f"{source.name} is not a whole zip archive: {error}") from None
        with archive:
            members = sorted(filter(_is_data, archive.infolist()), key=_order)
            yield [partial(_opened, source, archive, member) for member in members]


def _is_data(member: ZipInfo) -> bool:
    parts = PurePosixPath(member.filename).parts
    return not member.is_dir() and "__MACOSX" not in parts and all(map(is_data, parts))


def _order(member: ZipInfo) -> tuple[bool, str]:
    return PurePosixPath(member.filename).name.startswith(DELETIONS), member.filename


@contextmanager
def _opened(source: InputFile, archive: ZipFile, member: ZipInfo) -> Iterator[InputFile]:
    path = Path(f"{source.name}/{member.filename}")
    if member.flag_bits & 1:
        raise DamagedFile(f"{path} needs a password; unpack it first")
    try:
        file = cast(ZipExtFile, archive.open(member))
        file.peek(1)
    except Exception as error:  # each method of packing has exceptions of its own
        raise DamagedFile(f"{path} cannot be unpacked: {error}") from None
    with file, unpacked(path, file, source.columns) as opened:
        yield opened
