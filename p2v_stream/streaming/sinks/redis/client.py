"""Reads published vectors from Redis."""

import time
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
LEAST_INDEXED = 0.99  # of the papers. The last few are on their way under any steady feed
PATIENCE_SECONDS = 3  # for a vector set that is behind


class VectorClient:
    """Reads the vectors that a trainer publishes to Redis.

    Parameters
    ----------
    redis
        Redis's URL. The default comes from `P2V_REDIS`.
    namespace
        The prefix of the library's keys. The default comes from `P2V_NAMESPACE`.

    Examples
    --------
    With a trainer that has published the papers "a", "b" and "c":

    >>> client = VectorClient()
    >>> client.snapshot()["papers"]
    3
    >>> client.vector("a").shape
    (100,)
    >>> client.vector("unknown") is None
    True
    >>> sorted(name for name, score in client.similar("a", among=["b", "c"]))
    ['b', 'c']
    """

    def __init__(self, redis: str | None = None, namespace: str | None = None) -> None:
        given = {"redis": redis, "namespace": namespace}
        settings = load_settings({name: value for name, value in given.items() if value})
        self._redis = RedisConnection(settings)
        self._keys = self._redis.keys

    def vector(self, paper: str | int) -> Vectors | None:
        """One paper's published vector.

        Parameters
        ----------
        paper
            A paper's id or alias, in any spelling.

        Returns
        -------
        ndarray of shape (dimension,), or None
            Of unit length, or None where no such paper is published.
        """
        return self.vectors([paper])[0]

    def vectors(self, papers: Iterable[str | int]) -> list[Vectors | None]:
        """The published vectors of several papers.

        Parameters
        ----------
        papers
            Their ids or aliases, in any spelling.

        Returns
        -------
        list of ndarray or None
            In the order asked, with None where no such paper is published.
        """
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
        """The papers nearest to one paper.

        Parameters
        ----------
        paper
            A paper's id or alias, in any spelling.
        k
            The most results to give, up to 1,000.
        among
            The ids of the candidates, which works on any Redis. The default searches Redis's vector
            set, and raises `P2VError` if that is not complete within a few seconds.
        boosted
            Whether each cosine is multiplied by the result's boost.

        Returns
        -------
        list of (str, float)
            Ids with their scores, best first.
        """
        [name] = self._own_ids([paper])
        if not 0 < k <= MOST_RESULTS:
            raise P2VError(f"k must be from 1 to {MOST_RESULTS:,}, not {k}.")
        if not (own := self._entries([name], ("blank", b"1"))):
            raise P2VError(f"The paper {paper!r} is not published, or nothing is known of it.")
        query, _, space = own[name]
        names = self._nearest(query, k + CANDIDATES) if among is None else self._own_ids(among)
        entries = self._entries(names, ("suggestible", b"0"))
        if any(its_space != space for *_, its_space in entries.values()):
            raise P2VError("The library is moving to a new space. Ask again once it has.")
        scores = {
            other: float(query @ vector) * (boost if boosted else 1)
            for other, (vector, boost, _) in entries.items()
            if other != name
        }
        return sorted(scores.items(), key=lambda item: -item[1])[:k]

    def snapshot(self) -> dict[str, Any] | None:
        """Describes the latest snapshot that the trainer has published.

        Returns
        -------
        dict or None
            Its `version`, `time`, `dimension`, `papers`, `space` and whether it is `provisional`,
            or None if there has been none. `lags` has the seconds that each follower is behind,
            and `index_complete` is None where no vector set is kept.
        """
        [fields] = self._redis.send([("HGETALL", self._keys.snapshot)])
        if b"version" not in fields:
            return None
        return {
            **{name: int(fields[name.encode()]) for name in ("version", "dimension", "papers")},
            "time": float(fields[b"time"]),
            "space": fields[b"space"].decode(),
            "provisional": fields[b"provisional"] == b"1",
            "index_complete": {b"0": False, b"1": True}.get(fields.get(b"index_complete")),
            "lags": {k[4:].decode(): int(v) for k, v in fields.items() if k.startswith(b"lag_")},
        }

    def _own_ids(self, papers: Iterable[str | int]) -> list[str]:
        names = [canonical_id(str(paper)) for paper in papers]
        aliased = self._redis.send(("GET", self._keys.alias(name)) for name in names)
        return [own.decode() if own else name for name, own in zip(names, aliased, strict=True)]

    def _entries(
        self, names: list[str], unless: tuple[str, bytes]
    ) -> dict[str, tuple[Vectors, float, bytes]]:
        """The vector, boost and space of those that are published, unless a field has a value."""
        keys = map(self._keys.paper, names)
        found = self._redis.send(
            ("HMGET", key, "vector", "boost", "space", unless[0]) for key in keys
        )
        return {
            name: (np.frombuffer(raw, VECTOR_TYPE), float(boost), space)
            for name, (raw, boost, space, flag) in zip(names, found, strict=True)
            if raw and flag != unless[1]
        }

    def _shortfall(self) -> str | None:
        index, asked = (
            self._keys.index,
            ("HMGET", self._keys.snapshot, "suggestible", "index_complete"),
        )
        exists, (wanted, is_complete) = self._redis.send([("EXISTS", index), asked])
        if not exists and is_complete is None:
            raise P2VError("This Redis has no vector set to search. Name candidates with `among`.")
        [members] = self._redis.send([("VCARD", index)])
        if wanted is None or is_complete == b"0" or members < LEAST_INDEXED * int(wanted):
            return f"it has {members:,} of {f'{int(wanted):,}' if wanted else 'the'} papers"
        return None

    def _nearest(self, query: Vectors, count: int) -> list[str]:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while shortfall := self._shortfall():
            if time.monotonic() > deadline:
                raise P2VError(
                    f"The vector set is behind the library: {shortfall}. Ask again once "
                    "`p2v status` shows it complete, or name candidates with `among`."
                )
            time.sleep(0.1)
        [found] = self._redis.send(
            [("VSIM", self._keys.index, "FP32", query.tobytes(), "COUNT", count)]
        )
        return [name.decode() for name in found]
