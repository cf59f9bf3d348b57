"""The manual's recipes for Kafka Connect, with the real connectors, servers and column types."""

import re
import subprocess
from contextlib import contextmanager
from urllib.request import ProxyHandler, Request, build_opener

import numpy as np
import psycopg
import pytest

from p2v_stream import P2V, P2VError
from tests.manual import ROOT, blocks, commands
from tests.services.deployment import (
    STACK,
    Deployment,
    eventually,
    local_stack,
)

pytestmark = pytest.mark.campaign

FEEDS, SINKS = ROOT / "docs/feeds.md", ROOT / "docs/sinks.md"
RECIPE, NO_SCHEMAS, UNWRAP = blocks(FEEDS, "properties")
[FULL_ROWS] = blocks(FEEDS, "sql")
[INGEST] = (words for words in commands(FEEDS) if words[0] == "ingest")
FORMS = {"": "", "no schemas": NO_SCHEMAS, "unwrapped": UNWRAP, "both": NO_SCHEMAS + UNWRAP}
DEBEZIUMS_DEFAULTS = re.sub(r"(?m)^(decimal.handling|time.precision).*\n", "", RECIPE)
in_each_form = pytest.mark.parametrize(
    "form", FORMS.values(), ids=[name or "plain" for name in FORMS]
)

TABLES = """
CREATE TABLE papers (
    id {id} PRIMARY KEY, name text NOT NULL, abstract text, published date, authors jsonb,
    keywords text[], refs {cited}[], collection text DEFAULT 'unsorted', reviewer_email text
);
ALTER TABLE papers ALTER abstract SET STORAGE EXTERNAL, ALTER refs SET STORAGE EXTERNAL,
    ALTER keywords SET STORAGE EXTERNAL, ALTER authors SET STORAGE EXTERNAL;
CREATE TABLE citations (id serial PRIMARY KEY, citing {cited} NOT NULL, cited {cited} NOT NULL);
INSERT INTO papers (id, name, published, collection) VALUES
    (0, 'Ferns', '1975-07-13', 'theses'), (2, 'Lichen', '1968-11-27', NULL),
    (3, 'Walls', NULL, NULL), (12345, 'Tides', '2019-09-06', NULL);
INSERT INTO citations (citing, cited) VALUES (2, 0), (2, 3), (3, 12345);
"""
LONG = {
    "abstract": " ".join(f"moss{n}" for n in range(600)),
    "keywords": [f"keyword {n}" for n in range(300)],
    "authors": [{"name": f"Author Number{n}"} for n in range(100)],
    "references": list(range(100_000, 100_900)),
}
SNAPSHOT = {
    0: {"title": "Ferns", "published": "1975-07-13", "metadata": {"collection": "theses"}},
    2: {"title": "Lichen", "published": "1968-11-27", "references": [0, 3]},
    3: {"title": "Walls", "references": [12345]},
    12345: {"title": "Tides", "published": "2019-09-06"},
}


@pytest.fixture(scope="module")
def stack(tmp_path_factory):
    with local_stack(tmp_path_factory.mktemp("connect")) as running:
        yield running


@contextmanager
def connector(stack, deployment, settings):
    """In the deployment's namespace, and under its name."""
    file = deployment.folder / f"{deployment.namespace}.properties"
    file.write_text(re.sub(r"=p2v\.", f"={deployment.namespace}.", settings))
    url = subprocess.check_output([STACK, "connect", file], env=stack.env, text=True).split("=")[1]
    try:
        yield
    finally:
        request = Request(f"{url.strip()}/connectors/{file.stem}", method="DELETE")
        build_opener(ProxyHandler({})).open(request).close()


@pytest.fixture
def deployment(stack, tmp_path):
    with Deployment(stack, tmp_path) as running:
        yield running
    print(running.logs())


class Catalogue:
    """A database of its own, which Debezium, an ingest worker and a trainer follow."""

    def __init__(self, stack, deployment, database):
        self.stack, self.deployment, self.database = stack, deployment, database
        self.run = database.execute

    @contextmanager
    def followed(self, settings, *flags):
        self.worker = self.deployment.start(*INGEST, *flags)
        self.worker.says("Reading")
        self.trainer, info = self.deployment.trainer("--checkpoint-seconds", 1), self.database.info
        own = f"database.port={info.port}\ndatabase.dbname={info.dbname}\nslot.name={info.dbname}\n"
        with connector(self.stack, self.deployment, settings + own):
            yield

    def insert_long_paper(self):
        values = LONG | {"authors": psycopg.types.json.Jsonb(LONG["authors"])}
        self.run(
            "INSERT INTO papers (id, name, abstract, keywords, authors, refs, collection, "
            "reviewer_email) VALUES (1, 'Moss', %(abstract)s, %(keywords)s, %(authors)s, "
            "%(references)s, NULL, 'someone@example.org')",
            values,
        )
        toast = self.run("SELECT reltoastrelid::regclass FROM pg_class WHERE relname = 'papers'")
        out_of_line = self.run(f"SELECT count(DISTINCT chunk_id) FROM {toast.fetchone()[0]}")
        assert out_of_line.fetchone()[0] == len(LONG)

    def becomes(self, papers):
        """The library, and a vector in Redis for each paper."""

        def holds():
            try:
                return (
                    self.deployment.assert_holds([{"id": id} | p for id, p in papers.items()])
                    is None
                )
            except (AssertionError, P2VError, FileNotFoundError):
                return False

        try:
            eventually(holds, 60, pause=0.5)
        finally:  # which says what differs
            self.deployment.assert_holds([{"id": id} | paper for id, paper in papers.items()])
        vectors = [self.deployment.client.vector(str(id)) for id in papers]
        assert np.allclose(np.linalg.norm(vectors, axis=1), 1, atol=1e-3)


@pytest.fixture
def catalogue(stack, deployment):
    name, url = deployment.namespace.replace("-", "_"), stack.postgresql()
    with psycopg.connect(url, autocommit=True) as server:
        server.execute(f"CREATE DATABASE {name}")
        with psycopg.connect(url, dbname=name, autocommit=True) as database:
            yield Catalogue(stack, deployment, database)
        eventually(
            lambda: not server.execute("SELECT FROM pg_replication_slots WHERE active").rowcount
        )
        server.execute(f"DROP DATABASE {name} WITH (FORCE)")  # with its slot


def follow_every_change(catalogue, settings, id):
    catalogue.run(TABLES.format(id=id, cited="int" if id == "serial" else id) + FULL_ROWS)
    with catalogue.followed(settings):
        catalogue.becomes(SNAPSHOT)
        catalogue.insert_long_paper()
        catalogue.run("UPDATE papers SET name = 'Mosses' WHERE id = 1")
        catalogue.run("UPDATE papers SET collection = NULL WHERE id = 0")
        catalogue.run("UPDATE citations SET cited = 1 WHERE cited = 3")
        catalogue.run("DELETE FROM citations WHERE cited = 0")
        papers = SNAPSHOT | {
            0: {"title": "Ferns", "published": "1975-07-13"},
            1: LONG | {"title": "Mosses"},
            2: SNAPSHOT[2] | {"references": [1]},
        }
        catalogue.becomes(papers)
        catalogue.run("UPDATE papers SET id = 9 WHERE id = 1; DELETE FROM papers WHERE id = 0")
        papers[9], papers[2] = papers.pop(1), papers[2] | {"references": []}  # 1 is gone
        del papers[0]
        catalogue.becomes(papers)
    log = catalogue.worker.log()
    assert "Set aside" not in log and "Dropped" not in log and "not read: reviewer_email" in log


@in_each_form
@pytest.mark.parametrize("id", ["serial", "numeric(12, 0)"])
def test_the_manuals_recipe_follows_every_change(catalogue, form, id):
    follow_every_change(catalogue, RECIPE + form, id)


@pytest.mark.parametrize("id", ["numeric(12, 0)", "numeric"])
def test_with_schemas_debeziums_own_numbers_and_dates_are_read(catalogue, id):
    follow_every_change(catalogue, DEBEZIUMS_DEFAULTS, id)


def test_an_id_that_is_not_the_primary_key(catalogue):
    catalogue.run(TABLES.format(id="serial", cited="int") + FULL_ROWS)
    catalogue.run("DELETE FROM citations; ALTER TABLE papers ADD handle int")
    catalogue.run(
        "UPDATE papers SET handle = id + 50; ALTER TABLE papers ALTER handle SET NOT NULL"
    )
    [key], [flag] = (
        re.findall(f"`({text})`", FEEDS.read_text()) for text in (";public.*?", "--column id=.*?")
    )
    settings = RECIPE.replace("citing,cited", f"citing,cited{key}") + NO_SCHEMAS + UNWRAP
    papers = {id + 50: paper | {"references": []} for id, paper in SNAPSHOT.items()}
    with catalogue.followed(settings, *flag.split()):
        catalogue.becomes(papers)
        catalogue.run("DELETE FROM papers WHERE id = 2; UPDATE papers SET handle = 7 WHERE id = 3")
        catalogue.becomes({50: papers[50], 7: papers[53], 12395: papers[12395]})


@in_each_form
def test_without_whole_rows_nothing_is_spoilt(catalogue, form):
    catalogue.run(TABLES.format(id="serial", cited="int"))
    with catalogue.followed(re.sub("message.key.columns.*", "", RECIPE) + form):
        catalogue.becomes(SNAPSHOT)
        catalogue.insert_long_paper()
        catalogue.run("UPDATE papers SET name = 'Mosses' WHERE id = 1")
        catalogue.run("DELETE FROM papers WHERE id = 12345; DELETE FROM citations WHERE cited = 3")
        catalogue.worker.says("Set aside .*citations.*REPLICA IDENTITY FULL")
        papers = {0: SNAPSHOT[0], 2: SNAPSHOT[2], 3: {"title": "Walls"}}
        catalogue.becomes(papers | {1: LONG | {"title": "Mosses"}})
        catalogue.run("UPDATE papers SET id = 9 WHERE id = 1")
        catalogue.worker.says("field abstract.*REPLICA IDENTITY FULL")
        catalogue.becomes(papers | {9: {"title": "Mosses"}})
    assert catalogue.worker.log().count("Set aside") == 1


@pytest.mark.parametrize("form", [NO_SCHEMAS, NO_SCHEMAS + UNWRAP], ids=["plain", "unwrapped"])
@pytest.mark.parametrize(
    ("id", "remedy", "n_refused"),
    [
        ("serial", "time.precision.mode=isostring", 1),
        ("numeric(12, 0)", "decimal.handling.mode", 7),
    ],
)
def test_without_schemas_what_could_be_misread_is_refused(catalogue, form, id, remedy, n_refused):
    catalogue.run(TABLES.format(id=id, cited="int" if id == "serial" else id) + FULL_ROWS)
    with catalogue.followed(DEBEZIUMS_DEFAULTS + form):
        eventually(lambda: catalogue.worker.log().count(remedy) == n_refused)
        if id == "serial":
            catalogue.becomes({id: SNAPSHOT[id] for id in (2, 3, 12345)})


def test_a_sink_connector_gets_each_paper_correction_and_deletion(stack, deployment):
    def written():
        return (file.read_text() if file.exists() else "").splitlines()

    [settings], file = blocks(SINKS, "properties"), deployment.folder / "vectors.txt"
    settings += (
        f"connector.class=org.apache.kafka.connect.file.FileStreamSinkConnector\nfile={file}"
    )
    deployment.publish(
        [{"id": "10.1/abc", "title": "Moss on walls"}, {"id": "b", "title": "Ferns"}]
    )
    deployment.start("ingest")
    trainer = deployment.trainer("--sink", "kafka")
    deployment.wait_for_snapshot(2)
    with connector(stack, deployment, settings):
        eventually(lambda: any("id=b" in line for line in written()))
        deployment.publish([{"id": "10.1/abc", "venue": "Bryo"}, {"id": "b", "deleted": True}])
        eventually(lambda: "null" in written() and any("venue=Bryo" in w for w in written()))
        trainer.stop()
        messages = deployment.consume("vectors")
        eventually(lambda: len(written()) == len(messages))
    line = next(line for line in reversed(written()) if "id=10.1/abc" in line)
    vector = np.array(re.search(r"vector=\[(.*?)\]", line)[1].split(","), float)
    assert vector @ P2V(deployment.state).vector("10.1/abc") > 0.998
