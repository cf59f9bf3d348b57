import bz2
import gzip
import json
import lzma
import subprocess
import tracemalloc

import pytest

from p2v_stream import P2V, P2VError
from p2v_stream.events.delta import Rejection
from p2v_stream.events.schema import MAX_EVENT_BYTES, InvalidEvent, parse_event
from p2v_stream.formats.files import input_file
from p2v_stream.formats.reading import Reading
from p2v_stream.formats.syntax import json_document, json_layout
from tests.formats.samples import CROSSREF, event_of_work, read, work
from tests.helpers import P2V_COMMAND, write_jsonl

WORKS = [work(n) for n in range(1, 5)]
EVENTS = [event_of_work(n) for n in range(1, 5)]
PAGES = [{"meta": {"count": 4}, "results": WORKS[n : n + 2], "group_by": []} for n in (0, 2)]
LINES = "\n".join(map(json.dumps, WORKS))
LAYOUTS = {
    "lines": LINES,
    "array": json.dumps(WORKS),
    "indented array": json.dumps(WORKS, indent=2),
    "array of lines": "[\n" + LINES.replace("\n", ",\n") + "\n]\n",
    "indented records": "\n".join(json.dumps(one, indent=2) for one in WORKS),
    "lines of pages": "\n".join(map(json.dumps, PAGES)),
    "joined pages": "".join(map(json.dumps, PAGES)),
    "indented pages": "\r\n".join(json.dumps(page, indent=1) for page in PAGES),
    "array of pages": "\ufeff" + json.dumps(PAGES),
    "a record and a page": "\n".join(map(json.dumps, [*WORKS[:2], PAGES[1]])),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_of_json_gives_the_same_events(tmp_path, layout):
    assert read(tmp_path / "f", LAYOUTS[layout]) == EVENTS


@pytest.mark.parametrize("codec", [gzip, bz2, lzma])
def test_compression_is_seen_without_a_suffix(tmp_path, codec):
    assert read(tmp_path / "f", codec.compress(LAYOUTS["array"].encode())) == EVENTS


@pytest.mark.parametrize(
    "unknown",
    [
        {"DOI": "10.1/a", "message-type": "work", "message": CROSSREF},
        {"paperId": "aa", "corpusid": 1},
        {"results": WORKS, "data": [1], "items": [CROSSREF]},
        {"year": 2000, "n_citation": 3, "doi": "10.1/a"},
        {"versions": [{"created": "x"}], "authors_parsed": [["A", "B"]]},
        {"authorships": [], "doi": "10.1/a", "display_name": "Theirs"},
    ],
)
def test_an_event_with_unknown_keys_stays_an_event(tmp_path, unknown):
    record = unknown | {"id": "a", "title": "Ours", "abstract": "Kept <b>as is</b>"}
    assert read(tmp_path / "f", json.dumps(record)) == [
        {"id": "a", "title": "Ours", "abstract": "Kept <b>as is</b>"}
    ]


def test_a_format_can_be_named(tmp_path):
    assert read(tmp_path / "f", LINES, format="events")[0] == {
        "id": "W1",
        "title": WORKS[0]["title"],
    }
    old = '{"id": "a", "year": 2000, "n_citation": 1}'
    assert read(tmp_path / "f", old, format="aminer-json") == [{"id": "a", "published": "2000"}]
    with pytest.raises(P2VError, match=r"'word' is not a format.*bibtex"):
        Reading(tmp_path / "f", "word")


@pytest.mark.parametrize(
    "bad",
    ["{oops", "[1, 2]", '{"id": "a", "references": [', "id,title", "@misc{a,", "1 2", '[{"a"'],
)
def test_a_bad_first_line_spoils_only_itself(tmp_path, bad):
    first, *rest = read(tmp_path / "f", f"{bad}\n{LINES}")
    assert first.startswith("f:1: ") and rest == EVENTS


def test_a_first_line_past_the_limit_spoils_only_itself(tmp_path):
    first, *rest = read(tmp_path / "f", json.dumps({"id": "x" * MAX_EVENT_BYTES}) + "\n" + LINES)
    assert first == "f:1: longer than the limit of 8 MiB" and rest == EVENTS


@pytest.mark.parametrize(
    "content",
    [
        json.dumps([work(1), work(2, id="https://openalex.org/A2"), 5, work(3, id=None), work(4)]),
        "id,title,date\n1,a,\n1.2E+11,b,\n,,2019\n3,\udce9,\n4,d,",
    ],
)
def test_each_line_means_to_ingest_what_its_entry_means_here(tmp_path, content):
    (tmp_path / "f").write_bytes(content.encode(errors="surrogateescape"))
    first, *bad, last = Reading(tmp_path / "f")
    assert [parse_event(e.line) for e in (first, last)] == [first.event, last.event]
    assert len(bad) == 3
    for entry in bad:
        assert isinstance(entry.event, Rejection)
        with pytest.raises(InvalidEvent):
            parse_event(entry.line)


@pytest.mark.parametrize("opening", ['{"meta": {}, "results": [', "["])
def test_a_huge_document_on_one_line_is_never_held_whole(tmp_path, monkeypatch, opening):
    monkeypatch.setattr(input_file, "LONGEST_PIECE", 1 << 16)
    monkeypatch.setattr(json_layout, "MAX_EVENT_BYTES", 1 << 15)
    record = json.dumps(work(1, padding="x" * 20_000))
    read(tmp_path / "f", f"[{record}]")  # so that imports are not counted
    (tmp_path / "f").write_text(opening + ",".join([record] * 400) + "]" + "}" * (opening != "["))
    tracemalloc.start()
    count = sum(entry.event.id == "W1" for entry in Reading(tmp_path / "f"))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 400 and peak < (tmp_path / "f").stat().st_size / 4


def test_a_record_past_the_limit_in_a_document_is_set_aside(tmp_path, monkeypatch):
    monkeypatch.setattr(json_document, "MAX_EVENT_BYTES", 1000)
    big, small = read(tmp_path / "f", json.dumps([work(9, title="x" * 2000), work(1)]))
    assert big.startswith("f: record 1: longer than") and small == EVENTS[0]


def test_a_record_nested_too_deep_in_a_document_is_set_aside(tmp_path):
    deep = '{"id": "a", "x": ' + "[" * 5000 + "]" * 5000 + "}"
    bad, good = read(tmp_path / "f", f"[{deep}, {json.dumps(work(1))}]")
    assert bad == "f: record 1: nested past the limit of 200 levels" and good == EVENTS[0]


@pytest.mark.parametrize(
    ("record", "event"),
    [
        ({"id": "W1", "publication_year": 2019}, {"id": "W1", "published": "2019"}),
        (
            {"id": "0704.0001", "authors_parsed": [["Beta", "A.", ""]]},
            {"id": "0704.0001", "authors": [{"name": "A. Beta"}]},
        ),
        ({"id": "a", "abstract": float("nan"), "references": float("nan")}, {"id": "a"}),
    ],
)
def test_records_with_few_fields(tmp_path, record, event):
    assert read(tmp_path / "f", json.dumps(record)) == [event]


def test_a_broken_file_does_not_stop_the_next_and_all_that_was_read_is_saved(tmp_path):
    (tmp_path / "cut.json").write_text(LAYOUTS["array"][:-100])
    library = P2V(tmp_path / "state", effort=0.01, threads=1)
    with pytest.raises(P2VError, match=r"cut\.json is not valid JSON after record 3"):
        library.train([tmp_path / "cut.json", write_jsonl(tmp_path / "next", [work(9)])])
    assert library.vectors().ids == ["W1", "W2", "W3", "W9"]


def test_a_folder_is_read_in_order_without_what_is_not_papers(tmp_path, caplog):
    (tmp_path / "b").mkdir()
    (tmp_path / "b/part.gz").write_bytes(gzip.compress(LINES.encode()))
    (tmp_path / "Licensed.csv").write_text("id,title\nfirst,One\n")
    (tmp_path / ".hidden.csv").write_text("id,title\nhidden,One\n")
    (tmp_path / "README").write_text("Cite us:\n@misc{us, title={Us}}\n")
    (tmp_path / "notes").write_text("These are the papers of a field.\nAbstract\nNone yet\n")
    (tmp_path / "labels.tsv").write_text("1\t3\n2\t3\n")
    library = P2V(tmp_path / "state", effort=0.01, threads=1)
    for _ in range(2):  # the second time, the folder holds a library
        assert library.train(tmp_path) == {"events": 5, "rejected": 0}
    assert library.vectors().ids == ["first", "W1", "W2", "W3", "W4"]
    assert "notes: its format is not recognised" in caplog.text


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("savedrecs.txt", "FN Clarivate\nVR 1.0\nPT J\nTI One\nER\n".encode("utf-16"), "not UTF-8"),
        ("sheet.csv", "id,title\n1,One\n".encode("utf-16"), "not UTF-8"),
        ("savedrecs.xls", b"\xd0\xcf\x11\xe0\0\0\0", "save it as CSV"),
        ("unfetched.jsonl", None, "cannot be read"),
    ],
    ids=["text", "table", "workbook", "link"],
)
def test_an_export_in_a_folder_is_never_skipped(tmp_path, name, content, cause):
    (folder := tmp_path / "exports").mkdir()
    write_jsonl(folder / "works.jsonl", WORKS)
    (folder / "figure.png").write_bytes(b"\x89PNG\0\0\0")
    (folder / name).write_bytes(content) if content else (folder / name).symlink_to("nowhere")
    library = P2V(tmp_path / "state", effort=0.01, threads=1)
    with pytest.raises(P2VError, match=f"{name}.*{cause}"):
        library.train(folder)
    assert library.stats()["papers"] == len(WORKS)


def test_a_linked_subfolder_is_read_once_and_a_link_upwards_is_not_followed(tmp_path):
    for name in ("exports", "elsewhere"):
        (tmp_path / name).mkdir()
    write_jsonl(tmp_path / "elsewhere/linked.jsonl", [{"id": "linked"}])
    write_jsonl(tmp_path / "private.jsonl", [{"id": "private"}])
    for name, target in {"a": "../elsewhere", "b": "../elsewhere", "up": "..", "own": "."}.items():
        (tmp_path / "exports" / name).symlink_to(target)
    assert [found.event.id for found in Reading(tmp_path / "exports")] == ["linked"]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", "id,title\n1,One\n".encode("utf-16"), "not UTF-8"),
        ("a.json", LAYOUTS["array"].encode("utf-16"), "not UTF-8"),
        ("a.bib", "@book{a, title={One}}".encode("utf-16"), "not UTF-8"),
        ("a.json", '[{"id": "é"}]'.encode("latin-1"), "not UTF-8"),
        ("a.xlsx", b"PK\3\4\0\0\0", "save it as CSV"),
        ("a.txt", b"Some notes on a field of study.", "not recognised"),
        ("a.csv", b"Key,Name\nk,One\n", "--column FIELD=COLUMN. Its columns are: Key, Name"),
        ("a.bib", b"Some notes on a field of study.", "no record"),
        ("a.gz", b"not packed at all", "cannot be unpacked"),
        ("a.parquet", b"PAR1 and no more", "not whole Parquet"),
        ("a.json", b"[" * 100_000, "not valid JSON"),
    ],
)
def test_a_file_that_cannot_be_read_says_why(tmp_path, name, content, cause):
    with pytest.raises(P2VError, match=cause):
        read(tmp_path / name, content)


def test_standard_input_with_a_named_column(tmp_path):
    words = ["train", "-", "--state", tmp_path, "--column", "title=Name", "--threads", "1"]
    subprocess.run([P2V_COMMAND, *words], input=gzip.compress(b"id;Name\na;One\n"), check=True)
    assert P2V(tmp_path).paper("a")["title"] == "One"
