"""Which papers may be suggested. Every ranking, the alerts and the sinks ask here."""

import re
import zlib
from collections import defaultdict
from collections.abc import Iterable, Mapping
from itertools import combinations
from typing import Any

import numpy as np

from p2v_stream.events.matching.copies import are_versions, is_preprint
from p2v_stream.events.matching.words import telling, words_of
from p2v_stream.events.matching.work import LONGEST_TITLE
from p2v_stream.library.catalogue import Catalogue
from p2v_stream.library.ids import Ids, Status
from p2v_stream.library.work_index import WorkIndex
from p2v_stream.storage.arrays import Mask, Rows, Weights, as_rows, check_rows
from p2v_stream.storage.store import Store

WITHHELD, HAS_VERSIONS = 1, 2  # a row's flags
MOST_NAMESAKES = 20  # papers of one title in a list that are compared with each other

# Crossref, and most exports, call these articles too. "Correction to the entropy" is one.
_NOTICE = re.compile(
    r"\W*(?:(?:errat(?:um|a)|corrigend(?:um|a)|retraction (?:note|notice|statement)"
    r"|notice of retraction|(?:author|publisher) correction|expression of concern)"
    r"(?: (?:to|for|regarding)\b|\s*(?:[:.(\[“\"–—]|- |$))"
    r"|(?:correction|retraction)(?:(?: to| for| of)?\s*[:“\"\u2018]|\.?$))",
    re.IGNORECASE,
)
_FRONT_MATTER = re.compile(
    r"\W*(?:(?:front|back) ?matter|(?:(?:inside|outside) )?(?:front|back) cover|cover(?: image)?"
    r"|(?:table of )?contents|(?:author|subject) index|index|editorial board|masthead|title page"
    r"|issue information|copyright(?: page| notice)?|(?:instructions|information) (?:to|for) "
    r"authors|list of (?:contributors|reviewers))(?:, volume \d.*)?\W*",
    re.IGNORECASE,
)


def is_withheld(record: dict[str, Any]) -> bool:
    """Retracted papers, errata and front matter are found, but never suggested.

    >>> titles = "Correction to: Moss", "Correction to the entropy", "Editorial Board", "Index sets"
    >>> [is_withheld({"title": title}) for title in titles]
    [True, False, True, False]
    """
    if record.get("retracted") or record.get("type") in ("erratum", "front-matter"):
        return True
    title = record.get("title", "")[:LONGEST_TITLE]
    return bool(_NOTICE.match(title) or _FRONT_MATTER.fullmatch(title))


def flags_of(record: dict[str, Any]) -> int:
    return WITHHELD * is_withheld(record) | HAS_VERSIONS * bool(record.get("other_versions"))


def title_checksum(record: dict[str, Any]) -> int:
    words = telling(words_of(record.get("title", "")[:LONGEST_TITLE]))
    return zlib.crc32("".join(words).encode())


def marked_title(record: Mapping[str, Any]) -> str | None:
    """For where there is only the title to say that a paper is retracted."""
    title: str | None = record.get("title")
    if record.get("retracted") and not (title or "").lstrip("[").upper().startswith("RETRACTED"):
        return f"[RETRACTED] {title or ''}".strip()
    return title


class Suggestions:
    """It keeps five bytes for each row, so that a ranking reads few records."""

    def __init__(self, store: Store, ids: Ids, catalogue: Catalogue, works: WorkIndex) -> None:
        self._ids, self._catalogue, self._works = ids, catalogue, works
        self._flags = store.array("suggestions.flags", np.uint8)
        self._titles = store.array("suggestions.titles", np.uint32)  # checksums

    def grow(self, n_rows: int) -> None:
        self._flags.grow(n_rows)
        self._titles.grow(n_rows)

    def write(self, row: int, record: dict[str, Any]) -> None:
        self.write_all([row], [flags_of(record)], [title_checksum(record)])

    def write_all(self, rows: list[int], flags: list[int], title_checksums: list[int]) -> None:
        self._flags.values[rows], self._titles.values[rows] = flags, title_checksums

    def allows(self, papers: Rows) -> Mask:
        allowed: Mask = self._flags.values[papers] & WITHHELD == 0
        return allowed

    def among(self, rows: Rows) -> Rows:
        """Those of the rows that are papers and may be suggested, in the order given."""
        papers = self._ids.having(Status.PAPER, rows)
        return papers[self.allows(papers)]

    def one_version(self, rows: Rows, scores: Weights, known: Rows) -> tuple[Rows, Weights]:
        """The places in a list that are left once each work is in it once, and their scores.

        An article stands for its preprints, with the best of their scores. A work that the
        reader has among the `known` rows is left out.
        """
        is_kept, scores = np.ones(len(rows), np.bool_), scores.copy()
        for versions in self._versions_among(np.union1d(rows, known)):
            places = np.flatnonzero(np.isin(rows, versions))
            is_kept[places] = False
            if not np.isin(known, versions).any():
                kept = min(places, key=lambda at: (self._is_preprint(int(rows[at])), -scores[at]))
                is_kept[kept], scores[kept] = True, scores[places].max()
        return as_rows(np.flatnonzero(is_kept)), scores[is_kept]

    def is_version_of(self, row: int, known: Iterable[int]) -> bool:
        return any(row in rows for rows in self._versions_among(as_rows([*{row, *known}])))

    def check(self, n_rows: int) -> None:
        for column in (self._flags, self._titles):
            check_rows(column.values, n_rows)

    def _versions_among(self, rows: Rows) -> list[list[int]]:
        """The groups of these distinct rows that are one work, by their records or their titles."""
        groups: list[set[int | str]] = []
        for linked in [*self._stated_versions(rows), *self._versions_by_title(rows)]:
            joined = linked.union(*(group for group in groups if not group.isdisjoint(linked)))
            groups = [*(group for group in groups if group.isdisjoint(linked)), joined]
        given = {*rows.tolist()} if groups else set()
        return [found for group in groups if len(found := sorted(given & group)) > 1]

    def _is_preprint(self, row: int) -> bool:
        return is_preprint(self._works.work(row))

    def _stated_versions(self, rows: Rows) -> list[set[int | str]]:
        """Two preprints may name an article that the library lacks."""
        linked = []
        for row in rows[self._flags.values[rows] & HAS_VERSIONS > 0].tolist():
            names = self._catalogue[row]["other_versions"]
            linked.append({row, *(n if (at := self._ids.find(n)) is None else at for n in names)})
        return linked

    def _versions_by_title(self, rows: Rows) -> list[set[int | str]]:
        titles = self._titles.values[rows]
        ordered = np.sort(titles)
        if not len(repeated := ordered[1:][(ordered[1:] == ordered[:-1]) & (ordered[1:] > 0)]):
            return []
        namesakes = defaultdict(list)
        for row in rows[np.isin(titles, repeated)].tolist():
            namesakes[self._titles.values[row]].append(row)
        return [
            {row, other}
            for group in namesakes.values()
            for (row, one), (other, two) in combinations(
                [(row, self._works.work(row)) for row in group[:MOST_NAMESAKES]], 2
            )
            if are_versions(one, two)
        ]
