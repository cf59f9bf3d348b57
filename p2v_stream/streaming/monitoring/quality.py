"""How well an arriving paper's references are predicted, before anything has been learnt from it.

Some references are hidden. The paper's vector is inferred from its text and the others, and the
hidden ones are ranked by cosine among papers drawn at random.
"""

from collections import deque
from itertools import islice

import numpy as np

from p2v_stream.events.delta import Delta
from p2v_stream.events.schema import Paper
from p2v_stream.library.library import Library
from p2v_stream.model.hyperparameters import Hyperparameters
from p2v_stream.model.inference import Drafts
from p2v_stream.model.model import Model
from p2v_stream.storage.arrays import Rows, as_rows
from p2v_stream.streaming.monitoring.samples import affordable, some_papers

WINDOW = 200  # papers, so that it means the same at any rate of arrival
FEWEST_RIVALS = 10
# The arrivals wait for this, so its work is bounded.
MOST_TRIED, MOST_SCORED = 32, 3
MOST_HIDDEN, MOST_REFERENCES, MOST_CHARACTERS = 3, 100, 2000


class Quality:
    def __init__(self, rng: np.random.Generator) -> None:
        self._rng = rng
        self._scores: deque[float] = deque(maxlen=WINDOW)
        self.recent: float | None = None
        self.n_scored = 0

    def score(self, model: Model, deltas: list[Delta]) -> list[float]:
        """For a few papers, how often a hidden reference beats a rival. Chance gives a half."""
        library, params = model.library, model.samplers.params
        tried = self._rng.permutation(len(deltas))[:MOST_TRIED].tolist()
        events = (deltas[place].event for place in tried)
        unseen = (e for e in events if isinstance(e, Paper) and _is_unseen(library, e))
        possible = filter(None, (self._hide(library, params, paper) for paper in unseen))
        trials = list(islice(possible, MOST_SCORED))
        if not trials:
            return []
        guesses = model.infer(Drafts.of_papers(library, [shown for shown, *_ in trials]))
        others = some_papers(library, model.settings.dimension, self._rng)
        vectors, scores = model.published(others), []
        for guess, (_, hidden, cited) in zip(guesses, trials, strict=True):
            rivals = (vectors @ guess)[[row not in cited for row in others.tolist()]]
            if len(rivals) >= FEWEST_RIVALS:
                margins = (model.published(hidden) @ guess)[:, None] - rivals
                scores.append(float(np.sign(margins).mean() + 1) / 2)
        if scores:
            self._scores.extend(scores)
            self.recent = sum(self._scores) / len(self._scores)
            self.n_scored += len(scores)
        return scores

    def _hide(
        self, library: Library, params: Hyperparameters, paper: Paper
    ) -> tuple[Paper, Rows, set[int]] | None:
        """What is shown of the paper, the rows that are hidden, and all that it cites."""
        ids = library.ids
        cited = {
            row for row in map(ids.find, paper.references[:MOST_REFERENCES]) if row is not None
        }
        shuffled = as_rows(self._rng.permutation(sorted(cited)))
        hidden = affordable(library, shuffled)[: min(max(len(cited) // 4, 1), MOST_HIDDEN)]
        shown = {
            "references": [ids.names[row] for row in cited.difference(hidden.tolist())],
            "title": (paper.title or "")[:MOST_CHARACTERS],
            "abstract": (paper.abstract or "")[:MOST_CHARACTERS],
        }
        by_links = params.gamma and shown["references"]
        by_text = params.beta and (shown["title"] or shown["abstract"])
        if len(hidden) and (by_links or by_text):
            return paper.model_copy(update=shown), hidden, cited
        return None


def _is_unseen(library: Library, paper: Paper) -> bool:
    """A repeat has been trained on, and so has a paper whose citations came before its record."""
    rows = [row for row in map(library.ids.find, [paper.id, *paper.aliases]) if row is not None]
    return not library.graph.live.references.lengths(as_rows(rows)).any()
