"""Long work is a generator that yields after each short step, so that arrivals need not wait."""

from collections.abc import Generator
from typing import TypeVar

Value = TypeVar("Value")


def run_steps(steps: Generator[None, None, Value]) -> Value:
    """Does them all at once, and gives what the generator returns."""
    while True:
        try:
            next(steps)
        except StopIteration as ended:
            value: Value = ended.value
            return value
