"""What a paper cites, what cites it, and the works that papers cite and the library lacks."""

from typing import cast

import numpy as np

from p2v_stream.answers.filters import Filter
from p2v_stream.answers.listing import Listing, Page
from p2v_stream.errors import P2VError
from p2v_stream.library.ids import Status
from p2v_stream.library.outside import Missing
from p2v_stream.snapshot.snapshot import Result, Snapshot
from p2v_stream.storage.arrays import Counts, Rows, as_rows


class Reference(Result):
    """A work that a paper cites.

    Attributes
    ----------
    id, title
        For a work that the library lacks, the title is the reference as it is written, or None.
    score
        How many of the library's papers cite it.
    in_library
        Whether the library holds its record.
    why, metadata
        As in any `Result`.
    """

    in_library: bool


def by_citations(
    snapshot: Snapshot, rows: Rows | None, page: Page, among: Filter
) -> Listing[Result]:
    """These papers, or all, scored by their citations."""
    rows = among.papers(snapshot, rows)
    return page.of(snapshot, rows, snapshot.links.citers.lengths(rows).astype(float))


def citers(snapshot: Snapshot, row: int, page: Page, among: Filter) -> Listing[Result]:
    return by_citations(snapshot, as_rows(snapshot.links.citers[row]), page, among)


def references(snapshot: Snapshot, row: int, page: Page, among: Filter) -> Listing[Reference]:
    """The works that the library lacks come last. They have no fields for a filter to keep."""
    cited = as_rows(snapshot.links.references[row])
    held = by_citations(snapshot, cited, page, among)
    papers = [Reference(**paper, in_library=True) for paper in held]
    if not among.only_leaves_out:
        return Listing(papers, held.total)
    rows = among.passing(snapshot, snapshot.ids.having(Status.MENTIONED, cited))
    written = snapshot.library.written
    counts = snapshot.links.citers.lengths(rows)
    entries = written.without(written.unresolved(row), among.exclude) if written else as_rows([])
    lacked = _lacked(snapshot, rows, counts, counts, entries, _after(held.total, page))
    works = [cast(Reference, {**work, "in_library": False}) for work in lacked]
    return Listing(papers + works, held.total + lacked.total)


def missing(snapshot: Snapshot, citing: Rows | None, page: Page, among: Filter) -> Listing[Missing]:
    """By how many of these papers, or of all, cite them. Only those that pass the filter count."""
    if citing is None and not among:
        counts = snapshot.links.citers.lengths()
        rows = snapshot.ids.having(Status.MENTIONED, as_rows(np.flatnonzero(counts)))
        counts = counts[rows]
    else:
        citing = among.papers(snapshot, citing)
        cited = snapshot.ids.having(Status.MENTIONED, snapshot.links.references.items(citing))
        cited = Filter(exclude=among.exclude).passing(snapshot, cited)
        rows, counts = np.unique(cited, return_counts=True)
    if page.sort in ("newest", "oldest"):
        raise P2VError("Works that the library lacks have no dates to sort by.")
    keys = snapshot.links.citers.lengths(rows) if page.sort == "citations" else counts
    written = snapshot.library.written
    entries = written.without(written.unlinked(citing), among.exclude) if written else as_rows([])
    return _lacked(snapshot, rows, counts, keys, entries, _after(0, page))


def _lacked(
    snapshot: Snapshot, rows: Rows, counts: Counts, keys: Counts, entries: Rows, places: slice
) -> Listing[Missing]:
    """Some of a list of rows, highest key first, and then of written references that have none."""
    written, chosen = snapshot.library.written, np.argsort(-keys, kind="stable")[places]
    found = [
        Missing(
            id=snapshot.ids.names[row],
            score=count,
            title=written.commonest_text(row) if written else None,
        )
        for row, count in zip(rows[chosen].tolist(), counts[chosen].tolist(), strict=True)
    ]
    if written:
        rest = entries[max(places.start - len(rows), 0) : max(places.stop - len(rows), 0)]
        found += [
            Missing(id=written.name_of(e), score=written.n_citers(e), title=written.text(e))
            for e in rest.tolist()
        ]
    return Listing(found, len(rows) + len(entries))


def _after(n_before: int, page: Page) -> slice:
    """The page's places in a part of the list that comes after so many entries."""
    return slice(max(page.offset - n_before, 0), max(page.end - n_before, 0))
