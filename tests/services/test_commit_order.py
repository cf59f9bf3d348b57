"""A failure at each step of the order of commits in docs/recovery.md."""

import pytest

from p2v_stream import P2V
from tests.helpers import PAPERS, ask, delta_at, p2v, write_jsonl
from tests.sabotage import COMMAND, DIE, sabotaged
from tests.services.deployment import CAN_FILL_DISK, eventually

pytestmark = pytest.mark.usefixtures("no_vector_set")

EVENTS = [*PAPERS[:30], {"id": PAPERS[0]["id"], "deleted": True}]
HALF_A_LINE = f"os.pwrite(given[0]._file.fileno(), b'0123abcd {{', given[0].size); {DIE}"
TRAINER_STEPS = {
    "before the journal": ("p2v_stream.state.journal:Journal", "append", 2, DIE),
    "within a line of the journal": ("p2v_stream.state.journal:Journal", "append", 2, HALF_A_LINE),
    "before Redis": ("p2v_stream.streaming.trainer.supervisor:Supervisor", "note_entry", 2, DIE),
    "before its vectors are journaled": ("p2v_stream.state.journal:Journal", "append", 3, DIE),
    "after Redis": (
        "p2v_stream.streaming.monitoring.trainer_metrics:TrainerMetrics",
        "applied",
        1,
        DIE,
    ),
    "within a checkpoint": ("p2v_stream.storage.blocks:Block", "make_saved", 40, DIE),
    "before pruning": ("p2v_stream.state.folder:StateFolder", "_prune", 2, DIE),
}
WORKER_STEPS = {
    "while it sends": (
        "p2v_stream.streaming.connections.topics:Sender",
        "send",
        20,
        f"given[0].confirm(); {DIE}",
    ),
    "before it commits": ("kafka:KafkaConsumer", "commit_async", 1, f"given[0].poll(3000); {DIE}"),
}


def send_deltas(deployment, deltas):
    deployment.publish([])  # creates the topics
    deployment.produce("deltas", [delta.to_json() for delta in deltas])


def numbered(events, first=0):
    return [delta_at(offset, event) for offset, event in enumerate(events, first)]


def assert_ends_with(deployment, trainer, events, papers):
    trainer.says("Publishing")
    deployment.wait_for(papers=papers)
    deployment.wait_for_snapshot(papers)
    trainer.stop()
    deployment.assert_holds(events)


@pytest.mark.parametrize("step", TRAINER_STEPS)
def test_the_trainer_dies(deployment, step):
    send_deltas(deployment, numbered(EVENTS))
    doomed = deployment.trainer(
        "--checkpoint-seconds", 0.5, command=sabotaged(*TRAINER_STEPS[step])
    )
    assert doomed.wait(60) == -9
    assert_ends_with(deployment, deployment.trainer(), EVENTS, 29)


@pytest.mark.parametrize("step", WORKER_STEPS)
def test_a_worker_dies(deployment, step):
    deployment.publish([*EVENTS, {"title": "no id"}])
    assert deployment.start("ingest", command=sabotaged(*WORKER_STEPS[step])).wait(60) == -9
    worker, trainer = deployment.start("ingest"), deployment.trainer()
    eventually(lambda: worker.metric("p2v_ingest_events_total") == len(EVENTS))
    worker.stop()
    sent = len(deployment.consume("deltas"))
    eventually(lambda: trainer.metric("p2v_trainer_events_total") == sent)
    assert_ends_with(deployment, trainer, EVENTS, 29)
    assert P2V(deployment.state).stats()["rejected"] == 1
    assert len(p2v("rejected", env=deployment.env).stdout.splitlines()) == 1


def test_a_delta_is_lost_on_its_way_while_a_later_one_arrives(deployment):
    chain = [delta_at(offset, event, after=offset - 1) for offset, event in enumerate(EVENTS)]
    send_deltas(deployment, [*chain[:10], *chain[11:], *chain])
    assert_ends_with(deployment, deployment.trainer(), EVENTS, 29)


def test_a_value_that_is_not_finite_sends_the_trainer_back_to_good_state(deployment):
    send_deltas(deployment, numbered(EVENTS))
    poison = "given[0].outputs.vectors[5] = float('nan')"
    trainer = deployment.trainer(
        command=sabotaged("p2v_stream.model.objectives:Objective", "train", 2, poison)
    )
    trainer.says("not finite")
    assert_ends_with(deployment, trainer, EVENTS, 29)
    vectors = deployment.client.vectors(paper["id"] for paper in PAPERS[1:30])
    assert all(abs(vector @ vector - 1) < 1e-4 for vector in vectors)


@pytest.mark.skipif(not CAN_FILL_DISK, reason="needs Linux")
def test_the_disk_is_full_for_a_while(deployment):
    send_deltas(deployment, numbered(PAPERS[:5]))
    trainer = deployment.trainer("--checkpoint-seconds", 0.5, command=COMMAND)
    deployment.wait_for_snapshot(5)
    trainer.fill_disk(True)
    send_deltas(deployment, numbered(PAPERS[5:60], 5))
    trainer.says("cannot be written: .* Waiting for room")
    assert len(deployment.names("paper")) < 60
    trainer.fill_disk(False)
    assert_ends_with(deployment, trainer, PAPERS[:60], 60)


@pytest.mark.parametrize(
    "step",
    [
        ("p2v_stream.model.engine:Engine", "train", 1),
        ("p2v_stream.storage.files:SavedFile", "seal", 9),
    ],
)
def test_a_killed_run_of_train_counts_for_nothing(deployment, step):
    P2V(deployment.state, effort=0.05).train(PAPERS[:10])
    words = (
        "train",
        write_jsonl(deployment.folder / "more", PAPERS[10:30]),
        "--state",
        deployment.state,
    )
    assert deployment.start(*words, command=sabotaged(*step, DIE)).wait(60) == -9
    assert P2V(deployment.state).stats()["papers"] == 10
    p2v(*words)
    assert ask("stats", "--state", deployment.state)[0]["papers"] == 30
    assert not list(deployment.state.glob("*.partial"))
