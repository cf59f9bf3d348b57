"""Dates as people and spreadsheets spell them, kept to the precision that they were given in."""

import datetime
import re
from contextlib import suppress

from p2v_stream.events.schema import InvalidEvent

_YEAR = re.compile(r"(?<!\d)[12]\d{3}(?!\d)")
_WHOLE_YEAR = re.compile(r"([12])[,. '\xa0\u202f]?(\d{3})(?:[.,]0+)?")
_ROUGH_YEAR = re.compile(r"\W*[12]\d{3}(?:\W+[12]\d{3})?\W*")
_TIME = r"(?:[T ,].*)?"
_YEAR_FIRST = re.compile(rf"(\d{{4}})[-/.年] ?(\d\d?)月?(?:[-/.月] ?(\d\d?)日?\.?{_TIME})?")
_YEAR_LAST = re.compile(rf"(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{{4}}|\d\d){_TIME}")
_MONTH_AND_YEAR = re.compile(r"(\d\d?)[-/.](\d{4})")
_NAMED_MONTH_AND_YEAR = re.compile(r"([A-Za-z]{3})-(\d\d)")  # how Excel shows 2019-09
_COMPACT = re.compile(r"([12]\d{3})([01]\d)([0-3]\d)")
_SERIAL = re.compile(r"(\d{5})(?:[.,]\d+)?")
_SERIAL_ZERO = datetime.date(1899, 12, 30)


def year_in(text: str) -> str | None:
    if match := _WHOLE_YEAR.fullmatch(text):
        return match[1] + match[2]
    return match[0] if (match := _YEAR.search(text)) else None


def shows_day_first(text: str) -> bool | None:
    """What a date proves about the order in its column, if anything."""
    if (match := _YEAR_LAST.fullmatch(text)) and (int(match[1]) > 12) != (int(match[3]) > 12):
        return int(match[1]) > 12
    return None


def is_ambiguous(text: str) -> bool:
    """With dots, the day comes first wherever dates are written so."""
    match = _YEAR_LAST.fullmatch(text)
    if not match or match[2] == ".":
        return False
    return int(match[1]) != int(match[3]) and max(int(match[1]), int(match[3])) <= 12


def date_of(text: str, year: str | None = None, day_first: bool | None = None) -> str | None:
    """`year` completes a date that has none, and stands in for one that cannot be read.

    >>> date_of("6 September 2019"), date_of("Sep-19"), date_of("SEP 6", "2019"), date_of("n.d.")
    ('2019-09-06', '2019-09', '2019-09-06', None)
    """
    if day_first is None and is_ambiguous(text):
        raise InvalidEvent(f"{text} may have its day or its month first")
    with suppress(ValueError, OverflowError):
        parts = _numeric(text, day_first) or _worded(text, year)
        datetime.date(*[*parts, 1, 1][:3])
        return "-".join([f"{parts[0]:04}", *(f"{part:02}" for part in parts[1:])])
    if year or not re.search("[1-9]", text):
        return year
    if (re.search(r"[^\W\d]", text) or _ROUGH_YEAR.fullmatch(text)) and (named := year_in(text)):
        return named  # as in "Spring 2019", "[2019?]" and "2019-2020"
    raise InvalidEvent(f"{text[:40]!r} is not a date")


def loose_date(text: str, year: str | None) -> str | None:
    """For formats whose dates are free text, in which "2019 Mar-Apr" is no fault."""
    with suppress(InvalidEvent):
        date = date_of(text.strip(), year)
        if date and date.startswith(year or ""):
            return date
    return year


def _numeric(text: str, day_first: bool | None) -> list[int]:
    if match := _WHOLE_YEAR.fullmatch(text):
        return [int(match[1] + match[2])]
    if match := _YEAR_FIRST.fullmatch(text) or _COMPACT.fullmatch(text):
        parts = [int(part or 0) for part in match.groups()]
        return parts[: [*parts, 0].index(0, 1)]  # Zotero writes 2019-00-00 for a year
    if match := _YEAR_LAST.fullmatch(text):
        if day_first is None or match[2] == ".":
            day_first = shows_day_first(text) is not False
        day, month = (match[1], match[3]) if day_first else (match[3], match[1])
        return [_full_year(match[4]), int(month), int(day)]
    if match := _MONTH_AND_YEAR.fullmatch(text):
        return [int(match[2]), int(match[1])]
    if match := _SERIAL.fullmatch(text):
        date = _SERIAL_ZERO + datetime.timedelta(int(match[1]))
        return [date.year, date.month, date.day]
    return []


def _worded(text: str, year: str | None) -> list[int]:
    from dateutil.parser import parse

    if not re.search("[A-Za-z]{3}", text) or len(text) > 60:
        raise ValueError(text)
    if (match := _NAMED_MONTH_AND_YEAR.fullmatch(text)) and (not year or year.endswith(match[2])):
        text = f"{match[1]} {year or _full_year(match[2])}"
    # The parser fills gaps from a default, so what two defaults agree on was in the text.
    defaults = (int(year or 4), 1, 1), (int(year or 8), 3, 2)
    one, other = (
        parse(text, default=datetime.datetime(*default), ignoretz=True, dayfirst=True)
        for default in defaults
    )
    if one.year != other.year:
        raise ValueError(text)
    written = year_in(text) or str(one.year) == year
    parts = [one.year if written else _full_year(f"{one.year % 100:02}"), one.month, one.day]
    return parts[: 1 if one.month != other.month else 2 if one.day != other.day else 3]


def _full_year(digits: str) -> int:
    """Two digits stand for a year no later than the next."""
    latest = datetime.date.today().year + 1
    return int(digits) if len(digits) == 4 else latest - (latest - int(digits)) % 100
