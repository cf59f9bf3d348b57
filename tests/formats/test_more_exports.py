"""EndNote, ERIC, Embase, Publish or Perish, Europe PMC, DataCite, and zipped or empty exports."""

import gzip
import io
from functools import partial
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import pytest

from p2v_stream import P2VError
from p2v_stream.formats.reading import Reading
from p2v_stream.library.library import Library
from tests.formats import samples
from tests.helpers import contents

read = partial(samples.read, whole=True)
FOLDER = Path(__file__).with_name("misread_exports")
EUROPE_PMC = {
    "id": "10.5555/ep.1",
    "aliases": ["99000007", "pmid:99000007"],
    "authors": ["Alder", "Birch"],
    "abstract": "Moss dust is measured.",
    "published": "2019",
    "venue": "Wall Med",
}
READINGS = {
    "embase.csv": [
        {
            "id": "10.5555/e.1",
            "aliases": ["99000001", "pmid:99000001", "embase:L600000001"],
            "authors": ["Alder", "Birch", "van der Berk"],
            "keywords": ["moss", "asthma", "dust"],
            "published": "2019-03-01",
            "venue": "Wall Medicine",
            "issue": "3",
            "pages": "12-19",
        }
    ],
    "embase-pmid-c5.ris": [{"id": "99000001", "aliases": ["pmid:99000001", "embase:L600000001"]}],
    "eric.nbib": [
        {
            "id": "10.5555/eric.1",
            "aliases": ["EJ0000001"],
            "authors": ["Alder", "Birch"],
            "keywords": ["Botany"],
            "venue": "Journal of School Gardens",
        }
    ],
    "endnote.enw": [
        {"id": "10.5555/enw.1", "authors": ["Alder", "Birch"], "venue": "Wall Ecology"},
        {"title": "A history of walls", "type": "book", "published": "2015"},
    ],
    "endnote.xml": [
        {"id": "10.5555/x.1", "title": "Growth of Bryum", "type": "article-journal"},
    ],
    "zipped-export.zip": [{"id": "10.5555/cws.2019.1", "title": "Counting Moss With Phones"}],
    "europe-pmc-page.json": [EUROPE_PMC],
    "europe-pmc-records.jsonl": [EUROPE_PMC],
    "datacite-page.json": [
        {"id": "10.5555/dc.1", "authors": ["Alder"], "abstract": "Counts of moss."},
        {"id": "10.5555/dc.2", "title": "Lichen survey data", "published": "2020"},
    ],
}
TAGGED = ["endnote.enw", "eric.nbib", "embase-pmid-c5.ris", "endnote.xml"]


def holds(events, readings):
    for event, expected in zip(events, readings, strict=True):
        event["authors"] = [one.get("family", one["name"]) for one in event.get("authors", [])]
        assert {field: event.get(field) for field in expected} == expected
    return True


def zipped(files):
    with ZipFile(packed := io.BytesIO(), "w", ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return packed.getvalue()


@pytest.mark.parametrize("name", READINGS)
def test_each_file_has_its_right_reading(name):
    assert holds(read(FOLDER / name), READINGS[name])


@pytest.mark.parametrize("name", TAGGED)
def test_a_file_reads_the_same_under_another_name_from_windows_and_twice_over(tmp_path, name):
    text, events = "\ufeff" + (FOLDER / name).read_text(), read(FOLDER / name)
    assert read(tmp_path / "f.txt", text.replace("\n", " \r\n")) == events
    assert read(tmp_path / "f.txt", text.replace("\n", "\n\n")) == events
    assert read(tmp_path / "f.txt", text + text) == events + events


def test_embase_and_pubmed_give_one_paper():
    for order in (1, -1):
        files = [FOLDER / f"embase-pmid-c5.{suffix}" for suffix in ("ris", "nbib")][::order]
        (library := Library(1)).apply(delta for delta, _ in Reading(files).deltas())
        assert [*contents(library)[0]] == ["99000001"]
        assert library.ids.find_paper("pmid:99000001") is not None


def test_records_of_eric_and_pubmed_may_share_a_file(tmp_path):
    eric, pubmed = ((FOLDER / name).read_text() for name in ("eric.nbib", "embase-pmid-c5.nbib"))
    pubmed, bare = pubmed.replace("DP ", "OWN - NLM\nDP "), "TI  - Moss\nDP  - 2001\n\n"
    events = read(tmp_path / "f", bare + bare + eric + pubmed + eric.replace("AID", "XX "))
    assert [event["id"] for event in events[2:]] == ["10.5555/eric.1", "99000001", "EJ0000001"]


def test_endnotes_two_forms_give_the_whole_record(tmp_path):
    tagged = (
        "%T Moss\n%0 Book Section\n%A Fern Works,\n%A van Elst, Piet\n%E Birch, Tom\n%B Walls\n"
        "%I Fern\n%C Northmoor\n%7 2\n%@ 978-0-00-000000-2\n%P 3-9\n%D 2019\n%8 Mar 4\n%G English\n"
        "%K moss\nstone walls\n%X One part.\n\n5% more.\n%M 7\n%W NLM\n%U https://example.org/1\n\n"
    )
    xml = (
        "<xml><records>\n <record><ref-type>5</ref-type><contributors><authors><author>Fern Works,"
        "</author><author>van Elst, Piet</author></authors><secondary-authors><author>Birch, Tom"
        "</author></secondary-authors></contributors><titles><title>\n  <style>Mo</style>\n  "
        "<style>ss</style></title><secondary-title>Walls</secondary-title></titles><publisher>Fern"
        "</publisher><pub-location>Northmoor</pub-location><edition>2</edition><isbn>"
        "978-0-00-000000-2</isbn><pages>3-9</pages><dates><year>2019</year><pub-dates><date>Mar 4"
        "</date></pub-dates></dates><language>eng</language><keywords><keyword>moss</keyword>"
        "<keyword>stone walls</keyword></keywords><abstract>One\x0bpart.&#xD;5% more.</abstract>"
        "<accession-num>7</accession-num><remote-database-provider>NLM</remote-database-provider>"
        "<urls><related-urls><url>https://example.org/1</url></related-urls></urls></record>"
        "</records></xml>"
    )
    assert (events := read(tmp_path / "f", tagged * 2)) == read(tmp_path / "f", xml) * 2
    expected = {"id": "7", "type": "chapter", "venue": "Walls", "published": "2019-03-04"}
    expected |= {"authors": ["Fern Works", "van Elst"], "keywords": ["moss", "stone walls"]}
    expected |= {"edition": "2", "publisher": "Fern", "abstract": "One part. 5% more."}
    assert holds(events[:1], [expected]) and events[0]["editors"][0]["family"] == "Birch"


def test_embase_may_give_each_field_a_row(tmp_path):
    record = (
        '"TITLE","Moss dust, and asthma"\n"AUTHOR NAMES","Alder N.R.","van der Berk J."\n'
        '"SOURCE TITLE","Wall Medicine"\n"PUBLICATION YEAR","2019"\n'
        '"AUTHOR KEYWORDS","moss","dust"\n"MEDLINE PMID","99000001"\n\n'
    )
    expected = {"id": "99000001", "title": "Moss dust, and asthma", "keywords": ["moss", "dust"]}
    expected |= {"authors": ["Alder", "van der Berk"], "venue": "Wall Medicine"}
    resaved = record.replace('","', ";").replace('"', "").replace("\n", ";;\r\n")
    for text in (record, resaved):
        assert holds(read(tmp_path / "f.csv", text * 2), [expected] * 2)


def test_publish_or_perish(tmp_path):
    table = (
        "Cites,Authors,Title,Year,Source,Publisher,ArticleURL,GSRank,QueryDate,Type,DOI,Volume,"
        "Issue,StartPage,EndPage,Abstract\n"
        '12,"NR Alder, T Birch, ...",Moss,2019,Wall Ecology,Fern,https://doi.org/10.5555/p.1,1,'
        "2024-01-02,HTML,,7,3,12,19,\n"
        "0,T Birch,Walls,0,,,https://example.org/?eid=2-s2.0-5&b=1,2,2024-01-02,BOOK,,0,0,0,0,\n"
    )
    first = {"id": "10.5555/p.1", "venue": "Wall Ecology", "pages": "12-19", "references": None}
    first |= {"authors": ["NR Alder", "T Birch"], "authors_truncated": True}
    second = {"id": "2-s2.0-5", "type": "book"} | dict.fromkeys(["published", "volume", "pages"])
    assert holds(read(tmp_path / "f.csv", table), [first, second])


def test_an_archive_is_read_as_a_folder_is(tmp_path):
    files = {name: (FOLDER / name).read_bytes() for name in ("eric.nbib", "endnote.enw")}
    files |= {"a/b.jsonl.gz": gzip.compress(b'{"id": "1"}\n{"id": ""}\n'), "paper.pdf": b"%PDF\0\0"}
    files |= {"__MACOSX/._eric.nbib": b"\0\0\0", "README.txt": "id\nx\n", "in.zip": zipped(files)}
    first, rejection, *rest = read(tmp_path / "f.ZIP", zipped(files))
    assert first == {"id": "1"} and rejection.startswith("b.jsonl.gz:2: ")
    assert rest == read(FOLDER / "endnote.enw") + read(FOLDER / "eric.nbib")
    assert read(tmp_path) == [first, rejection, *rest]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("f.txt", (FOLDER / "empty-export.txt").read_bytes(), "f.txt is empty"),
        ("f.csv", "\ufeff\r\n", "f.csv is empty"),
        ("f.zip", zipped({"a.ris": ""}), "f.zip/a.ris is empty"),
        ("f.zip", zipped({}), "no file of papers"),
        ("f.zip", zipped({"a.csv": "id\n1\n"})[:-30], "not a whole zip archive"),
        (
            "f.zip",
            zipped({"a.csv": "id\n1\n"}).replace(b"a.csv", b"b.csv", 1),
            "cannot be unpacked",
        ),
        ("f.xml", "<xml><records><record>é".encode("cp1252") + b"</record>", "not UTF-8"),
    ],
)
def test_an_empty_or_damaged_export_fails_with_the_cause(tmp_path, name, content, cause):
    with pytest.raises(P2VError, match=cause):
        read(tmp_path / name, content)


def test_a_file_of_events_may_be_empty(tmp_path):
    assert read(tmp_path / "f.jsonl", "") == []
