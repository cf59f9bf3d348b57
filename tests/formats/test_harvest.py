import datetime
import json
import os
import threading

import pytest

from p2v_stream import P2V, P2VError
from p2v_stream.harvest.harvester import Harvester
from p2v_stream.harvest.openalex import OpenAlex
from tests.formats.openalex_server import KEY, OpenAlexServer
from tests.formats.samples import authorships, event_of_work, read, work
from tests.helpers import p2v

FILTER = "type:article"
TODAY = datetime.datetime.now(datetime.UTC).date()
ALL = [f"W{n}" for n in range(250)]
SPENT = 429, {}, {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": "43200"}


class Clock(threading.Event):
    """Notes the waits that it is asked for, and takes no time over them."""

    def __init__(self):
        super().__init__()
        self.waits, self.pauses, self.on_wait = [], [], lambda: None

    def wait(self, timeout=None):
        if timeout < 1:
            self.pauses.append(timeout)
        else:
            self.waits.append(timeout)
            self.on_wait()
        return self.is_set()


class Harvest(Harvester):
    def __init__(self, server, folder, filter=FILTER, key=KEY):
        self.events, clock = [], Clock()
        service = OpenAlex(server.url, key, filter, False, clock)
        super().__init__(service, folder / "progress.json", self._note, 2, clock)

    def _note(self, works):
        self.events += read(works, format="openalex")

    @property
    def ids(self):
        return [event["id"] for event in self.events]


@pytest.fixture
def server():
    with OpenAlexServer([work(n) for n in range(250)]) as running:
        yield running


def test_the_command_fills_a_library_with_full_author_lists_and_hides_the_key(server, tmp_path):
    server.works[120:] = [work(120, authorships=authorships(150))]
    words = ["harvest", "openalex", "--filter", FILTER, "--url", server.url, "--once"]
    words += ["--state", tmp_path, "--threads", 1, "--effort", 0.01]
    done = p2v(*words, env=os.environ | {"OPENALEX_API_KEY": KEY})
    library = P2V(tmp_path)
    assert library.stats()["papers"] == 121 and library.paper("10.1/work7") == event_of_work(7)
    assert len(library.paper("W120")["authors"]) == 150
    [progress] = tmp_path.glob("harvest-*.json")
    assert KEY not in done.stderr + progress.read_text()


def test_it_goes_on_picking_up_new_works(server, tmp_path):
    harvest = Harvest(server, tmp_path)

    def a_day_passes():
        server.works.append(work(999, publication_date=str(TODAY)))
        harvest.stop.on_wait = harvest.stop.set

    harvest.stop.on_wait = a_day_passes
    harvest.follow(86_400)
    assert harvest.ids == [*ALL, "W999"] and harvest.stop.waits == [86_400] * 2


def test_a_work_listed_long_after_its_date_comes_with_the_next_full_round(server, tmp_path):
    harvest = Harvest(server, tmp_path)
    harvest.catch_up()
    server.works.append(work(999))
    harvest.catch_up()
    assert harvest.ids == ALL
    saved = json.loads(harvest.progress.read_text())
    month_ago = str(TODAY - datetime.timedelta(30))
    harvest.progress.write_text(json.dumps(saved | {"last_full_round": month_ago}))
    harvest.catch_up()
    assert harvest.ids[-1] == "W999"


def test_asking_by_update_needs_a_paid_plan(server, tmp_path):
    harvest = Harvest(server, tmp_path)
    harvest.service.by_update = True
    harvest.catch_up()
    server.works.append(work(999, updated_date=str(TODAY)))
    with pytest.raises(P2VError, match="Plan upgrade required"):
        harvest.follow(60)
    server.is_paid = True
    harvest.catch_up()
    assert harvest.ids == [*ALL, "W999"] and not harvest.stop.waits


def test_works_that_were_not_delivered_come_again(server, tmp_path):
    first = Harvest(server, tmp_path)

    def fail_the_second_time(works):
        if first.events:
            raise OSError("No space left on device")
        first._note(works)

    first.deliver = fail_the_second_time
    with pytest.raises(OSError, match="No space"):
        first.catch_up()
    second = Harvest(server, tmp_path)
    second.catch_up()
    assert (first.ids, second.ids) == (ALL[:200], ALL[200:])


def test_a_stop_delivers_what_was_fetched_and_the_next_run_resumes(server, tmp_path):
    first, second = Harvest(server, tmp_path), Harvest(server, tmp_path)
    server.faults = {2: (500, {}, {})}
    first.stop.on_wait = first.stop.set
    first.follow(60)
    second.catch_up()
    assert first.ids and second.ids and first.ids + second.ids == ALL


def test_it_backs_off_and_tries_again(server, tmp_path):
    faults = [(500, {}, {}), (403, {}, {}), (200, b'{"meta', {}), (429, {}, {"Retry-After": "30"})]
    server.faults = dict(enumerate(faults, 2))
    harvest = Harvest(server, tmp_path)
    harvest.catch_up()
    assert harvest.ids == ALL and harvest.stop.waits == [1, 2, 4, 30]


def test_too_many_requests_in_a_second_are_not_a_spent_allowance(server, tmp_path):
    server.faults = {2: (429, {}, SPENT[2] | {"Retry-After": "1"})}
    harvest = Harvest(server, tmp_path)
    harvest.catch_up()
    assert harvest.ids == ALL and harvest.stop.waits == [1]
    assert len(harvest.stop.pauses) == len(server.requests) and min(harvest.stop.pauses) > 1 / 10


def test_it_gives_up_on_a_service_that_stays_down(server, tmp_path):
    server.faults = dict.fromkeys(range(1, 99), (503, {"error": "Down"}, {}))
    with pytest.raises(P2VError, match=r"503.*Down"):
        Harvest(server, tmp_path).catch_up()
    assert len(server.requests) == 6


def test_it_saves_and_then_waits_for_a_spent_allowance(server, tmp_path):
    server.faults = {2: SPENT}
    harvest, held = Harvest(server, tmp_path), []
    harvest.stop.on_wait = lambda: (
        held.append(len(harvest.ids)) or (held[1:] and harvest.stop.set())
    )
    harvest.follow(60)
    assert (harvest.stop.waits, held, harvest.ids) == ([43_200, 60], [100, 250], ALL)


def test_a_cursor_that_is_no_longer_taken_starts_the_round_again(server, tmp_path):
    server.faults = {3: (400, {"error": "Invalid cursor"}, {})}
    harvest = Harvest(server, tmp_path)
    harvest.catch_up()
    assert harvest.ids == ALL[:200] + ALL


def test_an_outage_while_a_round_starts_again_does_not_bring_its_cursor_back(server, tmp_path):
    server.faults = {3: (400, {"error": "Invalid cursor"}, {}), 4: SPENT}
    harvest = Harvest(server, tmp_path)
    with pytest.raises(P2VError):
        harvest.catch_up()
    harvest.catch_up()
    assert harvest.ids == ALL[:200] + ALL


def test_a_cut_list_is_fetched_whole_or_else_marked(server, tmp_path):
    server.works[:] = [work(n, authorships=authorships(101 + n)) for n in range(3)]
    server.faults, server.merged = {2: (404, {}, {})}, {"W1": "W2"}
    harvest = Harvest(server, tmp_path)
    harvest.catch_up()
    lists = [(len(event["authors"]), "authors_truncated" in event) for event in harvest.events]
    assert lists == [(100, True), (103, False), (103, False)]


@pytest.mark.parametrize(
    ("options", "cause"),
    [({"filter": "colour:red"}, "Unknown field: colour"), ({"key": "wrong"}, r"key: \(key\)")],
)
def test_a_refusal_is_shown_without_the_key_and_is_not_retried(server, tmp_path, options, cause):
    with pytest.raises(P2VError, match=cause):
        Harvest(server, tmp_path, **options).follow(60)
    assert len(server.requests) == 1 and not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("saved", "cause"),
    [({"version": 2, "filter": FILTER}, "version"), ({"filter": "type:book"}, "another filter")],
)
def test_a_progress_file_that_does_not_fit_is_refused(server, tmp_path, saved, cause):
    (tmp_path / "progress.json").write_text(json.dumps(saved))
    with pytest.raises(P2VError, match=cause):
        Harvest(server, tmp_path).catch_up()
