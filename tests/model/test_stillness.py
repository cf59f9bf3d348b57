"""Stored vectors stay usable for as long as the space keeps its name."""

import shutil

import numpy as np
import pytest

from benchmarks.synthetic import synthetic_papers
from p2v_stream import P2V
from p2v_stream.model import feeding
from p2v_stream.model.engine import Engine
from p2v_stream.model.shards import budget
from p2v_stream.settings import Settings
from tests.helpers import PAPERS, deltas, topic_agreement


def strangers(count):
    """Later papers, which share no word, author or link with the others."""
    return [
        {
            "id": f"x{paper['id']}",
            "abstract": " ".join(f"x{word}" for word in paper["abstract"].split()),
            "published": paper["published"].replace("201", "202", 1),
            "references": [f"x{cited}" for cited in paper["references"]],
        }
        for paper in synthetic_papers(count, seed=1)
    ]


def in_one_run(engine, papers):
    feeding.stream(engine, deltas(papers))
    feeding.settle(engine)


def as_the_trainer_does(engine, papers):
    for start in range(0, len(papers), 20):
        engine.apply(deltas(papers[start : start + 20]))
        while engine.schedule.backlog:
            engine.train(100_000)
    engine.publish()


def engine_of(papers):
    in_one_run(engine := Engine(Settings(threads=1, effort=0.3)), papers)
    return engine


def vectors(engine, papers):
    return engine.published(np.int32([engine.library.ids.find(paper["id"]) for paper in papers]))


@pytest.mark.parametrize(
    ("feed", "count"), [(in_one_run, 150), (in_one_run, 900), (as_the_trainer_does, 900)]
)
def test_an_unrelated_field_moves_no_paper(feed, count):
    engine = engine_of(PAPERS[:300])
    stored = vectors(engine, PAPERS[:300])
    feed(engine, strangers(count))
    assert (stored * vectors(engine, PAPERS[:300])).sum(axis=1).min() > 0.99
    new = vectors(engine, strangers(count))
    topics = np.array([p["venue"] for p in synthetic_papers(count, seed=1)])
    assert np.linalg.norm(new.mean(axis=0)) < 0.7  # they are not all in one spot
    assert np.mean(topics[np.argsort(new @ new.T)[:, -2]] == topics) > 0.9


def test_later_papers_are_held_too_unless_they_are_a_new_field():
    engine = engine_of(PAPERS[:450])
    in_one_run(engine, PAPERS[450:560] + strangers(100))
    own, new = (
        engine.papers.v.held[[engine.library.ids.find(paper["id"]) for paper in papers]]
        for papers in (PAPERS[450:560], strangers(100))
    )
    assert own.mean() > 0.8 and not new.any()


def test_shards_move_no_held_paper(monkeypatch):
    engine = engine_of(PAPERS[:300])
    before = engine.papers.v.vectors.copy()
    monkeypatch.setattr(budget, "SHARD_BYTES", 2 << 20)
    feeding.stream(engine, deltas(strangers(900)))
    while engine.starting:
        engine.train(1_000_000)
    assert engine.is_better_in_shards
    feeding.settle(engine)
    assert np.array_equal(engine.papers.v.vectors[: len(before)], before)


def test_a_citing_sentence_moves_no_held_paper():
    said = [{"citing": p["id"], "cited": "a", "context": p["title"]} for p in PAPERS[:300]]
    engine = engine_of(PAPERS[:300] + said)
    before, pairs = engine.papers.v.vectors.copy(), engine.pairs_trained["sentences"]
    in_one_run(engine, strangers(100))
    assert engine.pairs_trained["sentences"] > pairs
    assert np.array_equal(engine.papers.v.vectors[: len(before)], before)


@pytest.mark.parametrize("feed", [in_one_run, as_the_trainer_does])
def test_stored_vectors_find_their_papers_in_a_library_that_has_tripled(feed):
    engine = engine_of(PAPERS[:200])
    stored = vectors(engine, PAPERS[:200])
    feed(engine, PAPERS[200:])
    latest = vectors(engine, PAPERS)
    ranks = (stored @ latest.T > (stored * latest[:200]).sum(axis=1)[:, None] + 1e-6).sum(axis=1)
    assert np.mean(ranks < 10) > 0.97
    assert topic_agreement([paper["id"] for paper in PAPERS], latest) > 0.95


def test_a_saved_library_holds_still_and_keeps_its_space(trained, tmp_path):
    library = P2V(shutil.copytree(trained, tmp_path / "state"), threads=1, effort=0.1)
    space, stored = library.stats()["space"], library.vectors().vectors
    library.train(strangers(900))
    assert library.stats()["space"] == space
    assert (stored * library.vectors().vectors[: len(stored)]).sum(axis=1).min() > 0.99


def test_the_space_changes_where_most_papers_must_move(tmp_path, caplog):
    library = P2V(tmp_path, threads=1, effort=0.1)
    library.train([{"id": paper["id"], "authors": paper["authors"]} for paper in PAPERS[:150]])
    before = library.stats()["space"]
    library.train([paper | {"authors": None} for paper in PAPERS])
    after = P2V(tmp_path).stats()["space"]
    assert after != before and f"the vector space is now {after}" in caplog.text
