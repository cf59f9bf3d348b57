"""Debezium's change events and tombstones. tests/services/test_debezium.py runs the real one."""

import json
from pathlib import Path

import pytest

from p2v_stream.events.schema import InvalidEvent
from p2v_stream.formats.tables.change_values import UNAVAILABLE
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
    "authors": [
        {"name": "Beta Alpha", "family": "Alpha", "given": "Beta"},
        {"name": "Gamma Delta", "family": "Delta", "given": "Gamma"},
    ],
    "published": "2019-09-06",
    "metadata": {"shelf": "B4"},
}
GONE = {"id": "7", "deleted": True}
NO_LINK = {"citing": "a", "cited": "b", "deleted": True}
with_and_without = pytest.mark.parametrize("with_schema", [False, True])


SAVED = Path(__file__).with_name("debezium")
LINK = {"id": 7, "citing": 1, "cited": 2}
FROM_DEBEZIUM = ["__debezium.context.connectorName"]


def event(value, key=None, columns=None, of_citations=False, headers=(), reader=None):
    sent = (json.dumps(part).encode() if type(part) is dict else part for part in (key, value))
    found = (reader or MessageReader(columns or {})).event_in(*sent, of_citations, headers=headers)
    return found and found.model_dump(exclude_none=True)


def typed(row, **schemas):
    """A bare row with its schema."""
    return {"schema": {"fields": [{"field": n} | schemas.get(n, {}) for n in row]}, "payload": row}


def decimal(scale):
    return {"name": "org.apache.kafka.connect.data.Decimal", "parameters": {"scale": str(scale)}}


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


def test_a_null_in_json_deletes_only_under_a_rows_key():
    assert event(b"null", {"id": 7}) == GONE
    with pytest.raises(InvalidEvent, match="JSON object"):
        event(b"null", b"7")


def test_a_deletion_never_takes_another_number_for_a_papers_id():
    with pytest.raises(InvalidEvent, match="ends of its link"):
        event(change("d", before={"id": 7}), of_citations=True)
    assert event(None, key(pmid=7)) == GONE | {"id": "pmid:7"}
    assert event(None, b"7", of_citations=True) is None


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
    for before in ({"id": 7}, {"id": 7, "handle": None}):
        with pytest.raises(InvalidEvent, match="REPLICA IDENTITY FULL"):
            event(change("d", before=before), columns=columns)


@pytest.mark.parametrize(
    ("column", "value", "with_schema", "date"),
    [
        ("published", 2019, True, "1975-07-13"),
        ("published", "2019", False, "2019"),
        ("published", "1975-07-13Z", False, "1975-07-13"),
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
        *(
            (change("c", {"id": 1, "published": n}), {}, "isostring.*--column year=published")
            for n in (2019, 1665, 0, 201909, 1567728000, 10**40)
        ),
        *(
            (change("c", {"id": 1} | row), {}, "decimal.handling.mode=string")
            for row in (
                *({"id": text} for text in ("MDk=", "AQ==", "AYag", "O5rKAA==")),
                *({"year": "B+M="}, {"refs": ["Ag=="]}, {"metadata.price": "A+c="}),
            )
        ),
        ({"schema": {"fields": [1]}, "payload": {"id": 1, "published": 5}}, {}, "wrong form"),
        ({"schema": {}, "payload": [1]}, {}, "not a change"),
    ],
)
def test_what_cannot_be_applied_says_why(value, columns, cause):
    with pytest.raises(InvalidEvent, match=cause):
        event(value, columns=columns)


@pytest.mark.parametrize("id", ["W123", "A001", "DOC1", "beta", "Moss", "a/12", "10.1/abc"])
def test_an_id_that_people_made_is_not_taken_for_base64(id):
    assert event(change("c", {"id": id}))["id"] == id


def test_a_numeric_is_decoded_by_its_schema():
    row = {"id": "MDk=", "refs": ["Ag==", "AYag"], "year": {"scale": 0, "value": "B+M="}}
    schemas = {"id": decimal(0), "refs": {"items": decimal(0)}, "metadata.fee": decimal(2)}
    paper = event(typed(row | {"metadata.fee": "/Bk="}, **schemas))
    assert (paper["id"], paper["references"]) == ("12345", ["2", "100000"])
    assert (paper["published"], paper["metadata"]) == ("2019", {"fee": -9.99})
    assert event(None, typed({"id": "MDk="}, **schemas)) == GONE | {"id": "12345"}
    [saved] = read(SAVED / "debezium-numeric.jsonl")
    assert (saved["id"], saved["published"]) == ("12345", "2019")


def test_a_number_that_its_schema_does_not_call_a_date_is_only_ever_a_year():
    assert event(typed({"id": 1, "date": 2019}))["published"] == "2019"
    assert "published" not in event(typed({"id": 1, "date": 18145}))
    sent = change("c", {"id": 1, "published": 2019})
    assert event(sent, columns={"year": "published"})["published"] == "2019"


@pytest.mark.parametrize(
    "placeholder",
    [
        UNAVAILABLE,
        [UNAVAILABLE],
        list(UNAVAILABLE.encode()),
        ["b68a35a7-17ad-35b3-af2a-ae46edb4545a"],
        "X19kZWJleml1bV91bmF2YWlsYWJsZV92YWx1ZQ==",
        f'{{"{UNAVAILABLE}":"{UNAVAILABLE}"}}',
    ],
    ids=["text", "text[]", "int[]", "uuid[]", "bytea", "hstore"],
)
def test_an_unchanged_long_value_of_any_type_stays(placeholder, tmp_path):
    row = ROW | dict.fromkeys(["summary", "refs", "metadata.shelf"], placeholder)
    insert = change("c", ROW)
    assert held(insert, change("u", row)) == held(insert, row) == held(insert)
    saved = read(write_jsonl(tmp_path / "a.jsonl", [insert, row]), whole=True)
    assert contents(library_of(saved)) == held(insert)


def test_saved_references_outlast_an_update_beside_them():
    papers, links = contents(library_of(read(SAVED / "debezium-toast-int-array.jsonl")))
    assert links == {("1", "2"), ("1", "3")} and papers["1"]["title"].endswith("one")


def test_a_long_value_that_a_change_of_key_loses_is_reported(caplog):
    reader, row = MessageReader({}), ROW | {"summary": UNAVAILABLE}
    for value, headers in (
        (change("u", row), ()),
        (change("c", row), ()),
        (row, ["__debezium.oldkey"]),
    ):
        assert event(value, headers=headers, reader=reader)["title"] == "Moss on walls"
    reader.report()
    assert "summary, in 2 records" in caplog.text and "REPLICA IDENTITY FULL" in caplog.text


@pytest.mark.parametrize(
    "wrap", [lambda row: change("d", before=row), lambda row: row | {"__deleted": "true"}]
)
@pytest.mark.parametrize(
    ("row", "key", "columns"),
    [
        (LINK | {"citing": 0, "cited": 0}, {"id": 7}, {}),
        (LINK | {"citing": "", "cited": ""}, {"id": 7}, {}),
        (LINK | {"citing": 0, "cited": 0}, {"citing": 0, "cited": 0}, {}),
        ({"citing": 1, "place": 3, "cited": 0}, {"citing": 1, "place": 3}, {}),
        ({"citing": 1, "place": 3, "cited": 0}, None, {}),
        ({"serial": 7, "id": 0, "title": "", "status": "new"}, {"serial": 7}, {}),
        ({"serial": 7, "id": "0", "title": ""}, None, {}),
        ({"id": 7, "number": 0}, {"id": 7}, {"id": "number"}),
        ({"id": 7, "number": 0}, {"number": 0}, {"id": "number"}),
    ],
)
def test_a_delete_never_takes_a_filler_for_an_id(wrap, row, key, columns):
    with pytest.raises(InvalidEvent, match="REPLICA IDENTITY FULL"):
        event(wrap(row), key, columns)


def test_a_columns_default_is_a_filler_too():
    with pytest.raises(InvalidEvent, match="REPLICA IDENTITY FULL"):
        event(typed({"serial": 7, "id": "none", "__deleted": "true"}, id={"default": "none"}))


def test_a_saved_delete_without_its_ends_is_set_aside():
    link, refusal = read(SAVED / "debezium-delete-not-null.jsonl")
    assert link == {"citing": "1", "cited": "2"} and "REPLICA IDENTITY FULL" in refusal


def test_a_true_id_of_0_is_deleted():
    zero = GONE | {"id": "0"}
    assert event(change("d", before={"id": 0, "title": ""}), {"id": 0}) == zero
    assert event(change("d", before={"id": 0, "title": "Moss"})) == zero
    link = event(change("d", before=LINK | {"cited": 0}), {"id": 7})
    assert link == {"citing": "1", "cited": "0", "deleted": True}


@pytest.mark.parametrize(
    ("row", "columns", "of_citations"),
    [(LINK, {}, True), ({"id": 7, "handle": "h-1"}, {"id": "handle"}, False)],
)
def test_a_tombstone_that_names_nothing_is_refused_unless_its_delete_came(
    row, columns, of_citations
):
    sent = {"key": {"id": 7}, "of_citations": of_citations, "reader": MessageReader(columns)}
    assert event(change("d", before=row), **sent)["deleted"]
    assert event(None, **sent) is None
    with pytest.raises(InvalidEvent, match=r"message\.key\.columns"):
        event(None, **sent)


def test_an_update_of_a_links_ends_never_leaves_the_old_link(tmp_path):
    changes = [change("c", LINK), change("u", LINK | {"cited": 3}, before=LINK)]
    with pytest.raises(InvalidEvent, match=r"message\.key\.columns"):
        event(changes[1], {"id": 7})
    saved = read(write_jsonl(tmp_path / "a.jsonl", changes))
    assert contents(library_of(saved))[1] == {("1", "3")}
    preprint = {"arxiv": "1706.03762", "doi": None}
    assert event(change("u", preprint | {"doi": "10.1/a"}, before=preprint))["id"] == "10.1/a"


@pytest.mark.parametrize(
    ("marks", "options"),
    [
        ({"__op": "u"}, {}),
        ({"__deleted": "false"}, {}),
        ({}, {"headers": FROM_DEBEZIUM}),
        ({}, {"key": {"id": 7}}),
        ({}, {"columns": {"abstract": "summary"}}),
    ],
)
def test_a_bare_row_is_read_as_a_row(marks, options):
    assert event(ROW | marks, **options) == event(change("u", ROW))


def test_a_bare_rows_delete_deletes_and_saved_rows_take_named_columns(tmp_path):
    assert (
        event({"id": 7, "title": "", "__deleted": "true"}) == event({"id": 7, "__op": "d"}) == GONE
    )
    file = write_jsonl(tmp_path / "a.jsonl", [{"id": 7, "name": "Moss", "__deleted": "false"}])
    assert read(file, columns={"title": "name"}) == [{"id": "7", "title": "Moss"}]


def test_an_event_with_a_key_in_json_stays_an_event():
    paper = event({"id": 7, "published": 2019, "references": [1]}, {"id": 7})
    assert paper["published"] == "2019" and "references_complete" not in paper


def test_saved_changes_are_read_from_a_file(tmp_path):
    changes = [change("c", ROW), change("u", ROW | {"refs": ["W3"]}, with_schema=True)]
    events = read(write_jsonl(tmp_path / "changes.jsonl", changes), whole=True)
    assert contents(library_of(events)) == held(*changes) == ({"7": PAPER}, {("7", "W3")})
