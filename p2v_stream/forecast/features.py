"""What was known about a paper on one day. Nothing dated after that day is used."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from p2v_stream.forecast.history import TITLE_TOKENS, UNKNOWN, Generations, History, PaperBatch
from p2v_stream.forecast.neighbours import RecentPapers
from p2v_stream.forecast.statistics import (
    AUTHOR_COLUMNS,
    COUNTS,
    QUICK,
    TRENDS,
    CitationStatistics,
    reliability,
    residuals,
)
from p2v_stream.forecast.text import FOLDS, BigramTfIdf, TextRegression
from p2v_stream.library.dates import UNDATED, YEAR
from p2v_stream.storage._ragged import Ragged
from p2v_stream.storage.arrays import Rows, Vectors, Weights

if TYPE_CHECKING:
    from scipy.sparse import csr_array


class FeatureMatrix(NamedTuple):
    """The regression's inputs. Each array has a row for each paper."""

    ages: Weights  # in days
    rates: Vectors  # citations a year: over about a year, over a few months, and since publication
    citations: Vectors  # features of the citations so far
    content: Vectors  # features of the references, the authors and the text
    neighbours: Vectors  # features of the recent papers that are nearest to it

    def without_neighbours(self) -> "FeatureMatrix":
        return self._replace(neighbours=self.neighbours[:, :0])


@dataclass(frozen=True)
class CitationFeatures:
    """Turns papers into features, from what the library showed on one day.

    `fit` reads the whole history. `transform` costs only in proportion to its papers, which may
    have arrived since. It changes nothing, so many threads may call it at once.
    """

    statistics: CitationStatistics
    text: TextRegression
    recent: RecentPapers
    generations: Generations  # when it was fitted

    @classmethod
    def fit(cls, history: History, day: int, vectors: Vectors | None = None) -> "CitationFeatures":
        """`vectors` are those that `history.recent(day)` had on that day, if they are known."""
        statistics = CitationStatistics.compute(history, day)
        papers = history.papers(history.recent(day))
        tfidf = BigramTfIdf.fit(papers.tokens)
        terms = tfidf.vectors(papers.tokens)
        text = _fit_text(statistics, papers, tfidf, terms)
        recent = RecentPapers.on(statistics, papers.rows, terms, vectors)
        return cls(statistics, text, recent, history.generations.copy())

    def transform(self, papers: PaperBatch) -> FeatureMatrix:
        papers, statistics = self._without_reused_rows(papers), self.statistics

        def own(name: str) -> Weights:
            return statistics.papers.at(name, papers.rows)

        age = np.maximum(statistics.day - papers.days, 0)
        age = np.where(papers.days == UNDATED, own("age of first citation"), age)
        rates = [
            statistics.rate(own("decayed"), age, YEAR),
            statistics.rate(own("quickly decayed"), age, QUICK),
            own("ever") * YEAR / (age + YEAR),
        ]
        citations = [np.log(rates[0] + 0.1), np.log1p(rates[0])]
        citations += [*(np.log1p(own(name)) for name in COUNTS), *map(own, TRENDS)]
        terms = self.text.tfidf.vectors(papers.tokens)
        content = self._content(papers, terms, age)
        blocks = rates, citations, content, self._of_neighbours(papers, terms, age)
        return FeatureMatrix(age, *(np.array(columns, np.float32).T for columns in blocks))

    def _without_reused_rows(self, papers: PaperBatch) -> PaperBatch:
        """A row that has gone to another paper or author must not inherit its statistics."""
        then, now = self.generations, papers.generations
        references = _unless_reused(papers.references.items(), then.papers, now.papers)
        authors = _unless_reused(papers.authors.items(), then.authors, now.authors)
        return replace(
            papers,
            rows=_unless_reused(papers.rows, then.papers, now.papers),
            references=Ragged.from_packed(papers.references.lengths(), references),
            authors=Ragged.from_packed(papers.authors.lengths(), authors),
        )

    def _content(self, papers: PaperBatch, terms: "csr_array", age: Weights) -> list[Weights]:
        """Where a field is missing, what is left gets further weights of its own."""
        authors, text = self._of_authors(papers), self.text.predict(terms, papers.rows).T
        n_tokens = self.text.tfidf.known(papers.tokens).lengths()
        no_references, no_authors = papers.references.lengths() == 0, papers.authors.lengths() == 0
        no_abstract = n_tokens < 2 * TITLE_TOKENS
        by_age = [np.ones(len(age)), np.exp(-age / 90), np.exp(-age / YEAR)]
        return [
            *self._of_references(papers),
            *authors,
            *text,
            np.log1p(np.maximum(n_tokens, 2 * TITLE_TOKENS)),
            *(no_references * column for column in [*by_age, *authors[1:], *text]),
            *(no_authors * column for column in [*by_age[:2], *text]),
            *(no_abstract * column for column in [*by_age[:2], *text]),
        ]

    def _of_neighbours(self, papers: PaperBatch, terms: "csr_array", age: Weights) -> list[Weights]:
        """They fade over a paper's first year, as its own citations come to tell more."""
        young, found = np.flatnonzero(age < YEAR), np.zeros((len(age), 2))
        vectors = None if papers.vectors is None else papers.vectors[young]
        found[young] = self.recent.around(papers.rows[young], terms[young], vectors)
        faded = found.T * (1 - age / YEAR)
        return [*faded, *faded * (papers.references.lengths() == 0)]

    def _of_references(self, papers: PaperBatch) -> list[Weights]:
        lists, at = papers.references, self.statistics.papers.at
        cited, citing = lists.items(), papers.rows[lists.owners()]
        published, log_rate = at("published", cited), at("log rate", cited)
        recency = np.exp(-at("age", cited) / YEAR) * published
        growth = np.log1p(2 * at("last 182 days", cited)) - np.log1p(at("decayed", cited))
        # Bibliographic coupling: how the other young papers that cite the same work are doing.
        residual, weight = (
            at(f"summed {name}", cited) - at(name, citing) * at("weight", citing)
            for name in ("residual", "reliability")
        )
        coupled = residual / (np.maximum(weight, 0) + 2)
        averaged = log_rate, recency, recency * log_rate, growth * published, coupled
        n_published = _sums(lists, published)
        return [
            np.log1p(lists.lengths()),
            np.log1p(_sums(lists, recency)),
            _highest(lists, recency * log_rate),
            *(_sums(lists, column) / (n_published + 1) for column in averaged),
        ]

    def _of_authors(self, papers: PaperBatch) -> list[Weights]:
        """How the authors' other papers are doing."""
        lists, statistics = papers.authors, self.statistics
        authors, rows = lists.items(), papers.rows[lists.owners()]
        published = statistics.papers.at("published", rows)
        others = {
            name: statistics.authors.at(name, authors)
            - published * statistics.papers.at(name, rows)
            for name in AUTHOR_COLUMNS
        }
        n_papers, weight = (np.maximum(others[name], 0) for name in ("published", "reliability"))
        scores = (
            others["log rate"] / (n_papers + 1),
            np.log1p(np.maximum(others["decayed"], 0)),
            others["residual"] / (weight + 1),
            np.log1p(weight),
        )
        return [
            np.log1p(np.minimum(lists.lengths(), 20)),
            *(_sums(lists, score) / np.maximum(lists.lengths(), 1) for score in scores),
            *(_highest(lists, score) for score in scores[:3]),
        ]


def _fit_text(
    statistics: CitationStatistics, papers: PaperBatch, tfidf: BigramTfIdf, terms: "csr_array"
) -> TextRegression:
    """Which words go with being cited, and with citing what is new and much cited, which
    shows at once. Fitting anew for each day keeps the features' meaning as topics come and go.
    """
    rows, age, log_rate = papers.rows, statistics.day - papers.days, statistics.papers["log rate"]
    cited, owners = papers.references.items(), papers.references.owners()
    gaps = np.abs(statistics.papers["age"][cited] - age[owners])
    cites = np.log1p(_sums(papers.references, log_rate[cited] * np.exp(-gaps / YEAR)))
    recency = 2 ** (-age / (1.5 * YEAR))
    weights = recency * reliability(age), recency * (papers.references.lengths() > 0)
    targets = [residuals(*one, age) for one in zip((log_rate[rows], cites), weights, strict=True)]
    folds = ((age + papers.tokens.lengths()) % FOLDS).astype(np.int8)  # whatever the rows' order
    return TextRegression.fit(
        tfidf, terms, rows, folds, np.transpose(targets), np.transpose(weights)
    )


def _unless_reused(rows: Rows, then: NDArray[np.uint8], now: NDArray[np.uint8]) -> Rows:
    """`UNKNOWN` takes the place of each row that is new, or whose generation has changed."""
    is_same = rows < min(len(then), len(now))
    is_same[is_same] = then[rows[is_same]] == now[rows[is_same]]
    return np.where(is_same, rows, UNKNOWN)


def _sums(lists: Ragged, values: Weights) -> Weights:
    return np.bincount(lists.owners(), values, lists.n_rows).astype(float)


def _highest(lists: Ragged, values: Weights) -> Weights:
    highest = np.zeros(lists.n_rows)
    np.maximum.at(highest, lists.owners(), values)
    return highest
