"""A library with its vectors, as readers need it. `Engine` adds the training."""

from collections import Counter
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import numpy as np

from p2v_stream.events.delta import Delta
from p2v_stream.library.changes import Changes
from p2v_stream.library.library import Library
from p2v_stream.library.recency import boosts
from p2v_stream.model._neighbours import neighbours_mean
from p2v_stream.model.inference import Drafts
from p2v_stream.model.placement import Placement
from p2v_stream.model.published import PublishedTable
from p2v_stream.model.sampling import Samplers
from p2v_stream.model.space import Space
from p2v_stream.model.tables import Embedding, Table, WordEmbedding
from p2v_stream.model.text.objectives import SentenceObjective
from p2v_stream.settings import Settings
from p2v_stream.storage._ragged import Ragged
from p2v_stream.storage.arrays import Mask, Rows, Vectors, Weights, as_rows, unit
from p2v_stream.storage.store import Store

FEWEST_SETTLED_PAPERS = 100


class Model:
    """It places new papers, and never trains. Many threads may read it while none applies."""

    # The share of the library that may change before the samplers are rebuilt. A reader uses
    # them only for first vectors, and its next checkpoint brings newer ones.
    MOST_CHURN = 0.25

    def __init__(self, settings: Settings, store: Store | None = None) -> None:
        """What the store holds. With none, it is empty and lives in memory."""
        self.settings, self.library = settings, Library(settings.min_count, store)
        self.store = self.library.store
        self.observers: list[Callable[[Changes], None]] = []  # each is told of every batch
        saved = self.store.facts("pairs", lambda: dict(self.pairs_trained))
        self.pairs_trained: Counter[str] = Counter(saved)
        self._open_space()

    def apply(self, deltas: Iterable[Delta]) -> Changes:
        """Changes the library, and places and publishes each new or corrected paper."""
        changes = self._change(deltas)
        edited = self.table.withdraw(changes)
        self.samplers.update(changes, self.MOST_CHURN)
        self._schedule_training(changes, self.placement.place(changes, self.samplers))
        linked = changes.rows[self.table.holds(changes.rows)]
        self._publish(np.union1d(edited, linked[self.blank(linked) != self.table.blank(linked)]))
        return changes

    @property
    def pairs_owed(self) -> int:
        """As at the checkpoint, with an estimate for what has arrived since."""
        return self._pairs_owed

    @property
    def space(self) -> str:
        """Vectors can be compared while this stays the same."""
        return self._space.id

    def rename_space(self) -> None:
        """For when the vectors that users stored no longer fit. Sinks then get every row again."""
        self._space.rename()
        self.table.reissue()

    def published(self, rows: Rows) -> Vectors:
        """The vectors that users get. Each is within the tolerance of one that was `trained`."""
        return self._stored(self.table.vectors.values, rows, self.trained)

    def boosts(self, rows: Rows) -> Vectors:
        """As published."""
        return self._stored(self.table.boosts.values, rows, partial(boosts, self.library))

    def trained(self, rows: Rows) -> Vectors:
        """The vectors that would be published now. Each reads dozens of its neighbours'."""
        return self.placement.published(rows)

    def blank(self, rows: Rows) -> Mask:
        """The rows that the model knows nothing of. Their vectors are arbitrary."""
        return self.placement.blank(rows)

    def knows(self, drafts: Drafts) -> Mask:
        """The drafts that share a term or a reference with the library. The others are blank."""
        return self.placement.knows(drafts)

    def authors(self, rows: Rows) -> Vectors:
        """The mean of each one's published vectors, so they lie among the papers and never lag."""
        lists = self.library.authors.papers
        papers, places = np.unique(lists.items(rows), return_inverse=True)
        table = Table(self.settings.dimension, len(papers))
        table.vectors[:] = self.published(papers)
        of_each = Ragged.from_packed(lists.lengths(rows), places)
        return unit(neighbours_mean((of_each,), np.arange(len(rows), dtype=np.int32), table))

    def infer(self, drafts: Drafts) -> Vectors:
        """Vectors like the published ones, for papers outside the library. Changes nothing."""
        return self.placement.infer(drafts, self.samplers)

    def encode(self, words: list[int]) -> Vectors:
        """What the library's own text encoder makes of a sentence."""
        tokens, only = Ragged.from_packed(as_rows([len(words)]), as_rows(words)), as_rows([0])
        vector: Vectors = self.samplers.data.encoder.encode(tokens, only, only)[0]
        return vector

    def encoded(self, rows: Rows) -> Vectors:
        """What it makes of these papers' texts."""
        corpus = self.library.corpus
        return self.samplers.data.encoder.encode(corpus.tokens, rows, corpus.title_lengths(rows))

    def citation_logits(self, words: list[int], rows: Rows) -> Weights:
        """How strongly a sentence of these words predicts a citation of each row (hyperdoc2vec)."""
        cosines = self._space.directions(self.papers.v.vectors[rows]) @ self.encode(words)
        logits: Weights = SentenceObjective.SCALE * cosines
        return logits

    @property
    def provisional(self) -> bool:
        """Whether the library is too small, or too little trained, to have learnt much."""
        young = self._pairs_in_space <= self.samplers.params.full / 10
        return young or self.library.ids.n_papers < FEWEST_SETTLED_PAPERS

    def stats(self) -> dict[str, Any]:
        return self.library.counts() | {
            "pairs_trained": self.pairs_trained.total(),
            "pairs_owed": self.pairs_owed,
            "model": self.settings.model,
            "encoder": self.library.embeddings.encoder or None,
            "embeddings": len(self.library.embeddings),
            "embedding_share": round(self.placement.encoder_view.trust.share, 2),
            "dimension": self.settings.dimension,
            "space": self.space,
            "provisional": self.provisional,
        }

    def expect_writes(self) -> None:
        """Comes before most vectors are written."""
        self.papers.expect_writes()
        self.words.expect_writes()

    def check(self) -> None:
        """Reads it all, and raises ValueError where native code could be led out of bounds."""
        for part in (self.library, self.papers, self.words, self.placement, self.samplers):
            part.check()
        self.table.check()

    def _open_space(self) -> None:
        store, library = self.store, self.library
        dimension, seed = self.settings.dimension, self.settings.seed
        self._space = Space(dimension, store)
        self.papers = Embedding(store, "paper", library.ids.names, dimension, seed)
        self.words = WordEmbedding(store, "word", library.corpus.words, dimension, seed)
        self.placement = Placement(library, self.papers.v, self._space, self.settings)
        self.table = PublishedTable(store, library, dimension)
        saved = store.facts(
            "model.progress", lambda: {"pairs": self._pairs_in_space, "owed": self.pairs_owed}
        )
        self._pairs_in_space: int = saved.get("pairs", 0)
        self._pairs_owed: int = saved.get("owed", 0)
        if not saved:
            self._grow()
        self.samplers = Samplers(library, self.papers, self.words, self._space, self.settings)

    def _change(self, deltas: Iterable[Delta]) -> Changes:
        changes = self.library.apply(deltas)
        self._grow()
        self.papers.renew(changes.reused_rows, self._space.centre)
        self.words.renew(changes.reused_words)
        written = changes.arrived, changes.corrected, changes.removed
        self.placement.encoder_view.write(np.unique(np.concatenate(written)))
        for observer in self.observers:
            observer(changes)
        self.store.spill()
        return changes

    def _publish(self, papers: Rows) -> None:
        columns = self.trained(papers), boosts(self.library, papers), self.blank(papers)
        self.table.update(papers, *columns, self.settings.sink_tolerance)

    def _stored(self, column: Vectors, rows: Rows, compute: Callable[[Rows], Vectors]) -> Vectors:
        """The table lacks papers until their first training ends, and in older formats."""
        if (is_held := self.table.holds(rows)).all():
            return column[rows]
        values = np.empty((len(rows), *column.shape[1:]), np.float32)
        values[is_held], values[~is_held] = column[rows[is_held]], compute(rows[~is_held])
        return values

    def _grow(self) -> None:
        self.papers.grow(self._space.centre)
        self.placement.text_links.grow(len(self.library.ids))
        self.placement.encoder_view.grow(len(self.library.ids))
        self.words.grow()

    def _schedule_training(self, changes: Changes, placed: Rows) -> None:
        self._pairs_owed += round(self.samplers.share_of(changes) * self.samplers.params.full)
