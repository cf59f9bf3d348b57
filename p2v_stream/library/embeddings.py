"""Each paper's embedding, and the encoder that they all come from."""

import logging
from collections.abc import Sequence
from typing import Any

import numpy as np

from p2v_stream.events.encoder import load_encoder, text_to_encode
from p2v_stream.events.schema import Paper
from p2v_stream.storage._ragged import Ragged
from p2v_stream.storage.arrays import Mask, Rows, Vectors
from p2v_stream.storage.store import Store

LARGEST = 2**15 - 1

Packed = list[int]  # a unit vector at 16 bits a number, two numbers to an item

log = logging.getLogger(__name__)


def packed(numbers: Sequence[float]) -> Packed:
    vector = np.zeros(len(numbers) + len(numbers) % 2)
    vector[: len(numbers)] = numbers
    vector /= np.abs(vector).max()  # or its square could overflow
    items: Packed = (
        np.rint(vector * LARGEST / np.linalg.norm(vector)).astype("<i2").view("<i4").tolist()
    )
    return items


class Embeddings:
    """A row without one takes no room. They are erased as text is, since they give it away.

    Attributes
    ----------
    encoder, length
        The first embedding sets both. The encoder is "" where users bring their own.
    series
        Rises each time that they are all replaced.
    encodes_drafts
        Only a process that answers questions sets it, so that a trainer never loads a model.
    """

    def __init__(self, store: Store) -> None:
        self._lists = Ragged(store, "embeddings.numbers", is_text=True)
        saved = store.facts("embeddings", self._facts)
        self.encoder: str = saved.get("encoder", "")
        self.length: int = saved.get("length", 0)
        self.series: int = saved.get("series", 0)
        self.encodes_drafts = False
        self._refused: dict[str, list[str]] = {}  # the papers, by reason

    def __len__(self) -> int:
        return self._lists.total // max(-(-self.length // 2), 1)

    def __getitem__(self, row: int) -> Packed:
        return self._lists[row] if row < self._lists.n_rows else []

    def __setitem__(self, row: int, items: Packed) -> None:
        self._lists.grow(row + 1)
        self._lists[row] = items

    def has(self, rows: Rows) -> Mask:
        found: Mask = rows < self._lists.n_rows
        found[found] = self._lists.lengths(rows[found]) > 0
        return found

    def of_rows(self, rows: Rows) -> Vectors:
        """Unit vectors, and zeros for the rows that have none."""
        vectors, has = np.zeros((len(rows), self.length), np.float32), self.has(rows)
        if has.any():
            numbers = self._lists.items(rows[has]).view(np.int16).reshape(has.sum(), -1)
            vectors[has] = numbers[:, : self.length] * np.float32(1 / LARGEST)
        return vectors

    def of_drafts(self, drafts: list[Paper]) -> Vectors:
        """As `of_rows`: a draft's own if it fits, or else the encoder's."""
        own = Embeddings(Store())
        own.length, texts = self.length, {}
        for row, draft in enumerate(drafts if self.length else ()):
            own[row] = own.admit(draft, None)
            if not own[row] and (text := text_to_encode(draft.title, draft.abstract)):
                texts[row] = text
        for refusal in own.take_refusals() if self.encodes_drafts else ():
            log.warning("%s", refusal)
        if texts and self.encoder and self.encodes_drafts:
            made = load_encoder(self.encoder).encode([*texts.values()])
            for row, vector in zip(texts, made, strict=True):
                own[row] = packed(vector)
        return own.of_rows(np.arange(len(drafts), dtype=np.int32))

    def misfit(self, length: int, encoder: str | None) -> str | None:
        """Why such an embedding cannot be compared with the others, and the remedy."""
        if self.length and encoder and encoder != self.encoder:
            return (
                f"The library's embeddings are from {self.encoder or 'its events'}, not from "
                f"{encoder}. `p2v rebuild --encoder {encoder}` replaces them all."
            )
        if self.length and length != self.length:
            return (
                f"The library's embeddings have {self.length:,} numbers, not {length:,}. "
                "`p2v rebuild --encoder none` drops them all."
            )
        return None

    def admit(self, paper: Paper, encoder: str | None) -> Packed:
        """The paper's embedding, unless it has none or one that does not fit."""
        if not paper.embedding:
            return []
        if reason := self.misfit(len(paper.embedding), encoder):
            self._refused.setdefault(reason, []).append(paper.id)
            return []
        if not self.length:
            self.encoder, self.length = encoder or "", len(paper.embedding)
        return packed(paper.embedding)

    def replace(self, encoder: str, length: int) -> None:
        """Drops them all, to take those of another encoder. A start must follow."""
        self._lists.clear()
        self.encoder, self.length, self.series = encoder, length, self.series + 1

    def take_refusals(self) -> list[str]:
        refused, self._refused = self._refused, {}
        return [
            f"Embeddings left out: {len(ids):,}, such as that of {ids[0]}. {reason}"
            for reason, ids in refused.items()
        ]

    def _facts(self) -> dict[str, Any]:
        return {"encoder": self.encoder, "length": self.length, "series": self.series}

    def check(self) -> None:
        self._lists.check(self._lists.n_rows, 2**31, -(2**31))
        if not np.isin(self._lists.lengths(), (0, -(-self.length // 2))).all():
            raise ValueError("an embedding has another length")
