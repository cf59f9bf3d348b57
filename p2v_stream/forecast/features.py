"""What was known about a paper on one day. Nothing dated after that day is used."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from p2v_stream.forecast.history import TITLE_TOKENS, History, Papers
from p2v_stream.forecast.text import FOLDS, TextRegression
from p2v_stream.library.dates import UNDATED, YEAR
from p2v_stream.storage._ragged import Ragged
from p2v_stream.storage.arrays import Rows, Vectors, Weights

WINDOWS = (30, 91, 182, YEAR, 2 * YEAR, 4 * YEAR)
YOUNG, QUICK = 2 * YEAR, 120
TEXT_YEARS, MOST_TEXTS = 4, 12_000
Columns = dict[str, Weights]


class Described(NamedTuple):
    """Each array has a row for each paper."""

    ages: Rows  # in days
    rates: Vectors  # citations a year: over about a year, over a few months, and since publication
    citations: Vectors  # features of the citations so far
    content: Vectors  # features of the references, the authors and the text


class CitationFeatures:
    """How every paper, author and term stood on a day. Building it reads the whole history;
    describing papers, also those that arrived since, costs only in proportion to them.
    """

    def __init__(self, history: History, day: int) -> None:
        self.day, self._generations = day, history.generations.copy()
        citing, cited, days = (part[history.between(UNDATED, day)] for part in history.citations)
        n_rows, is_out = len(history.days), history.is_out(day)

        def summed(weights: Weights) -> Weights:
            return np.bincount(cited, weights, n_rows).astype(np.float32)

        self._first_cited = np.full(n_rows, day, np.int32)
        np.minimum.at(self._first_cited, cited, days)
        self._age = np.where(is_out, day - history.days, 0)
        # A bare year counts to its end, and by then its papers have long been there to cite.
        self._head_start = 90 + history.date_spacing(day) // 2
        fading = np.exp((days - day) / YEAR)
        self._recent, self._quick = summed(fading), summed(np.exp((days - day) / QUICK))
        rate = self._rate(self._recent, self._age, YEAR)
        heat = np.log1p(rate) * is_out
        lately = history.counts(day - YEAR // 2, day)
        self._own: Columns = {f"last {n} days": history.counts(day - n, day) for n in WINDOWS}
        self._own["ever"] = history.counts(UNDATED, day)
        self._own["by hot papers"] = summed(fading * heat[citing])
        lengths = history.references.lengths()[citing]
        self._own["by short lists"] = summed(fading * 10 / lengths)

        young = np.flatnonzero(is_out & (self._age < YOUNG)).astype(np.int32)
        trust = _trust(self._age[young])
        surplus = _surplus(heat[young], trust, self._age[young])
        self._surplus, self._trust = np.zeros((2, n_rows))
        self._surplus[young], self._trust[young] = trust * surplus, trust
        # Whether a paper is gaining, whether those cited with it are, and how its citers do.
        trend = np.log((self._rate(self._quick, self._age, QUICK) + 3) / (rate + 3))
        others = (np.bincount(citing, trend[cited], n_rows)[citing] - trend[cited]) / lengths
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
        self._fit_text(history, heat)

    def describe(self, papers: Papers) -> Described:
        is_same = _at(self._generations, papers.rows) == papers.generations
        papers = replace(papers, rows=np.where(is_same, papers.rows, len(self._generations)))
        rows = papers.rows
        born = np.where(papers.days == UNDATED, _at(self._first_cited, rows, self.day), papers.days)
        age = np.maximum(self.day - born, 0)
        rates = [
            self._rate(_at(self._recent, rows), age, YEAR),
            self._rate(_at(self._quick, rows), age, QUICK),
            _at(self._own["ever"], rows) * YEAR / (age + YEAR),
        ]
        citations = [np.log(rates[0] + 0.1), np.log1p(rates[0])]
        citations += [np.log1p(_at(counts, rows)) for counts in self._own.values()]
        citations += [_at(trend, rows) for trend in self._trends]
        blocks = rates, citations, self._content(papers, age)
        return Described(age, *(np.array(columns, np.float32).T for columns in blocks))

    def _rate(self, faded: Weights, age: Rows, fading: int) -> Weights:
        """Citations a year, from a sum that fades over so many days and the time that it had."""
        rate: Weights = faded * (YEAR / fading) / (1 - np.exp(-(age + self._head_start) / fading))
        return rate

    def _fit_text(self, history: History, heat: Weights) -> None:
        """Which words go with being cited, and with citing what is new and much cited, which
        shows at once. Fitting anew for each day keeps the features' meaning as fashions change.
        """
        rows = history.published_by(self.day)
        rows = rows[self._age[rows] < TEXT_YEARS * YEAR]
        rows = rows[np.argsort(self._age[rows], kind="stable")[:MOST_TEXTS]]
        age, papers = self._age[rows], history.papers(rows)
        cited, owners = papers.references.items(), papers.references.owners()
        gaps = np.abs(self._age[cited] - age[owners])
        cites = np.log1p(_sums(papers.references, heat[cited] * np.exp(-gaps / YEAR)))
        recency = 2 ** (-age / (1.5 * YEAR))
        weights = recency * _trust(age), recency * (papers.references.lengths() > 0)
        targets = [_surplus(*one, age) for one in zip((heat[rows], cites), weights, strict=True)]
        self._folds = np.full(len(heat), -1, np.int8)
        self._folds[rows] = (age + papers.tokens.lengths()) % FOLDS  # whatever the rows' order
        self._text = TextRegression(
            papers.tokens, self._folds[rows], np.transpose(targets), np.transpose(weights)
        )

    def _content(self, papers: Papers, age: Rows) -> list[Weights]:
        """Where a field is missing, what is left gets further weights of its own."""
        authors = self._of_authors(papers)
        text = self._text.predict(papers.tokens, _at(self._folds, papers.rows, -1)).T
        n_tokens = self._text.tfidf.known(papers.tokens).lengths()
        no_references, no_authors = papers.references.lengths() == 0, papers.authors.lengths() == 0
        no_abstract = n_tokens < 2 * TITLE_TOKENS
        whole = [np.ones(len(age)), np.exp(-age / 90), np.exp(-age / YEAR)]
        return [
            *self._of_references(papers),
            *authors,
            *text,
            np.log1p(np.maximum(n_tokens, 2 * TITLE_TOKENS)),
            *(no_references * column for column in [*whole, *authors[1:], *text]),
            *(no_authors * column for column in [*whole[:2], *text]),
            *(no_abstract * column for column in [*whole[:2], *text]),
        ]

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


def _trust(age: Rows) -> Weights:
    """How much a paper's citations can tell by this age."""
    return np.minimum(age / 200 + 0.1, 1)


def _surplus(values: Weights, weights: Weights, age: Rows) -> Weights:
    """How far each paper is above what is usual at its age."""
    months = age // 30
    usual = np.bincount(months, weights * values) / (np.bincount(months, weights) + 1e-9)
    surplus: Weights = values - usual[months]
    return surplus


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
