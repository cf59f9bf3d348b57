"""A vector for a paper that was never trained on, with every output vector frozen."""

from dataclasses import dataclass

import numpy as np

from p2v_stream.events.schema import Paper
from p2v_stream.library.graph import Links
from p2v_stream.library.ids import Status
from p2v_stream.library.library import Library
from p2v_stream.model.kernel._kernel import Kernel
from p2v_stream.model.objectives import text_weight
from p2v_stream.model.pretrained.view import familiarity
from p2v_stream.model.sampling import Samplers
from p2v_stream.model.tables import Table
from p2v_stream.model.text.terms import Terms
from p2v_stream.settings import Settings
from p2v_stream.storage._ragged import Ragged
from p2v_stream.storage.arrays import Rows, Vectors, as_rows

RATES = (0.04, 0.03, 0.02, 0.01)
MOST_RUNS = 24  # at each rate


@dataclass(frozen=True)
class Drafts:
    """Papers in rows of their own, whose links and tokens point into a library."""

    names: list[str]
    links: Links
    tokens: Ragged
    title_lengths: Rows  # in `tokens`
    terms: Terms
    embeddings: Vectors  # zeros where there is none

    @classmethod
    def of_papers(cls, library: Library, papers: list[Paper]) -> "Drafts":
        """References that the library does not know are left out, as such words are of `tokens`."""
        references, citers, tokens = Ragged(), Ragged(), Ragged()
        for lists in (references, citers, tokens):
            lists.grow(len(papers))
        ids, fields = library.ids, [library.analyser.tokens_of(dict(one)) for one in papers]
        words = [[word for some in one.values() for word in some] for one in fields]
        titles = as_rows([len(one["title"]) for one in fields])
        for row, paper in enumerate(papers):
            cited = library.cited_by(paper)
            references[row] = sorted(r for r in cited if ids.status[r] != Status.DELETED)
            tokens[row] = library.corpus.encode(words[row])
        names, terms = [paper.id for paper in papers], Terms.of_papers(papers, words, titles)
        known_titles = as_rows([len(library.corpus.encode(one["title"])) for one in fields])
        embeddings = library.embeddings.of_drafts(papers)
        return cls(names, Links(references, citers), tokens, known_titles, terms, embeddings)

    @property
    def familiarity(self) -> Vectors:
        return familiarity(self.tokens.lengths(), self.terms.words.lengths())

    @property
    def rows(self) -> Rows:
        return as_rows(np.arange(len(self.names)))


def refine(
    start: Vectors, links: Links, tokens: Ragged, samplers: Samplers, settings: Settings
) -> Vectors:
    """Trains input vectors on their own links and tokens. Each depends on those alone.

    It serves the models that have no text encoder.
    There is no decay: at the rate of a row that is seldom met, it would erase the vector.
    """
    table = Table(start.shape[1], len(start))
    degrees, lengths = links.degrees(), tokens.lengths()
    table.vectors[:] = start
    weights = {  # each paper's sources in the proportions that training would give it
        "links": samplers.params.gamma * degrees / max(samplers.replay.links.total, 1),
        "paper_word": samplers.params.beta
        * text_weight(lengths)
        / max(samplers.replay.text.total, 1),
    }
    whole = np.maximum(sum(weights.values()), 1e-30)
    objectives = [
        one for one in samplers.objectives(samplers.replay, (links, tokens)) if one.name in weights
    ]
    kernels = [Kernel(table, objective.outputs, frozen=True) for objective in objectives]
    n_runs = [as_rows(np.ceil(MOST_RUNS * weights[one.name] / whole)) for one in objectives]
    for step, rate in enumerate(RATES):
        for objective, kernel, runs in zip(objectives, kernels, n_runs, strict=True):
            kernel.fit_each(objective.sampler, runs, objective.noise, rate, settings.seed + step)
    return table.vectors
