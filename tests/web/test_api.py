from collections import Counter

import numpy as np
import pytest

from p2v_stream import P2V
from tests.helpers import PAPERS, TOPIC, UNSEEN, ids
from tests.web.serving import api_of

FIRST = PAPERS[0]["id"]


@pytest.fixture(scope="module")
def library(state):
    return P2V(state)


def test_a_paper_has_its_record_its_vector_and_its_citations_by_year(api, library):
    given = PAPERS[20]
    paper = api.ask("paper", id=given["id"])
    for field in ("title", "abstract", "published", "venue", "references"):
        assert paper[field] == given[field]
    assert [author["name"] for author in paper["authors"]] == given["authors"]
    years = Counter(p["published"][:4] for p in PAPERS if given["id"] in p["references"])
    assert paper["citations_by_year"] == years
    assert paper["citations"] == years.total() > 0
    np.testing.assert_allclose(paper["vector"], library.vector(given["id"]))


def test_rankings_are_those_of_the_python_api(api, library):
    draft = {"title": UNSEEN[0]["title"], "abstract": UNSEEN[0]["abstract"]}
    seeds = [FIRST, PAPERS[1]["id"]]
    assert api.ids("search", q="galaxy", since=2020) == ids(library.search("galaxy", since=2020))
    assert api.ids("similar", id=seeds, by="links") == ids(library.similar(seeds, by="links"))
    assert api.ids("recommend", draft, k=3) == ids(library.recommend(draft, 3))
    assert api.ids("recommend", {"context": "a chromosome"}) == ids(
        library.recommend("a chromosome")
    )
    assert api.ids("experts", q="galaxy") == ids(library.experts("galaxy"))
    reasons = [result["why"] for result in api.ask("similar", id=FIRST)["results"]]
    assert reasons == [result["why"] for result in library.similar(FIRST)]


def test_an_unseen_paper_gets_a_vector_and_changes_nothing(api, library):
    answer = api.ask("infer", UNSEEN[0])
    np.testing.assert_allclose(answer["vector"], library.infer([UNSEEN[0]]).vectors[0], atol=1e-6)
    stats = api.ask("stats")
    assert (stats["papers"], stats["space"]) == (len(PAPERS), answer["space"])


def test_forecasts_and_rising_papers(api, library):
    [forecast], [expected] = api.ask("influence", id=FIRST)["results"], library.influence(FIRST)
    assert forecast.items() <= expected.items()

    risers = api.ask("rising", k=5)["results"]
    gains = [riser["predicted"] - riser["last_year"] for riser in risers]
    assert len(gains) == 5 and gains == sorted(gains, reverse=True) and gains[-1] > 0
    for riser in risers:
        year_ago = f"{int(riser['after'][:4]) - 1}{riser['after'][4:]}"
        citing = [p["published"] for p in PAPERS if riser["id"] in p["references"]]
        assert riser["last_year"] == sum(year_ago < day <= riser["after"] for day in citing)


def test_a_draft_gets_the_forecast_that_python_gives(api, library):
    for draft in (UNSEEN[0], {"title": UNSEEN[1]["title"]}):
        [forecast] = api.ask("influence/draft", draft)["results"]
        assert forecast.items() <= library.influence(drafts=draft)[0].items()


def test_an_author_has_papers_and_colleagues(api):
    name = PAPERS[0]["authors"][0]
    own = [paper for paper in PAPERS if name in paper["authors"]]
    [match] = api.ask("authors", name=name.upper())["results"]
    author = api.ask("author", id=match["id"], k=100)
    assert sorted(ids(author["most_cited"])) == sorted(ids(own))
    shared = Counter(other for paper in own for other in paper["authors"] if other != name)
    assert all(shared[other["name"]] == other["score"] for other in author["coauthors"])
    alike = api.ask("author", id=author["similar"][0]["id"])
    assert TOPIC[alike["most_cited"][0]["id"]] == TOPIC[FIRST]


def test_a_name_is_split_into_people_who_hold_all_its_papers(api):
    name = PAPERS[0]["authors"][0]
    people = api.ask("disambiguate", name=name)["people"]
    held = {paper for person in people for paper in person["papers"]}
    assert held >= {paper["id"] for paper in PAPERS if name in paper["authors"]}
    assert all({*ids(person["most_cited"])} <= {*person["papers"]} for person in people)


@pytest.mark.parametrize(
    ("route", "body", "query", "status", "code", "words"),
    [
        ("paper", None, {"id": "a/b"}, 404, "not_found", "'a/b'"),
        ("paper", None, {}, 422, "invalid_request", "`id` is missing"),
        ("similar", None, {"id": [FIRST, "x"]}, 404, "not_found", "'x'"),
        ("similar", None, {"id": FIRST, "k": 101}, 422, "invalid_request", "`k` must be at most"),
        ("similar", None, {"id": [FIRST] * 101}, 422, "invalid_request", "100"),
        ("influence", None, {"id": "x"}, 404, "not_found", "'x'"),
        ("author", None, {"id": "Nobody"}, 404, "not_found", "Nobody"),
        ("search", None, {"q": '" OR *'}, 422, "no_known_words", "OR"),
        (
            "search",
            None,
            {"q": "chromosome", "since": 9, "until": 8},
            422,
            "invalid_request",
            "9 to 8",
        ),
        ("recommend", {"context": "xylophone"}, {}, 422, "no_known_words", "xylophone"),
        ("recommend", {"references": "x"}, {}, 422, "invalid_request", "list of ids"),
        ("infer", {}, {}, 422, "no_known_words", "words or references"),
        ("nothing", None, {}, 404, "no_such_route", ""),
    ],
)
def test_a_bad_request_is_explained(api, route, body, query, status, code, words):
    problem = api.ask(route, body, status, **query)
    assert problem["code"] == code and words in problem["detail"]


def test_a_large_body_is_refused_whether_or_not_it_states_its_length(api):
    for body in (b" " * 1_200_000, iter([b" " * 600_000] * 2)):
        assert api.post("/api/v1/infer", content=body).status_code == 413


def test_ids_with_slashes_are_found_in_any_spelling(tmp_path):
    papers = [{"id": "10.1/a//b?c#d", "aliases": ["hep-th/9711200"]}, {"id": "b"}]
    P2V(tmp_path, threads=1).train(papers)
    with api_of(tmp_path) as api:
        for spelling in ("doi:10.1/A//B?C#D", "arXiv:hep-th/9711200v3"):
            assert api.ask("paper", id=spelling)["id"] == "10.1/a//b?c#d"
            assert api.ids("search", q=spelling) == ["10.1/a//b?c#d"]
        assert api.ask("rising", status=409)["code"] == "too_little_history"


def test_every_route_is_typed_and_needs_the_token(state):
    with api_of(state, token="sesame", write_token="open") as api:
        routes = api.get("/openapi.json").json()["paths"]
        assert "/api/v1/paper" in routes
        for path, methods in routes.items():
            [(method, described)] = methods.items()
            kinds = described["responses"]["200"]["content"]
            assert "application/json" not in kinds or "$ref" in kinds["application/json"]["schema"]
            for headers in ({}, {"Authorization": "Bearer sesam\xe9".encode("latin-1")}):
                assert api.request(method, path, headers=headers).status_code == 401
        assert api.get("/metrics").status_code == 401
        assert api.get("/api/v1/stats", headers={"Authorization": "Bearer sesame"}).is_success
        assert all(api.get(path).is_success for path in ("/", "/healthz", "/readyz"))


def test_metrics_hold_nothing_that_a_client_chose(state):
    with api_of(state) as api:
        for path in ("/chosen", "/static/chosen", "/api/v1/paper?id=chosen", "/api/v1/stats"):
            api.get(path)
        api.request("CHOSEN", "/api/v1/stats")
        text = api.get("/metrics").text
    assert "chosen" not in text.lower()
    assert 'p2v_http_requests_total{route="/api/v1/paper",status="404"} 1.0' in text
    assert f"p2v_http_papers {len(PAPERS)}.0" in text
