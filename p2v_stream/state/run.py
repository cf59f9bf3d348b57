"""What one run of `p2v train` adds to a state folder. It appears whole or not at all."""

import logging
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Self

from p2v_stream.library.columns import Prepared, as_deltas, count_events
from p2v_stream.state.checkpoint import TRAINED, Trained
from p2v_stream.state.folder import State, StateFolder
from p2v_stream.state.journal import Batch
from p2v_stream.state.rejected import REJECTED, SetAside
from p2v_stream.state.room import NoRoom, lacks_room
from p2v_stream.storage.files import sync

log = logging.getLogger(__name__)


class Run:
    """Writes under other names, and renames once its checkpoint is on disk too.

    On a full disk it goes on counting, so that it can say how much room the whole run needs.
    As a context, it removes what it and earlier runs have left unfinished. With a `working` copy
    it writes there, so that another `Run` can commit what this one has read.
    """

    def __init__(self, folder: StateFolder, state: State, working: Path | None = None) -> None:
        self._folder, self._state = folder, state
        self._journal, self._rejected, self._trained = (
            working / f"run-{name}" if working else folder.path / f"{name}.partial"
            for name in ("journal", "rejected", "trained")
        )
        self.is_journaled = folder.exists()  # the checkpoint before can then stand in for its own
        self._size = 0
        self._failure: OSError | None = None
        self._has_rejected = bool(working) and self._rejected.exists()

    def __enter__(self) -> Self:
        self.__exit__()
        return self

    def __exit__(self, *_: object) -> None:
        for partial in (self._journal, self._rejected, self._trained):
            partial.unlink(missing_ok=True)

    def record(self, deltas: list[Prepared]) -> None:
        if failure := self._state.store.failure:  # the rest of the run would pile up in memory
            raise NoRoom(self._folder.path, failure, self._size + self._state.store.size)
        self._state.file_events += sum(map(count_events, deltas))
        if self.is_journaled:
            self._append(self._journal, Batch(deltas=[*as_deltas(deltas)]).as_line())

    def set_aside(self, record: SetAside) -> None:
        if not self._has_rejected and (earlier := self._folder.path / REJECTED).exists():
            with self._writing(earlier.stat().st_size):
                shutil.copyfile(earlier, self._rejected)
        self._has_rejected = True
        self._append(self._rejected, record.as_line())

    def check_room(self) -> None:
        if self._failure:
            needed = self._size + self._state.store.unsaved_bytes()
            raise NoRoom(self._folder.path, self._failure, needed)

    def sync(self) -> None:
        for partial in filter(Path.exists, (self._journal, self._rejected)):
            sync(partial)

    def keep_rejected(self) -> None:
        if self._has_rejected and not self._failure:
            self._rejected.replace(self._folder.path / REJECTED)

    def commit(self) -> None:
        """The journal comes before the checkpoint, which is therefore never the only copy."""
        folder, state = self._folder, self._state
        trained = Trained(events=state.file_events, papers=state.engine.library.ids.n_papers)
        self._trained.unlink(missing_ok=True)
        self._append(self._trained, trained.model_dump_json().encode())
        self.check_room()
        state.engine.publish()
        for _ in state.indexes.rebuild():
            state.store.spill()
        if self.is_journaled:
            state.journal = folder.next_number(state)
        journal = folder.journal(state.journal)

        def rename() -> None:
            if self._journal.exists():
                sync(self._journal)
                self._journal.rename(journal)
            self.keep_rejected()
            sync(folder.path)

        try:
            folder.save(state, rename)
        except NoRoom as error:
            raise NoRoom(folder.path, error.cause, error.needed + self._size) from None
        sync(self._trained)
        self._trained.replace(folder.path / TRAINED)
        folder.discard_working_copy()  # no later save may come to do it
        try:
            folder.purge(state)
        except NoRoom as error:
            log.warning("The run is saved, but deleted text stays until `p2v purge`. %s", error)

    def _append(self, path: Path, data: bytes) -> None:
        with self._writing(len(data)):
            if not self._failure:
                with path.open("ab") as file:
                    file.write(data)

    @contextmanager
    def _writing(self, size: int) -> Iterator[None]:
        self._size += size
        try:
            yield
        except OSError as error:
            if not lacks_room(error):
                raise
            self._failure = error
