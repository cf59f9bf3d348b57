from p2v_stream.library._ragged import Ragged
from p2v_stream.library.arrays import Vectors
from p2v_stream.model.samplers._source import Source

class PaperWords(Source):
    def __init__(self, tokens: Ragged, keep: Vectors) -> None: ...

class WordContexts(Source):
    def __init__(self, tokens: Ragged, keep: Vectors, window: int) -> None: ...
