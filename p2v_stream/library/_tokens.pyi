from array import array

import numpy as np
from numpy.typing import NDArray

from p2v_stream.storage._ragged import Ragged
from p2v_stream.storage._strings import IdMap
from p2v_stream.storage.arrays import Counts

def placeholder(word: str) -> int: ...
def look_up(words: list[str], vocabulary: IdMap) -> tuple[list[int], set[str]]: ...
def append(
    lists: Ragged,
    at: int,
    texts: list[list[str]],
    vocabulary: IdMap,
    seen: array[int],
) -> tuple[list[int], list[set[str]]]: ...
def placeholders(tokens: list[int]) -> list[int]: ...
def count(
    tokens: array[int],
    step: int,
    counts: Counts,
    is_touched: NDArray[np.uint8],
    touched: list[int],
) -> None: ...
