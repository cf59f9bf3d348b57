"""What all formats need of a row."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

from p2v_stream.events.schema import ET_AL
from p2v_stream.formats.fields.authors import with_parts
from p2v_stream.formats.raw_event import Fields

OTHERS = {"literal": "others"}  # ends a list that was cut short, as in BibTeX and Pandoc
GENRE_OF_TYPE = {"preprint": "Preprint", "erratum": "Erratum", "front-matter": "Front matter"}

_CONTROLS = re.compile(r"[\s\x00-\x1f\x7f-\x9f]+")
_NOT_IN_KEY = re.compile(r"[^\w./:+-]", re.ASCII)
_NOT_IN_OWN_KEY = re.compile(r"[\s\x00-\x1f\x7f-\x9f,{}()%#\\~\"=@]")


def line(value: object) -> str:
    if isinstance(value, list):
        value = "; ".join(map(str, value))
    return _CONTROLS.sub(" ", "" if value is None else str(value)).strip()


def entries(rows: Iterable[Fields]) -> Iterator[tuple[str, Fields]]:
    """Each paper with its key, and only once: several rankings may hold it."""
    seen: set[str] = set()
    keys: Counter[str] = Counter()
    for row in rows:
        if row["id"] not in seen:
            seen.add(row["id"])
            key = row.get("citation_key") or row["id"]
            is_id = key == row["id"] or not key.isprintable() or "/" in key
            key = (_NOT_IN_KEY if is_id else _NOT_IN_OWN_KEY).sub("_", key)
            keys[key.lower()] += 1
            yield key + f"+{keys[key.lower()]}" * (keys[key.lower()] > 1), row


def type_in(row: Fields) -> str:
    """A record that says nothing of its type is taken for an article if it has a venue."""
    return row.get("type") or ("article-journal" if row.get("venue") else "document")


def container_of(row: Fields) -> str:
    """A thesis's venue is its school, which is its publisher too, and a book's its title."""
    is_part = type_in(row) in ("article-journal", "paper-conference", "chapter")
    is_repeat = row.get("venue") in (row.get("publisher"), row.get("title"))
    return line(row.get("venue")) if is_part or not is_repeat else ""


def date_of(row: Fields) -> list[str]:
    return [*(row.get("published") or "").split("-"), "", ""][:3]


def people(row: Fields, field: str) -> list[Fields]:
    """The authors or the editors, in CSL's parts."""
    listed = ({"name": one} if isinstance(one, str) else one for one in row.get(field) or ())
    tidied = ({part: line(text) for part, text in one.items()} for one in listed)
    names = [OTHERS if one.get("literal") in ET_AL else one for one in with_parts([*tidied])]
    return names + [OTHERS] * bool(row.get(f"{field}_truncated"))


def inverted(name: Fields) -> str:
    """
    >>> inverted({"family": "van Beta", "given": "Alpha", "suffix": "Jr."}), inverted(OTHERS)
    ('van Beta, Alpha, Jr.', 'et al.')
    """
    return "et al." if name == OTHERS else ", ".join(name.values())
