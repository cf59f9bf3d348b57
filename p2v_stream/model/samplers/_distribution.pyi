from p2v_stream.storage.arrays import Counts, Rows, Weights
from p2v_stream.storage.store import Store

class Distribution:
    total: float
    spread: float
    def __init__(
        self,
        weights: Counts | Weights | None = None,
        rows: Rows | None = None,
        store: Store = ...,
        name: str = "",
    ) -> None: ...
    def reset(self, weights: Counts | Weights, rows: Rows | None = None) -> None: ...
    def check(self, n_rows: int) -> None: ...
    def raise_to(self, rows: Rows, weights: Counts | Weights) -> None: ...
    def sample(self, count: int, seed: int) -> Rows: ...
