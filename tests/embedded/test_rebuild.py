"""`p2v rebuild` with no trainer. tests/services/test_rebuild.py has one beside it."""

import errno
import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest

from p2v_stream import P2V, P2VError
from p2v_stream.embedded import rebuilding
from p2v_stream.settings import Settings
from p2v_stream.state.folder import StateFolder
from p2v_stream.state.working_copy import WorkingCopy
from p2v_stream.streaming.trainer.service import _after_rebuild
from tests.helpers import (
    PAPERS,
    UNSEEN,
    JournalWriter,
    contents,
    library_of,
    p2v,
    tiny_blocks,
    topic_agreement,
)

SECRET = {"id": "secret", "title": "zeppelin " * 4, "authors": ["A. Zeppelin"]}
GONE = {"id": "secret", "deleted": True}


@pytest.fixture
def state(trained, tmp_path):
    return shutil.copytree(trained, tmp_path / "state")


@pytest.fixture
def meanwhile(monkeypatch):
    """Runs an action once the copy has been trained, before it catches up."""

    def set_action(action):
        train = rebuilding.retrain
        monkeypatch.setattr(rebuilding, "retrain", lambda *given: (train(*given), action())[0])

    return set_action


def rebuild(state, **settings):
    return P2V(state, **{"threads": 1, "effort": 0.2} | settings).rebuild(accept_worse=True)


def held(state):
    return contents(StateFolder(state).read(Settings()).model.library)


def holds_secret(folder):
    return any(b"eppeli" in file.read_bytes() for file in folder.rglob("*") if file.is_file())


def interrupt():
    raise KeyboardInterrupt


def test_stored_vectors_still_find_their_papers(state):
    library = P2V(state, threads=1)
    (ids, before), stats = library.vectors(), library.stats()
    result = library.rebuild(accept_worse=True)
    after = library.vectors().vectors
    assert result["taken"] and result["space"] == stats["space"] == library.stats()["space"]
    assert 0.2 < result["before"] < 1 and result["after"] == pytest.approx(result["before"], 0.2)
    assert library.stats()["pairs_trained"] > 1.9 * stats["pairs_trained"]
    assert not np.allclose(before, after, atol=0.01) and topic_agreement(ids, after) > 0.9
    assert np.mean((before @ after.T).argmax(axis=1) == np.arange(len(ids))) > 0.95
    assert held(state) == contents(library_of(PAPERS)) and not (state / "retraining").exists()


def test_alignment_undoes_a_rotation(state):
    engine = StateFolder(state).load(Settings()).engine
    turn = np.linalg.qr(np.random.default_rng(0).standard_normal((100, 100), np.float32))[0]
    engine.papers.rotate(turn)
    engine.words.rotate(turn)
    engine._recentre()
    engine.align(original := StateFolder(state).read(Settings()).model)
    for ours, theirs in zip(
        engine.samplers.data.tables, original.samplers.data.tables, strict=True
    ):
        assert np.allclose(ours.padded, theirs.padded, atol=0.02)


def test_a_library_of_format_1_is_rebuilt_whole(tmp_path):
    state = shutil.copytree(Path(__file__).parents[1] / "promises/format-1", tmp_path / "state")
    before, space = held(state), P2V(state).stats()["space"]
    assert rebuild(state)["space"] == space and held(state) == before


def test_a_worse_result_is_not_taken_unless_that_is_asked(state):
    before, files = P2V(state).vectors().vectors, sorted(state.iterdir())
    command = "rebuild", "--state", state, "--new-space", "--dimension", 2, "--json"
    refused = p2v(*command, ok=False)
    result = json.loads(refused.stdout)
    assert not result["taken"] and result["after"] < result["before"]
    logged = float(refused.stderr.partition(" rebuilt.")[0].split()[-1])
    assert "scores worse" in refused.stderr and logged == pytest.approx(result["after"], abs=1e-3)
    assert np.array_equal(P2V(state).vectors().vectors, before)
    assert sorted(state.iterdir()) == files

    taken = json.loads(p2v(*command, "--accept-worse").stdout)
    assert taken["taken"] and P2V(state).stats()["space"] == taken["space"] != result["space"]
    assert P2V(state).vectors().vectors.shape == (600, 2)


def test_a_ruined_library_is_mended(state):
    rebuild(state, rate=0.25, decay=0, effort=1)
    result = P2V(state, threads=1, rate=0.035, decay=0.5, effort=0.4).rebuild()
    assert result["taken"] and result["after"] > 1.5 * result["before"]
    assert topic_agreement(*P2V(state).vectors()) > 0.9


def test_another_dimension_needs_a_new_space(state):
    with pytest.raises(P2VError, match="--new-space"):
        P2V(state, dimension=8).rebuild()


@pytest.mark.parametrize("fields", [["title"], ["title", "abstract"]])
def test_a_library_without_links_is_scored_by_its_text(tmp_path, fields):
    library = P2V(tmp_path, threads=1)
    library.train([{name: paper[name] for name in ("id", *fields)} for paper in PAPERS])
    before = library.vectors().vectors
    for ruinous in ({"dimension": 1}, {"model": "n2v"}):
        result = P2V(tmp_path, threads=1, **ruinous).rebuild(new_space=True)
        assert not result["taken"] and result["after"] < result["before"]
    assert np.array_equal(library.vectors().vectors, before)
    result = library.rebuild()
    assert result["taken"] and result["after"] == pytest.approx(result["before"], 0.2)


@pytest.mark.parametrize(
    "papers",
    [PAPERS[:30], [{"id": f"p{n}", "references": [f"outside-{n % 7}"]} for n in range(200)]],
    ids=["few papers", "no text and no links between them"],
)
def test_a_result_that_cannot_be_scored_is_not_taken_unless_that_is_asked(tmp_path, papers):
    (library := P2V(tmp_path, threads=1, effort=0.05)).train(papers)
    before = library.vectors().vectors
    refused = p2v("rebuild", "--state", tmp_path, "--json", ok=False)
    assert json.loads(refused.stdout)["before"] is None and "to be scored" in refused.stderr
    assert np.array_equal(library.vectors().vectors, before)
    assert library.rebuild(accept_worse=True)["taken"]
    assert not np.array_equal(library.vectors().vectors, before)


def test_it_catches_up_with_journals_that_have_been_pruned(state, meanwhile):
    def write():
        with StateFolder(state).lock():
            writer = JournalWriter(state)
            for paper in [SECRET, *UNSEEN[:3]]:
                writer.write(paper)
                writer.save()
            writer.write(GONE)
            writer.close()

    with tiny_blocks():
        meanwhile(write)
        assert rebuild(state)["taken"]
    assert held(state) == contents(library_of([*PAPERS, *UNSEEN[:3]]))
    assert not holds_secret(state)


def test_it_catches_up_with_files(state, meanwhile):
    meanwhile(lambda: P2V(state, threads=1).train(UNSEEN))
    assert rebuild(state)["taken"]
    P2V(state, threads=1).train([SECRET])  # which would refuse a library that had lost events
    assert held(state) == contents(library_of([*PAPERS, *UNSEEN, SECRET]))


def test_it_does_not_undo_a_retraining_that_came_meanwhile(state, meanwhile):
    def restart():
        current = (folder := StateFolder(state)).load(Settings(threads=1))
        current.engine.restart(Settings(threads=1, dimension=8))
        folder.save(current)

    meanwhile(restart)
    with pytest.raises(P2VError, match="retrained since"):
        rebuild(state)
    assert P2V(state).stats()["dimension"] == 8 and not (state / "retraining").exists()


def test_only_one_runs_at_a_time_and_a_purge_names_it(state):
    with WorkingCopy(StateFolder(state)).in_use():
        with pytest.raises(P2VError, match="being retrained already"):
            rebuild(state)
        with pytest.raises(P2VError, match="being retrained already"):
            P2V(state).train([], batch=True)
        assert "Purge again" in p2v("purge", "--state", state, ok=False).stderr


@pytest.mark.parametrize("step", ["_judged", "_wait_until_taken"])
def test_an_interrupted_rebuild_changes_nothing_and_is_resumed(state, monkeypatch, step):
    before = P2V(state).vectors().vectors
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(rebuilding, step, lambda *_: interrupt())
        rebuild(state)
    assert np.array_equal(P2V(state).vectors().vectors, before)
    assert not WorkingCopy(StateFolder(state)).offered()
    pairs = P2V(state / "retraining").stats()["pairs_trained"]
    monkeypatch.setattr(WorkingCopy, "fork", None)
    assert rebuild(state)["taken"] and P2V(state).stats()["pairs_trained"] == pairs


def test_a_rebuild_that_was_taken_is_not_resumed(state, monkeypatch):
    adopt = rebuilding._adopt
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(rebuilding, "_adopt", lambda *given: (adopt(*given), interrupt()))
        rebuild(state)
    pairs = P2V(state).stats()["pairs_trained"]
    assert rebuild(state)["taken"] and P2V(state).stats()["pairs_trained"] > pairs


def test_a_trainer_with_a_full_disk_keeps_its_library(state, monkeypatch):
    def fail(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    def take_over(folder, working, settings):
        current = folder.load_to_write(settings)
        with monkeypatch.context() as patch:
            patch.setattr(Path, "hardlink_to", fail)
            patch.setattr(Path, "write_text", fail)
            assert _after_rebuild(working, current, settings) is current

    monkeypatch.setattr(rebuilding, "_adopt", take_over)
    with pytest.raises(P2VError, match="disk full"):
        rebuild(state)


def test_root_does_not_rebuild_another_users_library(state, monkeypatch):
    if os.geteuid() == 0:
        for checkpoint in state.glob("checkpoint-*"):
            os.chown(checkpoint, 10001, 10001)
    monkeypatch.setattr(os, "geteuid", lambda: 0)
    with pytest.raises(P2VError, match="as its owner"):
        rebuild(state)


def test_an_abandoned_copy_goes_with_the_first_deletion(state, monkeypatch):
    P2V(state, threads=1).train([SECRET])
    monkeypatch.setattr(rebuilding, "_judged", lambda *_: interrupt())
    with pytest.raises(KeyboardInterrupt):
        rebuild(state)
    writer = JournalWriter(state)
    assert holds_secret(state / "retraining")
    writer.write(GONE)
    writer.save()
    writer.save()
    writer.close()
    assert not holds_secret(state)
