"""The dashboard, the alerts, the health endpoints and `p2v status`, on running services."""

import json
import re
import subprocess

from tests.helpers import P2V_COMMAND, PAPERS, p2v
from tests.services.deployment import eventually
from tests.services.monitoring import ALERTS, QUERIES, address, demo_stream, get, prometheus


def wrong_in(deployment):
    """The checks that fail."""
    done = p2v("status", "--json", env=deployment.env, ok=None)
    seen = json.loads(done.stdout)
    assert done.returncode == (not seen["ok"])
    return {check["name"] for check in seen["checks"] if not check["ok"]}


def test_the_dashboard_has_data_and_the_right_alerts_fire(deployment, tmp_path):
    deployment.env |= {"P2V_SNAPSHOT_SECONDS": "1"}
    worker, trainer = deployment.start("ingest"), deployment.trainer()
    api = deployment.start("serve", "--state", deployment.state, "--port", 0)
    with prometheus(tmp_path / "prometheus", hurried=True) as watching:

        def only_fires(*alerts):
            eventually(lambda: watching.alerts("firing") == set(alerts), pause=0.5)

        watching.scrape(ingest=worker, trainer=trainer, api=api)
        eventually(lambda: watching.values("sum(up)") == [3], pause=0.5)
        assert demo_stream(deployment, papers=400, rate=50).wait(60) == 0
        for query in [*QUERIES, *re.findall(r"p2v_\w+(?:{.*?})?", ALERTS.read_text())]:
            print(query)
            eventually(lambda query=query: watching.values(query), pause=0.5)
        assert len(watching.values(next(query for query in QUERIES if "memory" in query))) == 3
        eventually(lambda: watching.values('p2v_library_size{of="papers"}') == [400], pause=0.5)
        only_fires()
        assert not watching.values('max_over_time(ALERTS{alertname="P2VNormsDiverging"}[1h])')
        assert wrong_in(deployment) == set()

        trainer.stop()
        only_fires("P2VTrainerStalled")
        eventually(lambda: wrong_in(deployment) == {"trainer"})

        # The same stream from its start, into a new library.
        deployment.state = tmp_path / "undecayed"
        undecayed = deployment.trainer("--decay", 0, "--effort", 1, "--take-over")
        watching.scrape(ingest=worker, trainer=undecayed)
        only_fires("P2VNormsDiverging")
        deployment.produce("papers", [b"not JSON"] * 50)
        only_fires("P2VNormsDiverging", "P2VRejectionBurst")
        eventually(lambda: wrong_in(deployment) == {"norms", "rejections"})


def test_a_standby_is_live_but_not_ready_until_it_takes_over(deployment):
    deployment.env |= {"P2V_LOG_FORMAT": "json"}
    first = deployment.trainer()
    eventually(lambda: get(f"{address(first)}/readyz").is_success)
    standby = deployment.trainer()
    standby.says("Standing by")
    url = address(standby)
    eventually(lambda: get(f"{url}/readyz").text == "standby\n")
    codes = [get(f"{url}/{path}").status_code for path in ("healthz", "readyz", "other")]
    assert codes == [200, 503, 404]
    assert "\np2v_trainer_silence_seconds " not in get(f"{url}/metrics").text

    first.stop()
    eventually(lambda: get(f"{url}/readyz").is_success)
    assert "Standing by" in str(
        [json.loads(line)["message"] for line in standby.log().splitlines()]
    )


def test_status_shows_what_waits_for_services_that_never_ran(deployment):
    assert wrong_in(deployment) == {"ingest", "trainer"}
    deployment.publish(PAPERS[:40])
    assert "40 for ingest" in p2v("status", env=deployment.env, ok=False).stdout


def test_status_watches_through_a_refusal_and_shows_no_secret(deployment):
    url = deployment.env["P2V_REDIS"].replace("//", "//nobody:secret-word@")
    words = [P2V_COMMAND, "status", "--watch", "--json", "--redis", url]
    with subprocess.Popen(words, env=deployment.env, stdout=subprocess.PIPE, text=True) as watcher:
        lines = [watcher.stdout.readline() for _ in range(2)]
        watcher.terminate()
    for line in lines:
        checks = {check["name"]: check["ok"] for check in json.loads(line)["checks"]}
        assert checks["kafka"] and not checks["redis"] and "secret-word" not in line
