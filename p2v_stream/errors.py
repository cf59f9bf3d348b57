"""The exceptions that callers need to know, and plain words for validation errors."""

import shlex
import sys
from collections.abc import Iterable
from importlib.metadata import requires
from pathlib import Path

from pydantic import ValidationError


class P2VError(Exception):
    """A failure that the user can act on. Its message names the cause.

    Examples
    --------
    >>> from p2v_stream import P2V
    >>> try:
    ...     P2V("nowhere").stats()
    ... except P2VError as error:
    ...     print(error)
    nowhere holds no library. `p2v train FILE --state DIR` makes one.
    """


class NotFound(P2VError):
    """No paper or author has an id or a name."""


class NoKnownWords(P2VError):
    """A query shares no word with the library."""

    @classmethod
    def of(cls, text: str) -> "NoKnownWords":
        return cls(f"The library knows none of the words in {text[:80]!r}.")


class Damaged(P2VError):
    def __init__(self, path: Path, how: object) -> None:
        super().__init__(f"{path} is damaged: {how}.")


class NotFinite(P2VError):
    def __init__(self) -> None:
        super().__init__(
            "A vector is not finite. If it happens again, lower `rate` or raise `decay`."
        )


def install_command(extra: str) -> str:
    """A command that adds an extra to this Python, from any folder.

    It names the extra's own packages, since p2v-stream is on no index.
    """
    requirements = (line.partition(";") for line in requires("p2v-stream") or ())
    packages = [name.strip() for name, _, marker in requirements if f'"{extra}"' in marker]
    return shlex.join([sys.executable, "-m", "pip", "install", *packages])


def some_of(names: Iterable[str], most: int = 5) -> str:
    """
    >>> some_of("abcb", 2)
    "'a', 'b' and 1 more"
    """
    distinct = list(dict.fromkeys(names))
    more = f" and {len(distinct) - most:,} more" * (len(distinct) > most)
    return ", ".join(repr(name[:100]) for name in distinct[:most]) + more


def explain(error: ValidationError) -> str:
    """The first few problems as `field: what is wrong`."""
    problems = []
    for problem in error.errors(include_url=False, include_input=False)[:3]:
        field = ".".join(map(str, problem["loc"]))
        message = problem["msg"].removeprefix("Value error, ")
        problems.append(f"{field}: {message}" if field else message)
    return "; ".join(problems)
