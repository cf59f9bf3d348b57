"""A table's columns of metadata, on their way in and out."""

import csv
import datetime
import re
import shlex

import openpyxl
import pandas
import pyarrow.parquet
import pytest

from p2v_stream import P2V, P2VError
from p2v_stream.cli.inputs import column_map
from tests.formats.samples import read
from tests.helpers import p2v

NAMES = ["id", "title", "Collection", "copies", "open", "shelf", "added", "Type", "note"]
CELLS = ["a", "Moss", "Botany", 3, True, "007", datetime.datetime(2020, 1, 2), "thesis", None]
METADATA = {"Collection": "Botany", "copies": 3, "open": True, "shelf": "007"}
METADATA |= {"added": "2020-01-02", "Type": "thesis"}


def metadata(*arguments, **options):
    return [event.get("metadata") for event in read(*arguments, **options)]


def test_every_kind_of_table_gives_the_same_metadata(tmp_path):
    text = f"{','.join(NAMES)},\na,Moss, Botany ,3,TRUE,007,2020-01-02,thesis,#N/A,x\n,,,,,,,,end,"
    book = openpyxl.Workbook()
    for row in (NAMES, CELLS):
        book.active.append(row)
    book.save(tmp_path / "a.xlsx")
    frame = pandas.DataFrame([CELLS], columns=NAMES).astype({"copies": float})
    frame.assign(added=frame.added.dt.date).to_parquet(tmp_path / "a.parquet")
    named = {"metadata": ",".join(NAMES[2:])}
    assert metadata(tmp_path / "a.csv", text, columns=named) == [METADATA]
    for source in (tmp_path / "a.xlsx", tmp_path / "a.parquet", frame):
        assert repr(metadata(source, columns=named)) == repr([METADATA])
        assert metadata(source) == [None]


def test_only_columns_that_are_named_or_called_metadata_are_kept(tmp_path):
    (file := tmp_path / "a.csv").write_text(
        'id,title,reviewer_email,"Fee, net",Metadata.Shelf,metadata,metadata_version\n'
        'a,Moss,someone@example.org,5,B4,"{""open"": true}",2'
    )
    called = {"Shelf": "B4", "open": True}
    assert metadata(file, columns={"metadata": ""}) == [None]
    options = ["--state", state := tmp_path / "state", "--threads", 1, "--effort", 0.01]
    said = p2v("train", file, *options).stderr
    assert P2V(state).paper("a")["metadata"] == called
    assert "are not read: reviewer_email, Fee, net, metadata_version" in said
    stored = (path.read_bytes() for path in state.rglob("*") if path.is_file())
    assert not any(b"someone@" in content for content in stored)

    [flag] = re.findall("--column 'metadata=.*", said)
    p2v("train", file, *options, *shlex.split(flag))
    rest = {"reviewer_email": "someone@example.org", "Fee, net": 5, "metadata_version": 2}
    assert P2V(state).paper("a")["metadata"] == called | rest


def test_the_flag_for_metadata_may_be_repeated():
    assert column_map(["metadata=a", "title=b", "metadata=c"]) == {"metadata": "a,c", "title": "b"}


def test_a_databases_export_keeps_only_the_columns_that_are_named(tmp_path):
    text = "Title,DOI,EID,Language,Open Access,Funding\nMoss,10.1/a,2-s2.0-1,German,Gold,None"
    file = tmp_path / "a.csv"
    assert metadata(file, text) == [None]
    named = {"metadata": "language, open access"}
    assert metadata(file, columns=named) == [{"Language": "German", "Open Access": "Gold"}]
    with pytest.raises(P2VError, match="has no column 'Shelf'"):
        P2V(tmp_path / "state").train(file, columns={"metadata": "Shelf"})


def test_cells_that_do_not_fit_are_named_once_and_cost_no_row(tmp_path, caplog):
    rows = "".join(f"{n},Moss,{'word ' * 500},A\n" for n in range(3))
    assert (
        metadata(tmp_path / "a.csv", f"id,title,metadata.body text,metadata.shelf\n{rows}")
        == [{"shelf": "A"}] * 3
    )
    [warning] = caplog.messages
    assert "'body text'" in warning and "2,000 characters" in warning


def test_exports_have_a_column_for_each_field_which_reads_back(tmp_path):
    own = {"title": "Mine", "=SUM(A1)": "=1+1", "price": 0.1, "mixed": 7, "lists": ["x", "y"]}
    library = P2V(state := tmp_path / "state", threads=1, effort=0.01)
    library.train({"id": "a", "title": "Moss", "metadata": own})
    library.train({"id": "b", "title": "Ferns", "metadata": {"price": 2, "mixed": "seven"}})
    columns = {"title": "Moss", "metadata.title": "Mine", "price": 0.1, "mixed": "7"}
    p2v("export", "--state", state, "--out", tmp_path / "a.parquet", "--where", "lists=y")
    [row] = pyarrow.parquet.read_table(tmp_path / "a.parquet").to_pylist()
    assert (columns | {"lists": ["x", "y"]}).items() <= row.items()
    assert library.table(kind="arrow")["price"].to_pylist() == [0.1, 2]
    assert columns.items() <= library.table(where={"mixed": 7}).iloc[0].to_dict().items()

    library.write(tmp_path / "a.csv", library.search("moss"))
    cells = [*csv.reader((tmp_path / "a.csv").read_text("utf-8-sig").splitlines())]
    assert not any(cell.startswith("=") for row in cells for cell in row)
    assert metadata(tmp_path / "a.csv") == [own | {"lists": "x; y"}]
