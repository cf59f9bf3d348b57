"""Keeps the trainer's forecaster fresh, on a thread of its own so that arrivals do not wait."""

import logging
from pathlib import Path
from threading import Thread

import numpy as np

from p2v_stream.forecast.forecaster import Forecaster
from p2v_stream.forecast.history import History, TooLittleHistory
from p2v_stream.model.engine import Engine
from p2v_stream.storage.arrays import Rows, Weights
from p2v_stream.streaming.pacing import Budget

SHARE = 0.05  # of the time, while papers keep arriving
QUIET_SHARE = 0.5

log = logging.getLogger(__name__)


class Forecasting:
    def __init__(self, engine: Engine, cache: Path) -> None:
        self._engine, self._cache = engine, cache
        self._forecaster: Forecaster | None = None
        self._worker: Thread | None = None
        self._budget = Budget(least_pause=2)
        self.stale = True
        self._lacks_history = False

    @property
    def ready(self) -> bool:
        return self._forecaster is not None

    def of(self, rows: Rows) -> Weights | None:
        """Shape (n_rows, 3), or (n_rows, 0) with too little history. None before the first fit."""
        if (forecaster := self._forecaster) and len(rows):
            return forecaster.predict(History(self._engine), rows).round(3)
        return np.zeros((len(rows), 0), np.float32) if self._lacks_history else None

    def advance(self, quiet: bool) -> bool:
        """True when a refit has just ended."""
        if self._worker:
            if self._worker.is_alive():
                return False
            self._worker = None
            return True
        if self.stale and self._budget.allows(QUIET_SHARE if quiet else SHARE):
            history, self.stale = History(self._engine, frozen=True), False
            self._worker = Thread(target=self._refit, args=[history], daemon=True)
            self._worker.start()
        return False

    def _refit(self, history: History) -> None:
        with self._budget.spending():
            try:
                self._forecaster = Forecaster(history, self._cache)
            except TooLittleHistory as error:
                log.debug("No forecast: %s", error)
                self._forecaster = None
            self._lacks_history = self._forecaster is None
