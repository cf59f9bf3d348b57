"""One drawing of a library, which is slow to make and so is kept in the cache."""

from typing import NamedTuple

import numpy as np
from pydantic import BaseModel

from p2v_stream.library.ids import Ids
from p2v_stream.snapshot.snapshot import Snapshot
from p2v_stream.storage.arrays import Vectors, as_rows
from p2v_stream.web.map.layout import beside, project
from p2v_stream.web.map.models import Topic
from p2v_stream.web.map.topics import cluster, names_of

FILE = "map-2.json"  # the number is the version of its layout
REDRAWN_AT_GROWTH, REDRAWN_AT_TRAINING = 1.2, 1.5
BEGUN_AGAIN_AT_TRAINING = 3


class MapPoint(NamedTuple):
    x: float
    y: float
    broad_topic: int
    narrow_topic: int


class LibraryAge(BaseModel):
    """How large and how trained a library was."""

    space: str
    papers: int
    pairs: int

    @classmethod
    def of(cls, snapshot: Snapshot) -> "LibraryAge":
        pairs = snapshot.model.pairs_trained.total()
        return cls(space=snapshot.space, papers=snapshot.ids.n_papers, pairs=pairs)

    def is_far_from(self, now: "LibraryAge") -> bool:
        fewer, more = sorted((self.papers, now.papers))
        has_learnt = now.pairs > REDRAWN_AT_TRAINING * self.pairs
        return self.space != now.space or has_learnt or more > REDRAWN_AT_GROWTH * fewer

    def leads_to(self, now: "LibraryAge") -> bool:
        return self.space == now.space and now.pairs <= BEGUN_AGAIN_AT_TRAINING * self.pairs


class Projection(BaseModel):
    """It holds no text, so a deleted paper's cannot stay behind in the folder."""

    age: LibraryAge
    points: dict[str, MapPoint]

    def within(self, ids: Ids) -> "Projection":
        """Without the papers that have gone."""
        points = {name: point for name, point in self.points.items() if ids.is_paper(name)}
        return self.model_copy(update={"points": points})

    def topics(self, titles: list[str]) -> list[Topic]:
        """Named from the titles, which are in the order of `points`."""
        table = np.array(list(self.points.values())).reshape(-1, 4)
        places, broad, narrow = table[:, :2], as_rows(table[:, 2]), as_rows(table[:, 3])
        topics = []
        for grouping, names in zip((broad, narrow), names_of(titles, broad, narrow), strict=True):
            for group, name in names.items() if grouping.any() else ():
                members = grouping == group
                x, y = np.median(places[members], axis=0).round(3)
                colour, size = int(np.bincount(broad[members]).argmax()), int(members.sum())
                topics.append(
                    Topic(
                        name=name, x=x, y=y, papers=size, is_broad=grouping is broad, colour=colour
                    )
                )
        return sorted(topics, key=lambda topic: (not topic.is_broad, -topic.papers))


def draw(
    age: LibraryAge, names: list[str], vectors: Vectors, before: Projection | None
) -> Projection:
    """Starts from `before`, if that has most of these papers and knew enough of them."""
    old = before.points if before and before.age.leads_to(age) else {}
    is_old = np.array([name in old for name in names], bool)
    start = None
    if 2 * is_old.sum() > len(names):
        start = np.array([old[name][:2] if name in old else (0, 0) for name in names], float)
        new = [name for name in names if name not in old]
        start[~is_old] = beside(new, vectors[~is_old], vectors[is_old], start[is_old])[0]
    places = project(vectors, start)
    columns = *places.round(3).T, *cluster(vectors, places)
    points = map(MapPoint, *(column.tolist() for column in columns))
    return Projection(age=age, points=dict(zip(names, points, strict=True)))
