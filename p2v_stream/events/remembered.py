"""A cache for functions of one short string."""

from collections.abc import Callable
from typing import TypeVar

Value = TypeVar("Value")


class Remembered(dict[str, Value]):
    """Faster than `lru_cache`, which reorders a list at every hit. When full, it starts again."""

    def __init__(self, function: Callable[[str], Value], most: int, longest: int) -> None:
        self._function, self._most, self._longest = function, most, longest

    def __missing__(self, text: str) -> Value:
        if len(self) >= self._most:
            self.clear()
        value = self._function(text)
        if len(text) <= self._longest:
            self[text] = value
        return value
