"""Papers in columns, with all that can be worked out before a library is known.

A Ray worker prepares them, and leaves the library's writer little but looking up rows.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby, islice
from typing import Any, Self, cast

from pydantic_core import from_json, to_json

from p2v_stream.events.delta import Delta
from p2v_stream.events.ids import is_placeholder, preprint_of
from p2v_stream.events.metadata import updated
from p2v_stream.events.schema import Paper
from p2v_stream.library.analyser import SentText, as_sent
from p2v_stream.library.authors import names_by_key
from p2v_stream.library.boilerplate import LONGEST_SENTENCE
from p2v_stream.library.catalogue import fields_of
from p2v_stream.library.dates import last_day
from p2v_stream.library.facets import FacetValues, facet_values
from p2v_stream.library.suggestions import flags_of, title_checksum
from p2v_stream.library.work_index import may_be_exported

MOST_PAPERS = 200  # few enough to stay in the processor's cache
_IF_REPEATED = "fallback_id", "is_chapter", "references_complete"


@dataclass
class Columns:
    """Each list has one item for each paper."""

    names: list[list[str]]  # its id, then its references
    aliases: list[list[str]]
    if_repeated: list[tuple[Any, ...]]  # fields that count only if the paper is already held
    records: list[bytes]  # as the catalogue has them
    texts: list[SentText]
    short_abstracts: list[str | None]
    authors: list[dict[str, str]]
    days: list[int]
    facets: list[FacetValues]
    flags: list[int]
    title_checksums: list[int]

    @classmethod
    def of(cls, deltas: list[Delta]) -> Self:
        """Each must `fit_columns`."""
        papers = [cast(Paper, delta.event) for delta in deltas]
        records = list(map(fields_of, papers))
        return cls(
            names=[[paper.id, *paper.references] for paper in papers],
            aliases=[paper.aliases for paper in papers],
            if_repeated=[(p.fallback_id, p.is_chapter, p.references_complete) for p in papers],
            records=[to_json(record) if record else b"" for record in records],
            texts=list(map(as_sent, records, deltas)),
            short_abstracts=list(map(short_abstract, papers)),
            authors=[names_by_key(record.get("authors", ())) for record in records],
            days=[last_day(paper.published) for paper in papers],
            facets=list(map(facet_values, records)),
            flags=list(map(flags_of, records)),
            title_checksums=list(map(title_checksum, records)),
        )

    def __len__(self) -> int:
        return len(self.names)

    def __getitem__(self, part: slice) -> Self:
        return type(self)(*(column[part] for column in vars(self).values()))

    def size(self) -> int:
        """As `Delta.size`. Tokens take several times their text."""
        return 8 * sum(map(len, self.records)) + 64 * sum(map(len, self.names))

    def delta(self, at: int) -> Delta:
        """The one that this paper was made from."""
        (id, *references), (tokens, language, *_) = self.names[at], self.texts[at]
        fields = from_json(self.records[at] or b"{}") | {"aliases": self.aliases[at]}
        fields |= zip(_IF_REPEATED, self.if_repeated[at], strict=True)
        paper = Paper(id=id, references=references, **fields)
        return Delta(event=paper, tokens=tokens, language=language)


Prepared = Delta | Columns


def short_abstract(paper: Paper) -> str | None:
    """None if it is too long to be filler."""
    return abstract if len(abstract := paper.abstract or "") <= LONGEST_SENTENCE else None


def fits_columns(delta: Delta) -> bool:
    """Whether it is a paper that, if new, needs no comparison with the papers of a library."""
    if not isinstance(paper := delta.event, Paper) or delta.language is None:
        return False
    return not (
        paper.reference_texts
        or paper.embedding
        or paper.retracts
        or paper.citation_key
        or paper.source_record
        or (paper.metadata and paper.metadata != updated({}, paper.metadata))
        or (paper.aliases and any(is_placeholder(a) or preprint_of(a) for a in paper.aliases))
        or may_be_exported(paper.id, paper.aliases)
    )


def in_columns(
    deltas: Iterable[Prepared], fits: Callable[[Delta], bool] = fits_columns
) -> Iterator[Prepared]:
    """The same in the same order, with each run of those that fit put in columns."""
    for does_fit, run in groupby(deltas, lambda one: isinstance(one, Delta) and fits(one)):
        if not does_fit:
            yield from run
        while does_fit and (some := list(islice(run, MOST_PAPERS))):
            yield Columns.of(cast(list[Delta], some))


def as_deltas(items: Iterable[Prepared]) -> Iterator[Delta]:
    for item in items:
        yield from map(item.delta, range(len(item))) if isinstance(item, Columns) else [item]


def count_events(one: Prepared) -> int:
    return len(one) if isinstance(one, Columns) else 1
