"""Each task scores one row for each of its `papers`, which may have seen only its `links`."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from sklearn.cluster import KMeans
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import normalized_mutual_info_score
from sklearn.model_selection import GroupKFold

from p2v_stream.evaluation.copies import Matrix, links_of
from p2v_stream.library.ids import Status
from p2v_stream.library.library import Library
from p2v_stream.storage.arrays import Rows, as_rows

HIDDEN_LINKS = 0.1
LATER_PAPERS = 0.15
K = 10
FEWEST_QUERIES, MOST_QUERIES = 20, 2000
MOST_CANDIDATES = 20_000


class NotPossible(Exception):
    """The library lacks what a task needs."""


@dataclass(frozen=True)
class Task:
    name: str
    measure: str
    papers: Rows
    links: Matrix
    score: Callable[[Matrix], float]
    holds_out: bool = True  # so the library's own vectors have seen the answers


def link_prediction(library: Library, seed: int) -> Task:
    """Are the links that were hidden among a paper's nearest, once its known ones are skipped?"""
    papers, links = library.ids.having(Status.PAPER), links_of(library)
    pairs, hidden = links.tocoo(), links.copy()
    # Both ways of a mutual citation get the same draw, or one would give the other away.
    ends = np.minimum(pairs.row, pairs.col) * np.int64(len(library.ids))
    distinct, which = np.unique(ends + np.maximum(pairs.row, pairs.col), return_inverse=True)
    hidden.data[np.random.default_rng(seed).random(len(distinct))[which] >= HIDDEN_LINKS] = 0
    hidden.eliminate_zeros()
    seen = links - hidden
    truth, known = hidden[papers][:, papers], (seen + seen.T)[papers][:, papers]
    queries = _queries(truth, 1, seed, "too few links between its papers")

    def score(rows: Matrix) -> float:
        return _hits(rows, queries, truth, known, seed) / float(truth[queries].nnz)

    return Task("link_prediction", f"recall@{K}", papers, seen, score)


def later_cocitation(library: Library, seed: int) -> Task:
    """Are a paper's nearest the ones that at least two later papers cite together with it?"""
    rows = library.ids.having(Status.PAPER)
    dates = np.array([library.catalogue[row].get("published", "") for row in rows.tolist()], str)
    rows, dates = rows[dates != ""], dates[dates != ""]
    if not len(rows):
        raise NotPossible("no dates")
    cut = np.sort(dates)[int(len(dates) * (1 - LATER_PAPERS))]
    # A bare year counts to its end: "2019" may be later than "2019-06".
    early = np.char.add(dates, np.where(np.char.str_len(dates) < len(cut), "~", "")) < cut
    earlier, links = rows[early], links_of(library)
    cited = links[rows[~early]][:, earlier]
    # The pairs of all papers would not fit in memory, so only some may become queries.
    often = np.random.default_rng(seed).permutation(np.flatnonzero(cited.getnnz(axis=0) >= 2))
    may_ask = np.bincount(often[:MOST_CANDIDATES], minlength=len(earlier))
    together = sparse.diags(may_ask, dtype=cited.dtype) @ cited.T @ cited
    truth = sparse.csr_matrix(together - sparse.diags(together.diagonal()) >= 2)
    queries = _queries(truth, 5, seed, "too few papers that later ones cite together")
    is_earlier, is_visible = np.zeros(len(library.ids)), np.ones(len(library.ids))
    is_visible[library.ids.having(Status.PAPER)] = 0
    is_earlier[earlier] = is_visible[earlier] = 1
    seen = sparse.csr_matrix(sparse.diags(is_earlier) @ links @ sparse.diags(is_visible))
    seen.eliminate_zeros()

    def score(rows: Matrix) -> float:
        return _hits(rows, queries, truth, sparse.csr_matrix(truth.shape), seed) / len(queries) / K

    return Task("later_cocitation", f"precision@{K}", earlier, seen, score)


def labelled(library: Library, labels: list[tuple[int, str]], seed: int) -> list[Task]:
    """Classification and clustering. A paper with several labels is right with any of them."""
    papers, places = np.unique([row for row, _ in labels], return_inverse=True)
    names, classes = np.unique([label for _, label in labels], return_inverse=True)
    if len(papers) < FEWEST_QUERIES or not 2 <= len(names) <= len(papers) / 2:
        raise NotPossible(f"needs {FEWEST_QUERIES} labelled papers, and labels that they share")
    truth = set(zip(places.tolist(), classes.tolist(), strict=True))

    def accuracy(rows: Matrix) -> float:
        right = 0
        for train, test in GroupKFold(5, shuffle=True, random_state=seed).split(
            places, groups=places
        ):
            tested = np.unique(places[test])
            guesses = np.full(len(tested), classes[train][0])
            if len(set(classes[train])) > 1:
                model = LogisticRegression(C=10, max_iter=500)
                guesses = model.fit(rows[places[train]], classes[train]).predict(rows[tested])
            right += len(truth.intersection(zip(tested.tolist(), guesses.tolist(), strict=True)))
        return right / len(papers)

    def agreement(rows: Matrix) -> float:
        clusters = KMeans(len(names), n_init=3, random_state=seed).fit_predict(rows)
        return float(normalized_mutual_info_score(classes, clusters[places]))

    given = as_rows(papers), links_of(library)
    return [
        Task("classification", "accuracy", *given, accuracy, holds_out=False),
        Task("clustering", "NMI", *given, agreement, holds_out=False),
    ]


def _queries(truth: Matrix, fewest_answers: int, seed: int, lack: str) -> Rows:
    able = np.flatnonzero(truth.getnnz(axis=1) >= fewest_answers)
    if len(able) < FEWEST_QUERIES:
        raise NotPossible(lack)
    return as_rows(np.random.default_rng(seed).permutation(able)[:MOST_QUERIES])


def _hits(rows: Matrix, queries: Rows, truth: Matrix, skipped: Matrix, seed: int) -> int:
    """How many right answers are among the queries' K nearest. Ties fall at random."""
    jitter, hits = 1e-6 * np.random.default_rng(seed).random(rows.shape[0]), 0
    for some in np.array_split(queries, len(queries) * rows.shape[0] // (1 << 23) + 1):
        product = rows[some] @ rows.T
        scores = (product.toarray() if sparse.issparse(product) else product) + jitter
        scores[skipped[some].nonzero()] = scores[np.arange(len(some)), some] = -np.inf
        best = np.argpartition(-scores, K, axis=1)[:, :K]
        hits += int(np.take_along_axis(truth[some].toarray(), best, axis=1).sum())
    return hits
