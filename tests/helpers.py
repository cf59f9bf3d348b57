import json
import subprocess
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event
from unittest.mock import patch

import numpy as np

from benchmarks.synthetic import synthetic_papers
from p2v_stream.events.delta import Origin, to_delta
from p2v_stream.events.schema import to_event
from p2v_stream.library.ids import Status
from p2v_stream.library.library import Library
from p2v_stream.settings import Settings
from p2v_stream.state.folder import StateFolder
from p2v_stream.state.journal import Batch
from p2v_stream.storage import mapped_store
from p2v_stream.storage.mapped_store import MappedStore
from tests.processes import P2V_COMMAND, launch

_ALL = list(synthetic_papers(660))
PAPERS, UNSEEN = _ALL[:600], _ALL[600:]
TOPIC = {paper["id"]: paper["venue"] for paper in _ALL}


def deltas(records):
    return [to_delta(to_event(record)) for record in records]


def delta_at(offset, record, after=-1, epoch=-1):
    place = {"topic": "papers", "topic_id": "t", "partition": 0, "offset": offset}
    return to_delta(to_event(record), Origin(**place, after=after, epoch=epoch, time=0))


def library_of(records, min_count=1):
    library = Library(min_count)
    library.apply(deltas(records))
    return library


@contextmanager
def tiny_blocks(block_bytes=16384):
    """Every library is then large: it is mapped, spills, and shares blocks between checkpoints."""
    limits = {"SMALL": 0, "IN_MEMORY": 16384, "SMALLEST_WORKING_FILE": 8192, "SPILL_SECONDS": 0}
    with (
        patch.multiple(
            mapped_store, **limits, BLOCK_BYTES=block_bytes, SPILL_SHARE=np.inf, LONGEST_LOOK=np.inf
        ),
        patch("os.fsync"),  # of hundreds of files
    ):
        yield


class SavedStore:
    """A mapped store that is saved and opened again, with no state folder around it."""

    def __init__(self, folder):
        self.blocks, self._checkpoints = folder / "blocks", (folder / str(n) for n in count())
        self.blocks.mkdir(parents=True)
        self.store = MappedStore(self.blocks, is_writer=True)

    def save(self, scrub=False, meanwhile=None):
        self.checkpoint = next(self._checkpoints)
        self.checkpoint.mkdir()
        with patch("os.fsync"):
            write = self.store.begin_save(scrub, is_waited_for=not meanwhile)
            meanwhile and meanwhile()
            self.contents = write()
        named = {self.blocks / file.name for file in self.contents.blocks()}
        for path in {*self.store.unused_files()} - named:
            path.unlink()
        return self

    def open(self, is_writer):
        store = MappedStore(self.blocks, is_writer)
        store.open(self.contents, self.checkpoint)
        return store

    def reopen(self):
        self.store = self.open(is_writer=True)
        return self.store

    def reloaded(self, library):
        library.sentences.flush()
        (library := Library(library.corpus.min_count, self.save().reopen())).check()
        return library


def rows_by_key(id_map):
    return {key: row for row, key in enumerate(id_map) if key}


def contents(library):
    """Papers with their fields, and counted links: what makes two libraries the same."""
    names, references = library.ids.names, library.graph.live.references
    papers = {names[row]: library.catalogue[row] for row in library.ids.having(Status.PAPER)}
    return papers, {(names[a], names[b]) for a in range(len(names)) for b in references[a]}


def topic_agreement(ids, vectors):
    """The share of papers whose nearest neighbour has their topic. Chance gives a sixth."""
    scores = vectors @ vectors.T
    np.fill_diagonal(scores, -np.inf)
    nearest = scores.argmax(axis=1)
    return np.mean([TOPIC[name] == TOPIC[ids[at]] for name, at in zip(ids, nearest, strict=True)])


@contextmanager
def held_up(monkeypatch, owner, name):
    """Calls wait until the block ends. It yields an event that says that one has begun."""
    begun, released, real = Event(), Event(), getattr(owner, name)

    def waiting(*arguments):
        begun.set()
        assert released.wait(60)
        return real(*arguments)

    monkeypatch.setattr(owner, name, waiting)
    try:
        yield begun
    finally:
        released.set()


class JournalWriter:
    """Journals as the trainer does."""

    def __init__(self, path):
        path.mkdir(exist_ok=True)
        self._folder, self._journal = StateFolder(path), None
        self._state = self._folder.load_to_write(Settings(threads=1))
        self.save()

    def save(self):
        self.close()
        self._folder.begin_save(self._state, self._folder.number_next_save(self._state))()
        self._journal = self._folder.open_journal(self._state)

    def write(self, *records):
        batch = Batch(deltas=deltas(records), position=self._state.position)
        self._journal.append(batch)
        self._state.engine.apply(batch.deltas)

    def close(self):
        if self._journal:
            self._journal.close()


def write_jsonl(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def p2v(*words, env=None, ok=True):
    """With `ok=None` it may succeed or fail."""
    with TemporaryDirectory() as folder:
        out, err = Path(folder, "out"), Path(folder, "err")
        process = launch([P2V_COMMAND, *words], env, err, out)
        try:
            code = process.wait(120)
        finally:
            process.kill()
        done = subprocess.CompletedProcess(words, code, out.read_text(), err.read_text())
    assert ok in (None, done.returncode == 0), done.stderr
    assert "Traceback" not in done.stderr, done.stderr
    return done


def ids(results):
    return [result["id"] for result in results]


def ask(*words):
    return [json.loads(line) for line in p2v(*words, "--json").stdout.splitlines()]
