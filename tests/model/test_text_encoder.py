"""What the library's own text encoder learns, on libraries whose right answers are known."""

import numpy as np
import pytest

from p2v_stream.events.schema import to_event
from p2v_stream.model import feeding, hyperparameters
from p2v_stream.model.engine import Engine
from p2v_stream.model.hyperparameters import Shape, hyperparameters_for
from p2v_stream.model.inference import Drafts
from p2v_stream.settings import Settings
from p2v_stream.storage.arrays import as_rows
from tests.helpers import PAPERS, deltas

CUES = "zeppelin", "walrus", "marzipan", "oboe"


def trained(papers, engine=None, **settings):
    engine = engine or Engine(Settings(threads=1, **settings))
    feeding.stream(engine, deltas(papers))
    feeding.settle(engine)
    return engine


def rows_of(engine, papers):
    return as_rows([engine.library.ids.find(paper["id"]) for paper in papers])


def with_cues(papers, cited):
    """Each gains one of the words, and cites the paper that goes with it."""
    for n, paper in enumerate(papers):
        cue, target = CUES[n % len(CUES)], cited[n % len(CUES)]["id"]
        references = [*paper["references"], target]
        yield paper | {"title": f"{cue} {paper['title']}", "references": references}


def cited_for_each_cue(engine, cited):
    words = (engine.library.corpus.encode(engine.library.analyser.tokens(cue)) for cue in CUES)
    return [engine.citation_logits(one, rows_of(engine, cited)).argmax() for one in words]


def test_arrivals_teach_new_words_what_they_cite_and_stored_vectors_stay():
    engine, cited = trained(PAPERS[:-80]), PAPERS[10:14]
    others = rows_of(engine, PAPERS[14:-80])
    stored = engine.published(others)
    trained(with_cues(PAPERS[-80:], cited), engine)
    assert cited_for_each_cue(engine, cited) == [0, 1, 2, 3]
    assert np.median((stored * engine.published(others)).sum(axis=1)) > 0.98


def test_training_brings_a_first_vector_nearer_to_its_references():
    cited, papers = PAPERS[10:14], [*PAPERS[:14], *with_cues(PAPERS[14:], PAPERS[10:14])]

    def nearness(effort):
        engine = trained(papers[:-40], effort=effort)
        drafts = [to_event({"id": paper["id"], "title": paper["title"]}) for paper in papers[-40:]]
        inferred = engine.infer(Drafts.of_papers(engine.library, drafts))
        cosines = inferred @ engine.published(rows_of(engine, cited)).T
        is_cited = [
            [one["id"] == paper["references"][-1] for one in cited] for paper in papers[-40:]
        ]
        return cosines[np.array(is_cited)].mean() - cosines.mean()

    assert nearness(1) > 1.1 * nearness(0.001) > 0


def test_without_citations_a_title_learns_to_find_its_abstract(monkeypatch):
    monkeypatch.setattr(hyperparameters, "SMALL_TEXT", 10)
    monkeypatch.setattr(hyperparameters, "LARGE_TEXT", 100)
    papers = [paper | {"references": None} for paper in PAPERS]

    def found(effort):
        engine = trained(papers, effort=effort)
        tokens, known = engine.library.analyser.tokens, engine.library.corpus.encode
        titles, abstracts = (
            np.array([engine.encode(known(tokens(paper[field]))) for paper in papers])
            for field in ("title", "abstract")
        )
        return np.mean((titles @ abstracts.T).argmax(axis=1) == np.arange(len(papers)))

    assert found(5) > 1.5 * found(0.001) > 0


def test_the_parts_of_a_paper_count_for_more_the_larger_the_library():
    shapes = (Shape(0, 0, n, 100 * n, citing=n) for n in (1000, 20_000, 200_000))
    small, middling, large = (hyperparameters_for(shape, Settings()) for shape in shapes)
    assert 0 == small.halves < middling.halves and 0 < middling.trust < large.trust == 1


@pytest.mark.parametrize("outside", [0, 5000])
def test_effort_follows_the_links_that_are_missed_and_counts_works_only_cited(outside):
    def pairs(missed, outside):
        shape = Shape(1000 + outside, 10_000, 1000, 100_000, citing=1000, missed=missed)
        return hyperparameters_for(shape, Settings()).full

    assert pairs(0.01, outside) < pairs(0.2, outside) / 5 < pairs(0.2, outside + 5000) / 6


def test_sparse_links_decay_more_as_far_as_papers_have_text():
    def decay(texts):
        shape = Shape(10_000, 15_000, texts, 10 * texts, papers=10_000)
        return hyperparameters_for(shape, Settings()).decay

    assert [decay(0), decay(1000), decay(10_000)] == pytest.approx([0.3, 0.35, 0.8])


def test_the_first_papers_to_be_held_are_not_pressed_into_few_dimensions():
    papers = [paper | {"references": paper["references"][:1]} for paper in PAPERS[:120]]
    vectors = (engine := trained(papers)).published(rows_of(engine, papers))
    variances = np.linalg.eigvalsh(np.cov(vectors.T))
    assert variances.sum() ** 2 / (variances**2).sum() > 5.5  # with a large library's decay, 4.7
