"""Citing sentences. Each is known by its two papers and its text, and goes with its link."""

import heapq
from pathlib import Path

import numpy as np

from p2v_stream.library.catalogue import Catalogue
from p2v_stream.library.corpus import Corpus
from p2v_stream.library.files import Files, array_file, read_rows
from p2v_stream.storage.arrays import Growing, Rows, as_rows

Said = dict[str, int]  # a sentence's row, by its text
MOST_EDITED = 256


class Sentences:
    """A citing paper's record maps each cited paper to what it `Said`. Tokens are the corpus's."""

    def __init__(self, corpus: Corpus) -> None:
        self._corpus = corpus
        self.catalogue = Catalogue("sentences")
        self.ends = Growing(np.int32, 2)  # (citing, cited), by sentence
        self.count = 0
        self.changed: set[int] = set()
        # Records stay decoded for a while, or each sentence would cost as much as all before it.
        self._edited: dict[int, dict[str, Said]] = {}
        self._vacant: list[int] = []  # marked in `ends` as a paper citing itself

    def add(self, citing: int, cited: int, text: str, words: list[str]) -> None:
        if citing != cited and text not in self._record(citing).get(str(cited), {}):
            row = heapq.heappop(self._vacant) if self._vacant else len(self.ends.values)
            self.ends.grow(row + 1)
            self._corpus.write_sentence(row, words)
            self.put(citing, cited, {text: row})

    def put(self, citing: int, cited: int, said: Said) -> None:
        """Files sentences that were taken out. Those that the link already has are dropped."""
        if not said:
            return
        record = self._record(citing)
        held = record.get(str(cited), {})
        new = {text: row for text, row in said.items() if text not in held and citing != cited}
        self.drop({text: row for text, row in said.items() if text not in new})
        if new:
            record.setdefault(str(cited), {}).update(new)
            self._edited[citing] = record
            self.ends.values[list(new.values())] = citing, cited
            self.count += len(new)
            self.changed.update(new.values())

    def take(self, citing: int, cited: int) -> Said:
        record = self._record(citing)
        if said := record.pop(str(cited), {}):
            self._edited[citing] = record
            self.count -= len(said)
        return said

    def take_all(self, citing: int) -> dict[int, Said]:
        return {cited: self.take(citing, cited) for cited in map(int, [*self._record(citing)])}

    def drop(self, said: Said) -> None:
        for row in said.values():
            self._corpus.write_sentence(row, [])
            self.ends.values[row, 0] = self.ends.values[row, 1]
            self.changed.add(row)

    def take_changed(self) -> Rows:
        rows = as_rows(sorted(self.changed))
        self.changed.clear()
        if len(self._edited) > MOST_EDITED:
            self._encode()
        for row in rows[np.equal(*self.ends.values[rows].T)].tolist():
            heapq.heappush(self._vacant, row)
        return rows

    def _record(self, citing: int) -> dict[str, Said]:
        return self._edited[citing] if citing in self._edited else self.catalogue[citing]

    def _encode(self) -> None:
        while self._edited:
            citing, record = self._edited.popitem()
            self.catalogue[citing] = record

    def snapshot(self) -> Files:
        self._encode()
        ends = {"sentence-ends.npy": array_file(self.ends.values.copy())}
        return self.catalogue.snapshot() | ends

    def restore(self, folder: Path, n_rows: int) -> None:
        self.ends.assign(read_rows(folder / "sentence-ends.npy", n_rows))
        self._vacant = np.flatnonzero(np.equal(*self.ends.values.T)).tolist()
        self.count = len(self.ends.values) - len(self._vacant)
