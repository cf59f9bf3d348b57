"""Saved interests, and the new papers that match them, without Kafka."""

import datetime
import shutil
import sqlite3
from collections import Counter
from contextlib import closing

import numpy as np
import pytest

from benchmarks.synthetic import synthetic_papers
from p2v_stream import P2V, Interests, P2VError
from p2v_stream.alerts import matcher
from p2v_stream.alerts.profiles import exceeded_by
from p2v_stream.model.engine import Engine
from p2v_stream.settings import Settings
from p2v_stream.state.backup import copy_library
from p2v_stream.state.folder import StateFolder
from p2v_stream.state.interests import Interest, InterestFile
from tests.helpers import PAPERS, UNSEEN, JournalWriter, ask, deltas, p2v

SEEDS = [paper["id"] for paper in PAPERS if paper["venue"] == "Synthetic astronomy"][-5:]
STARS = {"id": "stars", "title": "Galaxy, star, orbit, telescope, nebula, comet and quasar"}
WAGES = {"id": "wages", "title": "Inflation, tariff, wage, auction, credit and pension"}


@pytest.fixture
def state(trained, tmp_path):
    return shutil.copytree(trained, tmp_path / "state")


def train(state, *records):
    P2V(state, threads=1, effort=0.01).train(records)


def matched(state, name=None):
    return [alert["id"] for alert in Interests(state).alerts(name, k=10_000)]


def test_a_paper_with_only_a_title_matches_seeds_or_a_text(state):
    interests = Interests(state)
    interests.add("seeds", SEEDS)
    interests.add("text", text="tariffs and wages under inflation")
    train(state, STARS, WAGES, {"id": "blank"})
    assert (matched(state, "seeds"), matched(state, "text")) == (["stars"], ["wages"])
    [why] = interests.alerts("text")[0]["why"]
    assert {*why.removeprefix("uses the words ").split(", ")} == {"inflation", "tariff", "wage"}


def test_a_reason_names_the_seed_that_is_cited(state):
    Interests(state).add("seeds", SEEDS)
    seed = P2V(state).paper(SEEDS[0])
    train(state, STARS | {"references": [*SEEDS[:2], seed["references"][0]]})
    why = Interests(state).alerts()[0]["why"]
    assert why[0] == f"cites “{seed['title']}” and 1 more of your papers"
    assert why[1].startswith("shares ") and why[2].startswith("uses the word")


def test_only_a_new_paper_matches_and_only_once(state):
    train(state, STARS | {"id": "before"})
    Interests(state).add("seeds", SEEDS)
    train(state, STARS, STARS | {"id": "backfill", "published": "2016"}, {"id": "late"})
    train(state, STARS, STARS | {"abstract": "Redshift"}, {"id": "before", "abstract": "Planet"})
    train(state, {"id": "stars", "deleted": True})
    assert matched(state) == []
    train(state, STARS, {"id": "stars", "merged_into": "renamed"}, *PAPERS[-30:])
    train(state, STARS | {"id": "published", "aliases": ["before"]})
    assert matched(state) == ["renamed"]
    train(state, STARS | {"id": "late"})
    assert matched(state) == ["late", "renamed"]


def test_filters_hold(state):
    train(state, {"id": SEEDS[0], "metadata": {"shelf": "A"}})
    filters = {"shelf": {"where": {"Shelf": ["a", "b"]}}, "author": {"where": {"author": "Li, W."}}}
    for name, among in (filters | {"years": {"since": 2024}}).items():
        Interests(state).add(name, SEEDS, **among)
    fields = {
        "shelf": {"metadata": {"shelf": ["B", "C"]}},
        "author": {"authors": [{"name": "Wei Li", "id": "A1"}]},
        "years": {"published": "2024-06"},
    }
    train(state, WAGES | fields["shelf"], *(STARS | {"id": id} | one for id, one in fields.items()))
    assert {name: matched(state, name) for name in fields} == {name: [name] for name in fields}


def test_a_reader_gets_about_as_many_papers_as_were_asked_for(tmp_path):
    """40 papers come in a week. The second half of the library takes 15 weeks."""
    first = datetime.date(2020, 1, 1)
    papers = [
        paper | {"published": str(first + datetime.timedelta(at * 7 / 40))}
        for at, paper in enumerate(synthetic_papers(1200))
    ]
    P2V(tmp_path, threads=1, effort=0.2).train(papers[:600])
    interests = Interests(tmp_path)
    for per_week in (1, 4):
        for at in range(10):
            interests.add(f"{per_week} {at}", papers[500 + at]["id"], per_week=per_week)
    for start in range(600, 1200, 200):
        train(tmp_path, *papers[start : start + 200])
    counts = Counter(alert["interest"][0] for alert in interests.alerts(k=10_000))
    assert 0.5 < counts["1"] / (10 * 15) < 2 and 3 < counts["4"] / (10 * 15) < 6.5


def test_thresholds_follow_training_and_the_rate_of_undated_papers(tmp_path, monkeypatch):
    monkeypatch.setattr(matcher.recent, "SAMPLED", 1000)
    papers = [paper | {"published": None} for paper in synthetic_papers(1100)]
    engine = Engine(Settings(threads=1, dimension=16, effort=0.02))
    engine.apply(deltas(papers[:1000]))
    InterestFile(tmp_path).add(
        *(Interest(name=p["id"], papers=[p["id"]], per_week=1, arrivals=1000) for p in papers[:20])
    )
    running, n_matches = matcher.Matcher(engine, tmp_path), 0
    assert not any(running.groups()) and not running.is_stale
    while engine.schedule.backlog:
        engine.train(100_000)
    assert running.is_stale
    for start in range(1000, 1100, 2):
        if running.is_stale:
            list(running.recalibrate())
        engine.apply(deltas(papers[start : start + 2]))
        n_matches += sum(len(group.matches) for group in running.groups() if group)
    assert 0.5 < n_matches / 20 < 8  # a fifth of the papers would be 20


def test_a_threshold_beyond_the_sample_is_estimated():
    samples = np.random.default_rng(0).exponential(size=(50, 1000))
    for count in (100, 0.1):
        found = np.mean([exceeded_by(count, scores) for scores in samples])
        assert found == pytest.approx(np.log(1000 / count), rel=0.05)


def test_papers_that_a_killed_writer_had_not_matched_are_matched_by_the_next(state):
    Interests(state).add("seeds", SEEDS)
    with closing(JournalWriter(state)) as writer:
        writer.write(STARS)
    assert matched(state) == []
    train(state, WAGES)
    assert matched(state) == ["stars"]


def test_a_running_matcher_follows_the_interests(state, monkeypatch):
    monkeypatch.setattr(matcher, "BLOCK", 2)
    monkeypatch.setattr(matcher, "GROUP", 7)
    interests, engine = Interests(state), StateFolder(state).load(Settings()).engine
    running = matcher.Matcher(engine, state)

    def matches(papers):
        engine.apply(deltas(papers))
        groups = [*filter(None, running.groups())]
        pairs = (zip(group.profiles, group.matches, strict=True) for group in groups)
        return [(profile.interest.name, match.paper) for some in pairs for profile, match in some]

    assert matches([]) == []
    for name in "abcde":
        interests.add(name, SEEDS)
    assert matches([STARS]) == [(name, "stars") for name in "abcde"]
    for name in "abc":
        interests.remove(name)
    found = matches(UNSEEN)
    assert len(found) == len({*found}) and {name for name, _ in found} == {"d", "e"}
    on_topic = {paper["id"] for paper in UNSEEN if "astronomy" in paper["venue"]}
    assert on_topic <= {paper for _, paper in found} and len(found) < 4 * len(on_topic)


def test_an_alert_fits_in_a_message_whatever_the_title(state):
    Interests(state).add("seeds", SEEDS)
    train(state, STARS | {"title": (title := STARS["title"] + " " * 2_000_000 + "end")})
    assert Interests(state).alerts()[0]["title"] == title[:2000]


def test_a_backup_has_the_interests_and_their_alerts(state, tmp_path):
    Interests(state).add(
        "seeds", SEEDS, text="comets", per_week=2, where={"venue": "A"}, since=1990
    )
    Interests(state).add("all", SEEDS)
    train(state, STARS)
    copy_library(StateFolder(state), StateFolder(copy := tmp_path / "copy"))
    assert Interests(copy).list() == Interests(state).list()
    train(copy, STARS, STARS | {"id": "next"})
    assert matched(copy) == ["next", "stars"]


def test_a_removed_interest_leaves_no_text_and_no_alert(state):
    Interests(state).add("secret", text="galaxy orbit xylophone")
    train(state, STARS)
    Interests(state).remove("secret")
    Interests(state).add("secret", SEEDS)
    assert matched(state) == [] and b"xylophone" not in (state / "interests.sqlite").read_bytes()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"name": "taken"}, "already"),
        ({"name": " "}, "name"),
        ({"papers": ["unknown"]}, "No paper has the id"),
        ({"papers": [], "text": "of the"}, "telling word"),
        ({"text": "x" * 20_001}, "20,000 characters"),
        ({"per_week": float("nan")}, "papers a week"),
        ({"where": {"shelf": "A"}}, "The fields are"),
    ],
)
def test_a_bad_interest_is_refused(state, arguments, message):
    Interests(state).add("taken", SEEDS)
    with pytest.raises(P2VError, match=message):
        Interests(state).add(**{"name": "new", "papers": SEEDS} | arguments)


def test_a_file_that_cannot_be_read_costs_no_paper(state, caplog):
    Interests(state).add("seeds", SEEDS)
    with closing(sqlite3.connect(state / "interests.sqlite")) as db:
        db.execute("PRAGMA user_version = 2")
        train(state, STARS)
        assert "Upgrade p2v-stream" in caplog.text and P2V(state).paper("stars")
        db.execute("PRAGMA user_version = 1")
    train(state, WAGES)
    assert matched(state) == ["stars"]


@pytest.mark.parametrize("value", ["'{}'", "CAST(x'ff' AS TEXT)"])
def test_a_damaged_interest_does_not_stop_training(state, caplog, value):
    Interests(state).add("seeds", SEEDS, where={"venue": "half a character \udcff"})
    with closing(sqlite3.connect(state / "interests.sqlite")) as db, db:
        db.execute(f"UPDATE interests SET interest = {value}")
    train(state, STARS)
    assert "interests.sqlite" in caplog.text and P2V(state).paper("stars")


def test_the_commands(state):
    folder = "--state", state
    p2v("interests", "add", "sky", *SEEDS, "--per-week", 2, "--where", "author=Ann Lee", *folder)
    assert "2 more" in (listed := p2v("interests", "list", *folder).stdout)
    assert "author=Ann Lee" in listed
    train(state, STARS | {"authors": ["Ann Lee"]})
    assert ask("alerts", "sky", *folder) == Interests(state).alerts() != []
    p2v("interests", "remove", "sky", *folder)
    assert "no interest 'sky'" in p2v("alerts", "sky", *folder, ok=False).stderr
