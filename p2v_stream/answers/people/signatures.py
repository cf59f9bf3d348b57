"""Every place where a name, in any of its spellings, stands on a paper."""

from collections.abc import Iterable
from itertools import groupby
from typing import NamedTuple

from p2v_stream.errors import NotFound
from p2v_stream.events.names import Name, fold_name
from p2v_stream.events.plain_names import plain_name
from p2v_stream.indexes.author_names import AuthorNameIndex, parsed
from p2v_stream.library.authors import author_key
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
    asked, authors = parsed(written), library.authors
    rows = set(index.fitting(asked))
    # Capitals can change how a name is split, so the one typed is also looked up as it is.
    exact = authors.keys.find(fold_name(written))
    if exact is not None and fold_name(authors.names[exact]) == fold_name(written) != "":
        rows.add(exact)
    found: list[Signature] = []
    for row, group in groupby(signatures_at(library, rows), lambda s: s.author):
        signed = list(group)
        if row == exact or not _is_someone_else({s.name for s in signed}, asked):
            found += signed
    if not found:
        hint = index.hint(written)
        raise NotFound(f"No author has the name {written[:200]!r}.{hint}")
    return found


def signatures_at(
    library: Library, rows: Iterable[int], papers: Iterable[int] | None = None
) -> list[Signature]:
    """Of these authors, on these papers or on all. They are in order of author."""
    authors, wanted, found = library.authors, set(rows), []
    if papers is None:
        papers = {paper for row in wanted for paper in authors.papers[row]}
    for paper in papers:
        record = library.catalogue[paper]
        byline = {author_key(one): one for one in record["authors"]}
        facts = record.get("published", ""), record.get("venue", "")
        for row in wanted.intersection(authors.of_paper[paper]):
            signed = byline.get(authors.keys[row], {})
            author_id, spelling = signed.get("id"), plain_name(signed.get("name", ""))
            # Spellings with one key may be split differently, but only a suffix tells people apart.
            usual = plain_name(authors.names[row])
            if not (spelling and (author_id or parsed(spelling).mark != parsed(usual).mark)):
                spelling = usual
            found.append(Signature(paper, row, author_id, spelling, parsed(spelling), *facts))
    return sorted(found, key=lambda s: (s.author, s.paper))


def _is_someone_else(spellings: set[Name], asked: Name) -> bool:
    """An id first seen as "J. Li" may have signed as "Jun Li" since, and then is no "Jie Li"."""
    alike = [name for name in spellings if name.block == asked.block]
    return asked not in spellings and not all(name.fits(asked) for name in alike)
