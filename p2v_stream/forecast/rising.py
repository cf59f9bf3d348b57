"""Young papers, by how far the forecast for their next 12 months exceeds their last 12."""

import numpy as np

from p2v_stream.answers.filters import Filter
from p2v_stream.answers.listing import Listing, Page
from p2v_stream.forecast.history import History
from p2v_stream.forecast.influence import Forecast, forecaster_of, forecasts
from p2v_stream.library.dates import YEAR
from p2v_stream.snapshot.snapshot import Snapshot
from p2v_stream.storage.arrays import as_rows, best

YOUNG, MOST_YOUNG = 3 * YEAR, 20_000


class Rise(Forecast):
    """A paper that is expected to be cited more than it was.

    Attributes
    ----------
    id, title, predicted, low, high, after, retracted
        As in any `Forecast`.
    last_year
        Its citations in the 12 months up to `after`.
    score
        By how much the forecast exceeds those.
    """

    last_year: int
    score: float


def rising_papers(snapshot: Snapshot, page: Page, among: Filter) -> Listing[Rise]:
    """Those that gain, among the newest of the last three years."""
    history, forecaster = History(snapshot.model), forecaster_of(snapshot)
    present, days, citers = forecaster.present, history.days, snapshot.links.citers
    young = among.papers(snapshot, history.published(present - YOUNG, present + YEAR))
    young = snapshot.library.suggestions.among(young)
    rows = young[best(days[young].astype(np.float32), MOST_YOUNG)]
    cited_on = days[citers.items(rows)]
    is_recent = (cited_on > present - YEAR) & (cited_on <= present)
    last_year = np.bincount(citers.owners(rows), is_recent, len(rows))
    gain = forecaster.predict(history, rows)[:, 0] - last_year
    gaining = np.flatnonzero(gain > 0)
    once, _ = snapshot.library.suggestions.one_version(rows[gaining], gain[gaining], as_rows([]))
    gaining = gaining[once]
    chosen = gaining[page.places(snapshot, rows[gaining], gain[gaining])]
    found = forecasts(snapshot, [snapshot.ids.names[row] for row in rows[chosen].tolist()])
    results = [
        Rise(**one, last_year=int(last_year[at]), score=round(float(gain[at]), 3))
        for one, at in zip(found, chosen, strict=True)
    ]
    return Listing(results, len(gaining))
