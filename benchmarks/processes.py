"""What a command costs, read from Linux's accounts of its process."""

import os
import re
import subprocess
import time
from contextlib import suppress
from pathlib import Path
from threading import Thread
from typing import NamedTuple

from tests.helpers import P2V_COMMAND

SAMPLE_SECONDS = 0.005


class Cost(NamedTuple):
    seconds: float
    memory: int  # bytes that are not a mapped file, at the peak
    written: int  # bytes sent to the disk


class PeakMemory(Thread):
    """Samples a process until it ends. Copied pages of a mapped file count as memory."""

    def __init__(self, pid: int) -> None:
        super().__init__(daemon=True)
        self._status, self.bytes = Path(f"/proc/{pid}/status"), 0
        self.start()

    def run(self) -> None:
        with suppress(OSError):
            while held := re.findall(
                r"(?:RssAnon|RssShmem|VmSwap):\s+(\d+)", self._status.read_text()
            ):
                self.bytes = max(self.bytes, 1024 * sum(map(int, held)))
                time.sleep(SAMPLE_SECONDS)


def cost_of(*words: object) -> Cost:
    """Runs `p2v` with these arguments."""
    started = time.perf_counter()
    process = subprocess.Popen([P2V_COMMAND, *map(str, words)], stdout=subprocess.DEVNULL)
    peak = PeakMemory(process.pid)
    _, process.returncode, used = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - started
    if process.returncode:
        raise ChildProcessError(f"p2v {words[0]} failed")
    return Cost(seconds, peak.bytes, 512 * used.ru_oublock)


def bytes_in(folder: Path) -> int:
    total = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            with suppress(FileNotFoundError):  # a trainer may be pruning it
                total += Path(parent, name).stat().st_size
    return total
