"""Lists of papers out, and the commands that say what a library read and lacks."""

import csv
import json
import subprocess

import bibtexparser
import pytest
import rispy

from p2v_stream import P2V, P2VError
from tests.formats.samples import named, read
from tests.helpers import P2V_COMMAND, ask, p2v

AWKWARD = {
    "id": "10.1/a_b",
    "title": '=SUM(1) of 50% & {$x^2$} -- \\input{f} "~#" é',
    "abstract": "One }, doi = {10.1/x}\n@misc{k,\nER  - \nTY  - JOUR",
    "authors": named("Alpha van Beta Jr.", "Food and Drug Agency", "Gamma Delta Zeta"),
    "published": "2019-09-06",
    "venue": "+Walls",
    "volume": "3",
    "pages": "1-9",
    "keywords": ["moss, green", "walls"],
}
OTHERS = [
    {"id": "1706.03760", "title": "9/11", "published": "2001", "references": ["10.1/a_b", "W9"]},
    {
        "id": "c",
        "title": "Moss",
        "references": ["W9"],
        "reference_texts": ["Elm Q., Ponds, (1999)"],
    },
]


@pytest.fixture(scope="module")
def state(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lists")
    P2V(folder, threads=1, effort=0.01).train([AWKWARD, *OTHERS])
    return folder


@pytest.mark.parametrize("suffix", ["bib", "ris", "csv"])
def test_what_is_written_reads_back_as_the_same_text(state, tmp_path, suffix):
    P2V(state).write(path := tmp_path / f"list.{suffix}", ["doi:10.1/A_B", "1706.03760"])
    first, second = read(path)
    assert first == AWKWARD | {"abstract": " ".join(AWKWARD["abstract"].split())}
    assert second == {"id": "1706.03760", "title": "9/11", "published": "2001"}


def test_other_programs_read_what_is_written(state, tmp_path):
    for suffix in ("bib", "ris", "csv"):
        P2V(state).write(tmp_path / f"a.{suffix}")
    parsed = bibtexparser.parse_file(tmp_path / "a.bib")
    assert len(parsed.entries) == 3 and not parsed.failed_blocks
    assert "\\input" not in (tmp_path / "a.bib").read_text()
    records = rispy.load(tmp_path / "a.ris", encoding="utf-8")
    assert [len(records), records[0]["authors"][0]] == [3, "van Beta, Alpha, Jr."]
    with (tmp_path / "a.csv").open(encoding="utf-8-sig", newline="") as file:
        first, second, _ = csv.DictReader(file)
    assert first["title"].startswith("'=") and first["venue"] == "'+Walls"
    assert (first["id"], second["id"], second["title"]) == ("10.1/a_b", "'1706.03760", "'9/11")


def test_results_as_tables(state):
    library = P2V(state)
    results = library.similar("1706.03760")
    frame = library.table(results)
    assert list(frame["id"]) == [result["id"] for result in results]
    assert list(frame["score"]) == [result["score"] for result in results]
    assert frame.set_index("id")["venue"]["10.1/a_b"] == "+Walls"
    assert library.table(kind="arrow")["title"].to_pylist() == [AWKWARD["title"], "9/11", "Moss"]


def test_a_list_that_cannot_be_written_says_why_and_leaves_no_file(state, tmp_path):
    with pytest.raises(P2VError, match=r"\.bib, \.ris or \.csv"):
        P2V(state).write(tmp_path / "a.doc")
    with pytest.raises(P2VError, match="no paper W9"):
        P2V(state).write(tmp_path / "a.bib", ["c", "W9"])
    assert not list(tmp_path.iterdir())


def test_missing_works_are_listed_and_any_ranking_can_be_written(state, tmp_path):
    [answer] = ask("missing", "--state", state, "--out", tmp_path / "a.ris")
    assert [(r["id"][:8], r["score"], r["title"]) for r in answer["results"]] == [
        ("W9", 2, None),
        ("written:", 1, "Elm Q., Ponds, (1999)"),
    ]
    assert "TI  - Ponds" in (text := (tmp_path / "a.ris").read_text())
    assert "AU  - Elm, Q." in text
    assert "PY  - 1999" in text
    rest = P2V(state).missing(exclude=answer["results"][1]["id"])
    assert [work["id"] for work in rest] == ["W9"]
    lines = json.dumps({"results": [{"id": "c", "score": 0.5, "title": "Moss"}]}) + "\n10.1/a_b\n"
    words = ["write", "--ids-from", "-", "--state", state, "--out", tmp_path / "b.csv"]
    subprocess.run([P2V_COMMAND, *words], input=lines.encode(), check=True)
    assert [paper["id"] for paper in read(tmp_path / "b.csv")] == ["c", "10.1/a_b"]


def test_training_reports_what_it_read(tmp_path):
    (tmp_path / "a.csv").write_text(
        "DOI,Title,Authors,Year,Abstract,Colour\n10.1/a,One,A. Beta,2019,Moss.,red\n"
        ",One,A. Beta,2019,,\n10.1/b,Two,,,,\n10.1/b,Second,,,,\n10.1/b,Second,,,,\n,,,2019,,\n"
    )
    options = ["--state", tmp_path / "state", "--threads", 1, "--effort", 0.01]
    [summary] = ask("train", tmp_path / "a.csv", *options)
    counted = [summary[key] for key in ("new", "merged", "updated", "unchanged", "rejected")]
    assert counted == [2, 1, 1, 1, 1]
    assert (summary["with_abstract"], summary["with_date"]) == (0.2, 0.4)
    assert summary["unread_columns"] == {str(tmp_path / "a.csv"): ["Colour"]}
    (tmp_path / "b.csv").write_text("id,references\nc,W1; W2\n")
    said = p2v("train", tmp_path / "b.csv", *options).stderr
    assert "2 citations, of which 0 reach" in said and "None of the references reaches" in said


def test_an_export_without_references_gets_advice(tmp_path):
    library = P2V(tmp_path, threads=1, effort=0.01)
    library.train([{"id": "a", "abstract": "Moss", "published": 2019}])
    [advice] = library.summary()["advice"]
    assert "export them with cited references" in advice
    library.train([{"id": "a", "title": "A correction"}])
    assert library.summary()["advice"] == []
