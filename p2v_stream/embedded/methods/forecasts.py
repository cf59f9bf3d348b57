"""Forecasts of citations."""

from collections.abc import Iterable, Mapping
from typing import Any, Unpack

from p2v_stream.answers.filters import Filter, Filters
from p2v_stream.answers.listing import Listing, Page
from p2v_stream.answers.options import Options, paged
from p2v_stream.embedded.drafts import read_drafts
from p2v_stream.embedded.methods.base import Id, Methods
from p2v_stream.errors import P2VError
from p2v_stream.forecast.influence import Forecast, draft_forecasts, forecasts
from p2v_stream.forecast.rising import Rise, rising_papers
from p2v_stream.formats.reading import Input


class ForecastMethods(Methods):
    def influence(
        self,
        papers: Id | Iterable[Id] | None = None,
        *,
        drafts: Input | None = None,
        format: str | None = None,
        columns: Mapping[str, str] | None = None,
        **filters: Unpack[Filters],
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
        **filters
            See `Filters`.

        Returns
        -------
        list of Forecast
            In the order asked, each with the `predicted` count between `low` and `high`.
        """
        if drafts is not None and papers is not None:
            raise P2VError("Give either papers' ids or drafts, not both.")
        if (among := Filter.of(filters)) and drafts is not None:
            raise P2VError("A filter chooses among the library's papers, and not among drafts.")
        named = [papers] if isinstance(papers, str | int) else papers
        with self._snapshot() as snapshot:
            if drafts is not None:
                return draft_forecasts(snapshot, read_drafts(drafts, format, columns))
            return forecasts(snapshot, None if named is None else list(named), among)

    def rising(self, k: int = 10, **options: Unpack[Options]) -> Listing[Rise]:
        """The papers of the last three years whose forecast most exceeds their last 12 months.

        Parameters
        ----------
        k
            The most results to give.
        **options
            Filters, `offset` and `sort`: see `Options`.

        Returns
        -------
        Listing of Rise
            Those that gain most first.
        """
        page, among = paged(Page, k, options)
        with self._snapshot() as snapshot:
            return rising_papers(snapshot, page, among)

    def backtest(self) -> list[dict[str, Any]]:
        """How well forecasts made a year ago have held, beside other methods.

        Returns
        -------
        list of dict
            For each `method`, its correlations with the true counts, the ratio of the totals, and
            the share of counts inside its intervals.
        """
        from p2v_stream.forecast.backtest import backtest

        with self._snapshot() as snapshot:
            return backtest(snapshot.model)
