"""A server follows its folder, and slow work holds up only those who asked for it."""

import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from threading import Barrier

import pytest

from p2v_stream import P2V
from p2v_stream.forecast import influence
from p2v_stream.forecast.regression import Regression
from p2v_stream.snapshot.snapshot import Snapshot
from p2v_stream.state.reading import ReadOnlyFolder
from p2v_stream.web import poller, pool
from p2v_stream.web.map import sample, service
from p2v_stream.web.routes import papers as routes
from tests.helpers import PAPERS, UNSEEN, JournalWriter, held_up
from tests.services.deployment import eventually
from tests.web.serving import api_of


@pytest.fixture(autouse=True)
def small_maps(monkeypatch):
    monkeypatch.setattr(sample, "MOST_PAPERS", 20)


def test_it_waits_for_a_library(tmp_path):
    with api_of(tmp_path / "state") as api:
        assert api.get("/healthz").is_success and api.get("/readyz").status_code == 503
        assert api.ask("stats", status=503)["code"] == "not_ready"
        assert not (tmp_path / "state").exists()
        with closing(JournalWriter(tmp_path / "state")) as writer:
            assert api.ask("stats")["papers"] == 0 and api.get("/readyz").is_success
            assert api.ask("map")["points"] == []
            writer.write(PAPERS[0])
            eventually(lambda: len(api.ask("map")["points"]) == 1)


def test_arrivals_and_deletions_reach_every_answer(own_state, writer):
    new = UNSEEN[0] | {"title": "Xylophones", "authors": ["Author New"]}
    with api_of(own_state) as api:
        api.ask("search", q="xylophone", status=422)
        writer.write(new)
        eventually(lambda: api.knows(new["id"]))
        assert api.ids("search", q="xylophone") == [new["id"]]
        assert new["id"] in api.ids("similar", id=api.ids("similar", id=new["id"]), k=100)
        assert api.ask("author", id="Author New")["papers"] == 1

        writer.write({"id": new["id"], "deleted": True})
        eventually(lambda: not api.knows(new["id"]))
        api.ask("search", q="xylophone", status=422)
        assert api.ids("authors", name="Author New") == []


def test_it_answers_while_a_checkpoint_is_opened(own_state, writer, monkeypatch):
    with api_of(own_state) as api:
        api.ask("stats")
        old = api.snapshot()
        with held_up(monkeypatch, ReadOnlyFolder, "read") as begun:
            writer.save()
            assert begun.wait(60) and api.knows(PAPERS[0]["id"])
        eventually(lambda: api.snapshot() is not old)
        writer.write(UNSEEN[0])
        eventually(lambda: api.knows(UNSEEN[0]["id"]))


@pytest.mark.parametrize(
    ("owner", "slow", "path"),
    [
        (influence, "Forecaster", "rising"),
        (vars(Snapshot)["full_text"], "_build", "search?q=chromosome"),
        (service, "draw", "map"),
    ],
)
def test_slow_work_holds_up_no_other(own_state, writer, monkeypatch, owner, slow, path):
    monkeypatch.setattr(pool, "THREADS_PER_ROUTE", 1)
    with api_of(own_state) as api, ThreadPoolExecutor() as others:
        with held_up(monkeypatch, owner, slow) as begun:
            reply = others.submit(api.get, f"/api/v1/{path}")
            assert begun.wait(60)
            writer.write(UNSEEN[0])
            eventually(lambda: api.knows(UNSEEN[0]["id"]))
            assert api.ids("similar", id=UNSEEN[0]["id"]) and not reply.done()
        assert reply.result().is_success


def test_requests_to_one_route_are_answered_side_by_side(state, monkeypatch):
    everyone, real = Barrier(pool.THREADS_PER_ROUTE, timeout=60), routes.related

    def together(*arguments, **options):
        everyone.wait()
        return real(*arguments, **options)

    ids = [paper["id"] for paper in PAPERS[: everyone.parties]]
    with api_of(state) as api, ThreadPoolExecutor(len(ids)) as clients:
        alone = [api.ask("similar", id=name) for name in ids]
        monkeypatch.setattr(routes, "related", together)
        assert list(clients.map(lambda name: api.ask("similar", id=name), ids)) == alone


def test_a_damaged_folder_leaves_the_old_answers_up(own_state, monkeypatch, caplog):
    monkeypatch.setattr(poller, "RETRY_SECONDS", 0.05)
    with api_of(own_state) as api:
        api.ask("stats")
        [sound], damaged = own_state.glob("checkpoint-*"), own_state / "checkpoint-000099"
        away = sound.rename(own_state / "away")
        damaged.mkdir()
        eventually(lambda: "p2v_http_following 0.0" in api.get("/metrics").text)
        assert api.knows(PAPERS[0]["id"]) and "checkpoint-000099" in caplog.text
        away.rename(sound)
        damaged.rmdir()
        P2V(own_state, threads=1, effort=0.01).train([UNSEEN[0]])
        eventually(lambda: api.knows(UNSEEN[0]["id"]))
        eventually(lambda: "p2v_http_following 1.0" in api.get("/metrics").text)


def test_another_library_at_the_same_path_is_noticed(tmp_path, monkeypatch):
    monkeypatch.setattr(poller, "RETRY_SECONDS", 0.05)
    for name, papers in ("state", PAPERS[:5]), ("other", UNSEEN[:3]):
        P2V(tmp_path / name, threads=1, effort=0.01).train(papers)
    with api_of(tmp_path / "state") as api:
        assert api.knows(PAPERS[0]["id"])
        shutil.rmtree(tmp_path / "state")
        eventually(lambda: "p2v_http_following 0.0" in api.get("/metrics").text)
        (tmp_path / "other").rename(tmp_path / "state")
        eventually(lambda: api.knows(UNSEEN[0]["id"]))
        assert api.ask("stats")["papers"] == 3


def test_the_cache_may_be_deleted(own_state):
    with api_of(own_state) as api:
        api.ask("stats")
        api.ask("rising")
        shutil.rmtree(own_state / "cache")
        assert api.ask("map")["points"]
        shutil.rmtree(own_state / "cache")
        assert api.ids("search", q="chromosome")


def test_a_read_only_folder_is_left_as_it_is(own_state, monkeypatch):
    before, may = set(own_state.rglob("*")), os.access
    monkeypatch.setattr(os, "access", lambda p, how: str(own_state) not in str(p) and may(p, how))
    with api_of(own_state) as api:
        assert api.ids("search", q="chromosome") and api.ask("map")["points"]
        monkeypatch.setattr(Regression, "fit", None)  # the stored forecaster serves
        assert api.ids("rising")
    assert set(own_state.rglob("*")) == before


def test_a_papers_keywords_are_shown_and_searched(own_state):
    P2V(own_state, threads=1).train([{"id": "tagged", "keywords": ["Wild yeasts", "<b>rye"]}])
    with api_of(own_state) as api:
        assert api.ask("paper", id="tagged")["keywords"] == ["Wild yeasts", "<b>rye"]
        assert api.ask("paper", id=PAPERS[0]["id"])["keywords"] == []
        assert api.ids("search", q="yeast") == ["tagged"]
