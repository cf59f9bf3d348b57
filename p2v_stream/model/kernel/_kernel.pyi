from p2v_stream.library.arrays import Rows
from p2v_stream.model.kernel.reference import Run
from p2v_stream.model.samplers._distribution import Distribution
from p2v_stream.model.samplers._source import Source
from p2v_stream.model.tables import Table

N_NEGATIVES: int
PATHS: list[str]

class Kernel:
    def __init__(
        self, inputs: Table, outputs: Table, frozen: bool = False, path: str = ...
    ) -> None: ...
    def train(
        self,
        source: Source,
        roots: Distribution,
        noise: Distribution,
        n_pairs: int,
        rate: float,
        seed: int,
    ) -> int: ...
    def fit_each(
        self, source: Source, n_runs: Rows, noise: Distribution, rate: float, seed: int
    ) -> None: ...
    def update(self, runs: list[Run], negatives: list[int], rate: float) -> None: ...
