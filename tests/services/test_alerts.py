"""Alerts from a running trainer, through real Kafka."""

import json
import shutil

import pytest

from p2v_stream import P2V, Interests, P2VError
from p2v_stream.settings import Settings
from p2v_stream.state.alerts import AlertFile
from p2v_stream.streaming.connections.topics import Sender
from p2v_stream.streaming.followers.alerts import Alerts
from tests.following import HandTrainer, settle
from tests.helpers import PAPERS
from tests.services.deployment import eventually

pytestmark = pytest.mark.usefixtures("no_vector_set")

SEEDS = [paper["id"] for paper in PAPERS if "astronomy" in paper["venue"]][-5:]
STARS = {"title": "Galaxy, star, orbit, telescope, nebula, comet and quasar"}
WAGES = {"title": "Inflation, tariff, wage, auction, credit and pension"}


def test_a_paper_with_only_a_title_brings_one_alert(deployment, trained):
    state = shutil.copytree(trained, deployment.state)
    deployment.start("ingest")
    trainer, interests = deployment.trainer(), Interests(state)
    deployment.wait_for_snapshot(len(PAPERS))

    def keys_once_matched(paper):
        eventually(lambda: paper in [alert["id"] for alert in interests.alerts()])
        return [message.key.decode() for message in deployment.consume("alerts")]

    interests.add("the sky", SEEDS)
    old = STARS | {"id": "backfill", "published": "2016"}
    deployment.publish([WAGES | {"id": "other"}, old, STARS | {"id": "first"}])
    assert keys_once_matched("first") == ["the sky\tfirst"]
    [alert] = (json.loads(message.value) for message in deployment.consume("alerts"))
    assert [alert] == interests.alerts() and "comet" in alert["why"][0]
    eventually(lambda: trainer.metric("p2v_sink_writes_total", sink="alerts") == 1)

    # A paper that is journaled while alerts cannot be recorded is matched after the restart.
    with AlertFile(state)._writing():
        deployment.publish([STARS | {"id": "first", "venue": "Corrected"}, STARS | {"id": "next"}])
        eventually(lambda: len(deployment.consume("alerts")) == 2)
        eventually(lambda: trainer.metric("p2v_sink_lag_seconds", sink="alerts") > 0)
        trainer.kill()
        trainer.wait()
    trainer = deployment.trainer()
    assert keys_once_matched("next") == ["the sky\tfirst", "the sky\tnext", "the sky\tnext"]

    trainer.stop()
    deployment.trainer()
    deployment.publish([{"id": "first", "deleted": True}, STARS | {"id": "first"}])
    eventually(lambda: AlertFile(state).progress().arrivals == len(PAPERS) + 5)
    deployment.publish([STARS | {"id": "last"}])
    assert keys_once_matched("last")[3:] == ["the sky\tlast"]


def test_a_deleted_papers_alerts_are_taken_back_and_those_that_wait_are_dropped(
    deployment, trained, tmp_path, monkeypatch
):
    def sent():
        settle(follower)
        return [(one.key.decode(), bool(one.value)) for one in deployment.consume("alerts")]

    def refuse(*_, **__):
        raise P2VError("Kafka is down.")

    trainer = HandTrainer(shutil.copytree(trained, tmp_path / "library"))
    settings = Settings(kafka=deployment.kafka, namespace=deployment.namespace)
    interests, follower = Interests(trainer.path), Alerts(trainer.path, settings)
    interests.add("sky", SEEDS)
    trainer.apply([STARS | {"id": name} for name in ("a", "b")])
    assert sent() == [("sky\ta", True), ("sky\tb", True)]

    with monkeypatch.context() as outage:
        outage.setattr(Sender, "send", refuse)
        trainer.apply([STARS | {"id": "waiting"}])
        assert not settle(follower).ok
        trainer.apply([{"id": name, "deleted": True} for name in ("waiting", "a")])
    assert {*sent()[2:]} - {("sky\twaiting", False)} == {("sky\ta", False)}

    # Its interest is removed, it is merged, and it is deleted while no trainer runs.
    interests.remove("sky")
    P2V(trainer.path).train(
        [{"id": "b", "merged_into": SEEDS[0]}, {"id": SEEDS[0], "deleted": True}]
    )
    trainer.restart()
    follower = Alerts(trainer.path, settings)
    assert sent()[-1] == ("sky\tb", False)
