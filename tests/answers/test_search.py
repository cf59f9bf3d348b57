"""What a user may type into a search, on a small invented library."""

import json
import logging

import pytest
from typer.testing import CliRunner

from p2v_stream import P2V, P2VError
from p2v_stream.cli import app
from p2v_stream.errors import NoKnownWords, NotFound
from tests.helpers import ids
from tests.web.serving import api_of

LARGE_N = "hep-th/9711900"
TITLES = {
    "k": ("K-theory of lattice defects", "Ines Vale"),
    "m": ("M Theory as a Sandpile Model", "Tom Reed"),
    "f": ("F-theory of lattice defects", "M. Okafor"),
    "plain": ("A theory of lattice defects", "K. Marsh"),
    "n4": ("Anomalies in N=4 magnets", "Ines Vale"),
    "n4-tex": (r"Vacua of ${\cal N} = 4$ fluids", "Tom Reed"),
    "n2": ("N=2 magnets in 4 dimensions", "Tom Reed"),
    LARGE_N: ("The large N limit of spin glasses", "Rosa Montalbano"),
    "other-n": ("Large N", "Tom Reed"),
    "holo": ("Holography for beginners", "Rosa Montalbano"),
    "joined": ("Sandpiles and noncommutative geometry", r"Luis Alarc\'on"),
    "hyphen": ("Non-commutative tori", "Jan Schrödinger"),
    "apart": ("Commutative rings with non trivial geometry", "Ines Vale"),
    "loop-1": ("Horizons in loop quantum gravity", "Ada Lund"),
    "loop-2": ("Loop Quantum Gravity without time", "Ada Lund"),
    "one-loop": ("Quantum gravity at one loop", "Ben Holt"),
    "two-loop": ("Loop corrections to gravity, quantum and classical", "Ben Holt"),
    "10.1/abc(2)": ("Quantization of tides", "Eva Stone"),
    "2101.00001": ("Mutations of p53", "Eva Stone"),
    "p53": ("Seaweed", "Eva Stone"),
}
PAPERS = [
    {"id": id, "title": title, "authors": [author], "published": str(1990 + number)}
    for number, (id, (title, author)) in enumerate(TITLES.items())
]
EVENTS = [
    *PAPERS,
    {"id": "plain", "abstract": "We end with a loop. Quantum gravity is left to others."},
    {"id": "k", "abstract": "Okafor's bound, Okafor's lemma and the Okafor index."},
    {"id": "holo", "references": ["two-loop", "hep-th/9901001"]},
    {"id": "hep-th/9801001", "title": "Withdrawn"},
    {"id": "hep-th/9801001", "deleted": True},
]


@pytest.fixture(scope="module")
def state(tmp_path_factory):
    P2V(folder := tmp_path_factory.mktemp("search"), threads=1, effort=0.01).train(EVENTS)
    return folder


@pytest.fixture(scope="module")
def library(state):
    return P2V(state)


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("K-theory", {"k"}),
        ("k theory", {"k"}),
        ("M-theory", {"m"}),
        ("F-theory of defects", {"f"}),
        ("N=4", {"n4", "n4-tex"}),
        ("n = 4", {"n4", "n4-tex"}),
        ("noncommutative", {"joined", "hyphen"}),
        ("non-commutative", {"joined", "hyphen"}),
        ("non commutative", {"joined", "hyphen", "apart"}),
        ("montalbano", {LARGE_N, "holo"}),
        ("R. Montalbano 1999", {"holo"}),
        ("K. Okafor", {"f", "k"}),
        ("Alarcón", {"joined"}),
        ("schroedinger", {"hyphen"}),
        ("quantisation", {"10.1/abc(2)"}),
        ('"loop quantum gravity"', {"loop-1", "loop-2"}),
        ("“quantum gravity” holt", {"one-loop"}),
        ('"gravity loop"', set()),
        ('"without time', {"loop-2"}),
    ],
)
def test_a_query_finds_just_these_papers(library, typed, expected):
    found = library.search(typed)
    assert (set(ids(found)), found.total, found.corrected) == (expected, len(expected), None)


@pytest.mark.parametrize(
    ("typed", "first"),
    [
        ("montalbano large N", LARGE_N),
        ("large N", "other-n"),
        ("M theory as a sandpile model", "m"),
        ("sandpiles and non-commutative geometry", "joined"),
        ("large limit of glasses", LARGE_N),
        ("the large N limit of spin magnets", LARGE_N),
        ("holography for xylophonists", "holo"),
        *((title, id) for id, (title, _) in TITLES.items()),
    ],
)
def test_a_half_remembered_paper_comes_first(library, typed, first):
    assert library.search(typed)[0]["id"] == first


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("holograpy", "holography"),
        ("hollograpy", "holography"),
        ("Montelbano", "Montalbano"),
        ("Montelbano lagre N", "Montalbano large N"),
        ("latticedefects", "lattice defects"),
        ('"loop quantun gravity"', '"loop quantum gravity"'),
    ],
)
def test_a_typo_gets_the_right_spellings_results_and_a_hint(library, typed, meant):
    found = library.search(typed)
    assert found == library.search(meant) != [] and found.corrected == meant


@pytest.mark.parametrize(
    ("typed", "paper"),
    [
        ("9711900", LARGE_N),
        ("[hep-th/9711900]", LARGE_N),
        ("hep-th/9711900.", LARGE_N),
        ("hepth 9711900", LARGE_N),
        ("arXiv:hep-th/9711900v3", LARGE_N),
        ("https://arxiv.org/pdf/hep-th/9711900v2.pdf", LARGE_N),
        ("R. Montalbano, Some Journal 2 (1998) 231 [hep-th/9711900].", LARGE_N),
        ("(2101.00001)", "2101.00001"),
        ("https://doi.org/10.1/ABC(2).", "10.1/abc(2)"),
        ("loop-1", "loop-1"),
    ],
)
def test_an_id_finds_its_paper_alone(library, typed, paper):
    assert ids(library.search(typed)) == [paper]
    assert library.search(typed, since=2030) == []


@pytest.mark.parametrize(
    ("typed", "is_partial"),
    [
        ("loop gravity", False),
        ("the Holography of R. Montalbano", False),
        ("holograpy", False),
        ("[9711900]", False),
        ('"gravity loop"', False),
        ('"loop quantum gravity" seaweed', True),
        ("holography for xylophonists", True),
        ("N=7 magnets", True),
    ],
)
def test_results_that_lack_some_of_the_words_say_so(library, state, typed, is_partial):
    with api_of(state) as api:
        assert library.search(typed).partial is api.ask("search", q=typed)["partial"] is is_partial


def test_a_full_name_finds_the_papers_signed_with_initials_too(tmp_path):
    shared = {"title": "Tides of Europa", "venue": "Icarus"}
    bylines = {"full": "Eva Stone", "short": "E. Stone", "other": "Ivo Stone"}
    library = P2V(tmp_path, threads=1, effort=0.01)
    library.train(
        [shared | {"id": id, "authors": [name, "Jan Oduya"]} for id, name in bylines.items()]
    )
    assert set(ids(library.search("eva stone"))) == {"full", "short"}
    assert ids(library.search('"Eva Stone"')) == ["full"]


def test_an_id_that_is_also_a_word_finds_both(library):
    assert ids(library.search("p53")) == ["p53", "2101.00001"]


@pytest.mark.parametrize(
    ("typed", "said"),
    [
        ("hep-th/9711901", "no such id"),
        ("9711901", "no such id"),
        ("gr-qc/9711900", "no such id"),
        ("2101.99999", "no such id"),
        ("doi:10.1/gravity", "no such id"),
        ("9801001", "was deleted"),
        ("hep-th/9901001", "is cited, but"),
    ],
)
def test_an_id_of_no_paper_says_so(library, typed, said):
    with pytest.raises(NotFound, match=said):
        library.search(typed)


def test_a_reference_with_an_unknown_id_is_found_by_its_words(library):
    assert ids(library.search("Holography for beginners, doi:10.1/unknown")) == ["holo"]


@pytest.mark.parametrize("typed", ["xylophone", '""', "?!", "\\", "\0", "z" * 100_000], ids=len)
def test_a_query_with_no_known_word_says_so(library, typed):
    with pytest.raises(NoKnownWords):
        library.search(typed)


def test_an_empty_query_asks_for_words(library):
    with pytest.raises(P2VError, match="Give some words"):
        library.search("  ")


def test_pages_orders_and_filters_are_of_the_whole_list(library):
    whole = library.search("gravity")
    pages = [library.search("gravity", 2, offset=offset) for offset in (0, 2, 4, 6)]
    assert [result for page in pages for result in page] == whole
    assert {page.total for page in pages} == {len(whole)} == {5}
    firsts = {"newest": "two-loop", "oldest": "plain", "citations": "two-loop"}
    assert {sort: library.search("gravity", 1, sort=sort)[0]["id"] for sort in firsts} == firsts
    kept = library.search("gravity", 1, since=2004, where={"author": "Ada Lund"})
    assert (ids(kept), kept.total) == (["loop-2"], 1)
    assert library.search("gravity", titles=True).total == 4


def test_experts_on_a_named_subject_are_those_who_wrote_on_it(library):
    assert library.experts("loop quantum gravity")[0]["name"] == "Ada Lund"
    [expert] = library.experts('"loop quantum gravity"')
    assert (expert["name"], expert["papers_on_topic"]) == ("Ada Lund", 2)
    assert library.experts("gravity corrections")[0]["name"] == "Ben Holt"  # no paper's phrase


@pytest.mark.parametrize("question", ["search", "experts"])
def test_the_hint_reaches_python_the_command_line_and_http(library, state, question, caplog):
    expected = getattr(library, question)("holograpy")
    assert expected and expected.corrected == "holography"
    words = [question, "holograpy", "--state", str(state)]
    with api_of(state) as api:
        served = api.ask(question, q="holograpy")
    for answer in (served, json.loads(CliRunner().invoke(app, [*words, "--json"]).stdout)):
        assert ids(answer["results"]) == ids(expected)
        assert (answer["total"], answer["corrected"]) == (expected.total, "holography")
    with caplog.at_level(logging.INFO):
        shown = CliRunner().invoke(app, words)
    assert "results for: holography" in shown.stderr + caplog.text


def test_http_takes_typed_ids_too(state):
    with api_of(state) as api:
        assert api.ids("search", q="[9711900].") == [LARGE_N]
        assert "no such id" in api.ask("search", q="9711901", status=404)["detail"]


def test_a_corrected_or_deleted_name_is_neither_found_nor_hinted_at(tmp_path):
    library = P2V(tmp_path, threads=1, effort=0.01)
    library.train(PAPERS)
    assert library.search("Montelbano").total == 2
    library.train([{"id": "holo", "authors": ["Rosa Quintero"]}, {"id": LARGE_N, "deleted": True}])
    assert ids(library.search("Quintero")) == ["holo"]
    for gone in ("Montalbano", "Montelbano"):
        with pytest.raises(NoKnownWords):
            library.search(gone)
