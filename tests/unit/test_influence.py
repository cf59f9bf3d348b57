import json
import shutil

import numpy as np
import pytest

from p2v_stream import P2V, P2VError
from p2v_stream.answers.influence.features import Standing
from p2v_stream.answers.influence.history import History
from p2v_stream.library.dates import iso, last_day
from p2v_stream.model import feeding
from p2v_stream.model.engine import Engine
from p2v_stream.settings import Settings
from tests.helpers import PAPERS, ask, deltas, library_of, p2v


def engine_of(papers):
    engine = Engine(Settings(threads=1, effort=0.05))
    for start in range(0, len(papers), 64):  # as they would come live, with first vectors
        engine.apply(deltas(papers[start : start + 64]))
    return engine


def features_on(engine, day, papers):
    history, rows = History(engine), np.int32([engine.library.ids.find(p["id"]) for p in papers])
    return Standing(history, day).describe(history.papers(rows, day))[0]


def test_later_papers_do_not_change_the_features_of_an_earlier_example():
    earlier, day = PAPERS[:320], last_day(PAPERS[319]["published"])
    # One reference points forward, as a revision's would.
    engine = engine_of([*earlier, {"citing": PAPERS[300]["id"], "cited": PAPERS[400]["id"]}])
    before = features_on(engine, day, earlier)
    feeding.stream(engine, deltas(PAPERS[320:]))
    feeding.settle(engine)
    assert np.array_equal(features_on(engine, day, earlier), before)
    assert before[:, :-1].std(axis=0).all()  # every feature was at stake, the vector's too
    assert not np.array_equal(features_on(engine, day + 365, earlier), before)


def test_counts_go_by_date_and_a_late_paper_has_no_vector():
    day, asked = last_day("2020"), PAPERS[:300]
    in_order, backwards = (features_on(engine_of(p), day, asked) for p in (PAPERS, PAPERS[::-1]))
    np.testing.assert_allclose(in_order[:, :-2], backwards[:, :-2], atol=1e-4)
    assert in_order[:, -1].any() and not backwards[:, -2:].any()


def test_a_paper_that_was_cited_before_its_citers_had_dates_has_no_vector():
    links = [{"citing": "undated", "cited": PAPERS[250]["id"]}]
    has_vector = features_on(engine_of(links + PAPERS[:300]), last_day("2020"), PAPERS[249:252])[
        :, -1
    ]
    assert has_vector.tolist() == [1, 0, 1]


def test_a_retrain_drops_the_first_vectors_of_the_old_space():
    engine = engine_of(PAPERS[:300])
    engine.restart(engine.settings)
    assert not features_on(engine, last_day("2020"), PAPERS[:300])[:, -2:].any()


@pytest.mark.parametrize(
    ("dates", "present"),
    [
        (["2018", "2019"] * 5, "2019-12-31"),
        (["2019-01", "2019-02"] * 5, "2019-02-28"),
        (["2019-03-04"] * 50 + ["9999", "2091-03-04", "0001", None], "2019-03-04"),
    ],
)
def test_the_present_is_the_latest_date_that_a_real_share_has_reached(dates, present):
    library = library_of([{"id": n, "published": date} for n, date in enumerate(dates)])
    assert iso(library.dates.span()[1]) == present


def test_forecasts_have_intervals_and_follow_the_citations_so_far(trained):
    forecasts = ask("influence", "--state", trained)
    assert [forecast["id"] for forecast in forecasts] == [paper["id"] for paper in PAPERS]
    assert all(0 <= f["low"] <= f["predicted"] <= f["high"] for f in forecasts)
    cited = [sum(paper["id"] in other["references"] for other in PAPERS) for paper in PAPERS]
    assert np.corrcoef([forecast["predicted"] for forecast in forecasts], cited)[0, 1] > 0.8
    assert P2V(trained).influence([PAPERS[9]["id"], PAPERS[2]["id"]]) == [
        forecasts[9],
        forecasts[2],
    ]
    assert json.loads(next(trained.glob("cache/influence-*")).read_text())["regression"]["networks"]


def test_freak_records_do_not_move_the_other_forecasts(trained, tmp_path):
    library = P2V(shutil.copytree(trained, tmp_path / "state"), effort=0.01)
    before, everyone = library.influence(), [paper["id"] for paper in PAPERS]
    crowd = [f"Author {number}" for number in range(3000)]
    dates = {"future": "9999", "past": "0001", "undated": None}
    library.train(
        [
            {"id": n, "published": d, "references": everyone, "authors": crowd}
            for n, d in dates.items()
        ]
    )
    after = library.influence()
    assert after[0]["after"][:7] == before[0]["after"][:7]
    old, new = (np.array([forecast["predicted"] for forecast in f]) for f in (before, after))
    assert np.abs(new[:600] - old).sum() < 0.25 * old.sum() and new[600:].max() < new[:600].max()


def test_the_backtest_reports_each_method(trained):
    scores = {score["method"]: score for score in P2V(trained).backtest()}
    assert [*scores] == [
        "forecast",
        "without the vector",
        "last year's count",
        "four-layer network",
    ]
    assert scores["forecast"]["pearson"] > scores["last year's count"]["pearson"] > 0.3
    assert 0.75 < scores["forecast"]["inside_interval"] <= 1


def test_with_too_little_history_it_refuses_to_guess(tmp_path):
    P2V(tmp_path, effort=0.01).train(PAPERS[:100])
    assert (
        "needs 2 years of dated history" in p2v("influence", "--state", tmp_path, ok=False).stderr
    )
    P2V(tmp_path / "undated").train([{"id": "a", "references": ["b"]}])
    with pytest.raises(P2VError, match="has no dates"):
        P2V(tmp_path / "undated").influence()
