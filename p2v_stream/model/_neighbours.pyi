from p2v_stream.library.graph import Links
from p2v_stream.model.tables import KernelTable, Table
from p2v_stream.model.text.links import TextLinks
from p2v_stream.storage._ragged import Ragged
from p2v_stream.storage.arrays import Rows, Vectors

def neighbours_mean(
    sides: tuple[Ragged, ...], rows: Rows, table: Table, centre: Vectors | None = None
) -> Vectors: ...
def neighbourhood(
    links: Links | None,
    text: TextLinks | None,
    rows: Rows,
    days: Rows,
    present: int,
    table: KernelTable,
    centre: Vectors,
    shortest: float,
) -> Vectors: ...
def add_to_items(lists: Ragged, rows: Rows, vectors: Vectors, target: Table) -> None: ...
