"""A library that is mapped and shares blocks, as a large one does."""

import shutil

import numpy as np
import pytest

from p2v_stream import P2V, P2VError
from p2v_stream.model import feeding
from p2v_stream.settings import Settings
from p2v_stream.state.backup import copy_library
from p2v_stream.state.checkpoint import read_manifest
from p2v_stream.state.folder import StateFolder
from tests.helpers import PAPERS, UNSEEN, contents, library_of, tiny_blocks
from tests.state.test_damage import files_of
from tests.state.test_state import EDITS

SECRET = {"id": "secret", "title": "zeppelin " * 4, "authors": ["A. Zeppelin"]}
FIRST = [*PAPERS[:100], SECRET, *PAPERS[100:300]]
SETTINGS = {"effort": 0.01, "threads": 1, "dimension": 16}


@pytest.fixture(autouse=True, scope="module")
def large():
    with tiny_blocks():
        yield


@pytest.fixture(scope="module")
def two_runs(large, tmp_path_factory):
    path = tmp_path_factory.mktemp("large")
    for events in (FIRST, PAPERS[300]):
        P2V(path, **SETTINGS).train(events)
    return path


@pytest.fixture
def folder(two_runs, tmp_path):
    return StateFolder(shutil.copytree(two_runs, tmp_path / "state"))


def blocks_of(checkpoint, array="catalogue.items"):
    return {file.name for file in read_manifest(checkpoint).contents.arrays[array].blocks}


def test_it_is_the_library_that_one_in_memory_would_be(folder, tmp_path):
    P2V(folder.path, threads=1).train(EDITS)
    library = folder.read(Settings()).model.library
    assert contents(library) == contents(library_of([*FIRST, PAPERS[300], *EDITS]))
    assert len(P2V(folder.path).recommend(UNSEEN[0])) == 10


def test_a_checkpoint_shares_what_has_not_changed(folder):
    older, newer = map(blocks_of, folder.numbered("checkpoint").values())
    assert len(older) > 5 and len(newer - older) <= 1


def test_deleted_text_leaves_the_disk_and_other_text_is_not_written_again(folder):
    before = blocks_of(folder.checkpoint(max(folder.numbered("checkpoint"))))
    P2V(folder.path).train({"id": "secret", "deleted": True})
    assert not [file for file, content in files_of(folder.path).items() if b"eppeli" in content]
    assert len(blocks_of(folder.checkpoint(max(folder.numbered("checkpoint")))) - before) == 1


def test_small_runs_leave_their_training_owed_until_it_is_worth_its_writes(folder, monkeypatch):
    def vectors():
        state = folder.load(Settings())
        return state.engine, state.engine.papers.u.vectors.copy()

    monkeypatch.setattr(feeding, "FEWEST_PAPERS_TO_WAIT", 100)
    library, (_, before) = P2V(folder.path, threads=1), vectors()
    pairs = library.stats()["pairs_trained"]
    for paper in PAPERS[301:303]:
        library.train(paper)
        assert library.similar(paper["id"]) and library.stats()["pairs_trained"] == pairs
    engine, waiting = vectors()
    assert np.array_equal(waiting[: len(before)], before) and library.stats()["pairs_owed"]

    roots = engine.schedule.take(1, engine.samplers.params).roots  # which survive the reopening
    names = engine.library.ids.names
    assert {names[row] for row in roots.text.sample(100, 0)} == {p["id"] for p in PAPERS[301:303]}

    library.train(PAPERS[303:310])
    assert library.stats()["pairs_trained"] > pairs and not library.stats()["pairs_owed"]


def test_a_backup_is_whole_and_apart_from_its_source(folder, tmp_path):
    copy_library(folder, backup := StateFolder(tmp_path / "backup"))
    before = P2V(folder.path).vectors()
    shutil.rmtree(folder.path)
    np.testing.assert_array_equal(P2V(backup.path).vectors().vectors, before.vectors)


def test_a_damaged_patch_loses_nothing_and_a_damaged_shared_block_is_named(folder, caplog):
    older, newer = folder.numbered("checkpoint").values()
    old, new = ({f.name for f in read_manifest(one).contents.blocks()} for one in (older, newer))
    (folder.blocks / min(name for name in new - old if ".patch." in name)).write_bytes(b"")
    assert P2V(folder.path).stats()["papers"] == len(FIRST) + 1 and "is damaged" in caplog.text
    shared = folder.blocks / min(blocks_of(older) & blocks_of(newer))
    shared.write_bytes(shared.read_bytes()[::-1])
    with pytest.raises(P2VError, match=f"{shared.name} is damaged.*Restore a backup"):
        P2V(folder.path).stats()
