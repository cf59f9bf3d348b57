from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from p2v_stream.storage._strings import IdMap
from p2v_stream.storage.arrays import Counts

def look_up(
    words: list[str], vocabulary: IdMap, placeholder: Callable[[str], int]
) -> tuple[list[int], set[str]]: ...
def placeholders(tokens: list[int]) -> list[int]: ...
def count(
    texts: list[list[int]],
    step: int,
    counts: Counts,
    is_touched: NDArray[np.uint8],
    touched: list[int],
) -> None: ...
