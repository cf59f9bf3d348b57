"""Debezium's change events and tombstones. tests/services/test_changes.py sends them by Kafka."""

import json

import pytest

from p2v_stream.events.schema import InvalidEvent
from p2v_stream.formats.change_events import UNAVAILABLE
from p2v_stream.streaming.ingest.messages import MessageReader
from tests.formats.changes import change, key
from tests.formats.samples import read
from tests.helpers import contents, library_of, write_jsonl

ROW = {
    "id": 7,
    "Article Title": "Moss on walls",
    "summary": "We count it.",
    "authors": "Alpha, Beta; Delta, Gamma",
    "published": 18145,
    "refs": ["W1", "W2"],
    "metadata.shelf": "B4",
    "reviewer_email": "someone@example.org",
}
PAPER = {
    "title": "Moss on walls",
    "abstract": "We count it.",
    "authors": [{"name": "Beta Alpha"}, {"name": "Gamma Delta"}],
    "published": "2019-09-06",
    "metadata": {"shelf": "B4"},
}
GONE = {"id": "7", "deleted": True}
NO_LINK = {"citing": "a", "cited": "b", "deleted": True}
with_and_without = pytest.mark.parametrize("with_schema", [False, True])


def event(value, key=None, columns=None, of_citations=False):
    sent = (json.dumps(part).encode() if type(part) is dict else part for part in (key, value))
    found = MessageReader(columns or {}).event_in(*sent, of_citations)
    return found and found.model_dump(exclude_none=True)


def held(*changes):
    return contents(library_of(map(event, changes)))


@with_and_without
def test_a_rows_insert_update_and_delete_are_the_papers(with_schema):
    insert = change("c", ROW, with_schema=with_schema)
    assert held(insert) == ({"7": PAPER}, {("7", "W1"), ("7", "W2")})
    assert held(change("r", ROW, with_schema=with_schema)) == held(insert)
    row = ROW | {"Article Title": "Moss", "summary": UNAVAILABLE, "refs": ["W2", "W3"]}
    update = change("u", row, with_schema=with_schema)
    assert held(insert, update) == ({"7": PAPER | {"title": "Moss"}}, {("7", "W2"), ("7", "W3")})
    for unknown in ([UNAVAILABLE], None):
        assert held(insert, change("u", ROW | {"refs": unknown})) == held(insert)
    assert not held(insert, change("u", ROW | {"refs": []}))[1]
    before = dict.fromkeys(ROW) | {"id": 7}
    assert event(change("d", before=before, with_schema=with_schema)) == GONE


def test_a_rows_metadata_keeps_its_types():
    metadata = {"shelf": "12", "copies": 2, "lists": ["a", "b"]}
    row = ROW | {f"metadata.{name}": value for name, value in metadata.items()}
    assert held(insert := change("c", row))[0]["7"]["metadata"] == metadata
    emptied = {"metadata.shelf": UNAVAILABLE, "metadata.copies": None, "metadata.lists": []}
    assert held(insert, change("u", row | emptied))[0]["7"]["metadata"] == {"shelf": "12"}
    as_json = change("c", {"id": 7, "metadata": json.dumps(metadata)})
    assert held(as_json)[0]["7"] == {"metadata": metadata}


@with_and_without
def test_rows_of_links_are_citations(with_schema):
    row = {"id": 1, "citing_id": "a", "cited_id": "b"}
    assert event(change("c", row, with_schema=with_schema)) == {"citing": "a", "cited": "b"}
    assert event(change("d", before=row, with_schema=with_schema)) == NO_LINK
    assert event(None, key(with_schema, citing="a", cited="b"), of_citations=True) == NO_LINK


@pytest.mark.parametrize(
    "sent", [b"7", b'"7"', key(id=7), key(True, id=7), {"schema": {}, "payload": 7}]
)
def test_a_tombstone_deletes_the_paper_of_its_key(sent):
    assert event(None, sent) == event({"schema": None, "payload": None}, sent) == GONE
    assert event(None, sent, of_citations=True) is None


def test_a_deletion_never_takes_another_number_for_a_papers_id():
    with pytest.raises(InvalidEvent, match="ends of its link"):
        event(change("d", before={"id": 7}), of_citations=True)
    assert event(None, key(pmid=7)) == GONE | {"id": "pmid:7"}
    assert event(None, b"7", {"id": "handle"}) is None


def test_written_references_that_were_left_out_stay():
    row = {"id": 7, "refs": ["W1"], "reference_texts": ["Beta A. Moss on walls. 2019."]}
    assert event(change("u", row))["references_complete"]
    assert "references_complete" not in event(change("u", row | {"reference_texts": UNAVAILABLE}))


def test_a_plain_key_is_an_id_in_any_spelling():
    assert event(None, b"1706.03760")["id"] == "1706.03760"
    assert event(None, b"doi:10.1/ABC")["id"] == "10.1/abc"


def test_a_tables_own_key_deletes_nothing_if_another_column_is_the_id():
    columns, row = {"id": "handle"}, ROW | {"handle": "h-1"}
    assert event(change("c", row), columns=columns)["id"] == "h-1"
    assert event(change("d", before=row), columns=columns) == GONE | {"id": "h-1"}
    assert event(None, key(id=7), columns) is None
    for before in ({"id": 7}, {"id": 7, "handle": None}):
        with pytest.raises(InvalidEvent, match="REPLICA IDENTITY FULL"):
            event(change("d", before=before), columns=columns)


@pytest.mark.parametrize(
    ("column", "value", "with_schema", "date"),
    [
        ("published", 2019, True, "1975-07-13"),
        ("published", 2019, False, "2019"),
        ("published", "18145", False, "2019-09-06"),
        ("published", 18145.0, False, "2019-09-06"),
        ("published", -400, False, "1968-11-27"),
        ("published", 1567728000000, False, "2019-09-06"),
        ("published", 1567728000000000, False, "2019-09-06"),
        ("published", 20190906, False, "2019-09-06"),
        ("published", "2019-09-06T10:00:00.000000Z", False, "2019-09-06"),
        ("created", 1567728000000000, True, "2019-09-06"),
        ("pubdate", 2019, True, "2019"),
    ],
)
def test_dates_are_read_in_the_units_that_they_are_sent_in(column, value, with_schema, date):
    sent = change("c", {"id": 1, column: value}, with_schema=with_schema)
    assert event(sent, columns={"published": column})["published"] == date


def test_a_row_that_is_sent_bare_with_its_schema_is_read():
    assert held(key(True, **ROW)) == held(change("c", ROW))
    assert event(key(True, id=7, __deleted="true")) == GONE


def test_what_was_an_event_still_is_and_a_logical_message_is_passed_over():
    assert event({"id": "a", "op": "d", "before": {"id": "b"}})["id"] == "a"
    assert event(change("m")) is None


@pytest.mark.parametrize(
    ("value", "columns", "cause"),
    [
        (None, {}, "no key"),
        (change("t"), {}, "truncated"),
        (change("u"), {}, "no row"),
        (change("c", {"colour": "red"}), {}, "Its columns are colour"),
        (change("c", ROW), {"title": "name"}, "no column 'name'"),
        ({"schema": {"fields": [1]}, "payload": {"id": 1, "published": 5}}, {}, "wrong form"),
        ({"schema": {}, "payload": [1]}, {}, "not a change"),
    ],
)
def test_what_cannot_be_applied_says_why(value, columns, cause):
    with pytest.raises(InvalidEvent, match=cause):
        event(value, columns=columns)


def test_saved_changes_are_read_from_a_file(tmp_path):
    changes = [change("c", ROW), change("u", ROW | {"refs": ["W3"]}, with_schema=True)]
    events = read(write_jsonl(tmp_path / "changes.jsonl", changes))
    assert contents(library_of(events)) == held(*changes) == ({"7": PAPER}, {("7", "W3")})
