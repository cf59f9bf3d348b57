"""Adds new papers from columns. The library ends up as if they had come one by one."""

from p2v_stream.library.columns import Columns
from p2v_stream.library.holdings import Holdings
from p2v_stream.library.ids import Status
from p2v_stream.library.merging import merge


def takes_columns(library: Holdings) -> bool:
    """Not once each new paper must be matched with written references, or with exported copies."""
    return not (library.written or library.works.is_in_use or library.analyser.is_as_in_format_2)


def add_new(library: Holdings, papers: Columns, start: int) -> list[int]:
    """Adds those from `start` on, up to one that the library knows of. Returns their rows."""
    ids, links = library.ids, []
    for at in range(start, len(papers) if takes_columns(library) else 0):
        names, aliases = papers.names[at], papers.aliases[at]
        if not _is_new(library, names[0], aliases):
            break
        for alias in aliases:
            merge(library, alias, names[0])
        links.append(ids.claim(names))
        library.admit(links[-1][0])
    if rows := [row for row, *_ in links]:
        library.grow()
        _write(library, papers[start : start + len(rows)], rows, links)
    return rows


def _is_new(library: Holdings, name: str, aliases: list[str]) -> bool:
    """Whether nothing is known of the paper, but for links under its own id."""
    ids, row = library.ids, library.ids.names.find(name)
    if row is not None and (
        ids.status[row] != Status.MENTIONED
        or ids.aliases.count(row)
        or library.statements.usual_id(row) != name
    ):
        return False
    for one in (name, *aliases):
        if one in ids.aliases or one in ids.tombstones:
            return False
        if one in library.members or one in library.retracted_ids:
            return False
    return not any(map(ids.names.__contains__, aliases))


def _write(library: Holdings, papers: Columns, rows: list[int], links: list[list[int]]) -> None:
    """As `Holdings.write_record`, but a part at a time."""
    library.facets.add(rows, papers.facets)
    library.suggestions.write_all(rows, papers.flags, papers.title_checksums)
    library.catalogue.add(rows, papers.records)
    library.authors.add_papers(rows, papers.authors)
    library.dates.add(rows, papers.days)
    library.analyser.add(rows, papers.texts)
    for names, linked in zip(papers.names, links, strict=True):
        library.link(names, linked)
