"""Topics are created as safely as the cluster allows, also under a hosted one's policy."""

import json
import shutil
import subprocess
import time
from contextlib import ExitStack, closing
from pathlib import Path
from threading import Event

import pytest
from kafka import TopicPartition
from kafka.admin import (
    ACL,
    ACLOperation,
    ACLPermissionType,
    ACLResourcePatternType,
    ConfigResource,
    OffsetSpec,
    ResourcePattern,
    ResourceType,
)

from p2v_stream import P2VError
from p2v_stream.settings import Settings
from p2v_stream.streaming.connections import topics
from p2v_stream.streaming.ingest import worker
from tests.helpers import PAPERS, p2v, write_jsonl
from tests.services.deployment import (
    CACHE,
    Stack,
    eventually,
    free_ports,
    local_stack,
    without_servers,
)

CAP, WEEK = 600_000, str(7 * topics.DAY_MS)
ROOMY = topics.LARGE_MESSAGES["max.message.bytes"]


def hosted(folder):
    if not shutil.which("javac"):
        without_servers("A broker's policy is compiled with javac.")
    if not any(CACHE.glob("kafka-*")):
        with local_stack(folder / "download"):
            pass
    policy = Path(__file__).with_name("HostedPolicy.java")
    jars = f"{max(CACHE.glob('kafka-*'))}/*"
    subprocess.run(
        ["javac", "-proc:none", "-cp", jars, "-d", folder / "classes", policy], check=True
    )
    (folder / "kafka.properties").write_text(
        "create.topic.policy.class.name=HostedPolicy\n"
        "authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer\n"
        "allow.everyone.if.no.acl.found=true\n"
        "log.retention.check.interval.ms=200\nlog.initial.task.delay.ms=0\n"
    )
    return local_stack(folder)


@pytest.fixture(scope="module")
def servers(tmp_path_factory):
    with hosted(tmp_path_factory.mktemp("stack")) as stack:
        yield stack


def under(rules, deployment):
    deployment.namespace = deployment.env["P2V_NAMESPACE"] = f"{rules}-{deployment.namespace}"
    deployment.look_at(deployment.env["P2V_REDIS"])


def made(kafka, namespace, topic="rejected"):
    """Its settings, once the topics have been created."""
    settings, name = Settings(kafka=kafka, namespace=namespace), f"{namespace}.{topic}"
    topics.create_topics(settings)
    with closing(topics.admin(settings)) as admin:
        asked = [ConfigResource("TOPIC", name)]  # a broker may not know of it yet
        found = eventually(
            lambda: admin.describe_configs(asked, config_filter="all")["topic"][name]
        )
        partitions = eventually(lambda: admin.describe_topics([name])[0]["partitions"])
    shape = {"partitions": len(partitions), "copies": len(partitions[0]["replica_nodes"])}
    return shape | {key: config["value"] for key, config in found.items()}


@pytest.mark.parametrize(
    ("rules", "topic", "expected"),
    [
        ("free", "papers", {"max.message.bytes": ROOMY, "partitions": 8, "copies": 1}),
        ("capped", "rejected", {"max.message.bytes": str(CAP), "segment.ms": "86400000"}),
        ("nosync-noroll", "rejected", {"max.message.bytes": ROOMY, "retention.ms": WEEK}),
        ("fixed", "papers", {"max.message.bytes": "1048588", "partitions": 8}),
        ("narrow-capped", "papers", {"max.message.bytes": str(CAP), "partitions": 1}),
    ],
)
def test_only_what_the_cluster_refuses_is_given_up(servers, rules, topic, expected):
    assert expected.items() <= made(servers["P2V_KAFKA"], rules, topic).items()


def test_the_services_work_within_a_cap_and_set_aside_what_is_past_it(deployment):
    under("capped", deployment)
    deployment.start("ingest"), deployment.trainer()
    large = [{"id": f"large-{n}", "abstract": "brane " * (CAP // n)} for n in (5, 10, 20)]
    file = write_jsonl(deployment.folder / "papers.jsonl", [*large, *PAPERS[:5]])
    assert "large-5 will be set aside" in p2v("publish", file, env=deployment.env).stderr
    deployment.wait_for_snapshot(6)
    reasons = [dict(m.headers)["reason"].decode() for m in deployment.consume("rejected")]
    assert sorted(reason.rpartition(".")[2] for reason in reasons) == ["deltas", "papers"]
    assert all("max.message.bytes" in reason for reason in reasons)


def test_a_refusal_that_nothing_avoids_stops_the_services_with_its_cause(deployment):
    under("three", deployment)
    for service in [deployment.start("ingest"), deployment.trainer()]:
        service.fails_with("refuses to create the topic", "replication factor must be 3")


def test_a_right_that_is_lacking_is_named(deployment):
    def rule(kind, operation, resource, name, pattern=ACLResourcePatternType.LITERAL):
        return ACL("User:*", "*", operation, kind, ResourcePattern(resource, name, pattern))

    allow, cluster = ACLPermissionType.ALLOW, (ResourceType.CLUSTER, "kafka-cluster")
    rules = [rule(allow, ACLOperation.ALL, *cluster)]
    rules += [rule(ACLPermissionType.DENY, ACLOperation.CREATE, *cluster)]
    for prefix, operation in [("reading", ACLOperation.READ), ("blind", ACLOperation.CREATE)]:
        rules += [
            rule(allow, operation, ResourceType.TOPIC, prefix, ACLResourcePatternType.PREFIXED)
        ]
    with deployment.admin() as admin:
        assert not admin.create_acls(rules)["failed"]
    for namespace, cause in [("reading", "refuses to create.*uthoriz"), ("blind", "to describe")]:
        with pytest.raises(P2VError, match=cause):
            made(deployment.kafka, namespace)


def test_a_cap_that_kafka_does_not_tell_stops_ingest(deployment, monkeypatch):
    under("capped", deployment)
    deployment.publish([{"id": "large", "abstract": "brane " * (CAP // 10)}])
    monkeypatch.setattr(topics, "config_of", lambda *_: {})
    monkeypatch.setattr(worker, "TRIES_IF_TOO_LARGE", 2)
    with pytest.raises(P2VError, match="too large"):
        worker.run_ingest(
            Settings(kafka=deployment.kafka, namespace=deployment.namespace), Event(), {}
        )


def test_a_topic_is_never_made_without_its_compaction(servers):
    with closing(topics.admin(Settings(kafka=servers["P2V_KAFKA"]))) as admin:
        with pytest.raises(P2VError, match="no setting may be changed"):
            topics.create_topic(admin, "fixed.vectors", {"cleanup.policy": "compact"})
        assert "fixed.vectors" not in admin.list_topics()


@pytest.mark.parametrize("configs", [None, {"retention.ms": "-1"}])
def test_old_rejections_expire_although_new_ones_keep_coming(deployment, configs):
    partition, now = TopicPartition(f"{deployment.namespace}.rejected", 0), time.time()
    with deployment.admin() as admin:
        if configs:  # as release 0.1 made it
            admin.create_topics({partition.topic: {"configs": configs}}, wait_for_metadata=True)
        deployment.publish([])
        for days_ago in (8, 6, 0):
            stamp = int(1000 * now) - days_ago * topics.DAY_MS
            deployment.produce("rejected", [b"text"], timestamp_ms=stamp)
        first = {partition: OffsetSpec.EARLIEST}
        assert eventually(lambda: admin.list_partition_offsets(first)[partition].offset, 20) == 1


def test_a_retention_that_the_user_chose_is_kept(deployment):
    with deployment.admin() as admin:
        topic = {f"{deployment.namespace}.rejected": {"configs": {"retention.ms": "99999999999"}}}
        admin.create_topics(topic, wait_for_metadata=True)
    assert made(deployment.kafka, deployment.namespace)["retention.ms"] == "99999999999"


def join(first, folder, node):
    """Starts a further broker of the cluster."""
    ports, stack = free_ports(3), Stack(folder)
    controller = json.loads((first.folder / "ports.json").read_text())[1]
    (data := folder / "kafka/data").mkdir(parents=True)
    known = (first.folder / "kafka/data/meta.properties").read_text().splitlines()
    [cluster] = [line for line in known if line.startswith("cluster.id")]
    (data / "meta.properties").write_text(f"version=1\nnode.id={node}\n{cluster}\n")
    (folder / "ports.json").write_text(json.dumps(ports))
    (folder / "kafka.properties").write_text(
        f"process.roles=broker\nnode.id={node}\nlisteners=PLAINTEXT://127.0.0.1:{ports[0]}\n"
        f"controller.quorum.voters=1@127.0.0.1:{controller}\n"
    )
    return stack


@pytest.mark.campaign
def test_topics_have_three_copies_and_two_in_sync_where_there_are_brokers_enough(tmp_path):
    def replication(rules, topic="deltas"):
        found = made(first["P2V_KAFKA"], rules, topic)
        return found["copies"], int(found["min.insync.replicas"])

    with hosted(tmp_path) as first, ExitStack() as others:
        for node, expected in [(2, (2, 1)), (3, (3, 2)), (4, (3, 2))]:
            stack = join(first, tmp_path / f"node-{node}", node)
            others.callback(stack.down)
            stack.up()
            for topic in ("papers", "citations", "deltas", "rejected"):
                assert replication(f"of-{node}", topic) == expected
        assert replication("three-capped") == (3, 2)
        assert replication("nosync") == (3, 1)
        assert replication("two") == (2, 1)
