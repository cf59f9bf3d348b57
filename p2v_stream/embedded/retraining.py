"""Trains a working copy of a library afresh, for `p2v rebuild` and for `p2v train --batch`."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from p2v_stream.cluster.request import Cluster
from p2v_stream.embedded.encoding import choose_encoder, lacking_embeddings
from p2v_stream.model import feeding
from p2v_stream.model.engine import Engine
from p2v_stream.model.feeding import Progress
from p2v_stream.settings import Settings
from p2v_stream.state.folder import State
from p2v_stream.state.working_copy import Job, WorkingCopy
from p2v_stream.storage.arrays import in_blocks

if TYPE_CHECKING:
    from p2v_stream.cluster.training import Driver

KEPT = 2  # of a paper's old direction. With less, stored vectors lose their papers


@dataclass(frozen=True)
class Retraining:
    """What is asked for."""

    settings: Settings
    new_space: bool
    cluster: Cluster | None
    progress: Progress
    accept_loss: bool = False


def retrain(
    working: WorkingCopy,
    key: str,
    asked: Retraining,
    load: Callable[[State, "Driver | None"], dict[str, Any]] = lambda *_: {},
    inputs: Sequence[Path] = (),
) -> tuple[State, Job]:
    """Resumes the job with this key, or begins it. The caller holds the working copy's lock.

    `load` adds the `inputs` to a new copy before it is trained, and returns the job's report.
    """
    settings = asked.settings
    with ExitStack() as stack:
        driver = None
        if asked.cluster:  # first, so that a wrong address costs no time
            from p2v_stream.cluster.training import driving  # Ray is an extra

            driver = stack.enter_context(driving(asked.cluster, working, settings.threads, inputs))
        resumed = working.resume(key, settings)
        state, job = resumed or working.fork(key, settings, asked.accept_loss)
        engine = state.engine
        if not resumed:
            _renew_words(engine)
            choose_encoder(engine.library, settings.encoder)
            job.report = load(state, driver)
            for deltas in lacking_embeddings(engine.library, asked.progress):
                engine.load(deltas)
        if asked.new_space and not resumed:
            engine.restart(settings.over(engine.settings.chosen()))
        elif not asked.new_space and (engine.starting or not resumed):
            engine.papers.v.release()
            engine.start(KEPT)
        if not job.is_trained:
            if driver:
                driver.train(state, job, asked.progress)
            else:
                feeding.settle(engine, asked.progress)
            if not asked.new_space:
                engine.align(working.original(job))
            if driver:
                driver.index(state, job)
            job.is_trained = True
    return state, job


def _renew_words(engine: Engine) -> None:
    """A library of format 2 has kept its words until now, as its vectors were trained on them."""
    library, analyser = engine.library, engine.library.analyser
    if analyser.is_as_in_format_2:
        analyser.is_as_in_format_2 = False
        for rows in in_blocks(len(library.ids), feeding.LOADED_TOGETHER):
            analyser.rewrite(rows[::-1].tolist())
            for row in rows.tolist():
                library.sentences.tokenise_again(row, analyser.tokens)
            engine.load([])  # which takes the changes
            engine.store.spill()
