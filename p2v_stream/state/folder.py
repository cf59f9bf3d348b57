"""A library on disk: `checkpoint-N`, and the journals from `journal-N` on."""

import fcntl
import logging
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from p2v_stream.errors import P2VError
from p2v_stream.library.library import Changes
from p2v_stream.model.engine import Engine
from p2v_stream.model.tables import NotFinite
from p2v_stream.settings import SPACE, Settings
from p2v_stream.state import stems
from p2v_stream.state.cache import recall
from p2v_stream.state.checkpoint import (
    TRAINED,
    Damaged,
    Manifest,
    Position,
    Trained,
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
    home: str | None = None  # tells its folder from a copy, or another that has taken its path
    library: str = ""  # its identity, which a backup shares and a retrain keeps
    file_events: int = 0  # all that it has had from files
    deleted_in: int = 0  # the last journal that deletes text
    unread: list[str] = field(default_factory=list)  # why journals were not read to their ends
    deletions_seen: int = 0  # of those that the library has counted since it was loaded

    def __post_init__(self) -> None:
        self.library = self.library or self.engine.space  # as format 1 has no other name

    def note_deletions(self) -> None:
        if (deletions := self.engine.library.deletions) != self.deletions_seen:
            self.deleted_in, self.deletions_seen = self.journal, deletions


class StateFolder:
    """Any number of processes may load it. Only the one that holds the lock may write."""

    def __init__(self, path: Path) -> None:
        self.path, self._texts_purged = path, 0
        self.cache = path / "cache"  # what readers derive; all of it is safe to delete
        self.purge_request = path / "purge-requested"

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

    def must_exist(self) -> None:
        if not self.exists():
            raise P2VError(f"{self.path} holds no library. `p2v train FILE --state DIR` makes one.")

    def has_outgrown(self, state: State) -> bool:
        """Whether loading again would give newer vectors: those come only with a checkpoint."""
        newest = max(self.numbered("checkpoint"), default=0)
        return newest != state.newest or state.home != self.identity()

    def load(self, settings: Settings) -> State:
        """The saved library, under its own settings where these leave them unset."""
        state, loss = self._recover(settings)
        if loss:
            log.warning("%s", loss)
        return state

    def load_to_write(self, settings: Settings, accept_loss: bool = False) -> State:
        """The saved library or a new one. A save must not replace what could still be mended."""
        trained = recall(self.path, TRAINED, Trained)
        if self.exists():
            state, loss = self._recover(settings)
        else:
            state = State(Engine(settings))
            loss = self._shortfall(state, trained)
        if loss and not accept_loss:
            raise P2VError(
                f"{loss} Nothing was changed. Restore a backup, or go on with --accept-loss and "
                "train those files again."
            )
        if loss:
            log.warning("%s Going on, as asked.", loss)
            state.file_events = max(state.file_events, trained.events if trained else 0)
        return state

    def replay(self, state: State) -> Iterator[Changes]:
        """Applies what the journals have gained, at a cost in proportion to that."""
        journals = self.numbered("journal") if state.home == self.identity() else {}
        for number, path in journals.items():
            if number > state.journal:
                state.journal, state.journal_bytes = number, 0
            if number == state.journal:
                try:
                    yield from _replay(state, path)
                except Damaged as error:
                    log.warning("%s It is read up to there.", error)
                    state.unread.append(str(error))
                    state.journal, state.journal_bytes = number + 1, 0

    def begin_save(
        self,
        state: State,
        journal: Journal | None = None,
        when_written: Callable[[], None] = lambda: None,
    ) -> Callable[[], Path]:
        """Takes a snapshot at once. The call that it returns writes it, on any thread, and
        training must wait for that. Then pass its result to `Library.shelve`.

        A save that failed is tried again with its `journal`, so that journals do not pile up.
        """
        state.note_deletions()
        number = state.journal if journal else self.next_number(state)
        state.journal, state.journal_bytes = number, journal.size if journal else 0
        state.home = self.identity()
        folder, files = self.path / f"checkpoint-{number:06}", state.engine.snapshot()
        library = state.engine.library
        text_marks, texts_lost = library.text_marks.values.copy(), library.texts_lost
        manifest = Manifest(
            settings=state.engine.settings.chosen(),
            position=state.position,
            epoch=state.epoch,
            library=state.library,
            file_events=state.file_events,
            deleted_in=state.deleted_in,
            journal_start=state.journal_bytes,
        )

        def write() -> Path:
            for abandoned in self.path.glob("checkpoint-*.partial"):
                shutil.rmtree(abandoned)
            write_checkpoint(folder, manifest, files, when_written)
            before, state.sound, state.newest = state.sound, number, number
            self._prune(before, number)
            stems.purge(self.cache, text_marks, must=texts_lost not in (0, self._texts_purged))
            self._texts_purged = texts_lost
            return folder

        return write

    def save(self, state: State, when_written: Callable[[], None] = lambda: None) -> None:
        state.engine.library.shelve(self.begin_save(state, None, when_written)())

    def holds_deleted_text(self, state: State) -> bool:
        """The older checkpoint and the journals may, until both checkpoints are newer."""
        state.note_deletions()
        return min(self.numbered("checkpoint"), default=1) <= state.deleted_in

    def purge(self, state: State) -> None:
        while self.holds_deleted_text(state):
            self.save(state)

    def journal(self, number: int) -> Path:
        return self.path / f"journal-{number:06}"

    def open_journal(self, state: State) -> Journal:
        """For what follows the save that was begun last."""
        return Journal(self.journal(state.journal))

    def next_number(self, state: State) -> int:
        return max(state.journal, *self.numbered("checkpoint"), *self.numbered("journal"), 0) + 1

    def identity(self) -> str | None:
        """The lock's file is made with the folder, and never written."""
        with suppress(FileNotFoundError):
            made = (self.path / "lock").stat()
            return f"{made.st_ino}-{made.st_mtime_ns}"
        return None

    def _recover(self, settings: Settings) -> tuple[State, str | None]:
        """The newest sound checkpoint with its journals, and what is missing from that."""
        while True:
            self.must_exist()
            trained = recall(self.path, TRAINED, Trained)  # first, as a writer updates it last
            checkpoints, damage, home = self.numbered("checkpoint"), [], self.identity()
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
                    return state, self._shortfall(state, trained)
                break
            if damage and self.numbered("checkpoint") == checkpoints:  # or a writer was at work
                raise P2VError(f"{' '.join(damage)} Restore a backup, or train into a new folder.")

    def _shortfall(self, state: State, trained: Trained | None) -> str | None:
        unread = f" {' '.join(state.unread)}" * bool(state.unread)
        if trained and trained.events > state.file_events:
            return (
                f"{self.path} has lost {trained.events - state.file_events:,} of the events that "
                f"were trained from files. It has {state.engine.library.ids.n_papers:,} papers, "
                f"and had {trained.papers:,} after the last run.{unread}"
            )
        if unread and not trained and not state.position.topic_id:  # format 1 kept no totals
            return f"{self.path} has lost events that were trained from files.{unread}"
        return None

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
        return State(
            engine,
            manifest.position,
            manifest.epoch,
            sound=number,
            newest=number,
            journal=number,
            journal_bytes=manifest.journal_start,
            library=manifest.library,
            file_events=manifest.file_events,
            deleted_in=manifest.deleted_in,
        )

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
            state.file_events += len(batch.deltas) * (batch.position is None)
            state.note_deletions()
            yield changes
        if state.journal < state.newest and state.journal_bytes < journal.stat().st_size:
            raise Damaged(journal, f"it is cut short, in the line at byte {state.journal_bytes}")
