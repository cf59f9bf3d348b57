"""The fields of a work that is known only by a written reference, as far as they can be told."""

import re
from typing import Any

from p2v_stream.events.matching.pieces import YEARS
from p2v_stream.events.matching.reference import LONGEST_REFERENCE, Reference
from p2v_stream.events.patterns import lazy

_PARTICLE = r"(?:d[aeiou]\w?|v[ao]n|l[ae]|te[nr]|[ey]|[ae]l|bin)"
_WORD = r"(?:(?:[dl]['’]|[ae]l-)?\p{Lu}[\p{L}\p{M}'’-]+)"
_FAMILY = rf"(?P<family>(?:(?:{_PARTICLE}|{_WORD}) ){{0,3}}?{_WORD})"
_DOTTED = r"\p{Lu}(?:-\p{L})?\.(?:[ -]?\p{Lu}\.){0,3}"
_BETWEEN = r"(?:[,;]? (?:and|&) |[,;] )"
# A list keeps to one of these: "Lee A.B." or "Lee, A. B.", "Lee AB", "A. B. Lee", "Ann Lee".
_NAME_STYLES = [
    lazy(rf"{_FAMILY},? (?P<given>{_DOTTED})(?:{_BETWEEN}|:? |(?=,))"),
    lazy(
        rf"{_FAMILY} (?P<given>\p{{Lu}}(?:-?\p{{Lu}}){{0,3}})(?:{_BETWEEN}|[.:],? | (?=\(|et al))"
    ),
    lazy(rf"(?P<given>{_DOTTED}) ?{_FAMILY}(?:{_BETWEEN}|[.:] | (?=\(|et al))"),
    lazy(rf"(?P<given>{_WORD}(?: {_DOTTED})?) {_FAMILY}(?=[^.]*\. {YEARS})(?:{_BETWEEN}|\. )"),
]
_OTHERS = lazy(r"[Ee]t al\b[.,: ]*")
_LABEL = lazy(r"^\[?\d{1,3}[\].)] *")
_ADDRESS = lazy(r"[,.]? (?:https?://|(?i:doi\b|pmid)|10\.\d{4,}/|arXiv:|Retrieved|Available).*")
_YEAR_BEFORE_PAGES = lazy(rf"(?<=\d) \({YEARS}\): ?")  # as in Chicago's style
_YEAR = lazy(rf"\({YEARS}[a-z]?(?:, [A-Z][a-z]+[ \d]*)?\)|^{YEARS}[a-z]?(?=[.,] )")
_LAST_YEAR = lazy(rf"[.,;] (?:[A-Z][a-z]{{2}}\. )?{YEARS}(?: [A-Z][a-z]{{2}}[ \d]*)?(?:;|\W*$)")
_PAGES = r"[A-Za-z]{0,2}\d+(?:[-–][A-Za-z]{0,2}\d+)?"
_PLACE = lazy(  # all that follows the venue
    r"(?:[,.]? (?:[Vv]ol\. ?)?(?P<volume>\d+)"
    r"(?: ?\((?P<issue>[^()]{1,20})\)|, (?:[Nn]o\. ?)?(?P<issue>[\d–-]+)(?=, pp?\.))?)?"
    rf"(?:, (?:pp?\.|pages) ?(?P<pages>{_PAGES})|(?(volume)[,:] ?(?P<last>{_PAGES})|(?!)))?"
    r"(?(volume)(?:, [^,]{0,12}\d[^,]{0,6})?)[ ,.]*$"
)
_QUOTED = lazy(r"[“\"](.+?)[,.]?[”\"][,.]? ?(.*)")
_SENTENCE_END = lazy(r"\. |(?<=[?!]) ")
_TERSE = lazy(rf"(?:(?P<author>[^,]+), )?{YEARS}, (?P<source>.*?)(?:, (?:V|P|ARTN |DOI )\S*\d.*)?")
_TERSE_NAME = lazy(rf"{_FAMILY} (?P<given>(?:\p{{Lu}}\.?[ -]?){{1,4}}|{_WORD}(?: \p{{Lu}}\.?)*)")


def fields_of(text: str) -> dict[str, Any]:
    """As a paper's record has them. What is unclear stays in the title.

    >>> found = fields_of("Beta AC, Delta G. Moss on walls. J Walls. 2019;3(1):12-9.")
    >>> found["authors"][0]["name"], found["title"], found["venue"], found["pages"]
    ('A. C. Beta', 'Moss on walls', 'J Walls', '12-9')
    """
    cited, text = Reference(text), " ".join(text[:LONGEST_REFERENCE].split())
    if cited.is_terse and (terse := _TERSE.fullmatch(text)):
        fields: dict[str, Any] = {"volume": cited.volume, "pages": cited.page}
        if (author := terse["author"]) and not author.startswith("["):  # "[Anonymous]"
            name = _TERSE_NAME.fullmatch(author)
            fields["authors"] = [_person(name) if name else {"name": author, "literal": author}]
        fields["venue" if cited.volume or cited.page else "title"] = terse["source"]
    else:
        text = _YEAR_BEFORE_PAGES.sub(", pp. ", _ADDRESS.sub("", text))
        fields = _in_full(_LABEL.sub("", text))
        fields["pages"] = (fields["pages"] or "").replace("–", "-")
    if cited.years:
        fields["published"] = str(cited.years[0])
    return {name: value for name, value in fields.items() if value}


def _in_full(text: str) -> dict[str, Any]:
    authors, rest = max((_names(style, text) for style in _NAME_STYLES), key=lambda x: len(x[0]))
    others = _OTHERS.match(rest)
    rest = rest[others.end() if others else 0 :].lstrip(" ,")
    year = _YEAR.search(rest) or _LAST_YEAR.search(rest)
    before, after = (rest[: year.start()], rest[year.end() :]) if year else (rest, "")
    # Scopus parts the title from the venue by a comma, or by the year where that is not last.
    is_listed = before.endswith(", ") and not after.strip(" .")
    before, after = before.strip(" ,"), after.strip(" ,.")
    title, rest = (before, after) if before and after[:1].isalpha() else ("", f"{before} {after}")
    place = _PLACE.search(rest := rest.split(". , ")[0].strip())
    assert place  # as all its parts are optional
    rest, fields = rest[: place.start()], place.groupdict()
    fields["issue" if is_listed else "pages"] = (
        fields.pop("last") or fields["issue" if is_listed else "pages"]
    )
    if not title:
        title, rest = _title_and_venue(rest, is_listed, bool(fields["volume"] or fields["pages"]))
    names = {"authors": authors, "authors_truncated": bool(others)}
    return fields | names | {"title": title.rstrip("."), "venue": re.sub("^In:? ", "", rest)}


def _title_and_venue(text: str, is_listed: bool, has_venue: bool) -> tuple[str, str]:
    if quoted := _QUOTED.fullmatch(text) if not is_listed else None:
        return quoted[1], quoted[2]
    if not has_venue:
        return text, ""
    if is_listed or not _SENTENCE_END.search(text):
        title, _, venue = text.rpartition(", ")
        return title, venue
    title, venue = _SENTENCE_END.split(text, maxsplit=1)
    is_shortened = len(title.split()) < 3 and len(title) < 10  # as "Phys. Rev." is
    return ("", text) if is_shortened else (title, venue)


def _names(style: Any, text: str) -> tuple[list[dict[str, str]], str]:
    """Those that the text starts with, and what follows them."""
    names = []
    while name := style.match(text):
        names.append(_person(name))
        text = text[name.end() :]
        if not name[0].endswith((", ", "; ", "and ", "& ")):  # so it is the last
            break
    return names, text


def _person(name: Any) -> dict[str, str]:
    family, given = name["family"], name["given"].strip()
    if given.isupper():
        given = re.sub(r"(\w)\.? ?", r"\1. ", given).replace(" -", "-").strip()
    return {"name": f"{given} {family}", "family": family, "given": given}
