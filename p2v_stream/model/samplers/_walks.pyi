from p2v_stream.library.graph import Links
from p2v_stream.model.samplers._source import Source

class Walks(Source):
    def __init__(self, links: Links, p: float, first_links: Links | None = None) -> None: ...
