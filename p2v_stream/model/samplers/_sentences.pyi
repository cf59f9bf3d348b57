from p2v_stream.model.samplers._sampler import Sampler
from p2v_stream.model.tables import KernelTable, Table
from p2v_stream.storage._ragged import Ragged
from p2v_stream.storage.arrays import Rows, Vectors

class CitingSentences(Sampler):
    means: Table
    def __init__(
        self, tokens: Ragged, ends: Rows, keep: Vectors, papers: KernelTable, words: KernelTable
    ) -> None: ...
