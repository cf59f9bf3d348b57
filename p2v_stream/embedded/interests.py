"""The Python API for saved interests and their alerts."""

import builtins
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Unpack

from p2v_stream.alerts.listing import recorded
from p2v_stream.alerts.reasons import Alert
from p2v_stream.alerts.saving import DEFAULT_PER_WEEK, checked_interest
from p2v_stream.answers.filters import Filter, Filters
from p2v_stream.answers.listing import Page
from p2v_stream.settings import load_settings
from p2v_stream.snapshot.reader import Reader
from p2v_stream.state.alerts import AlertFile
from p2v_stream.state.interests import InterestFile
from p2v_stream.state.reading import ReadOnlyFolder


class Interests:
    """The interests that are saved in a library. They can be changed while a trainer runs.

    Parameters
    ----------
    state
        The library's folder.

    Examples
    --------
    >>> from p2v_stream import P2V
    >>> library = P2V("watched", threads=1)
    >>> _ = library.train([{"id": "a", "title": "Black holes"}, {"id": "b", "title": "Primes"}])
    >>> interests = Interests("watched")
    >>> interests.add("gravity", ["a"])
    >>> _ = library.train({"id": "c", "title": "Rotating black holes", "references": ["a"]})
    >>> [(alert["id"], alert["why"][0]) for alert in interests.alerts("gravity")]
    [('c', 'cites “Black holes”')]
    >>> interests.remove("gravity")
    >>> interests.list()
    []
    """

    def __init__(self, state: str | os.PathLike[str]) -> None:
        self._folder = ReadOnlyFolder(Path(state))
        self._file, self._reader = InterestFile(Path(state)), Reader(Path(state), load_settings({}))

    def add(
        self,
        name: str,
        papers: str | int | Iterable[str | int] = (),
        *,
        text: str | None = None,
        per_week: float = DEFAULT_PER_WEEK,
        **filters: Unpack[Filters],
    ) -> None:
        """Saves an interest. Papers that arrive from now on are matched against it.

        Parameters
        ----------
        name
            What to call it. No other interest may have that name.
        papers
            The ids of some papers like those that are wanted.
        text
            A few words or a paragraph on the subject, instead of papers or beside them.
        per_week
            About how many papers a week should match.
        **filters
            See `Filters`.
        """
        seeds = [papers] if isinstance(papers, str | int) else [*papers]
        among = Filter.of(filters)
        with self._reader.snapshot() as snapshot:
            self._file.add(checked_interest(snapshot, name, seeds, text, per_week, among))

    def list(self) -> builtins.list[dict[str, Any]]:
        """The saved interests.

        Returns
        -------
        list of dict
            Oldest first, each with the arguments of `add`.
        """
        self._folder.must_exist()
        own = {"arrivals", "present"}
        return [
            interest.model_dump(exclude=own) | Filter.of(interest.filters).arguments()
            for interest in self._file.between().values()
        ]

    def remove(self, name: str) -> None:
        """Removes an interest, and its alerts.

        Parameters
        ----------
        name
            The interest's name.
        """
        self._folder.must_exist()
        number, _ = self._file.named(name)
        self._file.remove(number)
        AlertFile(self._folder.path).forget(number)

    def alerts(self, name: str | None = None, k: int = 50) -> builtins.list[Alert]:
        """The papers that have matched within the last year.

        Parameters
        ----------
        name
            One interest's name. The default is all.
        k
            The most alerts to give.

        Returns
        -------
        list of Alert
            Newest first, each with the `interest`, the paper's `id` and `title`, and `why`.
        """
        with self._reader.snapshot() as snapshot:
            return recorded(snapshot.model, self._folder.path, name, Page(k).k)
