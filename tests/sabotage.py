"""Commands that run `p2v` with a fault in it, or with blocks so small that any library is large."""

import sys

DIE = "os.kill(os.getpid(), 9)"
_RUN = "from p2v_stream.cli import main; main()"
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
# A limit on the size of files, which stands in for a full disk, would leave bytecode cut short.
_PYTHON = sys.executable, "-B", "-c"
COMMAND = *_PYTHON, _RUN
WITH_SMALL_BLOCKS = *_PYTHON, SMALL_BLOCKS + _RUN


def after(setup):
    return *_PYTHON, f"{setup}\n{_RUN}"


def sabotaged(place, name, nth, fault, setup=""):
    """Runs `fault` before the n-th call of one function."""
    program = setup + _FAULT + _RUN
    return [*_PYTHON, program, place, name, str(nth), fault]
