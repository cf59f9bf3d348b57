"""Citing sentences. Each is known by its two papers and its text, and goes with its link."""

from p2v_stream.library.catalogue import Catalogue


class Sentences:
    """A citing row's record maps each cited row to the sentences that cite it."""

    def __init__(self) -> None:
        self.catalogue = Catalogue("sentences")
        self.count = 0

    def between(self, citing: int, cited: int) -> list[str]:
        texts: list[str] = self.catalogue[citing].get(str(cited), [])
        return texts

    def add(self, citing: int, cited: int, texts: list[str]) -> None:
        if citing != cited and texts:
            self._set(citing, cited, list(dict.fromkeys(self.between(citing, cited) + texts)))

    def remove(self, citing: int, cited: int) -> list[str]:
        if texts := self.between(citing, cited):
            self._set(citing, cited, [])
        return texts

    def remove_all(self, citing: int) -> dict[int, list[str]]:
        record = self.catalogue[citing]
        if record:
            self.catalogue[citing] = {}
            self.count -= sum(map(len, record.values()))
        return {int(cited): texts for cited, texts in record.items()}

    def _set(self, citing: int, cited: int, texts: list[str]) -> None:
        record = self.catalogue[citing]
        self.count += len(texts) - len(record.pop(str(cited), []))
        self.catalogue[citing] = record | ({str(cited): texts} if texts else {})
