"""A list of ids that was made some time ago, as it stands in the library now."""

from collections.abc import Iterable

import numpy as np

from p2v_stream.answers.filters import Filter
from p2v_stream.answers.listing import Listing, Page
from p2v_stream.events.ids import canonical_id
from p2v_stream.library.ids import Status
from p2v_stream.snapshot.snapshot import Result, Snapshot
from p2v_stream.storage.arrays import as_rows


class Collection:
    """Each work is in it once, at the place of its first id."""

    def __init__(self, snapshot: Snapshot, ids: Iterable[str]) -> None:
        self._snapshot, known, rows = snapshot, snapshot.ids, {}
        self.gone: list[str] = []
        for id in dict.fromkeys(ids):
            row = known.find(canonical_id(id))
            if row is not None and known.status[row] in (Status.PAPER, Status.MENTIONED):
                rows[id] = row
            else:
                self.gone.append(id)
        self.renamed = {id: known.names[row] for id, row in rows.items() if known.names[row] != id}
        self.works = as_rows(list(dict.fromkeys(rows.values())))  # also those that are only cited
        self.papers = known.having(Status.PAPER, self.works)

    def listed(self, page: Page, among: Filter) -> Listing[Result]:
        """Their order is their relevance, and their score their citations."""
        snapshot, written = self._snapshot, self._snapshot.library.written
        rows = among.passing(snapshot, self.works)
        shown = rows[page.places(snapshot, rows, -np.arange(len(rows), dtype=float))]
        results = snapshot.described(shown, snapshot.links.citers.lengths(shown).astype(float))
        for row, result in zip(shown.tolist(), results, strict=True):
            if written and snapshot.ids.status[row] == Status.MENTIONED:
                result["title"] = written.commonest_text(row)
        return Listing(results, len(rows))
