"""Regular expressions that cost nothing until they are used, so that commands start quickly."""

from typing import Any, cast

import regex


class _Lazy:
    def __init__(self, pattern: str, flags: int) -> None:
        self.pattern, self._flags = pattern, flags

    def __getattr__(self, name: str) -> Any:
        value = getattr(regex.compile(self.pattern, self._flags), name)
        setattr(self, name, value)
        return value


def lazy(pattern: str, flags: int = 0) -> "regex.Pattern[str]":
    """
    >>> lazy(r"\\p{Lu}").findall("Alpha Beta")
    ['A', 'B']
    """
    return cast("regex.Pattern[str]", _Lazy(pattern, flags))
