"""The published table, and the sweep that keeps it near the trained vectors."""

import numpy as np
import pytest

from p2v_stream.library.ids import Status
from p2v_stream.model import feeding, published
from p2v_stream.model.engine import Engine
from p2v_stream.model.published import CHANGED, EDITED
from p2v_stream.model.sweep import TRAINING_PER_ROUND, Sweep
from p2v_stream.settings import Settings
from p2v_stream.storage.arrays import as_rows
from p2v_stream.storage.store import Store
from tests.helpers import PAPERS, deltas


@pytest.fixture
def engine(monkeypatch):
    monkeypatch.setattr(published, "GROUP", 4)
    engine = Engine(Settings(threads=1, effort=0.1, dimension=16))
    feeding.stream(engine, deltas(PAPERS[:200]))
    feeding.settle(engine)
    return engine


def test_small_moves_are_not_published_until_they_add_up(engine):
    rows, n_changed = engine.library.ids.having(Status.PAPER), 0
    for _ in range(30):
        before = engine.table.versions(rows)
        engine.papers.v.vectors[:, 0] += 0.003
        engine.publish()
        n_changed += np.count_nonzero(engine.table.versions(rows) > before)
        cosines = np.sum(engine.published(rows) * engine.trained(rows), axis=1)
        assert cosines.min() > 1 - 1.01 * engine.settings.sink_tolerance
    assert 0 < n_changed < 30 * len(rows) / 4


@pytest.mark.parametrize("limit", [1, 3, 1000])
def test_it_lists_each_row_that_has_changed_once(engine, limit):
    def listed(column):
        found, start = [], 0
        while start is not None:
            rows, start = engine.table.since(version, column, start, limit)
            found += rows.tolist()
        return found

    version, ids = engine.table.version, engine.library.ids
    edits = [{"id": PAPERS[n]["id"], "venue": "Mind"} for n in (3, 4, 90)] + PAPERS[200:203]
    engine.apply(deltas([*edits, {"id": PAPERS[4]["id"], "deleted": True}]))
    feeding.settle(engine)
    assert listed(EDITED) == sorted(ids.find(one["id"]) for one in edits if one is not edits[1])
    rows = ids.having(Status.PAPER)
    assert listed(CHANGED) == rows[engine.table.versions(rows) > version].tolist() != listed(EDITED)


@pytest.mark.parametrize("n_rows", [1000, 1_000_000])
def test_a_papers_training_has_as_many_rows_swept_at_any_size(n_rows):
    sweep, looked_at = Sweep(Store(), present=0), []
    for _ in range(10):
        sweep.touch(as_rows([999, 7]), present=0)
        sweep.note_training(1 / n_rows)
        sweep.release()
        while sweep.is_released:
            looked_at += sweep.take(64, n_rows).tolist()
    assert len(looked_at) == pytest.approx(10 * (2 + 1 / TRAINING_PER_ROUND), abs=20)
    assert looked_at[:2] == [7, 999] and {*range(1000)} <= {*looked_at}
