"""Exact search by cosine."""

from collections.abc import Iterator

import numpy as np

from p2v_stream.library.arrays import Rows, Vectors, as_rows

SCORES_AT_ONCE = 1 << 24


def nearest(
    vectors: Vectors, queries: Vectors, k: int, skip: Rows | None = None
) -> Iterator[tuple[Rows, Vectors]]:
    """For each query, the places of the k best of the unit `vectors`, and their scores.

    `skip` names one place for each query that is left out.
    """
    k = max(min(k, len(vectors) - (skip is not None)), 0)
    step = SCORES_AT_ONCE // max(len(vectors), 1) + 1
    for start in range(0, len(queries), step):
        block = queries[start : start + step] @ vectors.T
        if skip is not None:
            block[np.arange(len(block)), skip[start : start + step]] = -np.inf
        for scores in block:
            best = np.argpartition(-scores, k - 1)[:k] if k else as_rows([])
            best = best[np.lexsort((best, -scores[best]))]
            yield as_rows(best), scores[best]
