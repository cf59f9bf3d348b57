"""Each paper's forecast, as further fields of its hash."""

import logging
import math
import time
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from threading import Thread
from typing import NamedTuple

import numpy as np

from p2v_stream.forecast.forecaster import REFIT_DAYS, Forecaster
from p2v_stream.forecast.history import History, TooLittleHistory
from p2v_stream.model.model import Model
from p2v_stream.storage.arrays import Rows
from p2v_stream.streaming.connections.redis import Command, RedisConnection
from p2v_stream.streaming.sinks.redis.marked import MarkedSink
from p2v_stream.streaming.sinks.sink import Permit, SinkPosition, SinkUpdate

FIELDS = ("influence", "influence_low", "influence_high")
REFIT_GROWTH = 0.02  # so the fits and their writes cost the same for each paper at any size
REST = 10  # times as long as a fit took, before the next

log = logging.getLogger(__name__)


class _Fit(NamedTuple):
    forecaster: Forecaster | None  # None with too little history
    extent: dict[str, int]  # of the library then


class ForecastSink(MarkedSink):
    """It must write only while the hashes are up to date, or it would leave part of a hash.

    A fit runs on a thread of its own. Every paper's forecast is written again after each.
    """

    name, rows_per_write = "forecasts", 1000

    def __init__(self, redis: RedisConnection, cache: Path) -> None:
        super().__init__(redis)
        self._cache, self._next_fit = cache, 0.0
        self._fit: _Fit | None = None
        self.hashes_are_current = False

    def refit_if_stale(self, model: Model) -> None:
        extent = _extent(model)
        if time.monotonic() >= self._next_fit and not (
            self._fit and _near(self._fit.extent, extent)
        ):
            self._next_fit, history = math.inf, History(model, frozen=True)
            Thread(target=self._refit, args=[history, extent], daemon=True).start()

    def is_allowed(self, permit: Permit) -> bool:
        return permit.redis and self.hashes_are_current and bool(self._fit)

    def is_outdated(self, model: Model, position: SinkPosition) -> bool:
        assert self._fit
        has_forecasts = bool(self._fit.forecaster)
        notes, extent = position.notes, self._fit.extent
        return has_forecasts != notes["fitted"] or (has_forecasts and not _near(notes, extent))

    def is_whole(self, position: SinkPosition) -> bool:
        return position.is_filled or bool(position.notes["replacing"])

    def prepare_fill(self, model: Model, before: SinkPosition | None) -> dict[str, int]:
        assert self._fit
        is_replacing = bool(before and self.is_outdated(model, before))
        return self._fit.extent | {"fitted": bool(self._fit.forecaster), "replacing": is_replacing}

    def write(self, update: SinkUpdate) -> None:
        rows = update.edited if update.before.is_filled else np.r_[update.edited, update.moved]
        self._mark(update.before, self._writes(update, rows))
        self._mark(update.after)

    def is_intact(self, model: Model, sample: list[str]) -> bool:
        asked = (("HEXISTS", self._keys.paper(name), FIELDS[0]) for name in sample)
        return not self._has_written or all(self._send(asked))

    @property
    def _has_written(self) -> bool:
        position = SinkPosition.parse(self._held[0])
        return bool(position and position.notes["fitted"] and self._fit and self._fit.forecaster)

    def _writes(self, update: SinkUpdate, rows: Rows) -> Iterator[Command]:
        keys, forecaster = (
            map(self._keys.paper, update.ids(rows)),
            self._fit and self._fit.forecaster,
        )
        if forecaster and len(rows):
            figures = forecaster.predict(History(update.model), rows).round(3).tolist()
            for key, numbers in zip(keys, figures, strict=True):
                yield "HSET", key, *chain(*zip(FIELDS, (b"%g" % n for n in numbers), strict=True))
        elif not update.before.is_filled:
            yield from (("HDEL", key, *FIELDS) for key in keys)

    def _refit(self, history: History, extent: dict[str, int]) -> None:
        try:
            self._fit = _Fit(Forecaster(history, self._cache), extent)
        except TooLittleHistory as error:
            log.debug("No forecast: %s", error)
            self._fit = _Fit(None, extent)
        finally:
            self._next_fit = time.monotonic() + max(REST * time.thread_time(), 1)


def _extent(model: Model) -> dict[str, int]:
    library = model.library
    (first, present), n_links = library.dates.span(), len(library.graph.live)
    return {"first": first, "present": present, "papers": library.ids.n_papers, "links": n_links}


def _near(then: dict[str, int], now: dict[str, int]) -> bool:
    limits = dict.fromkeys(["first", "present"], REFIT_DAYS)
    limits |= {name: int(REFIT_GROWTH * then[name]) for name in ("papers", "links")}
    return all(abs(now[name] - then[name]) <= limit for name, limit in limits.items())
