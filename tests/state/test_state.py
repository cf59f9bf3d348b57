import shutil

import numpy as np
import pytest

from p2v_stream import P2V, P2VError
from p2v_stream.settings import Settings
from p2v_stream.state import checkpoint
from p2v_stream.state.checkpoint import Position
from p2v_stream.state.folder import StateFolder
from p2v_stream.state.journal import Batch
from tests.helpers import PAPERS, UNSEEN, contents, deltas, library_of

EDITS = [
    {"id": PAPERS[3]["id"], "deleted": True},
    {"id": PAPERS[4]["id"], "merged_into": PAPERS[5]["id"]},
    {"id": PAPERS[6]["id"], "title": "Corrected", "aliases": ["10.1/six"]},
    {"citing": PAPERS[7]["id"], "cited": "elsewhere", "context": "As shown there."},
]


@pytest.fixture
def folder(trained, tmp_path):
    return StateFolder(shutil.copytree(trained, tmp_path / "state"))


def test_saved_and_loaded_gives_the_same_answers(tmp_path):
    writer = P2V(tmp_path, effort=0.1)
    writer.train(PAPERS + EDITS)
    reader = P2V(tmp_path)
    assert reader.stats() == writer.stats()
    assert np.array_equal(reader.vectors().vectors, writer.vectors().vectors)
    assert np.array_equal(reader.infer(UNSEEN).vectors, writer.infer(UNSEEN).vectors)
    assert reader.similar("doi:10.1/SIX") == writer.similar(PAPERS[6]["id"])


def test_several_runs_make_the_library_that_one_does(tmp_path):
    events = PAPERS + EDITS + [PAPERS[3]]
    for start in range(0, len(events), 151):
        P2V(tmp_path, effort=0.01).train(events[start : start + 151])
    library, expected = StateFolder(tmp_path).load(Settings()).engine.library, library_of(events, 3)
    assert contents(library) == contents(expected)
    assert library.counts() == expected.counts()
    assert len(list(tmp_path.glob("checkpoint-*"))) == 2


def test_a_checkpoint_is_of_its_moment_and_the_journal_holds_the_rest(folder):
    state = folder.load(Settings())
    write = folder.begin_save(state, folder.number_next_save(state))
    journal = folder.open_journal(state)
    batch = Batch(deltas=deltas(UNSEEN + EDITS), position=Position(topic_id="t", next_offset=2**40))
    state.engine.apply(batch.deltas)
    write()
    assert contents(folder.load(Settings()).engine.library) == contents(library_of(PAPERS))

    journal.append(batch)
    journal.close()
    with next(folder.path.glob("journal-*")).open("ab") as cut_short:
        cut_short.write(b'{"deltas": [{"ev')
    loaded, expected = folder.load(Settings()), contents(library_of(PAPERS + UNSEEN + EDITS))
    assert contents(loaded.engine.library) == contents(state.engine.library) == expected
    assert loaded.position == batch.position


def test_a_failed_save_leaves_the_library_as_it_was(folder, monkeypatch):
    def full_disk(_):
        raise OSError("No space left on device")

    library = P2V(folder.path)
    before = library.stats()
    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr(checkpoint, "sync", full_disk)
        library.train(UNSEEN)
    assert library.stats() == before
    library.train(UNSEEN)
    assert library.stats()["papers"] == len(PAPERS + UNSEEN)
    assert not list(folder.path.glob("*.partial"))


def test_a_reader_follows_another_writer(folder):
    reader = P2V(folder.path)
    reader.stats()
    P2V(folder.path).train(UNSEEN[0])
    assert len(reader.similar(UNSEEN[0]["id"])) == 10


def test_only_one_writer_holds_the_folder(folder):
    with folder.lock():
        with pytest.raises(P2VError, match="Another process is writing"):
            P2V(folder.path).train(UNSEEN)
        assert P2V(folder.path).stats()["papers"] == len(PAPERS)


def test_damage_is_found_by_checksum(folder):
    path = next(folder.path.glob("blocks/model.paper-inputs.0.*"))
    path.write_bytes(path.read_bytes()[:-4] + b"oops")
    with pytest.raises(P2VError, match=r"paper-inputs\.0\.\w+ is damaged"):
        P2V(folder.path).stats()


def test_a_library_remembers_its_settings_and_only_a_retrain_changes_its_space(folder):
    before = P2V(folder.path).stats()
    with pytest.raises(P2VError, match=r"dimension 100, not 16.*--batch"):
        P2V(folder.path, dimension=16).train(UNSEEN)
    P2V(folder.path, dimension=16, p=0.25).train([], batch=True)
    P2V(folder.path).train(UNSEEN)
    after = P2V(folder.path).stats()
    assert after["dimension"] == 16 and after["space"] != before["space"]
    assert after["pairs_trained"] > before["pairs_trained"]
    assert folder.load(Settings()).engine.samplers.params.p == 0.25
