"""The key under which each paper is cited. A manuscript holds it, so it outlasts a change of id."""

import re
import zlib
from typing import Any

from p2v_stream.library.ids import Ids
from p2v_stream.storage._strings import IdMap, Strings
from p2v_stream.storage.store import Store

# A database's number for the record, a DOI, a web address, or DBLP's path.
_OF_A_DATABASE = re.compile(r"\d{5}|/|^\d+$")


def is_personal(key: str) -> bool:
    """
    >>> [is_personal(key) for key in ("elm2020", "WOS:000719584000015", "10.1145/12.34", "")]
    [True, False, False, False]
    """
    return bool(key) and not _OF_A_DATABASE.search(key)


class CitationKeys:
    """A paper that came with no key is cited by the id that it had then. Most take no room."""

    def __init__(self, store: Store, ids: Ids) -> None:
        self._ids = ids
        self._keys = Strings(store, "citation-keys", is_text=True)
        self._taken = IdMap(store, "taken-keys", is_text=True)  # in lower case, as BibTeX compares

    def __getitem__(self, row: int) -> str:
        return self._stored(row) or self._ids.names[row]

    def __setitem__(self, row: int, key: str) -> None:
        """With "", it is the paper's id again. A key that another paper has gets an ending."""
        if (former := self._stored(row)) and (at := self._taken.find(former.lower())) is not None:
            self._taken.release(at)
        if key and key.lower() in self._taken:
            key = f"{key}-{zlib.crc32(self._ids.names[row].encode()) >> 12:05x}"
        if key and key.lower() not in self._taken:
            self._taken.add(key.lower())
            self._taken.take_reused()
        if key or former:
            self._keys.grow(row + 1)
            self._keys[row] = key

    def write(self, row: int, former: dict[str, Any], record: dict[str, Any]) -> None:
        """A database's key does not displace the id by which a paper may already be cited."""
        old, new = former.get("citation_key", ""), record.get("citation_key", "")
        if not record or (new != old and (old or not former or is_personal(new))):
            self[row] = new

    def check(self) -> None:
        self._keys.check()
        self._taken.check()

    def _stored(self, row: int) -> str:
        return self._keys[row] if row < len(self._keys) else ""
