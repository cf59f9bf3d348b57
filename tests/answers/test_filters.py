"""Metadata, and questions that are asked among some of the papers."""

import datetime

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from p2v_stream import P2V, P2VError
from p2v_stream.events.omissions import Omissions
from p2v_stream.events.schema import to_event
from p2v_stream.library import facets
from p2v_stream.library.ids import Status
from tests.helpers import PAPERS, UNSEEN, ask, deltas, ids, library_of, p2v, write_jsonl
from tests.web.serving import api_of

RARE = {paper["id"] for paper in PAPERS[7::40]}
WHERE, FIRST = {"collection": "rare"}, PAPERS[0]["id"]


def own_fields(number):
    collections = ["Rare", "all"] if PAPERS[number]["id"] in RARE else ["all"]
    return {"Collection": collections, "floor": number % 3, "open": number % 2 == 0}


@pytest.fixture(scope="module")
def state(tmp_path_factory):
    papers = [paper | {"metadata": own_fields(at)} for at, paper in enumerate(PAPERS)]
    P2V(path := tmp_path_factory.mktemp("filters"), threads=1, effort=0.1).train(papers)
    return path


def metadata_after(*events):
    library = library_of(events)
    return library.catalogue[library.ids.find("a")].get("metadata")


def test_a_repeat_changes_only_the_fields_that_it_gives():
    first = {"id": "a", "metadata": {"x": 1, "y": "old", "z": ["k"], "w": False}}
    assert metadata_after(first, {"id": "a", "metadata": None}) == first["metadata"]
    second = {"id": "a", "metadata": {"x": None, "y": "new", "z": []}}
    assert metadata_after(first, second) == {"x": 1, "y": "new", "w": False}
    assert metadata_after(first, {"id": "a", "metadata": dict.fromkeys("xyzw", "")}) is None
    other, merge = {"id": "b", "metadata": {"x": 2, "v": 2}}, {"id": "b", "merged_into": "a"}
    for order in ([other, merge], [merge, other]):
        assert metadata_after(first, *order) == first["metadata"] | {"v": 2}


@pytest.mark.parametrize(
    "value", [{"a": 1}, [1], "x" * 2001, ["x"] * 101, float("inf"), 2**63, "\0", "\ud800"], ids=type
)
def test_a_value_that_does_not_fit_is_dropped_alone(value):
    paper = to_event(
        {"id": "a", "metadata": {"bad": value, "good": np.int64(1)}}, left := Omissions()
    )
    assert repr(paper.metadata) == "{'good': 1}" and left.dropped == {"metadata": 1}


def test_metadata_is_limited_in_size():
    assert to_event({"id": "a", "metadata": "text"}).metadata is None
    many = [{"id": "a", "metadata": {f"{run}{n}": n for n in range(150)}} for run in "xy"]
    assert metadata_after(*many) == {f"y{n}": n for n in range(100)}


_IDS = st.sampled_from("abcde")
_VALUES = st.sampled_from(["", "A", "a ", 1, 1.0, True, ["a", "b"]])
_EVENTS = st.one_of(
    st.fixed_dictionaries(
        {"id": _IDS, "metadata": st.dictionaries(st.sampled_from(["f", "F", "venue"]), _VALUES)},
        optional={"venue": st.sampled_from("ab")},
    ),
    st.fixed_dictionaries({"id": _IDS, "deleted": st.just(True)}),
    st.fixed_dictionaries({"id": _IDS, "merged_into": _IDS}),
)


@given(st.lists(_EVENTS, max_size=15))
def test_the_index_always_agrees_with_the_records(events):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(facets, "BLOCK_BITS", 1)
        library = library_of([])
        for event in events:
            library.apply(deltas([event]))
        records = {row: library.catalogue[row] for row in library.ids.having(Status.PAPER).tolist()}
        for pair in [
            (field, value) for field in ("f", "venue") for value in ("a", "b", "1", "true")
        ]:
            expected = [row for row, record in records.items() if pair in facets.values_of(record)]
            assert sorted(library.facets.holders(*pair, len(library.ids))) == expected
    names = {name for record in records.values() for name in record.get("metadata", ())}
    assert library.facets.fields().keys() == names
    library.check()


def test_a_small_collection_still_gives_k_results(state):
    library = P2V(state)
    for by in ("blend", "cosine", "text"):
        found = ids(library.similar(FIRST, 10, by=by, where=WHERE))
        assert len(found) == 10 and {*found} <= RARE
    names, vectors = library.vectors(where=WHERE)
    exact = [names[at] for at in np.argsort(-vectors @ library.vector(FIRST))[:10]]
    assert ids(library.similar(library.vector(FIRST), 10, where=WHERE)) == exact
    assert len(library.boosts(where=WHERE)) == len(RARE) == len({*names} & RARE)
    for query in (UNSEEN[0], UNSEEN[0]["title"]):
        found = ids(library.recommend(query, 10, where=WHERE))
        assert len(found) == 10 and {*found} <= RARE
    assert {*ids(library.search("study", 100, where=WHERE))} == RARE
    assert {*ids(library.influence(where=WHERE))} == RARE
    authors = {name for paper in PAPERS if paper["id"] in RARE for name in paper["authors"]}
    assert {one["name"] for one in library.experts("study", 100, where=WHERE)} == authors
    assert len(library.vectors("authors", where=WHERE).ids) == len(authors)


def test_fields_must_all_hold_and_values_are_alternatives(state):
    def kept(where, **years):
        return P2V(state).vectors(where=where, **years).ids

    def those(holds):
        return [paper["id"] for number, paper in enumerate(PAPERS) if holds(number, paper)]

    assert kept({"floor": [0, "2.0"], "open": "TRUE"}) == those(lambda n, _: n % 6 in (0, 2))
    assert kept({"venue": "synthetic  CLIMATE"}, since=2020, until=2021) == those(
        lambda _, p: p["venue"] == "Synthetic climate" and p["published"][:4] in ("2020", "2021")
    )
    assert kept({"author": "author 17"}) == those(lambda _, p: "Author 17" in p["authors"]) != []
    assert kept({"floor": 9}) == [] == P2V(state).similar(FIRST, where={"floor": 9})
    assert P2V(state).recommend("galaxy orbit", where={"floor": 9}) == []
    assert P2V(state).experts("galaxy orbit", where={"floor": 9}) == []


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    dates = {"a": "2020-03-14", "b": "2020-03-15", "c": "2020-04", "d": "2020", "e": None}
    papers = [{"id": id, "title": f"Moss {id}", "published": day} for id, day in dates.items()]
    papers[0] |= {"venue": "Nature", "authors": ["Ann Lee"], "aliases": ["10.1/a"]}
    papers[1] |= {"venue": "Science", "references": ["a", "c", "x", "y"]}
    P2V(path := tmp_path_factory.mktemp("small"), threads=1, effort=0.1).train(papers)
    return path


@pytest.mark.parametrize(
    ("filters", "kept"),
    [
        ({"since": "2020-03-15"}, "bcd"),
        ({"until": datetime.date(2020, 3, 14)}, "a"),
        ({"since": "2020-3", "until": "2020-04"}, "abc"),
        ({"since": np.int64(2020), "until": 2020.0}, "abcd"),
        ({"where": "venue!=nature"}, "bcde"),
        ({"where": ["venue != Nature", "venue!=Science"]}, "cde"),
        ({"where": ["venue=Nature", "venue=Science", "author!=Lee"]}, "b"),
        ({"exclude": ["https://doi.org/10.1/A", "c", "unknown"]}, "bde"),
        ({"exclude": "e", "since": None}, "abcd"),
    ],
)
def test_days_negation_and_ids_to_leave_out(small, filters, kept):
    assert sorted(ids(P2V(small).search("moss", **filters))) == [*kept]


def test_a_filter_that_only_leaves_out_keeps_the_works_that_are_lacking(small):
    library = P2V(small)
    assert ids(library.references("b", where="venue!=Nature", exclude="x")) == ["c", "y"]
    assert ids(library.references("b", since=2020)) == ["a", "c"]
    assert ids(library.missing(exclude="x")) == ["y"]


def test_commands_and_routes_take_days_negation_and_ids(small, tmp_path):
    (seen := tmp_path / "seen.txt").write_text("c\r\n", "utf-8-sig")
    flags = ["--where=venue!=Science", "--since=2020-03-15", "--exclude-from", seen]
    assert ids(ask("search", "moss", *flags, "--state", small)[0]["results"]) == ["d"]
    with api_of(small) as api:
        query = {"where": "venue!=Science", "since": "2020-03-15", "exclude": "c"}
        assert api.ids("search", q="moss", **query) == ["d"]


@pytest.mark.parametrize("date", ["2020-02-30", "15/03/2020", "2020-00", 0, "", 20200315])
def test_a_date_that_cannot_be_read_is_refused(small, date):
    with pytest.raises(P2VError, match="`since` must be a year, a month or a day"):
        P2V(small).search("moss", since=date)


def test_a_misspelt_keyword_is_refused(small):
    with pytest.raises(TypeError, match="'sinse'"):
        P2V(small).search("moss", sinse=2020)


def test_a_bad_filter_says_what_would_do(state):
    with pytest.raises(P2VError, match=r"'shelf'.*venue, author, Collection, floor, open\.$"):
        P2V(state).search("study", where={"shelf": "A"})
    for where, message in [
        ({"year": 2020}, "since and until"),
        ({"floor": ""}, "no value"),
        ([("floor", 1)], "FIELD=VALUE"),
        ({"floor": range(1001)}, "at most 1,000"),
    ]:
        with pytest.raises(P2VError, match=message):
            P2V(state).similar(FIRST, where=where)
    assert "FIELD=VALUE" in p2v("search", "a", "--where", "b", "--state", state, ok=False).stderr


def test_the_command_line_and_http_filter_as_python_does(state, tmp_path):
    library, asked = P2V(state), {"where": {"collection": "rare", "floor": [1, 2]}, "since": 2017}
    conditions = ["collection=rare", "floor=1", "floor=2"]
    flags = [*(f"--where={one}" for one in conditions), "--since", 2017, "--state", state]
    query, draft = {"where": conditions, "since": 2017}, {"title": "galaxy orbit"}
    questions = [
        (["similar", FIRST], {"id": FIRST}, library.similar(FIRST, **asked)),
        (["search", "study"], {"q": "study"}, library.search("study", **asked)),
        (["experts", "study"], {"q": "study"}, library.experts("study", **asked)),
    ]
    with api_of(state) as client:
        for words, params, expected in questions:
            answer = client.get(f"/api/v1/{words[0]}", params=params | query).json()
            assert ids(answer["results"]) == ids(ask(*words, *flags)[0]["results"]) == ids(expected)
        answer = client.post("/api/v1/recommend", json=draft, params=query).json()
        [line] = ask("recommend", write_jsonl(tmp_path / "a.jsonl", [draft]), *flags)
        for results in (answer["results"], line["results"], library.recommend(draft, **asked)):
            assert ids(results) == ids(line["results"]) != []
            assert all(result["metadata"]["Collection"] == ["Rare", "all"] for result in results)
        unknown = client.get("/api/v1/similar", params={"id": FIRST, "where": "shelf=A"})
        assert unknown.status_code == 422 and "Collection" in unknown.json()["detail"]
    assert ids(ask("influence", *flags)) == library.vectors(**asked).ids
