from p2v_stream.library.arrays import Rows, Vectors
from p2v_stream.library.graph import Links
from p2v_stream.model.tables import Table

def neighbours_mean(
    links: Links, rows: Rows, table: Table, centre: Vectors | None = None
) -> Vectors: ...
