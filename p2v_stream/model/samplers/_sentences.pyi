from p2v_stream.library._ragged import Ragged
from p2v_stream.library.arrays import Rows, Vectors
from p2v_stream.model.samplers._source import Source
from p2v_stream.model.tables import Table

class CitingSentences(Source):
    means: Table
    def __init__(
        self, tokens: Ragged, ends: Rows, keep: Vectors, papers: Table, words: Table
    ) -> None: ...
