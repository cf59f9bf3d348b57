"""Who does the work of a pass over the whole library."""

from collections.abc import Callable, Iterable, Iterator
from typing import Protocol, TypeVar

from p2v_stream.model.model import Model
from p2v_stream.storage.arrays import Rows, in_blocks

Result = TypeVar("Result")


class Workers(Protocol):
    """Other processes see the model as it was last saved for them. A task only reads it."""

    def over_rows(
        self, task: Callable[..., Result], n_rows: int, block: int, *shared: object
    ) -> Iterator[tuple[Rows, Result]]:
        """Each block of rows in order, with `task(model, rows, *shared)`."""


class ShardWorkers(Workers, Protocol):
    """All their tasks see the model as it was before the first result."""

    def map(
        self, task: Callable[..., Result], parts: Iterable[object], memory: int
    ) -> Iterator[Result]:
        """`task(model, part)` for each part, in order. The first begin at once.

        Each may need `memory` bytes.
        """


class ThisProcess:
    """Runs a task only when its result is asked for, so the model may change in between."""

    def __init__(self, model: Model) -> None:
        self._model = model

    def over_rows(
        self, task: Callable[..., Result], n_rows: int, block: int, *shared: object
    ) -> Iterator[tuple[Rows, Result]]:
        return ((rows, task(self._model, rows, *shared)) for rows in in_blocks(n_rows, block))
