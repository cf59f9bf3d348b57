"""`p2v train --batch --ray` on a real cluster of two nodes."""

import gzip
import json
import os
import signal
import socketserver
import subprocess
import sys
from threading import Thread

import numpy as np
import pytest

from p2v_stream import P2V, P2VError
from p2v_stream.settings import Settings
from p2v_stream.state.folder import StateFolder
from tests.cluster.ray_cluster import ray_cluster
from tests.helpers import (
    PAPERS,
    TOPIC,
    UNSEEN,
    contents,
    library_of,
    p2v,
    topic_agreement,
    write_jsonl,
)
from tests.sabotage import sabotaged
from tests.services.deployment import Service, eventually, free_ports

FLAGS = "--batch", "--effort", 0.1, "--dimension", 32, "--shards", 4
SAID = {"citing": PAPERS[9]["id"], "cited": PAPERS[0]["id"], "context": PAPERS[0]["title"]}
GONE = {"id": PAPERS[1]["id"], "deleted": True}
EVENTS = [*PAPERS, SAID, {"id": "note", "title": "A note", "metadata": {"colour": "red"}}, GONE]


@pytest.fixture(scope="module")
def cluster():
    with ray_cluster(n_nodes=2) as running:
        yield running


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """Their order matters, as the last deletes a paper of the first."""
    folder = tmp_path_factory.mktemp("files")
    write_jsonl(folder / "1.jsonl", [*PAPERS[:300], {"no": "id"}])
    lines = "".join(json.dumps(event) + "\n" for event in [*PAPERS[300:], SAID])
    (folder / "2.jsonl.gz").write_bytes(gzip.compress(lines.encode()))
    (folder / "3.csv").write_text("id,title,metadata.colour\nnote,A note,red\n")
    (folder / "4.bin").write_bytes(bytes(100))
    write_jsonl(folder / "5.jsonl", [GONE])
    return folder


def words(cluster, files, state):
    return "train", files, "--state", state, *FLAGS, "--ray", cluster.address, "--json"


@pytest.fixture(scope="module")
def undisturbed(cluster, files, tmp_path_factory):
    state = tmp_path_factory.mktemp("undisturbed")
    return state, p2v(*words(cluster, files, state), env=cluster.env)


def assert_alike(state, other):
    (ids, vectors), (other_ids, other_vectors) = P2V(state).vectors(), P2V(other).vectors()
    assert ids == other_ids and np.array_equal(vectors, other_vectors)
    assert P2V(state).stats()["pairs_trained"] == P2V(other).stats()["pairs_trained"]
    assert {path.name for path in state.iterdir()} == {path.name for path in other.iterdir()}


def test_it_reads_and_reports_as_one_machine_does(undisturbed, files, tmp_path):
    state, done = undisturbed
    here = p2v("train", files, "--state", tmp_path, "--effort", 0.001, "--json")
    assert json.loads(done.stdout) == json.loads(here.stdout)
    assert f"Skipped {files}/4.bin" in done.stderr and "1.jsonl:301" in done.stderr
    assert "Shards: 4. CPUs: 2." in done.stderr and "this process reads" not in done.stderr
    assert (state / "rejected.jsonl").read_bytes() == (tmp_path / "rejected.jsonl").read_bytes()
    held = StateFolder(state).read(Settings()).model.library
    assert contents(held) == contents(library_of(EVENTS))
    assert not (state / "retraining").exists()


def test_the_result_is_an_ordinary_library(undisturbed, tmp_path):
    p2v("backup", "--state", undisturbed[0], "--out", tmp_path / "copy")
    library = P2V(tmp_path / "copy", threads=1)
    ids, vectors = library.vectors()
    assert not library.stats()["pairs_owed"] and not library.stats()["provisional"]
    assert topic_agreement(ids[:-1], vectors[:-1]) > 0.9

    titles = [{"id": paper["id"], "abstract": paper["abstract"]} for paper in UNSEEN]
    nearest = (library.infer(titles).vectors @ vectors[:-1].T).argmax(axis=1)
    pairs = zip(nearest, UNSEEN, strict=True)
    assert np.mean([TOPIC[ids[at]] == paper["venue"] for at, paper in pairs]) > 0.9
    space = library.stats()["space"]
    library.train(UNSEEN)
    assert library.stats()["space"] == space
    assert TOPIC[library.similar(UNSEEN[0]["id"])[0]["id"]] == UNSEEN[0]["venue"]
    assert library.search(PAPERS[5]["title"])[0]["id"] == PAPERS[5]["id"]


@pytest.mark.skipif(sys.platform != "linux", reason="it finds workers in /proc")
def test_a_killed_worker_costs_only_its_task(cluster, files, undisturbed, tmp_path):
    driver = Service(words(cluster, files, tmp_path / "state"), cluster.env, tmp_path / "log")
    driver.says("Saved, with 0%")

    def kill_one_at_work():
        assert driver.poll() is None, driver.log()
        for pid, title in cluster.workers().items():
            if title.startswith("ray::_run"):
                os.kill(pid, signal.SIGKILL)
                return True

    eventually(kill_one_at_work, pause=0)
    assert driver.wait(120) == 0, driver.log()
    assert driver.log().count("Saved") == undisturbed[1].stderr.count("Saved")
    assert_alike(tmp_path / "state", undisturbed[0])


def test_a_killed_driver_resumes_from_its_last_round(cluster, files, undisturbed, tmp_path):
    command = words(cluster, files, state := tmp_path / "state")
    for method, call in (("propagate_on", 1), ("train_round_on", 3)):
        dying = sabotaged("p2v_stream.model.engine:Engine", method, call, "os._exit(9)")
        assert Service(command, cluster.env, tmp_path / "log", dying).wait(120) == 9
        assert not StateFolder(state).exists()
    done, whole = p2v(*command, env=cluster.env), undisturbed[1]
    assert "Resuming" in done.stderr and "Set aside" not in done.stderr
    assert done.stderr.count("Saved") == whole.stderr.count("Saved") - 2
    assert done.stdout == whole.stdout
    assert_alike(state, undisturbed[0])


def test_a_worker_with_another_version_is_named(cluster, tmp_path):
    (found := tmp_path / "p2v_stream-9.9.dist-info").mkdir()
    (found / "METADATA").write_text("Name: p2v-stream\nVersion: 9.9\n")
    file, env = write_jsonl(tmp_path / "a.jsonl", PAPERS[:5]), {"PYTHONPATH": str(tmp_path)}
    command = "train", file, "--state", tmp_path / "s", "--batch", "--ray", "auto"
    error = p2v(*command, env=cluster.env | env | {"RAY_ADDRESS": cluster.address}, ok=False).stderr
    assert "127.0.0.1) has p2v-stream 0." in error and "this process has 9.9" in error
    assert [*tmp_path.glob("s/*")] == [tmp_path / "s/lock"]


@pytest.mark.skipif(sys.platform != "linux", reason="it needs a path that only the driver sees")
def test_workers_must_see_the_library_but_not_the_files(cluster, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_jsonl(tmp_path / "a.jsonl", PAPERS[:20])
    command = "train", "/proc/self/cwd/a.jsonl", "--batch", "--ray", cluster.address, "--state"
    error = p2v(*command, "/proc/self/cwd/state", env=cluster.env, ok=False).stderr
    assert "cannot see /proc/self/cwd/state" in error
    assert "this process reads them" in p2v(*command, "state", env=cluster.env).stderr
    assert P2V("state").stats()["papers"] == 20


def test_an_address_with_no_cluster_is_an_error(tmp_path):
    with socketserver.TCPServer(("127.0.0.1", 0), socketserver.BaseRequestHandler) as other:
        Thread(target=other.handle_request, daemon=True).start()
        for port in (free_ports(1)[0], other.server_address[1]):
            with pytest.raises(P2VError, match=f"cluster at 127.0.0.1:{port} cannot be reached"):
                P2V(tmp_path).train(PAPERS[:3], batch=True, ray=f"127.0.0.1:{port}")


def test_a_private_cluster_retrains_and_rebuilds_from_python(tmp_path):
    program = """if True:
        import sys
        from p2v_stream import P2V
        from tests.helpers import PAPERS

        library, stages = P2V(sys.argv[1], threads=1, effort=0.02), set()
        library.train(PAPERS[:300])
        space, stored = library.stats()["space"], library.vectors().vectors
        note = lambda stage, done, total: stages.add(stage)
        report = library.train(PAPERS[300:], batch=True, ray="local", progress=note)
        assert report == {"events": 300, "rejected": 0} and {"Reading", "Training"} < stages
        before = library.vectors().vectors
        assert library.stats()["space"] == space and (stored * before[:300]).sum(1).mean() > 0.85
        assert library.rebuild(ray="local", shards=4, accept_worse=True)["space"] == space
        cosines = (before * library.vectors().vectors).sum(axis=1)
        assert 0.95 < cosines.mean() < 0.9999
    """
    env = {name: value for name, value in os.environ.items() if not name.startswith("RAY_")}
    env["HOME"] = str(tmp_path)  # as for a user who has never run Ray
    subprocess.run([sys.executable, "-c", program, tmp_path], check=True, timeout=180, env=env)
    assert topic_agreement(*P2V(tmp_path).vectors()) > 0.9


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"ray": "local"}, "Add --batch"),
        ({"shards": 2, "batch": True}, "--shards goes with --ray"),
        ({"ray": "local", "shards": 0, "batch": True}, "from 1 to"),
        ({"ray": "ray://head:10001", "batch": True}, "Run this on one of its nodes"),
        ({"ray": "head", "batch": True}, "HOST:PORT"),
    ],
)
def test_a_mistaken_request_is_refused(tmp_path, options, message):
    with pytest.raises(P2VError, match=message):
        P2V(tmp_path).train(PAPERS[:3], **options)


def test_without_the_extra_the_error_says_what_to_install(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", None)
    with pytest.raises(P2VError, match=r"-m pip install 'ray>="):
        P2V(tmp_path).train(PAPERS[:3], batch=True, ray="local")
