"""The Python API: opening and training a library. `methods/` has the questions."""

import os
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from threading import Lock
from typing import Any

from p2v_stream.cluster.request import cluster_of
from p2v_stream.embedded.batch import train_in_batch
from p2v_stream.embedded.methods.authors import AuthorMethods
from p2v_stream.embedded.methods.citations import CitationMethods
from p2v_stream.embedded.methods.finding import FindingMethods
from p2v_stream.embedded.methods.forecasts import ForecastMethods
from p2v_stream.embedded.methods.records import RecordMethods
from p2v_stream.embedded.methods.reviewers import ReviewerMethods
from p2v_stream.embedded.methods.vectors import VectorMethods
from p2v_stream.embedded.rebuilding import Rebuilt, rebuild
from p2v_stream.embedded.retraining import Retraining
from p2v_stream.embedded.summary import Summary
from p2v_stream.embedded.training import Report, train_and_save
from p2v_stream.errors import P2VError
from p2v_stream.formats.reading import Input, Reading
from p2v_stream.library.outside import citations_to_papers
from p2v_stream.model.feeding import Progress, quietly
from p2v_stream.settings import load_settings
from p2v_stream.snapshot.reader import Reader
from p2v_stream.state.folder import StateFolder


class P2V(
    VectorMethods,
    FindingMethods,
    CitationMethods,
    AuthorMethods,
    ReviewerMethods,
    ForecastMethods,
    RecordMethods,
):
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
        new_space: bool = False,
        format: str | None = None,
        columns: Mapping[str, str] | None = None,
        id_prefix: str = "",
        overwrite: bool = False,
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
            Whether to train everything afresh. The vector space stays, unless this instance has
            another `dimension` or `model` than the library.
        new_space
            With `batch`, whether to leave the current vector space in any case.
        format
            The files' format, where it is not recognised.
        columns
            A table's column for each field, as in `{"title": "Name"}`.
        id_prefix
            Goes before each id that is not a public one, such as a table's own numbers.
        overwrite
            Whether to take a file as corrections, though its ids mostly name other works.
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
        reading = Reading(source, format, columns, id_prefix, overwrite)
        cluster = cluster_of(ray, shards)
        if not batch and (cluster or new_space):
            raise P2VError("Ray and a new space are for training a library afresh. Add --batch.")
        folder, settings = self._folder, self._settings
        with self._training, folder.lock():
            self._reader = Reader(folder.path, settings)  # frees the old snapshots
            if batch:
                asked = Retraining(settings, new_space, cluster, progress, accept_loss)
                summary = train_in_batch(folder, reading, asked)
            else:
                state = folder.load_to_write(settings, accept_loss)
                summary = train_and_save(folder, state, reading, progress)
            self._summary = summary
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
            Whether to take the result even if it scores worse, or cannot be scored.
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
        asked = Retraining(self._settings, new_space, cluster_of(ray, shards), progress)
        return rebuild(self._folder, asked, accept_worse)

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
