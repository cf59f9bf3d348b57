"""The ids under which each link was stated, so that it can follow them when a paper is split."""

from collections.abc import Iterator
from typing import NamedTuple

from p2v_stream.library.catalogue import KeyedCatalogue
from p2v_stream.library.ids import Ids
from p2v_stream.library.sentences import Sentences
from p2v_stream.storage._strings import Strings
from p2v_stream.storage.store import Store


class Statement(NamedTuple):
    citing: str
    cited: str
    sentences: list[str]


class Statements:
    """Most links were stated only under the usual ids of their rows, and take no room.

    A row's usual id is its own or, once it has traded that, the one that it had first.
    """

    def __init__(self, store: Store, ids: Ids, sentences: Sentences) -> None:
        self._ids, self._sentences = ids, sentences
        self._by_link = KeyedCatalogue(store, "statements")  # sentences, by citing and cited id
        self._first_ids = Strings(store, "first-ids")

    def usual_id(self, row: int) -> str:
        return (row < len(self._first_ids) and self._first_ids[row]) or self._ids.names[row]

    def usual_ids(self, rows: list[int]) -> list[str]:
        if len(self._first_ids):
            return list(map(self.usual_id, rows))
        return self._ids.names.keys_of(rows)

    def set_usual_id(self, row: int, name: str) -> None:
        """With "", it is the row's own id again."""
        if name or row < len(self._first_ids):
            self._first_ids.grow(row + 1)
            self._first_ids[row] = name

    def has(self, citing: int, cited: int) -> bool:
        return f"{citing} {cited}" in self._by_link

    def of(self, citing: int, cited: int, is_stated: bool = True) -> list[Statement]:
        """`is_stated` says whether the graph has the link, other than from a written reference."""
        if noted := self._by_link[f"{citing} {cited}"]:
            return list(_listed(noted))
        if not is_stated or citing == cited:
            return []
        said = self._sentences.of(citing, cited)
        return [Statement(self.usual_id(citing), self.usual_id(cited), said)]

    def add(self, citing: int, cited: int, new: list[Statement], is_stated: bool) -> None:
        """Comes before the graph and the sentences are written."""
        noted: dict[str, dict[str, list[str]]] = {}
        for one in self.of(citing, cited, is_stated) + new:
            said = noted.setdefault(one.citing, {})
            said[one.cited] = list(dict.fromkeys(said.get(one.cited, []) + one.sentences))
        self._by_link[f"{citing} {cited}"] = noted

    def drop(self, citing: int, cited: int) -> None:
        self._by_link[f"{citing} {cited}"] = {}

    def check(self) -> None:
        self._by_link.check()
        self._first_ids.check()


def _listed(noted: dict[str, dict[str, list[str]]]) -> Iterator[Statement]:
    for citing, links in noted.items():
        yield from (Statement(citing, cited, said) for cited, said in links.items())
