"""Ridge regression from the words of papers to how those papers are doing."""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from p2v_stream.storage._ragged import Ragged
from p2v_stream.storage.arrays import Counts, Rows, Vectors, Weights

if TYPE_CHECKING:  # SciPy is slow to import, and most commands do without it
    from scipy.sparse import csr_array

FIRST_TOKENS = 300  # of a text, so that whole articles cost no more than abstracts
FEWEST_PAPERS = 3  # that hold a term
FOLDS, PENALTY, STEPS = 5, 1.0, 10
Folds = NDArray[np.int8]


class BigramTfIdf:
    """TF-IDF over the words, and the pairs of adjacent words, that some texts share."""

    def __init__(self, texts: Ragged) -> None:
        starts = first_tokens(texts, FIRST_TOKENS)
        words, _, _ = _counted(starts.items(), starts.owners(), texts.n_rows)
        # One more place, which is never shared, stands for all later words.
        self._is_shared = np.append(np.bincount(words) >= FEWEST_PAPERS, False)
        self._ranks = np.cumsum(self._is_shared)
        keys, n_papers = np.unique(self._sightings(texts)[0], return_counts=True)
        is_shared = n_papers >= FEWEST_PAPERS
        self._keys, self._idf = keys[is_shared], 1 + np.log(texts.n_rows / n_papers[is_shared])

    def known(self, texts: Ragged) -> Ragged:
        """Without the other words, a text is the same whenever the library admits them."""
        texts = first_tokens(texts, FIRST_TOKENS)
        return _kept(texts, self._is_shared.take(texts.items(), mode="clip"))

    def vectors(self, texts: Ragged) -> "csr_array":
        """Shape (n_texts, n_terms). A row has unit length, or is empty."""
        from scipy.sparse import csr_array

        keys, owners, counts = self._sightings(texts)
        columns = np.searchsorted(self._keys, keys)
        is_known = columns < len(self._keys)
        is_known[is_known] = self._keys[columns[is_known]] == keys[is_known]
        owners, columns = owners[is_known], columns[is_known]
        values = (1 + np.log(counts[is_known])) * self._idf[columns]
        values /= np.sqrt(np.bincount(owners, values**2))[owners]
        return csr_array((values, (owners, columns)), (texts.n_rows, len(self._keys)), np.float32)

    def _sightings(self, texts: Ragged) -> tuple[Counts, Counts, Counts]:
        """A word's key is its rank from 1, and a pair's has the two ranks as its digits."""
        texts = self.known(texts)
        words, owners = self._ranks[texts.items()], texts.owners()
        is_pair = owners[1:] == owners[:-1]
        pairs = (words[:-1] * (self._ranks[-1] + 1) + words[1:])[is_pair]
        owners = np.concatenate([owners, owners[1:][is_pair]])
        return _counted(np.concatenate([words, pairs]), owners, texts.n_rows)


class TextRegression:
    """It is fitted once without each fold of the papers. A paper is scored by the fit that left
    it out, so its score says what its words tell, as a draft's does, and not what it has had.
    """

    def __init__(self, texts: Ragged, folds: Folds, targets: Weights, weights: Weights) -> None:
        """`targets` and `weights` have the shape (n_texts, n_targets)."""
        self.tfidf, self._n_targets = BigramTfIdf(texts), targets.shape[1]
        is_kept = (folds[:, None] != np.arange(FOLDS)) & (texts.lengths() > 0)[:, None]
        self._coefficients = _ridge(
            self.tfidf.vectors(texts),
            np.tile(targets, FOLDS).astype(np.float32),
            (np.tile(weights, FOLDS) * is_kept.repeat(self._n_targets, axis=1)).astype(np.float32),
        )

    def predict(self, texts: Ragged, folds: Folds) -> Weights:
        """Shape (n_texts, n_targets). The fold of a text that was not fitted on is -1."""
        scores = self.tfidf.vectors(texts) @ self._coefficients
        scores = scores.reshape(len(folds), FOLDS, self._n_targets)
        left_out = scores[np.arange(len(folds)), folds]
        chosen: Weights = np.where(folds[:, None] < 0, scores.mean(axis=1), left_out)
        return chosen


def first_tokens(texts: Ragged, count: int) -> Ragged:
    """The start of each text, without the placeholders of rare words."""
    tokens, lengths = texts.items(), texts.lengths()
    places = np.arange(len(tokens)) - np.repeat(np.cumsum(lengths) - lengths, lengths)
    return _kept(texts, (tokens >= 0) & (places < count))


def _kept(texts: Ragged, is_kept: NDArray[np.bool_]) -> Ragged:
    lengths = np.bincount(texts.owners()[is_kept], minlength=texts.n_rows)
    return Ragged.from_packed(lengths, texts.items()[is_kept])


def _counted(keys: Rows | Counts, owners: Rows, n_texts: int) -> tuple[Counts, Counts, Counts]:
    """Each key with each text that holds it and how often, in order of key."""
    both, counts = np.unique(keys.astype(np.int64) * n_texts + owners, return_counts=True)
    return both // max(n_texts, 1), both % max(n_texts, 1), counts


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
