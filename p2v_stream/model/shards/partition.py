"""Groups rows whose vectors are alike, so that most links stay within a shard."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import groupby
from operator import itemgetter

import numpy as np
from numpy.typing import NDArray

from p2v_stream.model.k_means import k_means
from p2v_stream.model.shards.budget import BLOCK, Budget
from p2v_stream.model.steps import run_steps
from p2v_stream.storage.arrays import Rows, Vectors, as_rows, unit

CLUSTERS_PER_SHARD = 16
MOST_CLUSTERS = 2048
SAMPLED_PER_CLUSTER = 64
MOST_SAMPLED = 1 << 15
LABELLED_TOGETHER = 2048

Labels = NDArray[np.uint16]


def partition(
    vectors: Vectors,
    budget: Budget,
    rng: np.random.Generator,
    label: Callable[[Vectors, Vectors], Labels] | None = None,
) -> Iterator[Rows]:
    """Each shard's own rows, ascending. It takes two bytes of memory a row.

    The rows are clustered by k-means, and the clusters, in no order, are cut into parts of equal
    cost. So a shard holds several subjects. With one alone its negatives would all be of that
    subject, and training would wear away what the subject's papers have in common.

    All vectors are read before the first shard is given. `label` may do that elsewhere: it stands
    for `nearest`, with these vectors.
    """
    n_clusters = min(CLUSTERS_PER_SHARD * budget.n_shards, MOST_CLUSTERS, len(vectors))
    labels = (label or partial(nearest, vectors))(*_clusters(vectors, n_clusters, rng))
    pieces = _numbered(_by_cluster(labels, n_clusters), budget)
    for _, of_shard in groupby(pieces, itemgetter(0)):
        yield np.sort(np.concatenate([rows for _, rows in of_shard]))


def _clusters(
    vectors: Vectors, n_clusters: int, rng: np.random.Generator
) -> tuple[Vectors, Vectors]:
    """Their centroids, as directions from the centre, and that centre."""
    size = min(SAMPLED_PER_CLUSTER * n_clusters, MOST_SAMPLED)
    sample = vectors[np.sort(rng.integers(len(vectors), size=size))]
    centre = sample.mean(axis=0)
    return run_steps(k_means(rng.permutation(unit(sample - centre)), n_clusters)), centre


def nearest(vectors: Vectors, centroids: Vectors, centre: Vectors | float = 0) -> Labels:
    labels = np.empty(len(vectors), np.uint16)
    for start in range(0, len(vectors), LABELLED_TOGETHER):
        some = slice(start, start + LABELLED_TOGETHER)
        labels[some] = ((vectors[some] - centre) @ centroids.T).argmax(axis=1)
    return labels


def _by_cluster(labels: Labels, n_clusters: int) -> Iterator[Rows]:
    for cluster in range(n_clusters):
        for start in range(0, len(labels), 4 * BLOCK):
            yield as_rows(start + np.flatnonzero(labels[start : start + 4 * BLOCK] == cluster))


def _numbered(pieces: Iterator[Rows], budget: Budget) -> Iterator[tuple[int, Rows]]:
    """Splits the pieces where a shard is full, and gives each with its shard's number."""
    capacity, spent = budget.of_all_rows // budget.n_shards + 1, 0
    for rows in filter(len, pieces):
        totals = spent + np.cumsum(budget.of_rows(rows))
        shards, spent = totals // capacity, totals[-1]
        for shard in range(shards[0], shards[-1] + 1):
            if len(some := rows[shards == shard]):
                yield shard, some
