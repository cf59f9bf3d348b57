"""What each id of a paper has brought to it, so that a merge can be undone."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from p2v_stream.events.matching.work import Work
from p2v_stream.library.catalogue import KeyedCatalogue
from p2v_stream.library.ids import Status
from p2v_stream.storage.store import Store


def checksums_of(record: dict[str, Any]) -> list[int]:
    """Each is 0 if the record lacks it, and too short to give the text away."""
    work = Work(record)
    return [
        1 + zlib.crc32(text.encode()) % 0xFFFF if text else 0
        for text in (work.letters, work.surname)
    ]


@dataclass
class Member:
    """One id of a paper. The ids form a tree, whose root is the paper's own id."""

    parent: str = ""  # the id that listed it, or that it was merged into
    is_forced: bool = False  # by a merge event, which no comparison overrules
    brought: str = ""  # the own id of the paper that a merge event named by this alias
    is_unmerged: bool = False  # whether that merge has been undone
    apart: list[str] = field(default_factory=list)  # ids that only a merge event may join it with
    sources: list[str] = field(default_factory=list)  # those that hold it; with none, itself
    # What it would be on its own. It is None for an alias that has had no record, and for an own
    # id while the paper's fields are all its own.
    status: int | None = None
    fields: dict[str, Any] = field(default_factory=dict)
    embedding: list[int] = field(default_factory=list)
    series: int = 0  # that the embedding is of
    reference_texts: list[str] = field(default_factory=list)
    references: list[str] = field(default_factory=list)  # those that the survivor has replaced
    # Of a deleted paper's title and first author, to tell its copies from other works.
    checksums: list[int] = field(default_factory=list)

    def delete(self) -> None:
        """Only its place in the tree is left."""
        self.status = Status.DELETED if self.status == Status.PAPER else self.status
        self.fields, self.reference_texts, self.references, self.sources = {}, [], [], []
        self.embedding = []


class Members:
    """Most ids have nothing to note, and take no room."""

    def __init__(self, store: Store) -> None:
        self._records = KeyedCatalogue(store, "members")

    def __contains__(self, name: str) -> bool:
        return name in self._records

    def __getitem__(self, name: str) -> Member:
        return Member(**self._records[name])

    def __setitem__(self, name: str, member: Member) -> None:
        noted = vars(member).items()
        self._records[name] = {k: v for k, v in noted if v or (k == "status" and v is not None)}

    @contextmanager
    def edit(self, name: str) -> Iterator[Member]:
        yield (member := self[name])
        self[name] = member

    def check(self) -> None:
        self._records.check()
