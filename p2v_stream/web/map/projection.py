"""One drawing of a library, which is slow to make and so is kept in the cache."""

from typing import NamedTuple

import numpy as np
from pydantic import BaseModel

from p2v_stream.library.ids import Ids
from p2v_stream.snapshot.snapshot import Snapshot
from p2v_stream.storage.arrays import Vectors, as_rows
from p2v_stream.web.map.layout import beside, project
from p2v_stream.web.map.models import Topic
from p2v_stream.web.map.names import Namer
from p2v_stream.web.map.topics import NO_TOPIC, cluster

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
    names: tuple[dict[int, list[int]], ...] = ({}, {})  # the checksums of broad and narrow topics'

    def within(self, ids: Ids) -> "Projection":
        """Without the papers that have gone."""
        points = {name: point for name, point in self.points.items() if ids.is_paper(name)}
        return self.model_copy(update={"points": points})

    def name_topics(self, titles: list[str], abstracts: list[str]) -> list[Topic]:
        """The texts are in the order of `points`."""
        table = np.array(list(self.points.values())).reshape(-1, 4)
        places, broad, narrow = table[:, :2], as_rows(table[:, 2]), as_rows(table[:, 3])
        named = [*map(Namer(titles, abstracts).names, (broad, narrow), self.names)]
        self.names = tuple({n: name.checksums for n, name in names.items()} for names in named)
        topics = []
        for grouping, names in zip((broad, narrow), named, strict=True):
            for group, (name, _) in names.items():
                if (members := grouping == group).all():
                    continue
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
    """Starts from `before`, if that has most of these papers. Its places need it well trained."""
    old = before.points if before else {}
    is_old = np.array([name in old for name in names], bool)
    start = None
    if before and before.age.leads_to(age) and 2 * is_old.sum() > len(names):
        start = np.array([old[name][:2] if name in old else (0, 0) for name in names], float)
        new = [name for name in names if name not in old]
        start[~is_old] = beside(new, vectors[~is_old], vectors[is_old], start[is_old])[0]
    places = project(vectors, start)
    topics = [old[name][2:] if name in old else (NO_TOPIC, NO_TOPIC) for name in names]
    columns = *places.round(3).T, *cluster(vectors, places, as_rows(topics).reshape(-1, 2))
    points = map(MapPoint, *(column.tolist() for column in columns))
    drawn = Projection(age=age, points=dict(zip(names, points, strict=True)))
    return drawn.model_copy(update={"names": before.names}) if before else drawn
