"""Whether vectors that a user has stored stay usable while their library grows."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.libraries import records_in
from p2v_stream import P2V

STRANGERS, QUERIES = 25_000, 2000


def stored_vectors(dated: Path, unrelated: Path) -> Iterator[dict[str, object]]:
    """The first third of a library is stored. Then another field comes, or the rest of its own."""
    papers, others = records_in(dated), records_in(unrelated)
    strangers = [one | {"published": None} for one in others[:: len(others) // STRANGERS or 1]]
    first, rest = papers[: len(papers) // 3], papers[len(papers) // 3 :]
    for name, later in (("an unrelated field", strangers), ("the rest", rest)):
        with tempfile.TemporaryDirectory() as scratch:
            (library := P2V(scratch)).train(first)
            (ids, stored), space = library.vectors(), library.stats()["space"]
            library.train(later)
            (now_ids, now), is_same = library.vectors(), library.stats()["space"] == space
        place_of = {id: place for place, id in enumerate(now_ids)}
        asked = np.random.default_rng(0).choice(len(ids), min(QUERIES, len(ids)), replace=False)
        cosines = stored[asked] @ now.T
        own = cosines[np.arange(len(asked)), [place_of[ids[at]] for at in asked]]
        ranks = np.count_nonzero(cosines > own[:, None], axis=1)
        yield {
            "after": name,
            "same space": str(is_same),
            "median cosine": np.median(own),
            "find their paper first": np.mean(ranks == 0),
            "among ten": np.mean(ranks < 10),
        }
