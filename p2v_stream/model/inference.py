"""A vector for a paper that was never trained on, with every output vector frozen."""

from dataclasses import dataclass

import numpy as np

from p2v_stream.events.schema import Paper
from p2v_stream.events.text import tokenise
from p2v_stream.library._ragged import Ragged
from p2v_stream.library.arrays import Rows, Vectors, as_rows
from p2v_stream.library.graph import Links
from p2v_stream.library.ids import Status
from p2v_stream.library.library import Library
from p2v_stream.model._neighbours import neighbours_mean
from p2v_stream.model.kernel._kernel import Kernel
from p2v_stream.model.mix import Mix, text_weight
from p2v_stream.model.tables import Embedding, Table, starting_vectors

RATES = (0.04, 0.03, 0.02, 0.01)
RUNS_AT_EACH_RATE = 24


@dataclass(frozen=True)
class Drafts:
    """Papers in rows of their own, whose links and tokens point into a library."""

    names: list[str]
    links: Links
    tokens: Ragged

    @classmethod
    def of_rows(cls, library: Library, rows: Rows) -> "Drafts":
        live = library.graph.live
        links = Links(live.references.take(rows), live.citers.take(rows))
        return cls(
            [library.ids.names[row] for row in rows], links, library.corpus.tokens.take(rows)
        )

    @classmethod
    def of_papers(cls, library: Library, papers: list[Paper]) -> "Drafts":
        """Words and references that the library does not know are left out."""
        references, citers, tokens = Ragged(), Ragged(), Ragged()
        for lists in (references, citers, tokens):
            lists.grow(len(papers))
        ids = library.ids
        for row, paper in enumerate(papers):
            cited = {known for known in map(ids.find, paper.references) if known is not None}
            references[row] = sorted(r for r in cited if ids.status[r] != Status.DELETED)
            words = tokenise(paper.title or "") + tokenise(paper.abstract or "")
            tokens[row] = library.corpus.encode(words)
        return cls([paper.id for paper in papers], Links(references, citers), tokens)


def infer(drafts: Drafts, mix: Mix, papers: Embedding, seed: int) -> Vectors:
    """Input vectors for the drafts. Each depends on its own draft and the library alone."""
    rows = as_rows(np.arange(len(drafts.names)))
    table = Table(papers.v.dimension, len(rows))
    table.vectors[:] = starting_vectors(drafts.names, table.dimension, seed)
    table.decay[:] = mix.input_decay(drafts.links.degrees(), drafts.tokens.lengths())
    if mix.recipe.gamma:
        table.vectors[:] += neighbours_mean(drafts.links.sides, rows, papers.v)

    strands = mix.strands(mix.replay, (drafts.links, drafts.tokens))
    strands = [strand for strand in strands if strand.inputs is papers.v]
    kernels = [Kernel(table, strand.outputs, frozen=True) for strand in strands]
    weights = {  # each draft's sources in the proportions that training would give it
        "links": mix.recipe.gamma * drafts.links.degrees() / max(mix.replay.links.total, 1),
        "paper_word": mix.recipe.beta
        * text_weight(drafts.tokens.lengths())
        / max(mix.replay.text.total, 1),
    }
    whole = np.maximum(sum(weights.values()), 1e-30)
    for step, rate in enumerate(RATES):
        for strand, kernel in zip(strands, kernels, strict=True):
            n_runs = as_rows(np.ceil(RUNS_AT_EACH_RATE * weights[strand.name] / whole))
            kernel.fit_each(strand.source, n_runs, strand.noise, rate, seed + step)
    return table.vectors
