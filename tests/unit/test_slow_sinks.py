"""The publishing schedule, with a sink that answers only when the test lets it."""

from contextlib import closing
from threading import Event

import pytest

from p2v_stream.errors import P2VError
from p2v_stream.settings import checked, load_settings
from p2v_stream.streaming.connections.job_thread import JobThread, network_io
from p2v_stream.streaming.publishing import backlog
from p2v_stream.streaming.publishing.schedule import PublishingSchedule
from p2v_stream.streaming.trainer.publishers import check_sinks
from tests.helpers import PAPERS, deltas
from tests.services.deployment import eventually
from tests.unit.test_publisher import IDS, Trainer


class SlowTrainer(Trainer):
    def __init__(self):
        super().__init__()
        self.answers, commit = Event(), self.sink.commit

        def slow_commit(summary=None):
            with network_io():
                assert self.answers.wait(60)
            commit(summary)

        self.sink.commit = slow_commit
        self.schedule = PublishingSchedule(self.publisher, snapshot_seconds=10)

    def arrive(self, event, when_sent=None):
        self.schedule.publish(self.engine.apply(deltas([event])), when_sent)
        self.schedule.note_change()
        self.schedule.advance(calm=True, quiet=True, training=False)

    def catch_up(self):
        self.answers.set()
        eventually(self.schedule.finish, pause=0.001)
        self.assert_in_step()
        assert self.publisher.behind_since is None


@pytest.fixture
def trainer():
    with closing((trainer := SlowTrainer()).schedule):
        yield trainer


def test_the_loop_goes_on_while_a_sink_hangs_and_the_sink_then_catches_up(trainer):
    sent = []
    trainer.arrive(PAPERS[150], lambda: sent.append(IDS[150]))
    for name in (IDS[150], IDS[149], IDS[5]):
        trainer.arrive({"id": name, "deleted": True})
    for paper in (PAPERS[5], *PAPERS[151:160]):  # some take the rows that were given up
        trainer.arrive(paper)
    assert trainer.sink.held["paper"].keys() == {*IDS[:150]} and not sent
    assert trainer.publisher.behind_since and not trainer.schedule.has_chores
    trainer.catch_up()
    assert sent == [IDS[150]]


def test_a_backlog_that_overflows_is_replaced_by_a_comparison(trainer, monkeypatch):
    monkeypatch.setattr(backlog, "MOST_WAITING", 6)
    for name in IDS[:20]:
        trainer.arrive({"id": name, "deleted": True})
    assert len(trainer.publisher._backlog) < 6
    trainer.catch_up()


def test_papers_that_still_wait_are_not_taken_for_lost(trainer):
    trainer.publisher.queue(trainer.engine.apply(deltas(PAPERS[150:])))
    trainer.publisher.check()
    assert trainer.publisher.is_complete and not trainer.publisher.busy


def test_a_job_goes_on_only_when_the_loop_lets_it_and_its_error_reaches_the_loop():
    done, closed = [], Event()

    def job():
        with network_io():
            done.append("asked")
        done.append("read the library")
        raise P2VError("replaced")

    with closing(JobThread("test", closed.set)) as thread:
        thread.submit(job)
        thread.resume()
        eventually(lambda: thread.ready)
        assert done == ["asked"]
        with pytest.raises(P2VError, match="replaced"):
            thread.resume()
        assert thread.idle and len(done) == 2
    assert closed.wait(60)


@pytest.mark.parametrize(
    "sink",
    [
        "mysql://me:secret@db/x",
        "postgresql://me:my@secret@db/x",
        "postgresql://me:secret/word@db/x",
        "postgresql://me:secret%zz@db/x",
        "postgresql://me:secret@db/x?unknown=1",
        "postgresql://db/x?password=my@secret",
    ],
)
def test_a_bad_sink_is_refused_without_its_password(sink):
    with pytest.raises(P2VError, match="Bad settings: sink") as refusal:
        check_sinks(checked({"sink": [sink]}))
    assert "secret" not in str(refusal.value)


def test_lists_of_sinks_and_attributes_come_from_variables(monkeypatch):
    monkeypatch.setenv("P2V_SINK", "postgresql://me:secret@a,b/x, kafka,kafka")
    monkeypatch.setenv("P2V_ATTRIBUTE", "year, shelf")
    settings = load_settings({})
    sinks = [sink.get_secret_value() for sink in settings.sink]
    assert sinks == ["postgresql://me:secret@a,b/x", "kafka"] and "secret" not in repr(settings)
    assert settings.attribute == ["year", "shelf"]


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"attribute": ["call number"]}, "cannot name 'call number'"),
        ({"attribute": ["year"], "vector_set": False}, "needs the vector set"),
        ({"sink": ["postgresql://db"], "namespace": "n" * 51}, "at most 50"),
    ],
)
def test_settings_that_a_sink_could_not_follow_are_refused(given, cause):
    with pytest.raises(P2VError, match=cause):
        checked(given)
