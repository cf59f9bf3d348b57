"""Redis as operators set it up: clusters, replicas, ACLs and a limit on memory."""

import re
from contextlib import closing
from pathlib import Path

import pytest

from p2v_stream import P2V, P2VError, VectorClient
from p2v_stream.model.engine import Engine
from p2v_stream.settings import Settings
from p2v_stream.storage.store import Store
from p2v_stream.streaming.connections.redis import RedisConnection
from p2v_stream.streaming.publishing.forecasting import Forecasting
from p2v_stream.streaming.publishing.publisher import Publisher
from p2v_stream.streaming.publishing.source import RecordSource
from p2v_stream.streaming.sinks.redis.sink import RedisSink
from p2v_stream.streaming.sinks.redis.vector_set import VectorSet
from tests.helpers import PAPERS, deltas
from tests.services.deployment import eventually, free_ports
from tests.services.failover import RedisPair

INDEX, IDS = "p2v:{index}:papers", [paper["id"] for paper in PAPERS]


class Publishing:
    """The trainer's side of Redis, turned by hand."""

    def __init__(self, url, folder, engine=None, attributes=()):
        settings = Settings(redis=url, threads=1, attribute=attributes)
        self.engine, redis = engine or Engine(settings), RedisConnection(settings)
        source = RecordSource(self.engine, Forecasting(self.engine, folder))
        vector_set = VectorSet(redis, source, settings, Store())
        sink = RedisSink(redis, self.engine.space, vector_set, lambda: True, lambda: "topic 0")
        self.publisher = Publisher(source, sink, Store())

    def apply(self, events):
        self.publisher.queue(self.engine.apply(deltas(events)))
        self.publisher.publish()

    def settle(self):
        self.publisher.check()
        self.publisher.begin_snapshot()
        while self.publisher.busy:
            self.publisher.step()
        while self.publisher.needs_maintenance:
            self.publisher.maintain()
        return self.publisher.healthy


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
    trainer.engine.apply(deltas({"id": name, "deleted": True} for name in IDS[:50]))  # unsent
    for start in range(50, 200, 10):
        trainer.apply({"id": name, "deleted": True} for name in IDS[start : start + 10])
        assert not redis.exists(f"p2v:paper:{IDS[start]}")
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
        assert not trainer.publisher.healthy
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
    trainer.engine.train(100_000)
    assert trainer.settle() and held(redis) != before
    eventually(lambda: held(replica) == held(redis), seconds=20)


def versions(redis):
    hashes = redis.keys("*:paper:*") + redis.keys("*:author:*")
    return {key.decode(): redis.hget(key, "version") for key in hashes}


def calls(redis, command):
    return redis.info("commandstats").get(f"cmdstat_{command}", {}).get("calls", 0)


def test_a_trainer_that_restarts_rewrites_nothing(deployment, redis):
    deployment.env["P2V_REDIS"] = redis.url
    deployment.look_at(redis.url)
    P2V(deployment.state, effort=0.05).train(PAPERS)
    key = f"{deployment.namespace}:paper:{IDS[-1]}"
    trainer = deployment.trainer("--no-vector-set")
    eventually(lambda: redis.hexists(key, "influence"))
    trainer.stop()
    before = versions(redis)
    redis.hdel(key, "influence")  # only a snapshot with a fitted forecaster can put it back
    trainer = deployment.trainer("--no-vector-set")
    eventually(lambda: redis.hexists(key, "influence"))
    trainer.stop()
    assert [name for name, version in versions(redis).items() if version != before[name]] == [key]


def test_a_restart_mends_only_the_keys_that_were_tampered_with(redis, tmp_path):
    def contents():
        hashes = {key: redis.hgetall(key) | {b"version": 0} for key in versions(redis)}
        return hashes | {key: redis.get(key) for key in redis.keys("p2v:alias:*")}

    trainer = Publishing(redis.url, tmp_path)
    trainer.apply([*PAPERS[:50], {"id": IDS[0], "aliases": ["a", "b"]}])
    assert trainer.settle()
    expected, before = contents(), versions(redis)
    harmed = [*(f"p2v:paper:{name}" for name in IDS[:5]), redis.keys("p2v:author:*")[0].decode()]
    redis.delete(harmed[0], "p2v:alias:a")
    redis.hset(harmed[1], "vector", redis.hget(harmed[2], "vector"))
    for key, field in zip(harmed[2:], ("vector", "boost", "space", "name"), strict=True):
        redis.hset(key, field, "7")
    redis.mset({"p2v:alias:b": IDS[1], "p2v:alias:gone": IDS[1]})
    for kind in ("paper", "author"):
        redis.hset(f"p2v:{kind}:gone", "vector", "")
    assert Publishing(redis.url, tmp_path, trainer.engine).settle() and contents() == expected
    assert {key for key, now in versions(redis).items() if now != before[key]} == {*harmed}


@pytest.mark.parametrize("protocol", [2, 3])
def test_a_restart_keeps_the_vector_set_and_mends_it(redis, with_vector_sets, tmp_path, protocol):
    url, ask = f"{redis.url}?protocol={protocol}", redis.execute_command
    trainer = Publishing(url, tmp_path)
    trainer.apply([*PAPERS[:50], {"id": "blank"}])
    assert trainer.settle()

    def additions_by_a_restart():
        before, restarted = calls(redis, "VADD"), Publishing(url, tmp_path, trainer.engine)
        assert restarted.settle() and restarted.settle()
        return calls(redis, "VADD") - before - 1  # one tries whether Redis has the command

    def embeddings():
        return [ask("VEMB", INDEX, name) for name in [*IDS[:50], "blank", "stranger"]]

    expected, elsewhere = embeddings(), ("VALUES", 100, *range(100))
    assert additions_by_a_restart() == 0
    ask("VREM", INDEX, IDS[0])
    for name in (IDS[1], "blank"):
        ask("VADD", INDEX, *elsewhere, name, "NOQUANT")
    assert additions_by_a_restart() == 2 and embeddings() == expected
    ask("VADD", INDEX, *elsewhere, "stranger", "NOQUANT")
    assert additions_by_a_restart() == 50 and embeddings() == expected


def test_a_set_that_its_user_may_not_read_is_built_again(redis, with_vector_sets, tmp_path):
    redis.execute_command("ACL SETUSER", "t", "on", ">a", "~p2v:*", "+@all", "-vemb")
    trainer = Publishing(url := redis.url.replace("//", "//t:a@"), tmp_path)
    trainer.apply(PAPERS[:10])
    assert trainer.settle()
    redis.execute_command("VREM", INDEX, IDS[0])
    assert Publishing(url, tmp_path, trainer.engine).settle()
    assert redis.execute_command("VCARD", INDEX) == 10


def test_attributes_follow_corrections_restarts_and_their_names(redis, with_vector_sets, tmp_path):
    def passing(condition):
        asked = "VSIM", INDEX, "ELE", IDS[9], "COUNT", 50, "FILTER", condition
        return {name.decode() for name in redis.execute_command(*asked)}

    def restarted(*names):
        before, again = calls(redis, "VADD"), Publishing(redis.url, tmp_path, engine, names)
        assert again.settle() and calls(redis, "VADD") - before == 1  # the trial alone
        return again

    fields = {"shelf-mark": 'É "1"', "tags": ["maths"], "open": True}
    trainer = Publishing(redis.url, tmp_path, attributes=["year", "venue", "shelf-mark"])
    engine = trainer.engine
    trainer.apply([*PAPERS[:50], {"id": IDS[0], "metadata": fields, "published": "1905"}])
    assert trainer.settle()
    assert passing(""".shelf-mark == 'É "1"' and .year < 1906""") == {IDS[0]}
    assert not passing(".open")
    trainer.apply([{"id": IDS[1], "venue": "Mind"}, {"id": IDS[0], "metadata": {"shelf-mark": ""}}])
    assert passing('.venue == "Mind"') == {IDS[1]} and not passing('.shelf-mark != ""')

    engine.apply(deltas([{"id": IDS[2], "venue": "Mind"}]))  # unsent
    trainer = restarted("venue", "tags", "open")
    assert passing('.venue == "Mind"') == {*IDS[1:3]} and not passing(".year > 0")
    engine.train(100_000)
    assert trainer.settle() and passing('"maths" in .tags and .open') == {IDS[0]}
    restarted()
    assert not any(redis.execute_command("VGETATTR", INDEX, name) for name in IDS[:50])
