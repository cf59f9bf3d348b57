"""A weighted sum of evidence, whose weights vary with how much evidence there is.

`weights.toml` has weights for a few extreme cases, such as a paper that is much cited, or one in a
library with no links. A question is part of the way between them, and gets their weighted mean.
"""

import tomllib
from functools import cache
from importlib.resources import files
from typing import Literal, NamedTuple

import numpy as np

from p2v_stream.library.library import Library
from p2v_stream.storage.arrays import Rows, Weights

Question = Literal["similar", "draft", "sentence"]
Table = dict[str, dict[str, float]]  # a weight for each case, and in it for each feature

WEIGHTS_FILE = "weights.toml"
SOME_LINKS = 1  # for each paper


class Candidates(NamedTuple):
    """The papers that may answer a question, and the evidence for each."""

    question: Question
    rows: Rows
    features: dict[str, Weights]  # each has a value for each candidate
    cases: dict[str, float]  # how far each holds; they add up to 1

    def scores(self, table: Table | None = None) -> Weights:
        """Log-odds, up to a constant."""
        table, total = table or shipped()[self.question], np.zeros(len(self.rows))
        for name, values in self.features.items():
            total += values * sum(share * table[case][name] for case, share in self.cases.items())
        return total


@cache
def shipped() -> dict[str, Table]:
    return tomllib.loads(files(__package__).joinpath(WEIGHTS_FILE).read_text("utf-8"))


def degree_of(amount: float, some: float) -> float:
    """0 for none, a half for `some`, and towards 1 for plenty."""
    return float(amount / (amount + some))


def linkedness(library: Library) -> float:
    return degree_of(len(library.graph.live) / max(library.ids.n_papers, 1), SOME_LINKS)
