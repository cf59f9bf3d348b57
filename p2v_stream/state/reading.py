"""Opens a state folder: its newest sound checkpoint, and the journals that follow that."""

import logging
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from p2v_stream.errors import Damaged, NotFinite, P2VError
from p2v_stream.indexes.stored import StoredIndexes
from p2v_stream.library.changes import Changes
from p2v_stream.model.model import Model
from p2v_stream.settings import SPACE, Settings
from p2v_stream.state import format_1, format_2
from p2v_stream.state.checkpoint import (
    FORMAT,
    TRAINED,
    Position,
    Trained,
    read_manifest,
    verify_files,
)
from p2v_stream.state.journal import read_journal
from p2v_stream.storage.cache import recall
from p2v_stream.storage.mapped_store import MappedStore

log = logging.getLogger(__name__)


@dataclass
class OpenLibrary:
    """A model with its stored indexes, and how far into its folder and its topic it has come."""

    model: Model
    position: Position = field(default_factory=Position)
    epoch: int = 0
    sound: int = 0  # the last checkpoint that is known to be whole
    newest: int = 0  # the newest in the folder when this was loaded or saved
    journal: int = 0
    journal_bytes: int = 0  # how far that journal has been applied
    home: str | None = None  # tells its folder from a copy, or another that has taken its path
    library: str = ""  # its identity, which a backup shares and a retrain keeps
    rebuild: str = ""  # the last working copy that it has adopted
    file_events: int = 0  # all that it has had from files
    deleted_in: int = 0  # the last journal that deletes text
    unread: list[str] = field(default_factory=list)  # why journals were not read to their ends
    deletions_seen: int = 0  # of those that the library has counted since it was loaded

    def __post_init__(self) -> None:
        self.indexes = StoredIndexes(self.model, self.model.store)
        self.library = self.library or self.model.space  # as format 1 has no other name

    def note_deletions(self) -> None:
        if (deletions := self.model.library.deletions) != self.deletions_seen:
            self.deleted_in, self.deletions_seen = self.journal, deletions


Opened = TypeVar("Opened", bound=OpenLibrary)


class ReadOnlyFolder:
    """`checkpoint-N`, the journals from `journal-N` on, and the `blocks` that checkpoints share.

    Any number of processes may read it, beside its one writer. They take no lock.
    """

    def __init__(self, path: Path) -> None:
        self.path, self.blocks = path, path / "blocks"
        self.cache = path / "cache"  # what readers derive; all of it is safe to delete

    def numbered(self, kind: str) -> dict[int, Path]:
        """The checkpoints or the journals, oldest first."""
        found = ((path.name.removeprefix(f"{kind}-"), path) for path in self.path.glob(f"{kind}-*"))
        return dict(sorted((int(number), path) for number, path in found if number.isdecimal()))

    def exists(self) -> bool:
        return bool(self.numbered("checkpoint"))

    @property
    def newest(self) -> int:
        """The last checkpoint's number, or 0."""
        return max(self.numbered("checkpoint"), default=0)

    @property
    def is_older(self) -> bool:
        """Whether it has yet to be saved in this release's format."""
        with suppress(FileNotFoundError, Damaged):
            return read_manifest(self.checkpoint(self.newest)).format < FORMAT
        return True

    def must_exist(self) -> None:
        if not self.exists():
            raise P2VError(f"{self.path} holds no library. `p2v train FILE --state DIR` makes one.")

    def has_outgrown(self, state: OpenLibrary) -> bool:
        """Whether loading again would give newer weights: those come only with a checkpoint."""
        return self.newest != state.newest or state.home != self.identity()

    def read(self, settings: Settings) -> OpenLibrary:
        """The saved library, under its own settings where these leave them unset."""
        state, loss = self._recover(lambda number: self.read_checkpoint(number, settings))
        if loss:
            log.warning("%s", loss)
        return state

    def read_checkpoint(self, number: int, settings: Settings) -> OpenLibrary:
        """Without the journals that follow it."""

        def build(settings: Settings, store: MappedStore) -> OpenLibrary:
            opened = OpenLibrary(Model(settings, store))
            store.stop_saving()
            return opened

        return self._open(number, settings, build)

    def replay(self, state: OpenLibrary) -> Iterator[Changes]:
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

    def checkpoint(self, number: int) -> Path:
        return self.path / f"checkpoint-{number:06}"

    def journal(self, number: int) -> Path:
        return self.path / f"journal-{number:06}"

    def identity(self) -> str | None:
        """The lock's file is made with the folder, and never written."""
        with suppress(FileNotFoundError):
            made = (self.path / "lock").stat()
            return f"{made.st_ino}-{made.st_mtime_ns}"
        return None

    def _recover(self, open_checkpoint: Callable[[int], Opened]) -> tuple[Opened, str | None]:
        """The newest sound checkpoint with its journals, and what is missing from that."""
        while True:
            self.must_exist()
            trained = recall(self.path, TRAINED, Trained)  # first, as a writer updates it last
            checkpoints, damage, home = self.numbered("checkpoint"), [], self.identity()
            for number in reversed(checkpoints):
                try:
                    state = open_checkpoint(number)
                except Damaged as error:
                    damage.append(str(error))
                    continue
                if damage:
                    log.warning("%s Replaying from %s.", damage[0], checkpoints[number].name)
                state.newest, state.home = max(checkpoints), home
                for changes in self.replay(state):
                    state.indexes.note(changes)
                state.indexes.catch_up()
                if number in self.numbered("checkpoint"):  # or its journals may have been pruned
                    return state, self._shortfall(state, trained)
                break
            if damage and self.numbered("checkpoint") == checkpoints:  # or a writer was at work
                raise P2VError(f"{' '.join(damage)} Restore a backup, or train into a new folder.")

    def _shortfall(self, state: OpenLibrary, trained: Trained | None) -> str | None:
        unread = f" {' '.join(state.unread)}" * bool(state.unread)
        if trained and trained.events > state.file_events:
            return (
                f"{self.path} has lost {trained.events - state.file_events:,} of the events that "
                f"were trained from files. It has {state.model.library.ids.n_papers:,} papers, "
                f"and had {trained.papers:,} after the last run.{unread}"
            )
        if unread and not trained and not state.position.topic_id:  # format 1 kept no totals
            return f"{self.path} has lost events that were trained from files.{unread}"
        return None

    def _open(
        self,
        number: int,
        settings: Settings,
        build: Callable[[Settings, MappedStore], Opened],
        is_writer: bool = False,
        verify: bool = False,
        blocks: Path | None = None,
    ) -> Opened:
        folder, blocks = self.checkpoint(number), blocks or self.blocks
        store = MappedStore(blocks, is_writer)
        try:
            manifest = read_manifest(folder)
            for name in settings.model_fields_set.intersection(SPACE):
                if getattr(settings, name) != manifest.settings[name]:
                    raise P2VError(
                        f"{self.path} was trained with {name} {manifest.settings[name]}, not "
                        f"{getattr(settings, name)}. `p2v train --batch` retrains it with that in "
                        "a new space, and so does `p2v rebuild --new-space`."
                    )
            settings = settings.over(manifest.settings)
            is_suspect = verify_files(manifest, folder, blocks, verify)
            if manifest.format == 1:
                format_1.migrate(folder, settings, store)
            else:
                store.open(manifest.contents, folder)
            if manifest.format < 3:
                format_2.migrate(settings, store)
            state = build(settings, store)
            if is_suspect:
                state.model.check()
        except FileNotFoundError as error:
            raise Damaged(Path(error.filename), "it is missing") from None
        except (ValueError, LookupError, NotFinite) as error:
            raise Damaged(folder, error) from None
        state.position, state.epoch = manifest.position, manifest.epoch
        state.rebuild = manifest.rebuild
        state.sound = state.newest = state.journal = number
        state.journal_bytes, state.library = (
            manifest.journal_start,
            manifest.library or state.library,
        )
        state.file_events, state.deleted_in = manifest.file_events, manifest.deleted_in
        return state


def _replay(state: OpenLibrary, journal: Path) -> Iterator[Changes]:
    with suppress(FileNotFoundError):  # it was pruned, so the folder has outgrown this state
        for batch, end in read_journal(journal, state.journal_bytes):
            if entry := batch.published:
                if entry.table == state.model.table.id:  # a rebuilt library has its own
                    state.model.table.replay(entry)
                state.journal_bytes = end
                continue
            if batch.start not in (None, state.position.next_offset):
                raise Damaged(journal, "it does not follow on from the one before")
            changes = state.model.apply(batch.deltas)
            state.position, state.journal_bytes = batch.position or state.position, end
            state.file_events += len(batch.deltas) * (batch.position is None)
            state.note_deletions()
            yield changes
        if state.journal < state.newest and state.journal_bytes < journal.stat().st_size:
            raise Damaged(journal, f"it is cut short, in the line at byte {state.journal_bytes}")
