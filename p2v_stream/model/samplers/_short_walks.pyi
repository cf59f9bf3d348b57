from p2v_stream.library.graph import Links
from p2v_stream.model.samplers._source import Source

class ShortWalks(Source):
    def __init__(self, links: Links, first_links: Links | None = None) -> None: ...
