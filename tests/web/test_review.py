"""From one paper to a reading list: its links, its references, its authors, and collections."""

import json
from contextlib import closing

import pytest
from typer.testing import CliRunner

from p2v_stream import P2V, P2VError
from p2v_stream.answers.people import identity, ranking
from p2v_stream.cli import app
from p2v_stream.events.plain_names import plain_name
from p2v_stream.formats.queries.drafts import read_queries
from p2v_stream.web.examples import with_examples
from tests.helpers import JournalWriter, ids, write_jsonl
from tests.web.serving import api_of

FROGS = "Elm Q., Frogs of the northern delta, Herp Notes, 3, pp. 11-19, (2015)"
PONDS = "Oak R., Ponds and their keepers, Limnology, 8, pp. 1-9, (1999)"
SPELLINGS = ["Stella Hawkins", "S. W. Hawkins", "Stella W. Hawkins", "Hawkins, S."]


def career(prefix, names, topic, n):
    """Each paper shares a co-author with the next, and none with another career."""
    return [
        {
            "id": f"{prefix}{i}",
            "authors": [names[i % len(names)], *(f"Al {prefix}mate{j}" for j in range(i, i + 3))],
            "title": f"{topic} {prefix}word{i}",
            "venue": f"Journal of {topic}",
            "published": str(2000 + i),
        }
        for i in range(n)
    ]


HOLES = career("h", SPELLINGS, "black holes", 12)
STRAY = {"id": "stray", "title": "Opening address", "authors": ["S. Hawkins", "Ann Other"]}
STARS = career("s", ["Wei Wang"], "stellar winds", 7)
CELLS = career("c", ["Wei Wang", "W. Wang"], "cell membranes", 6)
REVIEW = {
    "id": "10.1/a#b",
    "aliases": ["hep-th/9711200", "W77", "pmid:123", "mine"],
    "title": "Amphibians",
    "authors": [r"J.L.F. Barb\'on", r"Mirjam Cveti\v{c}"],
    "references": ["h0", "10.1/lacked", "deleted"],
    "reference_texts": [FROGS, PONDS, f"{PONDS}.", "[Anonymous], 2015, J"],
}
EVENTS = [
    *(*HOLES, STRAY, *STARS, *CELLS, REVIEW),
    {"id": "toads", "title": "Toads", "authors": ["M. Cvetič"], "reference_texts": [FROGS]},
    {"id": "newts", "title": "Newts", "authors": [{"name": "Jo Li", "id": "A1"}, "Mirjam Cvetic"]},
    {"id": "efts", "title": "Newts", "authors": [{"name": "Jo Li", "id": "A2"}]},
    {"citing": "toads", "cited": "h0", "context": "Toads fall into black holes."},
    *({"id": id, "title": "Passing"} for id in ("deleted", "merged")),
    {"id": "deleted", "deleted": True},
    {"id": "merged", "merged_into": "toads"},
]
HAWKINS = sorted(paper["id"] for paper in [*HOLES, STRAY])


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    P2V(folder := tmp_path_factory.mktemp("review"), threads=1, effort=0.2).train(EVENTS)
    return folder


@pytest.fixture(scope="module")
def library(folder):
    return P2V(folder)


@pytest.fixture(scope="module")
def small(folder):
    with api_of(folder) as client:
        yield client


def papers_of(api, author):
    return sorted(api.ids("author/papers", id=author["id"], paper=author["paper"], k=100))


def test_a_paper_links_to_its_pages_elsewhere(small):
    assert {link["name"]: link["url"] for link in small.ask("paper", id="mine")["links"]} == {
        "DOI": "https://doi.org/10.1/a%23b",
        "arXiv": "https://arxiv.org/abs/hep-th/9711200",
        "OpenAlex": "https://openalex.org/W77",
        "PubMed": "https://pubmed.ncbi.nlm.nih.gov/123",
    }
    assert small.ask("paper", id="h0")["links"] == []


def test_references_include_the_works_that_the_library_lacks(small):
    whole = small.ask("references", id="mine")
    held, frogs, lacked, *written = whole["results"]
    assert whole["total"] == small.ask("paper", id="mine")["n_references"] == 5
    assert [work["in_library"] for work in whole["results"]] == [True] + [False] * 4
    assert (held["id"], frogs["title"], frogs["citations"]) == ("h0", FROGS, 2)
    assert lacked["links"] == [{"name": "DOI", "url": "https://doi.org/10.1/lacked"}]
    assert [work["title"] for work in written] == [PONDS, "[Anonymous], 2015, J"]
    pages = [small.ids("references", id="mine", k=2, offset=offset) for offset in (0, 2, 4)]
    assert [id for page in pages for id in page] == ids(whole["results"])


def test_a_citation_comes_with_its_sentence(small):
    said = ["Toads fall into black holes."]
    assert small.ask("references", id="toads")["results"][0]["sentences"] == said
    citers = small.ask("citers", id="h0")["results"]
    assert {one["id"]: one["sentences"] for one in citers} == {"toads": said, REVIEW["id"]: []}


def test_missing_works_are_counted_among_the_papers_asked_for(folder, library, small):
    whole = library.missing()
    assert [(w["title"], w["score"]) for w in whole] == [(FROGS, 2), (None, 1), (PONDS, 1)]
    assert [library.missing(1, offset=offset)[0] for offset in range(whole.total)] == whole
    of_toads = library.missing(cited_by=["toads"])
    assert [(w["title"], w["score"]) for w in of_toads] == [(FROGS, 1)]
    assert small.ids("collection/missing", {"ids": ["toads", "nothing"]}) == ids(of_toads)
    asked = CliRunner().invoke(app, ["missing", "toads", "--state", str(folder), "--json"])
    assert json.loads(asked.stdout)["results"] == of_toads
    assert small.ask("missing", where="author=Jo Li")["total"] == 0
    assert "no dates" in small.ask("missing", sort="newest", status=422)["detail"]


def test_names_lose_their_tex_wherever_they_are_shown(library, small, tmp_path):
    byline = small.ask("paper", id="mine")["authors"]
    assert [author["name"] for author in byline] == ["J.L.F. Barbón", "Mirjam Cvetič"]
    shown = [
        small.ask("author", id=byline[0]["id"]),
        small.ask("authors", name="barbon"),
        small.ask("disambiguate", name="M. Cvetič"),
        small.ask("experts", q="amphibians"),
        small.ask("author", id="J. Barbin", status=404),
    ]
    assert all("Barbón" in str(answer) and "\\\\" not in str(answer) for answer in shown)
    for name in ("a.bib", "a.ris", "a.csv"):
        library.write(tmp_path / name, ["mine"])
        assert "Barbón, J.L.F." in (tmp_path / name).read_text()
    assert library.paper("mine")["authors"][0]["name"] == REVIEW["authors"][0]


def test_a_name_is_one_with_tex_and_without(library):
    signed = sorted(ids(library.papers_by("Mirjam Cvetič")))
    assert {REVIEW["id"], "newts"} <= {*signed}
    assert sorted(ids(library.papers_by(REVIEW["authors"][1]))) == signed


@pytest.mark.parametrize(
    "end", [r"\href", r"\input", r"\title", r"\textbf\input", r"\begin{array}", "{" * 190, "\\"]
)
def test_a_name_with_broken_tex_is_still_shown(end):
    assert plain_name(f"Ann Lee {end}").startswith("Ann Lee")


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_every_spelling_leads_to_all_of_a_persons_papers(library, small, spelling):
    page = small.ask("author", id=spelling, k=100)
    assert (page["name"], page["papers"], page["namesakes"]) == ("Stella W. Hawkins", 13, 0)
    assert sorted(ids(page["most_cited"])) == sorted(ids(library.papers_by(spelling))) == HAWKINS
    assert sorted(small.ids("papers", where=f"author={spelling}", k=100)) == HAWKINS
    assert not any("Hawkins" in other["name"] for other in page["coauthors"] + page["similar"])


@pytest.mark.parametrize(
    ("name", "papers"),
    [
        ("Wang", ids(STARS + CELLS)),
        ("W. Wang", ids(STARS + CELLS)),  # also the one who always signs in full
        ("Wen Wang", []),  # "W. Wang" is Wei
        ("Stella Wanda Hawkins", HAWKINS),
        ("S. P. Hawkins", []),
        ("Stella", ids(HOLES[::2])),
        ("Jose Barbon", [REVIEW["id"]]),
        ("Jo Li", ["newts", "efts"]),
        ("A1", ["newts"]),
    ],
)
def test_a_filter_keeps_everyone_whom_the_name_may_stand_for(small, name, papers):
    assert sorted(small.ids("papers", where=f"author={name}", k=100)) == sorted(papers)


def test_a_spelling_that_no_paper_has_leads_to_the_only_one_whom_it_fits(library):
    for name in ("Hawkins", "Stella Wanda Hawkins"):
        assert sorted(ids(library.papers_by(name))) == HAWKINS
    assert sorted(ids(library.papers_by("Wang", paper="c1"))) == ids(CELLS)
    with pytest.raises(P2VError, match=r"come near: .*'Wei Wang'"):
        library.papers_by("Wang")


@pytest.mark.parametrize("names_split", [12, 0])
def test_a_person_stands_once_in_every_list(small, monkeypatch, names_split):
    monkeypatch.setattr(ranking, "NAMES_SPLIT", names_split)
    page = small.ask("author", id="Al hmate5")
    experts = small.ask("experts", q="holes", k=100)["results"]
    named = small.ask("authors", name="hawkins")["results"]
    for listed in (page["coauthors"], experts, named):
        [one] = [other for other in listed if "Hawkins" in other["name"]]
        assert one["papers"] == 13 and papers_of(small, one) == HAWKINS
    assert (page["coauthors"][0]["score"], experts[0]["papers_on_topic"]) == (3, 12)
    assert sum("Hawkins" in other["name"] for other in page["similar"]) <= 1


def test_an_experts_count_leaves_out_a_namesakes_papers(library, monkeypatch):
    monkeypatch.setattr(ranking, "NAMES_SPLIT", 0)
    found = library.experts("stellar OR membranes", 100)
    counts = [(one["papers_on_topic"], one["papers"]) for one in found if "Wang" in one["name"]]
    assert sorted(counts) == sorted((len(own), len(own)) for own in (STARS, CELLS))


def test_a_short_form_of_a_first_name_is_the_same_person(tmp_path):
    library = P2V(tmp_path, threads=1, effort=0.1)
    library.train(career("h", ["Christopher M. Hill", "Chris Hill"], "black holes", 6))
    assert [(one["name"], one["papers"]) for one in library.authors("Hill")] == [
        ("Christopher M. Hill", 6)
    ]


def test_a_byline_leads_to_the_one_who_wrote_that_paper(library, small):
    for own in (STARS, CELLS):
        for paper in own:
            assert papers_of(small, small.ask("paper", id=paper["id"])["authors"][0]) == ids(own)
    page = small.ask("author", id="wei wang", paper="c1")  # which is signed "W. Wang"
    assert (page["papers"], page["namesakes"], page["years"]) == (6, 1, [2000, 2005])
    assert len(library.papers_by("Wei Wang")) == len(STARS + CELLS)
    assert [one["papers"] for one in library.authors("Wei Wang")] == [7, 6]
    assert (
        "not an author of" in small.ask("author", id="wei wang", paper="h0", status=404)["detail"]
    )


def test_authors_with_ids_stay_apart(library):
    assert ids(library.authors("Jo Li")) == ["A1", "A2"]
    assert ids(library.papers_by("Jo Li", paper="efts")) == ["efts"]
    with pytest.raises(P2VError, match="2 authors are named 'Jo Li'"):
        library.papers_by("Jo Li")


@pytest.mark.parametrize("name", ["Wei Wang", "S. Hawkins", "Jo Li"])
def test_each_person_of_a_name_has_a_page_with_their_papers(small, name):
    for person in small.ask("disambiguate", name=name)["people"]:
        assert papers_of(small, person["author"]) == sorted(person["papers"])


def test_of_a_very_common_name_only_the_nearest_papers_are_split(folder, monkeypatch):
    monkeypatch.setattr(identity, "MOST_SIGNATURES", 9)
    sizes, split = [], identity.labels_of
    monkeypatch.setattr(identity, "labels_of", lambda *a: sizes.append(len(a[1])) or split(*a))
    assert sorted(ids(P2V(folder).papers_by("Wei Wang", paper="c0"))) == ids(CELLS)
    assert sizes == [9]


def test_a_persons_page_follows_the_library(tmp_path):
    library = P2V(tmp_path, threads=1, effort=0.1)
    with closing(JournalWriter(tmp_path)) as writer:
        writer.write(*HOLES[:6])
        assert len(library.papers_by("Stella Hawkins")) == 6
        writer.write(*HOLES[6:], {"id": "h1", "deleted": True})
        assert len(library.papers_by("Stella Hawkins")) == 11


def test_a_collection_keeps_its_order_and_tells_what_became_of_its_ids(small):
    body = {"ids": ["s3", "deleted", "merged", "s1", "toads", "nothing", "10.1/lacked"]}
    answer = small.ask("collection/papers", body)
    assert ids(answer["results"]) == ["s3", "toads", "s1", "10.1/lacked"]
    assert (answer["gone"], answer["renamed"]) == (["deleted", "nothing"], {"merged": "toads"})
    assert small.ids("collection/papers", body, since=2000, sort="oldest") == ["s1", "s3"]


def test_a_collection_of_a_thousand_long_ids_has_related_papers(small, library):
    gone = [f"10.1000/{'long' * 20}{number}" for number in range(998)]
    related = small.ids("collection/similar", {"ids": ["s1", "c1", *gone]})
    assert related == ids(library.similar(["s1", "c1"]))
    assert small.ask("collection/similar", {"ids": gone})["total"] == 0
    small.ask("collection/similar", {"ids": [*gone, "a", "b", "c"]}, 422)


@pytest.mark.parametrize(("format", "suffix"), [("bibtex", "bib"), ("ris", "ris"), ("csv", "csv")])
def test_a_collection_is_downloaded_as_python_writes_it(small, library, tmp_path, format, suffix):
    def download(*names):
        return small.post(f"/api/v1/collection/export?format={format}", json={"ids": names})

    reply = download("s1", "deleted", "mine")
    library.write(file := tmp_path / f"papers.{suffix}", ["s1", "mine"])
    assert reply.content == file.read_bytes() and file.name in reply.headers["Content-Disposition"]
    assert "Frogs of the northern delta" in download(library.missing()[0]["id"]).text


def test_a_sentence_and_its_draft_are_both_used(small, library, tmp_path):
    both = {"context": "stellar winds", "abstract": "cell membranes"}
    found = small.ids("recommend", both, k=13)
    assert found[0] in ids(STARS) and sorted(found) == ids(CELLS + STARS)
    assert small.ids("recommend", both | {"context": "xylophones"})[0] in ids(CELLS)
    assert "s0" not in small.ids("recommend", {"context": "stellar winds", "references": ["s0"]})
    [query] = read_queries([write_jsonl(tmp_path / "queries.jsonl", [both])])
    assert ids(library.recommend(query, 13)) == ids(library.recommend(both, 13)) == found


def test_a_sentence_beside_an_unreadable_field_is_still_answered(library, caplog):
    assert library.recommend({"context": "winds", "references": 1.5}) == library.recommend("winds")
    assert "references" in caplog.text


@pytest.mark.parametrize(
    ("route", "name"), [("search", "q"), ("experts", "q"), ("authors", "name")]
)
def test_a_blank_question_is_told_what_to_give(small, route, name):
    assert small.ask(route, status=422, **{name: " "})["detail"].startswith("Give ")


def test_an_empty_draft_is_told_what_to_give(small):
    assert small.ask("recommend", {}, 422)["detail"].startswith("Give ")


@pytest.mark.parametrize(
    ("dates", "words"),
    [
        ("2020 2021 2021 2022 2023", "5 dated papers are from 2020 to 2023, but too few"),
        ("2021-03 2022-06-01", "2 dated papers are from 2021 to 2022, which is a shorter time"),
        ("2021", "one dated paper is from 2021, which"),
    ],
)
def test_too_little_history_is_described_truly(tmp_path, dates, words):
    library = P2V(tmp_path, threads=1, effort=0.1)
    library.train([{"id": id, "published": date} for id, date in enumerate(dates.split())])
    with pytest.raises(P2VError, match=words):
        library.influence()


def test_a_forecast_says_when_it_starts_and_what_its_range_means(api):
    answer = api.ask("rising")
    assert f"12 months after {answer['results'][0]['after']}" in answer["note"]
    assert "8 times in 10" in answer["note"]
    assert api.ask("influence", id=answer["results"][0]["id"])["note"] == answer["note"]


def refused_examples(api):
    """Sends what the API page would: each required parameter's example, and the body's."""
    refused = {}
    for path, methods in with_examples(api.app.openapi(), api.snapshot())["paths"].items():
        for method, route in methods.items():
            required = [p for p in route.get("parameters", ()) if p["required"]]
            body = route.get("requestBody") and route["requestBody"]["content"]["application/json"]
            if "/map" not in path and "interest" not in path:  # a slow layout; no interests
                query = {parameter["name"]: parameter["example"] for parameter in required}
                reply = api.request(method, path, params=query, json=body and body["example"])
                refused |= {} if reply.is_success else {path: reply.status_code}
    return refused


def test_the_example_of_every_route_runs(api, small):
    assert refused_examples(api) == {}
    forecasts = ("influence", "influence/draft", "rising")
    assert refused_examples(small).keys() <= {f"/api/v1/{route}" for route in forecasts}
