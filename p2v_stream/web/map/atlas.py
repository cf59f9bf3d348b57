"""The map as it stands: a sheet, with the papers that have come and gone since."""

import asyncio
import logging
import uuid
from collections import Counter
from functools import partial

import numpy as np

from p2v_stream.snapshot.snapshot import Snapshot
from p2v_stream.state.cache import keep, recall
from p2v_stream.storage.arrays import as_rows
from p2v_stream.web.follower import Follower
from p2v_stream.web.map.layout import beside
from p2v_stream.web.map.sheet import FILE, Sheet, Spot, Stage, draw, sample
from p2v_stream.web.models import MapView, Point, Topic
from p2v_stream.web.reader import Reader, aside

MOST_CHANGES = 12_000  # after these the sample is taken again, and clients get it whole

log = logging.getLogger(__name__)


class Atlas:
    """Nothing is drawn until someone looks, and the old map stays up while a new one is drawn."""

    def __init__(self, follower: Follower) -> None:
        self._follower, self._turn = follower, asyncio.Lock()
        self._edition: Edition | None = None
        self._drawing: asyncio.Task[Edition] | None = None

    async def view(self, after: str | None) -> MapView:
        async with self._turn:
            edition, reader = await self._newest(), self._follower.loaded()
            await reader.ask(partial(edition.update, reader, self._follower))
            view, rows = await reader.ask(partial(edition.since, after))
        catalogue = reader.state.engine.library.catalogue

        def titled() -> list[Point]:
            points = zip(view.points, rows, strict=True)
            return [(*point[:5], catalogue[row].get("title")) for point, row in points]

        view.points = await aside(titled)
        return view

    async def _newest(self) -> "Edition":
        held, reader = self._edition, self._follower.loaded()
        now = await reader.ask(lambda snapshot: Stage.of(snapshot.model))
        if not self._drawing and (
            not held or held.is_misnamed or held.sheet.stage.is_far_from(now)
        ):
            self._drawing = asyncio.create_task(_draw(reader, held.sheet if held else None))
        if self._drawing and (self._drawing.done() or not held):
            drawing, self._drawing = self._drawing, None
            self._edition = await drawing
        assert self._edition
        return self._edition


async def _draw(reader: Reader, before: Sheet | None) -> "Edition":
    cache, stage = await reader.ask(lambda snapshot: (snapshot.cache, Stage.of(snapshot.model)))
    library = reader.state.engine.library
    sheet = before or await aside(partial(recall, cache, FILE, Sheet))
    if not sheet or sheet.stage.is_far_from(stage):

        def sampled(snapshot: Snapshot) -> partial[Sheet]:
            names = sample(library.ids)
            vectors = snapshot.nearest.vectors[as_rows(list(map(library.ids.find, names)))]
            return partial(draw, Stage.of(snapshot.model), names, vectors, sheet)

        sheet = await aside(await reader.ask(sampled))
        await aside(partial(keep, cache, FILE, sheet))
        log.info(f"Drew a map of {len(sheet.spots):,} papers.")

    def text_of(name: str) -> str:
        record = {} if (row := library.ids.find_own(name)) is None else library.catalogue[row]
        return str(record.get("title") or record.get("abstract", "")[:200])

    left = await reader.ask(lambda _: sheet.within(library.ids))
    return Edition(left, await aside(lambda: left.topics(list(map(text_of, left.spots)))))


class Edition:
    """No paper moves within an edition. A cursor is its name and a count of its changes."""

    def __init__(self, sheet: Sheet, topics: list[Topic]) -> None:
        self.sheet, self._topics = sheet, topics
        self._spots, self._name = dict(sheet.spots), uuid.uuid4().hex[:8]
        self._changes: list[str] = []
        self._seen = ("", 0)  # a reader's name, and its batches
        self.is_misnamed = False  # once a topic has lost half of the papers that named it

    def update(self, reader: Reader, follower: Follower, snapshot: Snapshot) -> None:
        ids, now = snapshot.ids, (reader.name, reader.batches)
        if now == self._seen:
            return
        wanted = list(follower.arrivals)
        if is_crowded := len(self._changes) > MOST_CHANGES:
            self._spots, self._name = dict(self.sheet.spots), uuid.uuid4().hex[:8]
        if is_crowded or now[0] != self._seen[0]:
            wanted += sample(ids)
        gone = [name for name in self._spots if not ids.is_paper(name)]
        for name in gone:
            del self._spots[name]
        if gone:
            had = Counter(spot[2:] for spot in self.sheet.spots.values())
            lost = Counter(s[2:] for n, s in self.sheet.spots.items() if n not in self._spots)
            self.is_misnamed = any(2 * n > max(had[topic], 2) for topic, n in lost.items())
        new = [n for n in dict.fromkeys(wanted) if n not in self._spots]
        placed = self._place(snapshot, list(filter(ids.is_paper, new)))
        self._spots |= placed
        self._changes = [] if is_crowded else [*self._changes, *gone, *placed]
        self._seen = now

    def since(self, cursor: str | None, snapshot: Snapshot) -> tuple[MapView, list[int]]:
        """A view without its titles, which are slow to read, and the rows that have them."""
        ids, (name, _, count) = snapshot.ids, (cursor or "").partition(".")
        is_whole = name != self._name or not count.isdecimal()
        names = self._spots if is_whole else dict.fromkeys(self._changes[int(count) :])
        found = {n: ids.find_own(n) if n in self._spots else None for n in names}
        rows = {name: row for name, row in found.items() if row is not None}
        citations = snapshot.links.citers.lengths(as_rows(list(rows.values()))).tolist()
        view = MapView.model_construct(
            cursor=f"{self._name}.{len(self._changes)}",
            is_whole=is_whole,
            papers=ids.n_papers,
            provisional=snapshot.model.provisional,
            topics=self._topics if is_whole else [],
            points=[
                (n, *self._spots[n][:3], c, None) for n, c in zip(rows, citations, strict=True)
            ],
            removed=[name for name in names if name not in rows],
        )
        return view, list(rows.values())

    def _place(self, snapshot: Snapshot, names: list[str]) -> dict[str, Spot]:
        """Beside papers of the sheet, so that one badly placed arrival does not draw others."""
        anchors = [name for name in self.sheet.spots if name in self._spots] if names else []
        if not anchors:
            return {}
        spots, find = [self._spots[name] for name in anchors], snapshot.ids.find
        new, old = (snapshot.nearest.vectors[as_rows(list(map(find, n)))] for n in (names, anchors))
        places, hosts = beside(new, old, np.array([spot[:2] for spot in spots]))
        return {
            name: spots[host]._replace(x=x, y=y)
            for name, (x, y), host in zip(names, places.round(3).tolist(), hosts, strict=True)
        }
