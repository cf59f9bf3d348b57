"""Commands that run `p2v` with a fault in it, or with blocks so small that any library is large."""

from tests.processes import PYTHON, RUN_P2V

DIE = "os.kill(os.getpid(), 9)"
SMALL_BLOCKS = """
from p2v_stream.storage import mapped_store
mapped_store.SMALL, mapped_store.SMALLEST_WORKING_FILE = 0, 8192
mapped_store.IN_MEMORY = mapped_store.BLOCK_BYTES = 1 << 18
"""
MERGING_EVERY_BLOCK = SMALL_BLOCKS + "mapped_store.LEAST_MERGED = mapped_store.IN_MEMORY = -1"
_FAULT = """
import itertools, os, pkgutil, sys

place, name, nth, fault = (sys.argv.pop(1) for _ in range(4))
owner, calls = pkgutil.resolve_name(place), itertools.count(1)
original = getattr(owner, name)

def sabotaged(*given, **named):
    if next(calls) == int(nth):
        exec(fault)
    return original(*given, **named)

setattr(owner, name, sabotaged)
"""
COMMAND = *PYTHON, RUN_P2V
WITH_SMALL_BLOCKS = *PYTHON, SMALL_BLOCKS + RUN_P2V


def after(setup):
    return *PYTHON, f"{setup}\n{RUN_P2V}"


def sabotaged(place, name, nth, fault, setup=""):
    """Runs `fault` before the n-th call of one function."""
    program = setup + _FAULT + RUN_P2V
    return [*PYTHON, program, place, name, str(nth), fault]
