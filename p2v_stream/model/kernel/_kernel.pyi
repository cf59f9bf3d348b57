from p2v_stream.model.kernel.reference import Run
from p2v_stream.model.samplers._distribution import Distribution
from p2v_stream.model.samplers._sampler import Sampler
from p2v_stream.model.tables import KernelTable
from p2v_stream.storage.arrays import Rows

N_NEGATIVES: int
PATHS: list[str]

class Kernel:
    def __init__(
        self, inputs: KernelTable, outputs: KernelTable, frozen: bool = False, path: str = ...
    ) -> None: ...
    def train(
        self,
        sampler: Sampler,
        roots: Distribution,
        noise: Distribution,
        n_pairs: int,
        rate: float,
        seed: int,
    ) -> int: ...
    def fit_each(
        self, sampler: Sampler, n_runs: Rows, noise: Distribution, rate: float, seed: int
    ) -> None: ...
    def update(self, runs: list[Run], negatives: list[int], rate: float) -> None: ...
