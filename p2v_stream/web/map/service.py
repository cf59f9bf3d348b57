"""Serves the map, and has it drawn again when the library has moved on."""

import logging
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from threading import Lock

from p2v_stream.snapshot.reader import Reader
from p2v_stream.snapshot.snapshot import Snapshot
from p2v_stream.storage.cache import keep, recall
from p2v_stream.web.map.projection import FILE, LibraryAge, Projection, draw
from p2v_stream.web.map.sample import RecentArrivals, sample
from p2v_stream.web.map.version import MapVersion
from p2v_stream.web.models import MapView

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
                version = self._newest()
                snapshot = held.enter_context(self._reader.latest())
                self._arrivals.update(snapshot)
                version.update(snapshot, self._arrivals.rows)
                view, rows = version.since(after, snapshot)
            titles = (snapshot.catalogue[row].get("title") for row in rows)
            view.points = [(*p[:5], title) for p, title in zip(view.points, titles, strict=True)]
        return view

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
            projection = projection.within(snapshot.ids)
            texts = [_text_of(snapshot, name) for name in projection.points]
        return MapVersion(projection, projection.topics(texts))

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
        keep(cache, FILE, projection)
        log.info(f"Drew a map of {len(names):,} papers.")
        return projection


def _text_of(snapshot: Snapshot, name: str) -> str:
    record = {} if (row := snapshot.ids.find_own(name)) is None else snapshot.catalogue[row]
    return str(record.get("title") or record.get("abstract", "")[:200])
