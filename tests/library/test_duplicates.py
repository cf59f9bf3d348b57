"""One work from two databases is one paper, and one missing work."""

import json
from itertools import permutations

import pytest
from typer.testing import CliRunner

from p2v_stream import P2V
from p2v_stream.answers.duplicates import duplicates
from p2v_stream.cli import app
from p2v_stream.library.library import Library
from tests.helpers import SavedStore, contents, deltas, library_of
from tests.library.test_matching import citing, most_cited_missing

TITLE = "Moss on the north walls of old market towns"
SCOPUS = {
    "id": "10.5555/moss",
    "aliases": ["2-s2.0-1"],
    "title": TITLE,
    "abstract": "We counted cushions along twelve shaded parapets.",
    "authors": ["Nora García Alder", "Tom Birch"],
    "published": "2019",
    "venue": "Journal of Wall Ecology",
    "volume": "7",
    "issue": "3",
    "pages": "12-19",
}
WOS = SCOPUS | {"id": "WOS:1", "aliases": [], "title": TITLE.upper(), "venue": "J WALL ECOL"}


@pytest.mark.parametrize(
    "change",
    [
        {},
        {"published": "2020"},
        {"authors": ["N Garcia"]},
        {"title": f"{TITLE}: a survey"},
        {"title": f"{TITLE}; [Musgo en los muros]"},
        {"title": "Moss on the north walls of old market townes"},
        {"abstract": "Something quite unlike that stands here instead."},
        {"pages": None},
        {"volume": None, "venue": "PROCEEDINGS"},
        {"id": "7", "aliases": ["pmid:7"]},
    ],
)
def test_two_databases_records_are_joined_in_either_order(change):
    for records in permutations([SCOPUS, WOS | change]):
        library = library_of([*records, {"id": "c", "references": [(WOS | change)["id"]]}])
        assert contents(library)[1] == {("c", "10.5555/moss")}
        library.apply(deltas(records))
        assert {*contents(library)[0]} == {"c", "10.5555/moss"}


@pytest.mark.parametrize(
    ("ours", "theirs", "kept"),
    [
        ({"id": "2-s2.0-1", "aliases": []}, {}, "2-s2.0-1"),
        ({}, {"id": "W5"}, "W5"),
        ({"aliases": []}, {}, "10.5555/moss"),
    ],
)
def test_the_better_id_is_kept(ours, theirs, kept):
    assert [*contents(library_of([SCOPUS | ours, WOS | theirs]))[0]] == [kept]


@pytest.mark.parametrize(
    ("ours", "theirs", "is_listed"),
    [
        ({}, {"id": "10.5555/other"}, True),
        ({}, {"id": "2-s2.0-2"}, True),
        ({"id": "a", "aliases": []}, {"id": "b"}, True),
        ({}, {"pages": None, "venue": None}, True),
        ({}, {"pages": None, "volume": None, "published": "2018"}, True),
        ({}, {"id": "1801.00001", "pages": None, "volume": None, "venue": None}, True),
        ({}, {"pages": "101-109"}, False),
        ({}, {"volume": "8"}, False),
        ({}, {"issue": "4"}, False),
        ({}, {"published": "2022"}, False),
        ({}, {"authors": ["Olga Cedar"]}, True),
        ({}, {"pages": None, "volume": None, "venue": "Stones Conference"}, False),
        ({}, {"title": "Moss on the south walls of old market towns"}, False),
        ({"title": f"{TITLE}: part I"}, {"title": f"{TITLE}: part II"}, False),
        ({"title": "Editorial", "pages": None}, {"title": "Editorial", "abstract": None}, False),
    ],
)
def test_others_stay_apart_and_only_the_likely_are_listed(ours, theirs, is_listed):
    for records in permutations([SCOPUS | ours, WOS | theirs]):
        library = library_of(records)
        assert library.ids.n_papers == 2
        assert len(duplicates(library)) == is_listed


def test_what_was_unmerged_is_neither_joined_nor_listed():
    library = library_of([SCOPUS, WOS, {"id": "WOS:1", "unmerge": True}, WOS | {"pages": "12"}])
    assert (library.ids.n_papers, duplicates(library)) == (2, [])


def test_a_bare_record_does_not_bring_two_works_together():
    bare = {"id": "10.5555/bare", "title": TITLE, "authors": SCOPUS["authors"]}
    volumes = [SCOPUS | {"id": f"2-s2.0-{n}", "aliases": [], "volume": n} for n in (1, 2)]
    assert len(duplicates(library_of([bare, *volumes]))) == 1


def test_the_commands_output_is_fed_back_as_merges(tmp_path):
    library = P2V(tmp_path / "state", threads=1)
    library.train([SCOPUS, *(WOS | {"id": f"10.5555/{n}", "abstract": None} for n in (1, 2))])
    command = ["duplicates", "--state", str(tmp_path / "state")]
    assert "merge   10.5555/1" in CliRunner().invoke(app, command).stdout
    (merges := tmp_path / "merges").write_text(CliRunner().invoke(app, [*command, "--json"]).stdout)
    assert [*map(json.loads, merges.read_text().splitlines())] == library.duplicates()
    library.train(merges)
    assert not library.summary()["unknown_keys"]
    assert (library.stats()["papers"], library.duplicates()) == (1, [])
    assert library.paper("10.5555/2")["id"] == "10.5555/moss"


BOOK = "Alder N.R., The Handbook of Mosses with Their Walls, (1980)"
CUT = "Alder N. R., 1980, HDB MOSSES THEIR WAL"
ARTICLE = "Alderman N.R., Birch T., Moss on old walls, Journal of Wall Ecology, 7, (2019)"
NUMBERED = "Alderman NR, 2019, J WALL ECOL, V7, DOI 10.5555/n"


def scores(texts):
    library = library_of([citing(str(n), text) for n, text in enumerate(texts)])
    return [work["score"] for work in most_cited_missing(library, 10)]


@pytest.mark.parametrize(
    ("texts", "counts"),
    [
        ([BOOK, CUT], [2]),
        ([BOOK, f"{CUT}, DOI 10.5555/b"], [2]),
        ([BOOK, CUT, BOOK.replace("Walls", "Walls: A Guide")], [3]),
        (["Alder N., Walls, Moss and Rain, (1980)", "Alder N, 1980, WALLS MOSS RAIN"], [2]),
        ([ARTICLE, NUMBERED], [2]),
        (
            [
                "Li N., Moss on walls, Wall Notes, 7, pp. 1-9, (2019)",
                "Li N, 2019, WALL NOTES, V7, P1",
            ],
            [2],
        ),
        ([BOOK, CUT.replace("1980", "1990")], [1, 1]),
        ([BOOK, "Alder N. R., 1980, HDB MOSSES"], [1, 1]),
        ([BOOK, "Alder N. R., 1980, HDB LICHENS THEIR WA"], [1, 1]),
        ([BOOK, BOOK.replace("Walls", "Wallflowers"), CUT], [1, 1, 1]),
        ([ARTICLE, NUMBERED, f"{NUMBERED}2"], [1, 1, 1]),
        ([text.replace("Alderman", "Li") for text in (ARTICLE, NUMBERED)], [1, 1]),
    ],
)
def test_a_missing_work_in_two_styles_is_listed_once(texts, counts):
    assert [scores(order) for order in (texts, texts[::-1])] == [counts, counts]


def test_two_styles_part_and_join_again_as_a_rival_comes_and_goes(tmp_path):
    saved = SavedStore(tmp_path)
    library = Library(1, saved.store)
    rival = citing("c", BOOK.replace("Walls", "Wallflowers"))
    steps = [citing("a", BOOK), citing("b", CUT), rival, {"id": "c", "deleted": True}]
    for event, counts in zip(steps, ([1], [2], [1, 1, 1], [2]), strict=True):
        library.apply(deltas([event]))
        library = saved.reloaded(library)
        assert [work["score"] for work in most_cited_missing(library, 10)] == counts
