import numpy as np
import pytest

from p2v_stream import P2V
from p2v_stream.answers.vectors import vectors_of
from p2v_stream.events.schema import to_event
from p2v_stream.model import feeding
from p2v_stream.model.engine import Engine
from p2v_stream.model.inference import Drafts
from p2v_stream.settings import Settings
from p2v_stream.state.folder import StateFolder
from p2v_stream.storage.arrays import as_rows
from tests.helpers import PAPERS, TOPIC, UNSEEN, deltas, p2v, topic_agreement

TEN_TITLES = {
    "casimir": ["Casimir energy of plates", "Casimir forces between spheres"],
    "bread": ["Sourdough baking at home", "Yeasts of a sourdough starter"],
    "ice": ["Why glaciers retreat", "A glacier's mass balance"],
    "tax": ["Tariffs and wages", "Who pays a tariff"],
    "genes": ["Splicing of plant genes", "Errors in splicing"],
}


def only(paper, *fields):
    return {field: paper[field] for field in ("id", *fields)}


def trained(papers, **settings):
    engine = Engine(Settings(**{"threads": 1, "effort": 0.3} | settings))
    feeding.stream(engine, deltas(papers))
    feeding.settle(engine)
    return engine


def vector(engine, name):
    return engine.published(as_rows([engine.library.ids.find(name)]))[0]


def topics_near(engine, vectors):
    """The topic of the nearest paper of PAPERS to each vector."""
    known = np.array([vector(engine, paper["id"]) for paper in PAPERS])
    return [PAPERS[at]["venue"] for at in (np.atleast_2d(vectors) @ known.T).argmax(axis=1)]


@pytest.fixture
def engine():
    return trained(PAPERS)


def test_propagation_alone_learns_the_topics():
    for fields in (["abstract"], ["references"], ["authors"]):
        engine = Engine(Settings(threads=1))
        feeding.stream(engine, deltas(only(paper, *fields) for paper in PAPERS))
        while engine.starting:
            engine.train(1)
        assert not engine.pairs_trained
        assert topic_agreement(*vectors_of(engine, "papers")) > 0.8, fields


@pytest.mark.parametrize("field", ["title", "keywords"])
def test_ten_papers_have_sensible_neighbours(field):
    titles = [title for pair in TEN_TITLES.values() for title in pair]
    texts = titles if field == "title" else map(str.split, titles)
    _, vectors = vectors_of(trained({"id": n, field: t} for n, t in enumerate(texts)), "papers")
    assert (vectors @ vectors.T - np.eye(10)).argmax(axis=1).tolist() == [n ^ 1 for n in range(10)]


@pytest.mark.parametrize("model", ["p2v", "d2v"])
def test_vectors_from_a_few_words_do_not_all_point_away_from_the_centre(model):
    engine = trained(PAPERS, model=model)
    drafts = [to_event({"id": p["id"], "title": p["title"].split()[0]}) for p in UNSEEN]
    vectors = engine.infer(Drafts.of_papers(engine.library, drafts))
    centre = engine.papers.v.vectors.mean(axis=0)
    assert (vectors @ centre).mean() / np.linalg.norm(centre) > -0.3
    assert np.mean(np.equal(topics_near(engine, vectors), [p["venue"] for p in UNSEEN])) > 0.9


def test_first_vectors_do_not_depend_on_the_order_within_a_batch(engine):
    titles, backwards = [only(paper, "title", "abstract") for paper in UNSEEN], trained(PAPERS)
    engine.apply(deltas(titles))
    backwards.apply(deltas(titles[::-1]))
    assert min(vector(engine, p["id"]) @ vector(backwards, p["id"]) for p in UNSEEN) > 0.99


@pytest.mark.parametrize("fields", [("title", "abstract"), ("references",), ("authors",)])
def test_a_bare_record_is_placed_as_soon_as_it_is_filled_in(engine, fields):
    engine.apply(deltas(map(only, UNSEEN)))
    feeding.settle(engine)
    changes = engine.apply(deltas(only(paper, *fields) for paper in UNSEEN))
    assert len(changes.corrected) == len(UNSEEN)
    found = topics_near(engine, [vector(engine, paper["id"]) for paper in UNSEEN])
    assert np.mean(np.equal(found, [paper["venue"] for paper in UNSEEN])) > 0.85


def test_a_correction_lands_where_a_new_paper_would(engine):
    first = only(UNSEEN[0], "title", "abstract")
    second = next(only(p, "title", "abstract") for p in UNSEEN if p["venue"] != TOPIC[first["id"]])
    engine.apply(deltas([first]))
    feeding.settle(engine)
    [as_new] = engine.infer(Drafts.of_papers(engine.library, [to_event(second)]))
    assert vector(engine, first["id"]) @ as_new < 0.5
    engine.apply(deltas([second | {"id": first["id"]}]))
    assert vector(engine, first["id"]) @ as_new > 0.98


def test_a_paper_follows_its_recent_citers_more_than_old_ones_or_its_references(engine):
    by_topic = {}
    for paper in PAPERS:
        by_topic.setdefault(paper["venue"], []).append(paper["id"])
    recent, old, cited = list(by_topic.values())[:3]
    citations = [{"citing": name, "cited": "x"} for name in recent[-3:] + old[:3]]
    engine.apply(deltas([{"id": "x", "references": cited[-3:]}, *citations]))
    assert topics_near(engine, vector(engine, "x")) == [TOPIC[recent[0]]]


def test_arrivals_and_deletions_between_the_steps_of_a_start_are_kept():
    engine = trained(PAPERS[:200])
    space, before = engine.space, vectors_of(engine, "papers").vectors[20:]
    engine.apply(deltas(PAPERS[200:]))
    for paper, gone in zip(UNSEEN[:6], PAPERS, strict=False):
        assert engine.starting
        engine.train(1)
        engine.apply(deltas([{"id": gone["id"], "deleted": True}, paper]))
    feeding.settle(engine)
    ids, after = vectors_of(engine, "papers")
    assert engine.space == space and topic_agreement(ids, after) > 0.95
    nearest = np.array(ids)[np.argsort(-before @ after.T)[:, :10]]
    assert np.mean([p["id"] in ten for p, ten in zip(PAPERS[20:200], nearest, strict=True)]) > 0.9


def test_a_start_that_a_save_cut_short_is_made_again(tmp_path):
    folder = StateFolder(tmp_path)
    state = folder.load_to_write(Settings(threads=1, effort=0.01))
    state.engine.apply(deltas(PAPERS))
    state.engine.train(1)
    folder.save(state)
    uncut, state = state.engine, folder.load(Settings())
    feeding.settle(uncut)
    feeding.settle(state.engine)
    ours, expected = (vectors_of(engine, "papers").vectors for engine in (state.engine, uncut))
    assert np.sum(ours * expected, axis=1).mean() > 0.99
    folder.save(state)
    feeding.settle(again := folder.load(Settings()).engine)
    np.testing.assert_array_equal(again.papers.v.vectors, state.engine.papers.v.vectors)


def test_blank_papers_are_marked_and_are_nobodys_neighbours(tmp_path, caplog):
    library = P2V(tmp_path / "state", threads=1, effort=0.1)
    library.train([*PAPERS[:8], {"id": "a"}, {"id": "b", "venue": "Nature"}])
    assert abs(library.vector("a") @ library.vector("b")) < 0.4
    for by in ("blend", "cosine"):
        assert not {"a", "b"} & {hit["id"] for hit in library.similar(PAPERS[0]["id"], 20, by=by)}
    p2v("export", "--state", tmp_path / "state", "--out", tmp_path / "out.npz")
    with np.load(tmp_path / "out.npz") as saved:
        assert saved["ids"][saved["blank"]].tolist() == ["a", "b"]
        np.testing.assert_array_equal(saved["boosts"], library.boosts())
    library.infer([{"id": "c", "title": "Zymurgy"}, UNSEEN[0]])
    assert "of 1 papers, such as c." in caplog.text


def test_a_boost_counts_citations_by_their_recency(tmp_path):
    dates = {"a": "2010-01-01", "b": "2020-01-01", "c": "2020-01-01", "d": "2020-01-01"}
    papers = [{"id": name, "published": day} for name, day in dates.items()]
    earlier = {"id": "e", "published": "2017-01-01", "references": ["a", "c"]}  # two half-lives
    library = P2V(tmp_path, threads=1, effort=0.01)
    library.train([*papers, earlier, {"citing": "b", "cited": "a"}])
    assert library.boosts() == pytest.approx(np.array([2.25, 1, 1.25, 1, 1]) ** 0.13)


def test_a_held_paper_turns_toward_its_new_citers_before_any_training(engine):
    cited = PAPERS[0]
    citers = [paper for paper in UNSEEN if paper["venue"] == PAPERS[1]["venue"]][:3]
    row = as_rows([engine.library.ids.find(cited["id"])])
    before = engine.papers.v.vectors[row].copy()
    engine.apply(deltas([paper | {"references": [cited["id"]]} for paper in citers]))
    [move] = engine.papers.v.vectors[row] - before
    assert TOPIC[cited["id"]] != citers[0]["venue"]
    assert all(move @ vector(engine, paper["id"]) > 0.02 for paper in citers)
