"""Serves the map, and has it drawn again when the library has moved on."""

import logging
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from threading import Lock

from p2v_stream.events.ids import canonical_id
from p2v_stream.library.suggestions import marked_title
from p2v_stream.snapshot.reader import Reader
from p2v_stream.snapshot.snapshot import Snapshot
from p2v_stream.storage.cache import keep, recall
from p2v_stream.web.map.models import Locations, MapView, Point
from p2v_stream.web.map.projection import FILE, LibraryAge, MapPoint, Projection, draw
from p2v_stream.web.map.sample import RecentArrivals, sample
from p2v_stream.web.map.version import MapVersion

LONGEST_ABSTRACT = 2000  # characters that are read for a topic's name

log = logging.getLogger(__name__)


class MapService:
    """Nothing is drawn until someone looks, and the old map stays up while a new one is drawn."""

    def __init__(self, reader: Reader) -> None:
        self._reader, self._lock = reader, Lock()
        self._arrivals = RecentArrivals()
        self._drawer = ThreadPoolExecutor(1, "map")
        self._version: MapVersion | None = None
        self._drawing: Future[MapVersion] | None = None

    def view(self, after: str | None) -> MapView:
        """The whole map, or what has changed since the cursor `after`."""
        with ExitStack() as held:
            with self._lock:
                version, snapshot = self._current(held)
                difference = version.since(after)
            return MapView.model_construct(
                cursor=difference.cursor,
                is_whole=difference.is_whole,
                papers=snapshot.ids.n_papers,
                provisional=snapshot.model.provisional,
                topics=version.topics if difference.is_whole else [],
                points=[_described(snapshot, *entry) for entry in difference.added.items()],
                changed=[_described(snapshot, *entry) for entry in difference.changed.items()],
                removed=difference.removed,
            )

    def locate(self, papers: list[str]) -> Locations:
        """The points of papers by any of their ids. The map itself gains none."""
        with ExitStack() as held, self._lock:
            version, snapshot = self._current(held)
            ids = snapshot.ids
            found = {given: ids.find_paper(canonical_id(given)) for given in papers}
            rows = {given: row for given, row in found.items() if row is not None}
            placed = version.place(snapshot, {ids.names[row]: row for row in rows.values()})
            return Locations(
                points={
                    given: _described(snapshot, name, placed[name])
                    for given, row in rows.items()
                    if (name := ids.names[row]) in placed
                }
            )

    def _current(self, held: ExitStack) -> tuple[MapVersion, Snapshot]:
        """The newest version, updated to a snapshot that stays `held`. It needs the lock."""
        version = self._newest()
        snapshot = held.enter_context(self._reader.latest())
        self._arrivals.update(snapshot)
        version.update(snapshot, self._arrivals.rows)
        return version, snapshot

    def _newest(self) -> MapVersion:
        shown = self._version
        with self._reader.latest() as snapshot:
            self._arrivals.update(snapshot)
            now = LibraryAge.of(snapshot)
        if not self._drawing and (not shown or shown.needs_drawing_again(now)):
            self._drawing = self._drawer.submit(self._draw, shown.projection if shown else None)
        if self._drawing and (self._drawing.done() or not shown):
            drawing, self._drawing = self._drawing, None
            self._version = drawing.result()
        assert self._version
        return self._version

    def _draw(self, before: Projection | None) -> MapVersion:
        projection = self._project(before)
        with self._reader.latest() as snapshot:
            cache, projection = snapshot.cache, projection.within(snapshot.ids)
            texts = [_texts_of(snapshot, name) for name in projection.points]
        topics = projection.name_topics([one[0] for one in texts], [one[1] for one in texts])
        keep(cache, FILE, projection)
        return MapVersion(projection, topics)

    def _project(self, before: Projection | None) -> Projection:
        with self._reader.latest() as snapshot:
            cache, now = snapshot.cache, LibraryAge.of(snapshot)
            before = before or recall(cache, FILE, Projection)
            if before and not before.age.is_far_from(now):
                return before
            rows = sample(snapshot.ids)
            names = [snapshot.ids.names[row] for row in rows.tolist()]
            vectors = snapshot.model.published(rows)
        projection = draw(now, names, vectors, before)  # slow, so no snapshot is held
        log.info(f"Drew a map of {len(names):,} papers.")
        return projection


def _described(snapshot: Snapshot, name: str, point: MapPoint) -> Point:
    row = snapshot.ids.find(name)
    assert row is not None
    citations, title = snapshot.links.citers.length(row), marked_title(snapshot.catalogue[row])
    return name, point.x, point.y, point.broad_topic, citations, title


def _texts_of(snapshot: Snapshot, name: str) -> tuple[str, str]:
    """Its title, or what stands in for one, and its abstract."""
    record = {} if (row := snapshot.ids.find_own(name)) is None else snapshot.catalogue[row]
    abstract = record.get("abstract", "")[:LONGEST_ABSTRACT]
    return record.get("title") or abstract[:200], abstract
