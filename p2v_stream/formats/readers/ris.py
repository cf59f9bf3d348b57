"""RIS, as reference managers and databases export it."""

import re
from collections.abc import Iterator
from contextlib import suppress

from p2v_stream.events.schema import InvalidEvent
from p2v_stream.formats.blocks import read_blocks
from p2v_stream.formats.dates import date_of, year_in
from p2v_stream.formats.fields import identified
from p2v_stream.formats.format import FileFormat
from p2v_stream.formats.found import Fields, Found
from p2v_stream.formats.people import given_first
from p2v_stream.formats.prose import without_markup
from p2v_stream.formats.public_ids import doi_in, linked_id
from p2v_stream.formats.source import Source

_TAG = re.compile(r"^[ \t]*([A-Z][A-Z0-9])[ \t\xa0]{1,2}[-–](?:[ \t\xa0]|$)", re.MULTILINE)
_START = re.compile(r"^[ \t]*TY[ \t\xa0]{1,2}[-–]", re.MULTILINE)
_TITLES, _ABSTRACTS, _DATES = ("TI", "T1", "CT", "BT"), ("AB", "N2"), ("DA", "PY", "Y1")
_VENUES = ("T2", "JF", "JO", "JA", "J2")
_LISTS = ["AU", "A1", "UR"]
_TAGS = {tag: tag for tag in ("TY", "DO", *_TITLES, *_ABSTRACTS, *_DATES, *_VENUES, *_LISTS)}


def _convert(text: str) -> Iterator[Fields]:
    import rispy

    tidy = _TAG.sub(r"\1  - ", text)
    if not (records := rispy.loads(tidy, mapping=_TAGS, list_tags=_LISTS, skip_unknown_tags=True)):
        raise InvalidEvent("the record does not end with an ER line")
    record = records[0]

    def first(tags: tuple[str, ...]) -> str:
        return without_markup(next(filter(None, map(record.get, tags)), ""))

    linked = next(filter(None, map(linked_id, record.get("UR", []))), None)
    yield identified(
        [doi_in(record.get("DO")) or linked],
        [given_first(name) for name in record.get("AU") or record.get("A1", []) if name],
        title=first(_TITLES),
        abstract=first(_ABSTRACTS),
        published=_date([record.get(tag, "") for tag in _DATES]),
        venue=first(_VENUES),
    )


def _date(texts: list[str]) -> str | None:
    """The most precise of the dates. RIS writes 2019/09/06/other, and leaves out any part."""
    year = next(filter(None, map(year_in, reversed(texts))), None)
    dates = [year]
    for text in texts:
        with suppress(InvalidEvent):
            dates.append(date_of("/".join(text.split("/")[:3]).rstrip("/"), year))
    return max((d for d in dates if d and d.startswith(year or "")), key=len, default=None)


def _read(source: Source) -> Iterator[Found]:
    return read_blocks(source, _START.match, _convert)


FORMAT = FileFormat("ris", (".ris",), lambda source: bool(_START.search(source.head)), _read)
