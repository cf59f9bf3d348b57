"""What DSpace, arXiv and OJS do, by their source, that the protocol does not lead one to expect."""

import datetime
import json
import random

import pytest

from tests.formats.oai_server import DAYS, SECONDS, OaiServer, Record, dublin_core
from tests.formats.test_oai import PREPRINT, Harvest

START, HOUR = datetime.datetime(2021, 6, 1), datetime.timedelta(hours=1)
RAW = r"""<arXivRaw xmlns="http://arxiv.org/OAI/arXivRaw/"><id>hep-th/9901001</id>
<submitter>Somebody Else</submitter>
<version version="v1"><date>Thu, 31 Dec 1998 23:01:02 GMT</date><size>9kb</size></version>
<version version="v2"><date>Mon, 10 May 2004 04:05:06 GMT</date><size>9kb</size></version>
<title>Strings
  on $T^2$</title><authors>Alpha C. B\"{e}ta, Jr. (1 and 2), G. van Delta (2), and
  Zeta ((1) Here, There, (2) Nowhere)</authors><categories>hep-th gr-qc</categories>
<journal-ref>J. Str. 1 (1999) 2</journal-ref><doi>10.1/str</doi><abstract>They wind.</abstract>
</arXivRaw>"""


def stamp(hours):
    return f"{(START + hours * HOUR).isoformat()}Z"


def changed_at(hours):
    return Record(f"oai:example.org:{hours}", stamp(hours), dublin_core(title=f"On {hours}"))


def event_from(record, folder, prefixes=("oai_dc",)):
    with OaiServer([record], prefixes=prefixes) as server:
        (harvest := Harvest(server.url, folder)).catch_up()
    return harvest.events[0], server.pages_asked[0]["metadataPrefix"]


@pytest.mark.parametrize("granularity", [SECONDS, DAYS])
@pytest.mark.parametrize(("index_hours", "round_hours"), [(24, 12), (24, 24), (240, 70)])
def test_no_record_is_lost_or_repeated_however_late_the_index(
    tmp_path, granularity, index_hours, round_hours
):
    end = 3 * index_hours + round_hours
    changes = sorted(random.Random(0).sample(range(3 * index_hours), 25))
    with OaiServer([], granularity) as server:
        harvest, taken = Harvest(server.url, tmp_path), []
        for now in range(2, end + 2, round_hours):
            indexed = now - now % index_hours
            server.now = stamp(now)
            server.records = [changed_at(hours) for hours in changes if hours < indexed]
            taken.extend(harvest.taken())
    assert taken == [changed_at(hours).identifier for hours in changes]


def test_a_record_may_be_indexed_after_a_newer_one_or_one_dated_in_the_future(tmp_path):
    with OaiServer([changed_at(20), changed_at(99_999)]) as server:
        server.now, harvest = stamp(24), Harvest(server.url, tmp_path)
        harvest.taken()
        server.records.append(late := changed_at(1))
        assert late.identifier in harvest.taken()
        server.now = stamp(999)
        harvest.taken()
        server.records.append(late := changed_at(21))
        assert late.identifier in harvest.taken()


def test_rounds_advance_although_identify_is_cached(tmp_path):
    with OaiServer([]) as server:
        server.identified_at, harvest = stamp(0), Harvest(server.url, tmp_path)
        for day in range(10):
            server.now = stamp(24 * day + 1)
            server.records.append(changed_at(24 * day))
            taken = harvest.taken()
            assert taken == [server.records[-1].identifier]
        assert server.pages_asked[-1]["from"] == stamp(24 * 6 + 1)
        assert len(json.loads(harvest.progress.read_text())["repeats"]) == 3


def test_the_progress_of_release_0_1_is_continued(tmp_path):
    with OaiServer([changed_at(-999), changed_at(-20)]) as server:
        harvest = Harvest(server.url, tmp_path)
        saved = {"version": 1, "last_round": "2021-06-01", "last_round_at": stamp(0)}
        harvest.progress.write_text(json.dumps(saved | {"filter": harvest.service.filter}))
        assert harvest.taken() == ["oai:example.org:-20"]


def test_a_revised_preprint_has_its_first_versions_date(tmp_path):
    record = Record("oai:arXiv.org:hep-th/9901001", metadata=RAW)
    event, prefix = event_from(record, tmp_path, ("oai_dc", "arXiv", "arXivOld", "arXivRaw"))
    assert (prefix, event["published"]) == ("arXivRaw", "1998-12-31")
    names = [author["name"] for author in event["authors"]]
    assert names == ["Alpha C. Bëta Jr.", "G. van Delta", "Zeta"]
    assert (event["title"], event["abstract"]) == ("Strings on $T^2$", "They wind.")
    assert (event["keywords"], event["aliases"]) == (["hep-th", "gr-qc"], ["10.1/str"])


@pytest.mark.parametrize(
    ("id", "created", "published"),
    [
        ("hep-th/9901001", "2004-05-10", "1999-01"),
        ("1706.03762", "2023-08-02", "2017-06"),
        ("1706.03762", "2017-05-31", "2017-05-31"),
    ],
)
def test_without_the_versions_a_later_date_yields_to_the_id(tmp_path, id, created, published):
    record = Record(f"oai:arXiv.org:{id}", metadata=PREPRINT.replace("1999-01-01", created))
    assert event_from(record, tmp_path, ["arXiv"])[0]["published"] == published


def test_arxiv_is_asked_once_in_three_seconds_also_on_resuming(tmp_path):
    records = [Record(f"oai:arXiv.org:1706.{n:05}", metadata=RAW) for n in range(45)]
    with OaiServer(records, prefixes=["arXivRaw"]) as server:
        server.faults = {3: (503, "", {"Retry-After": "3600"})}
        first, second = Harvest(server.url, tmp_path), Harvest(server.url, tmp_path)
        first.stop.on_wait = lambda: first.stop.waits[-1] > 3 and first.stop.set()
        first.follow(60)
        second.catch_up()
    assert first.stop.waits == [3, 3, 3, 3600] and second.stop.waits == [3, 3]


@pytest.mark.parametrize(
    ("source", "venue"),
    [
        ("Journal of Walls; Vol. 3 No. 2 (2020): Moss; and more; 11-19", "Journal of Walls"),
        ("Journal of Walls; ; e17", "Journal of Walls"),
        ("Muros; Núm. 4 (2019)", "Muros"),
        ("Muros; ", "Muros"),
    ],
)
def test_the_articles_of_an_ojs_journal_share_its_name_as_their_venue(tmp_path, source, venue):
    metadata = dublin_core(title="Moss", source=["1234-5678", source, "10.1/walls.v3i2"])
    record = Record("oai:ojs.example.org:article/7", metadata=metadata)
    assert event_from(record, tmp_path)[0]["venue"] == venue
