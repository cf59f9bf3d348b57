"""The map as it stands: a projection, with the papers that have come and gone since."""

import uuid
from collections import Counter

import numpy as np

from p2v_stream.snapshot.snapshot import Snapshot
from p2v_stream.storage.arrays import Rows, as_rows
from p2v_stream.web.map.layout import beside
from p2v_stream.web.map.projection import LibraryAge, MapPoint, Projection
from p2v_stream.web.map.sample import to_show
from p2v_stream.web.models import MapView, Topic

MOST_CHANGES = 12_000  # after these the sample is taken again, and clients get it whole


class MapVersion:
    """No paper moves within a version. A cursor is its name and a count of its changes."""

    def __init__(self, projection: Projection, topics: list[Topic]) -> None:
        self.projection, self._topics = projection, topics
        self._points, self._name = dict(projection.points), uuid.uuid4().hex[:8]
        self._changes: list[str] = []
        self._seen: object = None  # the version of the last snapshot
        self._is_misnamed = False  # once a topic has lost half of the papers that named it

    def needs_drawing_again(self, now: LibraryAge) -> bool:
        return self._is_misnamed or self.projection.age.is_far_from(now)

    def update(self, snapshot: Snapshot, arrivals: Rows) -> None:
        if snapshot.version is self._seen:
            return
        ids, drawn = snapshot.ids, self.projection.points
        if is_crowded := len(self._changes) > MOST_CHANGES:
            self._points, self._name = dict(drawn), uuid.uuid4().hex[:8]
        gone = [name for name in self._points if not ids.is_paper(name)]
        for name in gone:
            del self._points[name]
        if gone:
            had = Counter(point[2:] for point in drawn.values())
            lost = Counter(point[2:] for name, point in drawn.items() if name not in self._points)
            self._is_misnamed = any(2 * n > max(had[topic], 2) for topic, n in lost.items())
        wanted = to_show(ids, arrivals, resample=is_crowded or self._seen is None)
        names = dict.fromkeys(ids.names[row] for row in wanted.tolist())
        placed = self._place(snapshot, [name for name in names if name not in self._points])
        self._points |= placed
        self._changes = [] if is_crowded else [*self._changes, *gone, *placed]
        self._seen = snapshot.version

    def since(self, cursor: str | None, snapshot: Snapshot) -> tuple[MapView, list[int]]:
        """A view without its titles, which are slow to read, and the rows that have them."""
        ids, (name, _, count) = snapshot.ids, (cursor or "").partition(".")
        is_whole = name != self._name or not count.isdecimal()
        names = self._points if is_whole else dict.fromkeys(self._changes[int(count) :])
        found = {n: ids.find_own(n) if n in self._points else None for n in names}
        rows = {name: row for name, row in found.items() if row is not None}
        citations = snapshot.links.citers.lengths(as_rows(list(rows.values()))).tolist()
        view = MapView.model_construct(
            cursor=f"{self._name}.{len(self._changes)}",
            is_whole=is_whole,
            papers=ids.n_papers,
            provisional=snapshot.model.provisional,
            topics=self._topics if is_whole else [],
            points=[
                (n, *self._points[n][:3], c, None) for n, c in zip(rows, citations, strict=True)
            ],
            removed=[name for name in names if name not in rows],
        )
        return view, list(rows.values())

    def _place(self, snapshot: Snapshot, names: list[str]) -> dict[str, MapPoint]:
        """Beside papers that were drawn, so that one badly placed arrival attracts no others."""
        anchors = [name for name in self.projection.points if name in self._points] if names else []
        if not anchors:
            return {}
        points, find = [self._points[name] for name in anchors], snapshot.ids.find
        new, old = (snapshot.model.published(as_rows(list(map(find, n)))) for n in (names, anchors))
        places, hosts = beside(new, old, np.array([point[:2] for point in points]))
        return {
            name: points[host]._replace(x=x, y=y)
            for name, (x, y), host in zip(names, places.round(3).tolist(), hosts, strict=True)
        }
