"""The engine on files, with no servers."""

import os
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import IO, Any, TypedDict

import numpy as np
from numpy.typing import ArrayLike
from pydantic_core import to_json

from p2v_stream.answers.similar import Result, Similar, row_of
from p2v_stream.answers.vectors import Kind, Named, vectors_of
from p2v_stream.errors import P2VError
from p2v_stream.events.delta import Delta, Rejection, to_delta
from p2v_stream.events.schema import as_papers
from p2v_stream.formats.jsonl import DamagedFile
from p2v_stream.formats.reading import Input, Reading
from p2v_stream.library.arrays import Vectors, as_rows
from p2v_stream.model import feeding
from p2v_stream.model.engine import Engine
from p2v_stream.model.feeding import Progress, quietly
from p2v_stream.model.inference import Drafts
from p2v_stream.settings import SPACE, Settings, checked, load_settings
from p2v_stream.state.folder import State, StateFolder

REJECTED = "rejected.jsonl"


class Report(TypedDict):
    events: int
    rejected: int


class P2V:
    """The library in a state folder. It follows what other processes write there.

    Keyword arguments are settings, as in `P2V("state", dimension=64)`. One thread at a time may
    use an instance.
    """

    def __init__(self, state: str | os.PathLike[str], **settings: Any) -> None:
        self._folder = StateFolder(Path(state))
        self._settings = load_settings(settings)
        self._stamp: object = None

    def train(self, source: Input, *, batch: bool = False, progress: Progress = quietly) -> Report:
        """Streams in files or dicts, settles and saves. `batch` retrains all, in a new space."""
        reading, damage = Reading(source), []

        def deltas(rejected: IO[bytes]) -> Iterator[Delta]:
            try:
                for entry in reading:
                    if isinstance(entry.event, Rejection):
                        line = entry.line.decode(errors="backslashreplace")
                        rejected.write(to_json(entry.event.model_dump() | {"line": line}) + b"\n")
                    yield to_delta(entry.event)
            except DamagedFile as error:
                damage.append(error)

        with ExitStack() as stack:
            stack.enter_context(self._folder.lock())
            rejected = stack.enter_context((self._folder.path / REJECTED).open("ab"))
            state = self._take_state(self._without_space() if batch else self._settings)
            engine = state.engine
            (feeding.load if batch else feeding.stream)(engine, deltas(rejected), progress)
            reading.check()
            if damage and not reading.events:
                raise damage[0]
            if batch:
                engine.restart(self._settings.over(engine.settings.chosen()))
            feeding.settle(engine, progress)
            self._folder.save(state)
            self._hold(state, self._folder.stamp())
        if damage:
            raise P2VError(f"{damage[0]}. The {reading.events:,} events before that are saved.")
        return Report(events=reading.events, rejected=reading.rejected)

    def infer(self, source: Input) -> Named:
        """Vectors for papers that the library has not seen. It changes nothing."""
        reading, engine = Reading(source), self._engine()
        papers = as_papers(e.event for e in reading if not isinstance(e.event, Rejection))
        reading.check()
        drafts = Drafts.of_papers(engine.library, papers)
        return Named(drafts.names, engine.infer(drafts))

    def vector(self, paper: str | int) -> Vectors:
        """The published vector of the paper with this id or alias."""
        engine = self._engine()
        vector: Vectors = engine.published(as_rows([row_of(engine, paper)]))[0]
        return vector

    def vectors(self, kind: Kind = "papers") -> Named:
        return vectors_of(self._engine(), kind)

    def similar(self, paper: str | int | ArrayLike, k: int = 10) -> list[Result]:
        """The papers nearest to the one with this id, or to a vector."""
        dimension = self._engine().settings.dimension
        if isinstance(paper, str | int):
            return self._similar.to_papers([str(paper)], k)[0]
        vector = np.asarray(paper, np.float32)
        if vector.shape != (dimension,):
            raise P2VError(f"Expected an id or {dimension} numbers, not shape {vector.shape}.")
        return self._similar.to_vectors(vector[None], k)[0]

    def similar_words(self, word: str, k: int = 10) -> list[Result]:
        """The stems nearest to a word's."""
        self._engine()
        return self._similar.to_word(word, k)

    def stats(self) -> dict[str, Any]:
        engine = self._engine()
        return engine.library.counts() | {
            "pairs_trained": engine.pairs_trained.total(),
            "pairs_owed": engine.schedule.owed,
            "model": engine.settings.model,
            "dimension": engine.settings.dimension,
            "space": engine.space,
            "provisional": engine.provisional,
        }

    def _engine(self) -> Engine:
        if (stamp := self._folder.stamp()) != self._stamp:
            self._hold(self._folder.load(self._settings), stamp)
        return self._state.engine

    def _hold(self, state: State, stamp: object) -> None:
        self._state, self._stamp, self._similar = state, stamp, Similar(state.engine)

    def _take_state(self, settings: Settings) -> State:
        """Forgets the stamp, so a failure before the save leads back to what is on disk."""
        stamp, self._stamp = self._stamp, None
        current = stamp == self._folder.stamp()
        return self._state if current else self._folder.load_or_start(settings)

    def _without_space(self) -> Settings:
        if not self._folder.exists():
            return self._settings
        return checked(self._settings.model_dump(exclude_unset=True, exclude={*SPACE}))
