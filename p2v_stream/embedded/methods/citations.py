"""References, citers, and the works that the library lacks."""

from collections.abc import Iterable

import numpy as np

from p2v_stream.answers import references
from p2v_stream.answers.filters import Filter, Where
from p2v_stream.answers.listing import Listing, Page, Sort
from p2v_stream.answers.references import Reference
from p2v_stream.embedded.methods.base import Id, Methods
from p2v_stream.library.outside import Missing
from p2v_stream.snapshot.snapshot import Result
from p2v_stream.storage.arrays import as_rows


class CitationMethods(Methods):
    def references(
        self,
        paper: Id,
        k: int = 100,
        *,
        where: Where | None = None,
        since: int | None = None,
        until: int | None = None,
        offset: int = 0,
        sort: Sort = "relevance",
    ) -> Listing[Reference]:
        """The works that a paper cites.

        Parameters
        ----------
        paper
            A paper's id or alias, in any spelling.
        k
            The most results to give.
        where, since, until
            A filter, as for `similar`.
        offset, sort
            The page and the order, as for `similar`.

        Returns
        -------
        Listing of Reference
            The library's papers, most cited first, and then the works that it lacks.

        Examples
        --------
        >>> [(work["id"], work["in_library"]) for work in library.references("b")]
        [('a', True), ('x', False)]
        """
        page, among = Page(k, offset, sort), Filter.of(where, since, until)
        with self._snapshot() as snapshot:
            return references.references(snapshot, snapshot.row_of(paper), page, among)

    def citers(
        self,
        paper: Id,
        k: int = 10,
        *,
        where: Where | None = None,
        since: int | None = None,
        until: int | None = None,
        offset: int = 0,
        sort: Sort = "relevance",
    ) -> Listing[Result]:
        """The papers that cite a paper.

        Parameters
        ----------
        paper
            A paper's id or alias, in any spelling.
        k
            The most results to give.
        where, since, until
            A filter, as for `similar`.
        offset, sort
            The page and the order, as for `similar`.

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
        page, among = Page(k, offset, sort), Filter.of(where, since, until)
        with self._snapshot() as snapshot:
            return references.citers(snapshot, snapshot.row_of(paper), page, among)

    def missing(
        self,
        k: int = 20,
        *,
        cited_by: Iterable[Id] | None = None,
        where: Where | None = None,
        since: int | None = None,
        until: int | None = None,
        offset: int = 0,
        sort: Sort = "relevance",
    ) -> Listing[Missing]:
        """The works that the library cites and does not hold.

        Parameters
        ----------
        k
            The most results to give.
        cited_by
            Ids of the papers whose references count. The default is every paper that passes the
            filter.
        where, since, until
            A filter, as for `similar`.
        offset, sort
            The page and the order, as for `similar`.

        Returns
        -------
        Listing of Missing
            Most cited first, each with the number of its citers as its `score`.

        Examples
        --------
        >>> library.missing()
        [{'id': 'x', 'score': 1, 'title': None}]
        """
        page, among = Page(k, offset, sort), Filter.of(where, since, until)
        with self._snapshot() as snapshot:
            named = [cited_by] if isinstance(cited_by, str | int) else cited_by
            rows = None if named is None else np.unique(as_rows([*map(snapshot.row_of, named)]))
            return references.missing(snapshot, rows, page, among)
