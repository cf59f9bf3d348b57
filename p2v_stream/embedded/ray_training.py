"""One run of `p2v train --batch --ray`."""

import hashlib
import json
import logging
import uuid

from p2v_stream.cluster.connection import Cluster, connected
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

log = logging.getLogger(__name__)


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
    working, key = WorkingCopy(folder), _key(folder, current, reading, settings)
    with working.in_use(), connected(cluster.address, settings.threads):
        from p2v_stream.cluster.nodes import checked_nodes
        from p2v_stream.cluster.reading import read_on_cluster
        from p2v_stream.cluster.training import index_on_cluster, train_on_cluster

        nodes = checked_nodes(working.path, reading.paths or [])
        if resumed := working.resume(key, settings):
            state, job = resumed
        else:
            opening = settings.without_space() if folder.exists() else settings
            state, job = working.fork(key, opening, accept_loss)
            if reading.paths and nodes.see_inputs:
                deltas = read_on_cluster(reading, nodes.n_cpus)
            else:
                if reading.paths:
                    log.warning("Not every Ray node sees the files, so this process reads them.")
                deltas = reading.deltas()
            run, engine = Run(folder, state, working.path), state.engine
            job.report = read_into(run, engine, reading, deltas, feeding.load, progress)._asdict()
            run.sync()
            engine.restart(settings.over(engine.settings.chosen()))
        train_on_cluster(working, state, job, nodes, cluster.n_shards, progress)
        index_on_cluster(working, state, job, nodes)
        working.save(state)
        del state, resumed
        Run(folder, working.adopt(current, settings, catch_up=False), working.path).commit()
    return Outcome(**job.report).checked()


def _key(folder: StateFolder, current: State, reading: Reading, settings: Settings) -> str:
    """The same for the same command, while the files and the library are unchanged."""
    if reading.paths is None:
        return uuid.uuid4().hex
    found = ((file, file.stat()) for path in reading.paths for file in files_of(path))
    files = [(str(file.absolute()), facts.st_size, facts.st_mtime_ns) for file, facts in found]
    format = reading.files.format and reading.files.format.name
    library = folder.identity(), current.newest, current.journal, current.journal_bytes
    asked = settings.chosen(), sorted(settings.model_fields_set & settings.chosen().keys())
    facts = json.dumps([files, format, reading.files.columns, library, asked], sort_keys=True)
    return hashlib.sha256(facts.encode()).hexdigest()
