"""Every list has filters, orders, a true total and further pages, wherever it is asked for."""

import json
from functools import partial

import pytest
from typer.testing import CliRunner

from p2v_stream import P2V, P2VError
from p2v_stream.cli import app
from tests.helpers import PAPERS, ids

BY_ID = {paper["id"]: paper for paper in PAPERS}
CITERS = {id: [p["id"] for p in PAPERS if id in p["references"]] for id in BY_ID}
FAMOUS = max(CITERS, key=lambda id: len(CITERS[id]))
CITING = max(PAPERS, key=lambda paper: len(paper["references"]))
AUTHOR = max(CITING["authors"], key=lambda name: sum(name in p["authors"] for p in PAPERS))
WORD = CITING["title"].split()[0]
DRAFT = {"title": CITING["title"]}

# The method with its first argument, and the route with its body and query.
OF_PAPERS = {
    "search": (WORD, "search", None, {"q": WORD}),
    "similar": (FAMOUS, "similar", None, {"id": FAMOUS}),
    "recommend": (DRAFT, "recommend", DRAFT, {}),
    "references": (CITING["id"], "references", None, {"id": CITING["id"]}),
    "citers": (FAMOUS, "citers", None, {"id": FAMOUS}),
    "papers_by": (AUTHOR, "author/papers", None, {"id": AUTHOR}),
    "rising": (None, "rising", None, {}),
}
OF_AUTHORS = {
    "experts": (WORD, "experts", None, {"q": WORD}),
    "authors": ("Author", "authors", None, {"name": "Author"}),
}
LISTS = OF_PAPERS | OF_AUTHORS


@pytest.fixture(scope="module")
def library(state):
    return P2V(state)


def asking(library, name):
    first = LISTS[name][0]
    return partial(getattr(library, name), *([] if first is None else [first]))


def run(state, *words):
    done = CliRunner().invoke(app, [*map(str, words), "--state", str(state)])
    assert done.exit_code == 0, done.output
    return done


@pytest.mark.parametrize("name", LISTS)
@pytest.mark.parametrize("sort", ["relevance", "citations"])
def test_pages_neither_overlap_nor_skip_and_end_at_the_total(library, api, name, sort):
    ask, (_, route, body, query) = asking(library, name), LISTS[name]
    total = ask(1).total
    size = min(total // 3 + 1, 100)
    pages = [ask(size, offset=offset, sort=sort) for offset in range(0, total + size, size)]
    listed = [id for page in pages for id in ids(page)]
    assert total > 3 and len({*listed}) == len(listed) == total and not pages[-1]
    assert {page.total for page in pages} == {total}
    assert listed[:5] == ids(ask(5, sort=sort))[:5]
    answer = api.ask(route, body, **query, k=size, offset=size, sort=sort)
    assert (ids(answer["results"]), answer["total"]) == (ids(pages[1]), total)


@pytest.mark.parametrize("name", OF_PAPERS)
def test_a_list_of_papers_is_sorted_as_a_whole(library, name):
    ask = asking(library, name)
    whole = [BY_ID[id] for id in ids(ask(max(ask(1).total, 100)))]
    days = sorted(paper["published"] for paper in whole)
    assert [BY_ID[id]["published"] for id in ids(ask(3, sort="oldest"))] == days[:3]
    assert [BY_ID[id]["published"] for id in ids(ask(3, sort="newest"))] == days[::-1][:3]
    counts = sorted((len(CITERS[paper["id"]]) for paper in whole), reverse=True)
    assert [len(CITERS[id]) for id in ids(ask(3, sort="citations"))] == counts[:3]


@pytest.mark.parametrize("name", ["references", "citers", "papers_by", "rising"])
def test_a_filter_keeps_just_the_papers_that_pass(library, api, name):
    ask, (_, route, body, query) = asking(library, name), LISTS[name]
    whole = [BY_ID[id] for id in ids(ask(1000))]
    venue, since = whole[0]["venue"], int(whole[0]["published"][:4])
    passing = [p for p in whole if p["venue"] == venue and int(p["published"][:4]) >= since]
    assert ids(ask(1000, where={"venue": venue}, since=since)) == ids(passing)
    assert api.ask(route, body, **query, where=f"venue={venue}", since=since)["total"] == len(
        passing
    )
    assert ask(1, until=1900).total == 0


def test_lists_with_an_end_are_complete(library, api):
    assert sorted(ids(library.citers(FAMOUS, 1000))) == sorted(CITERS[FAMOUS])
    assert sorted(ids(library.references(CITING["id"]))) == sorted(CITING["references"])
    assert api.ask("papers")["total"] == len(PAPERS) and api.ids("papers", k=1) == [FAMOUS]


def test_a_ranking_with_no_end_holds_a_hundred_or_as_many_as_are_asked_for(library):
    for by in ("blend", "cosine", "text"):
        assert library.similar(FAMOUS, by=by).total == 100
    assert len(library.similar(FAMOUS, 250)) == len(library.recommend(DRAFT, 250)) == 250


def test_authors_are_sorted_and_counted_by_the_papers_that_pass(library):
    recent = [paper for paper in PAPERS if paper["published"] >= "2021"]
    found = library.authors("Author", 1000, since=2021, sort="name")
    assert [one["name"] for one in found] == sorted({n for p in recent for n in p["authors"]})
    assert all(one["score"] == sum(one["name"] in p["authors"] for p in recent) for one in found)
    counts = [one["papers_on_topic"] for one in library.experts(WORD, sort="papers")]
    assert counts == sorted(counts, reverse=True)


@pytest.mark.parametrize("wrong", [{"offset": -1}, {"sort": "best"}, {"k": 0}])
@pytest.mark.parametrize("name", ["citers", "experts"])
def test_a_page_that_cannot_be_is_refused(library, name, wrong):
    with pytest.raises(P2VError, match=r"offset is|not one of|k is"):
        asking(library, name)(**wrong)


@pytest.mark.parametrize("name", [name for name in LISTS if name != "recommend"])
def test_a_command_gives_the_same_page(library, state, name):
    words = {"papers_by": "author"}.get(name, name), *filter(None, LISTS[name][:1])
    done = run(state, *words, "-k", 2, "--offset", 1, "--sort", "citations", "--json")
    page = asking(library, name)(2, offset=1, sort="citations")
    hints = {"corrected": None, "partial": False, "nothing_close": False, "skipped": []}
    assert json.loads(done.stdout) == {"results": page, "total": page.total} | hints


def test_no_command_hides_another():
    names = [command.callback.__name__ for command in app.registered_commands]
    assert len(names) == len({*names})


def test_a_count_is_printed_as_a_whole_number(state):
    score, id, *_ = run(state, "references", CITING["id"]).stdout.splitlines()[1].split()
    assert score == str(len(CITERS[id]))


def test_a_command_says_how_its_list_goes_on(state):
    assert "2 to 3 of 100. For more, add --offset 3" in (
        run(state, "similar", FAMOUS, "-k", 2, "--offset", 1).stderr
    )
    assert "ends at 100" in run(state, "similar", FAMOUS, "--offset", 100).stdout


@pytest.mark.parametrize("words", [["rising"], ["influence", FAMOUS]])
def test_a_command_says_what_its_forecasts_mean(state, words):
    assert "12 months after 20" in run(state, *words).stderr
