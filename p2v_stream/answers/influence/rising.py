"""Young papers, by how far the forecast for their next 12 months exceeds their last 12."""

import numpy as np

from p2v_stream.answers.influence.forecast import Forecast, forecasts
from p2v_stream.forecast.history import History
from p2v_stream.library.dates import YEAR
from p2v_stream.snapshot.snapshot import Snapshot
from p2v_stream.storage.arrays import best

YOUNG, MOST_YOUNG = 3 * YEAR, 20_000


class Rise(Forecast):
    last_year: int


def rising_papers(snapshot: Snapshot, k: int) -> list[Rise]:
    """The k papers that gain most, among the newest of the last three years."""
    history, present = History(snapshot.model), snapshot.forecaster.present
    days, citers = history.days, snapshot.links.citers
    young = history.published(present - YOUNG, present + YEAR)
    rows = young[best(days[young].astype(np.float32), MOST_YOUNG)]
    cited_on = days[citers.items(rows)]
    is_recent = (cited_on > present - YEAR) & (cited_on <= present)
    last_year = np.bincount(citers.owners(rows), is_recent, len(rows))
    gain = snapshot.forecaster.predict(history, rows)[:, 0] - last_year
    chosen = best(np.where(gain > 0, gain, -np.inf), k)
    found = forecasts(snapshot, [snapshot.ids.names[row] for row in rows[chosen].tolist()])
    return [Rise(**one, last_year=int(n)) for one, n in zip(found, last_year[chosen], strict=True)]
