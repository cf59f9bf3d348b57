from p2v_stream.library.arrays import Rows

class Source:
    def sample(self, roots: Rows, seed: int) -> Rows: ...
