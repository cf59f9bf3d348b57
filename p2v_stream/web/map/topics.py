"""The map's topics: broad and narrow clusters, which keep their numbers as a library grows."""

import numpy as np

from p2v_stream.storage.arrays import Rows, Vectors, as_rows
from p2v_stream.web.map.layout import Places

FEWEST_PAPERS, MOST_BROAD, MOST_NARROW = 25, 20, 150
PULL_OF_THE_PLANE = 0.6  # keeps a cluster in one piece, while the vectors shape its border
ROUNDS = 3  # of k-means from the old topics: more would let them wander
NO_TOPIC = -1


def cluster(vectors: Vectors, places: Places, before: Rows) -> tuple[Rows, Rows]:
    """Each paper's broad topic and its narrow one. The two columns of `before` have the last."""
    if len(vectors) < FEWEST_PAPERS:
        return as_rows(np.zeros(len(vectors))), as_rows(np.zeros(len(vectors)))
    plane = PULL_OF_THE_PLANE * places / max(places.std(), 1e-9)
    features = np.hstack([vectors, plane.astype(np.float32)])
    broad = min(int((len(vectors) / 3) ** 0.5), MOST_BROAD)
    narrow = min(len(vectors) // FEWEST_PAPERS, MOST_NARROW)
    return (
        _k_means(features, broad, before[:, 0]),
        _k_means(features, narrow if narrow > broad else 1, before[:, 1]),
    )


def _k_means(features: Vectors, count: int, before: Rows) -> Rows:
    """It starts from the old topics, and any new one from the papers that lie far from those."""
    from sklearn.cluster import KMeans, MiniBatchKMeans
    from sklearn.metrics import pairwise_distances_argmin_min

    old, sizes = np.unique(before[before != NO_TOPIC], return_counts=True)
    if 2 * len(old) <= count or 2 * sizes.sum() <= len(features):
        return as_rows(MiniBatchKMeans(count, n_init=3, random_state=0).fit_predict(features))
    kept = old[np.argsort(-sizes, kind="stable")[:count]]
    centres = np.array([features[before == topic].mean(axis=0) for topic in kept])
    odds = pairwise_distances_argmin_min(features, centres)[1].astype(float) ** 2 + 1e-12
    seeds = np.random.default_rng(0).choice(
        features, count - len(kept), replace=False, p=odds / odds.sum()
    )
    numbers = np.concatenate([kept, old.max() + 1 + np.arange(len(seeds))])
    means = KMeans(count, init=np.vstack([centres, seeds]), max_iter=ROUNDS, random_state=0)
    return as_rows(numbers[means.fit_predict(features)])
