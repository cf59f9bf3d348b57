"""Folders as releases wrote them. They are never regenerated: a new format adds another.

Each `format-N.json` has the events that made its folder, and what that release answered.
"""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from p2v_stream import P2V, Interests
from p2v_stream.events.delta import Delta
from p2v_stream.settings import Settings
from p2v_stream.state.checkpoint import FORMAT
from p2v_stream.state.folder import StateFolder
from p2v_stream.state.rejected import RejectedFile
from tests.helpers import contents, library_of

HERE = Path(__file__).parent


@pytest.fixture(params=range(1, FORMAT + 1))
def stored(request, tmp_path, caplog):
    expected = json.loads((HERE / f"format-{request.param}.json").read_text())
    yield shutil.copytree(HERE / f"format-{request.param}", tmp_path / "state"), expected
    assert not caplog.get_records("call")  # as a fall back to an older checkpoint would leave


def test_it_opens_whole(stored):
    path, expected = stored
    library, state = P2V(path), StateFolder(path).load(Settings())
    assert contents(state.engine.library) == contents(library_of(expected["events"]))
    assert expected["stats"].items() <= library.stats().items()
    assert (state.position.next_offset, state.engine.library.offsets) == (1, {"t:0": 7})
    for name, vector in expected["trained vectors"].items():
        raw = state.engine.papers.v.vectors[state.engine.library.ids.find(name)]
        np.testing.assert_array_equal(raw, np.float32(vector))
    assert library.paper("doi:10.1/ALIAS")["id"] == "synthetic-5"
    assert [record.original for record in RejectedFile(path)] == [b'{"title": "no id"}']


def test_it_keeps_its_filters_interests_and_alerts(stored):
    path, expected = stored
    for event in (event for event in expected["events"] if "metadata" in event):
        found = P2V(path).similar("synthetic-1", where=event["metadata"])
        assert [paper["id"] for paper in found] == [event["id"]]
    interests = Interests(path)
    for now, then in zip(interests.list(), expected.get("interests", []), strict=True):
        assert {key: value for key, value in now.items() if value or key in then} == then
    alerts = [[one["interest"], one["id"], one["time"]] for one in interests.alerts()]
    assert alerts == expected.get("alerts", [])


def test_it_trains_on_in_its_own_space(stored):
    path, expected = stored
    later = [{"id": "later", "references": ["synthetic-1", "buried"]}, {"id": "synthetic-2"}]
    P2V(path).train(later)
    library = StateFolder(path).load(Settings()).engine.library
    assert contents(library) == contents(library_of(expected["events"] + later))
    assert P2V(path).stats()["space"] == expected["stats"]["space"]


def test_a_delta_left_in_kafka_is_still_read(stored):
    delta = Delta.model_validate(stored[1]["delta"])
    assert (delta.event.id, delta.origin.offset, delta.tokens) == ("last", 7, {"title": ["string"]})
