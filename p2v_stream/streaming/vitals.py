"""How a service is doing. Its loop writes this, and its metrics and health checks read it."""

import time
from dataclasses import dataclass, field
from typing import Literal


@dataclass
class Vitals:
    phase: Literal["standby", "starting", "running"] = "starting"
    beat: float = field(default_factory=time.time)  # when the loop last came round
    lag: int = 0
    kafka_up: bool = False
    # The trainer's alone:
    redis_up: bool = False
    disk_ok: bool = True
    unsaved_since: float | None = None  # the oldest change that no checkpoint holds
    unpublished_since: float | None = None  # and that no snapshot holds
