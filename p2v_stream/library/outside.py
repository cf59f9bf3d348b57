"""The works that a library cites and does not hold."""

from typing import TypedDict

import numpy as np

from p2v_stream.library.ids import Status
from p2v_stream.library.library import Library
from p2v_stream.storage.arrays import best


class Missing(TypedDict):
    """A work that the library cites and does not hold.

    Attributes
    ----------
    id
        Its id, which starts with "written:" where the work has none.
    score
        How many papers cite it.
    title
        The reference as it is most often written, if it is ever written out.
    """

    id: str
    score: int
    title: str | None


def most_cited_missing(library: Library, k: int) -> list[Missing]:
    ids, written = library.ids, library.written
    counts = library.graph.live.citers.lengths() * ids.mask(Status.MENTIONED)
    rows = best(np.where(counts > 0, counts, -np.inf), k).tolist()
    texts = [written.commonest_text(row) if written else None for row in rows]
    found = [
        Missing(id=ids.names[row], score=int(counts[row]), title=text)
        for row, text in zip(rows, texts, strict=True)
    ]
    if written:  # a work with no id has no node while only one paper cites it
        alone: dict[str, int] = {}
        for entry in written.unlinked().tolist():
            if len(found) + len(alone) == k:
                break
            alone.setdefault(written.name_of(entry), entry)
        found += [Missing(id=name, score=1, title=written.text(e)) for name, e in alone.items()]
    return found


def citations_to_papers(library: Library) -> int:
    """The other citations reach works that the library does not hold."""
    return int(library.graph.live.citers.lengths(library.ids.having(Status.PAPER)).sum())
