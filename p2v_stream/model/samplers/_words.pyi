from p2v_stream.model.samplers._sampler import Sampler
from p2v_stream.storage._ragged import Ragged
from p2v_stream.storage.arrays import Vectors

class PaperWords(Sampler):
    def __init__(self, tokens: Ragged, keep: Vectors) -> None: ...

class WordContexts(Sampler):
    def __init__(self, tokens: Ragged, keep: Vectors, window: int) -> None: ...
