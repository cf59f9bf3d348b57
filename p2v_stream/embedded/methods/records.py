"""Papers' records, one at a time or as a table or a file."""

import os
from pathlib import Path
from typing import Any, Unpack

from p2v_stream.answers.duplicates import Duplicate, duplicates
from p2v_stream.answers.filters import Filter, Filters
from p2v_stream.embedded.methods.base import Id, Methods
from p2v_stream.formats.bibliography.rows import Listed, TableKind, rows_of, table_of
from p2v_stream.formats.bibliography.writing import write_papers


class RecordMethods(Methods):
    def paper(self, paper: Id) -> dict[str, Any]:
        """One paper's record.

        Parameters
        ----------
        paper
            A paper's id or alias, in any spelling.

        Returns
        -------
        dict
            An event that holds the paper's fields, aliases and references.

        Examples
        --------
        >>> library.paper("b")["references"]
        ['a', 'x']
        """
        with self._snapshot() as snapshot:
            return snapshot.record(snapshot.row_of(paper))

    def duplicates(self) -> list[Duplicate]:
        """The papers that are likely to be one work, and were not safe to join.

        Returns
        -------
        list of Duplicate
            Each is a merge event. Give those that you agree with to `train`.

        Examples
        --------
        >>> twice = P2V("twice", threads=1)
        >>> moss = {"title": "Moss on the north walls of towns", "authors": ["Ann Lee"]}
        >>> _ = twice.train([{"id": "a", **moss}, {"id": "b", **moss}])
        >>> twice.duplicates()
        [{'id': 'b', 'merged_into': 'a', 'title': 'Moss on the north walls of towns'}]
        >>> _ = twice.train(twice.duplicates())
        >>> twice.paper("b")["id"]
        'a'
        """
        with self._snapshot() as snapshot:
            return duplicates(snapshot.library)

    def table(
        self, papers: Listed | None = None, kind: TableKind = "pandas", **filters: Unpack[Filters]
    ) -> Any:
        """Papers with their fields, as a table.

        Parameters
        ----------
        papers
            A ranking or a list of ids. The default is every paper.
        kind
            "pandas" or "arrow". That package must be installed.
        **filters
            See `Filters`.

        Returns
        -------
        pandas.DataFrame or pyarrow.Table
            One row for each paper, in the order given.
        """
        with self._snapshot() as snapshot:
            allowed = Filter.of(filters).mask(snapshot)
            return table_of(rows_of(snapshot.library, papers, allowed, for_table=True), kind)

    def write(
        self,
        path: str | os.PathLike[str],
        papers: Listed | None = None,
        *,
        format: str | None = None,
        **filters: Unpack[Filters],
    ) -> None:
        """Writes papers for a reference manager or a spreadsheet.

        Parameters
        ----------
        path
            The file to write.
        papers
            A ranking or a list of ids. The default is every paper.
        format
            "bibtex", "ris", "csl-json" or "csv". The default goes by the suffix of `path`.
        **filters
            See `Filters`.
        """
        with self._snapshot() as snapshot:
            allowed = Filter.of(filters).mask(snapshot)
            write_papers(Path(path), rows_of(snapshot.library, papers, allowed), format)
