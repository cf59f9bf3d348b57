"""Shards that train side by side. tests/cluster runs the same functions on Ray."""

import numpy as np
import pytest

from p2v_stream import P2VError
from p2v_stream.cluster.nodes import Nodes
from p2v_stream.cluster.training import count_shards
from p2v_stream.model.shards import budget, exchange
from p2v_stream.model.shards.budget import Budget
from p2v_stream.model.workers import ThisProcess
from tests.helpers import PAPERS, topic_agreement
from tests.model.test_shards import IDS, SENTENCES, rows_of, started, tables_of


class SideBySide(ThisProcess):
    def __init__(self, model):
        super().__init__(model)
        self.rounds = []

    def map(self, task, parts, memory):
        before = tables_of(self._model)
        self.rounds.append([task(self._model, part) for part in parts])
        assert tables_of(self._model) == before
        return iter(self.rounds[-1])


def settle(engine, n_shards):
    workers = SideBySide(engine)
    while engine.schedule.backlog:
        list(engine.train_round_on(workers, n_shards, 250_000))
    return workers.rounds


@pytest.mark.parametrize("model", ["d2v", "pv-dbow", "n2v", "line", "shortwalk"])
def test_each_model_learns_topics_from_a_random_start(model):
    engine = started(model=model, effort=0.2)
    settle(engine, 4)
    assert topic_agreement(IDS, engine.published(rows_of(engine))) > 0.7


def test_every_table_is_merged_and_all_that_is_owed_is_paid():
    engine = started(PAPERS + SENTENCES)
    before, owed = tables_of(engine), engine.schedule.backlog
    rounds = settle(engine, 4)
    assert len(rounds) > 2 and {len(updates) for updates in rounds} == {4}
    assert all(old != new for old, new in zip(before, tables_of(engine), strict=True))
    assert engine.pairs_trained.total() == pytest.approx(owed, rel=0.15)  # walks end whole
    assert engine.pairs_trained["sentences"] and not engine.provisional


def test_a_word_moves_by_the_mean_of_its_shards(monkeypatch):
    def move_all_by_one(shard, steps, seed):
        for table in shard.tables:
            table.padded[:] += 1
        return shard.tables, engine.pairs_trained

    monkeypatch.setattr(exchange, "train_shard", move_all_by_one)
    engine = started(PAPERS + SENTENCES)
    before = [table.padded.copy() for table in engine.samplers.data.tables]
    list(engine.train_round_on(SideBySide(engine), 5, 250_000))
    for old, table in zip(before, engine.samplers.data.tables, strict=True):
        assert np.allclose(table.padded - old, 1, atol=1e-4)


@pytest.mark.parametrize("records", [[], [{"id": "alone"}], PAPERS[:3]])
def test_there_may_be_more_shards_than_papers(records):
    engine = started(records)
    settle(engine, 8)
    assert np.isfinite(engine.papers.v.padded).all()


def test_the_number_of_shards_follows_the_workers_memory(monkeypatch):
    monkeypatch.setattr(budget, "SHARD_BYTES", 1000)
    data = started().samplers.data

    def counted(n_cpus, memory, asked=None):
        return count_shards(data, Nodes(n_cpus, memory, memory, see_inputs=True), asked)

    assert counted(1, 10**9) == 1 and counted(2, 10**9) == 2 and counted(2, 10**9, asked=7) == 7
    assert counted(64, 10**9) == 2  # as the library is tiny
    for memory in (10**6, 10**5):
        assert memory / 5 < Budget(data, counted(2, memory)).shard_bytes <= memory / 3 + 1
    with pytest.raises(P2VError, match="Ask for more shards"):
        counted(2, 10**5, asked=2)
