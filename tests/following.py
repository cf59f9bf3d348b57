"""A trainer and its followers in this process, turned by hand."""

from p2v_stream.settings import Settings
from p2v_stream.state.folder import StateFolder
from p2v_stream.state.journal import Batch
from p2v_stream.streaming.followers.link import Order
from p2v_stream.streaming.sinks.sink import Permit
from tests.helpers import deltas

PERMIT = Permit("library", "home", epoch=1, redis=True, others=True)


class HandTrainer:
    """It writes its folder as the real one does."""

    def __init__(self, path, events=(), **settings):
        self.path, self.folder, self._journal = path, StateFolder(path), None
        self._settings = Settings(threads=1, **settings)
        with self.folder.lock():
            self.restart()
        self.apply(events)

    def restart(self):
        self.state = self.folder.load_to_write(self._settings)
        self.engine = self.state.engine
        self.engine.table.begin_run()
        self.save()
        self.log()

    def save(self):
        if self._journal:
            self._journal.close()
        number = self.folder.number_next_save(self.state)
        self._journal = self.folder.open_journal(self.state)
        self.folder.begin_save(self.state, number)()

    def apply(self, events):
        self._journal.append(batch := Batch(deltas=deltas(events)))
        changes = self.engine.apply(batch.deltas)
        self.log()
        return changes

    def train(self, pairs=100_000):
        while (pairs := pairs - 10_000) >= 0 and self.engine.schedule.backlog:
            self.engine.train(10_000)
        self.sweep()

    def sweep(self):
        self.engine.sweep.release()
        while self.engine.sweep.is_released:
            self.engine.publish_some(100)
            self.log()

    def log(self):
        self._journal.append(Batch(published=self.engine.table.last_entry()))


class Settled:
    def __init__(self, reports, n_written):
        self.n_written = n_written
        first = next(iter(reports.values()))
        self.ok = bool(first.edits) and not first.is_failing


def settle(job, permit=PERMIT, most_steps=1000):
    """Steps a follower until it has no more to do, or fails."""
    n_written, last = 0, None
    for _ in range(most_steps):
        reports = job.step(Order(permit, provisional=False))
        n_written += next(iter(reports.values())).n_written
        if reports == last and not any(one.is_busy or one.n_written for one in reports.values()):
            return Settled(reports, n_written)
        last = reports
    raise AssertionError(f"it does not settle: {reports}")
