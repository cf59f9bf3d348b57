"""A library with its vectors, as readers need it. `Engine` adds the training."""

from collections import Counter
from typing import Any

from p2v_stream.library.library import Library
from p2v_stream.model._neighbours import neighbours_mean
from p2v_stream.model.inference import Drafts
from p2v_stream.model.placement import Placement
from p2v_stream.model.sampling import Samplers
from p2v_stream.model.schedule import Schedule
from p2v_stream.model.space import Space
from p2v_stream.model.tables import Embedding, finite
from p2v_stream.settings import Settings
from p2v_stream.storage.arrays import Mask, Rows, Vectors, unit

FEWEST_SETTLED_PAPERS = 100


class Model:
    settings: Settings
    library: Library
    papers: Embedding
    words: Embedding
    placement: Placement
    schedule: Schedule
    pairs_trained: Counter[str]
    _space: Space
    _pairs_in_space: int

    @property
    def space(self) -> str:
        """Vectors can be compared while this stays the same."""
        return self._space.id

    def published(self, rows: Rows) -> Vectors:
        """The vectors that users get."""
        return self.placement.published(rows)

    def blank(self, rows: Rows) -> Mask:
        """The rows that the model knows nothing of. Their vectors are arbitrary."""
        return self.placement.blank(rows)

    def knows(self, drafts: Drafts) -> Mask:
        """The drafts that share a term or a reference with the library. The others are blank."""
        return self.placement.knows(drafts)

    def authors(self, rows: Rows) -> Vectors:
        """One step along the author–paper graph, so they lie among the papers and never lag."""
        papers = (self.library.authors.papers,)
        return finite(unit(neighbours_mean(papers, rows, self.papers.v, self._space.centre)))

    def infer(self, drafts: Drafts) -> Vectors:
        """Vectors like the published ones, for papers outside the library. Changes nothing."""
        return self.placement.infer(drafts, self.samplers)

    @property
    def provisional(self) -> bool:
        """Whether the library is too small, or too little trained, to have learnt much."""
        young = self._pairs_in_space <= self.samplers.params.full / 10
        return young or self.library.ids.n_papers < FEWEST_SETTLED_PAPERS

    def stats(self) -> dict[str, Any]:
        return self.library.counts() | {
            "pairs_trained": self.pairs_trained.total(),
            "pairs_owed": self.schedule.owed,
            "model": self.settings.model,
            "dimension": self.settings.dimension,
            "space": self.space,
            "provisional": self.provisional,
        }

    def rebuild_samplers(self) -> None:
        """Fits the samplers to the library exactly, as loading it from a checkpoint does."""
        self.samplers = Samplers(self.library, self.papers, self.words, self.settings)
