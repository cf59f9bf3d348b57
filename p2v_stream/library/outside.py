"""The works that a library cites and does not hold."""

from typing import TypedDict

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


def citations_to_papers(library: Library) -> int:
    """The other citations reach works that the library does not hold."""
    return int(library.graph.live.citers.lengths(library.ids.having(Status.PAPER)).sum())
