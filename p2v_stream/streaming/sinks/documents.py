"""What the sinks share that hold one JSON document for each paper."""

import json
import time
from abc import abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any

import numpy as np
from pydantic_core import from_json, to_json

from p2v_stream.settings import Settings
from p2v_stream.storage.arrays import Mask
from p2v_stream.storage.store import Store
from p2v_stream.streaming.connections.job_thread import network_io
from p2v_stream.streaming.sinks.sent_papers import SentPapers
from p2v_stream.streaming.sinks.sink import (
    Kind,
    Papers,
    PaperSource,
    Records,
    Sink,
    SinkFailure,
    Summary,
    Writer,
)

DESCRIPTION = ("space", "blank", "venue", "published", "year", "metadata")
DECIMALS = 8  # short to write, and as exact as a float32 near 1

Document = dict[str, Any]


@dataclass(frozen=True)
class Context:
    """What such a sink needs of the trainer."""

    source: PaperSource
    writer: Writer
    settings: Settings
    space: str
    store: Store


class DocumentSink(Sink):
    """It reads the server once, at a reset, and from then on remembers what that holds.

    A subclass supplies the abstract methods. They run beside the trainer's loop, so they must not
    touch the library.
    """

    kinds = ("paper",)
    holds_fields = True

    def __init__(self, name: str, context: Context) -> None:
        self.name, self._context, self._writer = name, context, context.writer
        self._settings = context.settings
        self._sent = SentPapers(context.settings, context.store)
        self._pending: dict[str, Document | None] = {}
        self._version = 0

    def upsert(self, records: Records) -> None:
        assert isinstance(records, Papers)
        self._version = max(self._version + 1, time.time_ns() // 1_000_000)
        columns = records.keys, records.vectors, records.boosts, self._describe(records)
        for key, vector, boost, description in zip(*columns, strict=True):
            self._sent.put(key, vector, boost, _hash(description))
            numbers = {"version": self._version, "boost": boost, "vector": vector}
            self._pending[key] = {"id": key} | description | numbers

    def delete(self, kind: Kind, keys: Iterable[str]) -> None:
        self._pending |= {key: None for key in keys if self._sent.remove(key)}

    def commit(self, summary: Summary | None = None) -> None:
        pending, self._pending = self._pending, {}
        if pending:
            with network_io(), self._failures():
                self._write({key: _as_json(d) if d else None for key, d in pending.items()})

    def is_intact(self, papers: list[str], n_papers: int | None) -> bool:
        with network_io(), self._failures():
            return self._is_as_written(papers)

    def reset(self) -> None:
        self._pending = {}
        with network_io(), self._failures():
            self.close()
            self._open()
            self._sent = SentPapers(self._settings, self._context.store)
            for key, value in self._read():
                self._remember(key, value)

    def keys(self, kind: Kind) -> Iterator[str]:
        return self._sent.keys()

    def differs(self, records: Records) -> Mask:
        assert isinstance(records, Papers)
        return self._sent.differ(records, list(map(_hash, self._describe(records))))

    def has_moved(self, papers: Papers) -> Mask:
        return self._sent.differ(papers)

    def may_write(self) -> bool:
        return self._writer.allows_other_sinks()

    @abstractmethod
    def _open(self) -> None:
        """Connects, calls `_check_succession`, and creates what is missing."""

    @abstractmethod
    def _read(self) -> Iterator[tuple[str, bytes | None]]:
        """All ids with their documents. A later one replaces an earlier, and None deletes it."""

    @abstractmethod
    def _write(self, documents: dict[str, bytes | None]) -> None:
        """Returns once the server has them. None deletes."""

    @abstractmethod
    def _is_as_written(self, papers: list[str]) -> bool:
        """Whether nothing was lost, and no other trainer has written."""

    @abstractmethod
    def _failures(self) -> AbstractContextManager[None]:
        """Turns the client's errors into `SinkFailure`."""

    def _check_succession(self, last_home: str | None) -> None:
        """Given the folder that wrote last, if any has."""
        if not self._writer.may_write_after(last_home):
            raise SinkFailure(
                f"This folder was not the last to write to {self.name}, and Redis cannot say "
                "whose namespace it is."
            )

    def _describe(self, papers: Papers) -> list[Document]:
        context = self._context
        pairs = zip(papers.blank.tolist(), context.source.fields(papers.rows), strict=True)
        return [{"space": context.space, "blank": blank, **fields} for blank, fields in pairs]

    def _remember(self, key: str, value: bytes | None) -> None:
        if value is None:
            self._sent.remove(key)
            return
        try:
            held = from_json(value)
            vector = np.array(held["vector"], np.float32).reshape(self._settings.dimension)
            self._sent.put(key, vector, held["boost"], _hash(held))
            self._version = max(self._version, int(held["version"]))
        except (ValueError, TypeError, KeyError):  # of another dimension, or another writer's
            self._sent.put(key, 0, 0, 0)


def _hash(document: Document) -> int:
    return hash(json.dumps([document[name] for name in DESCRIPTION], sort_keys=True))


def _as_json(document: Document) -> bytes:
    numbers = {name: np.asarray(document[name], np.float64) for name in ("boost", "vector")}
    return to_json(document | {name: n.round(DECIMALS).tolist() for name, n in numbers.items()})
