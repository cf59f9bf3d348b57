"""`p2v train --batch` on a library that is in use. tests/cluster has the same on Ray."""

import errno
import shutil
from pathlib import Path

import numpy as np
import pytest

from p2v_stream import P2V, P2VError
from p2v_stream.settings import Settings
from p2v_stream.state.folder import StateFolder
from tests.helpers import PAPERS, UNSEEN, contents, library_of, p2v, topic_agreement, write_jsonl


@pytest.fixture
def state(trained, tmp_path):
    return shutil.copytree(trained, tmp_path / "state")


def found_first(stored, library):
    nearest = (stored @ library.vectors().vectors.T).argmax(axis=1)
    return np.mean(nearest == np.arange(len(stored)))


@pytest.mark.parametrize("added", [[], UNSEEN], ids=["no papers", "more papers"])
def test_stored_vectors_still_find_their_papers(state, added):
    library = P2V(state, threads=1, dimension=100, seed=5)
    stored, before = library.vectors().vectors, library.stats()
    library.train(added, batch=True)
    after = library.stats()
    assert after["space"] == before["space"] and found_first(stored, library) > 0.95
    assert after["pairs_trained"] > 1.9 * before["pairs_trained"] and not after["pairs_owed"]
    assert topic_agreement(*library.vectors()) > 0.9 and not (state / "retraining").exists()
    held = StateFolder(state).read(Settings()).model.library
    assert contents(held) == contents(library_of(PAPERS + added))


def test_it_gives_the_vectors_that_a_rebuild_gives(state, tmp_path):
    batch, rebuilt = (
        P2V(path, threads=1, effort=0.05)
        for path in (state, shutil.copytree(state, tmp_path / "2"))
    )
    batch.train([], batch=True)
    rebuilt.rebuild(accept_worse=True)
    assert np.array_equal(batch.vectors().vectors, rebuilt.vectors().vectors)


@pytest.mark.parametrize("flags", [["--new-space"], ["--dimension", 16], ["--model", "line"]])
def test_a_new_space_is_asked_for_and_announced(state, tmp_path, flags):
    before, file = P2V(state).stats()["space"], write_jsonl(tmp_path / "a.jsonl", UNSEEN[:2])
    log = p2v("train", file, "--state", state, "--batch", "--effort", 0.01, *flags).stderr
    after = P2V(state).stats()["space"]
    assert after != before and f"space is now {after}" in log


def test_a_new_space_needs_a_batch(state):
    with pytest.raises(P2VError, match="Add --batch"):
        P2V(state).train(UNSEEN, new_space=True)


@pytest.mark.parametrize("first", [[{"citing": "a", "cited": "b"}], PAPERS[:1]])
def test_a_library_of_next_to_nothing_can_be_filled(tmp_path, first):
    (library := P2V(tmp_path, threads=1, effort=0.2)).train(first)
    library.train(PAPERS, batch=True)
    assert topic_agreement(*library.vectors()) > 0.9


def test_it_needs_no_hard_links(state, monkeypatch):
    def refuse(*_):
        raise OSError(errno.EPERM, "Operation not permitted")

    monkeypatch.setattr(Path, "hardlink_to", refuse)
    P2V(state, threads=1, effort=0.01).train(UNSEEN, batch=True)
    assert P2V(state).stats()["papers"] == len(PAPERS + UNSEEN)
