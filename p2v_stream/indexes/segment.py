"""An inverted index of a few texts that never changes, and the file that holds it."""

from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import IO, Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from p2v_stream.storage.array_file import Arrays, read_arrays, save_arrays, write_arrays
from p2v_stream.storage.arrays import Counts, Mask, Rows, Vectors

Terms = NDArray[Any]  # hashes, unless a kind of segment says otherwise
Marks = NDArray[np.uint32]  # checksums by which a changed text is found, or 0 for no text
Small = NDArray[np.uint16]

MOST_TEXTS = 1 << 16  # so that a text's number takes two bytes


@dataclass(frozen=True)
class Segment:
    """The postings of `terms[i]` are `texts[starts[i]:starts[i + 1]]`, with their `counts`.

    `marks`, `lengths` and `norms` are by text.
    """

    TYPES: ClassVar = ("<i8", "<i8", "<u4", "<u4", "<f4", "<u2", "<u2")

    terms: Terms
    starts: Counts
    marks: Marks
    lengths: NDArray[np.uint32]
    norms: Vectors
    texts: Small
    counts: Small

    @classmethod
    def of(cls, marks: Marks, texts: Rows, terms: NDArray[Any]) -> "Segment":
        """From the text and the term of each occurrence. Its norms are 0."""
        lengths = np.bincount(texts, minlength=len(marks)).astype(np.uint32)
        distinct = None
        if terms.itemsize > 4:  # too wide to be sorted together with a text's number
            distinct, terms = np.unique(terms, return_inverse=True)
        keys = terms.astype(np.int64)
        keys <<= 16
        keys |= texts
        keys.sort()
        runs = runs_of(keys)
        keys, counts = keys[runs[:-1]], np.diff(runs).clip(max=0xFFFF).astype(np.uint16)
        holders = keys.astype(np.uint16)
        keys >>= 16
        starts = runs_of(keys)
        found = keys[starts[:-1]] if distinct is None else distinct
        norms = np.zeros(len(marks), np.float32)
        return cls(found, starts, marks, lengths, norms, holders, counts)

    def __len__(self) -> int:
        return len(self.lengths)

    def spans(self, terms: Terms) -> tuple[Counts, Counts]:
        """Where each term's postings start and stop."""
        first, last = self.terms.searchsorted(terms), self.terms.searchsorted(terms, "right")
        return self.starts[first], self.starts[last]

    def holders(self, terms: Terms) -> Counts:
        """How many texts hold each term."""
        starts, stops = self.spans(terms)
        return stops - starts

    def postings(self, terms: Terms) -> tuple[Counts, Small, Small]:
        """How many postings each term has, and their texts and counts end to end."""
        starts, stops = self.spans(terms)
        spans = [slice(0), *map(slice, starts.tolist(), stops.tolist())]
        texts, counts = (np.concatenate([a[at] for at in spans]) for a in (self.texts, self.counts))
        return stops - starts, texts, counts

    def only(self, kept: Mask) -> Self:
        """A copy with no trace of the other texts."""
        places = np.flatnonzero(kept[self.texts])
        starts = places.searchsorted(self.starts)
        is_held = np.diff(starts) > 0
        return replace(
            self,
            terms=self.terms[is_held],
            starts=np.append(starts[:-1][is_held], len(places)),
            marks=self.marks * kept,
            lengths=self.lengths * kept,
            norms=self.norms * kept,
            texts=self.texts[places],
            counts=self.counts[places],
        )

    @classmethod
    def read(cls, path: Path) -> "Segment | None":
        """Maps the file, unless it is missing or cut short."""
        try:
            return cls(**read_arrays(path).arrays)
        except (OSError, TypeError, ValueError):
            return None

    def save(self, path: Path) -> Self:
        """Replaces the file at one stroke, and returns the same segment mapped from it."""
        return type(self)(**save_arrays(path, self._arrays()).arrays)

    def write(self, file: IO[bytes]) -> Self:
        """Returns the same segment mapped from the file, which may then be closed."""
        return type(self)(**write_arrays(file, self._arrays()).arrays)

    def _arrays(self) -> Arrays:
        typed = zip(fields(self), self.TYPES, strict=True)
        return {field.name: np.asarray(getattr(self, field.name), kind) for field, kind in typed}


def runs_of(keys: NDArray[Any]) -> Counts:
    """Where each run of equal keys starts, and where the last ends."""
    is_edge = np.ones(len(keys) + 1, bool)
    is_edge[1:-1] = keys[1:] != keys[:-1]
    return np.flatnonzero(is_edge)
