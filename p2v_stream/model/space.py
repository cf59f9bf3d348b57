"""The space that vectors are published in: where the papers lie, and how each is smoothed."""

import uuid
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from p2v_stream.library.dates import Dates
from p2v_stream.library.graph import Links
from p2v_stream.library.ids import Ids, Status
from p2v_stream.model._neighbours import neighbourhood
from p2v_stream.model.tables import KernelTable, Table
from p2v_stream.model.text.links import TextLinks
from p2v_stream.storage.arrays import Rows, Vectors, finite, in_blocks, unit
from p2v_stream.storage.store import Store

UNPLACED = 0.25  # of the radius
NEW_RADIUS = 1.0  # far more than a random start moves a row
FEW_ROWS = 10.0  # whose common offset may be their subject, and no drift
ROWS_SHIFTED = 4096  # in one step
ROWS_SUMMED = 1 << 16  # a longer sum in float32 would round its last rows away


@dataclass(frozen=True)
class Neighbours:
    """What some rows are linked to in a library. A kind that the model does not use is None."""

    links: Links | None
    text: TextLinks | None
    dates: Dates


class Space:
    """All input vectors share a component, the centre, that says nothing of any paper. What is
    compared is a row's direction from there, so a row that nothing is known of belongs at the
    centre. At the origin it would point straight away from it, as all such rows would.
    """

    def __init__(self, dimension: int, store: Store) -> None:
        saved = store.facts("model.space", self._facts)
        self.id: str = saved.get("id", _new_id())
        self.centre = np.array(saved.get("centre", [0] * dimension), np.float32)
        # The papers' usual distance from the centre.
        self.radius: float = saved.get("radius", NEW_RADIUS)
        # Of a published vector. With less, a stored one would not find its paper again.
        self.own_share: float = saved.get("own_share", 0.4)
        if self.centre.shape != (dimension,):
            raise ValueError("the centre has another dimension")

    def rename(self) -> None:
        self.id = _new_id()

    def directions(self, vectors: Vectors) -> Vectors:
        """Of unit length, except for rows that still lie at the centre."""
        offsets = vectors - self.centre
        lengths = np.sqrt(np.einsum("ij,ij->i", offsets, offsets))[:, None]
        directions: Vectors = offsets / np.maximum(lengths, self.shortest)
        return directions

    def around(self, neighbours: Neighbours, rows: Rows, table: KernelTable) -> Vectors:
        """The weighted mean direction of each row's neighbours."""
        links, text, dates = neighbours.links, neighbours.text, neighbours.dates
        days, present = dates.days.values, dates.span()[1]
        return neighbourhood(links, text, rows, days, present, table, self.centre, self.shortest)

    def publish(self, own: Vectors, neighbours: Neighbours, rows: Rows, table: Table) -> Vectors:
        """The neighbours average out a row's noise, and move it as its citers do."""
        around = self.around(neighbours, rows, table)
        return finite(unit(self.own_share * self.directions(own) + (1 - self.own_share) * around))

    def measure(self, ids: Ids, table: Table) -> Iterator[None]:
        """Once rows are held the centre stays, since their directions depend on it.

        It yields after each short step, and the library may change then.
        """
        is_paper = ids.mask(Status.PAPER).astype(np.float32)
        total, squares = np.zeros(table.dimension), 0.0
        for rows in in_blocks(len(is_paper), ROWS_SUMMED):
            some = slice(rows[0], rows[-1] + 1)
            total += is_paper[some] @ table.vectors[some]
            squares += float(is_paper[some] @ np.einsum("ij,ij->i", *[table.padded[some]] * 2))
            yield
        count = is_paper.sum() + 1  # so that a lone paper keeps a direction
        mean = finite((total / count).astype(np.float32))
        self.radius = max(squares / float(count) - float(mean @ mean), NEW_RADIUS**2) ** 0.5
        if len(table.held):
            yield from self._undo_drift(is_paper, table)
        else:
            self.centre = mean

    def _undo_drift(self, is_paper: Vectors, table: Table) -> Iterator[None]:
        """Training lengthens or shortens the shared component, which would set all free rows to
        one side of the held ones.
        """
        axis, free = unit(self.centre), np.flatnonzero(table.held[: len(is_paper)] < 1)
        blocks = [free[some] for some in in_blocks(len(free), ROWS_SHIFTED)]
        total, weight = 0.0, FEW_ROWS
        for rows in blocks:
            shares = is_paper[rows] * (1 - table.held[rows])
            total += float(shares @ (table.vectors[rows] - self.centre) @ axis)
            weight += float(shares @ shares)
            yield
        for rows in blocks:
            table.vectors[rows] -= np.outer(1 - table.held[rows], total / weight * axis)
            yield

    @property
    def shortest(self) -> float:
        return UNPLACED * self.radius

    def _facts(self) -> dict[str, Any]:
        where = {"centre": self.centre.tolist(), "radius": self.radius}
        return where | {"id": self.id, "own_share": self.own_share}


def _new_id() -> str:
    return uuid.uuid4().hex[:12]
