"""One run of `p2v train --batch --ray`."""

import hashlib
import json
import uuid

from p2v_stream.alerts.matcher import match_waiting
from p2v_stream.cluster.request import Cluster
from p2v_stream.embedded.summary import Summary
from p2v_stream.embedded.training import Outcome, read_into
from p2v_stream.formats.reading import Reading
from p2v_stream.formats.recognition import files_of
from p2v_stream.model import feeding
from p2v_stream.model.feeding import Progress
from p2v_stream.settings import Settings
from p2v_stream.state.folder import State, StateFolder
from p2v_stream.state.run import Run
from p2v_stream.state.working_copy import WorkingCopy


def train_with_ray(
    folder: StateFolder,
    current: State,
    reading: Reading,
    settings: Settings,
    cluster: Cluster,
    accept_loss: bool,
    progress: Progress,
) -> Summary:
    """The caller holds the lock. The library stays `current` until the very end."""
    from p2v_stream.cluster.training import driving  # Ray is an extra

    working, key = WorkingCopy(folder), _key(folder, current, reading, settings)
    inputs = reading.paths or ()
    with working.in_use(), driving(cluster, working, settings.threads, inputs) as driver:
        if resumed := working.resume(key, settings):
            state, job = resumed
        else:
            opening = settings.without_space() if folder.exists() else settings
            state, job = working.fork(key, opening, accept_loss)
            run, deltas = Run(folder, state, working.path), driver.read(reading)
            outcome = read_into(run, state.engine, reading, deltas, feeding.load, progress)
            job.report = outcome._asdict()
            run.sync()
            state.engine.restart(settings.over(state.engine.settings.chosen()))
        driver.train(state, job, progress)
        driver.index(state, job)
        working.save(state)
        del state, resumed
        state = working.adopt(current, settings, catch_up=False)
        Run(folder, state, working.path).commit()
    match_waiting(state.model, folder.path)
    return Outcome(**job.report).checked()


def _key(folder: StateFolder, current: State, reading: Reading, settings: Settings) -> str:
    """The same for the same command, while the files and the library are unchanged."""
    if reading.paths is None:
        return uuid.uuid4().hex
    found = ((file, file.stat()) for path in reading.paths for file in files_of(path))
    files = [(str(file.absolute()), facts.st_size, facts.st_mtime_ns) for file, facts in found]
    format = reading.files.format and reading.files.format.name
    library = folder.identity(), current.newest, current.journal, current.journal_bytes
    asked = settings.given_for_training()
    facts = json.dumps([files, format, reading.files.columns, library, asked], sort_keys=True)
    return hashlib.sha256(facts.encode()).hexdigest()
