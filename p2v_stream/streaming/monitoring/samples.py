"""Norms, loss and drift, from samples whose cost does not grow with the library."""

import numpy as np

from p2v_stream.library.ids import Status
from p2v_stream.model.engine import Engine
from p2v_stream.model.kernel._kernel import N_NEGATIVES
from p2v_stream.model.sampling import text_weight
from p2v_stream.storage.arrays import Rows, Vectors, Weights, as_rows, finite
from p2v_stream.streaming.monitoring.registry import Readings

QUANTILES = (0.5, 0.9, 0.99)
ROWS_DRAWN = 1024
ROOTS_DRAWN, NEGATIVES_DRAWN = 32, 10
PAPERS_DRAWN = 64
USUAL_DIMENSION = 100  # longer vectors get smaller samples
# A published vector reads its paper's neighbours, so hubs are left out.
MOST_NEIGHBOURS, MOST_NEIGHBOURS_IN_ALL = 1000, 3000
RARE_NORM = "papers", "input", "rare", "0.5"
# Between what it reaches with decay and without. docs/operations.md has the figures.
LIMIT_WITH_LINKS, LIMIT_FOR_TEXT_ALONE = 3.5, 5.0


def rare_norm_limit(engine: Engine) -> float | None:
    """None for a young library, and for paper–word pairs alone, where length says little."""
    params = engine.samplers.params
    if engine.provisional or not (params.gamma or params.alpha):
        return None
    return LIMIT_WITH_LINKS if params.gamma else LIMIT_FOR_TEXT_ALONE


def norms(engine: Engine) -> Readings:
    """Of the quarter of the rows that training meets least, and of the quarter that it meets most.

    Vacant rows are never met. The seed is fixed, so a reading moves only when the library does.
    """
    library, samplers, rng = engine.library, engine.samplers, np.random.default_rng(0)
    count = _scaled(ROWS_DRAWN, engine)
    papers = _draw(len(engine.papers.v), count, rng)
    words = _draw(len(engine.words.v), count, rng)
    by_links = library.graph.live.degrees(papers) / max(2 * len(library.graph.live), 1)
    by_text = text_weight(library.corpus.tokens.lengths(papers)) / max(
        samplers.replay.text.total, 1
    )
    paper_shares = samplers.params.gamma * by_links + samplers.params.beta * by_text
    word_shares = (samplers.params.alpha + samplers.params.beta) * library.corpus.counts.values[
        words
    ]

    readings: dict[tuple[str, ...], float] = {}
    for kind, embedding, rows, shares in (
        ("papers", engine.papers, papers, paper_shares),
        ("words", engine.words, words, word_shares),
    ):
        met = rows[np.argsort(shares)][np.count_nonzero(shares == 0) :]
        quarter = -(-len(met) // 4)
        for frequency, some in (("rare", met[:quarter]), ("frequent", met[::-1][:quarter])):
            for name, table in (("input", embedding.v), ("output", embedding.u)):
                vectors = finite(table.padded[some])
                for quantile, norm in _quantiles(np.sqrt(_dots(vectors, vectors))).items():
                    readings[kind, name, frequency, *quantile] = norm
    return readings


def losses(engine: Engine, rng: np.random.Generator) -> Readings:
    """The mean loss of a pair with its negatives, for each source."""
    readings: dict[tuple[str, ...], float] = {}
    for objective in engine.samplers.objectives(engine.samplers.replay):
        seeds = rng.integers(1 << 63, size=3).tolist()
        pairs = objective.sampler.sample(objective.roots.sample(ROOTS_DRAWN, seeds[0]), seeds[1])
        negatives = objective.noise.sample(NEGATIVES_DRAWN, seeds[2])
        if len(pairs) and len(negatives):
            v, u = finite(objective.inputs.padded[pairs[:, 0]]), objective.outputs.padded
            positive = np.logaddexp(0, -_dots(v, finite(u[pairs[:, 1]]))).mean()
            negative = np.logaddexp(0, v @ finite(u[negatives]).T).mean()
            readings[objective.name,] = float(positive + N_NEGATIVES * negative)
    return readings


class DriftSample:
    """Some papers with the vectors that they have now."""

    def __init__(self, engine: Engine, rng: np.random.Generator) -> None:
        self.rows = some_papers(engine, rng)
        self._generations = engine.library.ids.generations[self.rows]
        self._vectors = engine.published(self.rows)

    def drift(self, engine: Engine) -> Readings:
        """The cosine distances that those which are still there have moved."""
        ids = engine.library.ids
        kept = np.isin(self.rows, affordable(engine, self.rows))
        kept &= ids.generations[self.rows] == self._generations
        step = engine.published(self.rows[kept]) - self._vectors[kept]
        return _quantiles(_dots(step, step) / 2)


def some_papers(engine: Engine, rng: np.random.Generator) -> Rows:
    drawn = _draw(len(engine.library.ids), ROWS_DRAWN, rng)  # most rows may be only cited
    return affordable(engine, drawn)[: _scaled(PAPERS_DRAWN, engine)]


def affordable(engine: Engine, rows: Rows) -> Rows:
    """The first of these rows that are papers, and whose published vectors are quickly made."""
    papers = engine.library.ids.having(Status.PAPER, rows)
    degrees = engine.library.graph.live.degrees(papers)
    is_small = degrees <= MOST_NEIGHBOURS
    return as_rows(papers[is_small][np.cumsum(degrees[is_small]) <= MOST_NEIGHBOURS_IN_ALL])


def _scaled(count: int, engine: Engine) -> int:
    return max(count * USUAL_DIMENSION // max(engine.settings.dimension, USUAL_DIMENSION), 16)


def _draw(n_rows: int, count: int, rng: np.random.Generator) -> Rows:
    return as_rows(rng.choice(n_rows, min(count, n_rows), replace=False))


def _dots(left: Vectors, right: Vectors) -> Vectors:
    dots: Vectors = np.einsum("ij,ij->i", left, right)
    return dots


def _quantiles(values: Weights) -> Readings:
    ordered = np.sort(values)  # np.quantile takes ten times as long on so few
    return {(str(q),): float(ordered[int(q * len(ordered))]) for q in QUANTILES if len(ordered)}
