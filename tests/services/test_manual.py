"""The manual's examples that need Kafka, Redis, the web server or OpenAlex."""

import gzip
import json
import os
import subprocess

import pytest

from p2v_stream import P2V
from tests.formats.openalex_server import KEY, OpenAlexServer
from tests.formats.samples import work
from tests.helpers import p2v
from tests.manual import LIBRARY, ROOT, blocks, commands, lines_of
from tests.services.deployment import REDIS_PROGRAMS, eventually
from tests.web.serving import served


def shell(line, env=os.environ):
    path = {"PATH": f"{REDIS_PROGRAMS}:{env['PATH']}", "NO_PROXY": "127.0.0.1"}
    return subprocess.run(line, shell=True, env=env | path, capture_output=True, check=True).stdout


@pytest.fixture
def from_the_guide(deployment, monkeypatch):
    monkeypatch.chdir(deployment.folder)
    deployment.env["P2V_EFFORT"] = "0.02"
    lines = "".join(json.dumps(paper) + "\n" for paper in LIBRARY)
    (deployment.folder / "papers.jsonl.gz").write_bytes(gzip.compress(lines.encode()))
    for words in commands(ROOT / "docs/from-a-feed.md"):
        if words[0] in ("ingest", "trainer", "publish"):
            deployment.start(*words)
    deployment.wait_for_snapshot(len(LIBRARY))
    return deployment


def test_from_kafka_to_redis_and_to_the_api(from_the_guide, monkeypatch):
    running, own = from_the_guide, LIBRARY[-1]["id"]

    def redis_cli(page, more=""):
        line = lines_of(page, "redis-cli")[0]
        line = line.replace("redis-cli", f"redis-cli {more}").replace(
            "p2v:", f"{running.namespace}:"
        )
        return shell(line.replace("10.1/abc", own).replace("hep-th/9711200", own), running.env)

    assert len(redis_cli("docs/from-a-feed.md")) == 4 * 100 + 1
    if running.redis.command_list(pattern="vadd"):
        eventually(lambda: own.encode() in redis_cli("docs/services.md", "-u $P2V_REDIS"))

    for name in ("P2V_REDIS", "P2V_NAMESPACE"):
        monkeypatch.setenv(name, running.env[name])
    [code] = [code for code in blocks(ROOT / "docs/api.md", "python") if "VectorClient" in code]
    exec(code, found := {})
    assert found["client"].vector("10.1/abc").shape == (100,)

    with served("library", running.folder / "serve.log") as site:
        replies = [
            shell(c.replace("localhost:8000", site.url)) for c in lines_of("docs/api.md", "curl")
        ]
    assert [len(json.loads(reply)["results"]) for reply in replies] == [5, 10]


def test_a_filter_in_redis(deployment, monkeypatch):
    if not deployment.redis.command_list(pattern="vadd"):
        pytest.skip("this Redis has no vector sets")
    monkeypatch.chdir(deployment.folder)
    fields = {"published": "2001", "metadata": {"collection": "theses"}}
    theses = [paper | fields for paper in LIBRARY[:3]]
    P2V("library", effort=0.02).train(
        [*theses, *LIBRARY[3:20], {"id": "10.1/abc", "title": "A study"}]
    )
    [words], line = (
        commands(ROOT / "docs/services.md"),
        lines_of("docs/services.md", "redis-cli")[1],
    )
    trainer = deployment.start(*words, "--attribute", "colection")
    trainer.says("attribute colection yet. The known fields are: collection, venue, year")
    line = line.replace("cli", "cli -u $P2V_REDIS").replace("p2v:", f"{deployment.namespace}:")
    wanted = {paper["id"].encode() for paper in theses}
    eventually(lambda: {*shell(line, deployment.env).split()} == wanted)


def test_harvesting(deployment, monkeypatch):
    monkeypatch.chdir(deployment.folder)
    works = [work(n, topics=[{"id": "https://openalex.org/T10048"}]) for n in range(3)]
    with OpenAlexServer([*works, work(9)]) as server:
        for words in commands(ROOT / "docs/feeds.md"):
            if words[:2] == ["harvest", "openalex"]:
                env = deployment.env | {"OPENALEX_API_KEY": KEY}
                p2v(*words, "--once", "--url", server.url, env=env)
    assert P2V("library").stats()["papers"] == 3
    deployment.start("ingest")
    eventually(lambda: len(deployment.consume("deltas")) == 3)
