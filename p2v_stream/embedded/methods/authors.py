"""People and their papers."""

from collections.abc import Iterable
from typing import Unpack

from p2v_stream.answers import authors
from p2v_stream.answers.listing import Listing, Page
from p2v_stream.answers.options import AuthorOptions, Options, paged
from p2v_stream.answers.people.disambiguation import Person, disambiguate
from p2v_stream.answers.people.identity import Identity
from p2v_stream.answers.people.named import people_meant
from p2v_stream.answers.people.ranking import AuthorPage, AuthorResult
from p2v_stream.embedded.methods.base import Id, Methods
from p2v_stream.snapshot.snapshot import Result


class AuthorMethods(Methods):
    def papers_by(
        self,
        author: str,
        k: int | None = None,
        *,
        paper: Id | None = None,
        **options: Unpack[Options],
    ) -> Listing[Result]:
        """A person's papers, however they spell their name.

        Parameters
        ----------
        author
            An author's id or name. A name stands for all who sign with it.
        k
            The most results to give. The default is all.
        paper
            The id of one of the author's papers, to choose one person among namesakes.
        **options
            Filters, `offset` and `sort`: see `Options`.

        Returns
        -------
        Listing of Result
            Most cited first.

        Examples
        --------
        >>> [paper["id"] for paper in library.papers_by("Ann Lee")]
        ['a']
        """
        with self._snapshot() as snapshot:
            person = Identity.of_all(people_meant(snapshot, author, paper))
            page, among = paged(Page, len(person.papers) if k is None else k, options)
            return authors.papers_by(snapshot, person, page, among)

    def similar_authors(
        self, author: str, k: int = 10, *, paper: Id | None = None, **options: Unpack[AuthorOptions]
    ) -> Listing[AuthorResult]:
        """The people whose papers lie nearest to this one's.

        Parameters
        ----------
        author
            An author's id or name. A name stands for all who sign with it.
        k
            The most results to give.
        paper
            The id of one of the author's papers, to choose one person among namesakes.
        **options
            Filters, `offset` and `sort`: see `AuthorOptions`.

        Returns
        -------
        Listing of AuthorResult
            Best first, each with `id`, `score`, `name` and `papers`.
        """
        page, among = paged(AuthorPage, k, options)
        with self._snapshot() as snapshot:
            person = Identity.of_all(people_meant(snapshot, author, paper))
            return authors.similar_authors(snapshot, person, page, among)

    def authors(
        self, name: str, k: int = 10, **options: Unpack[AuthorOptions]
    ) -> Listing[AuthorResult]:
        """The people whose names hold every part of this one.

        Parameters
        ----------
        name
            A name or a part of one, which must be more than initials.
        k
            The most results to give.
        **options
            Filters, `offset` and `sort`: see `AuthorOptions`.

        Returns
        -------
        Listing of AuthorResult
            Those with most papers first.

        Examples
        --------
        >>> library.authors("lee")[0]["name"]
        'Ann Lee'
        """
        page, among = paged(AuthorPage, k, options)
        with self._snapshot() as snapshot:
            return authors.authors_named(snapshot, name, page, among)

    def experts(
        self, topic: str, k: int = 10, **options: Unpack[AuthorOptions]
    ) -> Listing[AuthorResult]:
        """The people who have written on a topic, and been cited for it.

        Parameters
        ----------
        topic
            A few words.
        k
            The most results to give.
        **options
            Filters, `offset` and `sort`: see `AuthorOptions`.

        Returns
        -------
        Listing of AuthorResult
            Best first, each with `id`, `score`, `name`, `papers` and `papers_on_topic`.
        """
        page, among = paged(AuthorPage, k, options)
        with self._snapshot() as snapshot:
            return authors.experts(snapshot, topic, page, among)

    def disambiguate(self, name: str, known: Iterable[Id] = ()) -> list[Person]:
        """Splits the papers under a name into the people who wrote them.

        Parameters
        ----------
        name
            An author's name, in any spelling.
        known
            Ids of papers that are known to be one person's.

        Returns
        -------
        list of Person
            The author of the `known` papers first, and then those with most `papers`.
        """
        with self._snapshot() as snapshot:
            return disambiguate(snapshot, name, list(known))
