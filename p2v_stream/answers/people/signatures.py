"""Every place where a name, in any of its spellings, stands on a paper."""

from functools import lru_cache
from typing import NamedTuple

from p2v_stream.errors import NotFound
from p2v_stream.events.names import Name, fold_name
from p2v_stream.indexes.author_names import AuthorNameIndex
from p2v_stream.library.library import Library


class Signature(NamedTuple):
    paper: int
    author: int
    id: str | None
    written: str
    name: Name
    published: str
    venue: str


def signatures_of(library: Library, index: AuthorNameIndex, written: str) -> list[Signature]:
    asked, authors = Name.of(written), library.authors
    rows = {row for row in index.block(asked) if index.name(row).fits(asked)}
    # Capitals can change how a name is split, so the one typed is also looked up as it is.
    exact = authors.keys.find(fold_name(written))
    if exact is not None and fold_name(authors.names[exact]) == fold_name(written) != "":
        rows.add(exact)
    by_author: dict[int, list[Signature]] = {row: [] for row in sorted(rows)}
    parse = lru_cache(Name.of)
    for paper in sorted({paper for row in rows for paper in authors.papers[row]}):
        record = library.catalogue[paper]
        with_ids = {a["id"]: a.get("name") for a in record["authors"] if a.get("id")}
        facts = record.get("published", ""), record.get("venue", "")
        for row in rows.intersection(authors.of_paper[paper]):
            key = authors.keys[row]
            spelling = with_ids.get(key) or authors.names[row]
            author_id = key if key in with_ids else None
            by_author[row].append(
                Signature(paper, row, author_id, spelling, parse(spelling), *facts)
            )
    found = [
        signature
        for row, signed in by_author.items()
        if row == exact or not _is_someone_else({s.name for s in signed}, asked)
        for signature in signed
    ]
    if not found:
        hint = index.hint(written)
        raise NotFound(f"No author has the name {written[:200]!r}.{hint}")
    return found


def _is_someone_else(spellings: set[Name], asked: Name) -> bool:
    """An id first seen as "J. Li" may have signed as "Jun Li" since, and then is no "Jie Li"."""
    alike = [name for name in spellings if name.block == asked.block]
    return asked not in spellings and not all(name.fits(asked) for name in alike)
