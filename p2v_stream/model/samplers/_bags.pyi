import numpy as np
from numpy.typing import NDArray

from p2v_stream.model.tables import KernelTable
from p2v_stream.storage._ragged import Ragged
from p2v_stream.storage.arrays import Counts, Rows, Vectors

LONGEST_TEXT: int

def bags_of_words(
    tokens: Ragged,
    texts: Rows,
    title_lengths: Rows,
    parts: NDArray[np.uint8],
    counts: Counts,
    n_texts: float,
    dropout: float = 0,
    seed: int = 0,
) -> tuple[Rows, Rows, Vectors, Vectors]: ...
def weighted_sums(table: KernelTable, starts: Rows, rows: Rows, weights: Vectors) -> Vectors: ...
def some_items(lists: Ragged, rows: Rows, most: int, seed: int) -> tuple[Rows, Rows]: ...
