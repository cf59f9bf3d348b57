"""AMiner's citation data sets as text, with a marked line for each field."""

import re
from collections import defaultdict
from collections.abc import Iterator

from p2v_stream.events.schema import InvalidEvent
from p2v_stream.formats.fields.dates import year_in
from p2v_stream.formats.fields.paper import author, paper
from p2v_stream.formats.fields.plain_text import one_line
from p2v_stream.formats.files.input_file import InputFile
from p2v_stream.formats.format import FileFormat
from p2v_stream.formats.raw_event import Fields, RawEvent
from p2v_stream.formats.syntax.blocks import read_blocks

_TITLE = re.compile(r"^[ \t]*#\*", re.MULTILINE)
_INDEX = re.compile(r"[ \t]*#index")
_MARK = re.compile(r"^[ \t]*#(index|year|conf(?=[A-Z ])|citation(?=[-\d])|arnetid|.)", re.MULTILINE)
_OTHER_MARKS = {"year": "t", "conf": "c"}


def _recognises(source: InputFile) -> bool:
    return bool(_TITLE.search(source.head)) and "#index" in source.head


def _convert(text: str) -> Iterator[Fields]:
    marked: defaultdict[str, list[str]] = defaultdict(list)
    _, *parts = _MARK.split(text)
    for mark, value in zip(parts[::2], parts[1::2], strict=True):
        marked[_OTHER_MARKS.get(mark, mark)].append(one_line(value))
    if len(marked["index"]) != 1:
        raise InvalidEvent(f"a paper has one #index line, not {len(marked['index'])}")
    names = "".join(marked["@"])
    yield paper(
        marked["index"][0],
        title=marked["*"][0],
        abstract=" ".join(marked["!"]),
        authors=list(filter(None, map(author, names.split(";" if ";" in names else ",")))),
        published=year_in("".join(marked["t"])),
        written_date="".join(marked["t"]),
        venue="".join(marked["c"]),
        references=marked["%"],
    )


def _read(source: InputFile) -> Iterator[RawEvent]:
    """A paper starts with its title, or with its id where the file's first one does."""
    index_first = source.head.find("#index") < source.head.find("#*")
    return read_blocks(source, _INDEX.match if index_first else _TITLE.match, _convert)


FORMAT = FileFormat("aminer", (), _recognises, _read)
