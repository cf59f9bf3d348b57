"""How records are laid out in Redis's keys. docs/services.md lists the fields."""

from collections.abc import Iterator
from itertools import chain
from typing import Any

import numpy as np

from p2v_stream.storage.arrays import Mask, Vectors
from p2v_stream.streaming.connections.redis import VECTOR_TYPE, Command, Keys
from p2v_stream.streaming.sinks.sink import Aliases, Authors, Kind, Papers, Records

FORECAST_FIELDS = ("influence", "influence_low", "influence_high")
ROUNDING = 5e-7  # a library that was loaded may sum the same neighbours in another order

Fields = dict[str, bytes | None]  # None for one that the hash must not have


class Layout:
    """Makes the commands that write and read records. It sends none."""

    def __init__(self, keys: Keys, space: str) -> None:
        self._keys, self._space = keys, space.encode()

    def key(self, kind: Kind, name: str) -> str:
        keys = self._keys
        return {"paper": keys.paper, "author": keys.author, "alias": keys.alias}[kind](name)

    def writes(self, records: Records, version: int) -> Iterator[Command]:
        if isinstance(records, Aliases):
            for alias, paper in zip(records.keys, records.papers, strict=True):
                yield "SET", self._keys.alias(alias), paper
            return
        for key, vector, fields in self._hashes(records):
            present = (field for field in fields.items() if field[1] is not None)
            packed = vector.astype(VECTOR_TYPE, copy=False).tobytes()
            yield "HSET", key, "vector", packed, "version", version, *chain(*present)
            if absent := [name for name, value in fields.items() if value is None]:
                yield "HDEL", key, *absent

    def reads(self, records: Records) -> Iterator[Command]:
        """One for each record."""
        if isinstance(records, Aliases):
            return (("GET", self._keys.alias(alias)) for alias in records.keys)
        kind: Kind = "paper" if isinstance(records, Papers) else "author"
        return (("HGETALL", self.key(kind, name)) for name in records.keys)

    def differs(self, records: Records, replies: list[Any]) -> Mask:
        """Given the replies to `reads`."""
        if isinstance(records, Aliases):
            pairs = zip(records.papers, replies, strict=True)
            return np.array([held != paper.encode() for paper, held in pairs], np.bool_)
        hashes = zip(self._hashes(records), replies, strict=True)
        same = [_holds(held, vector, fields) for (_, vector, fields), held in hashes]
        return ~np.array(same, np.bool_)

    def _hashes(self, records: Papers | Authors) -> Iterator[tuple[str, Vectors, Fields]]:
        if isinstance(records, Authors):
            for key, name, vector in zip(records.keys, records.names, records.vectors, strict=True):
                yield self._keys.author(key), vector, {"space": self._space, "name": name.encode()}
            return
        columns, common = [records.boosts, records.blank], Fields(space=self._space)
        if records.forecasts is not None:
            columns += list(records.forecasts.T)
            common |= dict.fromkeys(FORECAST_FIELDS)
        names, figures = ("boost", "blank", *FORECAST_FIELDS), np.column_stack(columns).tolist()
        for key, vector, numbers in zip(records.keys, records.vectors, figures, strict=True):
            written = {name: b"%g" % number for name, number in zip(names, numbers, strict=False)}
            yield self._keys.paper(key), vector, common | written


def _holds(held: dict[bytes, bytes], vector: Vectors, fields: Fields) -> bool:
    packed = held.get(b"vector", b"")
    return (
        b"version" in held
        and all(held.get(name.encode()) == value for name, value in fields.items())
        and len(packed) == vector.nbytes
        and bool(np.abs(np.frombuffer(packed, VECTOR_TYPE) - vector).max() <= ROUNDING)
    )
