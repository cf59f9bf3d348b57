"""Reads published vectors from Redis."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from p2v_stream.events.ids import canonical_id
from p2v_stream.library.arrays import Vectors
from p2v_stream.settings import load_settings
from p2v_stream.streaming.store import VECTOR_TYPE, Store


class VectorClient:
    """What is left out comes from `P2V_REDIS` and `P2V_NAMESPACE`."""

    def __init__(self, redis: str | None = None, namespace: str | None = None) -> None:
        given = {"redis": redis, "namespace": namespace}
        settings = load_settings({name: value for name, value in given.items() if value})
        self._store = Store(settings)
        self._keys = self._store.keys

    def vector(self, paper: str | int) -> Vectors | None:
        """For any spelling of an id or an alias. None where no such paper is published."""
        return self.vectors([paper])[0]

    def vectors(self, papers: Iterable[str | int]) -> list[Vectors | None]:
        names = [canonical_id(str(paper)) for paper in papers]
        aliased = self._store.send(("GET", self._keys.alias(name)) for name in names)
        names = [own.decode() if own else name for name, own in zip(names, aliased, strict=True)]
        found = self._store.send(("HGET", self._keys.paper(name), "vector") for name in names)
        return [
            np.frombuffer(raw, VECTOR_TYPE).astype(np.float32) if raw else None for raw in found
        ]

    def snapshot(self) -> dict[str, Any] | None:
        """Describes the latest snapshot, if there has been one."""
        [fields] = self._store.send([("HGETALL", self._keys.snapshot)])
        if not fields:
            return None
        return {
            **{name: int(fields[name.encode()]) for name in ("version", "dimension", "papers")},
            "time": float(fields[b"time"]),
            "space": fields[b"space"].decode(),
            "provisional": fields[b"provisional"] == b"1",
        }
