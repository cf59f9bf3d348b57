"""Operators, and the different ways to write one word."""

import random
from contextlib import suppress

import pytest

from p2v_stream import P2V
from p2v_stream.errors import NoKnownWords
from p2v_stream.indexes.full_text.query import BadQuery
from p2v_stream.indexes.full_text.words import stem
from tests.helpers import ids
from tests.web.serving import api_of

TITLES = {
    "1": "Moss on walls",
    "2": "Lichen on walls",
    "3": "Moss and lichen on roofs",
    "4": "Ferns in caves",
    "5": "Midwives in villages",
    "6": "Midwifery training",
    "7": "Childhood asthma",
    "8": "Children at play",
    "9": "A child alone",
    "hamlet": "TO SLEEP OR NOT TO SLEEP",
    "branes": "Charges of p -branes",
    "apart": "Black hole entropy",
    "joined": "Entropy of a blackhole",
    "not-in-a-row": "A hole in black paint has entropy",
    "british": "Tumour haemorrhage at the centre",
    "american": "Tumor hemorrhage at the center",
    "defines": "Support vector machines (SVMs) for birdsong",
    "short": "An SVM for tides",
    "long": "A support vector machine for soil",
    "care": "The Cancer Registry (CARE) grows",
    "care-1": "Care of the elderly",
    "care-2": "Who pays for care",
    "symbol": "TNF-α and NF-κB in γδ cells",
    "name": "TNFalpha and NF-kappaB in gamma delta cells",
    "tex": r"The $\varphi^4$ model and $\Lambda$CDM",
    "unicode": "φ⁴ fields in ΛCDM",
    "c": "Pointers in C",
    "cpp": "Templates in C++",
    "csharp": "Generics in C# and ASP.NET",
    "net": "A net for fish",
    "star": "A* on grids",
    "cd4-plus": "CD4+ counts",
    "cd4": "The CD4 receptor",
    "chatbox": "A chatbox to receive pets in a car",
}


@pytest.fixture(scope="module")
def state(tmp_path_factory):
    papers = [{"id": f"p{id}", "title": title} for id, title in TITLES.items()]
    P2V(folder := tmp_path_factory.mktemp("syntax"), threads=1, effort=0.01).train(papers)
    return folder


@pytest.fixture(scope="module")
def library(state):
    return P2V(state)


def found_by(library, typed):
    return {id.removeprefix("p") for id in ids(library.search(typed, 100))}


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("moss NOT lichen", "1"),
        ("moss AND NOT lichen", "1"),
        ("-lichen moss", "1"),
        ("moss -xylophone", "1 3"),
        ('moss -"lichen on roofs"', "1"),
        ("moss OR lichen", "1 2 3"),
        ("moss OR xylophone", "1 3"),
        ("moss OR lichen on walls", "1 2"),
        ("moss AND ferns", ""),
        ("(moss AND roofs) OR (ferns in caves)", "3 4"),
        ("walls NOT (moss OR ferns)", "2"),
        ("walls -(moss OR ferns)", "2"),
        ('"black hole" OR ferns', "apart joined 4"),
        ("moss OR", "1 3"),
        ("moss not lichen", "3"),
        ("child*", "7 8 9"),
        ("midwi*", "5 6"),
        ("villages*", "5"),
        ("haemo*", "british american"),
        ('"black ho*"', "apart joined"),
        ("child* -asthma", "8 9"),
        ("(child* OR midwi*) AND (play OR train*)", "6 8"),
        ("xylo* moss", ""),
        ("TO SLEEP OR NOT TO SLEEP", "hamlet"),
        ("Charges of p -branes", "branes"),
    ],
)
def test_operators_choose_just_these_papers(library, typed, expected):
    assert found_by(library, typed) == {*expected.split()}


@pytest.mark.parametrize("typed", ["NOT moss", "-moss", "moss OR NOT lichen", "OR"])
def test_a_query_that_only_leaves_out_is_refused(state, library, typed):
    with pytest.raises(BadQuery, match="what to look for"):
        library.search(typed)
    with api_of(state) as api:
        assert api.ask("search", q=typed, status=422)["code"] == "invalid_request"


def test_a_start_that_too_many_words_have_is_refused(library, monkeypatch):
    monkeypatch.setattr("p2v_stream.indexes.full_text.query.MOST_COMPLETIONS", 2)
    with pytest.raises(BadQuery, match="Give more of its letters"):
        library.search("ch*")


def test_any_mix_of_operators_is_answered_or_refused(library):
    rng, pieces = random.Random(0), [*'()"-* ', " OR ", " NOT ", " AND ", "moss", " lichen "]
    for _ in range(300):
        with suppress(BadQuery, NoKnownWords):
            typed = "".join(rng.choices(pieces, k=rng.randint(1, 9)))
            assert "7" not in found_by(library, typed)
    assert found_by(library, "(" * 100 + "moss OR ferns") == {"1", "3", "4"}


@pytest.mark.parametrize(
    ("spellings", "expected"),
    [
        (["blackhole entropy", "black-hole entropy", '"black hole" entropy'], "apart joined"),
        (["tumour haemorrhage centre", "tumor hemorrhage center"], "british american"),
        (["SVM", "svms", "support vector machine"], "defines short long"),
        (['"support vector machine"'], "defines long"),
        (["cancer registry"], "care"),
        (["TNF-α", "TNFα", "tnf-alpha", "TNFalpha", "NF-κB", "nf-kappab", "γδ"], "symbol name"),
        (["φ⁴", "phi^4", "ΛCDM", "LambdaCDM", "lambda CDM"], "tex unicode"),
        (["C++", "c++ templates"], "cpp"),
        (["C#", ".NET"], "csharp"),
        (["C"], "c"),
        (["A*"], "star"),
        (["CD4+"], "cd4-plus"),
        (["CD4"], "cd4 cd4-plus"),
    ],
)
def test_each_spelling_finds_the_same_papers(library, spellings, expected):
    for typed in spellings:
        assert (typed, found_by(library, typed)) == (typed, {*expected.split()})


def test_a_title_with_the_long_form_as_typed_comes_before_one_with_its_acronym(library):
    assert ids(library.search("support vector machines"))[-1] == "pshort"


BRITISH_AND_AMERICAN = """
behavioural/behavioral neighbourhoods/neighborhoods fibres/fibers centred/centered analyse/analyze
optimise/optimize ionised/ionized organisational/organizational modelling/modeling grey/gray
paediatric/pediatric oestrogen/estrogen foetal/fetal diarrhoea/diarrhea anaesthesia/anesthesia
leukaemia/leukemia oedema/edema aetiology/etiology catalogue/catalog programmes/programs
defence/defense sulphate/sulfate aluminium/aluminum ageing/aging artefacts/artifacts
manoeuvre/maneuver judgement/judgment palaeolithic/paleolithic labelled/labeled faecal/fecal
"""


def test_british_and_american_words_have_one_stem_and_others_keep_theirs():
    pairs = [pair.split("/") for pair in BRITISH_AND_AMERICAN.split()]
    assert [pair for pair in pairs if stem(pair[0]) != stem(pair[1])] == []
    others = [("four", "for"), ("tour", "tor"), ("prise", "price"), ("poet", "pet")]
    assert [pair for pair in others if stem(pair[0]) == stem(pair[1])] == []


def test_a_querys_vector_is_made_of_the_librarys_spelling(library):
    with library._snapshot() as snapshot:
        respelt = [snapshot.full_text.respelt(f"β {word}").split() for word in ("tumour", "tumor")]
    assert respelt == 2 * [["beta", "tumor"]]


def test_an_acronym_is_forgotten_with_the_paper_that_defines_it(tmp_path):
    library = P2V(tmp_path, threads=1, effort=0.01)
    library.train([{"id": id, "title": TITLES[id]} for id in ("defines", "short", "long")])
    assert library.search("SVM").total == 3
    library.train({"id": "defines", "deleted": True})
    assert ids(library.search("SVM")) == ["short"]


@pytest.mark.parametrize("typed", ["chatbot", "mass", "carpet", "fern's cages"])
def test_a_real_word_is_not_corrected(library, typed):
    assert library.search(f"{typed} asthma").corrected is None


@pytest.mark.parametrize(
    ("typed", "meant"),
    [("recieve", "receive"), ("chatbxo", "chatbox"), ("mass lichen roofs", "moss lichen roofs")],
)
def test_a_misspelling_is_corrected_as_is_a_word_that_a_title_shows_wrong(library, typed, meant):
    assert library.search(typed).corrected == meant
