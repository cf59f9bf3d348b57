"""One run of `p2v train --batch`."""

import hashlib
import json
import logging
import uuid
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from p2v_stream.alerts.matcher import match_waiting
from p2v_stream.embedded.retraining import Retraining, retrain
from p2v_stream.embedded.summary import Summary
from p2v_stream.embedded.training import Outcome, read_into, train_and_save
from p2v_stream.formats.reading import Reading
from p2v_stream.formats.recognition import files_of
from p2v_stream.model import feeding
from p2v_stream.settings import SPACE
from p2v_stream.state.folder import State, StateFolder
from p2v_stream.state.run import Run
from p2v_stream.state.working_copy import WorkingCopy

if TYPE_CHECKING:
    from p2v_stream.cluster.training import Driver

log = logging.getLogger(__name__)


def train_in_batch(folder: StateFolder, reading: Reading, asked: Retraining) -> Summary:
    """The caller holds the lock. The library stays as it is until the very end."""
    settings, exists = asked.settings, folder.exists()
    current = folder.load_to_write(
        settings.without_space() if exists else settings, asked.accept_loss
    )
    if not exists and not asked.cluster:  # there is nothing to keep, so it needs no copy
        return train_and_save(folder, current, reading, asked.progress, is_first_batch=True)
    has_another = any(
        getattr(settings, name) != getattr(current.engine.settings, name)
        for name in settings.model_fields_set.intersection(SPACE)
    )
    asked = replace(asked, new_space=asked.new_space or has_another or not exists)
    working = WorkingCopy(folder)

    def load(state: State, driver: "Driver | None") -> dict[str, Any]:
        run = Run(folder, state, working.path)
        deltas = driver.read(reading) if driver else reading.deltas()
        outcome = read_into(run, state.engine, reading, deltas, feeding.load, asked.progress)
        run.sync()
        return outcome._asdict()

    with working.in_use():
        key = _key(folder, current, reading, asked)
        state, job = retrain(working, key, asked, load, reading.paths or ())
        working.save(state)
        del state
        state = working.adopt(current, settings, catch_up=False)
        Run(folder, state, working.path).commit()
    if exists and asked.new_space:
        log.warning("The vector space is now %s. Read stored vectors again.", state.model.space)
    match_waiting(state.model, folder.path)
    return Outcome(**job.report).checked()


def _key(folder: StateFolder, current: State, reading: Reading, asked: Retraining) -> str:
    """The same for the same command, while the files and the library are unchanged."""
    if reading.paths is None:
        return uuid.uuid4().hex
    found = ((file, file.stat()) for path in reading.paths for file in files_of(path))
    files = [(str(file.absolute()), facts.st_size, facts.st_mtime_ns) for file, facts in found]
    format = reading.files.format and reading.files.format.name
    library = folder.identity(), current.newest, current.journal, current.journal_bytes
    settings = asked.settings
    wanted = reading.id_prefix, asked.new_space, settings.given_for_training(), settings.encoder
    facts = json.dumps([files, format, reading.files.columns, library, wanted], sort_keys=True)
    return hashlib.sha256(facts.encode()).hexdigest()
