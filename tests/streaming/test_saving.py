"""When the trainer saves, by a clock that the test moves."""

from types import SimpleNamespace
from unittest.mock import Mock

import pytest

from p2v_stream.settings import Settings
from p2v_stream.state.folder import StateFolder
from p2v_stream.streaming.monitoring.health import Health
from p2v_stream.streaming.trainer import checkpointer


@pytest.mark.parametrize(("takes", "starts"), [(1, [0, 10, 20]), (30, [0, 150, 300])])
def test_a_slow_save_leaves_most_of_the_time_to_training(tmp_path, monkeypatch, takes, starts):
    clock, began = SimpleNamespace(now=1000), []
    monkeypatch.setattr(checkpointer, "time", SimpleNamespace(time=lambda: clock.now))
    state = StateFolder(tmp_path).load_to_write(Settings(checkpoint_seconds=10))
    saver = checkpointer.Checkpointer(StateFolder(tmp_path), state, Mock(), Health())
    while len(began) < 3:
        saver.note_change()
        saver.advance()
        if saver.saving:
            began.append(clock.now - 1000)
            clock.now += takes
            while saver.saving:
                saver.advance()
        clock.now += 1
    assert began == starts
