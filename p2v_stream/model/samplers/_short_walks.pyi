from p2v_stream.library.graph import Links
from p2v_stream.model.samplers._sampler import Sampler

class ShortWalks(Sampler):
    def __init__(self, links: Links, first_links: Links | None = None) -> None: ...
