"""Running services with further sinks: the manual's recipe, outages, and who may write."""

import json
import os
import signal
from contextlib import closing
from urllib.parse import urlsplit

import numpy as np
import pytest

from p2v_stream.settings import Settings
from p2v_stream.state.folder import StateFolder
from tests.formats.changes import change, key
from tests.helpers import PAPERS, p2v
from tests.manual import ROOT, blocks, commands
from tests.services.deployment import eventually, free_ports
from tests.services.proxy import Proxy
from tests.services.sinks import Topic, assert_equal_to
from tests.services.test_commit_order import numbered, send_deltas

pytestmark = pytest.mark.usefixtures("no_vector_set")

IDS, PAGE = [paper["id"] for paper in PAPERS], ROOT / "docs/sinks.md"


def model_in(folder):
    return StateFolder(folder).load(Settings()).engine


def wait_until_all_hold(places, ids):
    for place in places:
        eventually(lambda place=place: place.papers().keys() == {*ids}, pause=0.3)


def test_from_change_events_to_a_filtered_query(deployment, table, monkeypatch):
    def row(paper, collection):
        columns = {name: paper[name] for name in ("id", "title", "abstract", "venue", "references")}
        return columns | {"collection": collection}

    def send(name, *messages):
        deployment.produce("papers", messages, key=json.dumps(key(id=name)).encode())

    def nearest():
        return [found["id"] for found in table.run(query)]

    monkeypatch.chdir(deployment.folder)
    deployment.env |= {"P2V_EFFORT": "0.1", "P2V_THREADS": "1"}
    [query] = blocks(PAGE, "sql")
    ingest, trainer = (
        [w.replace("$POSTGRESQL_URL", table.address) for w in c] for c in commands(PAGE)
    )
    papers = {paper["id"]: paper for paper in [*PAPERS[:80], PAPERS[80] | {"id": "10.1/abc"}]}
    theses = {*IDS[:80:4]}
    rows = [row(paper, "theses" if name in theses else "other") for name, paper in papers.items()]
    deployment.publish([])  # creates the topics
    deployment.produce("papers", [change("r", one) for one in rows])
    deployment.start(*ingest)
    running = deployment.start(*trainer)
    wait_until_all_hold([table], papers)
    moved, deleted, deleted_later, *others = nearest()
    assert len(others) == 7 and {moved, deleted, deleted_later, *others} <= theses

    send(moved, change("u", row(papers[moved], "other")))
    send(deleted, change("d", before={"id": deleted}), None)
    eventually(
        lambda: (
            (held := table.papers())[moved]["metadata"] == {"collection": "other"}
            and deleted not in held
        )
    )
    assert not {moved, deleted} & {*nearest()}

    running.kill()
    running.wait()
    send(deleted_later, change("d", before={"id": deleted_later}), None)
    send("twin", change("c", row(PAPERS[80] | {"id": "twin"}, "theses")))
    running = deployment.start(*trainer)
    wait_until_all_hold([table], papers.keys() - {deleted, deleted_later} | {"twin"})
    eventually(lambda: running.metric("p2v_pairs_owed") == 0 and "twin" in nearest(), pause=0.3)
    running.stop()
    held = table.papers()
    assert_equal_to(model_in(deployment.folder / "library"), held)
    left = theses - {moved, deleted, deleted_later} | {"twin"}
    exact = sorted(left, key=lambda name: -np.dot(held[name]["vector"], held["10.1/abc"]["vector"]))
    assert nearest() == exact[:10]


def test_a_sink_that_hangs_or_is_down_holds_up_no_other(deployment, table, start_redis):
    def arrive(number):
        send_deltas(deployment, numbered([PAPERS[number]], number))

    [port] = free_ports(1)
    redis = start_redis(url := f"redis://127.0.0.1:{port}", "--port", port)
    server, topic = redis.info()["process_id"], Topic(deployment)
    deployment.look_at(url)
    with closing(Proxy(postgresql_port := urlsplit(table.address).port)) as proxy:
        through_proxy = table.address.replace(f":{postgresql_port}/", f":{proxy.port}/")
        deployment.env |= {"P2V_REDIS": url, "P2V_SINK": f"kafka,{through_proxy}"}
        send_deltas(deployment, numbered(PAPERS[:20]))
        trainer = deployment.trainer("--effort", 0.05)
        wait_until_all_hold([table, topic], IDS[:20])
        eventually(lambda: trainer.metric("p2v_sink_lag_seconds") == 0)

        proxy.hang()
        arrive(20)
        eventually(lambda: deployment.client.vector(IDS[20]) is not None)
        wait_until_all_hold([topic], IDS[:21])
        eventually(lambda: trainer.metric("p2v_sink_lag_seconds", sink="postgresql"))
        assert len(table.papers()) == 20
        assert trainer.metric("p2v_ready") and "PostgreSQL failed" not in trainer.log()

        os.kill(server, signal.SIGSTOP)
        arrive(21)
        wait_until_all_hold([topic], IDS[:22])
        os.kill(server, signal.SIGKILL)
        trainer.kill()
        trainer.wait()

        trainer = deployment.trainer("--effort", 0.05)  # while Redis is still down
        send_deltas(deployment, numbered([{"id": IDS[0], "deleted": True}], 22))
        wait_until_all_hold([table, topic], IDS[1:22])
        assert trainer.metric("p2v_sink_lag_seconds", sink="redis")
        assert trainer.metric("p2v_sink_writes_total", sink="postgresql") >= 2
        trainer.stop()
    for place in (table, topic):
        assert_equal_to(model_in(deployment.state), place.papers())


def test_a_trainer_that_was_replaced_writes_to_no_sink(deployment, table, postgresql):
    send_deltas(deployment, numbered(PAPERS[:20]))
    flags = "--effort", 0.05, "--sink", postgresql
    first = deployment.trainer(*flags)
    wait_until_all_hold([table], IDS[:20])
    backup, copy = deployment.folder / "backup", deployment.folder / "copy"
    p2v("backup", "--state", deployment.state, "--out", backup)
    p2v("restore", backup, "--state", copy)
    second = deployment.trainer(*flags, "--state", copy)
    first.fails_with("A newer trainer")

    standby = deployment.trainer(*flags, "--sink", "kafka")
    standby.says("Standing by")
    send_deltas(deployment, numbered(PAPERS[20:25], 20))
    wait_until_all_hold([table], IDS[:25])
    eventually(lambda: standby.metric("p2v_library_size", of="papers") == 25)
    standby.stop()
    assert "Publishing" not in standby.log() and not Topic(deployment).papers()
    second.stop()
    assert_equal_to(model_in(copy), table.papers())
