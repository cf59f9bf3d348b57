"""The Python API for saved interests and their alerts."""

import builtins
import os
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Any, Unpack

from p2v_stream.alerts import saving
from p2v_stream.alerts.listing import recorded
from p2v_stream.alerts.reasons import Alert
from p2v_stream.alerts.saving import DEFAULT_PER_WEEK, Change
from p2v_stream.answers.feed.judged import warn_of_skipped
from p2v_stream.answers.filters import Filters
from p2v_stream.answers.listing import Page
from p2v_stream.settings import load_settings
from p2v_stream.snapshot.reader import Reader
from p2v_stream.state.interests import InterestFile
from p2v_stream.state.reading import ReadOnlyFolder

Papers = str | int | Iterable[str | int]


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
    >>> interests.update("gravity", unlike="c")
    >>> interests.alerts("gravity")
    []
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
        papers: Papers = (),
        *,
        unlike: Papers = (),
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
            The ids of some papers like those that are wanted. A deleted one is skipped, with a
            warning.
        unlike
            The ids of papers that the reader has dismissed.
        text
            A few words or a paragraph on the subject, instead of papers or beside them.
        per_week
            About how many papers a week should match.
        **filters
            See `Filters`.
        """
        change = Change(_several(papers), _several(unlike), (), text, per_week, filters)
        with self._reader.snapshot() as snapshot:
            self._file.add(interest := saving.new_interest(snapshot, name, change))
            warn_of_skipped(saving.skipped_in(snapshot, interest))

    def update(
        self,
        name: str,
        papers: Papers = (),
        *,
        unlike: Papers = (),
        forget: Papers = (),
        text: str | None = None,
        per_week: float | None = None,
        **filters: Unpack[Filters],
    ) -> None:
        """Changes an interest, which keeps its alerts.

        Parameters
        ----------
        name
            The interest's name.
        papers, unlike
            The ids of further papers that were kept, and dismissed. Each leaves the other list.
        forget
            The ids of papers to take off both lists.
        text, per_week
            As in `add`, if they are to change. An empty text removes the saved one.
        **filters
            Each that is given replaces the saved one, and None removes it.
        """
        change = Change(
            _several(papers), _several(unlike), _several(forget), text, per_week, filters
        )
        with self._reader.snapshot() as snapshot:
            interest = self._file.update(name, partial(saving.changed, snapshot, change))
            warn_of_skipped(saving.skipped_in(snapshot, interest))

    def list(self) -> builtins.list[dict[str, Any]]:
        """The saved interests.

        Returns
        -------
        list of dict
            Oldest first, each with the arguments of `add`.
        """
        self._folder.must_exist()
        return [*map(saving.described, self._file.between().values())]

    def remove(self, name: str) -> None:
        """Removes an interest, and its alerts.

        Parameters
        ----------
        name
            The interest's name.
        """
        self._folder.must_exist()
        saving.remove(self._folder.path, name)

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
            if name is not None:
                warn_of_skipped(saving.skipped_in(snapshot, self._file.named(name)[1]))
            return recorded(snapshot.model, self._folder.path, name, Page(k).k)


def _several(papers: Papers) -> list[str | int]:
    return [papers] if isinstance(papers, str | int) else [*papers]
