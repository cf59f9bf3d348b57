"""A library on disk: `checkpoint-N`, and the journals from `journal-N` on."""

import fcntl
import logging
import shutil
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from p2v_stream.errors import P2VError
from p2v_stream.library.library import Changes
from p2v_stream.model.engine import Engine
from p2v_stream.model.tables import NotFinite
from p2v_stream.settings import SPACE, Settings
from p2v_stream.state import stems
from p2v_stream.state.checkpoint import (
    Damaged,
    Manifest,
    Position,
    read_manifest,
    write_checkpoint,
)
from p2v_stream.state.journal import Journal, read_journal

log = logging.getLogger(__name__)


class FolderInUse(P2VError):
    """Another process holds the lock."""


@dataclass
class State:
    engine: Engine
    position: Position = field(default_factory=Position)
    epoch: int = 0
    sound: int = 0  # the last checkpoint that is known to be whole
    newest: int = 0  # the newest in the folder when this was loaded or saved
    journal: int = 0
    journal_bytes: int = 0  # how far that journal has been applied
    home: object = None  # tells its folder from another that has taken the same path


class StateFolder:
    """Any number of processes may load it. Only the one that holds the lock may write."""

    def __init__(self, path: Path) -> None:
        self.path, self._texts_purged = path, 0
        self.cache = path / "cache"  # what readers derive; all of it is safe to delete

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

    def numbered(self, kind: str) -> dict[int, Path]:
        """The checkpoints or the journals, oldest first."""
        found = ((path.name.removeprefix(f"{kind}-"), path) for path in self.path.glob(f"{kind}-*"))
        return dict(sorted((int(number), path) for number, path in found if number.isdecimal()))

    def exists(self) -> bool:
        return bool(self.numbered("checkpoint"))

    def has_outgrown(self, state: State) -> bool:
        """Whether loading again would give newer vectors: those come only with a checkpoint."""
        newest = max(self.numbered("checkpoint"), default=0)
        return newest != state.newest or state.home != self._identity()

    def load(self, settings: Settings) -> State:
        """The saved library, under its own settings where these leave them unset."""
        while checkpoints := self.numbered("checkpoint"):
            damage, home = [], self._identity()
            for number in reversed(checkpoints):
                try:
                    state = self._load(number, settings)
                except Damaged as error:
                    damage.append(str(error))
                    continue
                if damage:
                    log.warning("%s Replaying from %s.", damage[0], checkpoints[number].name)
                state.newest, state.home = max(checkpoints), home
                for _ in self.replay(state):
                    pass
                if number in self.numbered("checkpoint"):  # or its journals may have been pruned
                    return state
                break
            if self.numbered("checkpoint") == checkpoints:  # and otherwise a writer was at work
                raise P2VError(f"{' '.join(damage)} Restore a backup, or train into a new folder.")
        raise P2VError(f"{self.path} holds no library. `p2v train FILE --state DIR` makes one.")

    def load_or_start(self, settings: Settings) -> State:
        return self.load(settings) if self.exists() else State(Engine(settings))

    def replay(self, state: State) -> Iterator[Changes]:
        """Applies what the journals have gained, at a cost in proportion to that."""
        journals = self.numbered("journal") if state.home == self._identity() else {}
        for number, path in journals.items():
            if number > state.journal:
                state.journal, state.journal_bytes = number, 0
            if number == state.journal:
                try:
                    yield from _replay(state, path)
                except Damaged as error:
                    log.warning(
                        "%s The trainer reads the rest from Kafka; train files again.", error
                    )
                    state.journal, state.journal_bytes = number + 1, 0

    def begin_save(self, state: State) -> Callable[[], Path]:
        """Takes a snapshot at once. The call that it returns writes it, on any thread, and
        training must wait for that. Then pass its result to `Library.shelve`.
        """
        state.journal, state.journal_bytes = (number := self._next_number(state)), 0
        state.home = self._identity()
        folder, files = self.path / f"checkpoint-{number:06}", state.engine.snapshot()
        library = state.engine.library
        text_marks, texts_lost = library.text_marks.values.copy(), library.texts_lost
        manifest = Manifest(
            settings=state.engine.settings.chosen(), position=state.position, epoch=state.epoch
        )

        def write() -> Path:
            for abandoned in self.path.glob("checkpoint-*.partial"):
                shutil.rmtree(abandoned)
            write_checkpoint(folder, manifest, files)
            before, state.sound, state.newest = state.sound, number, number
            self._prune(before, number)
            stems.purge(self.cache, text_marks, must=texts_lost not in (0, self._texts_purged))
            self._texts_purged = texts_lost
            return folder

        return write

    def save(self, state: State) -> None:
        state.engine.library.shelve(self.begin_save(state)())

    def open_journal(self, state: State) -> Journal:
        """For what follows the save that was begun last."""
        return Journal(self.path / f"journal-{state.journal:06}")

    @contextmanager
    def whole_journal(self, state: State) -> Iterator[Journal]:
        """One that appears only if its writer ends well, so a run counts whole or not at all."""
        partial = self.path / "journal.partial"
        partial.unlink(missing_ok=True)
        state.journal = number = self._next_number(state)
        try:
            with closing(Journal(partial)) as journal:
                yield journal
            partial.rename(self.path / f"journal-{number:06}")
        finally:
            partial.unlink(missing_ok=True)

    def _identity(self) -> object:
        """The lock's file is made with the library, and never written."""
        with suppress(FileNotFoundError):
            made = (self.path / "lock").stat()
            return made.st_ino, made.st_mtime_ns
        return None

    def _next_number(self, state: State) -> int:
        return max(state.journal, *self.numbered("checkpoint"), *self.numbered("journal"), 0) + 1

    def _load(self, number: int, settings: Settings) -> State:
        folder = self.path / f"checkpoint-{number:06}"
        try:
            manifest = read_manifest(folder)
            for name in settings.model_fields_set.intersection(SPACE):
                if getattr(settings, name) != manifest.settings[name]:
                    raise P2VError(
                        f"{self.path} was trained with {name} {manifest.settings[name]}, not "
                        f"{getattr(settings, name)}. `p2v train --batch` retrains it with that."
                    )
            engine = Engine(settings.over(manifest.settings), folder)
        except FileNotFoundError as error:
            raise Damaged(Path(error.filename), "it is missing") from None
        except (ValueError, LookupError, NotFinite) as error:
            raise Damaged(folder, error) from None
        return State(engine, manifest.position, manifest.epoch, number, number, number)

    def _prune(self, before: int, latest: int) -> None:
        """Keeps two checkpoints, and the journals that lead on from the older."""
        for number, folder in self.numbered("checkpoint").items():
            if number not in (before, latest):
                shutil.rmtree(folder.rename(folder.with_suffix(".partial")))
        for number, journal in self.numbered("journal").items():
            if number < (before or latest):
                journal.unlink()


def _replay(state: State, journal: Path) -> Iterator[Changes]:
    with suppress(FileNotFoundError):  # it was pruned, so the folder has outgrown this state
        for batch, end in read_journal(journal, state.journal_bytes):
            if batch.start not in (None, state.position.next_offset):
                raise Damaged(journal, "it does not follow on from the one before")
            changes = state.engine.apply(batch.deltas)
            state.position, state.journal_bytes = batch.position or state.position, end
            yield changes
