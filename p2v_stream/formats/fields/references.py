"""Lists of references that are written out, as databases export them."""

import re

from p2v_stream.events.patterns import lazy
from p2v_stream.formats.fields.plain_text import one_line

_SEMICOLON = re.compile(r";(?:\s+|$)")
_ONLY_NAME = lazy(
    r"[\p{L}'’ -]+,? (?:\p{Lu}\.[ -]*)+(?:Jr\.)?|(?:\p{Lu}\.[ -]*)+[\p{L}'’ -]+|et al\."
    r"|[\p{L}'’-]+(?: [\p{L}'’-]+){0,2}, \p{Lu}[\p{L}-]+(?: \p{Lu}[\p{L}.-]*){0,2}"
)
_ENDS_IN_YEAR = re.compile(r"\b[12]\d{3}(?: \w{3}(?: \d\d?)?)?$")
_HAS_YEAR_OR_LINK = re.compile(r"\b[12]\d{3}|https?:|\b10\.\d+/")
_STARTS_AS_NAME = lazy(r"(?:\p{Ll}+[ '’-]*){1,3}\p{Lu}\S*(?: \p{Lu}\S*)? \p{Lu}")
_NUMBERED = re.compile(r"^(?:\[\d{1,4}\]|\d{1,3}[.)])\s+")
_NEXT_NUMBER = lazy(r"(?<=[.;)\d]) +(\[\d+\] |\d+\. (?=\p{Lu}))")
_DIMENSIONS = re.compile(r"\[([^|]*)\]\|\[[^|]*\]\|(.*?)(?=;\s*\[[^|]*\]\||$)", re.DOTALL)


def references_in(text: str) -> list[str]:
    """One to a line, or else parted by semicolons or bars.

    >>> references_in("Beta A.; Delta G., Moss; a guide, (2019); Zeta E. Walls 2001; 3: 1-9.")
    ['Beta A.; Delta G., Moss; a guide, (2019)', 'Zeta E. Walls 2001; 3: 1-9.']
    """
    if "]|[" in text and (listed := _DIMENSIONS.findall(text)):
        return [_from_dimensions(authors, rest.split("|")) for authors, rest in listed]
    if "\n" not in text.strip() and len(numbered := _between_numbers(text.strip())) > 1:
        return [one_line(one).rstrip(";") for one in numbered]
    lines = [line.strip() for line in text.splitlines() if line.strip()]
    semicolons = sum(len(_SEMICOLON.findall(line)) for line in lines)
    # With as many dates as lines, the lines are not one list that an editor has wrapped.
    dated = sum(bool(_HAS_YEAR_OR_LINK.search(line)) for line in lines)
    if len(lines) > 1 and (not semicolons or (dated == len(lines) and ");" not in text)):
        found = [line.rstrip(";") for line in lines]
    elif "|" in text and text.count("|") >= semicolons:
        found = text.split("|")
    else:
        found = _between_semicolons(" ".join(lines))
    return list(filter(None, (_NUMBERED.sub("", one_line(one)) for one in found)))


def written_out(**parts: object) -> str:
    """A reference from its parts, in the style of Scopus.

    >>> written_out(authors="Beta A.", title="Moss", volume=3, page="1-9", year=2019)
    'Beta A., Moss, 3, pp. 1-9, (2019)'
    """
    forms = {"page": "pp. {}", "year": "({})"}
    order = ("authors", "title", "venue", "volume", "page", "year")
    given = (forms.get(name, "{}").format(parts[name]) for name in order if parts.get(name))
    return one_line(", ".join(given))


def _between_numbers(text: str) -> list[str]:
    """
    >>> _between_numbers("1. Beta A. Moss 2. edn. 2001. 2. Delta G. Walls 3. 1999.")
    ['Beta A. Moss 2. edn. 2001.', 'Delta G. Walls 3. 1999.']
    """
    form = next((form for form in ("[{}] ", "{}. ") if text.startswith(form.format(1))), None)
    if not form:
        return []
    found: list[str] = []
    start = len(form.format(1))
    for number in _NEXT_NUMBER.finditer(text):
        if number[1] == form.format(len(found) + 2):
            found.append(text[start : number.start()])
            start = number.end()
    return [*found, text[start:]]


def _between_semicolons(text: str) -> list[str]:
    found: list[list[str]] = []
    for piece in filter(None, map(str.strip, _SEMICOLON.split(text))):
        if found and _goes_on(found[-1][-1], piece):
            found[-1].append(piece)
        else:
            found.append([piece])
    return ["; ".join(pieces) for pieces in found]


def _goes_on(before: str, piece: str) -> bool:
    """Whether the semicolon stands between authors, inside a title, or before a volume."""
    if len(before) < 60 and _ONLY_NAME.fullmatch(before):
        return True
    if piece[0].isdigit():
        return bool(_ENDS_IN_YEAR.search(before[-20:])) and not piece.startswith("10.")
    is_clause = piece[0].islower() and not _STARTS_AS_NAME.match(piece[:60])
    return is_clause and not _HAS_YEAR_OR_LINK.search(before)


def _from_dimensions(authors: str, parts: list[str]) -> str:
    """Its order is source, year, volume, issue, pages, DOI, its own id and a count."""
    *source, year, volume, _, page, doi, own_id, _ = [""] * (8 - len(parts)) + parts
    if len(parts) < 8:
        return one_line(" ".join([authors, *parts]))
    text = written_out(authors=authors, venue="|".join(source), volume=volume, page=page, year=year)
    return ", ".join(filter(None, [text, doi, own_id]))
