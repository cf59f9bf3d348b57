"""A coordinate search over the weights, p and the decay."""

import logging
from collections.abc import Callable
from itertools import cycle
from statistics import fmean
from typing import NamedTuple

import numpy as np

from p2v_stream.evaluation.copies import HeldOutCopy
from p2v_stream.evaluation.report import Labels, possible_tasks
from p2v_stream.library.ids import Status
from p2v_stream.model.feeding import Progress
from p2v_stream.model.model import Model
from p2v_stream.settings import WEIGHTS, checked

Choice = dict[str, float]

STEP = 2.5

log = logging.getLogger(__name__)


class Tuned(NamedTuple):
    """The scores come from a seed that the search never saw."""

    choice: Choice  # empty where nothing beat the library's own settings
    score: float
    score_before: float


def tune(model: Model, labels: Labels | None, trials: int, progress: Progress) -> Tuned:
    params, seed = model.samplers.params, model.settings.seed
    shares = {name: getattr(params, name) for name in WEIGHTS if getattr(params, name)}
    shares.pop("delta", None)  # the copies have no sentences
    start = {name: max(round(one / sum(shares.values()), 3), 0.001) for name, one in shares.items()}
    names = list(start)[::-1] if len(start) > 1 else []  # only their ratios matter
    for name in ("p", "decay"):
        is_used = name == "decay" or (params.gamma and model.settings.model != "shortwalk")
        if is_used and getattr(params, name):
            start[name] = round(getattr(params, name), 3)
            names.append(name)

    judge = _judge(model, labels, seed, progress)
    best, tried = start, {str(start): judge(start)}
    moves = [(name, factor) for name in names for factor in (STEP, 1 / STEP)]
    idle = 0
    for name, factor in cycle(moves):
        if len(tried) > trials or idle >= len(moves):
            break
        choice = best | {name: _moved(name, best[name], factor)}
        idle += 1
        if str(choice) not in tried:
            tried[str(choice)] = score = judge(choice)
            log.info("%.4f with %s", score, choice)
            if score > tried[str(best)]:
                best, idle = choice, 0

    confirm = _judge(model, labels, (seed + 1) % 2**32, progress)
    before = confirm(start)
    after = confirm(best) if best != start else before
    return Tuned(best, after, before) if after > before else Tuned({}, before, before)


def _moved(name: str, value: float, factor: float) -> float:
    if name == "p":  # by its odds, so it stays below 1
        return min(round(value * factor / (value * factor + 1 - value), 3), 0.999)
    return min(max(round(value * factor, 3), 0.001), 100)


def _judge(
    model: Model, labels: Labels | None, seed: int, progress: Progress
) -> Callable[[Choice], float]:
    """The mean score of copies trained with a choice of settings."""
    library, base = model.library, model.settings.model_dump() | {"seed": seed}
    everything = library.ids.having(Status.PAPER)
    copies = []
    for task in possible_tasks(library, labels, seed):
        if task.name != "clustering":  # k-means is too noisy to steer by
            papers = task.papers if task.holds_out else everything
            copy = HeldOutCopy(library, papers, task.links, checked(base))
            copies.append((task, copy, np.searchsorted(papers, task.papers)))

    def judge(choice: Choice) -> float:
        settings = checked(base | choice)
        return fmean(task.score(copy.train(settings, progress)[at]) for task, copy, at in copies)

    return judge
