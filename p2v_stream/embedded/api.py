"""The Python API."""

import logging
import os
from collections.abc import Iterable, Mapping
from contextlib import AbstractContextManager
from functools import partial
from itertools import compress
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from p2v_stream.answers import authors, recommend, related, search
from p2v_stream.answers.authors import AuthorResult
from p2v_stream.answers.filters import Filter, Where
from p2v_stream.answers.influence.forecast import Forecast, draft_forecasts, forecasts
from p2v_stream.answers.listing import Page
from p2v_stream.answers.people.disambiguation import Person, disambiguate
from p2v_stream.answers.related import Method
from p2v_stream.answers.vectors import Kind, Named, vectors_of
from p2v_stream.cluster.request import cluster_of
from p2v_stream.embedded.drafts import read_drafts
from p2v_stream.embedded.ray_training import train_with_ray
from p2v_stream.embedded.rebuilding import Options, Rebuilt, rebuild
from p2v_stream.embedded.summary import Summary
from p2v_stream.embedded.training import Report, train_and_save
from p2v_stream.errors import P2VError
from p2v_stream.events.delta import Rejection
from p2v_stream.events.drafts import as_papers, to_query
from p2v_stream.events.schema import Paper
from p2v_stream.formats.bibliography import write_papers
from p2v_stream.formats.paper_rows import Listed, TableKind, rows_of, table_of
from p2v_stream.formats.reading import Input, Reading
from p2v_stream.library.outside import Missing, citations_to_papers, most_cited_missing
from p2v_stream.library.recency import boosts
from p2v_stream.model.feeding import Progress, quietly
from p2v_stream.model.inference import Drafts
from p2v_stream.settings import load_settings
from p2v_stream.snapshot.reader import Reader
from p2v_stream.snapshot.snapshot import Result, Snapshot
from p2v_stream.state.folder import StateFolder
from p2v_stream.storage.arrays import Vectors, as_rows

Id = str | int

log = logging.getLogger(__name__)


class P2V:
    """The library in a state folder. Each call sees all that has been written there by then.

    Many threads may use one instance at once, and many processes one folder.

    Parameters
    ----------
    state
        The library's folder. The first `train` makes it.
    **settings
        Any of the settings, as in `P2V("library", dimension=64)`.

    Examples
    --------
    >>> library = P2V("library", threads=1)
    >>> library.train([
    ...     {"id": "a", "title": "Black hole entropy", "authors": ["Ann Lee"]},
    ...     {"id": "b", "title": "Entropy of a rotating black hole", "references": ["a", "x"]},
    ...     {"id": "c", "title": "Gaps between prime numbers"},
    ... ])
    {'events': 3, 'rejected': 0}
    >>> library.similar("b", k=1)[0]["title"]
    'Black hole entropy'

    The methods' examples ask this library.
    """

    def __init__(self, state: str | os.PathLike[str], **settings: Any) -> None:
        self._folder = StateFolder(Path(state))
        self._settings = load_settings(settings)
        self._reader = Reader(self._folder.path, self._settings)
        self._training = Lock()
        self._summary: Summary | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy, as for another process, opens the folder for itself."""
        return partial(P2V, **self._settings.model_dump(exclude_unset=True)), (self._folder.path,)

    def train(
        self,
        source: Input,
        *,
        batch: bool = False,
        format: str | None = None,
        columns: Mapping[str, str] | None = None,
        progress: Progress = quietly,
        accept_loss: bool = False,
        ray: str | None = None,
        shards: int | None = None,
    ) -> Report:
        """Adds events to the library, trains on them, and saves.

        Parameters
        ----------
        source
            A file, a folder, a pandas or Arrow table or an event as a dict, or several of these.
        batch
            Whether to train everything afresh, in a new vector space.
        format
            The files' format, where it is not recognised.
        columns
            A table's column for each field, as in `{"title": "Name"}`.
        progress
            Is called with a stage's name, how much of it is done, and its total or None.
        accept_loss
            Whether to go on although damage has cost the library events. If not, such a library is
            left untouched.
        ray
            With `batch`, a Ray cluster to train on: its head's "host:port", "auto" for the one
            that this process or machine belongs to, or "local" to start a private one.
        shards
            With `ray`, how many shards to train. By default they follow the workers' memory.

        Returns
        -------
        Report
            How many `events` were read, and how many records were `rejected`.
        """
        reading, cluster = Reading(source, format, columns), cluster_of(ray, shards)
        if cluster and not batch:
            raise P2VError(
                "Ray trains a library afresh. Add --batch, or keep the space with `p2v rebuild`."
            )
        with self._training, self._folder.lock():
            self._reader = Reader(self._folder.path, self._settings)  # frees the old snapshots
            settings = (
                self._settings.without_space()
                if batch and self._folder.exists()
                else self._settings
            )
            state = self._folder.load_to_write(settings, accept_loss)
            folder, afresh = self._folder, self._settings if batch else None
            self._summary = summary = (
                train_with_ray(
                    folder, state, reading, self._settings, cluster, accept_loss, progress
                )
                if cluster
                else train_and_save(folder, state, reading, afresh, progress)
            )
        return Report(events=summary["events"], rejected=summary["rejected"])

    def rebuild(
        self,
        *,
        new_space: bool = False,
        accept_worse: bool = False,
        ray: str | None = None,
        shards: int | None = None,
        progress: Progress = quietly,
    ) -> Rebuilt:
        """Retrains a copy of the library, which then takes its place. A trainer may run meanwhile.

        Parameters
        ----------
        new_space
            Whether to leave the current vector space, as another dimension or model needs.
        accept_worse
            Whether to take the result even if it scores worse on held-out links.
        ray, shards
            As for `train`. Without `ray`, it trains on this machine.
        progress
            As for `train`.

        Returns
        -------
        Rebuilt
            Whether it was `taken`, the library's `space`, and the scores `before` and `after`.

        Examples
        --------
        >>> small = P2V("small", threads=1)
        >>> _ = small.train([{"id": "a", "title": "Black holes"}, {"id": "b", "references": ["a"]}])
        >>> P2V("small", dimension=16).rebuild(new_space=True)["taken"]
        True
        >>> small.vector("a").shape
        (16,)
        """
        options = Options(new_space, accept_worse, cluster_of(ray, shards))
        return rebuild(self._folder, self._settings, options, progress)

    def summary(self) -> Summary:
        """What the last `train` of this instance read, and what came of it.

        Returns
        -------
        Summary
            Counts of the records and of the library, with advice on what the input lacked.
        """
        if not self._summary:
            raise P2VError("There is no summary before `train` has been called.")
        return self._summary

    def infer(
        self, source: Input, *, format: str | None = None, columns: Mapping[str, str] | None = None
    ) -> Named:
        """Vectors for papers that the library has not seen. It changes nothing.

        Parameters
        ----------
        source
            The papers, in any form that `train` takes.
        format
            The files' format, where it is not recognised.
        columns
            A table's column for each field, as in `{"title": "Name"}`.

        Returns
        -------
        Named
            `ids`, and unit `vectors` of shape (n_papers, dimension) in the library's space.

        Examples
        --------
        >>> ids, vectors = library.infer({"id": "draft", "title": "Black hole radiation"})
        >>> ids, vectors.shape
        (['draft'], (1, 100))
        """
        reading = Reading(source, format, columns)
        with self._snapshot() as snapshot:
            papers = as_papers(e.event for e in reading if not isinstance(e.event, Rejection))
            reading.check()
            model, drafts = snapshot.model, Drafts.of_papers(snapshot.library, papers)
            if unknown := list(compress(drafts.names, ~model.knows(drafts))):
                log.warning(
                    "The library knows no word, author or reference of %d papers, such as %s. "
                    "Their vectors are arbitrary.",
                    *(len(unknown), unknown[0]),
                )
            return Named(drafts.names, model.infer(drafts))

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

    def vector(self, paper: Id) -> Vectors:
        """One paper's published vector.

        Parameters
        ----------
        paper
            A paper's id or alias, in any spelling.

        Returns
        -------
        ndarray of shape (dimension,)
            Of unit length, so a dot product is a cosine.
        """
        with self._snapshot() as snapshot:
            vector: Vectors = snapshot.model.published(as_rows([snapshot.row_of(paper)]))[0]
            return vector

    def vectors(
        self,
        kind: Kind = "papers",
        *,
        where: Where | None = None,
        since: int | None = None,
        until: int | None = None,
    ) -> Named:
        """Every vector of one kind.

        Parameters
        ----------
        kind
            "papers" as published, "raw" as trained, "retrofitted", "words" or "authors".
        where, since, until
            A filter, as for `similar`.

        Returns
        -------
        Named
            `ids`, and `vectors` of shape (n_ids, dimension).

        Examples
        --------
        >>> ids, vectors = library.vectors()
        >>> ids, vectors.shape
        (['a', 'b', 'c'], (3, 100))
        """
        with self._snapshot() as snapshot:
            return vectors_of(snapshot.model, kind, Filter.of(where, since, until).mask(snapshot))

    def boosts(
        self, *, where: Where | None = None, since: int | None = None, until: int | None = None
    ) -> Vectors:
        """Each paper's boost. Cosine × the result's boost ranks better than cosine alone.

        Parameters
        ----------
        where, since, until
            A filter, as for `similar`.

        Returns
        -------
        ndarray of shape (n_papers,)
            In the order of `vectors().ids`.
        """
        with self._snapshot() as snapshot:
            return boosts(snapshot.library, Filter.of(where, since, until).papers(snapshot))

    def similar(
        self,
        paper: Id | list[Id] | ArrayLike,
        k: int = 10,
        *,
        by: Method = "blend",
        since: int | None = None,
        until: int | None = None,
        where: Where | None = None,
    ) -> list[Result]:
        """Papers related to one paper, to several together, or to a vector.

        Parameters
        ----------
        paper
            An id, a list of ids, or a vector of floats.
        k
            The most results to give.
        by
            What to rank by: "cosine", "links", "text", or a "blend" of them. A vector is always
            ranked by cosine.
        since, until
            The first and the last year of publication to keep.
        where
            Values of `venue`, `author` or metadata fields to keep, as in `{"shelf": ["A", "B"]}`.

        Returns
        -------
        list of Result
            Best first, each with `id`, `score` and `title`.

        Examples
        --------
        >>> [result["id"] for result in library.similar("a", k=1, by="text")]
        ['b']
        """
        among = Filter.of(where, since, until)
        with self._snapshot() as snapshot:
            if isinstance(paper, str | int):
                return related.related(snapshot, [paper], _count(k), by, among)
            if isinstance(paper, list | tuple) and all(isinstance(p, str | int) for p in paper):
                return related.related(snapshot, list(map(str, paper)), _count(k), by, among)
            return related.near_vector(snapshot, np.asarray(paper, np.float32), _count(k), among)

    def similar_words(self, word: str, k: int = 10) -> list[Result]:
        """The stems whose vectors are nearest to a word's.

        Parameters
        ----------
        word
            A word of the library's vocabulary, in any inflection.
        k
            The most results to give.

        Returns
        -------
        list of Result
            Best first, each with the stem as its `id` and the cosine as its `score`.
        """
        with self._snapshot() as snapshot:
            return search.near_word(snapshot, word, _count(k))

    def search(
        self,
        text: str,
        k: int = 10,
        *,
        titles: bool = False,
        since: int | None = None,
        until: int | None = None,
        where: Where | None = None,
    ) -> list[Result]:
        """Papers by the words of their titles, keywords and abstracts.

        Parameters
        ----------
        text
            The words to look for.
        k
            The most results to give.
        titles
            Whether to search the titles alone.
        since, until
            The first and the last year of publication to keep.
        where
            Values of `venue`, `author` or metadata fields to keep, as in `{"shelf": ["A", "B"]}`.

        Returns
        -------
        list of Result
            Best first, each with `id`, `score` and `title`.

        Examples
        --------
        >>> library.search("primes")[0]["title"]
        'Gaps between prime numbers'
        """
        with self._snapshot() as snapshot:
            return search.search(snapshot, text, Page(k), titles, Filter.of(where, since, until))

    def recommend(
        self,
        draft: str | Mapping[str, Any] | Paper,
        k: int = 10,
        *,
        where: Where | None = None,
        since: int | None = None,
        until: int | None = None,
    ) -> list[Result]:
        """What a draft paper, or one sentence, should cite.

        Parameters
        ----------
        draft
            A paper as a dict, which needs no id, or a sentence.
        k
            The most results to give.
        where, since, until
            A filter, as for `similar`.

        Returns
        -------
        list of Result
            Best first, each with `id`, `score` and `title`.

        Examples
        --------
        >>> library.recommend({"title": "Twin prime numbers"}, k=1)[0]["id"]
        'c'
        """
        query = draft if isinstance(draft, str | Paper) else to_query(dict(draft))
        with self._snapshot() as snapshot:
            return recommend.recommend(snapshot, query, _count(k), Filter.of(where, since, until))

    def influence(
        self,
        papers: Id | Iterable[Id] | None = None,
        *,
        drafts: Input | None = None,
        format: str | None = None,
        columns: Mapping[str, str] | None = None,
        where: Where | None = None,
        since: int | None = None,
        until: int | None = None,
    ) -> list[Forecast]:
        """Forecasts of citations in the next 12 months. The library needs years of dated papers.

        Parameters
        ----------
        papers
            An id or several. The default is every paper.
        drafts
            Papers to forecast instead, in any form that `train` takes, as if they were published on
            the library's present day. They need no id, and change nothing.
        format
            The files' format, where it is not recognised.
        columns
            A table's column for each field, as in `{"title": "Name"}`.
        where, since, until
            A filter, as for `similar`.

        Returns
        -------
        list of Forecast
            In the order asked, each with the `predicted` count between `low` and `high`.
        """
        if drafts is not None and papers is not None:
            raise P2VError("Give either papers' ids or drafts, not both.")
        if (among := Filter.of(where, since, until)) and drafts is not None:
            raise P2VError("A filter chooses among the library's papers, and not among drafts.")
        named = [papers] if isinstance(papers, str | int) else papers
        with self._snapshot() as snapshot:
            if drafts is not None:
                return draft_forecasts(snapshot, read_drafts(drafts, format, columns))
            return forecasts(snapshot, None if named is None else list(named), among)

    def backtest(self) -> list[dict[str, Any]]:
        """How well forecasts made a year ago have held, beside other methods.

        Returns
        -------
        list of dict
            For each `method`, its correlations with the true counts, the ratio of the totals, and
            the share of counts inside its intervals.
        """
        from p2v_stream.answers.influence.backtest import backtest

        with self._snapshot() as snapshot:
            return backtest(snapshot.model)

    def papers_by(self, author: str, k: int | None = None) -> list[Result]:
        """An author's papers.

        Parameters
        ----------
        author
            An author's id, or a name that no other author has.
        k
            The most results to give. The default is all.

        Returns
        -------
        list of Result
            Most cited first.

        Examples
        --------
        >>> [paper["id"] for paper in library.papers_by("Ann Lee")]
        ['a']
        """
        with self._snapshot() as snapshot:
            return authors.papers_by(snapshot, author, None if k is None else _count(k))

    def similar_authors(self, author: str, k: int = 10) -> list[AuthorResult]:
        """The authors whose papers lie nearest to this one's.

        Parameters
        ----------
        author
            An author's id, or a name that no other author has.
        k
            The most results to give.

        Returns
        -------
        list of AuthorResult
            Best first, each with `id`, `score`, `name` and `papers`.
        """
        with self._snapshot() as snapshot:
            return authors.similar_authors(snapshot, author, _count(k))

    def experts(
        self,
        topic: str,
        k: int = 10,
        *,
        where: Where | None = None,
        since: int | None = None,
        until: int | None = None,
    ) -> list[AuthorResult]:
        """Authors who have written on a topic, and been cited for it.

        Parameters
        ----------
        topic
            A few words.
        k
            The most results to give.
        where, since, until
            A filter, as for `similar`.

        Returns
        -------
        list of AuthorResult
            Best first, each with `id`, `score`, `name` and `papers`.
        """
        with self._snapshot() as snapshot:
            return authors.experts(snapshot, topic, _count(k), Filter.of(where, since, until))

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

    def missing(self, k: int = 20) -> list[Missing]:
        """The works that the library cites and does not hold.

        Parameters
        ----------
        k
            The most results to give.

        Returns
        -------
        list of Missing
            Most cited first, each with the number of its citers as its `score`.

        Examples
        --------
        >>> library.missing()
        [{'id': 'x', 'score': 1, 'title': None}]
        """
        with self._snapshot() as snapshot:
            return most_cited_missing(snapshot.library, _count(k))

    def table(
        self,
        papers: Listed | None = None,
        kind: TableKind = "pandas",
        *,
        where: Where | None = None,
        since: int | None = None,
        until: int | None = None,
    ) -> Any:
        """Papers with their fields, as a table.

        Parameters
        ----------
        papers
            A ranking or a list of ids. The default is every paper.
        kind
            "pandas" or "arrow". That package must be installed.
        where, since, until
            A filter, as for `similar`.

        Returns
        -------
        pandas.DataFrame or pyarrow.Table
            One row for each paper, in the order given.
        """
        with self._snapshot() as snapshot:
            allowed = Filter.of(where, since, until).mask(snapshot)
            return table_of(rows_of(snapshot.library, papers, allowed), kind)

    def write(
        self,
        path: str | os.PathLike[str],
        papers: Listed | None = None,
        *,
        format: str | None = None,
        where: Where | None = None,
        since: int | None = None,
        until: int | None = None,
    ) -> None:
        """Writes papers for a reference manager or a spreadsheet.

        Parameters
        ----------
        path
            The file to write.
        papers
            A ranking or a list of ids. The default is every paper.
        format
            "bibtex", "ris" or "csv". The default goes by the suffix of `path`.
        where, since, until
            A filter, as for `similar`.
        """
        with self._snapshot() as snapshot:
            allowed = Filter.of(where, since, until).mask(snapshot)
            write_papers(Path(path), rows_of(snapshot.library, papers, allowed), format)

    def stats(self) -> dict[str, Any]:
        """What the library holds, and how far it is trained.

        Returns
        -------
        dict
            Counts such as `papers`, `citations`, `words` and `pairs_trained`, and the name of the
            vector `space`.

        Examples
        --------
        >>> library.stats()["papers"]
        3
        """
        with self._snapshot() as snapshot:
            linked = citations_to_papers(snapshot.library)
            return snapshot.model.stats() | {"citations_to_papers": linked}

    def _snapshot(self) -> AbstractContextManager[Snapshot]:
        return self._reader.snapshot()


def _count(k: int) -> int:
    if k < 1:
        raise P2VError(f"k is the number of results, and must be at least 1, not {k}.")
    return k
