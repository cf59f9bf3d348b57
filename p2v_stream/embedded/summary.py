"""What one run of `p2v train` read, and what came of it."""

from collections import Counter
from typing import TypedDict

from p2v_stream.events.schema import Citation, Paper
from p2v_stream.formats.reading import Reading
from p2v_stream.library.columns import Columns, Prepared, short_abstract
from p2v_stream.library.library import Library
from p2v_stream.library.outside import citations_to_papers

FEW = 0.5  # a share of records below which their lack of a field is pointed out
MOST_ABSTRACTS_WAITING = 10_000


class Summary(TypedDict):
    """What one call of `train` read, and what came of it.

    Attributes
    ----------
    events, rejected
        How many events were read, and how many records were set aside.
    records, new, updated, unchanged, merged
        How many were records of papers, and what became of those.
    with_abstract, with_date, with_references
        The shares of those records that have each. Filler is no abstract.
    references
        How many were read: as ids, as text or as citations.
    papers, citations, citations_to_papers
        Counts of the whole library. The last leaves out citations of works that it does not hold.
    unread_columns
        By file, the columns that were not read.
    dropped_fields, unknown_keys
        By name, in how many records a field could not be read, or a key was not an event's.
    metadata_fields
        The names in the metadata of those records, on which questions can filter.
    advice
        Sentences on what the input lacked.
    """

    events: int
    records: int
    new: int
    updated: int
    unchanged: int
    merged: int
    rejected: int
    with_abstract: float
    with_date: float
    with_references: float
    references: int
    papers: int
    citations: int
    citations_to_papers: int
    unread_columns: dict[str, list[str]]
    dropped_fields: dict[str, int]
    unknown_keys: dict[str, int]
    metadata_fields: list[str]
    advice: list[str]


class RunCounter:
    """Counts a run's events as they go by."""

    def __init__(self, library: Library) -> None:
        self._library, self._before = library, library.outcomes.copy()
        self._counts: Counter[str] = Counter()
        self._fields: set[str] = set()
        self._short_abstracts: Counter[str] = Counter()

    def add(self, one: Prepared) -> None:
        if isinstance(one, Columns):
            n_references = (len(names) - 1 for names in one.names)
            for record in zip(n_references, one.days, one.short_abstracts, strict=True):
                self._add_record(*record)
            self._fields.update(name for _, types in one.facets for name, _ in types)
        elif isinstance(paper := one.event, Paper):
            references = len(paper.references) + len(paper.reference_texts or ())
            self._add_record(references, paper.published, short_abstract(paper))
            self._fields.update(paper.metadata or ())
        elif isinstance(one.event, Citation):
            self._counts["references"] += 1

    def _add_record(self, n_references: int, date: object, short_abstract: str | None) -> None:
        """A short abstract may be filler, which the library may only learn from later records."""
        counts = self._counts
        counts["records"] += 1
        counts["date"] += bool(date)
        counts["citing"] += bool(n_references)
        counts["references"] += n_references
        if short_abstract is None:
            counts["abstract"] += 1
        elif short_abstract:
            self._short_abstracts[short_abstract] += 1
            if len(self._short_abstracts) > MOST_ABSTRACTS_WAITING:
                self._count_short_abstracts()

    def _count_short_abstracts(self) -> None:
        content = self._library.analyser.content
        self._counts["abstract"] += sum(
            n for one, n in self._short_abstracts.items() if content(one)
        )
        self._short_abstracts.clear()

    def summary(self, reading: Reading) -> Summary:
        self._count_short_abstracts()
        counts, outcomes = self._counts, self._library.outcomes - self._before
        records = max(counts["records"], 1)
        summary = Summary(
            events=reading.events,
            records=counts["records"],
            new=outcomes["new"],
            updated=outcomes["updated"],
            unchanged=outcomes["unchanged"],
            merged=outcomes["merged"],
            rejected=reading.rejected,
            with_abstract=counts["abstract"] / records,
            with_date=counts["date"] / records,
            with_references=counts["citing"] / records,
            references=counts["references"],
            papers=self._library.ids.n_papers,
            citations=len(self._library.graph.live),
            citations_to_papers=citations_to_papers(self._library),
            unread_columns=reading.unread,
            dropped_fields=dict(reading.omissions.dropped),
            unknown_keys=dict(reading.omissions.unknown),
            metadata_fields=sorted(self._fields),
            advice=[],
        )
        summary["advice"] = _advice(summary)
        return summary


def _advice(summary: Summary) -> list[str]:
    """Corrections rightly lack fields, so a lack counts only in a run that brought papers."""
    is_new, cited = 2 * summary["new"] > summary["records"], summary["references"]
    cases = {
        "None of these records lists references: export them with cited references, or related "
        "papers will go by text alone.": is_new and not cited,
        "None of the references reaches a paper of the library. `p2v missing` lists the works "
        "that they cite most.": cited and not summary["citations_to_papers"],
        "Most of these records have no abstract: export them with abstracts, or name their column "
        "with --column abstract=COLUMN.": is_new and summary["with_abstract"] < FEW,
        "Most of these records have no date, which forecasts and the matching of written "
        "references need.": is_new and summary["with_date"] < FEW,
    }
    return [advice for advice, applies in cases.items() if applies]
