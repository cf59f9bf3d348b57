from p2v_stream.library.graph import Links
from p2v_stream.model.samplers._sampler import Sampler

class Walks(Sampler):
    def __init__(self, links: Links, p: float, first_links: Links | None = None) -> None: ...
