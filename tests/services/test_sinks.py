"""The Kafka and PostgreSQL sinks on real servers, with the publisher turned by hand."""

from contextlib import closing
from dataclasses import dataclass
from urllib.parse import urlsplit

import pytest
from kafka.admin import ConfigResource

from p2v_stream.model.engine import Engine
from p2v_stream.settings import Settings
from p2v_stream.storage.store import Store
from p2v_stream.streaming.publishing.publisher import Publisher
from p2v_stream.streaming.publishing.source import RecordSource
from p2v_stream.streaming.sinks import postgresql
from p2v_stream.streaming.sinks.documents import Context
from p2v_stream.streaming.trainer.publishers import further_sinks
from tests.helpers import PAPERS, deltas
from tests.manual import ROOT, blocks
from tests.services.deployment import eventually
from tests.services.proxy import Proxy
from tests.services.sinks import Topic, assert_equal_to

IDS = [paper["id"] for paper in PAPERS]
ODD = {
    "id": '\'); DROP TABLE "x" -- %s {é}',
    "venue": "Ünï\0code \\u0000 " + "".join(map(chr, range(0x4E00, 0x5500))),
    "published": "2019",
    "metadata": {"tags": ["a", 'b"'], "z": 1.0, "open": False, "copies": 2**62, "share": 1e-7},
}


@dataclass
class Owner:
    library: str = "library"
    home: str = "home"
    take_over: bool = False
    has_redis: bool = True

    def allows_other_sinks(self):
        return True

    def may_write_after(self, last_home):
        return self.has_redis or last_home == self.home


class Trainer:
    def __init__(self, deployment, place, papers=PAPERS[:60], dimension=16):
        self.place, self.publisher = place, None
        self._servers = {"kafka": deployment.kafka, "namespace": deployment.namespace}
        self.engine = Engine(Settings(threads=1, dimension=dimension))
        self.engine.apply(deltas(papers))
        self.restart()

    def restart(self, address=None, **owner):
        if self.publisher:
            self.publisher.close()
        engine, source = self.engine, RecordSource(self.engine)
        sinks, dimension = [address or self.place.address], engine.settings.dimension
        settings = Settings(**self._servers, sink=sinks, dimension=dimension)
        [sink] = further_sinks(Context(source, Owner(**owner), settings, engine.space, Store()))
        self.publisher = Publisher(source, sink, Store())

    def apply(self, events):
        self.publisher.queue(self.engine.apply(deltas(events)))
        self.publisher.publish()

    def settle(self):
        """Returns how many papers one check and one snapshot write."""
        before = self.publisher.n_written
        self.publisher.check()
        self.publisher.begin_snapshot()
        while self.publisher.busy:
            self.publisher.step()
        return self.publisher.n_written - before

    def assert_catches_up(self):
        eventually(lambda: self.settle() == 0 and self.publisher.behind_since is None, 30)
        assert_equal_to(self.engine, self.place.papers())


@pytest.fixture
def start(deployment):
    trainers = []
    yield lambda *given: trainers.append(Trainer(deployment, *given)) or trainers[-1]
    for trainer in trainers:
        trainer.publisher.close()


@pytest.fixture(params=["table", "topic"])
def place(request, deployment):
    return request.getfixturevalue("table") if request.param == "table" else Topic(deployment)


@pytest.fixture
def trainer(start, place):
    (trainer := start(place)).assert_catches_up()
    return trainer


def test_arrivals_corrections_merges_and_deletions_do_not_wait_for_a_snapshot(trainer):
    before = trainer.place.papers()
    trainer.apply([ODD, {"id": IDS[1], "merged_into": IDS[2]}, {"id": IDS[0], "deleted": True}])
    trainer.apply([{"id": IDS[3], "metadata": {"shelf": "A1"}, "published": "2020-02"}])
    held = trainer.place.papers()
    assert held.keys() == {*IDS[2:60], ODD["id"]}
    corrected, odd = held[IDS[3]], held[ODD["id"]]
    assert corrected["metadata"]["shelf"] == "A1" and corrected["published"] == "2020-02-29"
    assert corrected["version"] > before[IDS[3]]["version"] and not corrected["blank"]
    assert (odd["year"], odd["blank"], odd["metadata"]) == (2019, True, ODD["metadata"])


def test_a_paper_with_over_a_megabyte_of_metadata_is_written(trainer):
    metadata = {f"field {number}": "\x01" * 2000 for number in range(100)}
    trainer.apply([{"id": "large", "metadata": metadata}])
    assert trainer.place.papers()["large"]["metadata"] == metadata


def test_a_restart_writes_only_what_changed_while_it_was_down(trainer):
    trainer.apply([ODD])
    trainer.assert_catches_up()
    trainer.restart()
    assert trainer.settle() == 0
    trainer.engine.apply(
        deltas([{"id": IDS[3], "venue": "Other"}, {"id": ODD["id"], "deleted": True}])
    )
    trainer.restart()
    assert trainer.settle() == 1
    trainer.assert_catches_up()


def test_small_moves_are_not_sent_until_they_add_up(start, table):
    trainer = start(table)
    trainer.engine.train(200_000)
    trainer.assert_catches_up()
    written = 0
    for _ in range(30):
        trainer.engine.papers.v.vectors[:, 0] += 0.003
        written += trainer.settle()
        assert_equal_to(trainer.engine, table.papers())
    assert 0 < written < 30 * 60 / 4


def test_a_sink_that_is_dropped_is_filled_again(trainer):
    trainer.place.drop()
    eventually(trainer.settle, 30)
    trainer.assert_catches_up()


def test_a_table_that_is_emptied_or_goes_back_to_a_backup_is_mended(start, table):
    (trainer := start(table)).assert_catches_up()
    table.run("TRUNCATE p2v_vectors")
    assert trainer.settle() == 60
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
    trainer.engine.restart(Settings(threads=1, dimension=dimension))
    trainer.restart()
    assert trainer.settle() == 60
    trainer.assert_catches_up()


def test_what_another_trainer_wrote_is_put_right_but_not_while_redis_is_down(trainer, start):
    other = start(trainer.place, PAPERS[50:70])
    other.restart(home="copy", has_redis=False)
    assert other.settle() == 0 and not other.publisher.healthy
    trainer.restart(has_redis=False)
    trainer.assert_catches_up()
    other.restart(home="copy")
    other.assert_catches_up()
    assert trainer.settle() == 0 and trainer.place.papers().keys() == {*IDS[50:70]}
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
    start(table, PAPERS[:10]).assert_catches_up()
    old.apply([PAPERS[60], {"id": IDS[0], "deleted": True}])
    assert table.papers().keys() == {*IDS[:10]}


def test_a_table_of_another_library_or_of_the_user_is_left_alone(start, table, caplog):
    start(table).assert_catches_up()
    other = start(table, PAPERS[100:105])
    other.restart(library="another")
    assert other.settle() == 0 and len(table.papers()) == 60 and "--take-over" in caplog.text
    other.restart(library="another", take_over=True)
    other.assert_catches_up()
    table.drop()
    table.run("CREATE TABLE p2v_vectors AS SELECT 'mine' AS id")
    assert other.settle() + other.settle() == 0 and "lacks the columns vector" in caplog.text
    assert table.run("SELECT * FROM p2v_vectors") == [{"id": "mine"}]


def test_a_connection_that_hangs_is_given_up_and_no_password_is_logged(
    start, table, monkeypatch, caplog
):
    trainer, parts = start(table), urlsplit(table.address)
    with closing(Proxy(parts.port)) as proxy:
        secret = parts.password or "secret-word"
        trainer.restart(
            f"postgresql://{parts.username}:{secret}@127.0.0.1:{proxy.port}{parts.path}"
        )
        trainer.assert_catches_up()
        proxy.hang()
        with monkeypatch.context() as hurried:
            hurried.setattr(postgresql, "PATIENCE_SECONDS", 0.1)
            trainer.apply([{"id": IDS[0], "deleted": True}])
        assert "does not answer" in caplog.text and trainer.publisher.behind_since
        trainer.assert_catches_up()
    trainer.settle()
    trainer.settle()
    assert "connection failed" in caplog.text and secret not in caplog.text


@pytest.mark.parametrize(("dimension", "is_indexed"), [(2000, True), (4000, True), (4001, False)])
def test_long_vectors_get_an_index_where_pgvector_has_one(start, table, dimension, is_indexed):
    start(table, PAPERS[:3]).assert_catches_up()
    trainer = start(table, PAPERS[:3], dimension)
    trainer.assert_catches_up()
    trainer.restart()
    assert trainer.settle() == 0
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
