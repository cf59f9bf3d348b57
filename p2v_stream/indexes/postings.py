"""An inverted index in segments, each for one range of rows and each a mapped file in the cache.

A reader compares a segment's marks with the library's, and indexes the rows that differ in a small
overlay in memory. When they are too many, it builds that one segment again for everybody.
"""

import fcntl
import os
import tempfile
import threading
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from p2v_stream.indexes.segment import MOST_TEXTS, Marks, Segment, Terms
from p2v_stream.storage.arrays import Counts, Mask, Rows, Vectors, as_rows

VERSION = 4  # of the files' layout, and of how texts become terms
SEGMENT_ROWS = MOST_TEXTS
MOST_ROWS_IN_MEMORY = 4096
LARGEST_OVERLAY = 0.03  # of a segment's rows
SAMPLED_SEGMENTS = 8


class Indexed(ABC):
    """Something to index, by row."""

    name: ClassVar[str]
    layout: ClassVar[type[Segment]] = Segment

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def marks(self, rows: Rows) -> Marks:
        """A checksum of each text."""

    @abstractmethod
    def segment(self, rows: Rows, marks: Marks, sample: list[Segment]) -> Segment:
        """Indexes these rows. `sample` holds some segments of the other rows."""


class Texts(Indexed):
    """Bags of terms."""

    def segment(self, rows: Rows, marks: Marks, sample: list[Segment]) -> Segment:
        segment = Segment.of(marks, *self.occurrences(rows))
        return replace(segment, norms=self.norms(segment, [segment, *sample]))

    @abstractmethod
    def occurrences(self, rows: Rows) -> tuple[Rows, NDArray[Any]]:
        """For each occurrence of a term: its text's place in `rows`, and its hash."""

    def norms(self, segment: Segment, sample: list[Segment]) -> Vectors:
        """A number to keep for each text, which may draw on a sample of all the texts."""
        return segment.norms


class Part:
    """One range of rows as it is now: a segment, but for the changed rows, and their overlay."""

    def __init__(self, rows: Rows, base: Segment, changed: Rows, overlay: Segment) -> None:
        self.start, self.base = int(rows[0]), base
        self._n_rows, self._changed, self._overlay = len(rows), changed, overlay
        self._is_current = np.ones(len(base), bool)
        self._is_current[changed[changed < len(base)]] = False
        is_outdated = ~self._is_current & (base.lengths > 0)
        self._outdated = base.only(is_outdated) if is_outdated.any() else None
        lengths = self._by_row(base.lengths, overlay.lengths)
        self.n_texts, self.n_tokens = int(np.count_nonzero(lengths)), int(lengths.sum())
        self.sum_of_norms = float(self.norms().sum(dtype=float))

    def is_up_to_date(self, marks: Marks) -> bool:
        return (
            len(marks) == self._n_rows
            and np.array_equal(_changed(self.base, marks), self._changed)
            and np.array_equal(marks[self._changed[: len(self._overlay)]], self._overlay.marks)
        )

    def segments(self) -> Iterator[tuple[Segment, Mask, Rows]]:
        """Each with which of its texts are current, and their rows."""
        rows = np.arange(self.start, self.start + len(self.base), dtype=np.int32)
        yield self.base, self._is_current, rows
        if n_texts := len(self._overlay):
            yield self._overlay, np.ones(n_texts, bool), self.start + self._changed[:n_texts]

    def norms(self) -> Vectors:
        return self._by_row(self.base.norms, self._overlay.norms)

    def holders(self, terms: Terms) -> Counts:
        """How many rows hold each term."""
        counts = self.base.holders(terms)
        if len(self._changed):
            counts += self._overlay.holders(terms)
        return counts if self._outdated is None else counts - self._outdated.holders(terms)

    def postings(self, terms: Terms) -> tuple[Rows, Rows, Vectors]:
        """For each posting of the terms: the term's place, the row less `start`, and the count."""
        places, texts, counts = _postings(self.base, terms)
        if self._outdated is not None:
            kept = self._is_current[texts]
            places, texts, counts = places[kept], texts[kept], counts[kept]
        if not len(self._changed):
            return places, texts, counts
        more_places, more_texts, more_counts = _postings(self._overlay, terms)
        return (
            np.concatenate([places, more_places]),
            np.concatenate([texts, self._changed[more_texts]]),
            np.concatenate([counts, more_counts]),
        )

    def _by_row(self, in_base: NDArray[Any], in_overlay: NDArray[Any]) -> NDArray[Any]:
        values = np.zeros(max(self._n_rows, len(in_base)), in_base.dtype)
        values[: len(in_base)] = in_base
        values[self._changed[self._changed < self._n_rows]] = in_overlay
        return values[: self._n_rows]


def _postings(segment: Segment, terms: Terms) -> tuple[Rows, Rows, Vectors]:
    holders, texts, counts = segment.postings(terms)
    places = np.repeat(np.arange(len(terms), dtype=np.int32), holders)
    return places, as_rows(texts), counts.astype(np.float32)


class Postings:
    """Any number of threads may read it. A few texts are simply indexed in memory."""

    def __init__(self, texts: Indexed, cache: Path | None) -> None:
        self._texts, self._cache = texts, cache
        self._parts: list[Part] = []
        self._stale: set[int] = set()  # the parts whose rows may have changed
        self._n_rows, self._lock = 0, threading.Lock()

    def refresh(self, rows: Rows | None = None) -> None:
        """Notes that these rows, or any, may have changed. Nobody may be reading."""
        self._stale.update(
            range(len(self._parts)) if rows is None else (rows // SEGMENT_ROWS).tolist()
        )

    def parts(self) -> list[Part]:
        """Brings them up to date first."""
        with self._lock:
            if (n_rows := len(self._texts)) > self._n_rows:
                self._stale.update(range(self._n_rows // SEGMENT_ROWS, -(-n_rows // SEGMENT_ROWS)))
                self._n_rows = n_rows
            for number in sorted(self._stale):
                if number * SEGMENT_ROWS < n_rows:
                    self._parts[number : number + 1] = [self._part(number)]
                self._stale.remove(number)
            return self._parts

    def holders(self, terms: Terms) -> Counts:
        """How many rows hold each term."""
        return sum((part.holders(terms) for part in self.parts()), np.zeros(len(terms), np.int64))

    def holding(self, term: int) -> tuple[Rows, Vectors]:
        """The rows that hold a term, in no order, and how often each does."""
        rows, counts = [as_rows([])], [np.zeros(0, np.float32)]
        for part in self.parts():
            _, texts, in_part = part.postings(np.array([term]))
            rows.append(texts + part.start)
            counts.append(in_part)
        return np.concatenate(rows), np.concatenate(counts)

    def _part(self, number: int) -> Part:
        start = number * SEGMENT_ROWS
        rows = as_rows(np.arange(start, min(start + SEGMENT_ROWS, self._n_rows)))
        marks = self._texts.marks(rows)
        if number < len(self._parts) and self._parts[number].is_up_to_date(marks):
            return self._parts[number]
        held = self._parts[number].base if number < len(self._parts) else None
        others = [part.base for part in self._parts if part.start != start]
        sample = others[:: len(others) // SAMPLED_SEGMENTS + 1]
        base = _if_close(held, marks) or self._open_or_build(number, rows, marks, sample)
        changed = _changed(base, marks)
        present = changed[changed < len(rows)]
        overlay = self._texts.segment(rows[present], marks[present], [base, *sample])
        return Part(rows, base, changed, overlay)

    def _open_or_build(
        self, number: int, rows: Rows, marks: Marks, sample: list[Segment]
    ) -> Segment:
        if self._n_rows <= min(MOST_ROWS_IN_MEMORY, SEGMENT_ROWS):
            return self._texts.segment(rows, marks, sample)
        if self._cache is None:
            return _in_temporary_file(self._texts.segment(rows, marks, sample))
        path = self._cache / f"postings-{VERSION}-{self._texts.name}-{number}"
        if saved := _if_close(self._texts.layout.read(path), marks):
            return saved
        with _turn_to_build(self._cache):
            if saved := _if_close(self._texts.layout.read(path), marks):
                return saved
            segment = self._texts.segment(rows, marks, sample)
            try:
                _remove_other_versions(self._cache)
                return segment.save(path)
            except OSError:
                return _in_temporary_file(segment)


def _changed(segment: Segment, marks: Marks) -> Rows:
    """The texts that the segment lacks, or has otherwise. A newer one may have further rows."""
    difference = np.zeros(max(len(segment), len(marks)), np.uint32)
    difference[: len(segment)] = segment.marks
    difference[: len(marks)] ^= marks
    return as_rows(np.flatnonzero(difference))


def _if_close(segment: Segment | None, marks: Marks) -> Segment | None:
    is_close = segment and len(_changed(segment, marks)) <= LARGEST_OVERLAY * len(marks)
    return segment if is_close else None


def _in_temporary_file(segment: Segment) -> Segment:
    """Or in memory, where no disk has room."""
    with suppress(OSError), tempfile.TemporaryFile() as file:
        return segment.write(file)
    return segment


@contextmanager
def _turn_to_build(cache: Path) -> Iterator[None]:
    """Keeps processes that start together from building the same segment."""
    with ExitStack() as stack:
        with suppress(OSError):  # without the lock, work is only repeated
            cache.mkdir(exist_ok=True)
            stack.callback(os.close, folder := os.open(cache, os.O_RDONLY))
            fcntl.flock(folder, fcntl.LOCK_EX)
        yield


def _remove_other_versions(cache: Path) -> None:
    for path in [*cache.glob("postings-*"), *cache.glob("full-text-*")]:  # once SQLite's files
        if not path.name.startswith(f"postings-{VERSION}-"):
            path.unlink(missing_ok=True)


def purge_postings(cache: Path, current: dict[type[Indexed], Marks]) -> None:
    """Writes each segment again that holds a text which the library no longer has, without it.

    `current` has the mark of every row, for each kind of text.
    """
    _remove_other_versions(cache)
    for path in cache.glob("postings-*.partial"):  # whoever still writes one does without it
        path.unlink(missing_ok=True)
    for kind, marks in current.items():
        for number, start in enumerate(range(0, len(marks), SEGMENT_ROWS)):
            path = cache / f"postings-{VERSION}-{kind.name}-{number}"
            _purge(path, kind.layout, marks[start:][:SEGMENT_ROWS])


def _purge(path: Path, layout: type[Segment], marks: Marks) -> None:
    if not path.exists():
        return
    with suppress(OSError):
        if segment := layout.read(path):
            held = segment.marks[: len(marks)]
            kept = np.ones(len(segment), bool)
            kept[: len(held)] = (held == 0) | (held == marks[: len(held)])
            if not kept.all():
                segment.only(kept).save(path)
            return
    path.unlink(missing_ok=True)  # it is damaged, or there is no room for its copy
