"""Redis as operators set it up: clusters, replicas, ACLs and a limit on memory."""

import re
import uuid
from contextlib import closing, suppress
from pathlib import Path
from types import SimpleNamespace

import pytest

from p2v_stream import P2V, P2VError, VectorClient
from p2v_stream.settings import Settings
from p2v_stream.streaming.connections.redis import RedisConnection, RedisFailure
from p2v_stream.streaming.followers.jobs import job_for
from p2v_stream.streaming.followers.link import REDIS, VECTOR_SET, FollowerConfig
from p2v_stream.streaming.sinks.redis import client
from p2v_stream.streaming.trainer.first_vectors import FirstVectors
from tests.following import HandTrainer, settle
from tests.helpers import PAPERS
from tests.services.deployment import eventually, free_ports
from tests.services.failover import RedisPair

INDEX, IDS = "p2v:{index}:papers", [paper["id"] for paper in PAPERS]
READERS_RIGHTS = "+@read", "+@connection", "+vsim", "+vcard"


class Publishing:
    """A trainer with its followers for Redis, turned by hand."""

    def __init__(self, url, folder, attributes=()):
        self.trainer = HandTrainer(folder / f"state-{uuid.uuid4().hex}")
        self._url, self.apply = url, self.trainer.apply
        self.restart(attributes)

    def restart(self, attributes=()):
        settings = Settings(redis=self._url, attribute=attributes)
        self.redis, path = RedisConnection(settings), self.trainer.path
        self.hashes, self.vector_set = (
            job_for(FollowerConfig(name, path, settings)) for name in (REDIS, VECTOR_SET)
        )

    def settle(self):
        """Returns whether the hashes are up to date."""
        with suppress(RedisFailure):
            self.redis.send([("SET", "p2v:epoch", 1)])
        is_current = settle(self.hashes).ok
        settle(self.vector_set)
        return is_current


@pytest.fixture
def redis(start_redis):
    [port] = free_ports(1)
    client = start_redis(url := f"redis://127.0.0.1:{port}", "--port", port)
    client.url, client.port = url, port
    return client


@pytest.fixture
def with_vector_sets(redis):
    if not redis.command_list(pattern="vadd"):
        pytest.skip("this Redis has no vector sets")


@pytest.fixture
def cluster(start_redis):
    ports, nodes = free_ports(4), []
    for port, bus, slots in zip(ports, ports[2:], [(0, 8191), (8192, 16383)], strict=False):
        options = "--cluster-enabled", "yes", "--cluster-port", bus, "--cluster-config-file", port
        options += "--enable-debug-command", "local", "--dbfilename", f"{port}.rdb"
        nodes.append(start_redis(url := f"redis://127.0.0.1:{port}", "--port", port, *options))
        nodes[-1].execute_command("CLUSTER", "ADDSLOTSRANGE", *slots)
        nodes[-1].url = url
    nodes[0].execute_command("CLUSTER", "MEET", "127.0.0.1", ports[1], ports[3])
    eventually(lambda: all(node.cluster("info")["cluster_state"] == "ok" for node in nodes))
    return nodes


def test_a_redis_cluster_is_filled_and_a_node_that_is_emptied_is_mended(deployment, cluster):
    P2V(deployment.state, effort=0.05).train(PAPERS[:100])
    deployment.env["P2V_REDIS"] = url = cluster[0].url
    deployment.client = client = VectorClient(url, deployment.namespace)
    deployment.start("ingest")
    deployment.trainer()
    deployment.publish([{"id": PAPERS[0]["id"], "merged_into": PAPERS[1]["id"]}, PAPERS[100]])
    ids = [paper["id"] for paper in PAPERS[:101]]
    for node in cluster:
        eventually(lambda: all(vector is not None for vector in client.vectors(ids)))
        deployment.wait_for_snapshot(100)
        assert node.dbsize() > 20
        node.flushall()
    eventually(lambda: all(vector is not None for vector in client.vectors(ids)))
    assert "Redis failed" not in deployment.logs()


def test_any_node_that_goes_back_to_an_older_save_is_mended(cluster, tmp_path):
    trainer, client = Publishing(cluster[0].url, tmp_path), VectorClient(cluster[0].url)
    trainer.apply(PAPERS[:100])
    for node, gone in zip(cluster, (IDS[:20], IDS[20:40]), strict=True):
        assert trainer.settle()
        node.save()
        trainer.apply({"id": name, "deleted": True} for name in gone)
        assert trainer.settle()
        node.execute_command("DEBUG", "RELOAD", "NOSAVE")
        assert any(vector is not None for vector in client.vectors(gone))
        assert trainer.settle() and all(vector is None for vector in client.vectors(gone))


@pytest.mark.parametrize("options", ["decode_responses=True", "protocol=2&decode_responses=1"])
def test_users_with_few_rights_and_a_url_meant_for_text(redis, tmp_path, options):
    def url(user, *rights):
        redis.execute_command("ACL SETUSER", user, "on", ">a", "~p2v:*", "+@connection", *rights)
        return f"redis://{user}:a@127.0.0.1:{redis.port}?{options}"

    trainer = Publishing(url("trainer", "+@read", "+@write"), tmp_path)
    trainer.apply(PAPERS[:10])
    assert trainer.settle()
    assert VectorClient(url("reader", "+@read")).vector(IDS[0]).shape == (100,)


def test_an_option_that_the_url_cannot_take_is_named():
    with pytest.raises(P2VError, match="no option 'ssl'"):
        VectorClient("redis://127.0.0.1:1?ssl=true")


def test_the_vector_set_gives_way_to_the_hashes(redis, with_vector_sets, tmp_path):
    trainer = Publishing(redis.url, tmp_path)
    trainer.apply(PAPERS[:500])
    assert trainer.settle() and redis.exists(INDEX)
    redis.config_set("maxmemory", redis.info("memory")["used_memory"])
    trainer.apply(PAPERS[500:])
    eventually(trainer.settle, seconds=20)
    assert len(redis.keys("p2v:paper:*")) == len(PAPERS) and not redis.exists(INDEX)


def test_a_full_redis_still_loses_deleted_papers_and_gets_its_set_back(
    redis, with_vector_sets, tmp_path
):
    trainer = Publishing(redis.url, tmp_path)
    trainer.apply(PAPERS[:300])
    assert trainer.settle()
    redis.config_set("maxmemory", 1)
    trainer.apply({"id": name, "deleted": True} for name in IDS[:50])
    for start in range(50, 200, 10):
        trainer.apply({"id": name, "deleted": True} for name in IDS[start : start + 10])
        assert not trainer.settle() and not redis.exists(f"p2v:paper:{IDS[start]}")
    assert not trainer.settle() and len(redis.keys("p2v:paper:*")) == 100
    redis.config_set("maxmemory", 0)
    eventually(lambda: trainer.settle() and redis.execute_command("VCARD", INDEX) == 100, 30)


def test_a_trainer_that_starts_on_a_full_redis_removes_deleted_papers(deployment, redis):
    deployment.env["P2V_REDIS"] = redis.url
    deployment.look_at(redis.url)
    P2V(deployment.state, effort=0.05).train(PAPERS[:20])
    trainer = deployment.trainer()
    deployment.wait_for_snapshot(20)
    trainer.stop()
    redis.config_set("maxmemory", 1)
    P2V(deployment.state).train({"id": IDS[0], "deleted": True})
    deployment.trainer()
    eventually(lambda: deployment.names("paper") == {*IDS[1:20]})


def test_after_a_failover_behind_one_address_writes_reach_the_new_primary(servers, tmp_path):
    with closing(RedisPair(tmp_path)) as pair:
        trainer = Publishing(pair.url, tmp_path)
        trainer.apply(PAPERS[:10])
        assert trainer.settle()
        pair.fail_over()
        trainer.apply(PAPERS[10:20])
        assert trainer.settle() and VectorClient(pair.primary_url).vector(IDS[19]) is not None


def test_a_cluster_takes_the_rights_that_the_manual_gives(cluster, tmp_path):
    manual = (Path(__file__).parents[2] / "docs/recovery.md").read_text()
    rights = " ".join(re.findall(r"`(\+[^`]+)`", manual)).split()

    def trainer_with(rights):
        for node in cluster:
            node.execute_command("ACL SETUSER", "t", "reset", "on", ">a", "~p2v:*", *rights)
        trainer = Publishing(cluster[0].url.replace("//", "//t:a@"), tmp_path)
        trainer.apply(PAPERS[:10])
        return trainer

    if not cluster[0].command_list(pattern="vadd"):
        rights = [right for right in rights if not right.startswith("+v")]
    assert trainer_with(rights).settle()
    assert not trainer_with({*rights} - {"+cluster|slots"}).settle()
    with pytest.raises(P2VError, match=r"needs the right \+cluster\|slots"):
        VectorClient(cluster[0].url.replace("//", "//t:a@")).vector(IDS[0])


def test_a_replica_gets_the_vectors_that_move(redis, with_vector_sets, start_redis, tmp_path):
    redis.config_set("repl-diskless-sync-delay", 0)
    [port] = free_ports(1)
    options = "--port", port, "--replicaof", "127.0.0.1", redis.port
    replica = start_redis(f"redis://127.0.0.1:{port}", *options)
    eventually(lambda: replica.info("replication")["master_link_status"] == "up")

    def held(server):
        return [server.execute_command("VEMB", INDEX, name) for name in IDS[:20]]

    trainer = Publishing(redis.url, tmp_path)
    trainer.apply(PAPERS[:20])
    assert trainer.settle()
    before = held(redis)
    trainer.trainer.train()
    assert trainer.settle() and held(redis) != before
    eventually(lambda: held(replica) == held(redis), seconds=20)


def versions(redis):
    hashes = redis.keys("*:paper:*") + redis.keys("*:author:*")
    return {key.decode(): redis.hget(key, "version") for key in hashes}


def calls(redis, command):
    return redis.info("commandstats").get(f"cmdstat_{command}", {}).get("calls", 0)


def test_a_trainer_that_restarts_reads_and_writes_next_to_nothing(deployment, redis):
    deployment.env["P2V_REDIS"] = redis.url
    deployment.look_at(redis.url)
    P2V(deployment.state, effort=0.05).train(PAPERS)

    def run():
        trainer = deployment.trainer()
        eventually(lambda: (now := deployment.client.snapshot()) and now["version"] > version)
        eventually(lambda: deployment.client.snapshot()["lags"].get("forecasts") == 0)
        eventually(lambda: trainer.metric("p2v_sink_lag_seconds") == 0)
        trainer.stop()
        return deployment.client.snapshot()["version"]

    version = 0
    version, before = run(), versions(redis)
    redis.config_resetstat()
    run()
    assert calls(redis, "scan") == 0 and calls(redis, "hset") < 30 and calls(redis, "VADD") <= 1
    assert versions(redis) == before


def test_without_its_snapshot_redis_is_written_again_and_cleared_of_strangers(redis, tmp_path):
    def contents():
        hashes = {key: redis.hgetall(key) | {b"version": 0} for key in versions(redis)}
        return hashes | {key: redis.get(key) for key in redis.keys("p2v:alias:*")}

    trainer = Publishing(redis.url, tmp_path)
    trainer.apply([*PAPERS[:50], {"id": IDS[0], "aliases": ["a", "b"]}])
    assert trainer.settle()
    expected = contents()
    harmed = [*(f"p2v:paper:{name}" for name in IDS[:5]), redis.keys("p2v:author:*")[0].decode()]
    redis.delete(harmed[0], "p2v:alias:a", "p2v:snapshot")
    redis.hset(harmed[1], "vector", redis.hget(harmed[2], "vector"))
    for key, field in zip(harmed[2:], ("vector", "boost", "space", "name"), strict=True):
        redis.hset(key, field, "7")
    redis.mset({f"p2v:alias:{name}": IDS[1] for name in ("b", "gone", IDS[9])})
    for key in ("paper:gone", "author:gone", "paper:a"):
        redis.hset(f"p2v:{key}", "vector", "")
    eventually(lambda: trainer.settle() and contents() == expected, 20)


def test_authors_and_aliases_follow_deletions_merges_and_unmerges(redis, tmp_path):
    def assert_current(aliases):
        assert trainer.settle()
        keys, vectors = P2V(trainer.trainer.path).vectors("authors")
        assert {key.decode() for key in redis.keys("p2v:author:*")} == {
            f"p2v:author:{key}" for key in keys
        }
        for key, vector in zip(keys, vectors, strict=True):
            assert redis.hget(f"p2v:author:{key}", "vector") == vector.tobytes()
        held = {key.decode()[10:]: redis.get(key).decode() for key in redis.keys("p2v:alias:*")}
        assert held == aliases

    trainer = Publishing(redis.url, tmp_path)
    secret = {"id": "a", "title": "Moss", "authors": [{"id": "A1", "name": "Annabel Secret"}]}
    trainer.apply(
        [*PAPERS[:50], secret, {"id": "b", "authors": [{"id": "A1", "name": "A. Alder"}]}]
    )
    assert_current({})
    trainer.apply([{"id": name, "deleted": True} for name in ["a", *IDS[:9]]])
    assert_current({})
    assert redis.hget("p2v:author:A1", "name") == b"A. Alder"
    trainer.apply([{"id": IDS[10], "merged_into": IDS[11]}])
    trainer.trainer.train()
    assert_current({IDS[10]: IDS[11]})
    trainer.apply([{"id": IDS[10], "unmerge": True}])
    assert_current({})


def test_a_first_vector_that_lands_after_its_papers_deletion_is_removed(redis, tmp_path):
    trainer, delayed = Publishing(redis.url, tmp_path), []
    slow = SimpleNamespace(keys=trainer.redis.keys, send=delayed.extend)
    with closing(FirstVectors(slow, trainer.trainer.engine, str)) as first_vectors:
        first_vectors.add(trainer.apply(PAPERS[:2]).arrived, list)
        first_vectors.send()
    trainer.apply([{"id": IDS[0], "deleted": True}, {"id": IDS[1], "title": "Another subject"}])
    assert trainer.settle()
    expected = redis.hgetall(f"p2v:paper:{IDS[1]}")
    trainer.redis.send(delayed)
    assert redis.exists(f"p2v:paper:{IDS[0]}") and trainer.settle()
    assert not redis.exists(f"p2v:paper:{IDS[0]}")
    assert redis.hgetall(f"p2v:paper:{IDS[1]}") == expected


@pytest.mark.parametrize("protocol", [2, 3])
def test_a_restart_keeps_the_vector_set_and_a_wrong_one_is_replaced(
    redis, with_vector_sets, tmp_path, protocol
):
    def members():
        return {name.decode() for name in ask("VRANDMEMBER", INDEX, 100)}

    trainer, ask = Publishing(f"{redis.url}?protocol={protocol}", tmp_path), redis.execute_command
    trainer.apply([*PAPERS[:50], {"id": "blank"}])
    assert trainer.settle() and members() == {*IDS[:50]}
    redis.config_resetstat()
    trainer.restart()
    assert trainer.settle() and calls(redis, "VADD") == 1  # it tries whether Redis has the command
    ask("VADD", INDEX, "VALUES", 100, *range(100), "stranger", "NOQUANT")
    eventually(lambda: trainer.settle() and members() == {*IDS[:50]}, 20)
    trainer.apply([{"citing": IDS[0], "cited": "blank"}])
    assert trainer.settle() and "blank" in members()
    for retracted in (True, False):
        trainer.apply([{"id": IDS[1], "retracted": retracted}])
        assert trainer.settle() and (IDS[1] in members()) != retracted
        assert redis.hget(f"p2v:paper:{IDS[1]}", "suggestible") == b"%d" % (not retracted)


def test_the_client_does_not_answer_from_part_of_the_set(
    redis, with_vector_sets, tmp_path, monkeypatch
):
    monkeypatch.setattr(client, "PATIENCE_SECONDS", 0)
    redis.execute_command("ACL SETUSER", "reader", "on", ">a", "~p2v:*", *READERS_RIGHTS)
    trainer, reader = (
        Publishing(redis.url, tmp_path),
        VectorClient(redis.url.replace("//", "//reader:a@")),
    )
    trainer.apply(PAPERS[:20])
    assert trainer.settle() and len(reader.similar(IDS[0])) == 10
    trainer.apply(PAPERS[20:50])
    settle(trainer.hashes)
    with pytest.raises(P2VError, match="it has 20 of 50 papers"):
        reader.similar(IDS[0])
    assert trainer.settle() and reader.similar(IDS[0]) == reader.similar(IDS[0], among=IDS[:50])
    redis.hset(f"p2v:paper:{IDS[1]}", "space", "the next")
    with pytest.raises(P2VError, match="new space"):
        reader.similar(IDS[0])


def test_attributes_follow_corrections_restarts_and_their_names(redis, with_vector_sets, tmp_path):
    def passing(condition):
        assert trainer.settle()
        asked = "VSIM", INDEX, "ELE", IDS[9], "COUNT", 50, "FILTER", condition
        return {name.decode() for name in redis.execute_command(*asked)}

    fields = {"shelf-mark": 'É "1"', "tags": ["maths"], "open": True}
    trainer = Publishing(redis.url, tmp_path, attributes=["year", "venue", "shelf-mark"])
    trainer.apply([*PAPERS[:50], {"id": IDS[0], "metadata": fields, "published": "1905"}])
    assert passing(""".shelf-mark == 'É "1"' and .year < 1906""") == {IDS[0]}
    assert not passing(".open")
    trainer.apply([{"id": IDS[1], "venue": "Mind"}, {"id": IDS[0], "metadata": {"shelf-mark": ""}}])
    assert passing('.venue == "Mind"') == {IDS[1]} and not passing('.shelf-mark != ""')

    trainer.apply([{"id": IDS[2], "venue": "Mind"}])
    trainer.restart(["venue", "tags", "open"])
    assert passing('.venue == "Mind"') == {*IDS[1:3]} and not passing(".year > 0")
    trainer.trainer.train()
    assert passing('"maths" in .tags and .open') == {IDS[0]}
    trainer.restart()
    assert trainer.settle()
    assert not any(redis.execute_command("VGETATTR", INDEX, name) for name in IDS[:50])
