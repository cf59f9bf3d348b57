"""Norms, loss and drift, from samples whose cost does not grow with the library."""

import numpy as np

from p2v_stream.library.ids import Status
from p2v_stream.library.library import Library
from p2v_stream.model.hyperparameters import Hyperparameters
from p2v_stream.model.kernel._kernel import N_NEGATIVES
from p2v_stream.model.model import Model
from p2v_stream.model.objectives import text_weight
from p2v_stream.model.sampling import Samplers
from p2v_stream.storage.arrays import Rows, Vectors, Weights, as_rows, finite
from p2v_stream.streaming.monitoring.registry import Readings

QUANTILES = (0.5, 0.9, 0.99)
ROWS_DRAWN = 1024
ROOTS_DRAWN, NEGATIVES_DRAWN = 32, 10
PAPERS_DRAWN = 64
USUAL_DIMENSION = 100  # longer vectors get smaller samples
# A trained vector reads its paper's neighbours, so hubs are left out.
MOST_NEIGHBOURS, MOST_NEIGHBOURS_IN_ALL = 1000, 3000
RARE_NORM = "papers", "input", "rare", "0.5"
# Between what it reaches with decay and without.
LIMIT_WITH_LINKS, LIMIT_FOR_TEXT_ALONE = 3.5, 5.0


def rare_norm_limit(params: Hyperparameters, provisional: bool) -> float | None:
    """None for a young library, and for paper–word pairs alone, where length says little."""
    if provisional or not (params.gamma or params.alpha):
        return None
    return LIMIT_WITH_LINKS if params.gamma else LIMIT_FOR_TEXT_ALONE


def norms(model: Model) -> Readings:
    """Of the quarter of the rows that training meets least, and of the quarter that it meets most.

    Vacant rows are never met. The seed is fixed, so a reading moves only when the library does.
    """
    count, rng = _scaled(ROWS_DRAWN, model.settings.dimension), np.random.default_rng(0)
    papers, words = _draw(len(model.papers.v), count, rng), _draw(len(model.words.v), count, rng)
    paper_shares, word_shares = _shares_of_training(model.library, model.samplers, papers, words)

    readings: dict[tuple[str, ...], float] = {}
    for kind, embedding, rows, shares in (
        ("papers", model.papers, papers, paper_shares),
        ("words", model.words, words, word_shares),
    ):
        met = rows[np.argsort(shares)][np.count_nonzero(shares == 0) :]
        quarter = -(-len(met) // 4)
        for frequency, some in (("rare", met[:quarter]), ("frequent", met[::-1][:quarter])):
            for name, table in (("input", embedding.v), ("output", embedding.u)):
                vectors = finite(table.padded[some])
                for quantile, norm in _quantiles(np.sqrt(_dots(vectors, vectors))).items():
                    readings[kind, name, frequency, *quantile] = norm
    return readings


def _shares_of_training(
    library: Library, samplers: Samplers, papers: Rows, words: Rows
) -> tuple[Weights, Weights]:
    """In proportion to how often training meets each of the papers, and each of the words."""
    links, corpus, params = library.graph.live, library.corpus, samplers.params
    by_links = links.degrees(papers) / max(2 * len(links), 1)
    by_text = text_weight(corpus.tokens.lengths(papers)) / max(samplers.replay.text.total, 1)
    word_shares = (params.alpha + params.beta) * corpus.counts.values[words]
    return params.gamma * by_links + params.beta * by_text, word_shares


def losses(samplers: Samplers, rng: np.random.Generator) -> Readings:
    """The mean loss of a pair with its negatives, for each source."""
    readings: dict[tuple[str, ...], float] = {}
    for objective in samplers.objectives(samplers.replay):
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

    def __init__(self, model: Model, rng: np.random.Generator) -> None:
        ids = model.library.ids
        self.rows = some_papers(model.library, model.settings.dimension, rng)
        self._generations, self._vectors = ids.generations[self.rows], model.published(self.rows)

    def drift(self, model: Model) -> Readings:
        """The cosine distances that those which are still there have moved."""
        ids = model.library.ids
        kept = np.isin(self.rows, affordable(model.library, self.rows))
        kept &= ids.generations[self.rows] == self._generations
        step = model.published(self.rows[kept]) - self._vectors[kept]
        return _quantiles(_dots(step, step) / 2)


def staleness(model: Model, rng: np.random.Generator) -> Readings:
    rows = some_papers(model.library, model.settings.dimension, rng)
    step = model.trained(rows) - model.published(rows)
    return _quantiles(_dots(step, step) / 2)


def some_papers(library: Library, dimension: int, rng: np.random.Generator) -> Rows:
    drawn = _draw(len(library.ids), ROWS_DRAWN, rng)  # most rows may be only cited
    return affordable(library, drawn)[: _scaled(PAPERS_DRAWN, dimension)]


def affordable(library: Library, rows: Rows) -> Rows:
    """The first of these rows that are papers, and whose trained vectors are quickly made."""
    papers = library.ids.having(Status.PAPER, rows)
    degrees = library.graph.live.degrees(papers)
    is_small = degrees <= MOST_NEIGHBOURS
    return as_rows(papers[is_small][np.cumsum(degrees[is_small]) <= MOST_NEIGHBOURS_IN_ALL])


def _scaled(count: int, dimension: int) -> int:
    return max(count * USUAL_DIMENSION // max(dimension, USUAL_DIMENSION), 16)


def _draw(n_rows: int, count: int, rng: np.random.Generator) -> Rows:
    return as_rows(rng.choice(n_rows, min(count, n_rows), replace=False))


def _dots(left: Vectors, right: Vectors) -> Vectors:
    dots: Vectors = np.einsum("ij,ij->i", left, right)
    return dots


def _quantiles(values: Weights) -> Readings:
    ordered = np.sort(values)  # np.quantile takes ten times as long on so few
    return {(str(q),): float(ordered[int(q * len(ordered))]) for q in QUANTILES if len(ordered)}
