"""Citing sentences. Each is known by its two papers and its text, and goes with its link."""

from collections.abc import Callable

import numpy as np

from p2v_stream.library.catalogue import Catalogue
from p2v_stream.library.corpus import Corpus
from p2v_stream.storage._ragged import Ragged
from p2v_stream.storage.arrays import Rows, as_rows, check_rows
from p2v_stream.storage.store import Store

Texts = dict[str, int]  # a sentence's row, by its text
MOST_EDITED = 256


class Sentences:
    """A citing paper's record maps each cited paper to its `Texts`. Tokens are the corpus's."""

    def __init__(self, store: Store, corpus: Corpus) -> None:
        self._corpus = corpus
        self.catalogue = Catalogue(store, "sentences")
        self.ends = store.array("sentence-ends", np.int32, 2)  # (citing, cited), by sentence
        self.count: int = store.facts("sentence", lambda: {"count": self.count}).get("count", 0)
        self.changed: set[int] = set()
        # Records stay decoded for a while, or each sentence would cost as much as all before it.
        self._edited: dict[int, dict[str, Texts]] = {}
        self.vacant = Ragged(store, "vacant-sentences")  # in `ends`, a paper cites itself there
        self.vacant.grow(1)

    def add(self, citing: int, cited: int, text: str, words: list[str]) -> None:
        if citing != cited and text not in self._record(citing).get(str(cited), {}):
            if (row := self.vacant.pop(0)) is None:
                row = len(self.ends.values)
            self.ends.grow(row + 1)
            self._corpus.write_sentence(row, words)
            self.put(citing, cited, {text: row})

    def of(self, citing: int, cited: int) -> list[str]:
        return list(self._record(citing).get(str(cited), {}))

    def put(self, citing: int, cited: int, said: Texts) -> None:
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

    def take(self, citing: int, cited: int) -> Texts:
        record = self._record(citing)
        if said := record.pop(str(cited), {}):
            self._edited[citing] = record
            self.count -= len(said)
        return said

    def take_all(self, citing: int) -> dict[int, Texts]:
        return {cited: self.take(citing, cited) for cited in map(int, [*self._record(citing)])}

    def drop(self, said: Texts) -> None:
        for row in said.values():
            self._corpus.write_sentence(row, [])
            self.ends.values[row, 0] = self.ends.values[row, 1]
            self.changed.add(row)

    def tokenise_again(self, citing: int, tokens_of: Callable[[str], list[str]]) -> None:
        for said in self._record(citing).values():
            for text, row in said.items():
                self._corpus.write_sentence(row, tokens_of(text))
                self.changed.add(row)

    def take_changed(self) -> Rows:
        rows = as_rows(sorted(self.changed))
        self.changed.clear()
        if len(self._edited) > MOST_EDITED:
            self.flush()
        self.vacant.extend(0, rows[np.equal(*self.ends.values[rows].T)].tolist())
        return rows

    def _record(self, citing: int) -> dict[str, Texts]:
        return self._edited[citing] if citing in self._edited else self.catalogue[citing]

    def flush(self) -> None:
        """Puts the edited records in the store."""
        while self._edited:
            citing, record = self._edited.popitem()
            self.catalogue[citing] = record

    def check(self, n_rows: int) -> None:
        self.catalogue.check()
        self.vacant.check(1, len(self.ends.values))
        check_rows(self.ends.values, self.count + self.vacant.total, n_rows)
