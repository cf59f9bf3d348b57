"""A consistent copy of a state folder, which may be in use."""

from collections.abc import Callable
from pathlib import Path

from p2v_stream.errors import Damaged, P2VError
from p2v_stream.state.alerts import AlertFile
from p2v_stream.state.checkpoint import TRAINED, read_manifest, verify_files
from p2v_stream.state.folder import StateFolder
from p2v_stream.state.interests import InterestFile
from p2v_stream.state.rejected import REJECTED
from p2v_stream.storage.files import copy, remove, sync

CopyFile = Callable[[Path, Path], None]  # into a folder


def copy_library(source: StateFolder, target: StateFolder) -> None:
    """The newest sound checkpoint, its journals and the interests. It is checked first."""
    if not source.exists():
        raise P2VError(f"{source.path} holds no library.")
    with target.lock():
        if target.exists():
            raise P2VError(f"{target.path} already holds a library. Move it away first.")
        for kind in (AlertFile, InterestFile):  # first, so that neither is ahead of the library
            kind(source.path).copy_to(target.path)
        copy_newest(source, target, copy)


def copy_newest(source: StateFolder, target: StateFolder, copy_block: CopyFile) -> None:
    """The caller holds the target's lock."""
    while True:
        checkpoints, problem = source.numbered("checkpoint"), ""
        for number in reversed(checkpoints):
            try:
                return _copy(source, number, target, copy_block)
            except (Damaged, FileNotFoundError) as error:
                problem = problem or str(error)
        if source.numbered("checkpoint") == checkpoints:  # and otherwise a writer was at work
            raise P2VError(f"{source.path} has no sound checkpoint. {problem}")


def _copy(source: StateFolder, number: int, target: StateFolder, copy_block: CopyFile) -> None:
    checkpoint = source.checkpoint(number)
    partial = target.path / f"{checkpoint.name}.partial"
    remove(partial)
    for stale in [*target.numbered("journal").values(), *target.path.glob(TRAINED)]:
        stale.unlink()
    try:
        partial.mkdir(exist_ok=True)
        for totals in source.path.glob(TRAINED):  # before the journals, which must not lag them
            copy(totals, target.path)
        for file in checkpoint.iterdir():
            copy(file, partial)
        manifest = read_manifest(partial)
        target.blocks.mkdir(exist_ok=True)
        for block in manifest.contents.blocks():
            if not (target.blocks / block.name).exists():  # an earlier try may have it
                copy_block(source.blocks / block.name, target.blocks)
        verify_files(manifest, partial, target.blocks, always=True)
        sync(target.blocks)
        journals = [path for n, path in source.numbered("journal").items() if n >= number]
        for file in [*journals, *source.path.glob(REJECTED)]:
            copy(file, target.path)
        checkpoint.stat()  # journals are pruned only after their checkpoint
        sync(partial)
        partial.rename(target.path / checkpoint.name)
        sync(target.path)
    finally:
        remove(partial)
