"""The Python API."""

import logging
import os
from collections.abc import Iterable, Mapping
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from p2v_stream.answers import authors, recommend, related, search
from p2v_stream.answers.authors import AuthorResult
from p2v_stream.answers.influence.forecast import Forecast, draft_forecasts, forecasts
from p2v_stream.answers.people.disambiguation import Person, disambiguate
from p2v_stream.answers.related import Method, Years
from p2v_stream.answers.vectors import Kind, Named, vectors_of
from p2v_stream.embedded.drafts import read_drafts
from p2v_stream.embedded.summary import Summary
from p2v_stream.embedded.training import Report, train_and_save
from p2v_stream.errors import P2VError
from p2v_stream.events.delta import Rejection
from p2v_stream.events.drafts import as_papers, to_query
from p2v_stream.events.schema import Paper
from p2v_stream.formats.bibliography import write_papers
from p2v_stream.formats.listing import Listed, TableKind, rows_of, table_of
from p2v_stream.formats.reading import Input, Reading
from p2v_stream.library.ids import Status
from p2v_stream.library.outside import Missing, citations_to_papers, most_cited_missing
from p2v_stream.library.recency import boosts
from p2v_stream.model.feeding import Progress, quietly
from p2v_stream.model.inference import Drafts
from p2v_stream.settings import SPACE, Settings, checked, load_settings
from p2v_stream.snapshot.snapshot import Result, Snapshot
from p2v_stream.state.folder import State, StateFolder
from p2v_stream.storage.arrays import Vectors, as_rows

Id = str | int

log = logging.getLogger(__name__)


class P2V:
    """The library in a state folder. It follows what other processes write there.

    Keyword arguments are settings, as in `P2V("state", dimension=64)`. One thread at a time may
    use an instance.
    """

    def __init__(self, state: str | os.PathLike[str], **settings: Any) -> None:
        self._folder = StateFolder(Path(state))
        self._settings = load_settings(settings)
        self._held: tuple[State, Snapshot] | None = None
        self._summary: Summary | None = None

    def train(
        self,
        source: Input,
        *,
        batch: bool = False,
        format: str | None = None,
        columns: Mapping[str, str] | None = None,
        progress: Progress = quietly,
        accept_loss: bool = False,
    ) -> Report:
        """Streams in files, tables or dicts, and saves. `batch` retrains all, in a new space.

        A library that damage has cost events is left untouched, unless `accept_loss` is set.
        """
        reading = Reading(source, format, columns)
        with self._folder.lock():
            self._held = None  # so a failure before the save leads back to what is on disk
            settings = self._without_space() if batch else self._settings
            state = self._folder.load_to_write(settings, accept_loss)
            afresh = self._settings if batch else None
            self._summary = train_and_save(self._folder, state, reading, afresh, progress)
        self._hold(state)
        return Report(events=reading.events, rejected=reading.rejected)

    def summary(self) -> Summary:
        """What the last `train` of this instance read, and what came of it."""
        if not self._summary:
            raise P2VError("There is no summary before `train` has been called.")
        return self._summary

    def infer(
        self, source: Input, *, format: str | None = None, columns: Mapping[str, str] | None = None
    ) -> Named:
        """Vectors for papers that the library has not seen. It changes nothing."""
        reading, engine = Reading(source, format, columns), self._snapshot().model
        papers = as_papers(e.event for e in reading if not isinstance(e.event, Rejection))
        reading.check()
        drafts = Drafts.of_papers(engine.library, papers)
        if unknown := list(compress(drafts.names, ~engine.knows(drafts))):
            log.warning(
                "The library knows no word, author or reference of %d papers, such as %s. "
                "Their vectors are arbitrary.",
                *(len(unknown), unknown[0]),
            )
        return Named(drafts.names, engine.infer(drafts))

    def paper(self, paper: Id) -> dict[str, Any]:
        """The record of the paper with this id or alias, as an event."""
        snapshot = self._snapshot()
        return snapshot.library.record(snapshot.row_of(paper))

    def vector(self, paper: Id) -> Vectors:
        """The published vector of the paper with this id or alias."""
        snapshot = self._snapshot()
        vector: Vectors = snapshot.model.published(as_rows([snapshot.row_of(paper)]))[0]
        return vector

    def vectors(self, kind: Kind = "papers") -> Named:
        return vectors_of(self._snapshot().model, kind)

    def boosts(self) -> Vectors:
        """Each paper's boost, in the order of `vectors().ids`. Rank by cosine × boost."""
        library = self._snapshot().library
        return boosts(library, library.ids.having(Status.PAPER))

    def similar(
        self,
        paper: Id | list[Id] | ArrayLike,
        k: int = 10,
        *,
        by: Method = "blend",
        since: int | None = None,
        until: int | None = None,
    ) -> list[Result]:
        """Papers related to one paper, to a list of them together, or to a vector of floats."""
        snapshot, years = self._snapshot(), Years(since, until)
        if isinstance(paper, str | int):
            return related.related(snapshot, [paper], _count(k), by, years)
        if isinstance(paper, list | tuple) and all(isinstance(one, str | int) for one in paper):
            return related.related(snapshot, list(map(str, paper)), _count(k), by, years)
        return related.near_vector(snapshot, np.asarray(paper, np.float32), _count(k), years)

    def similar_words(self, word: str, k: int = 10) -> list[Result]:
        """The stems nearest to a word's."""
        return search.near_word(self._snapshot(), word, _count(k))

    def search(
        self,
        text: str,
        k: int = 10,
        *,
        titles: bool = False,
        since: int | None = None,
        until: int | None = None,
    ) -> list[Result]:
        """Papers by the words of their titles and abstracts, or of their titles alone."""
        return search.search(self._snapshot(), text, _count(k), titles, Years(since, until))

    def recommend(self, draft: str | Mapping[str, Any] | Paper, k: int = 10) -> list[Result]:
        """What to cite: for a draft paper, or for a sentence."""
        query = draft if isinstance(draft, str | Paper) else to_query(dict(draft))
        return recommend.recommend(self._snapshot(), query, _count(k))

    def influence(
        self,
        papers: Id | Iterable[Id] | None = None,
        *,
        drafts: Input | None = None,
        format: str | None = None,
        columns: Mapping[str, str] | None = None,
    ) -> list[Forecast]:
        """Citations in the next 12 months, for these papers or for all.

        `drafts` are files or dicts of papers that are forecast instead, in their order, as if they
        were published on the library's present day. They need no id, and change nothing.
        """
        if drafts is not None:
            if papers is not None:
                raise P2VError("Give either papers' ids or drafts, not both.")
            return draft_forecasts(self._snapshot(), read_drafts(drafts, format, columns))
        named = [papers] if isinstance(papers, str | int) else papers
        return forecasts(self._snapshot(), None if named is None else list(named))

    def backtest(self) -> list[dict[str, Any]]:
        """How well forecasts made a year ago have held, beside other methods."""
        from p2v_stream.answers.influence.backtest import backtest

        return backtest(self._snapshot().model)

    def papers_by(self, author: str, k: int | None = None) -> list[Result]:
        """An author's papers, most cited first."""
        return authors.papers_by(self._snapshot(), author, None if k is None else _count(k))

    def similar_authors(self, author: str, k: int = 10) -> list[AuthorResult]:
        return authors.similar_authors(self._snapshot(), author, _count(k))

    def experts(self, topic: str, k: int = 10) -> list[AuthorResult]:
        return authors.experts(self._snapshot(), topic, _count(k))

    def disambiguate(self, name: str, known: Iterable[Id] = ()) -> list[Person]:
        """Splits a name's papers into people. The `known` papers are all one person's."""
        return disambiguate(self._snapshot(), name, list(known))

    def missing(self, k: int = 20) -> list[Missing]:
        """The works that the library cites most and does not hold."""
        return most_cited_missing(self._snapshot().library, _count(k))

    def table(self, papers: Listed | None = None, kind: TableKind = "pandas") -> Any:
        """A ranking, a list of ids, or else every paper, as a pandas or Arrow table."""
        return table_of(rows_of(self._snapshot().library, papers), kind)

    def write(
        self,
        path: str | os.PathLike[str],
        papers: Listed | None = None,
        *,
        format: str | None = None,
    ) -> None:
        """Writes a ranking, a list of ids, or else every paper, as BibTeX, RIS or CSV."""
        write_papers(Path(path), rows_of(self._snapshot().library, papers), format)

    def stats(self) -> dict[str, Any]:
        snapshot = self._snapshot()
        return snapshot.model.stats() | {
            "citations_to_papers": citations_to_papers(snapshot.library)
        }

    def _snapshot(self) -> Snapshot:
        if not self._held or self._folder.has_outgrown(self._held[0]):
            self._held = None  # frees the old library before the new one is loaded
            return self._hold(self._folder.load(self._settings))
        state, snapshot = self._held
        for changes in self._folder.replay(state):
            snapshot.note(changes)
        return snapshot

    def _hold(self, state: State) -> Snapshot:
        self._held = state, Snapshot(state.engine, self._folder.cache)
        return self._held[1]

    def _without_space(self) -> Settings:
        if not self._folder.exists():
            return self._settings
        return checked(self._settings.model_dump(exclude_unset=True, exclude={*SPACE}))


def _count(k: int) -> int:
    if k < 1:
        raise P2VError(f"k is the number of results, and must be at least 1, not {k}.")
    return k
