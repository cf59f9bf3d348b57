"""Papers that are applied in columns leave the library that they would have left one by one."""

import pickle
from dataclasses import asdict
from unittest.mock import patch

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from p2v_stream.library import new_papers
from p2v_stream.library.columns import Columns, as_deltas, in_columns
from p2v_stream.library.library import Library
from tests.helpers import PAPERS, deltas

NAME = st.sampled_from([*"abcdefgh", "1706.03762", "10.48550/arxiv.1706.03762"])
WORDS = st.lists(st.sampled_from(["quark", "gluon", "moss", "los muros", "of"]), max_size=4)
TEXT = WORDS.map(" ".join)
AUTHOR = st.fixed_dictionaries({}, optional=dict.fromkeys(["name", "id"], st.sampled_from("xyZ")))
PAPER = st.fixed_dictionaries(
    {"id": NAME, "references": st.lists(NAME, max_size=3)},
    optional={
        "title": TEXT | st.just("Erratum: moss"),
        "abstract": TEXT,
        "keywords": WORDS,
        "authors": st.lists(AUTHOR, max_size=3),
        "aliases": st.lists(NAME, max_size=1),
        "published": st.sampled_from(["2019", "2020-02-03"]),
        "venue": TEXT,
        "metadata": st.dictionaries(st.sampled_from("mn"), st.sampled_from([1, "a", ["a", "b"]])),
        "references_complete": st.booleans(),
        "fallback_id": NAME,
    },
)
OTHER = st.one_of(
    st.fixed_dictionaries({"citing": NAME, "cited": NAME}, optional={"deleted": st.just(True)}),
    st.fixed_dictionaries({"id": NAME, "deleted": st.just(True)}),
    st.fixed_dictionaries({"id": NAME, "merged_into": NAME}),
    st.fixed_dictionaries({"id": NAME, "unmerge": st.just(True)}),
    st.fixed_dictionaries({"id": NAME, "retracts": st.lists(NAME, max_size=1)}),
)


def contents(library):
    corpus, authors, links = library.corpus, library.authors, library.graph
    lists = corpus.tokens, authors.of_paper, *links.live.sides, *links.dormant.sides
    columns = library.dates.days, library.text_marks, corpus.title_length_column, library.arrivals
    rows, every = range(len(library.ids)), np.arange(len(library.ids), dtype=np.int32)
    return {
        "records": [library.record(row) for row in rows],
        "statuses": [*library.ids.status],
        "lists": [[one[row] for row in rows] for one in lists],
        "columns": [one.values.tolist() for one in (*columns, corpus.counts)],
        "words": [*corpus.words],
        "languages": [library.analyser.language(row) for row in rows],
        "authors": [
            (key, authors.names[n], authors.papers[n]) for n, key in enumerate(authors.keys)
        ],
        "statements": [library.statements.of(a, b) for a in rows for b in links.references_of(a)],
        "suggested": library.suggestions.among(every).tolist(),
        "facets": [library.facets.holders(name, "a", len(rows)).tolist() for name in "mn"],
        "fields": library.facets.fields(),
        "dated": library.dates.count(0, 10**6),
        "outcomes": +library.outcomes,
    }


def applied(batches, prepare=list):
    library = Library(2)
    changes = [asdict(library.apply(prepare(deltas(batch)))) for batch in batches]
    library.check()
    listed = [{k: v.tolist() if hasattr(v, "tolist") else v for k, v in c.items()} for c in changes]
    return contents(library), listed


def from_a_worker(some):
    return pickle.loads(pickle.dumps([*in_columns(some)]))


def one_by_one(batches):
    with patch.object(new_papers, "takes_columns", lambda _: False):
        return applied(batches)


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(st.lists(PAPER | OTHER, max_size=8) | st.lists(PAPER, max_size=8), max_size=4))
def test_any_events_give_the_same_library_and_the_same_changes(batches):
    assert applied(batches) == applied(batches, from_a_worker) == one_by_one(batches)


def test_boilerplate_that_is_learnt_within_the_columns_leaves_all_their_papers():
    ending = ". Download the full text from our repository."
    papers = [paper | {"abstract": paper["abstract"] + ending} for paper in PAPERS[:60]]
    assert [type(one) for one in from_a_worker(deltas(papers))] == [Columns]
    library, changes = applied([papers], from_a_worker)
    assert (library, changes) == one_by_one([papers])
    plain = applied([PAPERS[:60]])[0]
    assert [*map(len, library["lists"][0])] == [*map(len, plain["lists"][0])]


@settings(max_examples=30, derandomize=True, deadline=None)
@given(st.lists(PAPER, max_size=4))
def test_columns_give_back_the_deltas_that_they_were_made_from(papers):
    sent = [delta.to_json() for delta in deltas(papers)]
    assert [delta.to_json() for delta in as_deltas(from_a_worker(deltas(papers)))] == sent
