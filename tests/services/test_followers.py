"""The trainer's followers as processes: killed, hung, and left behind by a killed trainer."""

import os
import signal
import sys

import numpy as np
import pytest

from p2v_stream import P2V, P2VError
from tests.helpers import PAPERS
from tests.sabotage import after
from tests.services.deployment import eventually, is_running
from tests.services.test_commit_order import numbered, send_deltas
from tests.services.test_monitoring import wrong_in

IDS = [paper["id"] for paper in PAPERS]
IMPATIENT = after("import p2v_stream.streaming.trainer.supervisor as s; s.HUNG_SECONDS = 8")

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")


def has_vector_sets(deployment):
    return bool(deployment.redis.command_list(pattern="vadd"))


def test_a_follower_that_dies_or_hangs_holds_up_no_first_vector_and_ends_equal(deployment):
    send_deltas(deployment, numbered(PAPERS[:30]))
    trainer = deployment.trainer(command=IMPATIENT)
    deployment.wait_for_snapshot(30)
    for count, fault in ((40, signal.SIGKILL), (50, signal.SIGSTOP)):
        os.kill(struck := trainer.followers()["redis"], fault)
        events = [*PAPERS[count - 9 : count], {"id": IDS[count - 40], "deleted": True}]
        send_deltas(deployment, numbered([PAPERS[count - 10], *events], 2 * count))
        eventually(lambda count=count: deployment.client.vector(IDS[count - 1]) is not None)
        assert fault == signal.SIGKILL or is_running(struck)
        eventually(lambda count=count: deployment.client.vector(IDS[count - 40]) is None)
        assert not is_running(struck)
    assert "has ended" in trainer.log() and "has hung" in trainer.log()

    def agree():
        ids, vectors = library.vectors()
        return len(ids) == 48 and np.array_equal(deployment.client.vectors(ids), vectors)

    library = P2V(deployment.state)  # with no checkpoint since the trainer's first
    eventually(lambda: trainer.metric("p2v_pairs_owed") == 0 and agree())
    assert len(list(deployment.state.glob("checkpoint-*"))) == 1

    followers = trainer.followers().values()
    os.kill(min(followers), signal.SIGSTOP)
    trainer.kill()
    eventually(lambda: not any(map(is_running, followers)), 10)


def test_a_vector_set_that_is_behind_is_said_to_be(deployment):
    if not has_vector_sets(deployment):
        pytest.skip("this Redis has no vector sets")
    send_deltas(deployment, numbered(PAPERS[:20]))
    trainer, client = deployment.trainer(), deployment.client
    eventually(lambda: (client.snapshot() or {}).get("index_complete"))
    eventually(lambda: wrong_in(deployment) == {"ingest"})

    os.kill(hung := trainer.followers()["vector_set"], signal.SIGSTOP)
    send_deltas(deployment, numbered(PAPERS[20:80], 20))
    eventually(
        lambda: client.snapshot()["lags"]["vector_set"] and not client.snapshot()["index_complete"]
    )
    with pytest.raises(P2VError, match="20 of 80 papers"):
        client.similar(IDS[0])
    assert trainer.metric("p2v_vector_set_ratio") == 0.25
    assert "vector set" in wrong_in(deployment)

    if is_running(hung):
        os.kill(hung, signal.SIGCONT)
    eventually(lambda: client.snapshot()["index_complete"])
    assert len(client.similar(IDS[0], 79)) == 79


def test_the_space_changes_only_when_most_papers_have_had_to_move(deployment):
    def spaces():
        keys = (f"{deployment.namespace}:paper:{name}" for name in IDS[:200])
        return {deployment.redis.hget(key, "space").decode() for key in keys}

    library = P2V(deployment.state, effort=0.3)
    library.train(PAPERS[:200])
    trainer, space = deployment.trainer(), library.stats()["space"]
    send_deltas(deployment, numbered(PAPERS[200:260]))
    deployment.wait_for_snapshot(260)
    eventually(lambda: trainer.metric("p2v_pairs_owed") == 0)
    assert spaces() == {space}

    shifted = [{"id": name} for name in IDS[:260]]
    for correction, other in zip(shifted, PAPERS[301:], strict=False):
        correction |= {key: other[key] for key in ("title", "abstract", "authors")}
        correction |= {"references": [], "references_complete": True}
    send_deltas(deployment, numbered(shifted, 60))
    trainer.says("the vector space is now")
    eventually(lambda: space not in spaces() == {library.stats()["space"]})
