"""Reads published vectors from Redis."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from p2v_stream.errors import P2VError
from p2v_stream.events.ids import canonical_id
from p2v_stream.settings import load_settings
from p2v_stream.storage.arrays import Vectors
from p2v_stream.streaming.connections.redis import VECTOR_TYPE, RedisConnection

CANDIDATES = 300  # beyond those asked for: a boost can lift a paper from far down
MOST_RESULTS = 1000


class VectorClient:
    """What is left out comes from `P2V_REDIS` and `P2V_NAMESPACE`."""

    def __init__(self, redis: str | None = None, namespace: str | None = None) -> None:
        given = {"redis": redis, "namespace": namespace}
        settings = load_settings({name: value for name, value in given.items() if value})
        self._redis = RedisConnection(settings)
        self._keys = self._redis.keys

    def vector(self, paper: str | int) -> Vectors | None:
        """For any spelling of an id or an alias. None where no such paper is published."""
        return self.vectors([paper])[0]

    def vectors(self, papers: Iterable[str | int]) -> list[Vectors | None]:
        keys = map(self._keys.paper, self._own_ids(papers))
        found = self._redis.send(("HGET", key, "vector") for key in keys)
        return [
            np.frombuffer(raw, VECTOR_TYPE).astype(np.float32) if raw else None for raw in found
        ]

    def similar(
        self,
        paper: str | int,
        k: int = 10,
        *,
        among: Iterable[str | int] | None = None,
        boosted: bool = True,
    ) -> list[tuple[str, float]]:
        """The k best ids with their scores: the cosine, times the result's boost if `boosted`.

        Candidates come from Redis's vector set, or from `among`, which works on any Redis.
        """
        [name] = self._own_ids([paper])
        if not 0 < k <= MOST_RESULTS:
            raise P2VError(f"k must be from 1 to {MOST_RESULTS:,}, not {k}.")
        if not (own := self._entries([name])):
            raise P2VError(f"The paper {paper!r} is not published, or nothing is known of it.")
        query, _ = own[name]
        names = self._nearest(query, k + CANDIDATES) if among is None else self._own_ids(among)
        scores = {
            other: float(query @ vector) * (boost if boosted else 1)
            for other, (vector, boost) in self._entries(names).items()
            if other != name
        }
        return sorted(scores.items(), key=lambda item: -item[1])[:k]

    def snapshot(self) -> dict[str, Any] | None:
        """Describes the latest snapshot, if there has been one."""
        [fields] = self._redis.send([("HGETALL", self._keys.snapshot)])
        if not fields:
            return None
        return {
            **{name: int(fields[name.encode()]) for name in ("version", "dimension", "papers")},
            "time": float(fields[b"time"]),
            "space": fields[b"space"].decode(),
            "provisional": fields[b"provisional"] == b"1",
        }

    def _own_ids(self, papers: Iterable[str | int]) -> list[str]:
        names = [canonical_id(str(paper)) for paper in papers]
        aliased = self._redis.send(("GET", self._keys.alias(name)) for name in names)
        return [own.decode() if own else name for name, own in zip(names, aliased, strict=True)]

    def _entries(self, names: list[str]) -> dict[str, tuple[Vectors, float]]:
        """The vector and boost of those that are published and not blank."""
        keys = map(self._keys.paper, names)
        found = self._redis.send(("HMGET", key, "vector", "boost", "blank") for key in keys)
        return {
            name: (np.frombuffer(raw, VECTOR_TYPE), float(boost or 1))
            for name, (raw, boost, blank) in zip(names, found, strict=True)
            if raw and blank != b"1"
        }

    def _nearest(self, query: Vectors, count: int) -> list[str]:
        if self._redis.send([("EXISTS", self._keys.index)]) == [0]:
            raise P2VError("This Redis has no vector set to search. Name candidates with `among`.")
        [found] = self._redis.send(
            [("VSIM", self._keys.index, "FP32", query.tobytes(), "COUNT", count)]
        )
        return [name.decode() for name in found]
