"""Where the parts of a library keep their arrays."""

from collections.abc import Callable
from typing import Any

from p2v_stream.storage.arrays import Growing, Item


class Store:
    """Named arrays and a few facts, in memory. A `MappedStore` keeps the same in files.

    A part takes what it needs when it is built, and finds it empty or as it was last saved.
    """

    def array(
        self, name: str, dtype: type[Item], *row_shape: int, is_text: bool = False
    ) -> Growing[Item]:
        """The array of this name. Text that is overwritten with zeros must leave the disk."""
        return Growing(dtype, *row_shape)

    def scratch(self, dtype: type[Item], *row_shape: int) -> Growing[Item]:
        """An empty array that is never saved, for work that may be larger than memory."""
        return Growing(dtype, *row_shape)

    def facts(self, name: str, current: Callable[[], dict[str, Any]]) -> dict[str, Any]:
        """What was last saved under this name. Each save calls `current` for the next."""
        return {}

    def drop(self, prefix: str) -> None:
        """Forgets the arrays and facts whose names start so."""

    def spill(self) -> None:
        """Moves changes from memory to files, if they are many. No thread may be writing."""
