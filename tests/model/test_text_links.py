from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from p2v_stream.events.text import tokenise
from p2v_stream.library.ids import Status
from p2v_stream.model.engine import Engine
from p2v_stream.model.text.lazy_index import LazyTermIndex
from p2v_stream.settings import Settings
from p2v_stream.storage.arrays import as_rows, unit
from tests.helpers import PAPERS, deltas, library_of

WORDS = ["brane", "string", "quark", "lattice", "gauge", "vacuum"]


def tf_idf(papers):
    bags = [
        Counter(2 * tokenise(paper["title"]) + tokenise(paper["abstract"]))
        + Counter({name: min(10 // len(paper["authors"]), 4) / 2 for name in paper["authors"]})
        for paper in papers
    ]
    terms = sorted({term for bag in bags for term in bag})
    counts = np.array([[min(bag[term], 15.5) for term in terms] for bag in bags])
    return unit(np.sqrt(counts) * (np.log((len(bags) + 1) / (counts > 0).sum(axis=0)) + 2))


@pytest.fixture(scope="module")
def texts():
    papers = [paper | {"references": []} for paper in PAPERS[:200]]
    vectors = tf_idf(papers)
    return LazyTermIndex(library_of(papers, min_count=3)).get(), vectors @ vectors.T


def test_the_nearest_are_those_of_exact_tf_idf(texts):
    index, exact = texts[0], texts[1] - np.eye(200)
    nearest, cosines = index.nearest(as_rows(range(200)), 10, 100_000)
    np.testing.assert_allclose(cosines, np.take_along_axis(exact, nearest, 1), atol=1e-5)
    assert np.mean(np.isclose(cosines, -np.sort(-exact)[:, :10], atol=1e-5)) > 0.95


def test_a_small_budget_limits_what_is_read_but_finds_alike_papers(texts):
    index, exact = texts
    assert np.count_nonzero(index.nearest(as_rows(range(200)), 10, 6)[1], axis=1).max() <= 6
    best = index.nearest(as_rows(range(200)), 10, 300)[1][:, 0]
    assert best.mean() > 0.95 * (exact - np.eye(200)).max(axis=1).mean()


def test_a_projection_keeps_the_cosines(texts):
    index, exact = texts
    projected = unit(index.project(as_rows(range(200)), 2000, 0))
    assert np.abs(projected @ projected.T - exact).mean() < 0.03


names = st.sampled_from("abcdefg")
events = st.one_of(
    st.fixed_dictionaries(
        {"id": names, "title": st.lists(st.sampled_from(WORDS), max_size=3).map(" ".join)},
        optional={"authors": st.lists(names, max_size=2), "keywords": st.lists(st.just("quark"))},
    ),
    st.fixed_dictionaries({"id": names, "deleted": st.just(True)}),
    st.fixed_dictionaries({"id": names, "merged_into": names}),
)


@given(st.lists(st.lists(events, min_size=1, max_size=5), max_size=6))
def test_after_any_events_the_index_is_as_if_new_and_links_join_papers_that_share_terms(batches):
    engine = Engine(Settings(threads=1, dimension=4))
    for batch in batches:
        engine.apply(deltas(batch))
    rows, text = engine.library.ids.having(Status.PAPER), engine.placement.text_links
    nearest, cosines = LazyTermIndex(engine.library).get().nearest(rows, 8, 1000)
    kept = engine.placement.index.nearest(rows, 8, 1000)
    assert np.array_equal(kept[0], nearest) and np.array_equal(kept[1], cosines)

    own, listed_by = text.links.sides
    links = {(row, other) for row in range(own.n_rows) for other in own[row]}
    assert links == {(row, other) for other in range(own.n_rows) for row in listed_by[other]}
    assert links <= {(rows[at], nearest[at, place]) for at, place in np.argwhere(cosines)}
    assert np.array_equal(np.count_nonzero(text.cosines.values, axis=1), own.lengths())
