"""Places papers among their neighbours: on arrival, after a correction, and as drafts."""

import numpy as np

from p2v_stream.library.changes import Changes
from p2v_stream.library.graph import Links
from p2v_stream.library.ids import Status
from p2v_stream.library.library import Library
from p2v_stream.model.hyperparameters import propagates
from p2v_stream.model.inference import Drafts, refine
from p2v_stream.model.pretrained.view import EncoderView, familiarity
from p2v_stream.model.sampling import Samplers
from p2v_stream.model.space import Neighbours, Space
from p2v_stream.model.tables import Table, starting_vectors
from p2v_stream.model.text._index import TermIndex
from p2v_stream.model.text.lazy_index import LazyTermIndex
from p2v_stream.model.text.links import N_NEAREST, TextLinks
from p2v_stream.model.text.terms import Terms
from p2v_stream.settings import WEIGHTS_OF, Settings
from p2v_stream.storage._ragged import Ragged
from p2v_stream.storage.arrays import Mask, Rows, Vectors, Weights, as_rows, unit
from p2v_stream.storage.store import Store

# Of a first vector, beside its neighbours' direction.
ENCODER_SHARE, MOST_ENCODER_SHARE = 0.75, 0.85
SEED_SHARE = 0.15  # beside its neighbours' direction: it tells apart papers that share them all
# How many neighbours are found by text, and how many postings are read for them. A paper's first
# vector gets the most. Where it has citers, its text counts for little.
ON_ARRIVAL, IN_BULK, BESIDE_LINKS = (N_NEAREST, 16_000), (N_NEAREST, 4000), (5, 500)
WELL_CITED = 2
MOST_FOLLOWED = 0.5  # in one batch


class Placement:
    def __init__(self, library: Library, table: Table, space: Space, settings: Settings) -> None:
        self._library, self._table, self._space = library, table, space
        self._settings, self._seed = settings, settings.seed
        used = [name for name in WEIGHTS_OF[settings.model] if getattr(settings, name) != 0]
        self._uses_links, self._uses_words = "gamma" in used, "beta" in used
        self.uses_terms = self._uses_words and propagates(settings)
        self.text_links, self._index = TextLinks(library.store), LazyTermIndex(library)
        self.encoder_view = EncoderView(library.store, library.embeddings, table.dimension)

    @property
    def index(self) -> TermIndex:
        return self._index.get()

    def prepare(self) -> None:
        """Builds the index now, so that no arrival or reader waits for it."""
        if self.uses_terms:
            self._index.get()

    def check(self) -> None:
        self.text_links.check(len(self._library.ids))
        self.encoder_view.check(len(self._library.ids))
        if self._index.is_built:
            self.index.check()

    def place(self, changes: Changes, samplers: Samplers) -> Rows:
        """Gives the rows that need one a first vector, and returns them."""
        library, live = self._library, self._library.graph.live
        papers = as_rows(np.concatenate([changes.arrived, changes.corrected]))
        if self.uses_terms:
            self._link(as_rows(np.concatenate([changes.removed, papers])), papers)
        self._table.vectors[papers] = self._space.centre  # what they were must not count
        for rows in filter(len, (changes.corrected, changes.arrived)):  # which the former may cite
            start = self._among(self.neighbours(), rows, self.seeds(rows))
            texts = library.corpus.tokens.take(rows), library.corpus.title_lengths(rows)
            self._table.vectors[rows] = self._inferred(start, live.take(rows), *texts, samplers)
        is_new = (changes.links > 0) & (live.degrees(changes.rows) == changes.links)
        only_cited = library.ids.having(Status.MENTIONED, changes.rows[is_new])
        if len(only_cited) and self._uses_links:
            seeds = self.seeds(only_cited)
            self._table.vectors[only_cited] = self._among(self.neighbours(), only_cited, seeds)
        placed = as_rows(np.concatenate([papers, only_cited]))
        if samplers.params.citing and self._uses_links:
            cited = (changes.links > 0) & ~np.isin(changes.rows, placed)
            self._follow(changes.rows[cited], samplers.novelty(changes)[cited])
        return placed

    def postpone(self, changes: Changes) -> None:
        """For changes that a propagation will follow."""
        self._index.drop()
        self.text_links.detach(changes.removed)

    def infer(self, drafts: Drafts, samplers: Samplers) -> Vectors:
        rows, text = drafts.rows, TextLinks(Store(), len(drafts.names))
        projections = self.encoder_view.project(drafts.embeddings)
        if self.uses_terms:
            found = self.index.nearest(rows, *ON_ARRIVAL, drafts.terms)
            found = self.encoder_view.nearest(projections, found, drafts.familiarity)
            text.write(rows, *found, both_ways=False)
        neighbours = self.neighbours(drafts.links, text)
        start = self._among(neighbours, rows, self.seeds(rows, drafts))
        own = self._inferred(start, drafts.links, drafts.tokens, drafts.title_lengths, samplers)
        vectors = self._space.publish(own, neighbours, rows, self._table)
        return self.encoder_view.joined(vectors, projections, neighbours, rows)

    def published(self, rows: Rows) -> Vectors:
        vectors = self._space.publish(
            self._table.vectors[rows], self.neighbours(), rows, self._table
        )
        view = self.encoder_view
        vectors = view.joined(vectors, view.of_rows(rows), self.neighbours(), rows)
        if (blank := self.blank(rows)).any():  # as far from each other as from any paper
            vectors[blank] = self._random(rows[blank])
        return vectors

    def blank(self, rows: Rows) -> Mask:
        library = self._library
        known = self._uses_links * library.graph.live.degrees(rows)
        known += self._uses_words * library.corpus.tokens.lengths(rows)
        known += self.uses_terms * library.authors.of_paper.lengths(rows)
        known += self.encoder_view.is_used * library.embeddings.has(rows)
        blank: Mask = known == 0
        return blank

    def knows(self, drafts: Drafts) -> Mask:
        known = self._uses_links * drafts.links.degrees()
        known += self._uses_words * drafts.tokens.lengths()
        if self.uses_terms:
            known += self.index.nearest(drafts.rows, 1, N_NEAREST, drafts.terms)[1][:, 0] > 0
        known += self.encoder_view.is_used * drafts.embeddings.any(axis=1)
        has_any: Mask = known > 0
        return has_any

    def nearest_texts(self, rows: Rows) -> tuple[Rows, Vectors]:
        """The text links that a start gives these rows, and their cosines."""
        nearest = np.zeros((len(rows), N_NEAREST), np.int32)
        cosines = np.zeros((len(rows), N_NEAREST), np.float32)
        is_cited = self._uses_links * self._library.graph.live.citers.lengths(rows) >= WELL_CITED
        for some, (k, postings) in ((is_cited, BESIDE_LINKS), (~is_cited, IN_BULK)):
            nearest[some, :k], cosines[some, :k] = self._nearest(rows[some], k, postings)
        return nearest, cosines

    def neighbours(self, links: Links | None = None, text: TextLinks | None = None) -> Neighbours:
        """The library's own, unless a draft's are given."""
        links = self._library.graph.live if links is None else links
        return Neighbours(
            links if self._uses_links else None,
            text or self.text_links if self.uses_terms else None,
            self._library.dates,
        )

    def seeds(self, rows: Rows, drafts: Drafts | None = None) -> Vectors:
        """A projection of each row's terms or, where it has none, a direction from its id."""
        seeds = np.zeros((len(rows), self._table.dimension), np.float32)
        if self.uses_terms:
            terms = drafts.terms if drafts else None
            seeds = unit(self.index.project(rows, self._table.dimension, self._seed, terms))
        if not (has_terms := seeds.any(axis=1)).all():
            seeds[~has_terms] = self._random(rows[~has_terms], drafts)
        return seeds

    def _link(self, changed: Rows, papers: Rows) -> None:
        if len(changed):
            self.index.write(changed, Terms.of_rows(self._library, changed))
            self.text_links.detach(changed)
            self.text_links.write(papers, *self._nearest(papers, *ON_ARRIVAL))

    def _nearest(self, rows: Rows, k: int, postings: int) -> tuple[Rows, Vectors]:
        found, view = self.index.nearest(rows, k, postings), self.encoder_view
        if not view.is_used:
            return found
        return view.nearest(view.of_rows(rows), found, self._familiarity(rows), rows)

    def _familiarity(self, rows: Rows) -> Vectors:
        tokens = self._library.corpus.tokens
        n_known = np.bincount(tokens.owners(rows), tokens.items(rows) >= 0, len(rows))
        return familiarity(n_known, tokens.lengths(rows))

    def _inferred(
        self, start: Vectors, links: Links, tokens: Ragged, titles: Rows, samplers: Samplers
    ) -> Vectors:
        """Adds what the frozen weights make of each paper to a start among its neighbours."""
        space = self._space
        if not self.uses_terms:
            return refine(start, links, tokens, samplers, self._settings)
        learnt = samplers.data.encoder.encode(tokens, as_rows(np.arange(len(start))), titles)
        trust = samplers.params.trust / (1 + self._uses_links * links.degrees())
        shares = trust.clip(ENCODER_SHARE, MOST_ENCODER_SHARE).astype(np.float32)[:, None]
        directions = (start - space.centre) / space.radius + shares / (1 - shares) * learnt
        directions /= np.linalg.norm(directions, axis=1, keepdims=True).clip(1)
        vectors: Vectors = space.centre + space.radius * directions
        return vectors

    def _follow(self, rows: Rows, novelty: Weights) -> None:
        """Rows with new citers turn toward their neighbours, as the next start would turn them."""
        space, shares = self._space, novelty.clip(0, MOST_FOLLOWED).astype(np.float32)[:, None]
        own = space.directions(self._table.vectors[rows])
        around = space.around(self.neighbours(), rows, self._table)
        self._table.vectors[rows] = space.centre + space.radius * unit(
            own + shares * (around - own)
        )

    def _among(self, neighbours: Neighbours, rows: Rows, seeds: Vectors) -> Vectors:
        space = self._space
        directions = space.around(neighbours, rows, self._table) + SEED_SHARE * seeds
        return (space.centre + space.radius * directions).astype(np.float32)

    def _random(self, rows: Rows, drafts: Drafts | None = None) -> Vectors:
        names = drafts.names if drafts else self._library.ids.names
        chosen = [names[row] for row in rows.tolist()]
        return unit(starting_vectors(chosen, self._table.dimension, self._seed))
