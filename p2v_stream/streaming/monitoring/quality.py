"""How well the model places an arriving paper, before anything has been learnt from it.

A part of the paper is hidden, and a vector is inferred from the rest. That vector should be nearer
to the hidden part than to its rivals. The hidden part is some of the paper's references, whose
rivals are random papers. Where the library has none of those, it is some of the paper's text.
"""

from collections import deque
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from p2v_stream.events.delta import Delta
from p2v_stream.events.schema import Paper
from p2v_stream.library.library import Library
from p2v_stream.model.inference import Drafts
from p2v_stream.model.model import Model
from p2v_stream.storage.arrays import Vectors, as_rows
from p2v_stream.streaming.monitoring.samples import affordable, some_papers

WINDOW = 200  # papers, so that it means the same at any rate of arrival
FEWEST_RIVALS = 10
FEWEST_WORDS = 4  # of a text that is cut in half
# The arrivals wait for this, so its work is bounded.
MOST_TRIED, MOST_SCORED = 32, 3
MOST_HIDDEN, MOST_REFERENCES, MOST_CHARACTERS = 3, 100, 2000


class Trial(NamedTuple):
    shown: Paper
    hidden: Vectors
    rivals: Vectors


class Quality:
    def __init__(self, rng: np.random.Generator) -> None:
        self._rng = rng
        self._scores: deque[float] = deque(maxlen=WINDOW)
        self._texts: deque[Vectors] = deque(maxlen=WINDOW)
        self._space = ""  # of those vectors
        self.recent: float | None = None
        self.n_scored = 0

    def score(self, model: Model, deltas: list[Delta]) -> list[float]:
        """For a few papers, how often the hidden part beats a rival. Chance gives a half."""
        trials = list(islice(self._trials(model, deltas), MOST_SCORED))
        if not trials:
            return []
        guesses = _infer(model, [trial.shown for trial in trials])
        scores = [
            float(np.sign((trial.hidden[:, None] - trial.rivals) @ guess).mean() + 1) / 2
            for trial, guess in zip(trials, guesses, strict=True)
        ]
        self._scores.extend(scores)
        self.recent = sum(self._scores) / len(self._scores)
        self.n_scored += len(scores)
        return scores

    def _trials(self, model: Model, deltas: list[Delta]) -> Iterator[Trial]:
        for place in self._rng.permutation(len(deltas))[:MOST_TRIED].tolist():
            paper = deltas[place].event
            if not (isinstance(paper, Paper) and _is_unseen(model.library, paper)):
                continue
            if trial := self._by_references(model, paper) or self._by_text(model, paper):
                yield trial

    def _by_references(self, model: Model, paper: Paper) -> Trial | None:
        ids, params = model.library.ids, model.samplers.params
        found = map(ids.find, paper.references[:MOST_REFERENCES])
        cited = as_rows(self._rng.permutation(sorted({row for row in found if row is not None})))
        hidden = affordable(model.library, cited)[: min(max(len(cited) // 4, 1), MOST_HIDDEN)]
        shown = {
            "references": [ids.names[row] for row in np.setdiff1d(cited, hidden).tolist()],
            "title": (paper.title or "")[:MOST_CHARACTERS],
            "abstract": (paper.abstract or "")[:MOST_CHARACTERS],
        }
        by_links = params.gamma and shown["references"]
        by_text = params.beta and (shown["title"] or shown["abstract"])
        if not (len(hidden) and (by_links or by_text)):
            return None
        others = some_papers(model.library, model.settings.dimension, self._rng)
        if len(rivals := as_rows(np.setdiff1d(others, cited))) < FEWEST_RIVALS:
            return None
        draft = paper.model_copy(update=shown | {"reference_texts": None})
        return Trial(draft, model.published(hidden), model.published(rivals))

    def _by_text(self, model: Model, paper: Paper) -> Trial | None:
        """Its rivals are the hidden texts of earlier arrivals, which were inferred as its own is.
        Trained vectors differ from inferred ones, and would win or lose by that alone.
        """
        if not model.samplers.params.beta or not (parts := _parts(paper)):
            return None
        if self._space != model.space:
            self._space = model.space
            self._texts.clear()
        hidden, rivals = _infer(model, [self._draft(abstract=parts[1])]), np.array(self._texts)
        self._texts.append(hidden[0])
        is_enough = len(rivals) >= FEWEST_RIVALS
        return Trial(self._draft(title=parts[0]), hidden, rivals) if is_enough else None

    def _draft(self, title: str | None = None, abstract: str | None = None) -> Paper:
        """Its id is random, since a text of unknown words gets its vector from that."""
        return Paper.model_construct(id=str(self._rng.random()), title=title, abstract=abstract)


def _parts(paper: Paper) -> tuple[str, str] | None:
    """The title and the abstract or, where one is missing, the two halves of the other."""
    title, abstract = ((text or "")[:MOST_CHARACTERS] for text in (paper.title, paper.abstract))
    if title and abstract:
        return title, abstract
    half = len(words := (title or abstract).split()) // 2
    return (" ".join(words[:half]), " ".join(words[half:])) if len(words) >= FEWEST_WORDS else None


def _infer(model: Model, papers: list[Paper]) -> Vectors:
    return model.infer(Drafts.of_papers(model.library, papers))


def _is_unseen(library: Library, paper: Paper) -> bool:
    """A repeat has been trained on, and so has a paper whose citations came before its record."""
    found = map(library.ids.find, [paper.id, *paper.aliases])
    rows = as_rows([row for row in found if row is not None])
    known = library.graph.live.references, library.corpus.tokens
    return not any(lists.lengths(rows).any() for lists in known)
