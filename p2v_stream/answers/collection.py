"""A list of ids that was made some time ago, as it stands in the library now."""

from collections.abc import Iterable

import numpy as np

from p2v_stream.answers.filters import Filter
from p2v_stream.answers.listing import Listing, Page
from p2v_stream.library.ids import Status
from p2v_stream.library.outside import CitedWork, work_named
from p2v_stream.snapshot.snapshot import Result, Snapshot
from p2v_stream.storage.arrays import Rows, as_rows


class Collection:
    """Each work is in it once, at the place of its first id. Some may be only cited."""

    def __init__(self, snapshot: Snapshot, ids: Iterable[str]) -> None:
        self._snapshot = snapshot
        found = {id: work_named(snapshot.library, id) for id in ids}
        self.gone = [id for id, work in found.items() if not work]
        self.renamed = {id: work.id for id, work in found.items() if work and work.id != id}
        self._works = [*{work.id: work for work in found.values() if work}.values()]
        self.rows = _rows(self._works)
        self.papers = snapshot.ids.having(Status.PAPER, self.rows)

    def listed(self, page: Page, among: Filter) -> Listing[Result]:
        """Their order is their relevance, and their score their citations."""
        snapshot, rows = self._snapshot, among.passing(self._snapshot, self.rows)
        order = Page(len(rows) + 1, 0, page.sort).places(snapshot, rows, np.zeros(len(rows)))
        rank = {row: at for at, row in enumerate(rows[order].tolist())}
        excluded = {*among.exclude}
        works = [
            work
            for work in self._works
            if work.row in rank
            or (work.row is None and among.only_leaves_out and work.id not in excluded)
        ]
        if page.sort != "relevance":
            works.sort(key=lambda work: rank.get(work.row, len(rank)))
        return Listing(map(self._described, works[page.offset : page.end]), len(works))

    def _described(self, work: CitedWork) -> Result:
        snapshot, rows = self._snapshot, _rows([work])
        if not len(rows):
            return Result(id=work.id, score=1, title=work.text)  # a second citer would give a row
        [result] = snapshot.described(rows, snapshot.links.citers.lengths(rows).astype(float))
        result["title"] = result["title"] or work.text
        return result


def _rows(works: list[CitedWork]) -> Rows:
    return as_rows([work.row for work in works if work.row is not None])
