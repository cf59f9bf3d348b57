"""A few odd dates, or one huge list of references, leave the other papers' answers alone."""

import datetime

import numpy as np
import pytest

from p2v_stream.alerts.matcher import Matcher
from p2v_stream.forecast.forecaster import Forecaster
from p2v_stream.forecast.history import History
from p2v_stream.library import dates
from p2v_stream.library.dates import iso
from p2v_stream.library.recency import boosts
from p2v_stream.model import feeding
from p2v_stream.model.engine import Engine
from p2v_stream.settings import Settings
from p2v_stream.state.interests import Interest, InterestFile
from tests.helpers import PAPERS, deltas, library_of

HELD, NEXT = PAPERS[:560], PAPERS[560:]  # the library ends in June 2023
IDS = [paper["id"] for paper in HELD]


def dated(published, count, cites=True):
    return [
        {"id": f"odd {n}", "published": published, "references": HELD[-n]["references"] * cites}
        for n in range(count)
    ]


def bibliography(published):
    outside = [f"outside {n}" for n in range(20_000 - len(IDS))]
    return [{"id": "odd", "published": published, "references": IDS + outside}]


ODD = {
    "the bare current year": dated("2023", 30),
    "a later month": dated("2023-10", 30),
    "a later year": dated("2025", 400),
    "9999": dated("9999", 400),
    "very old": dated("0001", 400, cites=False),
    "20,000 references": bibliography(HELD[-1]["published"]),
    "20,000 references a year ago": bibliography(HELD[-70]["published"]),
}


def forecasts_and_boosts(papers):
    engine = Engine(Settings(threads=1, dimension=8))
    feeding.load(engine, deltas(papers))
    history, rows = History(engine), np.int32([*map(engine.library.ids.find, IDS)])
    return Forecaster(history, None).predict(history, rows)[:, 0], boosts(engine.library, rows)


@pytest.fixture(scope="module")
def undisturbed():
    return forecasts_and_boosts(HELD)


@pytest.mark.parametrize("kind", ODD)
def test_forecasts_and_boosts_stay_within_a_tenth(undisturbed, kind):
    forecast, boost = forecasts_and_boosts(HELD + ODD[kind])
    assert np.quantile(np.abs(forecast / undisturbed[0] - 1), 0.99) < 0.1
    np.testing.assert_allclose(boost, undisturbed[1], rtol=0.1)


def alerts_after(odd, folder, is_streamed):
    engine = Engine(Settings(threads=1, dimension=32, effort=0.1))
    feeding.stream(engine, deltas(HELD if is_streamed else HELD + odd))
    feeding.settle(engine)
    feeding.stream(engine, deltas(odd * is_streamed))
    feeding.settle(engine)
    since = {"arrivals": len(engine.library.arrivals.values), "per_week": 0.15}
    InterestFile(folder).add(*(Interest(name=id, papers=[id], **since) for id in IDS[-30:]))
    engine.apply(deltas(NEXT))
    groups = filter(None, Matcher(engine, folder).groups())
    return {match[:2] for group in groups for match in group.matches}


@pytest.fixture(scope="module")
def usual_alerts(tmp_path_factory):
    return alerts_after([], tmp_path_factory.mktemp("usual"), is_streamed=True)


@pytest.mark.parametrize("is_streamed", [True, False])
@pytest.mark.parametrize("kind", ["the bare current year", "9999", "20,000 references"])
def test_alerts_stay_within_a_tenth(usual_alerts, tmp_path, kind, is_streamed):
    alerts = alerts_after(ODD[kind], tmp_path, is_streamed)
    assert len(alerts ^ usual_alerts) < 0.1 * len(usual_alerts)


def daily(first, days, every=1, each=1):
    start = datetime.date.fromisoformat(first)
    return [str(start + datetime.timedelta(n)) for n in range(0, days, every)] * each


DAYS = daily("2017-01-01", 850, each=3)  # to the end of April 2019
MONTHS, YEARS = [day[:7] for day in DAYS], [str(year) for year in range(2010, 2020)] * 50


@pytest.mark.parametrize(
    ("published", "present"),
    [
        (DAYS + ["2019"] * 600 + ["2019-06"] * 100 + ["2020-01-01"] * 100, "2019-04-30"),
        (DAYS + daily("2019-06-01", 900, every=4), "2019-04-30"),
        (DAYS + daily("2090-01-01", 900, each=5), "2019-04-30"),
        (DAYS + daily("2024-01-01", 100, each=3), "2024-04-09"),
        (DAYS + ["2020", "2021", "2022"] * 300, "2022-12-31"),
        (MONTHS + ["2019"] * 400, "2019-04-30"),
        (YEARS + DAYS[:30], "2019-12-31"),
        (YEARS + ["2021"] * 400, "2019-12-31"),
        (YEARS + ["2020"] * 25, "2020-12-31"),
        (["2019-03-04"] * 50 + ["9999", "2091-03-04", "0001", None], "2019-03-04"),
    ],
    ids=[
        "coarse dates among days",
        "scattered later days",
        "days that are yet to come",
        "a feed that resumes",
        "a library that goes on in years",
        "a bare year among months",
        "a few days among years",
        "a year after a gap",
        "the next year",
        "one day",
    ],
)
def test_the_present_is_the_last_day_up_to_which_papers_kept_coming(published, present):
    library = library_of([{"id": n, "published": date} for n, date in enumerate(published)])
    assert iso(library.dates.span()[1]) == present


def test_a_library_of_bare_years_reaches_the_year_that_is_under_way(monkeypatch):
    monkeypatch.setattr(dates, "today", datetime.date(2018, 3, 1).toordinal)
    library = library_of([{"id": n, "published": date} for n, date in enumerate(YEARS)])
    assert iso(library.dates.span()[1]) == "2018-12-31"
