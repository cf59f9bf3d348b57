"""The publisher, against a sink that is three dictionaries."""

import numpy as np
import pytest

from p2v_stream.library.ids import Status
from p2v_stream.model.engine import Engine
from p2v_stream.settings import Settings
from p2v_stream.storage.store import Store
from p2v_stream.streaming.publishing.publisher import Publisher
from p2v_stream.streaming.publishing.source import RecordSource
from p2v_stream.streaming.sinks.redis.row_queue import RowQueue
from p2v_stream.streaming.sinks.sink import Aliases, Authors, Sink, SinkFailure, SinkFull
from tests.helpers import PAPERS, deltas

IDS = [paper["id"] for paper in PAPERS]


class MemorySink(Sink):
    name = "memory"

    def __init__(self):
        self.held = {"paper": {}, "author": {}, "alias": {}}
        self.pending, self.written, self.summary = [], [], None
        self.failure, self.is_mine = None, True

    def upsert(self, records):
        self._fail_on(SinkFailure, SinkFull)
        self.pending += self._entries(records)

    def delete(self, kind, keys):
        self.pending += [(kind, key, None) for key in keys]

    def commit(self, summary=None):
        self._fail_on(SinkFailure)
        for kind, key, fields in self.pending:
            if fields is None:
                self.held[kind].pop(key, None)
            else:
                self.held[kind].setdefault(key, {}).update(fields)
                self.written.append(key)
        self.pending, self.summary = [], summary or self.summary

    def is_intact(self, papers, n_papers):
        return self.held["paper"].keys() >= {*papers}

    def reset(self):
        self._fail_on(SinkFailure, SinkFull)

    def keys(self, kind):
        return iter(list(self.held[kind]))

    def differs(self, records):
        entries = self._entries(records)
        same = [new.items() <= self.held[kind].get(key, {}).items() for kind, key, new in entries]
        return ~np.array(same)

    def may_write(self):
        return self.is_mine

    def _fail_on(self, *failures):
        if self.failure in failures:
            self.pending = []
            raise self.failure("It failed.")

    def _entries(self, records):
        if isinstance(records, Aliases):
            kind, columns = "alias", {"paper": records.papers}
        elif isinstance(records, Authors):
            kind, columns = "author", {"name": records.names, "vector": records.vectors.tolist()}
        else:
            kind, columns = "paper", {"vector": records.vectors.tolist()}
            if records.forecasts is not None:
                columns["forecast"] = records.forecasts.tolist()
        return [
            (kind, key, {name: column[at] for name, column in columns.items()})
            for at, key in enumerate(records.keys)
        ]


class Forecasts:
    """The same for every paper: None before a fit, and empty with too little history."""

    def __init__(self):
        self.numbers = None

    @property
    def ready(self):
        return bool(self.numbers)

    def of(self, rows):
        return None if self.numbers is None else np.tile(self.numbers, (len(rows), 1))


class Trainer:
    def __init__(self):
        self.engine, self.sink = Engine(Settings(threads=1, dimension=16)), MemorySink()
        self.restart()
        self.apply([*PAPERS[:150], {"id": IDS[0], "aliases": ["other"]}])
        self.settle()

    def restart(self):
        self.forecasts = Forecasts()
        self.publisher = Publisher(RecordSource(self.engine, self.forecasts), self.sink, Store())

    def apply(self, events):
        self.publisher.queue(self.engine.apply(deltas(events)))
        self.publisher.publish()

    def settle(self):
        """Returns the keys that one snapshot writes."""
        self.sink.written = []
        self.publisher.check()
        self.publisher.begin_snapshot()
        while self.publisher.busy:
            self.publisher.step()
        return self.sink.written

    def assert_in_step(self):
        ids, papers = self.engine.library.ids, self.sink.held["paper"]
        rows = ids.having(Status.PAPER)
        vectors = zip(rows.tolist(), self.engine.published(rows).tolist(), strict=True)
        assert {key: papers[key]["vector"] for key in papers} == {
            ids.names[row]: vector for row, vector in vectors
        }
        assert self.sink.held["author"].keys() == {*self.engine.library.authors.keys} - {""}
        assert self.sink.summary.papers == len(rows) and self.publisher.healthy


@pytest.fixture
def trainer():
    return Trainer()


def test_a_snapshot_sends_only_what_has_changed(trainer):
    trainer.assert_in_step()
    assert trainer.settle() == []
    trainer.engine.train(10_000)
    trainer.engine.publish()
    assert trainer.settle()
    trainer.assert_in_step()


def test_arrivals_merges_and_deletions_do_not_wait_for_a_snapshot(trainer):
    trainer.apply(
        [PAPERS[150], {"id": IDS[1], "merged_into": IDS[2]}, {"id": IDS[0], "deleted": True}]
    )
    assert trainer.sink.held["paper"].keys() == {*IDS[2:151]}
    assert trainer.sink.held["alias"] == {IDS[1]: {"paper": IDS[2]}}


def test_a_restart_writes_only_what_differs(trainer):
    held = trainer.sink.held
    author = next(iter(held["author"]))
    del held["paper"][IDS[3]], held["alias"]["other"]
    held["author"][author]["name"] = "Someone Else"
    for kind in held:
        held[kind]["gone"] = {}
    trainer.restart()
    assert trainer.settle() == ["other", IDS[3], author]
    trainer.assert_in_step()
    assert held["alias"] == {"other": {"paper": IDS[0]}}


def test_forecasts_outlast_a_restart_and_go_when_the_history_does(trainer):
    def forecasts():
        return {tuple(paper["forecast"]) for paper in trainer.sink.held["paper"].values()}

    trainer.forecasts.numbers = [2, 1, 3]
    assert len(trainer.settle()) == 150
    trainer.restart()
    assert trainer.settle() == [] and forecasts() == {(2, 1, 3)}
    trainer.forecasts.numbers = [2, 1, 3]
    assert trainer.settle() == []
    trainer.forecasts.numbers = []
    assert len(trainer.settle()) == 150 and forecasts() == {()}


def test_a_paper_that_returns_gets_its_forecast_again(trainer):
    trainer.forecasts.numbers = [2, 1, 3]
    trainer.settle()
    trainer.apply([{"id": IDS[5], "deleted": True}])
    trainer.forecasts.numbers = None
    trainer.apply([PAPERS[5]])
    trainer.forecasts.numbers = [2, 1, 3]
    trainer.settle()
    assert trainer.sink.held["paper"][IDS[5]]["forecast"] == [2, 1, 3]


@pytest.mark.parametrize(("failure", "left"), [(SinkFailure, 150), (SinkFull, 148)])
def test_a_sink_catches_up_after_a_failure_and_a_full_one_takes_deletions(trainer, failure, left):
    trainer.sink.failure = failure
    trainer.apply([PAPERS[150], {"id": IDS[0], "deleted": True}])
    trainer.apply([{"id": IDS[1], "deleted": True}])
    assert trainer.settle() == [] and not trainer.publisher.healthy
    assert len(trainer.sink.held["paper"]) == left
    trainer.sink.failure = None
    trainer.settle()
    trainer.assert_in_step()


def test_a_sink_that_has_lost_its_contents_is_filled_again(trainer):
    trainer.sink.held["paper"].clear()
    assert len(trainer.settle()) == 150
    trainer.assert_in_step()


def test_a_sink_that_is_another_trainers_is_left_alone(trainer):
    trainer.sink.is_mine = False
    trainer.settle()
    trainer.apply([PAPERS[150], {"id": IDS[0], "deleted": True}])
    assert trainer.sink.held["paper"].keys() == {*IDS[:150]} and trainer.publisher.waiting


def test_a_queue_of_rows_holds_each_once():
    queue = RowQueue(Store())
    for rows in ([5, 1], [1, 9]):
        queue.add(np.array(rows))
    assert queue.take(2).tolist() == [1, 9]
    queue.add(np.array([5, 9]))
    assert queue.take(8).tolist() == [5, 9] and not queue
