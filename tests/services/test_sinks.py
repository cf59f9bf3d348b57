"""The Kafka and PostgreSQL sinks on real servers, with their followers turned by hand."""

import uuid

import psycopg
import pytest
from kafka.admin import ConfigResource

from p2v_stream.settings import Settings
from p2v_stream.streaming.followers.jobs import job_for
from p2v_stream.streaming.followers.link import FollowerConfig, sinks_by_name
from tests.following import PERMIT, HandTrainer, settle
from tests.helpers import PAPERS
from tests.manual import ROOT, blocks
from tests.services.deployment import eventually, free_ports
from tests.services.sinks import Topic, assert_equal_to

IDS = [paper["id"] for paper in PAPERS]
ODD = {
    "id": '\'); DROP TABLE "x" -- %s {é}',
    "venue": "Ünï\0code \\u0000 " + "".join(map(chr, range(0x4E00, 0x5500))),
    "published": "2019",
    "metadata": {"tags": ["a", 'b"'], "z": 1.0, "open": False, "copies": 2**62, "share": 1e-7},
}


class Trainer:
    def __init__(self, deployment, place, papers=PAPERS[:60], dimension=16):
        self.place, self.follower = place, None
        self._servers = {"kafka": deployment.kafka, "namespace": deployment.namespace}
        self.hand = HandTrainer(deployment.folder / uuid.uuid4().hex, papers, dimension=dimension)
        self.restart()

    def restart(self, address=None, **permit):
        self.close()
        settings = Settings(**self._servers, sink=[address or self.place.address])
        self.follower = job_for(FollowerConfig(*sinks_by_name(settings), self.hand.path, settings))
        self._permit = PERMIT._replace(**permit)

    def apply(self, events):
        self.hand.apply(events)
        return self.settle()

    def settle(self):
        return settle(self.follower, self._permit)

    def assert_catches_up(self):
        """Returns how many papers that took."""
        n_written = 0
        for _ in range(10):
            n_written += (settled := self.settle()).n_written
            if settled.ok:
                break
        assert_equal_to(self.hand.engine, self.place.papers())
        return n_written

    def close(self):
        if self.follower:
            self.follower._sink.close()


@pytest.fixture
def start(deployment):
    trainers = []
    yield lambda *given: trainers.append(Trainer(deployment, *given)) or trainers[-1]
    for trainer in trainers:
        trainer.close()


@pytest.fixture(params=["table", "topic"])
def place(request, deployment):
    return request.getfixturevalue("table") if request.param == "table" else Topic(deployment)


@pytest.fixture
def trainer(start, place):
    (trainer := start(place)).assert_catches_up()
    return trainer


def test_arrivals_corrections_merges_and_deletions_are_written(trainer):
    before = trainer.place.papers()
    trainer.apply([ODD, {"id": IDS[1], "merged_into": IDS[2]}, {"id": IDS[0], "deleted": True}])
    trainer.apply([{"id": IDS[3], "metadata": {"shelf": "A1"}, "published": "2020-02"}])
    held = trainer.place.papers()
    assert held.keys() == {*IDS[2:60], ODD["id"]}
    corrected, odd = held[IDS[3]], held[ODD["id"]]
    assert corrected["metadata"]["shelf"] == "A1" and corrected["published"] == "2020-02-29"
    assert corrected["version"] > before[IDS[3]]["version"] and not corrected["blank"]
    assert (odd["year"], odd["blank"], odd["metadata"]) == (2019, True, ODD["metadata"])
    trainer.apply([{"id": IDS[3], "retracted": True}])
    assert corrected["suggestible"] and not trainer.place.papers()[IDS[3]]["suggestible"]


def test_a_paper_with_over_a_megabyte_of_metadata_is_written(trainer):
    metadata = {f"field {number}": "\x01" * 2000 for number in range(100)}
    trainer.apply([{"id": "large", "metadata": metadata}])
    assert trainer.place.papers()["large"]["metadata"] == metadata


def test_a_restart_writes_only_what_changed_while_it_was_down(trainer):
    trainer.apply([ODD])
    trainer.hand.restart()
    trainer.restart()
    assert trainer.assert_catches_up() == 0
    trainer.hand.apply([{"id": IDS[3], "venue": "Other"}, {"id": ODD["id"], "deleted": True}])
    trainer.restart()
    assert trainer.assert_catches_up() == 1
    trainer.hand.train()
    assert trainer.assert_catches_up()


def test_a_sink_that_is_dropped_is_filled_again(trainer):
    trainer.place.drop()
    eventually(lambda: trainer.settle().n_written, 30)
    trainer.assert_catches_up()


def test_a_table_that_is_emptied_or_goes_back_to_a_backup_is_mended(start, table):
    (trainer := start(table)).assert_catches_up()
    table.run("TRUNCATE p2v_vectors")
    assert eventually(lambda: trainer.settle().n_written, 30) == 60
    tables = [table.name, table.name.replace("_vectors", "_writer")]
    backups = [f'"old-{name[1:]}' for name in tables]
    for name, backup in zip(tables, backups, strict=True):
        table.run(f"CREATE TABLE {backup} AS TABLE {name}")
    trainer.apply([{"id": IDS[0], "deleted": True}])
    for name, backup in zip(tables, backups, strict=True):
        table.run(f"TRUNCATE {name}; INSERT INTO {name} TABLE {backup}")
    assert IDS[0] in table.papers()
    trainer.assert_catches_up()


@pytest.mark.parametrize("dimension", [16, 24])
def test_a_new_space_replaces_every_vector(trainer, dimension):
    trainer.hand.engine.restart(Settings(threads=1, dimension=dimension))
    trainer.hand.engine.publish()
    trainer.hand.save()
    assert trainer.assert_catches_up() == 60


def test_what_another_trainer_wrote_is_put_right_but_not_while_redis_is_down(trainer, start):
    other = start(trainer.place, PAPERS[50:70])
    other.restart(home="copy", redis=False)
    assert not other.settle().ok
    trainer.restart(redis=False)
    trainer.assert_catches_up()
    other.restart(home="copy")
    other.assert_catches_up()
    eventually(lambda: not trainer.settle().ok, 30)
    assert trainer.place.papers().keys() == {*IDS[50:70]}
    trainer.restart()
    trainer.assert_catches_up()


def test_a_topic_that_someone_else_made_is_compacted_and_cleared(deployment, start):
    topic = Topic(deployment)
    with deployment.admin() as admin:
        admin.create_topics({topic.name: {"num_partitions": 3}})
        admin.wait_for_topics([topic.name])
        for key in (b"stranger", IDS[0].encode()):
            deployment.produce("vectors", [b"not JSON", {"vector": "text"}], key=key)
        start(topic).assert_catches_up()
        asked = [ConfigResource("TOPIC", topic.name, ["cleanup.policy"])]
        eventually(lambda: "'value': 'compact'" in str(admin.describe_configs(asked)), 30)


def test_a_replaced_trainer_cannot_write_to_the_table(start, table):
    (old := start(table)).assert_catches_up()
    old._permit = PERMIT._replace(redis=False)
    (new := start(table, PAPERS[:10])).restart(home="copy")
    new.assert_catches_up()
    assert not old.apply([PAPERS[60], {"id": IDS[0], "deleted": True}]).ok
    assert table.papers().keys() == {*IDS[:10]}


def test_a_table_of_another_library_or_of_the_user_is_left_alone(start, table, caplog):
    start(table).assert_catches_up()
    other = start(table, PAPERS[100:105])
    other.restart(library="another")
    assert not other.settle().ok and len(table.papers()) == 60 and "--take-over" in caplog.text
    other.restart(library="another", take_over=True)
    other.assert_catches_up()
    table.drop()
    table.run("CREATE TABLE p2v_vectors AS SELECT 'mine' AS id")
    eventually(lambda: not other.settle().ok and "lacks the columns vector" in caplog.text, 30)
    assert table.run("SELECT * FROM p2v_vectors") == [{"id": "mine"}]


def test_no_password_is_logged(start, table, caplog):
    [port], trainer = free_ports(1), start(table)
    trainer.restart(f"postgresql://me:secret-word@127.0.0.1:{port}/papers")
    assert not trainer.settle().ok
    assert "connection failed" in caplog.text and "secret-word" not in caplog.text


def test_behind_pgbouncer_writes_work_and_leave_nothing_in_the_session(start, table, pgbouncer_url):
    def seen_by_another_client():
        with psycopg.connect(pgbouncer_url, autocommit=True, prepare_threshold=None) as other:
            names = "lock_timeout", "idle_in_transaction_session_timeout"
            timeouts = [other.execute(f"SHOW {name}").fetchone() for name in names]
            return timeouts, other.execute("SELECT name FROM pg_prepared_statements").fetchall()

    before, trainer = seen_by_another_client(), start(table)
    trainer.restart(pgbouncer_url)
    for paper in PAPERS[60:72]:  # psycopg would prepare a statement at its fifth use
        assert trainer.apply([paper]).ok and seen_by_another_client() == before
    trainer.assert_catches_up()


@pytest.mark.parametrize(("dimension", "is_indexed"), [(2000, True), (4000, True), (4001, False)])
def test_long_vectors_get_an_index_where_pgvector_has_one(start, table, dimension, is_indexed):
    start(table, PAPERS[:3]).assert_catches_up()
    trainer = start(table, PAPERS[:3], dimension)
    trainer.assert_catches_up()
    trainer.restart()
    assert trainer.assert_catches_up() == 0
    nearest = (
        "SELECT id FROM p2v_vectors ORDER BY vector <=> (SELECT vector FROM p2v_vectors LIMIT 1)"
    )
    assert ("hnsw" in str(table.run(f"SET enable_sort = off; EXPLAIN {nearest}"))) == is_indexed


def test_the_manuals_query_gives_ten_papers_of_a_small_collection(start, table):
    theses = [{"id": name, "metadata": {"collection": "theses"}} for name in IDS[::40]]
    start(table, [*PAPERS, *theses, PAPERS[1] | {"id": "10.1/abc"}]).assert_catches_up()
    [recipe] = blocks(ROOT / "docs/sinks.md", "sql")
    _, query = recipe.split(";", 1)
    by_index = "SET enable_sort = off;"  # as the planner chooses for a large table
    exact = table.run(f"SET enable_indexscan = off; {query}")
    assert len(exact) == len(table.run(by_index + recipe)) == 10 > len(table.run(by_index + query))
    assert {row["id"] for row in table.run(by_index + recipe)} <= {*IDS[::40]}
