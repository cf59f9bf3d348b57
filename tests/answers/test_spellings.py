"""One person has one page, however the name is spelt and whatever they wrote on."""

from pathlib import Path

import pytest

from p2v_stream import P2V
from p2v_stream.answers.authors import experts
from p2v_stream.answers.filters import EVERY_PAPER
from p2v_stream.answers.people import ranking
from p2v_stream.answers.people.ranking import AuthorPage
from p2v_stream.errors import NotFound
from p2v_stream.events.names import Name
from tests.answers.test_people import CELLS, STARS, career, paper, snapshot_of, split
from tests.helpers import ids

MISREAD = Path(__file__).parents[1] / "formats" / "misread"
OTHERS = [
    paper("pope", "C.N. Pope"),
    paper("duff", "M. J. Duff"),
    paper("ed", "Edward Witten"),
    paper("louis", "Louis Witten"),
    paper("rose", {"family": "Alder", "given": "Nora Rose"}),
    paper("garcia", {"family": "García Robledo", "given": "María"}),
    paper("lloyd", "Ann Lloyd Hazel"),
]


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    library = P2V(tmp_path_factory.mktemp("spellings") / "state", threads=1, effort=0.1)
    library.train([MISREAD / "names-spellings.jsonl", *OTHERS])
    return library


@pytest.mark.parametrize(
    ("name", "people"),
    [
        ("Jörg Müllerhain", [[0, 1, 2]]),
        ("J. Muellerhain", [[0, 1, 2]]),
        ("Xiaoming Ouyang", [[3, 4, 5, 6]]),
        ("Wei Lindqvist", [[7, 9], [8]]),
        ("Wei Lindqvist 0002", [[8]]),
        ("Maeve O'Rowan", [[10, 11]]),
        ("Jan van der Berk", [[12, 13, 14]]),
        ("Roger Olmo-Sauce", [[15, 16, 17]]),
        ("Tom Birch", [[18], [19]]),
    ],
)
def test_spellings_are_joined_and_marked_namesakes_are_not(library, name, people):
    found = [sorted(int(id[1:]) for id in one["papers"]) for one in library.disambiguate(name)]
    assert found == people


@pytest.mark.parametrize(
    ("one", "other", "fit"),
    [
        ("Søren Schroeder", "S. Schröder", True),
        ("M. García Robledo", "María J. García-Robledo", True),
        ("M. Robledo", "M. García-Robledo", False),
        ("A. van Berk", "A. Berk", False),
        ("Xuemei Li", "Xumei Li", False),
        ("J. Baek", "J. Bak", False),
        ("Tom Birch", "Birch, Tom, Jr.", True),
    ],
)
def test_which_surnames_fit(one, other, fit):
    assert Name.of(one).fits(Name.of(other)) == Name.of(other).fits(Name.of(one)) == fit


@pytest.mark.parametrize(
    ("asked", "papers"),
    [
        ("Christopher Pope", [1]),
        ("Duff, Michael", [1]),
        ("Ed Witten", [1]),
        ("Peter Pope", []),
        ("Muellerhain", [3]),
        ("Olmo", [3]),
        ("Lindqvist", [2, 1]),
    ],
)
def test_author_search_finds_whom_the_name_fits(library, asked, papers):
    assert [one["papers"] for one in library.authors(asked)] == papers


def test_a_surname_of_several_words_goes_by_the_sources_parts_if_it_has_any(library):
    assert ids(library.papers_by("García Robledo")) == ["garcia"]
    assert ids(library.papers_by("Lloyd Hazel")) == ["lloyd"]
    with pytest.raises(NotFound):
        library.papers_by("Rose Alder")


@pytest.mark.parametrize(("surname", "n_people"), [("Scribe", 2), ("Writer", 3)])
def test_a_few_papers_on_another_subject_are_a_namesakes_only_if_the_name_is_common(
    surname, n_people
):
    aside = paper("aside", "Alpha Writer", *(f"Mate m{n}" for n in range(7)), title="rocks")
    crowd = paper("crowd", *(f"{chr(98 + n % 20)}{n} {surname}" for n in range(100)))
    assert len(split(snapshot_of([*STARS, *CELLS, aside, crowd]), "Alpha Writer")) == n_people


@pytest.mark.parametrize("sort", ["papers", "relevance"])
def test_experts_are_in_order_across_pages_where_names_split(monkeypatch, sort):
    monkeypatch.setattr(ranking, "NAMES_SPLIT", 1)
    records = []
    for n in range(3):
        records += career(f"s{n}x", f"Alpha Writer{n}", "stellar winds", 7 - n)
        records += career(f"c{n}x", f"Alpha Writer{n}", "cell membranes", 4)
    snapshot = snapshot_of([record | {"abstract": "survey"} for record in records])
    whole, *pages = (
        experts(snapshot, "survey", AuthorPage(k, offset, sort), EVERY_PAPER)
        for k, offset in [(1000, 0), (2, 0), (2, 2), (1000, 4)]
    )
    assert [one for page in pages for one in page] == whole
    keys = [one["papers_on_topic" if sort == "papers" else "score"] for one in whole]
    assert keys == sorted(keys, reverse=True)
    assert [one["papers_on_topic"] for one in whole if "Writer" in one["name"]].count(4) == 3


def test_experts_follow_a_topic_in_any_wording(tmp_path):
    titles = {
        "Ann Alder": "Black holes in string theory and their horizons",
        "Bo Birch": "String theory black holes and their horizons",
        "Cy Cedar": "Horizons of black holes from the theory of strings",
        "Di Dogwood": "Gaps between prime numbers",
    }
    library = P2V(tmp_path, threads=1, effort=0.1)
    library.train([paper(f"{n}{i}", n, title=t) for n, t in titles.items() for i in range(3)])
    for topic in ("black holes in string theory", "string theory black holes"):
        assert sorted(one["name"] for one in library.experts(topic)) == [*titles][:3]
