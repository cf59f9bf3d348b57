"""Papers by their words, by other papers, and for a draft."""

from collections.abc import Iterable, Mapping
from typing import Any, Unpack

import numpy as np
from numpy.typing import ArrayLike

from p2v_stream.answers import recommend, related, search
from p2v_stream.answers.listing import Listing, Page
from p2v_stream.answers.options import Options, paged
from p2v_stream.answers.related import Method
from p2v_stream.embedded.methods.base import Id, Methods
from p2v_stream.errors import P2VError
from p2v_stream.events.drafts import to_query
from p2v_stream.events.schema import Paper
from p2v_stream.snapshot.snapshot import Result


class FindingMethods(Methods):
    def similar(
        self,
        paper: Id | list[Id] | ArrayLike,
        k: int = 10,
        *,
        unlike: Id | Iterable[Id] = (),
        by: Method = "blend",
        **options: Unpack[Options],
    ) -> Listing[Result]:
        """Papers related to one paper, to several together, or to a vector.

        Parameters
        ----------
        paper
            An id, a list of ids, or a vector of floats.
        k
            The most results to give.
        unlike
            The ids of papers that the reader has dismissed. The blend learns from them.
        by
            What to rank by: "cosine", "links", "text", or a "blend" of them. A vector is always
            ranked by cosine.
        **options
            Filters, `offset` and `sort`: see `Options`.

        Returns
        -------
        Listing of Result
            Best first, each with `id`, `score`, `title` and the reasons `why`. The list's `total`
            counts all pages: the 100 closest papers are ranked, or `k` if that is more. Its
            `skipped` names those of the reader's papers that have been deleted.

        Examples
        --------
        >>> [result["id"] for result in library.similar("a", k=1, by="text")]
        ['b']
        """
        page, among = paged(Page, k, options)
        paper = [paper] if isinstance(paper, str | int) else paper
        dismissed = [unlike] if isinstance(unlike, str | int) else [*unlike]
        with self._snapshot() as snapshot:
            if isinstance(paper, list | tuple) and all(isinstance(p, str | int) for p in paper):
                return related.related(snapshot, list(map(str, paper)), page, by, among, dismissed)
            if dismissed:
                raise P2VError("`unlike` goes with the ids of kept papers, and not with a vector.")
            return related.near_vector(snapshot, np.asarray(paper, np.float32), page, among)

    def search(
        self, text: str, k: int = 10, *, titles: bool = False, **options: Unpack[Options]
    ) -> Listing[Result]:
        """Papers by their id, their words or authors, or the meaning of a question.

        Parameters
        ----------
        text
            Words, which may be misspelt, phrases in double quotes, or an id.
        k
            The most results to give.
        titles
            Whether to search the titles alone.
        **options
            Filters, `offset` and `sort`: see `Options`.

        Returns
        -------
        Listing of Result
            Best first, each with `id`, `score` and `title`. Its `why` says if it was found by
            meaning. The list has the `total` of all pages, and says if the words were `corrected`,
            if the match is only `partial`, or if there is `nothing_close`.

        Examples
        --------
        >>> library.search("primes")[0]["title"]
        'Gaps between prime numbers'
        """
        page, among = paged(Page, k, options)
        with self._snapshot() as snapshot:
            return search.search(snapshot, text, page, titles, among)

    def recommend(
        self, draft: str | Mapping[str, Any] | Paper, k: int = 10, **options: Unpack[Options]
    ) -> Listing[Result]:
        """What a draft paper, or one sentence, should cite.

        Parameters
        ----------
        draft
            A paper as a dict, which needs no id, or a sentence. A dict may hold a sentence of
            the draft as its `context`.
        k
            The most results to give.
        **options
            Filters, `offset` and `sort`: see `Options`.

        Returns
        -------
        Listing of Result
            Best first, each with `id`, `score`, `title` and the reasons `why`. For a text on
            another subject than the library's, the list is empty and `nothing_close` is true.

        Examples
        --------
        >>> library.recommend({"title": "Twin prime numbers"}, k=1)[0]["id"]
        'c'
        """
        query = draft if isinstance(draft, str | Paper) else to_query(dict(draft))
        page, among = paged(Page, k, options)
        with self._snapshot() as snapshot:
            return recommend.recommend(snapshot, query, page, among)
