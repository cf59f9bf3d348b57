"""Fits the encoder's view to a library. It comes with each start, and yields after short steps."""

from collections.abc import Generator, Iterator
from dataclasses import replace

import numpy as np

from p2v_stream.library.analyser import MAIN_SHARE
from p2v_stream.library.ids import Status
from p2v_stream.library.library import Library
from p2v_stream.model.k_means import k_means
from p2v_stream.model.model import Model
from p2v_stream.model.pretrained.index import MOST_CELLS, ROWS_IN_A_CELL
from p2v_stream.model.pretrained.view import EncoderView, Trust, projected
from p2v_stream.storage.arrays import Rows, Vectors, as_rows, in_blocks, unit

ROWS_SAMPLED, SAMPLED_PER_CELL, BLOCK = 4096, 16, 1024
# What all embeddings share is kept up to this length, beside 1 for what tells them apart. Some of
# it keeps unusual papers from each other. In many encoders it would drown the rest.
MOST_IN_COMMON = 0.7
FEWEST_OF_A_LANGUAGE = 20
MOST_STEP = 0.15  # of the share, where vectors are held
POWER_ITERATIONS = 4


def fit(model: Model) -> Iterator[None]:
    """Comes before the texts are linked. Held rows keep their projections."""
    library, view = model.library, model.placement.encoder_view
    embeddings, rng = library.embeddings, np.random.default_rng(model.settings.seed)
    if not (len(embeddings) and model.placement.uses_terms):
        view.trust, view.n_fitted = Trust(), len(embeddings)
        return
    from p2v_stream.model.pretrained.trust import Sample, measure  # SciPy is slow to import

    rows = rng.permutation(_embedded(library))
    some, is_held = rows[:ROWS_SAMPLED], bool(len(model.papers.v.held))
    matrix = yield from _principal_axes(library, some, model.settings.dimension, rng)
    if was_used := view.is_used:
        matrix @= _procrustes(_projected(library, some, matrix), view.of_rows(some))
    sample = Sample.of(library, rows, rng)
    projections = _projected(library, sample.rows, matrix)
    trust = yield from measure(library, sample, projections, model.samplers.params.trust)
    share = trust.share * len(rows) / max(library.ids.n_papers, len(rows))
    if is_held and (was_used or trust.scale):
        before = view.trust if was_used else Trust()
        share = float(np.clip(share, before.share - MOST_STEP, before.share + MOST_STEP))
        trust = trust if trust.scale else replace(before, weight=0)
    nlist = min(len(rows) // ROWS_IN_A_CELL + 1, MOST_CELLS)
    points = []
    for places in in_blocks(min(SAMPLED_PER_CELL * nlist, len(rows)), BLOCK):
        points.append(_projected(library, rows[places], matrix))
        yield
    view.index.reset((yield from k_means(np.concatenate(points), nlist)))
    view.matrix.assign(matrix)
    view.trust, view.series, view.n_fitted = (
        replace(trust, share=share),
        embeddings.series,
        len(rows),
    )
    if not (was_used and is_held):
        view.rotation.clear()
    if view.is_used:
        yield from _write_all(model, view, keeps_held=was_used and is_held)


def align(model: Model) -> None:
    """Comes after the library's own vectors have been started."""
    view = model.placement.encoder_view
    if view.is_used and not len(view.rotation.values):
        rows = np.random.default_rng(0).permutation(_embedded(model.library))[:ROWS_SAMPLED]
        view.rotation.assign(_procrustes(view.of_rows(rows), model.trained(rows)))


def _write_all(model: Model, view: EncoderView, keeps_held: bool) -> Iterator[None]:
    view.grow(len(model.library.ids))
    for rows in in_blocks(len(model.library.ids), BLOCK):
        is_kept = model.papers.v.held[rows] > 0 if keeps_held else rows < 0
        view.index.write(rows[is_kept], view.of_rows(rows[is_kept]))
        view.write(rows[~is_kept])
        yield


def _embedded(library: Library) -> Rows:
    rows = library.ids.having(Status.PAPER)
    return as_rows(rows[library.embeddings.has(rows)])


def _principal_axes(
    library: Library, rows: Rows, dimension: int, rng: np.random.Generator
) -> Generator[None, None, Vectors]:
    """Of shape (length + 1, dimension). The last row is the offset that is taken away.

    The directions in which the languages differ are left out, as they say nothing of a subject.
    """
    vectors = library.embeddings.of_rows(rows)
    mean = vectors.sum(axis=0) / (len(rows) + 1)  # so that a lone paper keeps a direction
    gaps = _between_languages(library, rows, vectors)
    spread = np.sqrt(np.mean(np.sum((vectors - mean) ** 2, axis=1)))
    offset = mean * max(1 - MOST_IN_COMMON * spread / max(np.linalg.norm(mean), 1e-6), 0)
    vectors = unit(vectors - offset)
    yield
    axes = rng.standard_normal((len(mean), 2 * dimension), np.float32)
    for _ in range(POWER_ITERATIONS):
        axes = axes - gaps @ (gaps.T @ axes)
        axes = vectors.T @ (vectors @ axes) + 1e-3 * axes  # few papers span few directions
        axes = np.linalg.qr(axes - gaps @ (gaps.T @ axes))[0]
        yield
    axes = axes - gaps @ (gaps.T @ axes)
    spans = vectors @ axes
    axes = (axes @ np.linalg.eigh(spans.T @ spans)[1][:, ::-1])[:, :dimension]
    axes = np.pad(axes, [(0, 0), (0, dimension - axes.shape[1])])
    return np.vstack([axes, offset @ axes]).astype(np.float32)


def _between_languages(library: Library, rows: Rows, vectors: Vectors) -> Vectors:
    """Orthonormal columns, which leave alone what the main languages have in common."""
    languages = np.array([library.analyser.language(row) for row in rows.tolist()])
    names, counts = np.unique(languages[languages != ""], return_counts=True)
    main = names[counts >= max(FEWEST_OF_A_LANGUAGE, MAIN_SHARE * len(rows))]
    means = [vectors[languages == name].mean(axis=0) for name in main[: vectors.shape[1] // 8]]
    basis = np.linalg.qr(np.array([vectors.mean(axis=0), *means[1:]]).T)[0]
    gaps: Vectors = basis[:, 1:]
    return gaps


def _projected(library: Library, rows: Rows, matrix: Vectors) -> Vectors:
    return projected(library.embeddings.of_rows(rows), matrix)


def _procrustes(vectors: Vectors, onto: Vectors) -> Vectors:
    left, _, right = np.linalg.svd(vectors.T @ onto + 1e-3 * np.eye(onto.shape[1]))
    matrix: Vectors = (left @ right).astype(np.float32)
    return matrix
