"""How to train a library of a given shape, wherever the settings leave that open."""

import math
from dataclasses import dataclass

import numpy as np

from p2v_stream.model.samplers._bags import LONGEST_TEXT
from p2v_stream.settings import WEIGHTS, WEIGHTS_OF, Settings

HIGHEST_RATE = 0.035
# In a full training. A citer's are for each unit of its `citing_weight`.
EXAMPLES_OF_A_CITER, EXAMPLES_OF_A_SENTENCE, HALVES_OF_A_TEXT = 3, 8, 1.5
SMALL_TEXT, LARGE_TEXT = 200_000, 10_000_000  # tokens: the text encoder's trust goes from 0 to 1
FEW_MISSED, MANY_MISSED, LEAST_NEED = 0.04, 0.08, 0.01
MOST_OWN_SHARE, MOST_DECAY = 0.8, 0.8
FEW_PAPERS, MANY_PAPERS = 1000, 2000
OBJECTIVES = (*WEIGHTS, "citing", "halves")


@dataclass(frozen=True)
class Shape:
    nodes: int  # rows with a link
    links: int
    texts: int  # rows with text
    tokens: int
    sentence_tokens: int = 0
    citing: float = 0  # the sum of the papers' `citing_weight`
    papers: int = 0
    missed: float = 1  # the share of walks' pairs that the last start did not predict


@dataclass(frozen=True)
class Hyperparameters:
    alpha: float  # the shares add up to 1, or are 0 where there is nothing to train
    beta: float
    gamma: float
    delta: float
    citing: float
    halves: float
    p: float
    decay: float
    rate: float
    full: int  # the pairs of a retrain from scratch
    one_pass: float  # the pairs over which a row loses `decay`
    trust: float  # in the text encoder alone, from 0 to 1
    own_share: float  # of a published vector, beside its neighbours'


def propagates(settings: Settings) -> bool:
    """The thesis's other models keep its random start, and have no text links or text encoder."""
    return settings.model == "p2v"


def hyperparameters_for(shape: Shape, settings: Settings) -> Hyperparameters:
    degree, length = 2 * shape.links / max(shape.nodes, 1), shape.tokens / max(shape.texts, 1)

    def by_degree(sparse: float, dense: float) -> float:
        return float(np.interp(np.log(max(degree, 1)), np.log([4, 20]), [sparse, dense]))

    has_data = {"alpha": shape.tokens, "beta": shape.tokens, "gamma": shape.links}
    has_data["delta"] = shape.sentence_tokens
    used = {name for name in WEIGHTS_OF[settings.model] if has_data[name]}
    used -= {name for name in WEIGHTS if getattr(settings, name) == 0}
    learns = propagates(settings) and "beta" in used
    sizes = np.log([max(shape.tokens, 1), SMALL_TEXT, LARGE_TEXT])
    trust = learns * float(np.interp(sizes[0], sizes[1:], [0, 1]))

    # Text counts for more where links are few, and for less where it is only a title.
    text = by_degree(1, 0.5) * min(length / 60, 1) ** 0.5
    usual = {"alpha": text * by_degree(1, 0.25), "beta": text, "gamma": 1}
    weights = {name: _either(getattr(settings, name), usual[name]) for name in used - {"delta"}}
    rows = max(shape.nodes * ("gamma" in used), shape.texts * bool(used & {"alpha", "beta"}))
    without_text = 1 - shape.texts * learns / max(rows, 1)
    # Each paper of a small library has less to learn from the others, and needs more pairs.
    skip_grams = min(5000 * rows + 25e6, 15_000 * rows)
    if propagates(settings):
        # Propagation does most of the work for a paper with text, and little for one without.
        skip_grams = min(200 * rows + 6e6, 4000 * rows) * (1 + 5 * without_text)
    if learns:
        # SGNS is needed as far as links are still missed, and the text encoder is not yet trusted.
        need = float(np.interp(shape.missed, [FEW_MISSED, MANY_MISSED], [0, 1]))
        skip_grams *= max(need * (1 - trust * (1 - without_text)) ** 6, LEAST_NEED)

    whole = math.fsum(weights.values())
    pairs = {name: skip_grams * weight / whole for name, weight in weights.items()}
    if learns:
        pairs["citing"] = EXAMPLES_OF_A_CITER * shape.citing * min(length, LONGEST_TEXT)
        pairs["halves"] = HALVES_OF_A_TEXT * trust * shape.texts * min(length, LONGEST_TEXT)
    if "delta" in used:
        pairs["delta"] = EXAMPLES_OF_A_SENTENCE * shape.sentence_tokens
        if settings.delta and whole:
            pairs["delta"] = skip_grams * settings.delta / whole
    total = math.fsum(pairs.values())
    shares = {name: pairs.get(name, 0) / (total or 1) for name in OBJECTIVES}
    is_line, in_text = settings.model == "line", shares["alpha"] + shares["beta"]
    own_share = 0.6 if learns and "gamma" in used else 0.4
    # Links alone need little decay while they are few. Beside text, SGNS would overfit them.
    with_text = min(learns * shape.texts / max(shape.papers, 1), 1)
    # Much decay presses few papers into few dimensions, and a library that grows keeps that layout.
    with_text *= float(np.interp(shape.papers, [FEW_PAPERS, MANY_PAPERS], [0, 1]))
    decay = with_text * MOST_DECAY + (1 - with_text) * by_degree(0.3, MOST_DECAY)
    return Hyperparameters(
        **shares,
        p=_either(settings.p, 0 if is_line else by_degree(0.96, 0.4)),
        decay=_either(settings.decay, 0 if is_line else decay),
        rate=_either(settings.rate, HIGHEST_RATE),
        full=round(settings.effort * total),
        one_pass=max(2 * shape.links, rows) / shares["gamma"]
        if shares["gamma"]
        else shape.tokens / (in_text or 1),
        trust=trust,
        own_share=own_share + (MOST_OWN_SHARE - own_share) * trust**2,
    )


def _either(chosen: float | None, adapted: float) -> float:
    return adapted if chosen is None else chosen
