"""The measurements behind the metrics, and the checks of `p2v status`, with no servers."""

import json
import time

import numpy as np
import pytest

from p2v_stream.errors import NotFinite
from p2v_stream.model import feeding
from p2v_stream.model.engine import Engine
from p2v_stream.settings import Settings
from p2v_stream.streaming.monitoring import samples, status
from p2v_stream.streaming.monitoring.health import Health
from p2v_stream.streaming.monitoring.heartbeat import Heartbeat
from p2v_stream.streaming.monitoring.quality import Quality
from tests.helpers import PAPERS, UNSEEN, deltas, p2v, write_jsonl

RARE = samples.RARE_NORM
UNTRAINED_LOSS = 6 * np.log(2)


def trained_on(records, **settings):
    engine = Engine(Settings(**{"threads": 1, "effort": 0.3} | settings))
    feeding.stream(engine, deltas(records))
    feeding.settle(engine)
    return engine


def limit_of(engine):
    return samples.rare_norm_limit(engine.samplers.params, engine.provisional)


def quality_of(engine, records):
    quality = Quality(np.random.default_rng(0))
    return [score for delta in deltas(records) for score in quality.score(engine, [delta])]


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(scope="module")
def engine():
    return trained_on(PAPERS)


def test_rare_papers_pass_the_limit_only_without_decay(engine):
    undecayed = samples.norms(trained_on(PAPERS[:300], decay=0, effort=1))
    assert samples.norms(engine)[RARE] < limit_of(engine) < undecayed[RARE]
    assert undecayed[RARE] > undecayed["papers", "input", "frequent", "0.5"]


def test_text_alone_has_longer_vectors_and_a_higher_limit():
    engine = trained_on(PAPERS[:200], model="d2v", effort=1)
    assert samples.LIMIT_WITH_LINKS < samples.norms(engine)[RARE] < limit_of(engine)


def test_loss_falls_with_training(engine, rng):
    fresh = Engine(Settings(threads=1))
    fresh.apply(deltas(PAPERS[:100]))
    before, after = samples.losses(fresh.samplers, rng), samples.losses(engine.samplers, rng)
    assert before.keys() == after.keys() == {("word_context",), ("paper_word",), ("links",)}
    assert list(before.values()) == pytest.approx([UNTRAINED_LOSS] * 3)
    assert max(after.values()) < 0.8 * UNTRAINED_LOSS


def test_quality_is_high_for_real_references_and_changes_nothing(engine):
    before = engine.papers.v.vectors.copy(), engine.stats()
    scores = quality_of(engine, UNSEEN)
    assert len(scores) == sum(
        any(map(engine.library.ids.is_paper, p["references"])) for p in UNSEEN
    )
    assert np.mean(scores) > 0.8
    assert np.array_equal(before[0], engine.papers.v.vectors) and before[1] == engine.stats()


def test_quality_is_chance_for_references_that_nothing_predicts(engine, rng):
    """A hidden reference that leaked into the guess would be found."""
    names = [paper["id"] for paper in PAPERS]
    drawn = [
        {"id": f"new-{n}", "references": rng.choice(names, 2, replace=False).tolist()}
        for n in range(200)
    ]
    assert np.mean(quality_of(engine, drawn)) == pytest.approx(0.5, abs=0.07)


def test_a_hidden_reference_is_not_shown_again_as_a_written_one(engine, rng):
    cited = [PAPERS[row] for row in rng.integers(len(PAPERS), size=100)]
    drawn = [
        {"id": "new", "title": "Xylophones", "references": [paper["id"]]}
        | {"reference_texts": [f"{paper['title']}. {paper['published'][:4]}. doi:{paper['id']}"]}
        for paper in cited
    ]
    assert np.mean(quality_of(engine, drawn)) < 0.7


def only(papers, *fields):
    return [{name: paper[name] for name in ("id", *fields)} for paper in papers]


@pytest.fixture(scope="module")
def without_links():
    return trained_on(only(PAPERS[:300], "title", "abstract"))


@pytest.mark.parametrize("fields", [("title", "abstract"), ("abstract",), ("title",)])
def test_papers_without_references_are_scored_by_their_text(without_links, fields):
    scores = quality_of(without_links, only(PAPERS[300:400], *fields))
    assert len(scores) == 90 and np.mean(scores) > 0.7
    assert quality_of(without_links, only(PAPERS[:20], *fields)) == []  # they were trained on


def test_quality_is_chance_where_titles_say_nothing_of_abstracts(without_links, rng):
    papers = only(PAPERS[300:500], "title", "abstract")
    titles = rng.permutation([paper["title"] for paper in papers]).tolist()
    mixed = [paper | {"title": title} for paper, title in zip(papers, titles, strict=True)]
    assert np.mean(quality_of(without_links, mixed)) == pytest.approx(0.5, abs=0.08)


def test_a_model_that_places_all_new_texts_alike_scores_no_more_than_chance(
    without_links, monkeypatch
):
    one = without_links.published(np.int32([0]))
    monkeypatch.setattr(without_links, "infer", lambda drafts: one.repeat(len(drafts.names), 0))
    assert set(quality_of(without_links, only(UNSEEN, "title", "abstract"))) == {0.5}


def test_papers_whose_references_were_trained_on_are_not_scored(engine):
    renamed = [{**paper, "id": "new", "aliases": [paper["id"]]} for paper in PAPERS[-20:]]
    assert quality_of(engine, PAPERS[-20:] + renamed) == []


def test_drift_follows_training_and_ignores_rows_that_went_to_other_papers(rng):
    texts = [{"id": paper["id"], "abstract": paper["abstract"]} for paper in PAPERS[:100]]
    engine = trained_on(texts[:50], model="d2v")  # in which an arrival moves no other paper
    drift_sample = samples.DriftSample(engine, rng)
    engine.apply(deltas({"id": paper["id"], "deleted": True} for paper in texts[:25]))
    engine.apply(deltas(texts[50:75]))
    assert len(engine.library.ids) == 50 and max(drift_sample.drift(engine).values()) < 1e-6
    feeding.settle(engine)
    assert min(drift_sample.drift(engine).values()) > 1e-4


def test_vacant_rows_are_not_sampled():
    texts = [{"id": paper["id"], "abstract": paper["abstract"]} for paper in PAPERS[:60]]
    engine = trained_on(texts)
    engine.apply(deltas({"id": paper["id"], "deleted": True} for paper in texts[:40]))
    engine.papers.v.vectors[:40] = np.nan
    assert samples.norms(engine)[RARE] > 0
    engine.papers.v.vectors[40:] = np.nan
    with pytest.raises(NotFinite):
        samples.norms(engine)


def test_hubs_are_too_dear_to_sample():
    engine = Engine(Settings(threads=1))
    citations = [{"citing": str(n), "cited": "hub"} for n in range(samples.MOST_NEIGHBOURS + 1)]
    engine.apply(deltas([{"id": "hub"}, {"id": "0"}, *citations]))
    assert samples.some_papers(engine.library, 100, np.random.default_rng(0)).tolist() == [1]


ODD_LIBRARIES = {
    "empty": [],
    "one bare paper": [{"id": "a"}],
    "text alone": [{"id": p["id"], "title": p["title"]} for p in PAPERS[:30]],
    "links alone": [{"id": p["id"], "references": p["references"]} for p in PAPERS[:30]],
    "no papers": [{"citing": "a", "cited": "b", "context": "gene gene gene allele"}],
    "sentences": [*PAPERS[:30], {"citing": "a", "cited": "b", "context": PAPERS[0]["title"]}],
    "all deleted": [*PAPERS[:30], *({"id": p["id"], "deleted": True} for p in PAPERS[:30])],
    "merged": [*PAPERS[:30], *({"id": p["id"], "merged_into": "a"} for p in PAPERS[:15])],
}


@pytest.mark.parametrize("model", ["p2v", "pv-dbow", "shortwalk"])
@pytest.mark.parametrize("library", ODD_LIBRARIES)
def test_any_library_can_be_measured(library, model, rng):
    engine, quality = Engine(Settings(threads=1, model=model, dimension=7)), Quality(rng)
    for batch in [[], *([delta] for delta in deltas(ODD_LIBRARIES[library]))]:
        drift_sample, scores = samples.DriftSample(engine, rng), quality.score(engine, batch)
        engine.apply(batch)
        engine.train(500)
        readings = (
            samples.norms(engine),
            samples.losses(engine.samplers, rng),
            drift_sample.drift(engine),
        )
        assert all(0 <= score <= 1 for score in scores)
        assert all(0 <= value < 100 for some in readings for value in some.values())


@pytest.mark.parametrize(
    ("changes", "not_live", "not_ready"),
    [
        ({}, None, None),
        ({"phase": "standby", "kafka_up": False}, None, "standby"),
        ({"phase": "starting", "beat": 0, "redis_up": False}, None, "starting"),
        ({"beat": 0}, "hung", "hung"),
        ({"redis_up": False, "disk_ok": False}, None, "cannot use redis, disk"),
        ({"is_trainer": False, "redis_up": False}, None, None),
    ],
)
def test_liveness_and_readiness(changes, not_live, not_ready):
    well = {"phase": "running", "kafka_up": True, "redis_up": True, "is_trainer": True}
    health = Health(**well | {"beat": time.time()} | changes)
    assert (health.not_live(), health.not_ready()) == (not_live, not_ready)


IDLE = {
    "phase": "running",
    "silence_seconds": 0.1,
    "dependencies": {"kafka": True},
    "lag": 0,
    "library": {"papers": 600},
    "pairs_owed": 0,
    "recent_messages": 1000,
    "recent_rejected": 30,
    "rare_norm": 2.3,
    "rare_norm_limit": 3.5,
    "quality": 0.9,
    "usual_quality": 0.95,
    "checkpoint_age_seconds": 86_400,
    "checkpoint_cycle_seconds": 301,
    "unsaved_seconds": 0,
    "snapshot_age_seconds": 86_400,
    "sink_lags": {},
    "vector_set": (600, 600, True),
}


@pytest.mark.parametrize(
    ("changes", "wrong"),
    [
        ({}, []),
        ({"rare_norm": None, "quality": None, "usual_quality": None}, []),
        ({"silence_seconds": 90}, ["trainer"]),
        ({"phase": "starting", "silence_seconds": None}, ["trainer"]),
        ({"dependencies": {"disk": False}}, ["trainer"]),
        ({"rare_norm": 4.2}, ["norms"]),
        ({"quality": 0.8}, ["quality"]),
        ({"unsaved_seconds": 700}, ["checkpoint"]),
        ({"sink_lags": {"redis": 0, "kafka": 20}}, []),
        ({"sink_lags": {"redis": 0, "postgresql": 400}}, ["sinks"]),
        ({"vector_set": (250, 600, False)}, ["vector set"]),
        ({"recent_rejected": 60}, ["rejections"]),
    ],
)
def test_status_judges_a_heartbeat(changes, wrong):
    checks = status.judge(Heartbeat(**IDLE | changes))
    assert [check.name for check in checks if not check.ok] == wrong


@pytest.mark.parametrize(("then", "now", "ok"), [(0, 900, 1), (9000, 8000, 1), (2000, 3000, 0)])
def test_only_a_large_lag_that_grows_is_wrong(then, now, ok):
    assert status.judge_lag({"ingest_lag": now}, {"ingest_lag": then}).ok == ok


def test_a_json_log_holds_warnings_and_the_last_error(tmp_path):
    file = write_jsonl(tmp_path / "papers.jsonl", [{"id": "a"}, {"id": "b", "published": "\x1b\n"}])
    words = "--log-format", "json", "train", "--state", tmp_path / "state"
    logged = p2v(*words, file).stderr + p2v(*words, tmp_path / "missing", ok=False).stderr
    lines = [json.loads(line) for line in logged.splitlines()]
    assert all(line.keys() == {"time", "level", "logger", "message"} for line in lines)
    assert lines[0]["level"] == "warning" and "published" in lines[0]["message"]
    assert lines[-1]["level"] == "error" and "missing" in lines[-1]["message"]
