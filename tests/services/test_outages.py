"""Servers that die and come back. These tests have a stack of their own to kill."""

import pytest

from tests.helpers import PAPERS
from tests.services.campaign import campaign
from tests.services.deployment import local_stack


@pytest.fixture(scope="module")
def servers(tmp_path_factory):
    with local_stack(tmp_path_factory.mktemp("stack")) as stack:
        yield stack


def test_the_services_wait_for_servers_that_are_down_at_the_start(servers, deployment):
    deployment.publish(PAPERS[:50])
    servers.kill("kafka")
    servers.kill("redis")
    worker, trainer, impatient = (
        deployment.start("ingest"),
        deployment.trainer(),
        deployment.start("ingest"),
    )
    for service in (worker, trainer, impatient):
        service.says("Kafka at .* Waiting for it")
    impatient.stop()
    servers.up()
    deployment.wait_for_snapshot(50)
    assert "Kafka is back" in worker.log() and "Kafka is back" in trainer.log()


def test_a_redis_that_is_full_or_has_gone_back_to_an_older_save_is_mended(servers, deployment):
    deployment.start("ingest")
    trainer, redis = deployment.trainer("--no-vector-set"), deployment.redis
    deployment.publish(PAPERS[:20])
    deployment.wait_for_snapshot(20)
    redis.config_set("maxmemory", 1)
    deployment.publish(PAPERS[20:40])
    trainer.says("Redis failed: .*maxmemory")
    deployment.wait_for(papers=40)
    redis.config_set("maxmemory", 0)
    deployment.wait_for_snapshot(40)

    redis.save()
    deletion = {"id": PAPERS[0]["id"], "deleted": True}
    deployment.publish([deletion])
    deployment.wait_for_snapshot(39)
    servers.kill("redis")
    servers.up()
    (servers.folder / "redis/dump.rdb").unlink()
    deployment.wait_for_snapshot(39)
    deployment.assert_holds([*PAPERS[:40], deletion])


@pytest.mark.campaign
def test_a_short_campaign_of_faults_ends_as_a_clean_run_does(tmp_path):
    with campaign(tmp_path, seed=0) as running:
        faults, _ = running.run(PAPERS, len(running.kinds))
    assert faults.keys() == running.kinds.keys()
