"""Authors' names, from the ways in which people and reference managers list them."""

import regex

from p2v_stream.events.csl import UNSPACED
from p2v_stream.events.patterns import lazy
from p2v_stream.events.schema import ET_AL
from p2v_stream.formats.fields.paper import author, group, parted
from p2v_stream.formats.fields.plain_text import without_markup
from p2v_stream.formats.raw_event import Fields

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
    r"|cent(?:er|re)s?|team|commission|academy|foundation|office|college|initiative|inc|ltd"
    r"|labs|laborator\w+|corporation|company|project|bureau|federation|hospital|museum|alliance"
    r"|institut[o]?|universida?d\w*|minist[eèé]ri?[eou]m?|\w*gesellschaft|gmbh|llc|task force)\b"
)
# Scopus's numbers, affiliations, roles, addresses, the marks of footnotes, and years of life.
_ASIDE = lazy(
    rf" ?\((?:[\d -]{{6,}}X?|[Ee]ds?\.?|[^()]*(?:[,;@]|{_ORGANISATION.pattern[4:]})[^()]*)\)"
    r"| ?<[^<>]*@[^<>]*>|(?<=\p{Ll}{2})(?:\d(?:,\d)*[*†‡]*|[*†‡]+)(?=,|;|$| and )|, ?null\b"
    r"|, \d{4}-(?:\d{4})?\.?(?=;|$)",
    regex.IGNORECASE,
)
_DEGREE = r"Ph\.? ?D|MSc|MPH|MBBS|PharmD|DPhil|FRCP"
_GROUP = lazy(r"(?i)^the |\b(?:group|consortium|collaborat\w+|investigators)\b")
_GAP = lazy(r",? ?(?:…|\.\.\.),? ?(?:& )?")
# EndNote parts names with two slashes, or with a line end that a spreadsheet loses.
_JOINT = lazy(r"//|(?<=, (?:\p{Lu}\.[ -]?){0,3}\p{Lu}\.)(?=\p{Lu}\p{Ll}+, )")
# Scopus puts nothing between editors, as in "Beta A.Delta G.H."
_AFTER_INITIALS = lazy(r"(?<=\p{Ll} (?:\p{Lu}\.-?){1,4})(?=\p{L}[\p{Ll}'’])")
_HAS_DEGREE = lazy(rf"\b(?:{_DEGREE})\b")
_DEGREES = lazy(rf",? (?:{_DEGREE}|M\.?D|RN|MS)\.?(?=[,;]|$)")
_RUN_TOGETHER = lazy(
    r"(?<=\p{Ll}\p{M}*\.?)(?<!\b(?:Mc|Mac|Fitz))(?=\p{Lu})|(?<=[\p{Lu}\p{Han}])(?=\p{Lu}\p{Ll})"
)
# Since 2025, Scopus puts a person's initials before the whole name.
_INITIALS_AHEAD = lazy(rf"(?<=^|; ){_INITIALS}(?:\p{{Lu}})?, (?=[^,;]+, [^,;]+(?:;|$))")
_BETWEEN_UNSPACED = lazy(r"[,\uff0c\s]+")
_CHINESE_AND_KOREAN_SURNAMES = frozenset(
    "王李张張刘劉陈陳杨楊黄黃赵趙吴吳周徐孙孫马馬朱胡郭何高林罗羅郑鄭梁谢謝宋唐许許韩韓冯邓曹彭曾肖田"
    "董袁潘于蒋蔡余杜叶程苏魏吕丁任沈姚卢姜崔钟谭陆汪范金石廖贾夏韦付方白邹孟熊秦邱江尹薛闫段雷侯龙史"
    "陶黎贺顾毛郝龚邵万钱严武戴莫孔向汤김이박최정강조윤장임한오서신권황안송"
)
_CAPITAL_PARTICLES = frozenset({"Da", "De", "Del", "Della", "Di", "Dos", "El", "La", "Van", "Von"})
_PREFIXES = (" De", " Di", " La", " Le", " Van", " Del", " Da")


def person(name: str) -> Fields:
    """One name, with its parts if the way that it is written shows them.

    >>> person("van Beta, A."), person("Alpha Beta")
    ({'name': 'A. van Beta', 'family': 'van Beta', 'given': 'A.'}, {'name': 'Alpha Beta'})
    >>> [person(name)["name"] for name in ("Beta, Alpha, Jr.", "Beta A.-C.")]
    ['Alpha Beta Jr.', 'A.-C. Beta']
    """
    if len(name) > LONGEST_NAME:
        return author(name)
    if _is_organisation(name):
        name = " ".join(name.split()).strip(", ")
        return group(name if regex.search(r"(?:Inc|Ltd|\..*)\.$", name) else name.removesuffix("."))
    parts = _parts(_ASIDE.sub("", name))
    suffixes = [part for part in parts[1:] if _SUFFIX.fullmatch(part)]
    parts = [part for part in parts if part not in suffixes]
    if len(parts) == 3 and _ONLY_INITIALS.fullmatch(parts[2]) and " " not in parts[1]:
        parts[1:] = [" ".join(parts[1:])]
    if len(parts) == 1 and (match := _SURNAME_FIRST.fullmatch(parts[0])):
        parts = [match["surname"], match["initials"]]
        suffixes += filter(None, [match["suffix"]])
    if len(parts) != 2:
        return author(" ".join([*parts, *suffixes]) if len(parts) < 2 else name)
    given, _, last = parts[1].rpartition(" ")
    if given and not suffixes and _SUFFIX.fullmatch(last) and last[0] != "I":  # or else initials
        return parted(parts[0], given, last)
    return parted(parts[0], parts[1], " ".join(suffixes))


def with_parts(people: list[Fields]) -> list[Fields]:
    """Names as CSL has them. Their parts are guessed only where the source gave none.

    >>> with_parts([{"name": "Alpha C. van Beta Jr."}, {"name": "Moss Group"}])
    [{'family': 'van Beta', 'given': 'Alpha C.', 'suffix': 'Jr.'}, {'literal': 'Moss Group'}]
    """
    named = [one for one in people if one["name"]]
    listed = "; ".join(one["name"][:LONGEST_NAME] for one in named)
    is_turned = _dotted(listed) != listed
    found = []
    for one in named:
        if not (one.get("family") or one.get("literal")):
            one = _guessed(_dotted(one["name"]) if is_turned else one["name"])
        parts = ("literal",) if one.get("literal") else ("family", "given", "suffix")
        found.append({part: one[part] for part in parts if one.get(part)})
    return found


def _guessed(name: str) -> Fields:
    if "family" in (one := person(name)) or "literal" in one:
        return one
    words = one.get("name", name).split()
    if not words or name in ET_AL or "," in name or UNSPACED.search(name) or _AND.search(name):
        return {"literal": name}
    suffix = words.pop() if len(words) > 2 and _SUFFIX.fullmatch(words[-1]) else ""
    cut = next((at for at in range(1, len(words)) if _starts_surname(words, at)), len(words) - 1)
    return {"family": " ".join(words[cut:]), "given": " ".join(words[:cut]), "suffix": suffix}


def names_in(cell: str) -> list[Fields]:
    """The people of a list.

    >>> def names(cell):
    ...     return [one["name"] for one in names_in(cell)]
    >>> names("Beta, Alpha; Delta, G."), names("Beta, A., Delta, G. & Zeta, E.")
    (['Alpha Beta', 'G. Delta'], ['A. Beta', 'G. Delta', 'E. Zeta'])
    >>> names("Alpha Beta, Gamma Delta"), names("Beta, Alpha C.")
    (['Alpha Beta', 'Gamma Delta'], ['Alpha C. Beta'])
    """
    listed, *et_al = _ET_AL.split(_dotted(_tidied(cell)))
    if _STRONG.search(listed):
        pieces = (
            piece.strip().removeprefix("and ").removeprefix("& ") for piece in _STRONG.split(listed)
        )
        names = with_groups([name for piece in pieces for name in _one_or_more(piece)])
    elif _is_organisation(listed) or UNSPACED.match(listed):
        names = _one_or_more(listed)
    else:
        names = list(map(person, _loosely_parted(listed)))
    return list(filter(None, [*names, *map(author, et_al)]))


def names_on_line(line: str) -> list[Fields]:
    """What should be one name is taken for a list only where it cannot be one.

    >>> [len(names_on_line(n)) for n in ("Alpha C. Beta, Gamma Delta", "Beta Delta, Alpha Gamma")]
    [2, 1]
    """
    if regex.search("[;\uff1b、]", line := _tidied(line)):
        return names_in(line)
    listed, *et_al = _ET_AL.split(_dotted(line))
    return list(filter(None, [*_one_or_more(listed), *map(author, et_al)]))


def marked_group(line: str) -> Fields:
    """EndNote ends a group's name with a comma, or doubles the one that it has.

    >>> marked_group("Fern Works,")["literal"], marked_group("Elm,, Oak & Ash")["literal"]
    ('Fern Works', 'Elm, Oak & Ash')
    """
    is_marked = ",, " in line or (line.endswith(",") and line.count(",") == 1)
    is_person = _HAS_INITIAL.search(_dotted(line)) and not _is_organisation(line)
    return group(line.replace(",,", ",").strip(", ")) if is_marked and not is_person else {}


def with_groups(names: list[Fields]) -> list[Fields]:
    """Among names that the source has split, one that it has left whole is to stay whole."""
    whole = [one for one in names if len(one) == 1 and one["name"] not in ET_AL]
    if not whole or len(whole) > sum("family" in one for one in names):
        return names
    groups = {
        name for one in whole if " " in (name := one["name"]) and not _HAS_INITIAL.search(name)
    }
    return [group(one["name"]) if len(one) == 1 and one["name"] in groups else one for one in names]


def from_medline(name: str) -> Fields:
    """
    >>> from_medline("van Beta AE Jr")["name"], from_medline("Beta, Alpha E 3rd")["name"]
    ('A.E. van Beta Jr', 'Alpha E Beta 3rd')
    """
    parts = _MEDLINE.fullmatch(name)
    assert parts
    if "," in name or not parts["initials"]:
        return person(name)
    return parted(parts["name"], f"{'.'.join(parts['initials'])}.", parts["suffix"])


def run_together(cell: str) -> list[Fields]:
    """Springer puts nothing between names. A list that shows no joints stays whole.

    >>> [one["name"] for one in run_together("DeHao BetaGamma McDeltaEta DeZetaIota KAPPAMu Nu")]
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
    return [group(cell)] if is_unclear else list(filter(None, map(author, names)))


def _starts_surname(words: list[str], at: int) -> bool:
    return words[at].islower() or (words[at] in _CAPITAL_PARTICLES and at < len(words) - 1)


def _unspaced_names(parts: list[str], is_spaced: bool) -> list[Fields]:
    """Two parts are two people only if they look like whole names, and else a surname and more."""
    if len(parts) == 2:
        n_surnames = sum(part[0] in _CHINESE_AND_KOREAN_SURNAMES for part in parts)
        shorter, longer = sorted(map(len, parts))
        if shorter < 2 or n_surnames + (longer > 2 and not is_spaced) < 2:
            return [parted(*parts)]
    return list(map(author, parts))


def _one_or_more(text: str) -> list[Fields]:
    if UNSPACED.match(text):
        parts = list(filter(None, _BETWEEN_UNSPACED.split(text)))
        if all(map(UNSPACED.fullmatch, parts)):
            return _unspaced_names(parts, " " in text)
    names = _loosely_parted(text)
    if len(names) < 2:
        return [person(text)] if names else []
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
    return list(map(person, names if is_list else [text]))


def _is_organisation(name: str) -> bool:
    """A person may be called Center or Council, but not in several words and with no initial."""
    if not _ORGANISATION.search(name := name[:LONGEST_NAME]):
        return False
    first = _ASIDE.sub("", name).partition(",")[0].strip()
    is_person = _SURNAME_FIRST.fullmatch(first) or _INITIALS_FIRST.fullmatch(first)
    return " " in first and not is_person and bool(_ORGANISATION.search(first))


def _tidied(text: str) -> str:
    """MD may be initials, so it goes only beside a degree that cannot be."""
    text = text.replace("\xa0", " ")
    if "&" in text or "</" in text:  # an entity ends in a semicolon, which would part names
        text = "\n".join(map(without_markup, text.split("\n")))
    if _HAS_DEGREE.search(text):
        text = _DEGREES.sub("", text)
    if "…" in text or "..." in text:  # names are left out
        text = _GAP.sub(", ", text).strip(", ") + " et al."
    if "," not in text and _ONLY_INITIALS.fullmatch(text.rpartition(" ")[2]):
        text = _AFTER_INITIALS.sub("; ", text)
    return _JOINT.sub("; ", _INITIALS_AHEAD.sub("", _ASIDE.sub("", text))).strip()


def _dotted(cell: str) -> str:
    """PubMed's "Beta AC, Delta G." gets its dots, if most of a list's names have that form.

    "Wei LI" does not, as that may be a surname, nor do the given names in "Beta, Alpha C".
    """
    runs = _UNDOTTED.findall(cell)
    short = ((run, end) for run, _, end in runs if len(run) < 4)
    if not any(end or len(run) == 1 or _NO_VOWEL.fullmatch(run) for run, end in short):
        return cell
    parts = (part.strip() for part in regex.split("[,;]", cell))
    n_people = sum(not (part in ("", *ET_AL) or _is_organisation(part)) for part in parts)
    opens_so = ";" not in cell and _UNDOTTED.search(cell.partition(",")[0])
    if 2 * len(runs) <= n_people and not opens_so:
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
    return is_short or surname[0].islower() or bool(_SURNAME_FIRST.fullmatch(_dotted(given)))


def _parts(text: str) -> list[str]:
    return [" ".join(part.split()) for part in text.split(",") if part.strip()]
