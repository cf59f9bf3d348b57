"""What a format is. Each module of `readers` sets `FORMAT` to one, and is found by itself."""

import pkgutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, partial
from importlib import import_module

from p2v_stream.formats import readers
from p2v_stream.formats.files.input_file import InputFile, NamedInput
from p2v_stream.formats.raw_event import Convert, Fields, RawEvent, lenient


@dataclass(frozen=True)
class FileFormat:
    """A format with a syntax of its own."""

    name: str
    suffixes: tuple[str, ...]
    recognises: Callable[[InputFile], bool]
    read: Callable[[InputFile], Iterator[RawEvent]]
    vagueness: int = 1  # formats are tried in this order


@dataclass(frozen=True)
class JsonFormat:
    """A service's JSON records, which are recognised one by one."""

    name: str
    marks: frozenset[str]  # a record with none of these keys is not shown to `recognises`
    recognises: Callable[[Fields], bool]
    convert: Convert = lambda record: [record]
    pages: tuple[str, ...] = ()  # the paths of the arrays in which the service lists records
    # In place of `convert`, where records are rows, whose columns the user may have named.
    convert_rows: Callable[[NamedInput, Fields], list[Fields]] | None = None

    def converter(self, source: NamedInput) -> Convert:
        return partial(self.convert_rows, source) if self.convert_rows else lenient(self.convert)


@cache
def formats() -> dict[str, FileFormat | JsonFormat]:
    modules = pkgutil.iter_modules(readers.__path__, f"{readers.__name__}.")
    found = [import_module(module.name).FORMAT for module in modules]
    return {format.name: format for format in found}
