"""Alerts from a running trainer, through real Kafka."""

import json
import shutil

from p2v_stream import Interests
from p2v_stream.state.alerts import AlertFile
from tests.helpers import PAPERS
from tests.services.deployment import eventually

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
