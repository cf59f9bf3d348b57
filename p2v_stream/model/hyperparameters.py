"""How to train a library of a given shape, wherever the settings leave that open."""

import math
from dataclasses import dataclass

import numpy as np

from p2v_stream.settings import WEIGHTS, WEIGHTS_OF, Settings

HIGHEST_RATE = 0.035
PAIRS_PER_SENTENCE = 150


@dataclass(frozen=True)
class Shape:
    nodes: int  # rows with a link
    links: int
    texts: int  # rows with text
    tokens: int
    sentences: int = 0
    only_cited: int = 0  # nodes that are no papers and cite nothing


@dataclass(frozen=True)
class Hyperparameters:
    alpha: float  # the shares add up to 1, or are 0 where there is nothing to train
    beta: float
    gamma: float
    delta: float
    p: float
    decay: float
    rate: float
    full: int  # the pairs of a retrain from scratch
    one_pass: float  # the pairs over which a row loses `decay`


def propagates(settings: Settings) -> bool:
    """The thesis's other models keep its random start, and have no text links."""
    return settings.model == "p2v"


def hyperparameters_for(shape: Shape, settings: Settings) -> Hyperparameters:
    degree, length = 2 * shape.links / max(shape.nodes, 1), shape.tokens / max(shape.texts, 1)

    def by_degree(sparse: float, dense: float) -> float:
        return float(np.interp(np.log(max(degree, 1)), np.log([4, 20]), [sparse, dense]))

    # Text counts for more where links are few, and for less where it is only a title.
    text = by_degree(1, 0.5) * min(length / 60, 1) ** 0.5
    usual = {"alpha": text * by_degree(1, 0.25), "beta": text, "gamma": 1}
    has_data = {"alpha": shape.tokens, "beta": shape.tokens, "gamma": shape.links}
    has_data["delta"] = shape.sentences
    used = {name for name in WEIGHTS_OF[settings.model] if has_data[name]}
    used -= {name for name in WEIGHTS if getattr(settings, name) == 0}
    rows = max(shape.nodes * ("gamma" in used), shape.texts * bool(used & {"alpha", "beta"}))
    # Each paper of a small library has less to learn from the others, and needs more pairs.
    pairs = min(5000 * rows + 25e6, 15_000 * rows)
    if propagates(settings):
        # Propagation does most of the work for a paper with text, and little for one without.
        rows = max(rows - shape.only_cited * ("gamma" in used), shape.texts * ("beta" in used))
        without_text = 1 - shape.texts * ("beta" in used) / max(rows, 1)
        pairs = min(200 * rows + 6e6, 4000 * rows) * (1 + 5 * without_text)

    weights = {name: _either(getattr(settings, name), usual[name]) for name in used - {"delta"}}
    if "delta" in used:
        beside_the_rest = min(PAIRS_PER_SENTENCE * shape.sentences / max(pairs, 1), 0.25)
        weights["delta"] = _either(settings.delta, beside_the_rest * math.fsum(weights.values()))
    total = math.fsum(weights.values()) or 1
    alpha, beta, gamma, delta = (weights.get(name, 0) / total for name in WEIGHTS)
    is_line = settings.model == "line"
    return Hyperparameters(
        alpha,
        beta,
        gamma,
        delta,
        p=_either(settings.p, 0 if is_line else by_degree(0.96, 0.4)),
        decay=_either(settings.decay, 0 if is_line else by_degree(0.3, 0.8)),
        rate=_either(settings.rate, HIGHEST_RATE),
        full=round(settings.effort * pairs),
        one_pass=max(2 * shape.links, rows) / gamma if gamma else shape.tokens,
    )


def _either(chosen: float | None, adapted: float) -> float:
    return adapted if chosen is None else chosen
