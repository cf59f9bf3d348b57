"""One drawing of a library, which is slow to make and so is kept in the cache."""

import zlib
from typing import NamedTuple

import numpy as np
from pydantic import BaseModel

from p2v_stream.library.ids import Ids, Status
from p2v_stream.model.model import Model
from p2v_stream.storage.arrays import Vectors, as_rows, best
from p2v_stream.web.map.layout import beside, project
from p2v_stream.web.map.topics import cluster, names_of
from p2v_stream.web.models import Topic

FILE = "map-1.json"  # the number is the version of its layout
MOST_PAPERS = 30_000
REDRAWN_AT_GROWTH, REDRAWN_AT_TRAINING = 1.2, 1.5
BEGUN_AGAIN_AT_TRAINING = 3


class Spot(NamedTuple):
    x: float
    y: float
    broad: int
    narrow: int


class Stage(BaseModel):
    """How far a library had come."""

    space: str
    papers: int
    pairs: int

    @classmethod
    def of(cls, model: Model) -> "Stage":
        pairs = model.pairs_trained.total()
        return cls(space=model.space, papers=model.library.ids.n_papers, pairs=pairs)

    def is_far_from(self, now: "Stage") -> bool:
        fewer, more = sorted((self.papers, now.papers))
        has_learnt = now.pairs > REDRAWN_AT_TRAINING * self.pairs
        return self.space != now.space or has_learnt or more > REDRAWN_AT_GROWTH * fewer

    def leads_to(self, now: "Stage") -> bool:
        return self.space == now.space and now.pairs <= BEGUN_AGAIN_AT_TRAINING * self.pairs


class Sheet(BaseModel):
    """It holds no text, so a deleted paper's cannot stay behind in the folder."""

    stage: Stage
    spots: dict[str, Spot]

    def within(self, ids: Ids) -> "Sheet":
        """Without the papers that have gone."""
        spots = {name: spot for name, spot in self.spots.items() if ids.is_paper(name)}
        return self.model_copy(update={"spots": spots})

    def topics(self, titles: list[str]) -> list[Topic]:
        """Named from the titles, which are in the order of `spots`."""
        table = np.array(list(self.spots.values())).reshape(-1, 4)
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


def sample(ids: Ids) -> list[str]:
    """Chosen by a hash of the id, so that a growing library keeps most of its sample."""
    names = [ids.names[row] for row in ids.having(Status.PAPER).tolist()]
    luck = np.array([zlib.crc32(name.encode()) for name in names], float)
    return [names[at] for at in np.sort(best(luck, MOST_PAPERS)).tolist()]


def draw(stage: Stage, names: list[str], vectors: Vectors, before: Sheet | None) -> Sheet:
    """Starts from the sheet before, if that has most of these papers and knew enough of them."""
    old = before.spots if before and before.stage.leads_to(stage) else {}
    is_old = np.array([name in old for name in names], bool)
    start = None
    if 2 * is_old.sum() > len(names):
        start = np.array([old[name][:2] if name in old else (0, 0) for name in names], float)
        start[~is_old] = beside(vectors[~is_old], vectors[is_old], start[is_old])[0]
    places = project(vectors, start)
    columns = *places.round(3).T, *cluster(vectors, places)
    spots = map(Spot, *(column.tolist() for column in columns))
    return Sheet(stage=stage, spots=dict(zip(names, spots, strict=True)))
