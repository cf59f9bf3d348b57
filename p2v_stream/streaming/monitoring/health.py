"""How a service is doing. Its loop writes this, and its metrics and health checks read it."""

import time
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

HUNG_SECONDS = 300  # far above any pause for work over a whole library


def age(moment: float | None) -> float | None:
    return None if moment is None else max(time.time() - moment, 0)


@dataclass
class SinkHealth:
    behind_since: float | None = None
    n_written: int = 0  # papers
    is_whole: bool = False  # whether it has been filled
    is_on: bool = False


class VectorSetHealth(NamedTuple):
    members: int
    suggestible: int  # the papers that it should have
    is_complete: bool


@dataclass
class Health:
    phase: Literal["standby", "starting", "running"] = "starting"
    beat: float = field(default_factory=time.time)  # when the loop last came round
    lag: int = 0
    kafka_up: bool = False
    # The trainer's alone:
    is_trainer: bool = False
    home: str | None = None  # its folder's identity
    redis_up: bool = False
    redis_is_failing: bool = False  # it answers, but takes no writes
    disk_ok: bool = True
    unsaved_since: float | None = None  # the oldest change that no checkpoint holds
    unpublished_since: float | None = None  # and that Redis's hashes lack
    sinks: dict[str, SinkHealth] = field(default_factory=dict)
    n_suggestible: int = 0
    vector_set: VectorSetHealth | None = None

    def silence(self) -> float | None:
        """Seconds since the loop came round, or None unless it is running."""
        return age(self.beat) if self.phase == "running" else None

    def sink_lags(self) -> dict[str, float]:
        """In seconds. A standby has none."""
        sinks = self.sinks.copy() if self.phase == "running" else {}
        return {name: age(sink.behind_since) or 0 for name, sink in sinks.items() if sink.is_on}

    def dependencies(self) -> dict[str, bool]:
        """Whether each thing that the service needs by now can be used."""
        needed = {} if self.phase == "standby" else {"kafka": self.kafka_up}
        if self.is_trainer and self.phase == "running":
            needed |= {"redis": self.redis_up and not self.redis_is_failing, "disk": self.disk_ok}
        return needed

    def not_live(self) -> str | None:
        """Why a restart would help. Loading a library may take any time."""
        is_hung = self.phase != "starting" and time.time() - self.beat > HUNG_SECONDS
        return "hung" if is_hung else None

    def not_ready(self) -> str | None:
        """Why the service is not doing its work."""
        if down := [name for name, is_up in self.dependencies().items() if not is_up]:
            return f"cannot use {', '.join(down)}"
        return self.not_live() if self.phase == "running" else self.phase
