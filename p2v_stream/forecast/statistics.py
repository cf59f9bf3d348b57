"""The citation counts and rates of every paper and author, as they were on one day."""

from dataclasses import dataclass

import numpy as np

from p2v_stream.forecast.history import History
from p2v_stream.forecast.links import gather, scatter
from p2v_stream.library.dates import UNDATED, YEAR
from p2v_stream.storage.arrays import Rows, Vectors, Weights
from p2v_stream.storage.store import Store

WINDOWS = {f"last {days} days": days for days in (30, 91, 182, YEAR, 2 * YEAR, 4 * YEAR)}
YOUNG, QUICK = 2 * YEAR, 120  # in days

# A citation's decayed weight is exp(-its age / YEAR).
COUNTS = (
    *WINDOWS,
    "ever",
    "by much-cited papers",  # decayed, and weighted by the citer's log rate
    "by short lists",  # decayed, and weighted by 10 / the citer's number of references
)
TRENDS = (
    "trend",  # the log of the quick rate over the rate
    "co-cited trend",  # the mean trend of the papers that are cited with it
    "citers' residual",  # the mean residual of the papers that cite it
)
PAPER_COLUMNS = (
    *COUNTS,
    *TRENDS,
    "published",  # 1 if it is dated no later than the day, and otherwise 0
    "weight",  # of each citation that it makes, or 0 if it is not published
    "age",  # in days, or 0 if it is not published
    "age of first citation",
    "decayed",  # the sum of its citations' decayed weights
    "quickly decayed",  # the same, with QUICK days in place of a year
    "log rate",  # log(1 + citations a year), or 0 if it is not published
    "reliability",  # how much a young paper's citations can tell yet; 0 for any other paper
    "residual",  # its log rate less the usual one at its age, times its reliability
    "summed residual",  # of its citers
    "summed reliability",
)
AUTHOR_COLUMNS = ("published", "log rate", "decayed", "residual", "reliability")  # summed


class NamedColumns:
    """Named columns in one array of shape (n_columns, n_rows), which may be a mapped file."""

    def __init__(self, names: tuple[str, ...], values: Vectors) -> None:
        self.values, self._columns = values, dict(zip(names, values, strict=True))

    @classmethod
    def zeros(cls, names: tuple[str, ...], n_rows: int, store: Store) -> "NamedColumns":
        scratch = store.scratch(np.float32)
        scratch.grow(len(names) * n_rows)
        return cls(names, scratch.values.reshape(len(names), n_rows))

    def __getitem__(self, name: str) -> Vectors:
        column: Vectors = self._columns[name]
        return column

    def __setitem__(self, name: str, values: Weights) -> None:
        self._columns[name][:] = values

    def at(self, name: str, rows: Rows) -> Weights:
        """The column's values in these rows. A row beyond the table's end has 0."""
        found, is_held = np.zeros(len(rows)), rows < self.values.shape[1]
        found[is_held] = self[name][rows[is_held]]
        return found


@dataclass(frozen=True)
class CitationStatistics:
    """Nothing dated after `day` is counted."""

    day: int
    lead_time: int  # the days for which a paper could be cited before its date
    papers: NamedColumns
    authors: NamedColumns

    @classmethod
    def compute(cls, history: History, day: int) -> "CitationStatistics":
        """Reads the links once for each column. Only a few columns are in memory at a time."""
        # A bare year counts to its end, and by then its papers have long been there to cite.
        lead_time = 90 + history.date_spacing(day) // 2
        papers = NamedColumns.zeros(PAPER_COLUMNS, history.n_rows, history.store)
        authors = NamedColumns.zeros(AUTHOR_COLUMNS, history.n_authors, history.store)
        statistics, published = cls(day, lead_time, papers, authors), history.published_by(day)
        statistics._count_citations(history, published)
        statistics._find_rates()
        statistics._compare_young_papers(history)
        statistics._weigh_citers(history, published)
        for name in AUTHOR_COLUMNS:
            values = papers[name][published]
            authors[name] = scatter(history.authors, published, values, history.n_authors)
        return statistics

    def rate(self, decayed: Weights, age: Weights, decay_days: int) -> Weights:
        """Citations a year, from a sum that decays over so many days and the time that it had."""
        exposure = 1 - np.exp(-(age + self.lead_time) / decay_days)
        rate: Weights = decayed * (YEAR / decay_days) / exposure
        return rate

    def _count_citations(self, history: History, published: Rows) -> None:
        papers, references, n_rows = self.papers, history.references, history.n_rows
        age = (self.day - history.days[published]).astype(np.float32)
        papers["published"][published], papers["age"][published] = 1, age
        papers["weight"][published] = weights = history.weights(published, self.day)
        papers["age of first citation"] = scatter(references, published, age, n_rows, np.maximum)
        for name, days in (("decayed", YEAR), ("quickly decayed", QUICK)):
            papers[name] = scatter(references, published, weights * np.exp(-age / days), n_rows)
        for name, days in WINDOWS.items():
            papers[name] = history.counts(self.day - days, self.day)
        papers["ever"] = history.counts(UNDATED, self.day)

    def _find_rates(self) -> None:
        papers = self.papers
        rate = self.rate(papers["decayed"], papers["age"], YEAR)
        quick_rate = self.rate(papers["quickly decayed"], papers["age"], QUICK)
        papers["log rate"] = np.log1p(rate) * papers["published"]
        papers["trend"] = np.log((quick_rate + 3) / (rate + 3))

    def _compare_young_papers(self, history: History) -> None:
        papers, young = self.papers, history.published(self.day - YOUNG, self.day)
        age = self.day - history.days[young]
        papers["reliability"][young] = weights = reliability(age)
        papers["residual"][young] = weights * residuals(papers["log rate"][young], weights, age)
        for name in ("residual", "reliability"):
            values = papers[name][young] * papers["weight"][young]
            papers[f"summed {name}"] = scatter(history.references, young, values, history.n_rows)

    def _weigh_citers(self, history: History, citers: Rows) -> None:
        papers, references = self.papers, history.references
        decay = papers["weight"][citers] * np.exp(-papers["age"][citers] / YEAR)
        share = np.divide(1, np.maximum(references.lengths(citers), 1), dtype=np.float32)

        def decayed_sum(values: Weights) -> Weights:
            return scatter(references, citers, decay * values, history.n_rows)

        papers["by much-cited papers"] = decayed_sum(papers["log rate"][citers])
        papers["by short lists"] = decayed_sum(10 * share)
        papers["citers' residual"] = decayed_sum(papers["residual"][citers])
        papers["co-cited trend"] = decayed_sum(share * gather(references, citers, papers["trend"]))
        # Each citer's list holds the paper itself, whose trend is taken out again.
        papers["co-cited trend"] -= papers["trend"] * papers["by short lists"] / 10
        for name in ("citers' residual", "co-cited trend"):
            papers[name] /= papers["decayed"] + 1


def reliability(age: Rows) -> Weights:
    """How much a paper's citations can tell by this age in days, from 0.1 to 1."""
    return np.minimum(age / 200 + 0.1, 1)


def residuals(values: Weights, weights: Weights, age: Rows) -> Weights:
    """Each value less the weighted mean of the papers of the same age in months."""
    months = age // 30
    usual = np.bincount(months, weights * values) / (np.bincount(months, weights) + 1e-9)
    differences: Weights = values - usual[months]
    return differences
