"""One run of `p2v rebuild`: it trains a working copy, and offers that to the library's writer."""

import json
import logging
import os
import time
from contextlib import ExitStack
from typing import TypedDict

from p2v_stream.embedded.encoding import lacking_embeddings
from p2v_stream.embedded.retraining import Retraining, retrain
from p2v_stream.errors import P2VError
from p2v_stream.evaluation.comparison import K, compare
from p2v_stream.model import feeding
from p2v_stream.model.feeding import Progress
from p2v_stream.model.model import Model
from p2v_stream.settings import Settings
from p2v_stream.state.folder import FolderInUse, State, StateFolder
from p2v_stream.state.working_copy import Job, WorkingCopy

MOST_CATCH_UPS = 10  # a feed may be too fast ever to be caught
CAUGHT_UP_SECONDS = 1  # what arrives during so short a pass is left to the trainer

log = logging.getLogger(__name__)


class Rebuilt(TypedDict):
    """What came of one call of `rebuild`.

    Attributes
    ----------
    taken
        Whether the result has replaced the library's vectors.
    space
        The library's vector space now.
    before, after
        The share of held-out papers' related papers that the old and the new vectors find. None
        where too few papers have text or cite one another.
    """

    taken: bool
    space: str
    before: float | None
    after: float | None


def rebuild(folder: StateFolder, asked: Retraining, accept_worse: bool) -> Rebuilt:
    folder.must_exist()
    if folder.checkpoint(folder.newest).stat().st_uid != os.geteuid() == 0:
        raise P2VError(f"Rebuild {folder.path} as its owner, or a trainer cannot take over.")
    settings, progress = asked.settings, asked.progress
    working, opening = WorkingCopy(folder), settings.without_space()
    space = folder.read(opening if asked.new_space else settings).model.space
    wanted = space, asked.new_space, settings.given_for_training(), settings.encoder
    key = json.dumps(wanted, sort_keys=True)
    with working.in_use():
        state, job = retrain(working, key, asked)
        if not working.offered():
            _catch_up(working, state, job, progress)
            job.report = dict(_judged(working.original(job), working, accept_worse))
            if job.report["taken"]:
                _catch_up(working, state, job, progress)
                working.offer(job)
        del state
        if job.report["taken"]:
            try:
                _wait_until_taken(folder, working, job, opening)
            finally:
                working.withdraw()  # after Ctrl-C, no later trainer must take it
    return Rebuilt(**job.report)  # type: ignore[typeddict-item, no-any-return]


def _catch_up(working: WorkingCopy, state: State, job: Job, progress: Progress) -> None:
    """Each pass applies and saves what arrived during the one before."""
    done = 0
    for _ in range(MOST_CATCH_UPS):
        began, n_batches = time.monotonic(), working.catch_up(state, job)
        progress("Catching up", done := done + n_batches, None)
        for deltas in lacking_embeddings(state.engine.library, progress):
            state.engine.apply(deltas)
        feeding.settle(state.engine)
        for _ in state.indexes.rebuild():
            state.store.spill()
        working.save(state)
        if not n_batches or time.monotonic() - began < CAUGHT_UP_SECONDS:
            return


def _judged(before: Model, working: WorkingCopy, accept_worse: bool) -> Rebuilt:
    after = working.read(Settings(threads=1)).model
    has_rankings = after.library.ids.n_papers > 2  # or no vectors could be worse than others
    scores = compare(before, after, after.settings.seed)
    # The library measures an encoder for itself. These scores go by its own words, and would
    # speak against one that relates other words or languages.
    has_another = after.library.embeddings.series != before.library.embeddings.series
    is_taken = accept_worse or has_another or not (scores.is_worse if scores else has_rankings)
    space = (after if is_taken else before).space
    if not scores:
        return Rebuilt(taken=is_taken, space=space, before=None, after=None)
    log.info(
        "Related papers among a held-out paper's %d nearest: %.3f now, and %.3f rebuilt.",
        *(K, scores.before, scores.after),
    )
    return Rebuilt(
        taken=is_taken, space=space, before=round(scores.before, 4), after=round(scores.after, 4)
    )


def _wait_until_taken(
    folder: StateFolder, working: WorkingCopy, job: Job, settings: Settings
) -> None:
    """Whoever holds the library's lock adopts it: a trainer, or else this process."""
    log.info("Waiting for the library's writer to take it over. A trainer needs Kafka for that.")
    while not working.is_taken(job):
        if not working.offered():
            raise P2VError(working.refusal() or "The rebuild was not taken. Is the disk full?")
        with ExitStack() as stack:
            try:
                stack.enter_context(folder.lock())
            except FolderInUse:
                time.sleep(0.2)
                continue
            if not working.is_taken(job):
                _adopt(folder, working, settings)


def _adopt(folder: StateFolder, working: WorkingCopy, settings: Settings) -> None:
    current = folder.load_to_write(settings)
    try:
        state = working.adopt(current, settings)
    except P2VError as error:
        return working.refuse(f"The rebuild cannot be taken. {error}")
    feeding.settle(state.engine)
    folder.save(state)
    return folder.purge(state)
