from p2v_stream.storage.arrays import Rows

class Sampler:
    def sample(self, roots: Rows, seed: int) -> Rows: ...
