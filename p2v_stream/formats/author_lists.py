"""Authors' names, from the ways in which people and reference managers list them."""

import regex

from p2v_stream.events.patterns import lazy
from p2v_stream.formats.plain_text import without_markup

LONGEST_NAME = 500  # characters; a longer one is kept as it is

_INITIALS = r"(?:\p{Lu}\.[ -]*)+"
_ONLY_INITIALS = lazy(rf"{_INITIALS}\p{{Lu}}?|\p{{Lu}}{{1,3}}|\p{{Lu}}(?:[ -]\p{{Lu}})+")
_HAS_INITIAL = lazy(r"(?<![\p{L}'’])\p{Lu}(?:\.|(?![\p{L}\p{M}'’-]))")
_MIDDLE_INITIAL = lazy(rf"\p{{Lu}}\p{{Ll}}+ {_INITIALS}\p{{Lu}}\p{{Ll}}+")
_SURNAME_FIRST = lazy(
    rf"(?P<surname>[^.]+?\p{{Ll}})(?: (?P<suffix>[JS]r\.))? (?P<initials>{_INITIALS})"
)
_INITIALS_FIRST = lazy(rf"{_INITIALS}\w+")
_SUFFIXES = r"Jr|Sr|2nd|3rd|4th"
_SUFFIX = lazy(rf"(?:{_SUFFIXES})\.?|II|III|IV")
_UNDOTTED = lazy(
    rf"(?<=\p{{Ll}} )(?!I[IV]+\b)(\p{{Lu}}{{1,4}})(?: ({_SUFFIXES}))?(?=[,;]|\.?$)(\.?)"
)
_MEDLINE = lazy(rf"(?P<name>.+?)(?: (?P<initials>\p{{Lu}}{{1,5}}))??(?: (?P<suffix>{_SUFFIXES}))?")
_NO_VOWEL = lazy(r"(?!NG)[^AEIOUY]+")
_AND = lazy(r",? (?:and|AND|&) ")
_ET_AL = lazy(r",? (?=et al\.?$)")
_STRONG = lazy(r"[;|\n\uff1b、]| [·•/] ")
_ORGANISATION = lazy(
    r"(?i)\b(?:group|consortium|collaborat\w+|investigators|committee|organi[sz]ation|association"
    r"|society|institutes?|universit\w+|network|department|ministry|administration|agency|council"
    r"|cent(?:er|re)s?|team|commission|academy|foundation|office|college|initiative|inc|ltd)\b"
)
# Scopus's numbers, affiliations, roles, addresses, and the marks of footnotes.
_ASIDE = lazy(
    rf" ?\((?:[\d -]{{6,}}X?|[Ee]ds?\.?|[^()]*(?:[,;@]|{_ORGANISATION.pattern[4:]})[^()]*)\)"
    r"| ?<[^<>]*@[^<>]*>|(?<=\p{Ll}{2})(?:\d(?:,\d)*[*†‡]*|[*†‡]+)(?=,|;|$| and )|, ?null\b",
    regex.IGNORECASE,
)
_DEGREE = r"Ph\.? ?D|MSc|MPH|MBBS|PharmD|DPhil|FRCP"
_GROUP = lazy(r"(?i)^the |\b(?:group|consortium|collaborat\w+|investigators)\b")
_GAP = lazy(r",? ?(?:…|\.\.\.),? ?(?:& )?")
# EndNote parts names with two slashes, or with a line end that a spreadsheet loses.
_JOINT = lazy(r"//|(?<=, (?:\p{Lu}\.[ -]?){0,3}\p{Lu}\.)(?=\p{Lu}\p{Ll}+, )")
_HAS_DEGREE = lazy(rf"\b(?:{_DEGREE})\b")
_DEGREES = lazy(rf",? (?:{_DEGREE}|M\.?D|RN|MS)\.?(?=[,;]|$)")
_RUN_TOGETHER = lazy(
    r"(?<=\p{Ll}\p{M}*\.?)(?<!\b(?:Mc|Mac|Fitz))(?=\p{Lu})|(?<=[\p{Lu}\p{Han}])(?=\p{Lu}\p{Ll})"
)
_PREFIXES = (" De", " Di", " La", " Le", " Van", " Del", " Da")


def given_first(name: str) -> str:
    """
    >>> [given_first(n) for n in ("van Beta, A.", "Beta, Alpha, Jr.", "Beta A.-C.", "Alpha Beta")]
    ['A. van Beta', 'Alpha Beta Jr.', 'A.-C. Beta', 'Alpha Beta']
    """
    if len(name) > LONGEST_NAME:
        return name.strip()
    if _is_organisation(name):
        name = " ".join(name.split()).strip(", ")
        return name if regex.search(r"(?:Inc|Ltd|\..*)\.$", name) else name.removesuffix(".")
    parts = _parts(_ASIDE.sub("", name))
    suffixes = [part for part in parts[1:] if _SUFFIX.fullmatch(part)]
    parts = [part for part in parts if part not in suffixes]
    if len(parts) == 3 and _ONLY_INITIALS.fullmatch(parts[2]) and " " not in parts[1]:
        parts[1:] = [" ".join(parts[1:])]
    if len(parts) == 1 and (match := _SURNAME_FIRST.fullmatch(parts[0])):
        parts = [match["surname"], match["initials"]]
        suffixes += filter(None, [match["suffix"]])
    return " ".join([*reversed(parts), *suffixes]) if len(parts) <= 2 else name.strip()


def surname_first(name: str) -> tuple[str, str, str]:
    """The surname, the given names and any suffix. An organisation is all surname.

    >>> surname_first("Alpha C. van Beta Jr."), surname_first("The Moss Group")
    (('van Beta', 'Alpha C.', 'Jr.'), ('The Moss Group', '', ''))
    """
    words = given_first(_dotted(name)).split()
    if _is_organisation(name) or len(words) < 2 or any("," in word for word in words):
        return name, "", ""
    suffix = words.pop() if len(words) > 2 and _SUFFIX.fullmatch(words[-1]) else ""
    cut = next((at for at in range(1, len(words)) if words[at].islower()), len(words) - 1)
    return " ".join(words[cut:]), " ".join(words[:cut]), suffix


def names_in(cell: str) -> list[str]:
    """The people of a list.

    >>> names_in("Beta, Alpha; Delta, G."), names_in("Beta, A., Delta, G. & Zeta, E.")
    (['Alpha Beta', 'G. Delta'], ['A. Beta', 'G. Delta', 'E. Zeta'])
    >>> names_in("Alpha Beta, Gamma Delta"), names_in("Beta, Alpha C.")
    (['Alpha Beta', 'Gamma Delta'], ['Alpha C. Beta'])
    """
    listed, *et_al = _ET_AL.split(_dotted(_tidied(cell)))
    if _STRONG.search(listed):
        pieces = (
            piece.strip().removeprefix("and ").removeprefix("& ") for piece in _STRONG.split(listed)
        )
        return [name for piece in pieces for name in _one_or_more(piece)] + et_al
    if _is_organisation(listed):
        return _one_or_more(listed) + et_al
    return list(map(given_first, _loosely_parted(listed))) + et_al


def names_on_line(line: str) -> list[str]:
    """What should be one name is taken for a list only where it cannot be one.

    >>> names_on_line("Alpha C. Beta, Gamma Delta"), names_on_line("Beta Delta, Alpha Gamma")
    (['Alpha C. Beta', 'Gamma Delta'], ['Alpha Gamma Beta Delta'])
    """
    if ";" in (line := _tidied(line)):
        return names_in(line)
    listed, *et_al = _ET_AL.split(_dotted(line))
    return _one_or_more(listed) + et_al


def from_medline(name: str) -> str:
    """
    >>> from_medline("van Beta AE Jr"), from_medline("Beta, Alpha E 3rd")
    ('A.E. van Beta Jr', 'Alpha E Beta 3rd')
    """
    parts = _MEDLINE.fullmatch(name)
    assert parts
    if "," in name or not parts["initials"]:
        written = " ".join(filter(None, [parts["name"], parts["initials"]]))
    else:
        written = f"{parts['name']}, {'.'.join(parts['initials'])}."
    return " ".join(filter(None, [given_first(written), parts["suffix"]]))


def run_together(cell: str) -> list[str]:
    """Springer puts nothing between names. A list that shows no joints is left out.

    >>> run_together("DeHao BetaGamma McDeltaEta DeZetaIota KAPPAMu Nu")
    ['DeHao Beta', 'Gamma McDelta', 'Eta DeZeta', 'Iota KAPPA', 'Mu Nu']
    """
    pieces = _RUN_TOGETHER.split(" ".join(cell.split()))
    names: list[str] = []
    for number, piece in enumerate(pieces, 1):
        is_surname = " " not in piece and names and names[-1].endswith(_PREFIXES)
        if names and (
            " " not in names[-1] or is_surname or (" " not in piece and number == len(pieces))
        ):
            names[-1] += piece
        else:
            names.append(piece)
    is_unclear = any(name.isupper() and len(name.split()) > 3 for name in names)
    return [] if is_unclear else list(filter(None, names))


def _one_or_more(text: str) -> list[str]:
    names = _loosely_parted(text)
    if len(names) < 2:
        return [given_first(text)] if names else []
    people = [name for name in names if not _is_organisation(name)]
    if len(people) < len(names):  # an organisation's own name may hold commas and "and"
        starts_with_person = people[:1] == names[:1] and " " in names[0]
        starts_with_person &= len(people) > 1 or bool(_GROUP.search(names[-1]))
        is_list = starts_with_person or bool(people and all(map(_HAS_INITIAL.search, people)))
    else:
        is_list = all(" " in name or "," in name for name in names) and bool(
            len(names) > 2
            or _AND.search(text)
            or "," in names[0]
            or _HAS_INITIAL.search(names[0])
            or _MIDDLE_INITIAL.fullmatch(names[1])
        )
    return list(map(given_first, names if is_list else [text]))


def _is_organisation(name: str) -> bool:
    """A person may be called Center or Council, but not in several words and with no initial."""
    if not _ORGANISATION.search(name := name[:LONGEST_NAME]):
        return False
    first = _ASIDE.sub("", name).partition(",")[0].strip()
    is_person = _SURNAME_FIRST.fullmatch(first) or _INITIALS_FIRST.fullmatch(first)
    return " " in first and not is_person and bool(_ORGANISATION.search(first))


def _tidied(text: str) -> str:
    """MD may be initials, so it goes only beside a degree that cannot be."""
    if "&" in text or "</" in text:  # an entity ends in a semicolon, which would part names
        text = "\n".join(map(without_markup, text.split("\n")))
    if _HAS_DEGREE.search(text):
        text = _DEGREES.sub("", text)
    if "…" in text or "..." in text:  # names are left out
        text = _GAP.sub(", ", text).strip(", ") + " et al."
    return _JOINT.sub("; ", _ASIDE.sub("", text)).strip()


def _dotted(cell: str) -> str:
    """PubMed's "Beta AC, Delta G." gets its dots. "Wei LI" does not, as that may be a surname."""
    runs = [(run, end) for run, _, end in _UNDOTTED.findall(cell) if len(run) < 4]
    if not any(end or len(run) == 1 or _NO_VOWEL.fullmatch(run) for run, end in runs):
        return cell
    return _UNDOTTED.sub(lambda run: ".".join([*run[1], f", {run[2]}" if run[2] else ""]), cell)


def _loosely_parted(text: str) -> list[str]:
    return [name for run in _AND.split(text) for name in _between_commas(run)]


def _between_commas(run: str) -> list[str]:
    """A comma may part two people, or one person's surname and given names."""
    parts: list[str] = []
    for part in _parts(run):
        if parts and _SUFFIX.fullmatch(part):
            parts[-1] += f", {part}"
        else:
            parts.append(part)
    groups = [parts.pop()] if len(parts) > 1 and _is_organisation(parts[-1]) else []
    pairs = list(zip(parts[::2], parts[1::2], strict=False))
    if len(parts) % 2 == 0 and all(_is_one_person(*pair) for pair in pairs):
        return [", ".join(pair) for pair in pairs] + groups
    if len(parts) > 2 and " " not in parts[0] and all(" " in part for part in parts[2:]):
        parts[:2] = [", ".join(parts[:2])]  # the Chicago style turns only the first name round
    return parts + groups


def _is_one_person(surname: str, given: str) -> bool:
    surname, given = _parts(surname)[0], _parts(given)[0]
    if _ONLY_INITIALS.fullmatch(given):
        return True
    if _SURNAME_FIRST.fullmatch(surname) or (" " in surname and _HAS_INITIAL.search(surname)):
        return False
    is_short = " " not in surname or " " not in given
    return is_short or surname[0].islower() or bool(_SURNAME_FIRST.fullmatch(given))


def _parts(text: str) -> list[str]:
    return [" ".join(part.split()) for part in text.split(",") if part.strip()]
