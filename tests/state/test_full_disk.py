"""Commands on a disk with no room. A limit on the size of files stands in for one."""

import resource
import subprocess

import pytest

from p2v_stream import P2V
from tests.helpers import PAPERS, write_jsonl
from tests.sabotage import COMMAND
from tests.state.test_damage import files_of


def with_room_for(size, *words):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))

    done = subprocess.run([*COMMAND, *words], preexec_fn=limit, capture_output=True, text=True)
    assert done.returncode == 1 and "Traceback" not in done.stderr, done.stderr
    return done.stderr


@pytest.fixture
def state(tmp_path):
    P2V(tmp_path / "state", effort=0.05).train([*PAPERS[:300], {"title": "no id"}])
    return tmp_path / "state"


@pytest.mark.parametrize("size", [100, 5000, 100_000], ids=["rejected", "journal", "checkpoint"])
def test_train_changes_nothing_and_says_how_much_room_it_needs(state, tmp_path, size):
    file = write_jsonl(tmp_path / "more.jsonl", [{"title": "none either"}, *PAPERS[300:310]])
    before = files_of(state)
    assert " MB of free space" in with_room_for(size, "train", file, "--state", state)
    assert files_of(state) == before
    P2V(state).train(file)
    assert len((state / "rejected.jsonl").read_text().splitlines()) == 2
