"""Ridge regression from the words of papers to how those papers are doing."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from p2v_stream.storage._ragged import Ragged
from p2v_stream.storage.arrays import Counts, Mask, Rows, Vectors, Weights

if TYPE_CHECKING:  # SciPy is slow to import, and most commands do without it
    from scipy.sparse import csr_array

FIRST_TOKENS = 300  # of a text, so that whole articles cost no more than abstracts
FEWEST_PAPERS = 3  # that hold a term
FOLDS, PENALTY, STEPS = 5, 1.0, 10
Folds = NDArray[np.int8]


class BigramTfIdf:
    """TF-IDF over the words, and the pairs of adjacent words, that some texts share.

    `words` are the shared words and `terms` the keys of the shared terms, both in order.
    """

    def __init__(self, words: Counts, terms: Counts, idf: Weights) -> None:
        self.words, self.terms, self.idf = words, terms, idf
        # Ranks count from 1. The last place stands for all later words.
        self._ranks = np.zeros(words.max(initial=0) + 2, np.int32)
        self._ranks[words] = np.arange(1, len(words) + 1)

    @classmethod
    def fit(cls, texts: Ragged) -> "BigramTfIdf":
        starts = first_tokens(texts, FIRST_TOKENS)
        words, _ = _shared(_counted(starts.items(), starts.owners(), texts.n_rows)[0])
        without_terms = cls(words, words[:0], np.zeros(0))
        terms, n_texts = _shared(without_terms._term_counts(texts)[0])
        return cls(words, terms, 1 + np.log(texts.n_rows / n_texts))

    def known(self, texts: Ragged) -> Ragged:
        """Without the other words, a text is the same whenever the library admits them."""
        texts = first_tokens(texts, FIRST_TOKENS)
        return _kept(texts, self._ranks.take(texts.items(), mode="clip") > 0)

    def vectors(self, texts: Ragged) -> "csr_array":
        """Shape (n_texts, n_terms). A row has unit length, or is empty."""
        from scipy.sparse import csr_array

        keys, owners, counts = self._term_counts(texts)
        columns, is_known = _find(self.terms, keys)
        owners, columns = owners[is_known], columns[is_known]
        values = (1 + np.log(counts[is_known])) * self.idf[columns]
        values /= np.sqrt(np.bincount(owners, values**2))[owners]
        return csr_array((values, (owners, columns)), (texts.n_rows, len(self.terms)), np.float32)

    def _term_counts(self, texts: Ragged) -> tuple[Counts, Counts, Counts]:
        """A word's key is its rank, and a pair's has the two ranks as its digits."""
        texts = self.known(texts)
        words, owners = self._ranks[texts.items()].astype(np.int64), texts.owners()
        is_pair = owners[1:] == owners[:-1]
        pairs = (words[:-1] * (len(self.words) + 1) + words[1:])[is_pair]
        owners = np.concatenate([owners, owners[1:][is_pair]])
        return _counted(np.concatenate([words, pairs]), owners, texts.n_rows)


@dataclass(frozen=True)
class TextRegression:
    """It is fitted once without each fold of the papers. A paper is scored by the fit that left
    it out, so its score says what its words tell, as a draft's does, and not what it has had.
    """

    tfidf: BigramTfIdf
    coefficients: Vectors  # shape (n_terms, FOLDS * n_targets)
    rows: Rows  # of the papers that it was fitted on, in order
    folds: Folds  # of those papers

    @classmethod
    def fit(
        cls,
        tfidf: BigramTfIdf,
        texts: "csr_array",
        rows: Rows,
        folds: Folds,
        targets: Weights,
        weights: Weights,
    ) -> "TextRegression":
        """`texts` come from `tfidf`. `targets` and `weights` have shape (n_texts, n_targets)."""
        n_targets = targets.shape[1]
        is_kept = folds[:, None] != np.arange(FOLDS)
        coefficients = _ridge(
            texts,
            np.tile(targets, FOLDS).astype(np.float32),
            (np.tile(weights, FOLDS) * is_kept.repeat(n_targets, axis=1)).astype(np.float32),
        )
        return cls(tfidf, coefficients, rows, folds)

    def predict(self, texts: "csr_array", rows: Rows) -> Weights:
        """Shape (n_texts, n_targets). A row that was not fitted on gets the mean of all fits."""
        scores = texts @ self.coefficients
        scores = scores.reshape(len(rows), FOLDS, self.coefficients.shape[1] // FOLDS)
        places, was_fitted = _find(self.rows, rows)
        chosen: Weights = scores.mean(axis=1)
        chosen[was_fitted] = scores[was_fitted, self.folds[places[was_fitted]]]
        return chosen


def first_tokens(texts: Ragged, count: int) -> Ragged:
    """The start of each text, without the placeholders of rare words."""
    tokens, lengths = texts.items(), texts.lengths()
    places = np.arange(len(tokens)) - np.repeat(np.cumsum(lengths) - lengths, lengths)
    return _kept(texts, (tokens >= 0) & (places < count))


def _kept(texts: Ragged, is_kept: Mask) -> Ragged:
    lengths = np.bincount(texts.owners()[is_kept], minlength=texts.n_rows)
    return Ragged.from_packed(lengths, texts.items()[is_kept])


def _counted(keys: Rows | Counts, owners: Rows, n_texts: int) -> tuple[Counts, Counts, Counts]:
    """Each key with each text that holds it and how often, in order of key."""
    both, counts = np.unique(keys.astype(np.int64) * n_texts + owners, return_counts=True)
    return both // max(n_texts, 1), both % max(n_texts, 1), counts


def _shared(keys: Counts) -> tuple[Counts, Counts]:
    """The keys that are in enough texts, and in how many. Each is given once for each text."""
    distinct, n_texts = np.unique(keys, return_counts=True)
    return distinct[n_texts >= FEWEST_PAPERS], n_texts[n_texts >= FEWEST_PAPERS]


def _find(ordered: Rows | Counts, keys: Rows | Counts) -> tuple[Counts, Mask]:
    """Each key's place in `ordered`, and whether it is there."""
    places = np.searchsorted(ordered, keys)
    is_found = places < len(ordered)
    is_found[is_found] = ordered[places[is_found]] == keys[is_found]
    return places, is_found


def _ridge(inputs: "csr_array", targets: Vectors, weights: Vectors) -> Vectors:
    """Conjugate gradients on (X'WX + penalty) c = X'Wy, for each column of y and W at once."""
    residual = inputs.T @ (weights * targets)
    solution, direction = np.zeros_like(residual), residual.copy()
    error = (residual**2).sum(axis=0) + 1e-20
    for _ in range(STEPS):
        image = inputs.T @ (weights * (inputs @ direction)) + PENALTY * direction
        step = error / ((direction * image).sum(axis=0) + 1e-20)
        solution += step * direction
        residual -= step * image
        before, error = error, (residual**2).sum(axis=0) + 1e-20
        direction = residual + error / before * direction
    return np.asarray(solution)
