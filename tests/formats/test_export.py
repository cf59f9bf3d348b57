import csv
import io
import subprocess
from urllib.parse import unquote

import numpy as np
import pyarrow.parquet
import pytest
from gensim.models import KeyedVectors

from p2v_stream import P2V, P2VError
from p2v_stream.cli.commands.citations import missing
from p2v_stream.cli.commands.evaluate import tune
from p2v_stream.cli.commands.lists import write
from p2v_stream.cli.commands.vectors import export, infer
from p2v_stream.formats.vectors.writing import VectorExport, writer_for
from tests.formats.samples import read
from tests.helpers import P2V_COMMAND, PAPERS, p2v, write_jsonl

TITLES = ["=1+1", " @SUM(A1)", '"=2" quoted', "-\tx\ny", "9/11", "'=3", "'Tis plain", "Café"]
IDS = ["a b", "a_b", "a%20b", "é\u00a0", "=id", "f", "g", "h"]


@pytest.fixture(scope="module")
def state(tmp_path_factory):
    folder = tmp_path_factory.mktemp("state")
    odd = [
        {"id": id, "title": title, "authors": ["Author 1", "Author 2"], "references": ["a b"]}
        for id, title in zip(IDS, TITLES, strict=True)
    ]
    P2V(folder, threads=1, effort=0.05, dimension=8).train([*odd, *PAPERS[:30]])
    return folder


@pytest.mark.parametrize("kind", ["papers", "words", "authors"])
@pytest.mark.parametrize("name", ["v.txt", "v.BIN"])
def test_gensim_loads_the_same_vectors(state, tmp_path, kind, name):
    export(state=state, out=tmp_path / name, kind=kind)
    loaded = KeyedVectors.load_word2vec_format(tmp_path / name, binary=name == "v.BIN")
    ids, vectors = P2V(state).vectors(kind)
    assert ids and list(map(unquote, loaded.index_to_key)) == ids
    assert np.array_equal(loaded.vectors, vectors.astype(np.float32))


@pytest.mark.parametrize(
    ("kind", "row"),
    [
        ("papers", {"id": "a b", "title": "=1+1", "authors": ["Author 1", "Author 2"]}),
        ("papers", {"id": "a b", "published": None, "citations": 7}),
        ("authors", {"id": "author 1", "name": "Author 1"}),
        ("words", {}),
    ],
)
def test_parquet_holds_metadata_beside_the_vectors(state, tmp_path, kind, row):
    export(state=state, out=tmp_path / "v.parquet", kind=kind)
    table = pyarrow.parquet.read_table(tmp_path / "v.parquet")
    ids, vectors = P2V(state).vectors(kind)
    assert table["id"].to_pylist() == ids and row.items() <= table.to_pylist()[0].items()
    assert np.array_equal(table["vector"].to_pylist(), vectors)


def test_the_projectors_titles_stay_text_and_can_be_read_back(state, tmp_path):
    p2v("export", "--state", state, "--out", tmp_path / "v", "--format", "projector")
    assert np.array_equal(np.loadtxt(tmp_path / "v", np.float32), P2V(state).vectors().vectors)
    with (tmp_path / "v.metadata.tsv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file, dialect="excel-tab"))
    assert len(rows) == len(IDS) + 30
    assert not any(cell.startswith(tuple("=+-@")) for row in rows for cell in row.values())
    assert rows[4]["title"] == "'9/11"
    titles = [event["title"] for event in read(tmp_path / "v.metadata.tsv")[: len(IDS)]]
    assert titles == [" ".join(title.split()) for title in TITLES]


def test_infer_writes_by_suffix_too(state, tmp_path):
    infer([write_jsonl(tmp_path / "new", PAPERS[30:32])], state, tmp_path / "v.tsv")
    assert (tmp_path / "v.metadata.tsv").read_text().split() == [p["id"] for p in PAPERS[30:32]]


def test_infer_marks_the_vectors_that_are_arbitrary(state, tmp_path):
    drafts = [{"id": "unknown", "title": "Xylophones"}, PAPERS[30]]
    infer([write_jsonl(tmp_path / "new", drafts)], state, tmp_path / "v.npz")
    assert np.load(tmp_path / "v.npz")["blank"].tolist() == [True, False]
    assert P2V(state).infer(drafts).blank.tolist() == [True, False]


@pytest.mark.parametrize("name", ["v.npz", "v.txt", "v.parquet", "v.tsv"])
def test_a_failed_export_leaves_the_old_file(tmp_path, name):
    class Failing(list):
        def __iter__(self):
            yield "a"
            raise OSError("No space left on device")

    out = tmp_path / name
    out.write_text("old")
    with pytest.raises(OSError, match="No space"):
        failing = VectorExport(Failing("ab"), np.ones((2, 3), np.float32), {}, lambda _: {})
        writer_for(out).write(out, failing)
    assert list(tmp_path.iterdir()) == [out] and out.read_text() == "old"


@pytest.mark.parametrize(
    ("command", "name", "options"),
    [
        *((export, name, {}) for name in ("refs.bib", "a.csv", "a.docx", "a.npz.gz", "Makefile")),
        (export, "refs.bib", {"format": "npz"}),
        (export, "v.npz", {"format": "parquet"}),
        (infer, "refs.ris", {"files": []}),
        (write, "v.npz", {}),
        (write, "refs.bib", {"format": "csv"}),
        (write, "papers.jsonl", {"format": "ris"}),
        (missing, "papers.jsonl", {}),
        (tune, "refs.bib", {"config": None, "seed": None, "threads": None}),
    ],
)
def test_a_suffix_that_does_not_fit_is_refused(state, tmp_path, command, name, options):
    (out := tmp_path / name).write_text("# mine\n")
    with pytest.raises(P2VError, match=name):
        command(state=state, out=out, **options)
    assert list(tmp_path.iterdir()) == [out] and out.read_text() == "# mine\n"


def test_a_pipe_needs_no_suffix(state):
    done = subprocess.check_output(
        [P2V_COMMAND, "export", "--state", state, "--out", "/dev/stdout"]
    )
    assert len(np.load(io.BytesIO(done))["ids"]) == len(IDS) + 30


def test_a_bad_destination_is_refused_before_the_library_is_loaded(tmp_path):
    for out, format, cause in [("", None, "folder"), ("a/v", None, "missing"), ("v", "x", "npz")]:
        with pytest.raises(P2VError, match=cause):
            export(state=tmp_path / "no library", out=tmp_path / out, format=format)
