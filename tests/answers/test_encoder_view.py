"""What embeddings do to a library's vectors, and how far it trusts them."""

import numpy as np
import pytest

from p2v_stream import P2V
from p2v_stream.model import feeding
from p2v_stream.model.engine import Engine
from p2v_stream.model.pretrained import index, trust
from p2v_stream.settings import Settings
from p2v_stream.storage.arrays import as_rows, unit
from p2v_stream.storage.store import Store
from tests.encoders import LENGTH, made_up_models, translated, with_embedding
from tests.helpers import PAPERS, TOPIC, UNSEEN, deltas, ids, topic_agreement

QUICK = {"threads": 1, "effort": 0.05}
TEXTS = [{field: p[field] for field in ("id", "title", "abstract")} for p in PAPERS[:200]]
IDS = ids(TEXTS)


def engine_of(papers):
    feeding.stream(engine := Engine(Settings(**QUICK)), deltas(papers))
    feeding.settle(engine)
    engine.check()
    return engine


def vectors_of(engine, names=IDS):
    return engine.published(as_rows([*map(engine.library.ids.find, names)]))


def found_first(queries, vectors):
    return np.mean((queries @ vectors.T).argmax(axis=1) == np.arange(len(queries)))


@pytest.fixture(scope="module")
def models():
    with made_up_models() as seen:
        yield seen


@pytest.fixture(scope="module")
def folder(tmp_path_factory, models):
    P2V(path := tmp_path_factory.mktemp("encoded"), encoder="made/up", **QUICK).train(TEXTS)
    return path


def test_queries_and_drafts_in_another_language_find_their_papers(folder):
    library, foreign = P2V(folder), list(map(translated, TEXTS[:20]))
    assert found_first(library.infer(foreign).vectors, library.vectors().vectors) >= 0.9
    assert IDS[0] in ids(library.search(foreign[0]["abstract"], k=3))
    assert IDS[1] in ids(library.recommend(foreign[1], k=3))


@pytest.mark.parametrize("count", [1, 2, 5])
def test_even_a_few_papers_are_found_in_another_language(count, tmp_path, models):
    (library := P2V(tmp_path, encoder="made/up", **QUICK)).train(TEXTS[:count])
    for paper in TEXTS[:count]:
        assert ids(library.search(translated(paper)["abstract"], k=1)) == [paper["id"]]


def test_a_trainer_encodes_nothing_and_places_an_arrival_by_its_embedding(models):
    engine = engine_of(map(with_embedding, TEXTS))
    engine.library.embeddings.encoder = "made/up"
    models.clear()
    before, foreign = vectors_of(engine), list(map(translated, TEXTS[:20]))
    engine.apply(deltas([*map(with_embedding, foreign), UNSEEN[0]]))
    assert found_first(vectors_of(engine, ids(foreign)), before) >= 0.9
    row = engine.library.ids.find(foreign[0]["id"])
    assert engine.placement.text_links.links.references[row][0] == engine.library.ids.find(IDS[0])
    assert not models


def test_a_library_of_two_languages_relates_translations():
    foreign = [translated(paper) | {"language": "de"} for paper in TEXTS]
    engine = engine_of(map(with_embedding, TEXTS + foreign))
    vectors = vectors_of(engine, IDS + ids(foreign))
    cosines = vectors @ vectors.T - 2 * np.eye(len(vectors))
    assert np.mean(cosines[len(IDS) :].argmax(axis=1) == np.arange(len(IDS))) > 0.9


def test_embeddings_that_mean_nothing_change_nothing():
    noise = np.random.default_rng(0).normal(size=(len(TEXTS), LENGTH)).tolist()
    engine = engine_of(paper | {"embedding": one} for paper, one in zip(TEXTS, noise, strict=True))
    assert engine.stats()["embedding_share"] == 0
    np.testing.assert_allclose(vectors_of(engine), vectors_of(engine_of(TEXTS)), atol=1e-5)


def test_links_leave_the_embeddings_less_of_a_vector(folder):
    linked = engine_of(map(with_embedding, PAPERS[:200]))
    assert linked.stats()["embedding_share"] < P2V(folder).stats()["embedding_share"] / 2


def test_the_share_fades_as_the_librarys_own_encoder_gains_trust():
    library = engine_of(map(with_embedding, TEXTS)).library
    sample = trust.Sample.of(library, as_rows(range(len(TEXTS))), np.random.default_rng(0))
    vectors = unit(np.array([with_embedding(TEXTS[row])["embedding"] for row in sample.rows]))

    def measured(learnt):
        steps = trust.measure(library, sample, vectors, learnt)
        with pytest.raises(StopIteration) as end:
            while True:
                next(steps)
        return end.value.value

    small, large = measured(0), measured(1)
    assert large.share < small.share / 2 and large.weight == small.weight


def test_papers_without_an_embedding_lie_among_the_others():
    engine = engine_of(with_embedding(p) if at % 5 else p for at, p in enumerate(TEXTS))
    vectors, others = vectors_of(engine), [name for at, name in enumerate(IDS) if at % 5]
    nearest = (vectors[::5] @ vectors_of(engine, others).T).argmax(axis=1)
    topics = [TOPIC[a] == TOPIC[others[at]] for a, at in zip(IDS[::5], nearest, strict=True)]
    assert engine.stats()["embedding_share"] > 0.2 and np.mean(topics) > 0.9


def test_embeddings_alone_place_papers_even_if_they_are_nearly_parallel():
    vectors = np.array([with_embedding(paper)["embedding"] for paper in TEXTS]) + 3
    papers = [{"id": name, "embedding": one} for name, one in zip(IDS, vectors, strict=True)]
    assert topic_agreement(IDS, published := vectors_of(engine_of(papers))) > 0.8
    assert (published @ published.T).mean() < 0.6


def test_a_deleted_paper_is_nobodys_text_neighbour():
    engine = engine_of(map(with_embedding, TEXTS))
    gone = engine.library.ids.find(IDS[0])
    engine.apply(deltas([{"id": IDS[0], "deleted": True}]))
    assert not engine.placement.encoder_view.of_rows(as_rows([gone])).any()
    engine.apply(deltas([with_embedding(translated(TEXTS[0]))]))
    assert gone not in engine.placement.text_links.links.references.items()


def test_a_library_gains_an_encoder_in_its_own_space(tmp_path, models):
    (library := P2V(tmp_path, **QUICK)).train(TEXTS)
    space, stored = library.stats()["space"], library.vectors().vectors
    assert P2V(tmp_path, encoder="made/up", **QUICK).rebuild()["space"] == space
    assert found_first(stored, vectors := library.vectors().vectors) > 0.9
    assert found_first(library.infer(list(map(translated, TEXTS[:20]))).vectors, vectors) >= 0.9


def test_embeddings_that_come_later_are_used_without_a_new_space(tmp_path):
    (library := P2V(tmp_path, **QUICK)).train(TEXTS)
    space = library.stats()["space"]
    library.train([{"id": p["id"], "embedding": with_embedding(p)["embedding"]} for p in TEXTS])
    drafts = [with_embedding(translated(paper)) for paper in TEXTS[:20]]
    assert found_first(library.infer(drafts).vectors, library.vectors().vectors) > 0.7
    assert library.stats()["space"] == space


def test_a_search_of_the_index_reads_no_more_as_it_grows(monkeypatch):
    monkeypatch.setattr(index, "FULLEST_CELL", 16)
    vectors = unit(np.random.default_rng(0).normal(size=(2000, 8)).astype(np.float32))
    (cells := index.CellIndex(Store(), "cells", 8)).reset(vectors[:20])
    cells.write(as_rows(range(2000)), vectors)
    assert 1999 in (found := cells.candidates(vectors[-1]))
    assert len(found) <= 16 * index.NPROBE
