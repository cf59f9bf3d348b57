"""Vectors to places on a plane. It needs no snapshot, so none is held while it runs."""

import zlib

import numpy as np
from numpy.typing import NDArray

from p2v_stream.storage.arrays import Rows, Vectors, as_rows

Places = NDArray[np.float64]  # shape (n, 2)

MOST_NEIGHBOURS, HOSTS = 30, 6
FEWEST_FOR_TSNE, FEWEST_FOR_FFT, FEWEST_FOR_AN_INDEX = 40, 1000, 5000
GATHERING = ((12, 40), (3, 40))  # exaggeration and rounds: these find the overall shape
SETTLING = (1, 80)


def project(vectors: Vectors, start: Places | None = None) -> Places:
    """t-SNE on the graph of nearest neighbours. From a `start`, papers stay near their places."""
    if len(vectors) < FEWEST_FOR_TSNE:
        return _principal_plane(vectors) + _jitter(len(vectors), 0.08)
    from openTSNE import TSNEEmbedding, affinity, initialization, nearest_neighbors

    count = min(round(len(vectors) ** 0.5 / 2), MOST_NEIGHBOURS)
    near = _nearest(vectors, vectors, count + 1)[:, 1:]
    graph = nearest_neighbors.PrecomputedNeighbors(near, np.ones(near.shape))
    first = initialization.rescale(_principal_plane(vectors)) if start is None else start
    embedding = TSNEEmbedding(
        first + _jitter(len(vectors), 1e-5),
        affinity.Uniform(knn_index=graph, symmetrize="mean"),
        negative_gradient_method="fft" if len(vectors) >= FEWEST_FOR_FFT else "bh",
        ints_in_interval=2,
        min_num_intervals=25,
    )
    for exaggeration, rounds in (*(GATHERING if start is None else ()), SETTLING):
        embedding.optimize(rounds, exaggeration=exaggeration, momentum=0.8, inplace=True)
    places: Places = np.array(embedding)
    return places + _jitter(len(places), _gap(places) / 10)


def beside(
    names: list[str], vectors: Vectors, anchors: Vectors, places: Places
) -> tuple[Places, Rows]:
    """Places among the nearest anchors, and the anchor that each lies beside.

    A mean of the neighbours would fall between two clusters, so the most central one is taken.
    A paper's offset from it follows from its name, so it is the same whenever it is asked for.
    """
    near = _nearest(vectors, anchors, min(HOSTS, len(anchors)))
    around = places[near]
    spread = np.linalg.norm(around[:, :, None] - around[:, None], axis=3).sum(axis=2)
    hosts = as_rows(near[np.arange(len(near)), spread.argmin(axis=1)])
    offsets = np.reshape([_jitter(1, 1, zlib.crc32(name.encode())) for name in names], (-1, 2))
    return places[hosts] + offsets * _gap(places) / 4, hosts


def _nearest(queries: Vectors, vectors: Vectors, k: int) -> Rows:
    import faiss

    is_large = min(len(queries), len(vectors)) >= FEWEST_FOR_AN_INDEX
    kind = f"IVF{len(vectors) // 250},Flat" if is_large else "Flat"
    index = faiss.index_factory(vectors.shape[1], kind, faiss.METRIC_INNER_PRODUCT)
    if is_large:
        faiss.ParameterSpace().set_index_parameter(index, "nprobe", 4)
        index.train(vectors[::5].copy())
    index.add(vectors)
    found = index.search(queries, k)[1]
    return as_rows(np.where(found < 0, found[:, :1].clip(0), found))  # if the lists held too few


def _principal_plane(vectors: Vectors) -> Places:
    centred = vectors.astype(np.float64) - vectors.sum(axis=0) / max(len(vectors), 1)
    axes = np.linalg.eigh(centred.T @ centred)[1][:, :-3:-1]
    places = _jitter(len(vectors), 1e-6)
    places[:, : axes.shape[1]] += centred @ axes
    return places


def _gap(places: Places) -> float:
    """Between papers, if they were spread evenly."""
    return float(max(np.ptp(places), 1) / len(places) ** 0.5)


def _jitter(count: int, scale: float, seed: int = 0) -> Places:
    """Parts papers that have the same vector."""
    return np.random.default_rng(seed).normal(0, scale, (count, 2))
