"""The works that a library cites and does not hold."""

from typing import NamedTuple, TypedDict

from p2v_stream.events.ids import canonical_id
from p2v_stream.library.ids import Status
from p2v_stream.library.library import Library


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


class CitedWork(NamedTuple):
    id: str  # as it is called now
    row: int | None  # none for a written reference that only one paper has
    text: str | None  # the reference as it is written, unless the work is a paper


def work_named(library: Library, name: str) -> CitedWork | None:
    """A paper, or a work that is only cited. A missing work's name reaches its paper, once held."""
    ids, written, name = library.ids, library.written, canonical_id(name)
    row = ids.find(name)
    is_in_use = row is not None and (
        ids.status[row] != Status.MENTIONED or library.graph.live.citers.length(row)
    )
    entry = written.named(name) if written and not is_in_use else None
    if written and entry is not None and (row := written.target(entry)) is None:
        return CitedWork(written.name_of(entry), None, written.text(entry))
    if row is None or ids.status[row] not in (Status.PAPER, Status.MENTIONED):
        return None
    text = written.commonest_text(row) if written and ids.status[row] != Status.PAPER else None
    return CitedWork(ids.names[row], row, text)


def citations_to_papers(library: Library) -> int:
    """The other citations reach works that the library does not hold."""
    return int(library.graph.live.citers.lengths(library.ids.having(Status.PAPER)).sum())
