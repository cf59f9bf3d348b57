"""An optional field that cannot be read costs only that field, in every format, and is counted."""

import json
import logging
import pickle

import pandas
import pytest

from p2v_stream import P2V
from p2v_stream.events.omissions import MOST_NAMES, Omissions
from p2v_stream.events.schema import Citation, InvalidEvent, Paper, to_event
from p2v_stream.formats.reading import Reading
from p2v_stream.formats.recognition import Findings
from p2v_stream.streaming.ingest.messages import MessageReader
from tests.formats.changes import change
from tests.helpers import contents, library_of, p2v, write_jsonl

WHOLE = {"id": "a", "title": "Moss", "abstract": "On walls.", "published": "2019", "venue": "Bryo"}
WHOLE |= {"authors": ["Alpha Beta"], "references": ["b"], "keywords": ["moss"], "volume": "3"}
CROSSREF = {"DOI": "10.1/a", "title": ["Moss"], "issued": {"date-parts": [["in press"]]}}
S2 = {"paperId": "a", "title": "Moss", "authors": 5}
# The text of a file that holds the paper "Moss", and the fields that it loses.
FILES = {
    "event.jsonl": ({"id": "a", "title": "Moss", "published": "in press"}, "published"),
    "event.json": ([{"id": "a", "title": "Moss", "authors": "A; B"}], "authors"),
    "words.csv": ("id,title,published\na,Moss,in press", "published"),
    "year.csv": ("Title;Year\nMoss;forthcoming", "published"),
    "day.csv": ("id,title,published\na,Moss,2019-02-30", "published"),
    "flag.csv": ("id,title,references complete\na,Moss,perhaps", "references_complete"),
    "lists.csv": ("id,title,refs,aliases\na,Moss,1.23E+11,1.23E+11", "references aliases"),
    "own.csv": (f"id,title,metadata.body\na,Moss,{'word ' * 500}", "metadata"),
    "a.bib": ("@article{k, title={Moss}, year={in press}}", "published"),
    "a.ris": ("TY  - JOUR\nTI  - Moss\nPY  - in press\nER  - ", "published"),
    "a.nbib": ("PMID- 7\nTI  - Moss\nDP  - in press\n", "published"),
    "wos.txt": ("PT J\nTI Moss\nPY in press\nUT WOS:1\nER\n", "published"),
    "aminer.txt": ("#*Moss\n#tin press\n#index1\n", "published"),
    "pubmed.xml": (
        "<PubmedArticleSet><PubmedArticle><MedlineCitation><PMID>7</PMID><Article><Journal>"
        "<JournalIssue><PubDate><MedlineDate>in press</MedlineDate></PubDate></JournalIssue>"
        "</Journal><ArticleTitle>Moss</ArticleTitle></Article></MedlineCitation></PubmedArticle>"
        "</PubmedArticleSet>",
        "published",
    ),
    "csl.json": (
        [{"id": "a", "type": "book", "title": "Moss", "issued": {"literal": "in press"}}],
        "published",
    ),
    "crossref.jsonl": (CROSSREF | {"author": "Beta"}, "issued author"),
    "crossref.json": ({"message-type": "work", "message": CROSSREF}, "issued"),
    "openalex.jsonl": (
        {"biblio": "3(1)", "id": "W1", "title": "Moss", "publication_date": "in press"},
        "biblio published",
    ),
    "s2.jsonl": (S2, "authors"),
    "s2.json": ({"data": [{"citedPaper": S2}]}, "authors"),
    "arxiv.jsonl": (
        {"id": "1706.03762", "title": "Moss", "versions": [{"created": "soon"}]},
        "versions",
    ),
    "aminer.jsonl": (
        {"id": 1, "title": "Moss", "n_citation": 0, "fos": [], "authors": [7]},
        "authors",
    ),
    "changes.jsonl": (change("c", {"id": 1, "title": "Moss", "date": "2019-13"}), "published"),
}


@pytest.mark.parametrize("name", FILES)
def test_every_format_keeps_the_paper_and_names_what_it_lost(tmp_path, caplog, name):
    content, lost = FILES[name]
    (file := tmp_path / name).write_text(content if type(content) is str else json.dumps(content))
    [entry] = reading = Reading(file)
    assert (entry.event.title, entry.event.published) == ("Moss", None)
    assert to_event(json.loads(entry.line)) == entry.event  # as `p2v publish` sends it
    assert reading.omissions.dropped == dict.fromkeys(lost.split(), 1)
    assert all(
        f"field {field}, in 1 record. The first is {file}" in caplog.text for field in lost.split()
    )


@pytest.mark.parametrize("field", sorted(Paper.model_fields.keys() - {"id"}))
def test_any_optional_field_of_a_paper_costs_only_itself(field):
    omissions = Omissions()
    without = {name: value for name, value in WHOLE.items() if name != field}
    assert to_event(WHOLE | {field: [[{}]]}, omissions) == to_event(without)
    assert omissions.dropped == {field: 1} and not omissions.unknown


def test_a_citation_outlives_its_sentence():
    assert to_event({"citing": "a", "cited": "b", "context": {}}) == Citation(citing="a", cited="b")


def test_a_bad_item_costs_only_itself():
    bad = {
        "references": [{}, "b"],
        "authors": [{"name": []}, "Alpha Beta"],
        "keywords": ["moss", 1],
    }
    assert to_event(WHOLE | bad) == to_event(WHOLE)


@pytest.mark.parametrize("references", ["b", [{}], ["c", {}]])
def test_what_was_dropped_from_a_correction_keeps_its_stored_value(references):
    bad = {"published": "in press", "authors": [[]], "title": [], "references": references}
    papers, links = contents(library_of([WHOLE, {"id": "a", "references_complete": True} | bad]))
    assert papers == contents(library_of([WHOLE]))[0] and ("a", "b") in links


@pytest.mark.parametrize(
    "record",
    [
        {"id": [], "title": "Moss"},
        {"id": "a", "deleted": "perhaps", "title": "Moss"},
        {"id": "a", "merged_into": ["b"]},
        {"id": "a", "deleted": True, "source_record": {}},
    ],
)
def test_what_says_which_paper_or_what_to_do_is_never_dropped(record):
    with pytest.raises(InvalidEvent):
        to_event(record)


def test_a_rows_spoilt_id_or_deletion_is_not_dropped_either():
    rows = pandas.DataFrame({"id": ["1.23E+11", "a"], "title": "Moss", "deleted": ["", "perhaps"]})
    list(reading := Reading(rows))
    assert (reading.events, reading.rejected) == (0, 2)


def test_the_report_counts_fields_and_keys_in_a_few_lines(tmp_path, caplog):
    odd = {"published": "in press", "year": 2019, "authors": [{"name": "A", "orcid": "1"}]}
    papers = [{"id": n, "title": "Moss", "deleted": False, "notes": None} | odd for n in range(50)]
    others = [{"id": "a", "refs": [1], "abstarct": "x"}, {"citing": 1, "cited": 2, "weight": 3}]
    file = write_jsonl(
        tmp_path / "a.jsonl", [*papers, *others, {"id": 3, "deleted": True, "title": "x"}]
    )
    library = P2V(tmp_path / "state", threads=1, effort=0.01)
    assert library.train(file) == {"events": 53, "rejected": 0}
    unknown = {"year": 50, "authors.orcid": 50, "refs": 1, "abstarct": 1, "weight": 1}
    assert library.summary()["unknown_keys"] == unknown
    assert library.summary()["dropped_fields"] == {"published": 50}
    dropped, keys = [r.message for r in caplog.records if r.levelno == logging.WARNING]
    assert "published, in 50 records" in dropped and "a.jsonl:1: 'in press'" in dropped
    assert "year (50 records)" in keys and "abstarct (1 record)" in keys


def test_a_feed_of_ever_new_keys_makes_no_endless_report():
    omissions = Omissions()
    for number in range(500):
        to_event({"id": "a", f"\x1b[2J{number}{'x' * 500}": 1}, omissions)
    assert len(omissions.unknown) == MOST_NAMES + 1 and omissions.unknown.total() == 500
    assert all(name.isprintable() and len(name) < 120 for name in omissions.unknown)


def test_the_counts_of_a_clusters_tasks_add_up(caplog):
    total = Findings()
    for date in "soon", "later":
        to_event({"id": "a", "published": date, "year": 1}, (task := Findings()).omissions)
        total.add(pickle.loads(pickle.dumps(task)))
    total.omissions.log()
    assert "2 records. The first is 'soon'" in caplog.text and "year (2 records)" in caplog.text


def test_ingest_logs_a_new_name_at_once_and_the_counts_at_the_end(caplog):
    reader = MessageReader({})
    for _ in range(20):
        for value in {"id": "a", "published": "soon", "year": 1}, change("c", {"id": 1, "fee": 5}):
            assert not reader.event_in(None, json.dumps(value).encode(), False).metadata
        reader.report()
    dropped, unknown, unread = caplog.messages
    assert "published" in dropped and "year" in unknown and "--column metadata=fee" in unread
    reader.report(is_last=True)
    assert "published, in 20 records" in caplog.messages[3] and len(caplog.messages) == 5


def test_a_draft_is_answered_without_its_bad_field(tmp_path, caplog):
    p2v("train", write_jsonl(tmp_path / "a.jsonl", [WHOLE]), "--state", state := tmp_path / "state")
    draft = {"title": "Moss", "published": "in press", "abstarct": "x"}
    assert [result["id"] for result in P2V(state).recommend(draft)] == ["a"]
    assert "field published" in caplog.text and "abstarct" in caplog.text
