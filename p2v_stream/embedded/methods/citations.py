"""References, citers, and the works that the library lacks."""

from collections.abc import Iterable
from typing import Unpack

import numpy as np

from p2v_stream.answers import references
from p2v_stream.answers.listing import Listing, Page
from p2v_stream.answers.options import Options, paged
from p2v_stream.answers.references import Reference
from p2v_stream.embedded.methods.base import Id, Methods
from p2v_stream.library.outside import Missing
from p2v_stream.snapshot.snapshot import Result
from p2v_stream.storage.arrays import as_rows


class CitationMethods(Methods):
    def references(self, paper: Id, k: int = 100, **options: Unpack[Options]) -> Listing[Reference]:
        """The works that a paper cites.

        Parameters
        ----------
        paper
            A paper's id or alias, in any spelling.
        k
            The most results to give.
        **options
            Filters, `offset` and `sort`: see `Options`.

        Returns
        -------
        Listing of Reference
            The library's papers, most cited first, and then the works that it lacks.

        Examples
        --------
        >>> [(work["id"], work["in_library"]) for work in library.references("b")]
        [('a', True), ('x', False)]
        """
        page, among = paged(Page, k, options)
        with self._snapshot() as snapshot:
            return references.references(snapshot, snapshot.row_of(paper), page, among)

    def citers(self, paper: Id, k: int = 10, **options: Unpack[Options]) -> Listing[Result]:
        """The papers that cite a paper.

        Parameters
        ----------
        paper
            A paper's id or alias, in any spelling.
        k
            The most results to give.
        **options
            Filters, `offset` and `sort`: see `Options`.

        Returns
        -------
        Listing of Result
            Most cited first, each with its own citations as its `score`.

        Examples
        --------
        >>> citers = library.citers("a")
        >>> citers[0]["id"], citers.total
        ('b', 1)
        """
        page, among = paged(Page, k, options)
        with self._snapshot() as snapshot:
            return references.citers(snapshot, snapshot.row_of(paper), page, among)

    def missing(
        self, k: int = 20, *, cited_by: Iterable[Id] | None = None, **options: Unpack[Options]
    ) -> Listing[Missing]:
        """The works that the library cites and does not hold.

        Parameters
        ----------
        k
            The most results to give.
        cited_by
            Ids of the papers whose references count. The default is every paper that passes the
            filter.
        **options
            Filters, `offset` and `sort`: see `Options`.

        Returns
        -------
        Listing of Missing
            Most cited first, each with the number of its citers as its `score`.

        Examples
        --------
        >>> library.missing()
        [{'id': 'x', 'score': 1, 'title': None}]
        """
        page, among = paged(Page, k, options)
        with self._snapshot() as snapshot:
            named = [cited_by] if isinstance(cited_by, str | int) else cited_by
            rows = None if named is None else np.unique(as_rows([*map(snapshot.row_of, named)]))
            return references.missing(snapshot, rows, page, among)
