import numpy as np
import pytest

from p2v_stream.answers.vectors import concatenated, vectors_of
from p2v_stream.events.schema import to_event
from p2v_stream.model import feeding, sampling
from p2v_stream.model._neighbours import neighbours_mean
from p2v_stream.model.engine import Engine
from p2v_stream.model.hyperparameters import Shape, hyperparameters_for
from p2v_stream.model.inference import Drafts
from p2v_stream.model.tables import Table
from p2v_stream.settings import Settings
from p2v_stream.storage.arrays import as_rows
from tests.helpers import PAPERS, TOPIC, UNSEEN, deltas, topic_agreement


def streamed(papers=PAPERS, **settings):
    engine = Engine(Settings(**{"threads": 1, "effort": 0.3} | settings))
    feeding.stream(engine, deltas(papers))
    feeding.settle(engine)
    return engine


def inferred(engine, papers):
    return engine.infer(Drafts.of_papers(engine.library, [to_event(paper) for paper in papers]))


def tables_of(engine):
    parts = (engine.papers, engine.words)
    tables = engine.words.encoder, *(table for part in parts for table in (part.v, part.u))
    return [table.padded.tobytes() for table in tables]


@pytest.fixture(scope="module")
def engine():
    return streamed()


@pytest.mark.parametrize(
    ("model", "sources"),
    [
        ("p2v", {"word_context", "paper_word", "links", "citing"}),
        ("d2v", {"word_context", "paper_word"}),
        ("pv-dbow", {"paper_word"}),
        ("n2v", {"links"}),
        ("line", {"links"}),
        ("shortwalk", {"links"}),
    ],
)
def test_each_model_learns_topics_from_its_own_sources(model, sources):
    engine = streamed(model=model)
    assert set(engine.pairs_trained) == sources
    assert topic_agreement(*vectors_of(engine, "papers")) > 0.7
    engine.restart(engine.settings)
    assert topic_agreement(*vectors_of(engine, "raw")) < 0.3
    feeding.settle(engine)
    assert topic_agreement(*vectors_of(engine, "papers")) > 0.7


def test_pairs_are_drawn_in_proportion_to_the_weights():
    pairs = streamed(alpha=1, beta=2, gamma=5).pairs_trained
    drawn = np.array([pairs[name] for name in ("word_context", "paper_word", "links")])
    assert drawn / drawn.sum() == pytest.approx([1 / 8, 2 / 8, 5 / 8], abs=0.01)


def test_one_seed_gives_one_result(engine):
    assert tables_of(streamed()) == tables_of(engine) != tables_of(streamed(seed=1))


def test_threads_share_the_work(engine):
    shared = streamed(threads=3, dimension=24)
    assert topic_agreement(*vectors_of(shared, "papers")) > 0.9
    assert shared.pairs_trained.total() == pytest.approx(engine.pairs_trained.total(), rel=0.01)


@pytest.mark.parametrize("without", [(), ("references",), ("title", "abstract")])
def test_an_inferred_vector_lands_among_its_topic(engine, without):
    drafts = [paper | dict.fromkeys(without) for paper in UNSEEN]
    ids, vectors = vectors_of(engine, "papers")
    nearest = (inferred(engine, drafts) @ vectors.T).argmax(axis=1)
    right = [TOPIC[ids[at]] == paper["venue"] for at, paper in zip(nearest, UNSEEN, strict=True)]
    assert np.mean(right) > 0.85


def test_inference_changes_nothing_and_depends_on_no_other_draft(engine):
    before = tables_of(engine), engine.library.counts(), engine.pairs_trained.total()
    together = inferred(engine, UNSEEN)
    assert np.array_equal(inferred(engine, UNSEEN[::-1])[::-1], together)
    assert np.array_equal(inferred(engine, UNSEEN[7:8])[0], together[7])
    assert before == (tables_of(engine), engine.library.counts(), engine.pairs_trained.total())


def test_an_arrival_moves_no_output_vector_and_the_space_stays_put():
    engine = streamed()
    old, outputs = vectors_of(engine, "papers").vectors, engine.papers.u.vectors.copy()
    first = engine.published(engine.apply(deltas(UNSEEN)).arrived)
    assert np.array_equal(engine.papers.u.vectors[: len(outputs)], outputs)
    feeding.settle(engine)
    found = (np.vstack([old, first]) @ vectors_of(engine, "papers").vectors.T).argmax(axis=1)
    assert np.mean(found == np.arange(len(found))) > 0.95


def test_a_repeat_owes_nothing(engine):
    engine.apply(deltas(PAPERS))
    assert engine.schedule.backlog == 0


def test_a_trickle_sorted_by_subject_learns_as_a_burst_does(engine):
    trickled, papers = Engine(engine.settings), sorted(PAPERS, key=lambda paper: paper["venue"])
    for start in range(0, len(papers), 5):
        trickled.apply(deltas(papers[start : start + 5]))
        feeding.settle(trickled)
    burst = topic_agreement(*vectors_of(engine, "papers"))
    assert topic_agreement(*vectors_of(trickled, "papers")) > burst - 0.03


def test_decay_holds_the_norms_level():
    def norm(decay, effort):
        engine = streamed(PAPERS[:150], model="n2v", decay=decay, effort=effort)
        return np.linalg.norm(engine.papers.v.vectors)

    level = norm(1, 1)
    assert norm(1, 8) == pytest.approx(level, rel=0.02)
    assert norm(0, 8) > 1.5 * level


@pytest.mark.parametrize(
    "events",
    [
        [{"id": "a"}],
        [{"id": "a", "title": "brane " * 5}],
        [{"id": "a", "references": ["b"]}, {"id": "b"}],
        [{"id": n, "references": [0], "title": "brane"} for n in range(500)],
        [{"id": n, "references": [n // 2]} for n in range(300)]
        + [{"id": n, "deleted": True} for n in range(1, 300)],
    ],
    ids=["bare", "one word", "one link", "star", "emptied"],
)
def test_a_degenerate_library_has_unit_vectors(events):
    engine = streamed(events, effort=1)
    np.testing.assert_allclose(np.linalg.norm(vectors_of(engine, "papers")[1], axis=1), 1, 1e-5)
    assert np.abs(engine.papers.v.vectors).max() < 10
    assert engine.provisional == (engine.library.ids.n_papers < 100)


def test_defaults_adapt_and_settings_win():
    sparse, dense = Shape(1000, 1500, 1000, 80_000), Shape(1000, 20_000, 1000, 80_000)
    titles, links_only = Shape(1000, 1500, 1000, 6000), Shape(1000, 1500, 0, 0)
    recipes = {
        shape: hyperparameters_for(shape, Settings())
        for shape in (sparse, dense, titles, links_only)
    }
    assert recipes[sparse].p > recipes[dense].p
    assert recipes[sparse].beta > recipes[titles].beta > recipes[links_only].beta == 0
    chosen = hyperparameters_for(dense, Settings(p=0.1, decay=0, alpha=0))
    assert (chosen.p, chosen.decay, chosen.alpha) == (0.1, 0, 0)


def test_retrofitted_vectors_are_a_fixed_point(engine):
    result = Table(100, len(PAPERS))
    result.vectors[:] = vectors_of(engine, "retrofitted").vectors
    linked = as_rows(np.flatnonzero(engine.library.graph.live.degrees()))
    around = neighbours_mean(engine.library.graph.live.sides, linked, result)
    halfway = (engine.papers.v.vectors[linked] + around) / 2
    np.testing.assert_allclose(result.vectors[linked], halfway, atol=1e-3)


def test_concatenation_matches_papers_by_id(engine):
    first = vectors_of(engine, "papers")
    second = first._replace(ids=first.ids[:0:-1], vectors=3 * first.vectors[:0:-1])
    ids, joined = concatenated(first, second)
    assert ids == first.ids[1:]
    np.testing.assert_allclose(joined, np.hstack([first.vectors[1:]] * 2), atol=1e-6)


def test_the_highest_rate_with_no_decay_stays_finite():
    star = [{"id": n, "references": [0], "title": "brane"} for n in range(200)]
    for papers in (star, PAPERS):
        assert np.isfinite(vectors_of(streamed(papers, rate=0.25, decay=0), "papers")[1]).all()


def test_a_large_librarys_samplers_are_rebuilt_over_many_small_batches(monkeypatch):
    engine = streamed(effort=0.01)
    for name in ("ROWS_REBUILT_AT_ONCE", "ROWS_REBUILT_PER_CHANGE"):
        monkeypatch.setattr(sampling, name, 0)
    before = engine.samplers.params.full
    for paper in UNSEEN:
        engine.apply(deltas([paper]))
        engine.samplers.check()
        engine.train(1000)
    stepped, text = engine.samplers.params.full, engine.samplers.replay.text.total
    engine.samplers.rebuild()
    assert before < stepped == pytest.approx(engine.samplers.params.full, rel=0.05)
    assert text == pytest.approx(engine.samplers.replay.text.total, rel=0.01)


def test_a_large_library_is_recentred_in_steps_between_arrivals(monkeypatch):
    monkeypatch.setattr("p2v_stream.model.engine.ROWS_RECENTRED_AT_ONCE", 0)
    monkeypatch.setattr("p2v_stream.model.space.ROWS_SHIFTED", 16)
    engine = streamed()
    for paper in UNSEEN:
        engine.apply(deltas([paper]))
        engine.train(5000)
    feeding.settle(engine)
    ids, vectors = vectors_of(engine, "papers")
    assert topic_agreement(ids, vectors) > 0.9


def test_the_paper_after_a_first_load_does_not_sweep_the_library():
    engine = Engine(Settings(threads=1))
    feeding.stream(engine, deltas(PAPERS))
    feeding.settle(engine)
    engine.apply(deltas([{"id": "next", "title": "Moss", "published": PAPERS[-1]["published"]}]))
    engine.sweep.release()
    looked_at = 0
    while engine.sweep.is_released:
        looked_at += len(engine.sweep.take(1000, len(engine.library.ids)))
    assert 0 < looked_at < len(PAPERS) / 10
