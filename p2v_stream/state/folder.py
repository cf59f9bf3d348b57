"""The writer's side of a state folder: its lock, and the saving and pruning of checkpoints."""

import fcntl
import logging
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import cast

from p2v_stream.errors import P2VError
from p2v_stream.indexes.purge import begin_purge
from p2v_stream.library.changes import Changes
from p2v_stream.library.ids import Ids
from p2v_stream.model.engine import Engine
from p2v_stream.settings import Settings
from p2v_stream.state.checkpoint import TRAINED, Manifest, Trained, read_manifest
from p2v_stream.state.deleted_text import DeletedText
from p2v_stream.state.journal import Journal
from p2v_stream.state.reading import OpenLibrary, ReadOnlyFolder
from p2v_stream.state.rejected import RejectedFile
from p2v_stream.state.room import NoRoom, lacks_room
from p2v_stream.storage.cache import recall
from p2v_stream.storage.files import link, remove, sync
from p2v_stream.storage.mapped_store import MappedStore

ABANDONED_SECONDS = 24 * 3600  # after its last save, a working copy can no longer be resumed
CLASHES_SHOWN = 10  # of a batch

log = logging.getLogger(__name__)


class FolderInUse(P2VError):
    """Another process holds the lock."""


def _log_clashes(changes: Changes) -> None:
    for clash in changes.clashes[:CLASHES_SHOWN]:
        log.warning("%s", clash)
    if (others := len(changes.clashes) - CLASHES_SHOWN) > 0:
        log.warning("There are %d more such clashes of ids.", others)


@dataclass
class State(OpenLibrary):
    """A library that is open for training and saving."""

    @classmethod
    def of(cls, settings: Settings, store: MappedStore) -> "State":
        state = cls(Engine(settings, store))
        state.model.observers += [state.indexes.note, _log_clashes]
        return state

    @property
    def engine(self) -> Engine:
        return cast(Engine, self.model)

    @property
    def store(self) -> MappedStore:
        return cast(MappedStore, self.model.store)


class StateFolder(ReadOnlyFolder):
    """Only the process that holds the lock may write."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self.purge_request = path / "purge-requested"
        self.working_copy = path / "retraining"
        self.kept_journals = self.working_copy / "arrivals"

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
            self._remove_unsaved_blocks()  # of a writer that was killed
            try:
                yield
            finally:
                self._remove_unsaved_blocks()

    def load(self, settings: Settings) -> State:
        """The saved library with its engine, whatever it has lost."""
        self.must_exist()
        return self.load_to_write(settings, accept_loss=True)

    def load_to_write(
        self, settings: Settings, accept_loss: bool = False, verify: bool = False
    ) -> State:
        """The saved library or a new one. A save must not replace what could still be mended.

        With `verify` every file is read, and otherwise only those that have been touched.
        """
        trained = recall(self.path, TRAINED, Trained)
        if self.exists():
            state, loss = self._recover(
                lambda number: self._open(number, settings, State.of, True, verify)
            )
        else:
            state = State.of(settings, MappedStore(self.blocks, is_writer=True))
            loss = self._shortfall(state, trained)
        if loss and not accept_loss:
            raise P2VError(
                f"{loss} Nothing was changed. Restore a backup, or go on with --accept-loss and "
                "train those files again."
            )
        if loss:
            log.warning("%s Going on, as asked.", loss)
            state.file_events = max(state.file_events, trained.events if trained else 0)
        if self.is_older:  # its list may have cut lines, and versions of deleted papers
            RejectedFile(self.path).remove(DeletedText(state.engine.library.ids).is_in)
        return state

    def number_next_save(self, state: State, journal: Journal | None = None) -> int:
        """Later batches belong to the journal of that number.

        A save that failed is tried again with its `journal`, so that journals do not pile up.
        """
        state.note_deletions()
        number = state.journal if journal else self.next_number(state)
        state.journal, state.journal_bytes = number, journal.size if journal else 0
        return number

    def begin_save(
        self,
        state: State,
        number: int,
        when_written: Callable[[], None] = lambda: None,
        is_waited_for: bool = False,
    ) -> Callable[[], None]:
        """Copies the changed pages. The call that it returns writes them and makes a checkpoint,
        on any thread. It calls `when_written` just before, when no more room is needed.
        """
        state.home = self.identity()
        library, partial = state.engine.library, self.checkpoint(number).with_suffix(".partial")
        purge_indexes = begin_purge(library, self.cache)
        manifest = Manifest(
            settings=state.engine.settings.chosen(),
            position=state.position,
            epoch=state.epoch,
            library=state.library,
            rebuild=state.rebuild,
            file_events=state.file_events,
            deleted_in=state.deleted_in,
            journal_start=state.journal_bytes,
        )
        openings = [*library.deleted_openings]
        library.sentences.flush()
        state.indexes.catch_up()
        with self._undoing_failure(state, partial):
            write = state.store.begin_save(state.deleted_in >= state.sound, is_waited_for)

        def finish() -> None:
            with self._undoing_failure(state, partial):
                partial.mkdir(exist_ok=True)
                self.blocks.mkdir(exist_ok=True)
                manifest.contents = write()
                manifest.write(partial)
                sync(partial)
                when_written()
                partial.rename(self.checkpoint(number))
            sync(self.path)
            before, state.sound, state.newest = state.sound, number, number
            if not before or state.deleted_in >= min(self.numbered("checkpoint")):
                with self._undoing_failure(state, partial):
                    self._purge_rejected(manifest, openings, library.deleted_openings)
            self._prune(before, number)
            for kind in ("checkpoint", "journal", "rejected"):  # a killed run leaves them too
                for unwanted in self.path.glob(f"{kind}*.partial"):
                    remove(unwanted)
            self.discard_working_copy(0 if state.deleted_in >= before else ABANDONED_SECONDS)
            self._remove_unsaved_blocks(state.store)
            purge_indexes()

        return finish

    def save(self, state: State, when_written: Callable[[], None] = lambda: None) -> None:
        self.begin_save(state, self.number_next_save(state), when_written, is_waited_for=True)()

    def holds_deleted_text(self, state: State) -> bool:
        """The older checkpoint and the journals may, until both checkpoints are newer."""
        state.note_deletions()
        return min(self.numbered("checkpoint"), default=1) <= state.deleted_in

    def purge(self, state: State) -> None:
        while self.holds_deleted_text(state):
            self.save(state)

    def open_journal(self, state: State) -> Journal:
        """For what follows the save that was numbered last."""
        return Journal(self.journal(state.journal))

    def next_number(self, state: State) -> int:
        return max(state.journal, *self.numbered("checkpoint"), *self.numbered("journal"), 0) + 1

    def keep_for_working_copy(self, journal: Path) -> None:
        """If there is one, it needs the journal to catch up. It notices if one is missing."""
        with suppress(OSError):
            link(journal, self.kept_journals)

    def discard_working_copy(self, idle_seconds: float = 0) -> bool:
        """Unless it is in use, or was until lately. Returns whether there is none now."""
        try:
            if max(time.time() - self.working_copy.stat().st_mtime, 0) < idle_seconds:
                return False
            with StateFolder(self.working_copy).lock():
                remove(self.working_copy)
        except (OSError, FolderInUse):
            return not self.working_copy.exists()
        self.remove_empty_working_copy()
        return True

    def remove_empty_working_copy(self) -> None:
        """On NFS its folder outlasts its files, until its lock has been closed."""
        with suppress(OSError):
            self.working_copy.rmdir()

    @contextmanager
    def _undoing_failure(self, state: State, partial: Path) -> Iterator[None]:
        """A full disk gets its room back."""
        try:
            yield
        except BaseException as error:
            with suppress(OSError):
                remove(partial)
            self._remove_unsaved_blocks(state.store)
            if isinstance(error, OSError) and lacks_room(error):
                raise NoRoom(self.path, error, state.store.unsaved_bytes()) from None
            raise

    def _purge_rejected(self, manifest: Manifest, openings: list[str], noted: deque[str]) -> None:
        """By the ids as they were saved, since the library's own may be changing."""
        if (rejected := RejectedFile(self.path)).path.exists():
            (saved := MappedStore(self.blocks, is_writer=False)).open(manifest.contents, self.path)
            rejected.remove(DeletedText(Ids(saved), openings).is_in)
            saved.stop_saving()
        for _ in openings:
            noted.popleft()

    def _remove_unsaved_blocks(self, in_use: MappedStore | None = None) -> None:
        """While a manifest cannot be read, none goes: it may yet be mended."""
        with suppress(P2VError, OSError):
            manifests = map(read_manifest, self.numbered("checkpoint").values())
            saved = {file.name for manifest in manifests for file in manifest.contents.blocks()}
            for path in in_use.unused_files() if in_use else [*self.blocks.glob("*")]:
                if path.name not in saved:
                    remove(path)

    def _prune(self, before: int, latest: int) -> None:
        """Keeps two checkpoints, and the journals that lead on from the older."""
        for number, folder in self.numbered("checkpoint").items():
            if number not in (before, latest):
                folder.rename(folder.with_suffix(".partial"))
        for number, journal in self.numbered("journal").items():
            if number < (before or latest):
                self.keep_for_working_copy(journal)
                journal.unlink()
