"""The trainer's folder: a full disk, and deleted text."""

import pytest

from p2v_stream import P2V
from tests.helpers import PAPERS, p2v
from tests.sabotage import sabotaged
from tests.services.deployment import CAN_FILL_DISK, eventually
from tests.services.test_commit_order import assert_ends_with, numbered, send_deltas

pytestmark = pytest.mark.usefixtures("no_vector_set")

SECRET = {"id": "secret", "title": "zeppelin " * 4, "authors": ["A. Zeppelin"]}


def holds_secret(folder):
    try:
        return any(b"eppeli" in file.read_bytes() for file in folder.rglob("*") if file.is_file())
    except FileNotFoundError:  # it is being pruned
        return True


@pytest.mark.skipif(not CAN_FILL_DISK, reason="needs Linux")
def test_on_a_full_disk_the_lag_shows_and_a_stop_publishes_and_names_the_remedy(deployment):
    P2V(deployment.state, effort=0.05).train(PAPERS[:50])
    quickly = "p2v_stream.state.folder:StateFolder", "lock", 1
    retrying = "import p2v_stream.streaming.trainer.checkpointer as k; k.RETRY_SECONDS = 0.1"
    flags = "--checkpoint-seconds", 0.2, "--snapshot-seconds", 600
    trainer = deployment.trainer(*flags, command=sabotaged(*quickly, retrying))
    deployment.wait_for_snapshot(50)
    trainer.fill_disk(True)
    send_deltas(deployment, numbered([{"id": "small"}]))
    trainer.says("MB of free space. Waiting for room")
    send_deltas(deployment, numbered(PAPERS[50:350], 1))
    eventually(lambda: trainer.metric("p2v_trainer_lag_messages") >= 298)
    assert len(list(deployment.state.glob("journal-*"))) <= 3
    trainer.terminate()
    trainer.fails_with("MB of free space", "start the trainer again")
    assert deployment.client.snapshot()["papers"] == P2V(deployment.state).stats()["papers"] > 50
    assert_ends_with(deployment, deployment.trainer(), [*PAPERS[:350], {"id": "small"}], 351)


@pytest.mark.parametrize("by_command", [False, True])
def test_deleted_text_leaves_the_disk_though_nothing_more_is_sent(deployment, by_command):
    P2V(deployment.state, effort=0.05).train([*PAPERS[:20], SECRET])
    assert P2V(deployment.state).search("zeppelin")
    trainer = deployment.trainer("--checkpoint-seconds", 600 if by_command else 1)
    deployment.wait_for_snapshot(21)
    send_deltas(deployment, numbered([{"id": "secret", "deleted": True}]))
    deployment.wait_for_snapshot(20)
    if by_command:
        assert holds_secret(deployment.state)
        p2v("purge", "--state", deployment.state)
        assert not holds_secret(deployment.state)
    eventually(lambda: not holds_secret(deployment.state), 30)
    assert trainer.poll() is None
