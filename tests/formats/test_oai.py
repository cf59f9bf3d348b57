import datetime
from email.utils import format_datetime

import pytest

from p2v_stream import P2V, P2VError
from p2v_stream.harvest.harvester import Harvester
from p2v_stream.harvest.oai import OaiRepository
from p2v_stream.state.folder import StateFolder
from tests.formats.oai_server import OaiServer, Record, dublin_core
from tests.formats.samples import read
from tests.formats.test_harvest import Clock
from tests.helpers import contents, library_of, p2v
from tests.manual import ROOT, commands
from tests.services.deployment import Service

ALL = [f"oai:example.org:{n}" for n in range(25)]
LATER = "2021-06-02T08:00:00Z"
ARTICLE = dublin_core(
    title=["Moss on\n  old <i>walls</i>", "Mousse sur les vieux murs"],
    creator=["Alpha, Beta C.", "Gamma Delta"],
    subject=["Moss; walls", "Lichens, crustose"],
    description=["12 pages", "We count the moss that grows on\x0b walls."],
    date=["2020-02-03T10:00:00Z", "2019-09-06", "info:eu-repo/date/embargoEnd/2022-01-01"],
    source=["1234-5678", "Journal of Walls"],
    identifier=["https://example.org/7", "https://doi.org/10.1/MOSS"],
    relation="https://doi.org/10.1/another",
)
PREPRINT = """<arXiv xmlns="http://arxiv.org/OAI/arXiv/"><id>hep-th/9901001</id>
<created>1999-01-01</created><updated>1999-05-10</updated><authors>
<author><keyname>Beta</keyname><forenames>Alpha C.</forenames><suffix>Jr</suffix>
<affiliation>Nowhere</affiliation></author><author><keyname>A Collaboration</keyname></author>
</authors><title>Strings
  on $T^2$</title><categories>hep-th gr-qc</categories><journal-ref>J. Str. 1 (1999) 2</journal-ref>
<doi>10.1/str</doi><abstract>  If a &lt; b, they wind.
</abstract></arXiv>"""


class Harvest(Harvester):
    def __init__(self, url, folder, set_spec=None, prefix=None, since=None):
        self.events, clock = [], Clock()
        service = OaiRepository(url, set_spec, prefix, since, clock)
        super().__init__(service, folder / "progress.json", self._note, 2, clock)

    def _note(self, records):
        self.events += read(records, format="events")

    def taken(self):
        """The ids of one more round."""
        self.events = []
        self.catch_up()
        return [event["id"] for event in self.events]


@pytest.fixture
def server():
    with OaiServer([Record(id, metadata=dublin_core(title=f"On {id}")) for id in ALL]) as running:
        yield running


def test_the_manuals_command_fills_a_library_and_follows_its_deletions(server, tmp_path):
    server.records[7] = Record(ALL[7], metadata=ARTICLE, set="physics:gravity")
    server.records[8].set = "physics"
    [words] = (w for w in commands(ROOT / "docs/feeds.md") if w[:2] == ["harvest", "oai"])
    words[2], words[words.index("library")] = server.url, tmp_path
    p2v(*words, "--once", "--effort", 0.01)
    assert P2V(tmp_path).vectors().ids == ["10.1/moss", ALL[8]]
    server.records[7] = Record(ALL[7], LATER, set="physics")
    assert "Delivered 1 records" in p2v(*words, "--once").stderr
    assert P2V(tmp_path).vectors().ids == [ALL[8]]


def test_a_paper_stays_while_another_record_holds_it(server, tmp_path):
    server.records[:] = [Record(ALL[n], metadata=ARTICLE) for n in (7, 8)]
    library, service = (
        P2V(tmp_path / "state", threads=1),
        OaiRepository(server.url, None, None, None, Clock()),
    )
    harvester = Harvester(service, tmp_path / "progress.json", library.train, 2, Clock())
    harvester.catch_up()
    for at, n_papers in enumerate([1, 0]):
        server.records[at] = Record(ALL[7 + at], LATER)
        harvester.catch_up()
        assert library.stats()["papers"] == n_papers


def test_dublin_core_is_read(server, tmp_path):
    server.records[:] = [Record(ALL[7], metadata=ARTICLE)]
    (harvest := Harvest(server.url, tmp_path)).catch_up()
    library = library_of(harvest.events)
    assert library.record(library.ids.find(ALL[7])) == {
        "id": "10.1/moss",
        "title": "Moss on old walls",
        "abstract": "We count the moss that grows on walls.",
        "authors": [{"name": "Beta C. Alpha"}, {"name": "Gamma Delta"}],
        "published": "2019-09-06",
        "venue": "Journal of Walls",
        "keywords": ["Moss", "walls", "Lichens, crustose"],
        "references": [],
        "aliases": [ALL[7]],
    }


def test_a_character_that_xml_forbids_costs_no_record(server, tmp_path):
    title = dublin_core(title="TITLE").replace("TITLE", "A&#11;b&#xFFFF;c\uffffd \udce9 &#233;")
    server.records[3].metadata, harvest = title, Harvest(server.url, tmp_path)
    assert harvest.taken() == ALL and harvest.events[3]["title"] == "A b c d \ufffd é"


def test_a_busy_library_or_a_bad_record_does_not_end_a_harvest(server, tmp_path):
    server.records[:] = [Record("", metadata=ARTICLE)]
    words = "harvest", "oai", server.url, "--state", tmp_path
    with StateFolder(tmp_path).lock():
        following = Service(words, None, tmp_path / "log")
        try:
            following.says("Another process is writing.*\n.*Asking again")
        finally:
            following.stop()
    assert "Set aside" in p2v(*words, "--once").stderr and [*tmp_path.glob("harvest-*.json")]


def test_arxivs_own_format_is_taken_where_it_is_offered(server, tmp_path):
    server.prefixes = "oai_dc", "arXiv"
    gone = Record("oai:arXiv.org:1706.03762")
    server.records[:] = [Record("oai:arXiv.org:hep-th/9901001", metadata=PREPRINT), gone]
    (harvest := Harvest(server.url, tmp_path)).catch_up()
    assert server.pages_asked == [{"verb": "ListRecords", "metadataPrefix": "arXiv"}]
    library = library_of([{"id": "1706.03762"}, *harvest.events])
    assert library.ids.n_papers == 1
    assert library.record(library.ids.find("10.1/str")) == {
        "id": "hep-th/9901001",
        "title": "Strings on $T^2$",
        "abstract": "If a < b, they wind.",
        "authors": [{"name": "Alpha C. Beta Jr"}, {"name": "A Collaboration"}],
        "published": "1999-01-01",
        "venue": "J. Str. 1 (1999) 2",
        "keywords": ["hep-th", "gr-qc"],
        "references": [],
        "aliases": ["10.1/str"],
    }


def test_a_record_is_one_paper_as_it_gains_a_doi_goes_and_returns(server, tmp_path):
    harvest, events, held = Harvest(server.url, tmp_path), [], []
    for metadata in (None, dublin_core(title="Moss on old walls"), ARTICLE, None, ARTICLE):
        server.records[:] = [Record(ALL[7], LATER, metadata)]
        harvest.taken()
        held.append([*contents(library_of(events := events + harvest.events))[0]])
    assert held == [[], [ALL[7]], ["10.1/moss"], [], ["10.1/moss"]]


def test_the_first_round_can_begin_at_a_day(server, tmp_path):
    server.records[3].datestamp = "2021-01-01T00:00:00Z"
    assert Harvest(server.url, tmp_path, since=datetime.date(2021, 1, 1)).taken() == [ALL[3]]


def test_an_address_from_a_browser_works(server, tmp_path):
    server.records[3].set = "physics:gravity"
    url = f"{server.url}?verb=ListRecords&metadataPrefix=oai_dc&set=physics:gravity"
    assert Harvest(url, tmp_path).taken() == [ALL[3]]


def test_it_resumes_by_its_token_or_starts_again_once_that_has_expired(server, tmp_path):
    def stopped_early():
        harvest.progress.unlink(missing_ok=True)
        server.faults = {len(server.pages_asked) + 3: (503, "", {"Retry-After": "3600"})}
        with pytest.raises(P2VError, match="answered 503"):
            harvest.taken()
        assert len(harvest.events) == 20
        return Harvest(server.url, tmp_path)

    harvest = Harvest(server.url, tmp_path)
    assert stopped_early().taken() == ALL[20:]
    resumed = stopped_early()
    server.tokens_since = len(server.requests) + 1
    assert resumed.taken() == ALL


def test_it_waits_as_long_as_it_is_told_to(server, tmp_path):
    soon = datetime.datetime.now(datetime.UTC) + datetime.timedelta(seconds=100)
    server.faults = {
        2: (503, "Busy", {"Retry-After": "20"}),
        3: (503, "Busy", {"Retry-After": format_datetime(soon, usegmt=True)}),
        4: (200, '<OAI-PMH xmlns="http://www.openarchives.org/OAI/2.0/"><ListRec', {}),
    }
    harvest = Harvest(server.url, tmp_path)
    assert harvest.taken() == ALL
    assert harvest.stop.waits == [20, pytest.approx(70, abs=30), 4]


@pytest.mark.parametrize(
    ("path", "options", "cause"),
    [
        ("/oai", {"set_spec": "physic"}, "Its sets are: maths, physics, physics:gravity"),
        ("/oai", {"prefix": "arXiv"}, "cannotDisseminateFormat"),
        ("/", {}, "not the base URL"),
    ],
)
def test_a_mistake_is_named_and_not_retried(server, tmp_path, path, options, cause):
    harvest = Harvest(server.url.removesuffix("/oai") + path, tmp_path, **options)
    with pytest.raises(P2VError, match=cause):
        harvest.follow(60)
    assert not harvest.stop.waits and not list(tmp_path.iterdir())


@pytest.mark.parametrize("words", [["oai"], ["openalex"], ["openalex", "--set", "physics"]])
def test_each_service_takes_its_own_flags(tmp_path, words):
    error = p2v("harvest", *words, "--state", tmp_path, ok=False).stderr
    assert "--filter" in error or "oai URL" in error
