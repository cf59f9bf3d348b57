"""Questions to a copy of a library, with the right answers that were held out from it."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from benchmarks.blends.thinning import Record, Split
from p2v_stream.answers import recommend, related
from p2v_stream.answers.blend import Candidates, Table
from p2v_stream.answers.evidence import LinkEvidence
from p2v_stream.answers.filters import EVERY_PAPER
from p2v_stream.answers.listing import Page
from p2v_stream.errors import NoKnownWords
from p2v_stream.evaluation.copies import Matrix, links_of
from p2v_stream.events.delta import to_delta
from p2v_stream.events.drafts import to_query
from p2v_stream.events.schema import to_event
from p2v_stream.model import feeding
from p2v_stream.model.engine import Engine
from p2v_stream.settings import Settings
from p2v_stream.snapshot.snapshot import Snapshot
from p2v_stream.storage.arrays import Rows, Weights, as_rows, best

K = 10
MOST_TRIALS = 400  # of each question, for one copy
PAPERS_PER_TRIAL = 6
MANY_REFERENCES = 5
PARTS: tuple[related.Method, ...] = ("cosine", "links", "text")
DRAFTS = (
    ("title",),
    ("title", "abstract"),
    ("title", "abstract", "authors"),
    ("title", "abstract"),
    ("title", "abstract", "authors", "references"),
)


class Trial(NamedTuple):
    evidence: Candidates
    is_right: NDArray[np.bool_]  # for each candidate
    n_right: int  # in the whole library
    parts: dict[str, float]  # the score of each kind of evidence alone

    def score(self, table: Table) -> float:
        """Right answers among the first K, out of as many as there could be."""
        return float(
            self.is_right[best(self.evidence.scores(table), K)].sum() / min(self.n_right, K)
        )


def trained(split: Split) -> Snapshot:
    engine = Engine(Settings(threads=1))
    feeding.stream(engine, (to_delta(to_event(event)) for event in split.papers + split.sentences))
    feeding.settle(engine)
    return Snapshot(engine)


def trials(snapshot: Snapshot, split: Split) -> Iterator[Trial]:
    rng, count = (
        np.random.default_rng(0),
        min(len(split.papers) // PAPERS_PER_TRIAL + 1, MOST_TRIALS),
    )
    later = _citations(snapshot, [paper["references"] for paper in split.later_papers])
    truth = _related(snapshot, split, later)
    for row in _sample(truth, count, rng):
        yield _similar(snapshot, row, truth[row].indices)
    drafts = [
        _draft(snapshot, split.later_papers[at], later[at].indices, DRAFTS[number % len(DRAFTS)])
        for number, at in enumerate(_sample(later, count, rng))
    ]
    for query, right in drafts + _sentences(snapshot, split, later, count, rng):
        with suppress(NoKnownWords):
            yield _recommend(snapshot, query, right)


def _related(snapshot: Snapshot, split: Split, later: Matrix) -> Matrix:
    """Papers that later ones cite together, and those whose link was withheld."""
    references = np.mean([len(paper["references"]) for paper in split.later_papers])
    together = later.T @ later >= (2 if references >= MANY_REFERENCES else 1)
    names, is_paper = snapshot.ids.names, {paper["id"] for paper in split.papers}
    links = _citations(snapshot, [split.references[n] if n in is_paper else [] for n in names])
    known = links_of(snapshot.library)
    withheld = (links + links.T > 0) > (known + known.T > 0)
    return sparse.csr_matrix(together + withheld > sparse.eye(len(names), dtype=bool))


def _similar(snapshot: Snapshot, row: int, right: Rows) -> Trial:
    seeds, parts = as_rows([row]), dict.fromkeys(map(str, PARTS), 0.0)
    for by in PARTS:
        with suppress(NoKnownWords):
            found = related.related(snapshot, [snapshot.ids.names[row]], Page(K), by, EVERY_PAPER)
            parts[by] = _share(as_rows([snapshot.row_of(result["id"]) for result in found]), right)
    evidence = related.evidence(snapshot, seeds, LinkEvidence(snapshot, seeds), K)
    return Trial(evidence, np.isin(evidence.rows, right), len(right), parts)


def _recommend(snapshot: Snapshot, query: Record, right: Rows) -> Trial:
    evidence = recommend.evidence(snapshot, to_query(query), K)

    def alone(values: Weights) -> float:
        chosen = best(values, K)
        return _share(evidence.rows[chosen[values[chosen] > 0]], right)

    names = {"cosine": "cosine", "links": "votes", "text": "match"}
    parts = {part: alone(evidence.features[feature]) for part, feature in names.items()}
    return Trial(evidence, np.isin(evidence.rows, right), len(right), parts)


def _draft(
    snapshot: Snapshot, paper: Record, cited: Rows, fields: tuple[str, ...]
) -> tuple[Record, Rows]:
    """A draft that lists references is given half of them, and asked for the rest."""
    draft = {field: paper.get(field) for field in fields}
    if "references" not in fields:
        return draft, cited
    return draft | {"references": [snapshot.ids.names[row] for row in cited[1::2]]}, cited[::2]


def _sentences(
    snapshot: Snapshot, split: Split, later: Matrix, count: int, rng: np.random.Generator
) -> list[tuple[Record, Rows]]:
    """Real citing sentences, or else a later paper's sentence, which asks for its references.

    Where the library has no citing sentences, a paper's own sentence also asks for that paper.
    """
    find = snapshot.ids.find_paper
    asked = [(c["context"], [find(c["cited"])]) for c in split.later_sentences]
    asked = [(sentence, right) for sentence, right in asked if right != [None]]
    asked = [asked[at] for at in rng.permutation(len(asked))[: 2 * count]] or [
        (_sentence_of(split.later_papers[at], rng), later[at].indices)
        for at in _sample(later, count // 2, rng)
    ]
    for at in rng.choice(len(split.papers), len(asked) // (10 if split.sentences else 2)):
        asked.append((_sentence_of(split.papers[at], rng), [find(split.papers[at]["id"])]))
    return [({"context": sentence}, as_rows(right)) for sentence, right in asked]


def _sentence_of(paper: Record, rng: np.random.Generator) -> str:
    sentences = [paper.get("title") or "", *(paper.get("abstract") or "").split(". ")[:-1]]
    return sentences[rng.integers(len(sentences))]


def _citations(snapshot: Snapshot, lists: list[list[str]]) -> Matrix:
    """A row for each list of ids, and a column for each row of the library."""
    matrix = sparse.lil_matrix((len(lists), len(snapshot.ids)))
    for row, names in enumerate(lists):
        cited = sorted({at for at in map(snapshot.ids.find_paper, names) if at is not None})
        matrix.rows[row], matrix.data[row] = cited, [1] * len(cited)
    return matrix.tocsr()


def _sample(truth: Matrix, count: int, rng: np.random.Generator) -> Any:
    """Rows, the likelier the more of K results could be right."""
    chances = np.minimum(truth.getnnz(axis=1), K)
    count = min(count, int(np.count_nonzero(chances)))
    return rng.choice(len(chances), count, False, chances / chances.sum()) if count else []


def _share(found: Rows, right: Rows) -> float:
    return float(np.isin(found, right).sum() / min(len(right), K))
