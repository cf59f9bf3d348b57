import datetime
import errno
import json
import random
import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy.sparse import csr_array

from p2v_stream import P2V, P2VError
from p2v_stream.events.schema import to_event
from p2v_stream.forecast import backtest, links, stored
from p2v_stream.forecast.features import CitationFeatures
from p2v_stream.forecast.forecaster import Forecaster
from p2v_stream.forecast.history import History, PaperBatch
from p2v_stream.forecast.neighbours import PRIOR_WEIGHT, RecentPapers
from p2v_stream.forecast.text import FOLDS, BigramTfIdf, TextRegression
from p2v_stream.library.dates import iso, last_day
from p2v_stream.model import feeding
from p2v_stream.model.engine import Engine
from p2v_stream.settings import Settings
from p2v_stream.storage._ragged import Ragged
from tests.helpers import PAPERS, UNSEEN, ask, deltas, p2v, write_jsonl


def engine_of(papers):
    """Not trained, as a past day's features use no vector."""
    engine = Engine(Settings(threads=1))
    feeding.load(engine, deltas(papers))
    return engine


def features_on(engine, day, papers):
    history, rows = History(engine), np.int32([engine.library.ids.find(p["id"]) for p in papers])
    return np.column_stack(CitationFeatures.fit(history, day).transform(history.papers(rows)))


def test_later_papers_do_not_change_the_features_of_an_earlier_example():
    earlier, day = PAPERS[:320], last_day(PAPERS[319]["published"])
    earlier = [*earlier, {"id": "bare", "title": PAPERS[0]["title"], "published": iso(day)}]
    # One reference points forward, as a revision's would.
    engine = engine_of([*earlier, {"citing": PAPERS[300]["id"], "cited": PAPERS[400]["id"]}])
    before = features_on(engine, day, earlier)
    feeding.load(engine, deltas(PAPERS[320:]))
    assert np.array_equal(features_on(engine, day, earlier), before)
    assert before.std(axis=0).all()  # every feature was at stake
    assert not np.array_equal(features_on(engine, day + 365, earlier), before)


def test_features_do_not_depend_on_the_order_of_arrival():
    day, asked = last_day("2020"), PAPERS[:300]
    in_order, backwards = (features_on(engine_of(p), day, asked) for p in (PAPERS, PAPERS[::-1]))
    np.testing.assert_allclose(in_order, backwards, atol=1e-3)


def test_features_do_not_depend_on_the_size_of_a_block(monkeypatch):
    engine, day = engine_of(PAPERS), last_day("2022")
    whole = features_on(engine, day, PAPERS)
    monkeypatch.setattr(links, "BLOCK", 7)
    assert np.array_equal(features_on(engine, day, PAPERS), whole)


def test_the_co_cited_trend_leaves_out_the_papers_own():
    cited = [{"id": name, "published": "2018-01-01"} for name in "abc"]
    citing = [
        {"id": "early", "published": "2018-06-01", "references": ["a", "c"]},
        {"id": "late", "published": "2020-01-01", "references": ["a", "b"]},
    ]
    engine = engine_of(cited + citing)
    table = CitationFeatures.fit(History(engine), last_day("2020-01-01")).statistics.papers
    a, b, c = (engine.library.ids.find(name) for name in "abc")
    early = np.exp((last_day("2018-06-01") - last_day("2020-01-01")) / 365)
    expected = (table["trend"][b] + early * table["trend"][c]) / 2 / (1 + early + 1)
    assert table["co-cited trend"][a] == pytest.approx(expected, rel=1e-4)
    assert (table["last 365 days"][a], table["ever"][a]) == (1, 2)


@pytest.fixture
def fits(monkeypatch):
    """The days for which features were fitted. Even a small library's are stored."""
    days, fit = [], CitationFeatures.fit
    monkeypatch.setattr(stored, "FEWEST_ROWS", 0)
    monkeypatch.setattr(
        CitationFeatures, "fit", lambda h, day, v: days.append(day) or fit(h, day, v)
    )
    return days


def present_features(engine, cache):
    history = History(engine)
    papers = history.papers(
        rows := np.arange(history.n_rows, dtype=np.int32), history.vectors(rows)
    )
    return np.column_stack(stored.present_features(history, cache).transform(papers))


@pytest.mark.parametrize("fields", [("title", "abstract", "authors"), ()])
def test_stored_features_are_mapped_and_not_fitted_again(fits, tmp_path, fields):
    kept = ("id", "published", "references", *fields)
    engine = engine_of([{name: paper[name] for name in kept} for paper in PAPERS])
    for leftover in ("citation-features-0.bin", "citation-features-killed.partial"):
        (tmp_path / leftover).touch()
    first, second = (present_features(engine, tmp_path) for _ in range(2))
    assert len(fits) == 1 and [file.name for file in tmp_path.iterdir()] == [stored.FILE]
    assert np.array_equal(first, second) and np.array_equal(first, present_features(engine, None))


@pytest.mark.parametrize(
    ("events", "is_stale"),
    [
        ([{"id": "new", "published": "2020", "references": [PAPERS[0]["id"]]}], False),
        ([{"id": f"new {n}"} for n in range(12)], True),
        ([{"id": f"new {n}", "published": "2024-02-01"} for n in range(3)], True),
        ([{"id": paper["id"], "published": "2019"} for paper in PAPERS[:12]], True),
        ([{"citing": PAPERS[-1]["id"], "cited": paper["id"]} for paper in PAPERS[:200]], True),
    ],
    ids=["one paper", "more papers", "a later present", "other dates", "more links"],
)
def test_stored_features_go_stale_as_the_library_changes(fits, tmp_path, events, is_stale):
    engine = engine_of(PAPERS)
    present_features(engine, tmp_path)
    feeding.load(engine, deltas(events))
    present_features(engine, tmp_path)
    assert len(fits) == 1 + is_stale


def test_a_reused_row_does_not_inherit_stored_features(fits, tmp_path):
    citing = PAPERS[500]["id"]
    engine = engine_of([*PAPERS, {"citing": citing, "cited": "gone"}])
    row = engine.library.ids.find("gone")
    assert present_features(engine, tmp_path)[row, 1:4].all()  # its three rates
    feeding.load(engine, deltas([{"citing": citing, "cited": "gone", "deleted": True}]))
    feeding.load(engine, deltas([{"id": "new", "published": "2020"}]))
    assert engine.library.ids.find("new") == row
    assert not present_features(engine, tmp_path)[row, 1:4].any() and len(fits) == 1


def test_a_reused_row_does_not_inherit_an_authors_record():
    engine = engine_of([*PAPERS[:300], {"id": PAPERS[250]["id"], "authors": ["Former"]}])
    features, keys = (
        CitationFeatures.fit(History(engine), last_day("2019")),
        engine.library.authors.keys,
    )
    row = keys.find("former")
    feeding.load(engine, deltas([{"id": PAPERS[250]["id"], "authors": ["Author 1"]}]))
    feeding.load(engine, deltas([{"id": name, "authors": [name]} for name in ("one", "two")]))
    assert row in (keys.find("one"), keys.find("two"))
    rows = np.int32([engine.library.ids.find(name) for name in ("one", "two")])
    assert np.array_equal(*features.transform(History(engine).papers(rows)).content)


@pytest.mark.parametrize("share_left", [0, 0.5])
def test_damaged_features_are_fitted_and_stored_again(fits, tmp_path, share_left):
    engine, file = engine_of(PAPERS[:200]), tmp_path / stored.FILE
    expected, whole = present_features(engine, tmp_path), file.read_bytes()
    file.write_bytes(whole[: int(share_left * len(whole))])
    assert np.array_equal(present_features(engine, tmp_path), expected)
    assert file.read_bytes() == whole


def test_features_that_cannot_be_stored_are_used_all_the_same(fits, tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(stored.os, "fsync", full)
    engine = engine_of(PAPERS[:200])
    assert np.array_equal(present_features(engine, tmp_path), present_features(engine, None))
    assert not any(tmp_path.iterdir())


def test_many_threads_get_the_forecasts_that_one_does():
    engine, parts = engine_of(PAPERS[:250]), np.arange(240, dtype=np.int32).reshape(24, 10)
    forecaster = Forecaster(History(engine), None)
    with ThreadPoolExecutor(8) as pool:
        found = list(pool.map(lambda rows: forecaster.predict(History(engine), rows), parts))
    alone = forecaster.predict(History(engine), parts.ravel())
    np.testing.assert_allclose(np.concatenate(found), alone, rtol=1e-6)


def test_a_text_is_scored_without_its_own_outcome():
    rng = np.random.default_rng(0)
    texts = Ragged.from_packed(np.full(200, 20), rng.integers(500, size=4000))
    folds, noise = np.arange(200) % FOLDS, rng.normal(size=(200, 1))
    rows, tfidf = np.arange(200), BigramTfIdf.fit(texts)
    texts = tfidf.vectors(texts)
    regression = TextRegression.fit(tfidf, texts, rows, folds, noise, np.ones((200, 1)))
    left_out, fitted_on = (regression.predict(texts, r)[:, 0] for r in (rows, rows + 200))
    assert abs(np.corrcoef(left_out, noise[:, 0])[0, 1]) < 0.2
    assert np.corrcoef(fitted_on, noise[:, 0])[0, 1] > 0.8


def test_neighbours_are_near_by_both_their_terms_and_their_vectors():
    terms = csr_array(np.float32([[1, 0], [1, 0], [0, 1], [1, 0]]))
    vectors = np.float32([[1, 0], [0, 1], [1, 0], [1, 0]])
    figures = np.float32([[2, 1, 0.1], [-1, 1, 0.3], [50, 1, 1], [50, 1, 1]])
    recent = RecentPapers(np.arange(4), terms.T.tocsr(), vectors, figures)
    last, prior = np.int32([3]), 1 + PRIOR_WEIGHT
    by_terms, by_both = (recent.around(last, terms[last], v)[0] for v in (None, vectors[last]))
    assert by_terms == pytest.approx([0.5 / prior, 0.2])
    assert by_both == pytest.approx([2 / prior, 0.1])


def test_a_large_library_is_sampled_evenly_over_its_recent_years(monkeypatch):
    history, day = History(engine_of(PAPERS)), last_day("2022")
    every = history.days[history.recent(day)]
    monkeypatch.setattr("p2v_stream.forecast.history.MOST_RECENT", 40)
    some = history.days[history.recent(day)]
    assert len(some) == 40 < len(every) / 4
    assert np.percentile(some, [10, 90]) == pytest.approx(np.percentile(every, [10, 90]), abs=60)


def fashions(bare_years=False):
    """Papers on "dark matter", and those by Star, are each cited eight times as often."""
    rng, papers, appeal = random.Random(0), [], []
    for number in range(720):
        title = rng.choice(["dark matter", "matter dark", "light", "sound"])
        author = rng.choice(["Star", "Alder", "Birch", "Cedar"])
        cited = rng.choices(papers[-200:], appeal[-200:], k=10) if papers else []
        day = str(datetime.date(2015, 1, 1) + datetime.timedelta(3 * number))
        papers.append(
            {
                "id": f"p{number}",
                "title": title,
                "authors": [author],
                "published": day[:4] if bare_years else day,
                "references": [paper["id"] for paper in cited],
            }
        )
        appeal.append(8 ** ((title == "dark matter") + (author == "Star")))
    return papers


@pytest.fixture(scope="module")
def fashionable(tmp_path_factory):
    library = P2V(tmp_path_factory.mktemp("fashionable"), threads=1, effort=0.01)
    library.train(fashions())
    return library


def test_words_and_authors_count_where_references_are_missing(fashionable):
    drafts = [
        {"title": "matter dark", "authors": ["Alder"]},
        {"title": "dark matter", "authors": ["Alder"]},
        {"title": "matter dark", "authors": ["STAR"]},
    ]
    plain, by_words, by_author = (f["predicted"] for f in fashionable.influence(drafts=drafts))
    assert min(by_words, by_author) > 1.5 * plain


def test_drafts_without_references_are_not_taken_for_papers_that_cite_nothing(fashionable):
    papers = fashions()
    got = [
        sum(paper["id"] in later["references"] for later in papers[number : number + 122])
        for number, paper in enumerate(papers[300:590], 300)
    ]
    forecasts = fashionable.influence(drafts=[{"title": p["title"]} for p in papers[300:590]])
    assert 0.5 < sum(f["predicted"] for f in forecasts) / sum(got) < 2


@pytest.mark.parametrize("bare_years", [False, True])
def test_a_small_library_beats_last_years_count(bare_years):
    papers = fashions(bare_years)
    past = [paper for paper in papers if paper["published"] < "2020"]
    last_year, truth = (
        [
            sum(p["id"] in q["references"] for q in papers if q["published"][:4] == year)
            for p in past
        ]
        for year in ("2019", "2020")
    )
    history = History(engine_of(past))
    forecast = Forecaster(history, None).predict(history, np.int32(range(len(past))))[:, 0]
    assert np.corrcoef(forecast, truth)[0, 1] > np.corrcoef(last_year, truth)[0, 1] + 0.1
    assert forecast.sum() == pytest.approx(sum(truth), rel=0.3)


def test_a_draft_gets_the_forecast_that_it_would_get_on_arrival():
    engine = Engine(Settings(threads=1, effort=0.02))
    feeding.stream(engine, deltas(PAPERS))
    feeding.settle(engine)
    forecaster = Forecaster(History(engine), None)
    paper = UNSEEN[0] | {"authors": [*PAPERS[5]["authors"], "Newcomer", ""]}
    paper |= {"id": "new", "references": [PAPERS[590]["id"], PAPERS[7]["id"], "unknown"]}
    draft = PaperBatch.of_drafts(engine, [to_event(paper)], forecaster.present)
    engine.apply(deltas([paper | {"published": iso(forecaster.present)}]))
    arrived = forecaster.predict(History(engine), np.int32([engine.library.ids.find("new")]))
    np.testing.assert_allclose(forecaster.predict_papers(draft), arrived, rtol=0.01)


def test_drafts_are_answered_in_their_order_and_change_nothing(trained, tmp_path):
    library = P2V(trained)
    drafts = [UNSEEN[3], {"title": "Xylophones"}, UNSEEN[0], UNSEEN[3], {"id": "bare"}]
    file = write_jsonl(tmp_path / "drafts.jsonl", [*drafts[:2], {"context": "A"}, *drafts[2:]])
    before = library.stats(), library.influence()
    done = p2v("influence", "--drafts", file, "--state", trained, "--json")
    forecasts = list(map(json.loads, done.stdout.splitlines()))
    assert "Set aside" in done.stderr and "citing sentence" in done.stderr
    assert [f["id"] for f in forecasts] == [draft.get("id", "(draft)") for draft in drafts]
    assert all(0 <= f["low"] <= f["predicted"] <= f["high"] for f in forecasts)
    assert forecasts == [library.influence(drafts=draft)[0] for draft in drafts]
    assert (P2V(trained).stats(), P2V(trained).influence()) == before
    with pytest.raises(P2VError, match="no draft"):
        library.influence(drafts={"context": "a sentence"})
    with pytest.raises(P2VError, match="not both"):
        library.influence(PAPERS[0]["id"], drafts=drafts)


def test_a_library_without_vector_or_authors_has_forecasts_and_a_backtest(tmp_path):
    library = P2V(tmp_path, threads=1, effort=0.01)
    library.train([{k: p[k] for k in ("id", "published", "references")} for p in PAPERS[:300]])
    assert 0 < library.influence(drafts=UNSEEN[0])[0]["predicted"] < 100
    forecast, without_vector, *_ = library.backtest()
    assert forecast["pearson"] == without_vector["pearson"] > 0.3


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
    saved = json.loads(next(trained.glob("cache/influence-*")).read_text())
    assert saved["regression"]["coefficients"]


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


def test_the_backtest_forecasts_with_vectors_that_know_nothing_of_the_last_year(monkeypatch):
    guesses = []
    monkeypatch.setattr(backtest, "_scores", lambda guess, *_: guesses.append(guess) or {})
    papers = [p | {"published": p["published"][:4]} for p in PAPERS if p["published"] < "2021"]
    others = [
        p | {"references": [PAPERS[0]["id"]]} if p["published"] == "2020" else p for p in papers
    ]
    for library in (papers, others):
        engine = Engine(Settings(threads=1, effort=0.02))
        feeding.stream(engine, deltas(library))
        feeding.settle(engine)
        backtest.backtest(engine)
    assert all(map(np.array_equal, guesses[:4], guesses[4:]))
    assert not np.array_equal(guesses[0], guesses[1])  # the vector is used


def test_with_too_little_history_it_refuses_to_guess(tmp_path):
    P2V(tmp_path, effort=0.01).train(PAPERS[:100])
    assert (
        "needs 2 years of dated history" in p2v("influence", "--state", tmp_path, ok=False).stderr
    )
    P2V(tmp_path / "undated").train([{"id": "a", "references": ["b"]}])
    with pytest.raises(P2VError, match="has no dates"):
        P2V(tmp_path / "undated").influence()
