"""Every task that a library allows, beside its baselines."""

import logging
from collections.abc import Iterator
from typing import TypedDict

from p2v_stream.errors import P2VError
from p2v_stream.evaluation import tasks
from p2v_stream.evaluation.copies import HeldOutCopy, baselines
from p2v_stream.library.library import Library
from p2v_stream.model.feeding import Progress
from p2v_stream.model.model import Model

Labels = list[tuple[int, str]]  # (row, label)

log = logging.getLogger(__name__)


class Score(TypedDict):
    task: str
    measure: str
    score: float
    baselines: dict[str, float]


def possible_tasks(library: Library, labels: Labels | None, seed: int) -> list[tasks.Task]:
    found, reasons = [], []
    for make in (tasks.link_prediction, tasks.later_cocitation):
        try:
            found.append(make(library, seed))
        except tasks.NotPossible as lack:
            reasons.append(f"{make.__name__}: {lack}")
    if labels is not None:
        try:
            found += tasks.labelled(library, labels, seed)
        except tasks.NotPossible as lack:
            raise P2VError(f"The labels cannot be used: scoring {lack}.") from None
    if not found:
        raise P2VError(f"Nothing can be scored ({'; '.join(reasons)}). Give --labels.")
    for reason in reasons:
        log.info("Skipped %s", reason)
    return found


def evaluate(model: Model, labels: Labels | None, progress: Progress) -> Iterator[Score]:
    library, settings = model.library, model.settings
    for task in possible_tasks(library, labels, settings.seed):
        if task.holds_out:
            copy = HeldOutCopy(library, task.papers, task.links, settings)
            vectors, simple = copy.train(settings, progress), copy.baselines
        else:
            vectors = model.published(task.papers)
            simple = baselines(library, task.papers, task.links)
        yield Score(
            task=task.name,
            measure=task.measure,
            score=round(task.score(vectors), 4),
            baselines={name: round(task.score(rows), 4) for name, rows in simple.items()},
        )
