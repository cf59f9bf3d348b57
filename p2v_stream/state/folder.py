"""A library on disk: `checkpoint-N`, and the journals from `journal-N` on."""

import fcntl
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from p2v_stream.errors import P2VError
from p2v_stream.library.library import Changes
from p2v_stream.model.engine import Engine
from p2v_stream.settings import SPACE, Settings
from p2v_stream.state.checkpoint import Manifest, Position, read_manifest, write_checkpoint
from p2v_stream.state.journal import Journal, read_journal

CHECKPOINTS_KEPT = 2


class FolderInUse(P2VError):
    """Another process holds the lock."""


@dataclass
class State:
    engine: Engine
    position: Position = field(default_factory=Position)
    epoch: int = 0
    checkpoint: int = 0  # the newest in the folder when this was loaded or saved
    journal: int = 0
    journal_bytes: int = 0  # how far that journal has been applied


class StateFolder:
    """Any number of processes may load it. Only the one that holds the lock may write."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.cache = path / "cache"

    @contextmanager
    def lock(self) -> Iterator[None]:
        if self.path.is_file():
            raise P2VError(f"{self.path} is a file, but a library's state is a folder.")
        self.path.mkdir(parents=True, exist_ok=True)
        with (self.path / "lock").open("a") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise FolderInUse(f"Another process is writing {self.path}.") from None
            yield

    def exists(self) -> bool:
        return bool(self._numbered("checkpoint"))

    def has_outgrown(self, state: State) -> bool:
        """Whether loading again would give newer vectors: those come only with a checkpoint."""
        return max(self._numbered("checkpoint"), default=0) != state.checkpoint

    def replay(self, state: State) -> Iterator[Changes]:
        """Applies what the journals have gained, at a cost in proportion to that."""
        for number, path in sorted(self._numbered("journal").items()):
            if number >= state.journal:
                start = state.journal_bytes if number == state.journal else 0
                with suppress(FileNotFoundError):  # pruned, so the state is outgrown
                    for batch, end in read_journal(path, start):
                        changes = state.engine.apply(batch.deltas)
                        state.position = batch.position
                        state.journal, state.journal_bytes = number, end
                        yield changes

    def load(self, settings: Settings) -> State:
        """The saved library, under its own settings where these leave them unset."""
        while checkpoints := self._numbered("checkpoint"):
            number = max(checkpoints)
            try:
                return self._load(number, settings)
            except FileNotFoundError:
                if max(self._numbered("checkpoint"), default=number) == number:
                    raise  # and otherwise a writer has replaced it meanwhile
        raise P2VError(f"{self.path} holds no library. `p2v train FILE --state DIR` makes one.")

    def load_or_start(self, settings: Settings) -> State:
        return self.load(settings) if self.exists() else State(Engine(settings))

    def begin_save(self, state: State) -> Callable[[], Path]:
        """Takes a snapshot at once. The call that it returns writes it, on any thread, and
        training must wait for that. Then pass its result to `Library.shelve`.
        """
        number = max([0, *self._numbered("checkpoint"), *self._numbered("journal")]) + 1
        state.checkpoint, state.journal, state.journal_bytes = number, number, 0
        folder, files = self.path / f"checkpoint-{number:06}", state.engine.snapshot()
        manifest = Manifest(
            settings=state.engine.settings.chosen(), position=state.position, epoch=state.epoch
        )

        def write() -> Path:
            for abandoned in self.path.glob("checkpoint-*.partial"):
                shutil.rmtree(abandoned)
            write_checkpoint(folder, manifest, files)
            self._prune()
            return folder

        return write

    def save(self, state: State) -> None:
        state.engine.library.shelve(self.begin_save(state)())

    def open_journal(self, state: State) -> Journal:
        """For what follows the save that was begun last."""
        return Journal(self.path / f"journal-{state.journal:06}")

    def _load(self, number: int, settings: Settings) -> State:
        folder = self.path / f"checkpoint-{number:06}"
        manifest = read_manifest(folder)
        for name in settings.model_fields_set.intersection(SPACE):
            if getattr(settings, name) != manifest.settings[name]:
                raise P2VError(
                    f"{self.path} was trained with {name} {manifest.settings[name]}, not "
                    f"{getattr(settings, name)}. `p2v train --batch` retrains it with the new one."
                )
        engine = Engine(settings.over(manifest.settings), folder)
        state = State(engine, manifest.position, manifest.epoch, number, number)
        for _ in self.replay(state):
            pass
        return state

    def _numbered(self, kind: str) -> dict[int, Path]:
        found = ((path.name.removeprefix(f"{kind}-"), path) for path in self.path.glob(f"{kind}-*"))
        return {int(number): path for number, path in found if number.isdecimal()}

    def _prune(self) -> None:
        checkpoints = self._numbered("checkpoint")
        oldest_kept = sorted(checkpoints)[-CHECKPOINTS_KEPT:][0]
        for number, folder in checkpoints.items():
            if number < oldest_kept:
                shutil.rmtree(folder.rename(folder.with_suffix(".partial")))
        for number, journal in self._numbered("journal").items():
            if number < oldest_kept:
                journal.unlink()
