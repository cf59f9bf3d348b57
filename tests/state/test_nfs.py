"""A state folder on NFS, where a file that is in use outlasts its removal."""

import errno
import gc
import mmap
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from p2v_stream import P2V
from p2v_stream.embedded import rebuilding
from p2v_stream.state.backup import copy_library
from p2v_stream.state.folder import StateFolder
from p2v_stream.state.purge import purge_folder
from tests.helpers import PAPERS, UNSEEN, JournalWriter, tiny_blocks
from tests.nfs import on_nfs

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it finds open files in /proc")

SECRET = {"id": "secret", "title": "zeppelin " * 4}
HOLDER = """if True:
    import sys, pathlib
    files = [path.open("rb") for path in pathlib.Path(sys.argv[1]).rglob("*") if path.is_file()]
    print(flush=True)
    sys.stdin.read()
"""


@pytest.fixture
def nfs(tmp_path):
    with on_nfs(tmp_path) as client:
        yield client


@pytest.fixture
def library(tmp_path):
    library = P2V(tmp_path / "state", threads=1, effort=0.01, dimension=16)
    library.train([*PAPERS[:20], SECRET])
    return library


@pytest.fixture
def hold(nfs):
    """Has another process open every file in a folder. Closing its input ends it."""
    holders = []

    def start(folder):
        pipes = dict.fromkeys(("stdin", "stdout"), subprocess.PIPE)
        holders.append(holder := subprocess.Popen([sys.executable, "-c", HOLDER, folder], **pipes))
        holder.stdout.readline()
        nfs.others.append(holder.pid)
        return holder

    yield start
    for holder in holders:
        holder.returncode is None and holder.communicate()


def with_secret(folder):
    return [file for file in folder.rglob("*") if file.is_file() and b"eppeli" in file.read_bytes()]


def test_the_imitation_keeps_a_mapped_file_and_its_folder_until_it_is_closed(nfs, tmp_path):
    (folder := tmp_path / "folder").mkdir()
    (folder / "file").write_text("text")
    with (folder / "file").open("r+b") as file:
        mapping = mmap.mmap(file.fileno(), 0)
    for code in (errno.ENOTEMPTY, errno.EBUSY):
        with pytest.raises(OSError, check=lambda error, code=code: error.errno == code):
            shutil.rmtree(folder)
        assert [path.name[:4] for path in folder.iterdir()] == [".nfs"]
    mapping.close()
    folder.rmdir()


@pytest.mark.parametrize("is_batch", [False, True], ids=["rebuild", "batch"])
def test_a_purge_works_after_a_retraining(library, nfs, tmp_path, is_batch):
    for _ in range(2):
        library.train([], batch=True) if is_batch else library.rebuild(accept_worse=True)
    assert any("retraining" in path.parts for path in nfs.kept)
    library.train({"id": "secret", "deleted": True})
    assert not purge_folder(StateFolder(tmp_path / "state"))
    assert not with_secret(tmp_path) and not (tmp_path / "state/retraining").exists()


def test_a_purge_names_the_files_that_another_process_keeps(library, nfs, hold, tmp_path):
    holder, folder = hold(tmp_path), StateFolder(tmp_path / "state")
    library.train({"id": "secret", "deleted": True})
    assert set() < {*with_secret(tmp_path)} <= {*purge_folder(folder)}
    assert not any(file.name[:4] != ".nfs" for file in with_secret(tmp_path))
    copy_library(folder, backup := StateFolder(tmp_path / "backup"))
    assert not with_secret(backup.path)
    holder.communicate()
    nfs.settle()
    assert not purge_folder(folder) and not with_secret(tmp_path)
    assert not [*folder.path.glob("*.partial")]


def test_a_retraining_begins_beside_what_is_kept_of_the_last(library, hold, tmp_path, monkeypatch):
    def hold_and_interrupt(*_):
        hold(tmp_path / "state/retraining")
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(rebuilding, "_judged", hold_and_interrupt)
        library.rebuild()
    for seed in (1, 2):
        assert P2V(tmp_path / "state", seed=seed).rebuild(accept_worse=True)["taken"]
    purge_folder(StateFolder(tmp_path / "state"))


def test_a_trainer_goes_on_saving_and_pruning_beside_readers(nfs, hold, tmp_path):
    state = shutil.copytree(Path(__file__).parents[1] / "promises/format-2", tmp_path / "state")
    hold(state)
    writer, n_papers = JournalWriter(state), P2V(state).stats()["papers"]
    for paper in UNSEEN[:3]:
        writer.write(paper)
        writer.save()
        assert P2V(state).stats()["papers"] == (n_papers := n_papers + 1)
    writer.close()
    assert len(StateFolder(state).numbered("checkpoint")) == 2 and nfs.kept
    assert len([*state.glob("blocks/statuses.*")]) == 2


def test_a_trainer_lets_go_of_the_files_that_held_deleted_text(nfs, tmp_path):
    with tiny_blocks(block_bytes=1 << 17):
        P2V(tmp_path, threads=1, effort=0.01, dimension=16).train([SECRET, *PAPERS[:20]])
        writer = JournalWriter(tmp_path)
        gc.collect()
        writer.write({"id": "secret", "deleted": True})
        writer.save()
        writer.save()
        nfs.settle()
        assert not with_secret(tmp_path)
        writer.close()
