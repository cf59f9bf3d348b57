"""A copy of a library that is trained afresh, while the library itself stays as it is."""

import logging
import uuid
from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, NoReturn

from pydantic import BaseModel, Field

from p2v_stream.errors import Damaged, P2VError
from p2v_stream.model.model import Model
from p2v_stream.settings import Settings
from p2v_stream.state.backup import copy_newest
from p2v_stream.state.checkpoint import Manifest, read_manifest
from p2v_stream.state.folder import FolderInUse, State, StateFolder
from p2v_stream.state.reading import ReadOnlyFolder
from p2v_stream.storage.files import remove, share, sync

JOB = "retraining"  # its name among the copy's facts

log = logging.getLogger(__name__)


class Job(BaseModel):
    """What the copy is for, and how far it has come. It is saved with each checkpoint."""

    key: str  # a command with the same key resumes it
    id: str = Field(default_factory=lambda: uuid.uuid4().hex)
    space: str  # the library's, when it was copied
    journal: int  # how far the library's journals have been applied
    journal_bytes: int
    texts_linked: bool = False
    is_trained: bool = False  # on what the library held when it was copied
    report: dict[str, Any] = {}  # what the command will say at its end


class WorkingCopy(StateFolder):
    """A state folder within the library's own. It shares their blocks, by hard links.

    Its checkpoints are what a cluster's workers read, and what a job resumes from. Only the
    process that holds its lock may write it, and only the library's writer may adopt it.
    """

    def __init__(self, library: StateFolder) -> None:
        super().__init__(library.working_copy)
        self._library, self._arrivals = library, ReadOnlyFolder(library.kept_journals)
        self._offer, self._refusal = self.path / "offer", self.path / "refusal"
        self._deleted_openings: deque[str] = deque()

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """Holds its lock. It is removed at the end, unless a failure has left work to resume."""
        with ExitStack() as stack:
            stack.callback(self._library.remove_empty_working_copy)
            try:
                stack.enter_context(self.lock())
            except FolderInUse:
                raise P2VError(f"{self._library.path} is being retrained already.") from None
            try:
                yield
            except BaseException:
                if not self._saved_job():
                    remove(self.path)
                raise
            remove(self.path)

    def resume(self, key: str, settings: Settings) -> tuple[State, Job] | None:
        """Its last checkpoint, if that is of a job with this key that the library has not taken."""
        if (job := self._saved_job()) and job.key == key and not self.is_taken(job):
            with suppress(Damaged):
                state = self._open(self.newest, settings, State.of, is_writer=True)
                state.store.facts(JOB, job.model_dump)
                log.info("Resuming from %s", self.checkpoint(self.newest))
                return state, job
        return None

    def fork(self, key: str, settings: Settings, accept_loss: bool = False) -> tuple[State, Job]:
        """Replaces what it holds by the library as it is now."""
        for entry in {*self.path.iterdir()} - {self.path / "lock"}:
            # A folder that NFS keeps must not keep its name.
            remove(entry.rename(self.path / uuid.uuid4().hex) if entry.is_dir() else entry)
        self._arrivals.path.mkdir()  # first: from now on no journal is lost
        if self._library.exists():
            copy_newest(self._library, self, copy_block=share)
            settings = settings.without_space()
        state = self.load_to_write(settings, accept_loss)
        state.model.table.branch()
        cursor = {"journal": state.journal, "journal_bytes": state.journal_bytes}
        job = Job(key=key, space=state.model.space, **cursor)
        state.store.facts(JOB, job.model_dump)
        state.unread.clear()
        return state, job

    def catch_up(self, state: State, job: Job) -> int:
        """Applies what the library's journals have gained, and returns how many batches that is."""
        for journal in self._library.numbered("journal").values():
            self._library.keep_for_working_copy(journal)
        own = state.home, state.newest, state.journal, state.journal_bytes
        state.home, state.newest = None, 0
        state.journal, state.journal_bytes = job.journal, job.journal_bytes
        n_batches = sum(1 for _ in self._arrivals.replay(state))
        job.journal, job.journal_bytes = state.journal, state.journal_bytes
        state.home, state.newest, state.journal, state.journal_bytes = own
        if state.unread:
            self._give_up(f"The rebuild cannot catch up with the library. {state.unread[0]}")
        return n_batches

    def original(self, job: Job) -> Model:
        """A private copy of the library as it is now."""
        model = self._library.read(Settings(threads=1)).model
        self._check_space(model.space, job)
        return model

    def is_taken(self, job: Job) -> bool:
        with suppress(FileNotFoundError, Damaged):  # it was pruned just now, or there is none
            return read_manifest(self._library.checkpoint(self._library.newest)).rebuild == job.id
        return False

    def adopt(self, current: State, settings: Settings, catch_up: bool = True) -> State:
        """Its last checkpoint as the library's own state, to be saved in place of `current`.

        Until that save, nothing of the library has changed.
        """
        library, contents = self._library, read_manifest(self.checkpoint(self.newest)).contents
        job = Job(**contents.facts[JOB])
        library.blocks.mkdir(exist_ok=True)
        for block in contents.blocks():
            share(self.blocks / block.name, library.blocks)
        state = self._open(self.newest, settings, State.of, True, blocks=library.blocks)
        state.store.drop(JOB)
        if catch_up:
            self._check_space(current.model.space, job)
            self.catch_up(state, job)
            if (state.position, state.file_events) != (current.position, current.file_events):
                self._give_up("The rebuild lacks some of the library's events.")
        state.model.table.reissue(after=current.model.table.version)
        if state.deleted_in:  # which blocks still hold that text is not known
            state.deleted_in = max(current.journal, 1)
        for openings in (current.model.library.deleted_openings, self._deleted_openings):
            state.model.library.deleted_openings += openings
        state.home, state.epoch, state.rebuild = current.home, current.epoch, job.id
        state.sound, state.newest = current.sound, current.newest
        state.journal, state.journal_bytes = current.journal, current.journal_bytes
        return state

    def offer(self, job: Job) -> None:
        """Asks the library's trainer to adopt it. It must not be saved again after this."""
        (partial := self._offer.with_suffix(".partial")).write_text(job.id)
        sync(partial)
        partial.replace(self._offer)

    def offered(self) -> str | None:
        """The id of the job that is on offer."""
        return _text_of(self._offer)

    def refuse(self, reason: str) -> None:
        """Ends its job for good. On a full disk it only withdraws the offer."""
        with suppress(OSError):
            (partial := self._refusal.with_suffix(".partial")).write_text(reason)
            partial.replace(self._refusal)
        self.withdraw()

    def withdraw(self) -> None:
        self._offer.unlink(missing_ok=True)

    def refusal(self) -> str | None:
        return _text_of(self._refusal)

    def _purge_rejected(self, manifest: Manifest, openings: list[str], noted: deque[str]) -> None:
        """The list that counts is the library's, which is purged after the adoption."""
        self._deleted_openings = noted

    def _check_space(self, space: str, job: Job) -> None:
        if space != job.space:
            self._give_up("The library has been retrained since the rebuild began.")

    def _give_up(self, reason: str) -> NoReturn:
        self.refuse(reason)
        raise P2VError(reason)

    def _saved_job(self) -> Job | None:
        """None if it has not been saved yet, or cannot go on."""
        with suppress(P2VError, OSError, LookupError):
            facts = read_manifest(self.checkpoint(self.newest)).contents.facts
            return None if self._refusal.exists() else Job(**facts[JOB])
        return None


def _text_of(path: Path) -> str | None:
    with suppress(FileNotFoundError):
        return path.read_text()
    return None
