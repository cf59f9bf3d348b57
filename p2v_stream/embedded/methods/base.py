"""What all methods that ask the library share."""

from contextlib import AbstractContextManager

from p2v_stream.snapshot.reader import Reader
from p2v_stream.snapshot.snapshot import Snapshot

Id = str | int


class Methods:
    _reader: Reader

    def _snapshot(self) -> AbstractContextManager[Snapshot]:
        return self._reader.snapshot()
