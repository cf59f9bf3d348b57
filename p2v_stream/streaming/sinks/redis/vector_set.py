"""A Redis vector set of the papers that can be suggested, so that any client can ask VSIM."""

import logging
import time
import zlib
from collections.abc import Iterator
from itertools import islice

from pydantic_core import to_json

from p2v_stream.model.model import Model
from p2v_stream.storage.arrays import Rows
from p2v_stream.streaming.connections.redis import (
    VECTOR_TYPE,
    Command,
    RedisConnection,
    RedisFailure,
)
from p2v_stream.streaming.sinks.documents import fields_of
from p2v_stream.streaming.sinks.redis.marked import MarkedSink
from p2v_stream.streaming.sinks.sink import Permit, SinkFull, SinkOff, SinkPosition, SinkUpdate

SENT_TOGETHER = 8  # commands. An addition holds Redis for about a millisecond
FEWEST_MOVES_FOR_REBUILD = 1000
# Seconds before a set that was dropped is tried again. They double while it does not fit.
FIRST_PAUSE, LONGEST_PAUSE = 4, 600

log = logging.getLogger(__name__)


class VectorSet(MarkedSink):
    """Each move degrades the set's search graph. So once there have been half as many moves as
    there are papers, a new set is built beside it and takes its place.
    """

    name, rows_per_write = "vector_set", 32

    def __init__(self, redis: RedisConnection, attributes: list[str]) -> None:
        super().__init__(redis)
        self._attributes = sorted(attributes)
        self._attributes_hash = zlib.crc32(" ".join(self._attributes).encode())
        self._pause, self._retry_at = FIRST_PAUSE, 0.0

    def is_allowed(self, permit: Permit) -> bool:
        return permit.redis and time.monotonic() >= self._retry_at

    def is_outdated(self, model: Model, position: SinkPosition) -> bool:
        self._pause, most_moves = (
            FIRST_PAUSE,
            max(model.table.n_papers / 2, FEWEST_MOVES_FOR_REBUILD),
        )
        notes = position.notes
        return notes["moves"] > most_moves or notes["attributes"] != self._attributes_hash

    def is_whole(self, position: SinkPosition) -> bool:
        return position.is_filled or bool(position.notes["beside"])

    def prepare_fill(self, model: Model, before: SinkPosition | None) -> dict[str, int]:
        """A set of this space goes on serving meanwhile, unless it lacks papers."""
        index, beside = self._keys.index, self._keys.next_index
        held, _ = self._send([("VCARD", index), ("UNLINK", beside)])
        is_kept = bool(before and before.space == model.space and held >= model.table.n_suggestible)
        if not is_kept:
            self._send([("UNLINK", index)])
        return {"beside": is_kept, "moves": 0, "attributes": self._attributes_hash}

    def write(self, update: SinkUpdate) -> None:
        before, notes = update.before, update.before.notes
        is_beside = notes["beside"] and not before.is_filled
        sets = [self._keys.index, self._keys.next_index][: 1 + is_beside]
        try:
            self._mark(before, [("VREM", key, name) for name in update.gone for key in sets])
            self._add(update, update.edited, sets)
            self._add(update, update.moved, sets[-1:])
            if before.is_filled:
                notes = notes | {"moves": notes["moves"] + len(update.moved)}
            elif is_beside and update.after.is_filled:
                with self._failures():
                    self._redis.rename(self._keys.next_index, self._keys.index)
            update.after = update.after.model_copy(update={"notes": notes})
            self._mark(update.after)
        except SinkFull:
            self._retry_at = time.monotonic() + self._pause
            self._pause = min(2 * self._pause, LONGEST_PAUSE)
            raise

    def is_intact(self, model: Model, sample: list[str]) -> bool:
        return self._send([("VCARD", self._keys.index)]) == [model.table.n_suggestible]

    def _connect(self) -> list[str]:
        """Redis may be too old, or may not let this user run these commands."""
        key = f"{self._keys.index_mark}:trial"
        try:
            self._redis.send([("VADD", key, "VALUES", 1, 1, ""), ("VREM", key, ""), ("VCARD", key)])
        except RedisFailure as error:
            if not error.lacks_command:
                raise
            level = logging.WARNING if self._attributes else logging.INFO
            log.log(
                level if not self._retry_at else logging.DEBUG, "No vector set is kept. %s", error
            )
            self._retry_at = time.monotonic() + LONGEST_PAUSE
            self._drop_vector_set()
            raise SinkOff(str(error)) from None
        return [self._keys.index_mark]

    def _add(self, update: SinkUpdate, rows: Rows, sets: list[str]) -> None:
        commands = self._additions(update, rows, sets)
        while some := list(islice(commands, SENT_TOGETHER)):
            self._send(some)

    def _additions(self, update: SinkUpdate, rows: Rows, sets: list[str]) -> Iterator[Command]:
        model = update.model
        vectors, is_in = model.published(rows).astype(VECTOR_TYPE), model.table.suggestible(rows)
        for at, name in enumerate(update.ids(rows)):
            attributes = ("SETATTR", self._json(model, rows[at])) if self._attributes else ()
            for key in sets:
                yield "VREM", key, name  # Redis 8.8 does not pass an update in place to replicas
                if is_in[at]:  # NOQUANT, as bytes would reorder papers that lie close
                    yield "VADD", key, "FP32", vectors[at].tobytes(), name, "NOQUANT", *attributes

    def _json(self, model: Model, row: int) -> bytes:
        fields = fields_of(model.library.catalogue[int(row)])
        values = fields["metadata"] | {"venue": fields["venue"], "year": fields["year"]}
        return to_json({n: values[n] for n in self._attributes if values.get(n) is not None})
