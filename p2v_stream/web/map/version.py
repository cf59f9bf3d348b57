"""The map as it stands: a projection, and what has become of its papers since."""

import uuid
from collections import Counter
from typing import NamedTuple

import numpy as np

from p2v_stream.snapshot.snapshot import Snapshot
from p2v_stream.storage.arrays import Rows, as_rows
from p2v_stream.web.map.layout import beside
from p2v_stream.web.map.models import Topic
from p2v_stream.web.map.projection import LibraryAge, MapPoint, Projection
from p2v_stream.web.map.sample import to_show

MOST_CHANGES = 12_000  # arrivals and removals, after which the sample is taken again


class Difference(NamedTuple):
    """What a client lacks."""

    cursor: str
    is_whole: bool
    added: dict[str, MapPoint]
    changed: dict[str, MapPoint]
    removed: list[str]


class MapVersion:
    """No paper moves within a version. A cursor is its name and a count of its updates."""

    def __init__(self, projection: Projection, topics: list[Topic]) -> None:
        self.projection, self.topics = projection, topics
        self._is_misnamed = False  # once a topic has lost half of the papers that named it
        self._begin()

    def _begin(self) -> None:
        """Under a new name, so that clients get the map whole."""
        self._name, self._updates = uuid.uuid4().hex[:8], 0
        self._seen: object = None  # the version of the last snapshot
        self._points = dict(self.projection.points)
        self._rows: dict[str, int] = {}
        self._marks: dict[str, tuple[int, int]] = {}  # citations, and a checksum of the text
        self._added_at: dict[str, int] = {}  # these three give the number of an update
        self._changed_at: dict[str, int] = {}
        self._removed_at: dict[str, int] = {}

    def needs_drawing_again(self, now: LibraryAge) -> bool:
        return self._is_misnamed or self.projection.age.is_far_from(now)

    def update(self, snapshot: Snapshot, arrivals: Rows) -> None:
        if snapshot.version is self._seen:
            return
        if len(self._added_at) + len(self._removed_at) > MOST_CHANGES:
            self._begin()
        self._updates += 1
        ids = snapshot.ids
        rows = {name: row for name in self._points if (row := ids.find_own(name)) is not None}
        self._remove([name for name in self._points if name not in rows])
        self._rows = rows
        wanted = to_show(ids, arrivals, resample=self._seen is None).tolist()
        new = {name: row for row in wanted if (name := ids.names[row]) not in rows}
        for name, point in self.place(snapshot, new).items():
            self._points[name], rows[name], self._added_at[name] = point, new[name], self._updates
            self._removed_at.pop(name, None)
        self._note_changes(snapshot)
        if self._seen is None:  # no cursor is older than this update
            self._added_at, self._removed_at = {}, {}
        self._seen = snapshot.version

    def since(self, cursor: str | None) -> Difference:
        now, (version, _, count) = f"{self._name}.{self._updates}", (cursor or "").partition(".")
        if version != self._name or not count.isdecimal():
            return Difference(now, True, dict(self._points), {}, [])
        seen = int(count)
        added, changed, removed = (
            [name for name, update in noted.items() if update > seen]
            for noted in (self._added_at, self._changed_at, self._removed_at)
        )
        new = {name: self._points[name] for name in added}
        old = {name: self._points[name] for name in changed if name not in new}
        return Difference(now, False, new, old, removed)

    def place(self, snapshot: Snapshot, papers: dict[str, int]) -> dict[str, MapPoint]:
        """The points of these ids and rows, in the snapshot of the last update.

        A paper that has none goes beside papers that were drawn, and not beside other arrivals,
        so that one that is badly placed attracts no others.
        """
        points = {name: self._points[name] for name in papers if name in self._points}
        new = [name for name in papers if name not in points]
        anchors = [name for name in self.projection.points if name in self._points] if new else []
        if anchors:
            places, hosts = beside(
                new,
                snapshot.model.published(as_rows([papers[name] for name in new])),
                snapshot.model.published(as_rows([self._rows[name] for name in anchors])),
                np.array([self._points[name][:2] for name in anchors]),
            )
            for name, (x, y), host in zip(new, places.round(3).tolist(), hosts, strict=True):
                points[name] = self._points[anchors[host]]._replace(x=x, y=y)
        return points

    def _remove(self, gone: list[str]) -> None:
        for name in gone:
            for noted in (self._points, self._added_at, self._changed_at):
                noted.pop(name, None)
            self._removed_at[name] = self._updates
        if gone:
            drawn = self.projection.points
            had = Counter(point[2:] for point in drawn.values())
            lost = Counter(point[2:] for name, point in drawn.items() if name not in self._points)
            self._is_misnamed = any(2 * n > max(had[topic], 2) for topic, n in lost.items())

    def _note_changes(self, snapshot: Snapshot) -> None:
        rows, before = as_rows(list(self._rows.values())), self._marks
        columns = snapshot.links.citers.lengths(rows), snapshot.library.text_marks.values[rows]
        marks = zip(*(column.tolist() for column in columns), strict=True)
        self._marks = dict(zip(self._rows, marks, strict=True))
        for name, mark in self._marks.items():
            if before.get(name, mark) != mark:
                self._changed_at[name] = self._updates
