"""BibTeX that compiles under pdfLaTeX, in the standard styles and with no package."""

import logging
import re
from collections.abc import Iterable, Iterator
from urllib.parse import quote

from p2v_stream.formats.bibliography.entries import (
    GENRE_OF_TYPE,
    OTHERS,
    container_of,
    date_of,
    entries,
    line,
    people,
    type_in,
)
from p2v_stream.formats.bibliography.latex import Typesetter, escaped, special_character
from p2v_stream.formats.raw_event import Fields
from p2v_stream.formats.syntax.bibtex import GENRES

# BibTeX's styles set the last five as misc.
_KINDS = {
    **dict.fromkeys(("article-journal", "article-magazine", "article-newspaper"), "article"),
    **dict.fromkeys(("review-book", "erratum", "front-matter"), "article"),
    **dict.fromkeys(("chapter", "entry-encyclopedia", "entry-dictionary"), "incollection"),
    "paper-conference": "inproceedings",
    "book": "book",
    "thesis": "phdthesis",
    "report": "techreport",
    "manuscript": "unpublished",
    "pamphlet": "booklet",
    "webpage": "online",
    "post-weblog": "online",
    "dataset": "dataset",
    "software": "software",
    "patent": "patent",
}
_KIND_OF_GENRE = {genre: kind for kind, genre in GENRES.items()}
# The field for what a work stands in, where that is not `journal`.
_CONTAINERS = {
    **dict.fromkeys(("inproceedings", "incollection"), "booktitle"),
    **dict.fromkeys(("misc", "booklet", "online", "dataset", "software", "patent"), "howpublished"),
    "unpublished": "note",
}
_PUBLISHERS = {
    "phdthesis": "school",
    "mastersthesis": "school",
    "techreport": "institution",
    "manual": "organization",
}
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MASTERS = re.compile(r"(?i)master|\bM\.?(?:Sc?|A|Phil|Eng)\b")
_AND = re.compile(r"(?<= )and(?= )")  # at which BibLaTeX would part a list
_WORD = re.compile(r"[^\s-]+")
_NOT_PARTICLES = re.compile(r"(?:^| )[^a-z ].* [a-z]")  # a word in lower case after one that is not
LABEL_BYTES = 3  # of a surname, in the style alpha

log = logging.getLogger(__name__)


def write(rows: Iterable[Fields]) -> Iterator[str]:
    tex = Typesetter()
    for key, row in entries(rows):
        kind, (_, month, _) = _kind(row), date_of(row)
        lines = [f"  {name} = {{{text}}},\n" for name, text in _fields(kind, row, tex) if text]
        lines += [f"  month = {_MONTHS[int(month) - 1]},\n"] if month else []
        yield f"@{kind}{{{key},\n{''.join(lines)}}}\n\n"
    if tex.preamble:
        yield "@preamble{{" + "\n  ".join(sorted(tex.preamble)) + "}}\n"
    if tex.unknown:
        log.warning(
            "pdfLaTeX has no letters such as %s, and prints a ? for each. XeLaTeX can set them.",
            " ".join(sorted(tex.unknown)[:5]),
        )


def _kind(row: Fields) -> str:
    kind, genre = _KINDS.get(type_in(row), "misc"), row.get("genre") or ""
    if kind == "phdthesis":
        return "mastersthesis" if _MASTERS.search(genre) else kind
    if kind == "incollection" and not row.get("venue"):
        return "inbook"
    return _KIND_OF_GENRE.get(genre, kind) if kind in ("book", "techreport") else kind


def _fields(kind: str, row: Fields, tex: Typesetter) -> Iterable[tuple[str, str | None]]:
    def text(field: str) -> str:
        return tex(line(row.get(field)))

    (year, _, day), genre = date_of(row), text("genre") or "Thesis" * kind.endswith("thesis")
    # The braces keep a title's capitals, unless a command comes straight after them.
    title = re.sub(r"^(?=\\)", "{}", text("title"))
    fields = {
        "title": title and f"{{{title}}}",
        "author": " and ".join(_name(one, tex) for one in people(row, "authors")),
        "editor": " and ".join(_name(one, tex) for one in people(row, "editors")),
        _CONTAINERS.get(kind, "journal"): tex(container_of(row)),
        "type": GENRE_OF_TYPE.get(type_in(row), "" if genre == GENRES.get(kind) else genre),
        "series": text("series"),
        "edition": text("edition"),
        _PUBLISHERS.get(kind, "publisher"): _AND.sub("{and}", text("publisher")),
        "address": _AND.sub("{and}", text("publisher_place")),
        "year": year,
        "day": day,
        "volume": text("volume"),
        "number": text("number") or text("issue"),
        "pages": text("pages").replace("-", "--", 1),
        "isbn": text("isbn"),
        "doi": re.sub(r"[\\{}]", "", line(row.get("doi"))),
        "url": re.sub(r"[\\{}^ ]", lambda sign: quote(sign[0]), line(row.get("url"))),
        "eprint": row.get("arxiv"),
        "archiveprefix": row.get("arxiv") and "arXiv",
        "pmid": row.get("pmid"),
        "language": text("language"),
        "keywords": escaped(line(row.get("keywords"))),  # no style sets these two
        "abstract": escaped(line(row.get("abstract"))),
    }
    if row.get("retracted"):
        fields["note"] = ". ".join(filter(None, [fields.get("note"), "Retracted"]))
    return fields.items()


def _name(name: Fields, tex: Typesetter) -> str:
    if name == OTHERS:
        return "others"
    if "literal" in name or (" " in name["family"] and "given" not in name):
        return f"{{{_whole_letters(name.get('literal') or name['family'], tex, LABEL_BYTES)}}}"
    parts = [_part(name, part, tex) for part in ("family", "suffix", "given") if part in name]
    return ", ".join(parts)


def _part(name: Fields, part: str, tex: Typesetter) -> str:
    """In braces, if BibTeX would otherwise split it."""
    text = _whole_letters(name[part], tex, LABEL_BYTES if part == "family" else 1)
    is_unsafe = re.search(r"(?i)[,=]|(?<!\S)and(?!\S)|^others$", name[part])
    return (
        f"{{{text}}}" if is_unsafe or (part == "family" and _NOT_PARTICLES.search(text)) else text
    )


def _whole_letters(text: str, tex: Typesetter, n_bytes: int) -> str:
    """BibTeX takes a word's first byte as its initial, and a label's letters as bytes too."""
    if text.isascii():
        return tex(text)
    pieces, end = [], 0
    for word in _WORD.finditer(text):
        start = word[0].encode()[:n_bytes].decode(errors="ignore")
        cut = next((at for at, char in enumerate(word[0]) if char.isalpha()), 0)
        is_sound = start.isascii() and len(start) == len(word[0][:n_bytes])
        if not (is_sound and word[0][cut].isascii()):
            head = max(cut + 1, n_bytes)
            pieces += [tex(text[end : word.start()]), special_character(word[0][:head], tex)]
            end = word.start() + len(word[0][:head])
    return "".join([*pieces, tex(text[end:])])
