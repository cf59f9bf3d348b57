"""Authors' names, from the ways in which people and reference managers list them."""

import regex

_INITIALS = r"(?:\p{Lu}\.[ -]*)+"
_ONLY_INITIALS = regex.compile(rf"{_INITIALS}\p{{Lu}}?|\p{{Lu}}{{1,3}}")
_SURNAME_FIRST = regex.compile(rf"(?P<surname>[^.]+\p{{Ll}}) (?P<initials>{_INITIALS})")
_SUFFIX = regex.compile(r"(?:Jr|Sr)\.?|II|III|IV")
_UNDOTTED = regex.compile(r"(?<=\p{Ll} )(?!I[IV]+\b)(\p{Lu}{1,3})(?: (Jr|Sr))?(?=[,;]|\.?$)(\.?)")
_SCOPUS_ID = regex.compile(r" \(\d{6,}\)")
_NO_VOWEL = regex.compile(r"(?!NG)[^AEIOUY]+")
_AND = regex.compile(r",? (?:and|&) ")
_ET_AL = regex.compile(r",? (?=et al\.?$)")
_STRONG = regex.compile(r"[;|\n]")


def given_first(name: str) -> str:
    """
    >>> [given_first(n) for n in ("van Beta, A.", "Beta, Alpha, Jr.", "Beta A.-C.", "Alpha Beta")]
    ['A. van Beta', 'Alpha Beta Jr.', 'A.-C. Beta', 'Alpha Beta']
    """
    parts = _parts(_SCOPUS_ID.sub("", name))
    suffixes = [part for part in parts[1:] if _SUFFIX.fullmatch(part)]
    parts = [part for part in parts if part not in suffixes]
    if len(parts) == 1 and (match := _SURNAME_FIRST.fullmatch(parts[0])):
        parts = [match["surname"], match["initials"]]
    return " ".join([*reversed(parts), *suffixes]) if len(parts) <= 2 else name.strip()


def names_in(cell: str) -> list[str]:
    """
    >>> names_in("Beta, Alpha; Delta, G."), names_in("Beta, A., Delta, G. & Zeta, E.")
    (['Alpha Beta', 'G. Delta'], ['A. Beta', 'G. Delta', 'E. Zeta'])
    >>> names_in("Alpha Beta, Gamma Delta"), names_in("Beta, Alpha C.")
    (['Alpha Beta', 'Gamma Delta'], ['Alpha C. Beta'])
    """
    listed, *et_al = _ET_AL.split(_dotted(cell))
    if _STRONG.search(listed):
        names = [name.strip().removeprefix("and ") for name in _STRONG.split(listed)]
    else:
        names = [name for run in _AND.split(listed) for name in _between_commas(run)]
    return [given_first(name) for name in names if name.strip(" ,")] + et_al


def _dotted(cell: str) -> str:
    """PubMed's "Beta AC, Delta G." gets its dots. "Wei LI" does not, as that may be a surname."""
    runs = _UNDOTTED.findall(cell)
    if not any(end or len(run) == 1 or _NO_VOWEL.fullmatch(run) for run, _, end in runs):
        return cell
    return _UNDOTTED.sub(lambda run: ".".join([*run[1], f", {run[2]}" if run[2] else ""]), cell)


def _between_commas(run: str) -> list[str]:
    """A comma may part two people, or one person's surname and given names."""
    parts: list[str] = []
    for part in _parts(run):
        if parts and _SUFFIX.fullmatch(part):
            parts[-1] += f", {part}"
        else:
            parts.append(part)
    pairs = list(zip(parts[::2], parts[1::2], strict=False))
    if len(parts) % 2 == 0 and all(_is_one_person(*pair) for pair in pairs):
        return [", ".join(pair) for pair in pairs]
    return parts


def _is_one_person(surname: str, given: str) -> bool:
    if _ONLY_INITIALS.fullmatch(_parts(given)[0]):
        return True
    return not _SURNAME_FIRST.fullmatch(_parts(surname)[0]) and (
        " " not in surname or " " not in given or surname[0].islower()
    )


def _parts(text: str) -> list[str]:
    return [" ".join(part.split()) for part in text.split(",") if part.strip()]
