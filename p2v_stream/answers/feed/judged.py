"""A reader's lists of ids, as they stand in the library now."""

import logging
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from p2v_stream.errors import P2VError
from p2v_stream.events.ids import canonical_id
from p2v_stream.library.ids import Status
from p2v_stream.snapshot.snapshot import Snapshot
from p2v_stream.storage.arrays import Rows, as_rows

MOST_DISMISSED, SKIPPED_NAMED = 10_000, 20

Ids = Sequence[str | int]

log = logging.getLogger(__name__)


class Judged(NamedTuple):
    kept: Rows
    dismissed: Rows
    skipped: list[str]  # the ids, as they were given, of papers that have been withdrawn

    @classmethod
    def of(
        cls, snapshot: Snapshot, papers: Ids, unlike: Ids = (), hinting: bool = True
    ) -> "Judged":
        """An id that the library has never held is an error. A paper in both lists is kept."""
        kept, dismissed = ([*dict.fromkeys(map(str, names))] for names in (papers, unlike))
        if len(dismissed) > MOST_DISMISSED:
            raise P2VError(f"At most {MOST_DISMISSED:,} papers can be dismissed.")
        skipped = dict.fromkeys(n for n in kept + dismissed if is_withdrawn(snapshot, n))

        def rows(names: list[str]) -> Rows:
            found = (snapshot.row_of(name, hinting) for name in names if name not in skipped)
            return as_rows([*dict.fromkeys(found)])

        liked, others = rows(kept), rows(dismissed)
        return cls(liked, others[~np.isin(others, liked)], [*skipped])


def is_withdrawn(snapshot: Snapshot, paper: str) -> bool:
    ids, name = snapshot.ids, canonical_id(paper)
    row = ids.find(name)
    return name in ids.tombstones if row is None else ids.status[row] == Status.DELETED


def warn_of_skipped(ids: list[str]) -> None:
    if ids:
        more = f" and {len(ids) - SKIPPED_NAMED:,} more" * (len(ids) > SKIPPED_NAMED)
        log.warning("Skipped, as they were deleted: %s%s", ", ".join(ids[:SKIPPED_NAMED]), more)
