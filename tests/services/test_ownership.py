"""Trainers on several folders, and one namespace."""

import pytest
from kafka import TopicPartition

from p2v_stream import P2V
from tests.helpers import PAPERS, UNSEEN, p2v
from tests.services.deployment import eventually
from tests.services.test_commit_order import numbered, send_deltas


@pytest.fixture
def healthy(deployment):
    send_deltas(deployment, numbered(PAPERS[:40]))
    trainer = deployment.trainer("--no-vector-set")
    deployment.wait_for_snapshot(40)
    return trainer


def trainer_on(deployment, name, *flags):
    return deployment.trainer("--no-vector-set", *flags, "--state", deployment.folder / name)


def owner(deployment):
    return deployment.redis.hget(f"{deployment.namespace}:owner", "folder").decode()


def trim(deployment, offset):
    with deployment.admin() as admin:
        admin.delete_records({TopicPartition(f"{deployment.namespace}.deltas", 0): offset})


def still_serves(deployment, trainer):
    send_deltas(deployment, numbered(PAPERS[40:41], 40))
    deployment.wait_for_snapshot(41)
    return trainer.poll() is None and len(deployment.names("paper")) == 41


def test_a_trainer_on_an_empty_or_wrong_folder_refuses_and_changes_nothing(deployment, healthy):
    P2V(deployment.folder / "wrong", effort=0.05).train(UNSEEN)
    files, epoch = sorted(deployment.folder.glob("wrong/*")), f"{deployment.namespace}:epoch"
    for trainer in [trainer_on(deployment, name) for name in ("empty", "wrong")]:
        trainer.fails_with(str(deployment.state), "--take-over")
    assert (
        sorted(deployment.folder.glob("wrong/*")) == files and deployment.redis.get(epoch) == b"1"
    )
    assert still_serves(deployment, healthy)


def test_a_take_over_that_could_not_go_on_stops_nobody(deployment, healthy):
    trim(deployment, 30)
    trainer_on(deployment, "empty", "--take-over").fails_with("no longer holds offset 0")
    assert still_serves(deployment, healthy)


def test_a_take_over_replaces_the_library_and_the_old_trainer_stays_out(deployment, healthy):
    P2V(deployment.folder / "new", effort=0.05).train(UNSEEN[:5])
    trim(deployment, 40)
    trainer_on(deployment, "new", "--take-over", "--accept-loss")
    healthy.fails_with("A newer trainer")
    deployment.wait_for_snapshot(5)
    deployment.trainer().fails_with("belongs to", "new")
    assert deployment.names("paper") == {paper["id"] for paper in UNSEEN[:5]}


def test_a_mistaken_trainer_that_finds_redis_empty_gives_way(deployment, healthy):
    with healthy.paused():
        deployment.redis.delete(*deployment.redis.keys(f"{deployment.namespace}:*"))
        mistaken = trainer_on(deployment, "empty")
        mistaken.says("Publishing")
    mistaken.fails_with("A newer trainer")
    assert still_serves(deployment, healthy)


def test_a_restored_backup_takes_over_and_removes_no_key_that_it_puts_back(deployment, healthy):
    p2v("backup", "--state", deployment.state, "--out", deployment.folder / "backup")
    later = [{"id": PAPERS[0]["id"], "deleted": True}, *PAPERS[40:], PAPERS[0]]
    send_deltas(deployment, numbered(later, 40))
    deployment.wait_for_snapshot(len(PAPERS))
    keys = [f"{deployment.namespace}:paper:{paper['id']}" for paper in PAPERS]
    for key in keys:
        deployment.redis.hset(key, "witness", 1)
    p2v("restore", deployment.folder / "backup", "--state", deployment.folder / "restored")
    restored = trainer_on(deployment, "restored")
    healthy.fails_with("A newer trainer", "restored")
    restored.says("Publishing")
    restored.stop()
    assert all(deployment.redis.hexists(key, "witness") for key in keys)


def test_a_trainer_that_was_replaced_stands_by_until_the_other_stops(deployment, healthy):
    p2v("backup", "--state", deployment.state, "--out", deployment.folder / "copy")
    copy = trainer_on(deployment, "copy")
    healthy.fails_with("A newer trainer")
    restarted = deployment.trainer()
    restarted.says("Standing by")
    assert still_serves(deployment, copy) and owner(deployment).endswith("copy")
    copy.kill()
    eventually(lambda: owner(deployment).endswith("state"))
    send_deltas(deployment, numbered(PAPERS[41:42], 41))
    deployment.wait_for_snapshot(42)
