from p2v_stream.library._ragged import Ragged
from p2v_stream.library.arrays import Rows, Vectors
from p2v_stream.model.tables import Table

def neighbours_mean(
    sides: tuple[Ragged, ...], rows: Rows, table: Table, centre: Vectors | None = None
) -> Vectors: ...
