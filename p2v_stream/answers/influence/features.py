"""What was known about a paper on one day. Nothing dated after that day is used."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from p2v_stream.answers.influence.history import History, Papers
from p2v_stream.library._ragged import Ragged
from p2v_stream.library.arrays import Rows, Vectors, Weights
from p2v_stream.library.dates import UNDATED, YEAR

WINDOWS = (30, 91, 182, YEAR, 2 * YEAR, 4 * YEAR)
YOUNG, QUICK = 2 * YEAR, 120
MOST_FOR_TOPICS = 20_000
Columns = dict[str, Weights]


class Described(NamedTuple):
    features: Vectors  # shape (n_papers, n_features); the last two come from the first vector
    rates: Weights  # citations a year, at present
    ages: Rows  # in days

    def without_vectors(self) -> "Described":
        return self._replace(features=self.features[:, :-2])


class Standing:
    """How every paper, author and topic stood on a day. Building it reads the whole history;
    describing papers, also those that arrived since, costs only in proportion to them.
    """

    def __init__(self, history: History, day: int) -> None:
        self.day, self._tenancies = day, history.tenancies.copy()
        citing, cited, days = (part[history.between(UNDATED, day)] for part in history.citations)
        n_rows, is_out = len(history.days), history.is_out(day)

        def summed(weights: Weights) -> Weights:
            return np.bincount(cited, weights, n_rows).astype(np.float32)

        self._first_cited = np.full(n_rows, day, np.int32)
        np.minimum.at(self._first_cited, cited, days)
        self._age = np.where(is_out, day - history.days, 0)
        fading = np.exp((days - day) / YEAR)
        self._recent = summed(fading)
        heat = np.log1p(_rate(self._recent, self._age)) * is_out
        lately = history.counts(day - YEAR // 2, day)
        self._own: Columns = {f"last {n} days": history.counts(day - n, day) for n in WINDOWS}
        self._own["ever"] = history.counts(UNDATED, day)
        self._own["by hot papers"] = summed(fading * heat[citing])
        lengths = history.references.lengths()
        self._own["by short lists"] = summed(fading * 10 / lengths[citing])

        # A young paper's surplus is how much more it is cited than its age would suggest.
        young = np.flatnonzero(is_out & (self._age < YOUNG)).astype(np.int32)
        months = self._age[young] // 30
        usual = np.bincount(months, heat[young]) / np.maximum(np.bincount(months), 1)
        surplus, trust = heat[young] - usual[months], np.minimum(self._age[young] / 200 + 0.1, 1)
        self._surplus, self._trust = np.zeros((2, n_rows))
        self._surplus[young], self._trust[young] = trust * surplus, trust
        # Whether a paper is gaining, whether those cited with it are, and how its citers do.
        quick = _rate(summed(np.exp((days - day) / QUICK)), self._age, QUICK)
        trend = np.log((quick + 3) / (_rate(self._recent, self._age) + 3))
        others = (np.bincount(citing, trend[cited], n_rows)[citing] - trend[cited]) / lengths[
            citing
        ]
        around = (
            summed(fading * of) / (self._recent + 1) for of in (others, self._surplus[citing])
        )
        self._trends = [trend, *around]
        self._own_credits: Columns = {
            "papers": is_out.astype(np.float32),
            "heat": heat,
            "citations": self._recent * is_out,
            "surplus": self._surplus,
            "trust": self._trust,
        }
        self._as_reference: Columns = {
            "heat": heat,
            "known": is_out.astype(np.float32),
            "fresh": np.exp(-self._age / YEAR) * is_out,
            "fresh heat": np.exp(-self._age / YEAR) * heat,
            "momentum": (np.log1p(2 * lately) - np.log1p(self._recent)) * is_out,
        }
        self._kin = [
            _credit(history.references, young, w[young], n_rows)
            for w in (self._surplus, self._trust)
        ]
        out, n_authors = history.published_by(day), history.n_authors
        self._by_author = {
            name: _credit(history.authors, out, values[out], n_authors)
            for name, values in self._own_credits.items()
        }
        latest = np.argsort(self._age[young], kind="stable")[:MOST_FOR_TOPICS]
        self._topics = _ridge(
            history.papers(young[latest], day).vectors, surplus[latest], trust[latest]
        )

    def describe(self, papers: Papers) -> Described:
        is_same = _at(self._tenancies, papers.rows) == papers.tenancies
        papers = replace(papers, rows=np.where(is_same, papers.rows, len(self._tenancies)))
        rows = papers.rows
        born = np.where(papers.days == UNDATED, _at(self._first_cited, rows, self.day), papers.days)
        age = np.maximum(self.day - born, 0)
        rate = _rate(_at(self._recent, rows), age)
        columns = [np.log(rate + 0.1), np.log1p(rate), np.log1p(age / 30), np.exp(-age / 90)]
        columns += [np.log1p(_at(counts, rows)) for counts in self._own.values()]
        columns += [_at(trend, rows) for trend in self._trends]
        columns += self._of_references(papers) + self._of_authors(papers)
        columns += [papers.vectors @ self._topics, papers.vectors.any(axis=1)]
        return Described(np.array(columns, np.float32).T, rate, age)

    def _of_references(self, papers: Papers) -> list[Weights]:
        lists = papers.references
        cited, owners = lists.items(), lists.owners()
        values = {name: _at(column, cited) for name, column in self._as_reference.items()}
        known = _sums(lists, values.pop("known"))
        # Kin are the other young papers that cite the same work.
        surplus, trust = (
            _at(credit, cited) - _at(own, papers.rows)[owners]
            for credit, own in zip(self._kin, (self._surplus, self._trust), strict=True)
        )
        values["kin"] = surplus / (np.maximum(trust, 0) + 2)
        return [
            np.log1p(lists.lengths()),
            np.log1p(_sums(lists, values["fresh"])),
            _highest(lists, values["fresh heat"]),
            *(_sums(lists, column) / (known + 1) for column in values.values()),
        ]

    def _of_authors(self, papers: Papers) -> list[Weights]:
        lists = papers.authors
        authors, of_paper = lists.items(), papers.rows[lists.owners()]
        others = {
            name: _at(self._by_author[name], authors) - _at(own, of_paper)
            for name, own in self._own_credits.items()
        }
        n_papers, trust = (np.maximum(others[name], 0) for name in ("papers", "trust"))
        merits = (
            others["heat"] / (n_papers + 1),
            np.log1p(np.maximum(others["citations"], 0)),
            others["surplus"] / (trust + 1),
            np.log1p(trust),
        )
        return [
            np.log1p(np.minimum(lists.lengths(), 20)),
            *(_sums(lists, merit) / np.maximum(lists.lengths(), 1) for merit in merits),
            *(_highest(lists, merit) for merit in merits[:3]),
        ]


def _rate(recent: Weights, age: Rows, fading: int = YEAR) -> Weights:
    """Citations a year, from a sum that fades over so many days and from the time that it had."""
    rate: Weights = recent * (YEAR / fading) / (1 - np.exp(-(age + 30) / fading))
    return rate


def _at(values: np.ndarray, rows: Rows, otherwise: float = 0) -> np.ndarray:
    """Rows that were added after the values were worked out get `otherwise`."""
    found = np.full(len(rows), otherwise, values.dtype)
    found[rows < len(values)] = values[rows[rows < len(values)]]
    return found


def _credit(lists: Ragged, rows: Rows, values: Weights, size: int) -> Weights:
    return np.bincount(lists.items(rows), values[lists.owners(rows)], size).astype(float)


def _sums(lists: Ragged, values: Weights) -> Weights:
    return np.bincount(lists.owners(), values, lists.n_rows).astype(float)


def _highest(lists: Ragged, values: Weights) -> Weights:
    highest = np.zeros(lists.n_rows)
    np.maximum.at(highest, lists.owners(), values.astype(float))
    return highest


def _ridge(vectors: Vectors, surplus: Weights, trust: Weights) -> Weights:
    """The direction in which young papers are doing well. Fitting it anew for each day keeps
    the feature's meaning while fashions change and the space drifts.
    """
    weighted = vectors.T * trust
    direction: Weights = np.linalg.solve(
        weighted @ vectors + 10 * np.eye(vectors.shape[1]), weighted @ surplus
    )
    return direction
