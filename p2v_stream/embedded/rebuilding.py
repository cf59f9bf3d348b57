"""One run of `p2v rebuild`: it trains a working copy, and offers that to the library's writer."""

import json
import logging
import os
import time
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from typing import TypedDict

from p2v_stream.cluster.request import Cluster
from p2v_stream.errors import P2VError
from p2v_stream.evaluation.comparison import K, compare
from p2v_stream.model import feeding
from p2v_stream.model.feeding import Progress
from p2v_stream.model.model import Model
from p2v_stream.settings import Settings
from p2v_stream.state.checkpoint import read_manifest
from p2v_stream.state.folder import FolderInUse, State, StateFolder
from p2v_stream.state.working_copy import Job, WorkingCopy

KEPT = 2  # of a paper's old direction. With less, stored vectors lose their papers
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
        The share of held-out links that the old and the new vectors find. None where the library
        has too few links between its papers.
    """

    taken: bool
    space: str
    before: float | None
    after: float | None


@dataclass(frozen=True)
class Options:
    new_space: bool
    accept_worse: bool
    cluster: Cluster | None


def rebuild(
    folder: StateFolder, settings: Settings, options: Options, progress: Progress
) -> Rebuilt:
    folder.must_exist()
    if folder.checkpoint(folder.newest).stat().st_uid != os.geteuid() == 0:
        raise P2VError(f"Rebuild {folder.path} as its owner, or a trainer cannot take over.")
    working, opening = WorkingCopy(folder), settings.without_space()
    space = folder.read(opening if options.new_space else settings).model.space
    key = json.dumps([space, options.new_space, settings.given_for_training()], sort_keys=True)
    with working.in_use():
        state, job = _trained(folder, working, key, settings, options, progress)
        if not working.offered():
            _catch_up(working, state, job, progress)
            job.report = dict(_judged(_current(folder, working, job), working, options))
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


def _trained(
    folder: StateFolder,
    working: WorkingCopy,
    key: str,
    settings: Settings,
    options: Options,
    progress: Progress,
) -> tuple[State, Job]:
    with ExitStack() as stack:
        driver = None
        if options.cluster:  # first, so that a wrong address costs no time
            from p2v_stream.cluster.training import driving  # Ray is an extra

            driver = stack.enter_context(driving(options.cluster, working, settings.threads))
        state, job = _opened(folder, working, key, settings, options)
        if not job.is_trained:
            if driver:
                driver.train(state, job, progress)
            else:
                feeding.settle(state.engine, progress)
            if not options.new_space:
                state.engine.align(_current(folder, working, job))
            if driver:
                driver.index(state, job)
            job.is_trained = True
    return state, job


def _opened(
    folder: StateFolder, working: WorkingCopy, key: str, settings: Settings, options: Options
) -> tuple[State, Job]:
    """As an interrupted run left it, or else at its start."""
    if (resumed := working.resume(key, settings)) and _has_taken(folder, resumed[1]):
        resumed = None
    state, job = resumed or working.fork(key, settings.without_space())
    if options.new_space and not resumed:
        state.engine.restart(settings.over(state.engine.settings.chosen()))
    elif not options.new_space and (state.engine.starting or not resumed):
        state.engine.start(KEPT)
    return state, job


def _catch_up(working: WorkingCopy, state: State, job: Job, progress: Progress) -> None:
    """Each pass applies and saves what arrived during the one before."""
    done = 0
    for _ in range(MOST_CATCH_UPS):
        began, n_batches = time.monotonic(), working.catch_up(state, job)
        progress("Catching up", done := done + n_batches, None)
        feeding.settle(state.engine)
        for _ in state.indexes.rebuild():
            state.store.spill()
        working.save(state)
        if not n_batches or time.monotonic() - began < CAUGHT_UP_SECONDS:
            return


def _current(folder: StateFolder, working: WorkingCopy, job: Job) -> Model:
    """A private copy of the library as it is now."""
    model = folder.read(Settings(threads=1)).model
    working.check_space(model.space, job)
    return model


def _judged(before: Model, working: WorkingCopy, options: Options) -> Rebuilt:
    after = working.read(Settings(threads=1)).model
    if not (scores := compare(before, after, after.settings.seed)):
        log.warning("Too few papers cite others in the library for the rebuild to be scored.")
        return Rebuilt(taken=True, space=after.space, before=None, after=None)
    log.info(
        "Held-out links among a paper's %d nearest: %.3f now, and %.3f rebuilt.",
        *(K, scores.before, scores.after),
    )
    is_taken = options.accept_worse or not scores.is_worse
    space = (after if is_taken else before).space
    return Rebuilt(
        taken=is_taken, space=space, before=round(scores.before, 4), after=round(scores.after, 4)
    )


def _wait_until_taken(
    folder: StateFolder, working: WorkingCopy, job: Job, settings: Settings
) -> None:
    """Whoever holds the library's lock adopts it: a trainer, or else this process."""
    log.info("Waiting for the library's writer to take it over. A trainer needs Kafka for that.")
    while not _has_taken(folder, job):
        if not working.offered():
            raise P2VError(working.refusal() or "The rebuild was not taken. Is the disk full?")
        with ExitStack() as stack:
            try:
                stack.enter_context(folder.lock())
            except FolderInUse:
                time.sleep(0.2)
                continue
            if not _has_taken(folder, job):
                _adopt(folder, working, settings)


def _has_taken(folder: StateFolder, job: Job) -> bool:
    with suppress(FileNotFoundError):  # it was pruned just now
        return read_manifest(folder.checkpoint(folder.newest)).rebuild == job.id
    return False


def _adopt(folder: StateFolder, working: WorkingCopy, settings: Settings) -> None:
    current = folder.load_to_write(settings)
    try:
        state = working.adopt(current, settings)
    except P2VError as error:
        return working.refuse(f"The rebuild cannot be taken. {error}")
    feeding.settle(state.engine)
    folder.save(state)
    return folder.purge(state)
