"""Measures, on a sample of the papers, how far their embeddings can be trusted.

The judges are pairs of papers that share an author or a citation, since neither the words nor the
embeddings have seen those. Where there are few, the words judge, within each language.
"""

from collections.abc import Generator
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from p2v_stream.library.library import Library
from p2v_stream.model.pretrained.view import Trust
from p2v_stream.storage._ragged import Ragged
from p2v_stream.storage.arrays import Mask, Rows, Vectors, Weights, as_rows, in_blocks

SAMPLED, MOST_ITEMS = 600, 300  # papers, each with a partner; and their words, authors or links
FEWEST_JUDGED, USUAL_WEIGHT = 30, 0.5  # too few papers tell nothing
WEIGHTS = np.linspace(0, 1, 9)
NEAREST = 2
PAIRS_LIKE_THE_WORDS = 30  # so many judged papers count as much as the words' verdict
# An agreement of 0 is chance, and 1 is the same nearest papers. Below the first, only pairs can
# speak for the embeddings. From the second they gain weight, and from the third across languages.
LEAST_AGREEMENT, WEAK_AGREEMENT, GOOD_AGREEMENT = 0.15, 0.25, 0.35
MOST_SHARE = 0.8
FAINT = 0.1  # a cosine
ROWS_IN_A_STEP = 100


@dataclass(frozen=True)
class Sample:
    rows: Rows
    languages: np.typing.NDArray[np.str_]

    @classmethod
    def of(cls, library: Library, embedded: Rows, rng: np.random.Generator) -> "Sample":
        """Each comes with a paper of one of its authors, or one that it cites."""
        rows = rng.choice(embedded, min(SAMPLED, len(embedded)), replace=False).tolist()
        authors, partners = library.authors, []
        for row in rows:
            signed = as_rows(authors.of_paper[row][:1])
            for some in (authors.papers.items(signed), library.graph.live.references[row]):
                partners += rng.choice(some, min(len(some), 1)).tolist()
        others = rng.choice(embedded, min(2 * SAMPLED, len(embedded)), replace=False).tolist()
        chosen = as_rows([*dict.fromkeys(rows + partners + others)])
        chosen = chosen[library.embeddings.has(chosen)][: 2 * SAMPLED]
        return cls(chosen, np.array([library.analyser.language(row) for row in chosen.tolist()]))


def measure(
    library: Library, sample: Sample, vectors: Vectors, learnt: float
) -> Generator[None, None, Trust]:
    """`vectors` are the sample's embeddings, as the view has them. It yields after short steps.

    `learnt` is the trust in the library's own text encoder, which leaves TF-IDF behind as it grows.
    """
    rows, cosines = sample.rows, vectors @ vectors.T
    usual = float(_between(cosines).mean()) if len(rows) > 1 else 0.0
    unlinked = float(np.mean(1 / (1 + library.graph.live.degrees(rows))))
    has_words = library.corpus.tokens.lengths(rows) > 0
    if has_words.sum() < FEWEST_JUDGED:
        weight = USUAL_WEIGHT if has_words.any() else 1
        return Trust(weight, min(weight, MOST_SHARE) * unlinked, min(usual, 0.5), scale=0.5)
    yield
    words = _tf_idf_cosines(library.corpus.tokens, rows)
    for table in (words, cosines):
        np.fill_diagonal(table, -1)
    yield
    is_same = sample.languages == sample.languages[:, None]
    agreement = _agreement(words, cosines, is_same)
    yield
    best, n_judged = yield from _best_weight(words, cosines, _related(library, rows) & is_same)
    judged = n_judged / (n_judged + PAIRS_LIKE_THE_WORDS)
    if agreement < LEAST_AGREEMENT and judged * best < USUAL_WEIGHT:
        return Trust()
    weight = float(np.clip(1.5 * (agreement - WEAK_AGREEMENT), 0, MOST_SHARE))
    weight += judged * (best - weight)
    # Words cannot see the neighbours in other languages, which are half of all in an even mix.
    # Where no pairs have judged, those that share no word count as such.
    nearest = _nearest(cosines)
    is_foreign = ~np.take_along_axis(is_same, nearest, axis=1)
    unseen = np.maximum(is_foreign, (1 - judged) * (np.take_along_axis(words, nearest, 1) == 0))
    belief = np.interp(agreement, [LEAST_AGREEMENT, GOOD_AGREEMENT], [0, 1])
    across = float(belief * min(2 * unseen.mean(), 1))
    weight, share = (own + (1 - own) * across for own in (weight, weight * (1 - learnt)))
    scale = max(_near_cosine(words), FAINT) / max(_near_cosine(cosines) - usual, FAINT)
    return Trust(weight, min(share, MOST_SHARE) * unlinked, usual, scale)


def _agreement(words: Vectors, cosines: Vectors, is_same: Mask) -> float:
    """How high the embeddings rank each paper's nearest by words, within its language."""
    nearest = _nearest(np.where(is_same, words, -1))
    own = np.take_along_axis(cosines, nearest, axis=1)
    ranks = ((cosines[:, None] >= own[..., None]) & is_same[:, None]).sum(axis=2)
    rivals = np.broadcast_to(is_same.sum(axis=1, keepdims=True), ranks.shape)
    counts = (np.take_along_axis(words, nearest, axis=1) > 0) & (rivals >= FEWEST_JUDGED / 2)
    if not counts.any():
        return GOOD_AGREEMENT
    return float(np.mean(1 - np.log(ranks[counts].clip(1)) / (np.log(rivals[counts]) - 1)))


def _best_weight(
    words: Vectors, cosines: Vectors, is_related: Mask
) -> Generator[None, None, tuple[float, int]]:
    """The mix that ranks a related paper highest, and how many papers have one."""
    judged = np.flatnonzero(is_related.any(axis=1))
    losses, spreads = np.zeros(len(WEIGHTS)), [_between(one).std() for one in (words, cosines)]
    for places in in_blocks(len(judged), ROWS_IN_A_STEP):
        some = judged[places]
        papers, partners = np.nonzero(is_related[some] & (is_related[some].cumsum(axis=1) <= 3))
        by_words, by_embedding = (
            table[some][papers] / max(spread, 1e-6)
            for table, spread in zip((words, cosines), spreads, strict=True)
        )
        for at, weight in enumerate(WEIGHTS.tolist()):
            mix = (1 - weight) * by_words + weight * by_embedding
            own = mix[np.arange(len(papers)), partners, None]
            ranks = ((mix > own).sum(axis=1) + (mix >= own).sum(axis=1) + 1) / 2
            losses[at] += np.log(ranks) @ (1 / np.bincount(papers)[papers])
        yield
    return float(WEIGHTS[losses.argmin()]), len(judged)


def _related(library: Library, rows: Rows) -> Mask:
    signed = _incidence(library.authors.of_paper, rows)
    references = library.graph.live.references
    order, cited = rows.argsort(), references.items(rows)
    places = order[rows.searchsorted(cited, sorter=order).clip(max=len(rows) - 1)]
    is_related: Mask = (signed @ signed.T).toarray() > 0
    is_inside = rows[places] == cited
    is_related[references.owners(rows)[is_inside], places[is_inside]] = True
    np.fill_diagonal(is_related, False)
    return is_related | is_related.T


def _tf_idf_cosines(tokens: Ragged, rows: Rows) -> Vectors:
    counts = _incidence(tokens, rows)
    holders = np.bincount(counts.indices, minlength=counts.shape[1])
    counts.data = np.sqrt(counts.data) * np.log1p(len(rows) / holders)[counts.indices]
    products = (counts @ counts.T).toarray().astype(np.float32)
    lengths = np.sqrt(products.diagonal()).clip(1e-6)
    cosines: Vectors = products / lengths / lengths[:, None]
    return cosines


def _incidence(lists: Ragged, rows: Rows) -> sparse.csr_array:
    """How often each row holds each item, of the first `MOST_ITEMS` in its list."""
    owners = lists.owners(rows)
    is_early = np.arange(len(owners)) - owners.searchsorted(owners) < MOST_ITEMS
    items, columns = np.unique(lists.items(rows)[is_early], return_inverse=True)
    entries = np.ones(len(columns)), (owners[is_early], columns)
    return sparse.csr_array(entries, shape=(len(rows), len(items)))


def _nearest(cosines: Vectors) -> Rows:
    return as_rows(np.argpartition(-cosines, NEAREST, axis=1)[:, :NEAREST])


def _near_cosine(cosines: Vectors) -> float:
    return float(np.take_along_axis(cosines, _nearest(cosines), axis=1).mean())


def _between(cosines: Vectors) -> Weights:
    """Without each paper's own."""
    return cosines[~np.eye(len(cosines), dtype=np.bool_)]
