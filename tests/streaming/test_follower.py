"""A follower keeps a sink equal to the published table, and writes only what the sink lacks."""

import random
import shutil

import numpy as np
import pytest

from p2v_stream import P2V
from p2v_stream.library.ids import Status
from p2v_stream.streaming.followers.follower import Follower
from p2v_stream.streaming.followers.link import Order
from p2v_stream.streaming.followers.replica import Replica
from p2v_stream.streaming.sinks.sink import Names, Permit, Sink, SinkFailure, SinkFull
from tests.following import PERMIT, HandTrainer, settle
from tests.helpers import PAPERS

IDS = [paper["id"] for paper in PAPERS]


def rows_of(model, rows):
    columns = model.published(rows), model.boosts(rows), model.table.versions(rows)
    return {
        model.library.ids.names[row]: (vector.tobytes(), boost, version)
        for row, vector, boost, version in zip(rows.tolist(), *columns, strict=True)
    }


class Memory(Sink):
    name, rows_per_write = "memory", 16

    def __init__(self):
        self.papers, self.stored, self.failure, self.n_listed = {}, None, None, 0

    def position(self, permit):
        if self.failure is SinkFailure:
            raise SinkFailure("It is down.")
        return self.stored

    def names(self):
        self.n_listed += 1
        held = [*self.papers]
        return (Names(held[at : at + 10], []) for at in range(0, len(held), 10))

    def write(self, update):
        for name in update.gone:
            self.papers.pop(name, None)
        if self.failure:
            raise SinkFull("It is full.")
        self.papers |= rows_of(update.model, np.r_[update.edited, update.moved])
        self.stored = update.after

    def is_intact(self, model, sample):
        return True


class Following:
    def __init__(self, path):
        self.trainer, self.sink = HandTrainer(path, PAPERS[:60], dimension=8), Memory()
        self.restart()
        assert self.catches_up() == 60

    def restart(self):
        self.follower = Follower(self.sink, Replica(self.trainer.path))

    def catches_up(self):
        """Returns how many papers that took."""
        settled, engine = settle(self.follower), self.trainer.engine
        assert self.sink.papers == rows_of(engine, engine.library.ids.having(Status.PAPER))
        assert settled.ok
        return settled.n_written


@pytest.fixture
def following(tmp_path):
    return Following(tmp_path / "state")


def test_it_writes_an_arrival_a_correction_and_nothing_else(following):
    assert following.catches_up() == 0
    following.trainer.apply([PAPERS[60], {"id": IDS[3], "venue": "Mind"}])
    assert following.catches_up() == 2
    following.trainer.train()
    assert 0 < following.catches_up() <= 61 and following.sink.n_listed == 1


@pytest.mark.parametrize("n_saves", [0, 1])
def test_after_a_restart_it_writes_only_what_it_missed(following, n_saves):
    following.trainer.apply([PAPERS[60], {"id": IDS[0], "deleted": True}])
    for _ in range(n_saves):
        following.trainer.restart()
    following.restart()
    assert following.catches_up() == 1 and following.sink.n_listed == 1


def test_papers_that_were_trained_from_a_file_meanwhile_cost_no_pass(following):
    P2V(following.trainer.path).train(PAPERS[60])
    following.trainer.restart()
    following.restart()
    assert following.catches_up() and following.sink.n_listed == 1


def test_an_outage_costs_what_was_missed_however_many_checkpoints_pass(following):
    following.sink.failure = SinkFailure
    for number in range(3):
        following.trainer.apply([{"id": f"new {number}"}, {"id": IDS[number], "deleted": True}])
        following.trainer.save()
        assert not settle(following.follower).ok
    following.sink.failure = None
    assert following.catches_up() == 3 and following.sink.n_listed == 1


def test_a_deletion_whose_journal_has_gone_is_found_by_listing_the_sink(following):
    following.trainer.apply([{"id": IDS[0], "deleted": True}])
    for _ in range(3):
        following.trainer.save()
    following.catches_up()
    assert following.sink.n_listed == 2


def test_a_folder_that_has_lost_its_last_changes_puts_the_sink_back(following, tmp_path):
    copy = shutil.copytree(following.trainer.path, tmp_path / "copy")
    following.trainer.apply(PAPERS[60:65])
    following.catches_up()
    following.trainer = HandTrainer(copy, PAPERS[70:80], dimension=8)
    following.restart()
    following.catches_up()


def test_a_fill_goes_on_where_it_stopped_and_arrivals_do_not_wait_for_it(following):
    following.sink.papers, following.sink.stored = {}, None
    while len(following.sink.papers) < 32:
        following.follower.step(Order(PERMIT))
    following.trainer.apply([{"id": "new"}])
    following.restart()
    [report] = following.follower.step(Order(PERMIT)).values()
    assert "new" in following.sink.papers and not report.edits
    assert following.catches_up() <= 60 - 48 + 1


def test_a_full_sink_takes_deletions(following):
    following.sink.failure = SinkFull
    for name in IDS[:3]:
        following.trainer.apply([{"id": name, "deleted": True}, {"id": f"after {name}"}])
        assert not settle(following.follower).ok and name not in following.sink.papers
    following.sink.failure = None
    assert following.catches_up() == 3


def test_a_sink_that_is_another_trainers_is_left_alone(following):
    following.trainer.apply([PAPERS[60]])
    assert settle(following.follower, Permit()).n_written == 0 and len(following.sink.papers) == 60


def test_a_reissue_raises_every_version(following):
    before = max(version for *_, version in following.sink.papers.values())
    following.trainer.engine.table.reissue()
    following.trainer.log()
    following.catches_up()
    assert min(version for *_, version in following.sink.papers.values()) > before


@pytest.mark.parametrize("seed", range(4))
def test_any_mix_of_events_saves_restarts_and_outages_ends_equal(following, seed):
    rng, trainer, sink, backups = random.Random(seed), following.trainer, following.sink, []

    def event():
        name, other = rng.sample(IDS[:90], 2)
        kinds = [
            *[PAPERS[IDS.index(name)]] * 3,
            {"id": name, "deleted": True},
            {"id": name, "merged_into": other},
            {"id": name, "unmerge": True},
            {"id": name},
            {"citing": name, "cited": other, "deleted": rng.random() < 0.3},
        ]
        return rng.choice(kinds)

    def go_back():
        if backups:
            papers, sink.stored = rng.choice(backups)
            sink.papers = papers.copy()

    actions = {
        lambda: trainer.apply([event() for _ in range(rng.randrange(1, 9))]): 8,
        lambda: following.follower.step(Order(PERMIT)): 14,
        lambda: trainer.train(10_000): 2,
        lambda: setattr(sink, "failure", rng.choice([None, None, SinkFailure, SinkFull])): 2,
        lambda: backups.append((sink.papers.copy(), sink.stored)): 1,
        go_back: 0.5,
        trainer.save: 1,
        trainer.restart: 0.5,
        following.restart: 1,
    }
    for _ in range(3):
        for action in rng.choices([*actions], [*actions.values()], k=50):
            action()
        sink.failure = None
        following.catches_up()
        ids, vectors = P2V(trainer.path).vectors()
        assert [sink.papers[name][0] for name in ids] == [vector.tobytes() for vector in vectors]
