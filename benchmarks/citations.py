"""Whether a record comes out as it went in. It needs Pandoc, pdfLaTeX and BibTeX."""

import html
import json
import re
import tempfile
import unicodedata
from collections import Counter
from pathlib import Path
from typing import Any

from benchmarks.export_fields import Fields, of_csl, records_in
from p2v_stream.events.delta import to_delta
from p2v_stream.formats.bibliography.rows import rows_of
from p2v_stream.formats.bibliography.writing import write_papers
from p2v_stream.formats.reading import Reading
from p2v_stream.library.library import Library
from tests.formats.typesetting import latex_errors, read_by_pandoc

# The types that every format can tell apart, by a word in their names. The rest are articles.
KINDS = {
    "erratum": "article",
    "conference review": "article",
    "chap|incollection": "chapter",
    "^article;": "article",
    "conf|proceeding": "conference",
    "^book$": "book",
    "report$|rprt": "report",
    "preprint|^unpb$|^misc$|^stand|^document$": "other",
}
GROUPS = {"names": "names", "editors": "names", "type": "types"}
GROUPS |= dict.fromkeys(("title", "container", "publisher"), "texts")


def round_trip(folder: Path) -> list[dict[str, object]]:
    """For each export and format, how many values differ. BibTeX is read back by Pandoc.

    A record is paired with its entry by its title, so those that share one are left out. Texts and
    names are compared by their letters and digits, with their accents, and with their case but for
    a container's, which Pandoc changes.
    """
    results: list[dict[str, object]] = []
    for path in sorted(folder.iterdir()):
        library = Library(min_count=3)
        library.apply(to_delta(entry.event) for entry in Reading(path))
        given = _by_title(records_in(path))
        with tempfile.TemporaryDirectory() as place:
            for suffix in ("bib", "ris", "json", "csv"):
                write_papers(out := Path(place, f"list.{suffix}"), rows_of(library, None))
                counts = _compared(given, _by_title(_written_in(out)), f"{path.name} as {suffix}")
                errors = {"LaTeX errors": len(latex_errors(out))} if suffix == "bib" else {}
                results.append({"export": path.name, "as": suffix, **counts, **errors})
    return results


def _written_in(path: Path) -> list[Fields]:
    if path.suffix in (".ris", ".csv"):
        return records_in(path)
    items = read_by_pandoc(path) if path.suffix == ".bib" else json.loads(path.read_text())
    # CSL's plain "article" is a preprint, and Pandoc gives @misc no type.
    types = {"article": "preprint", "": "misc"}
    return [of_csl(item | {"type": types.get(item["type"], item["type"])}) for item in items]


def _by_title(records: list[Fields]) -> dict[str, Fields]:
    titles = [re.sub(r"[^a-z]", "", _letters(record.get("title")).lower()) for record in records]
    counts = Counter(titles)
    return {title: one for title, one in zip(titles, records, strict=True) if counts[title] == 1}


def _compared(given: dict[str, Fields], written: dict[str, Fields], place: str) -> dict[str, int]:
    counts = dict.fromkeys(("records", "values", "lost", "names", "types", "numbers", "texts"), 0)
    for title, record in given.items():
        counts["records"] += 1
        if title not in written:
            counts["lost"] += 1
            print(f"  {place}: lost {record['title']!r}")
            continue
        entry = written[title]
        entry["last page"] = entry.get("last page") or entry.get("first page")
        if record.get("container") == record["title"]:  # a book is not its own container
            entry["container"] = record["container"]
        for field, value in record.items():
            counts["values"] += bool(value)
            if value and not _is_same(field, value, other := entry.get(field) or ""):
                counts[GROUPS.get(field, "numbers")] += 1
                print(f"  {place}: {field} {value!r} became {other!r}")
    return counts


def _is_same(field: str, given: Any, written: Any) -> bool:
    if field == "type":
        return _kind(given) == _kind(written)
    if field not in ("names", "editors"):
        ours, theirs = _letters(given), _letters(written)
        return ours.lower() == theirs.lower() if field in ("doi", "container") else ours == theirs
    if len(given) == 1 and "," not in given[0]:  # Springer runs its names together
        return _letters(given[0]) == "".join(map(_in_order, written))
    return len(given) == len(written) and all(map(_is_same_name, given, written))


def _is_same_name(given: str, written: str) -> bool:
    """With the same split, where the source has one. Pandoc moves a particle to the surname."""
    if "," not in given:
        has_initial_last = re.search(r" \w\.$", given) and _letters(given) == _letters(written)
        return _letters(given) == _in_order(written) or bool(has_initial_last)
    surname = re.sub(r"^\s*(?:[a-z]+ +)*", "", written.partition(",")[0])
    is_split_alike = _letters(given.partition(",")[0]).endswith(_letters(surname))
    is_whole = _letters(written.partition(",")[0]).endswith(_letters(given.partition(",")[0]))
    return is_split_alike and is_whole and _in_order(given) == _in_order(written)


def _in_order(name: str) -> str:
    family, _, given = name.partition(",")
    given, *suffix = re.split(r"\b([JS]r)\b", given, maxsplit=1)
    return _letters(f"{given}{family}{''.join(suffix)}")


def _kind(type: str) -> str:
    return next((kind for word, kind in KINDS.items() if re.search(word, type.lower())), "article")


def _letters(value: object) -> str:
    text = re.sub(r"</?(?:[a-z]+:)?[a-z]+(?: [^<>]*=[^<>]*)?>", "", html.unescape(str(value or "")))
    return re.sub(r"\\math[a-z]+|[\W_]", "", unicodedata.normalize("NFKC", text))
