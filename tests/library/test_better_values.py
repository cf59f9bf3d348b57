"""A value is never replaced by a worse one, and a true correction wins."""

import pytest

from tests.helpers import contents, library_of

ABSTRACT = (
    "Bryophytes thrive on shaded brick, and we count them on four hundred walls in the north of "
    "the country. Lime mortar holds more kinds than cement does."
)
WORSE = [
    ("title", "Moss in Tromsø", "MOSS IN TROMSO"),
    ("title", "Moss in São Paulo", "Moss in Sao Paulo"),
    ("title", "Moss on north walls", "Moss on north …"),
    ("title", "Moss on walls: a census", "Moss on walls"),
    ("title", "Moss on walls; [Musgo en muros]", "MOSS ON WALLS"),
    ("title", "Moss on walls", "Moss on walls."),
    ("title", "The DNA of moss", "The Dna Of Moss"),
    ("authors", [{"name": "Ann D'Elm"}], [{"name": "Ann Delm"}]),
    ("venue", "Journal of Wall Ecology", "Journal of wall ecology"),
    ("venue", "National Wall Review (Online)", "Natl Wall Rev"),
    ("venue", "Wall Ecology", "arXiv preprint"),
    ("authors", [{"name": "Nora Alder"}], [{"name": "Anonymous"}]),
    ("authors", [{"name": "Jörg Müller"}], [{"name": "Joerg Mueller"}]),
    ("authors", [{"name": "Øystein Ås"}], [{"name": "Oeystein Aas"}]),
    ("venue", "Walls and Roofs", "WALLS & ROOFS"),
    ("venue", "Ecology of Walls (Switzerland)", "ECOLOGY OF WALLS"),
    ("venue", "Journal of Wall Ecology", "J. Wall Ecol."),
    ("venue", "Journal of Wall Ecology", "Journal of Wall …"),
    ("venue", "Wall Ecology", "N/A"),
    ("publisher", "Fern Press Ltd", "FERN PRESS"),
    ("abstract", ABSTRACT, "NA"),
    ("abstract", ABSTRACT, "[No abstract available]"),
    ("abstract", ABSTRACT, "… on shaded brick, and we … than cement …"),
    ("abstract", ABSTRACT, ABSTRACT[:120]),
    ("abstract", "Moss grows.", "We count mosses on four hundred walls, and ..."),
    ("published", "2019-09-06", "2019"),
    ("pages", "112-119", "112"),
    ("pages", "112-119", "112-9"),
    ("type", "erratum", "article-journal"),
    ("type", "thesis", "document"),
    ("url", "https://example.org/moss", "https://www.scopus.com/inward/record.uri?eid=1"),
    ("authors", [{"name": "José Müller"}], [{"name": "Jose Muller"}]),
    ("authors", [{"name": "Jan Müller"}], [{"name": "Jan Mueller"}]),
    ("authors", [{"name": "Paweł Alder"}], [{"name": "Pawel Alder"}]),
    ("authors", [{"name": "Nora Alder"}], [{"name": "N. Alder"}]),
    ("authors", [{"name": "Nora Alder"}], [{"name": "NORA ALDER"}]),
    ("authors", [{"name": "Nora Alder", "id": "A1"}], [{"name": "Nora Alder"}]),
    (
        "authors",
        [{"name": "O Al Nakhla", "family": "Al Nakhla", "given": "O"}],
        [{"name": "O Al Nakhla"}],
    ),
    ("authors", [{"name": "Fern Works", "literal": "Fern Works"}], [{"name": "Fern Works"}]),
]
CORRECTIONS = [
    ("title", "Moss and dna", "Moss and DNA"),
    ("title", "Moss on nroth walls", "Moss on north walls"),
    ("venue", "arXiv preprint", "NAACL"),
    ("venue", "Wall Review B", "Wall Review"),
    ("venue", "Wall Ecologyy", "Wall Ecology"),
    ("abstract", ABSTRACT, ABSTRACT.replace("four", "five")),
    ("abstract", ABSTRACT, ABSTRACT.partition(" Lime")[0]),
    ("abstract", ABSTRACT, "Moss grows."),
    ("published", "2019-09-06", "2020"),
    ("pages", "112-119", "112-118"),
    ("type", "preprint", "article-journal"),
    ("type", "chapter", "article-journal"),
    ("authors", [{"name": "Nora Alder"}], [{"name": "Nina Alder"}]),
    ("authors", [{"name": "Nora Alder"}], [{"name": "N. Birch"}]),
    ("authors", [{"name": "Nora Alder"}, {"name": "Tom Birch"}], [{"name": "Nora Alder"}]),
]


def record(field, value, id="a"):
    return {"id": id, "volume": "3", field: value}


def kept(*events):
    [paper] = contents(library_of(events))[0].values()
    return paper


@pytest.mark.parametrize(("field", "better", "worse"), WORSE)
def test_the_better_value_is_kept_in_either_order_and_in_a_merge(field, better, worse):
    for first, second in ((better, worse), (worse, better)):
        one, merge = record(field, first), {"id": "a", "merged_into": "b"}
        assert kept(one, record(field, second))[field] == better
        assert kept(one, record(field, second, "b"), merge)[field] == better
        assert (
            kept(one, {"id": "b", "merged_into": "a"}, record(field, second, "b"))[field] == better
        )


@pytest.mark.parametrize(("field", "old", "new"), CORRECTIONS)
def test_a_true_correction_wins(field, old, new):
    assert kept(record(field, old), record(field, new))[field] == new


def test_an_event_of_one_field_may_give_a_poorer_form_but_no_placeholder():
    held = {"id": "a", "published": "2019-01-01", "abstract": ABSTRACT}
    paper = kept(held, {"id": "a", "published": "2019"}, {"id": "a", "abstract": "NA"})
    assert paper == {"published": "2019", "abstract": ABSTRACT}


@pytest.mark.parametrize(
    "other",
    [
        {"type": "article-journal", "venue": "WALLS 2020"},
        {"type": "preprint", "venue": "CoRR", "published": "2019", "volume": "abs/1"},
    ],
)
def test_where_a_paper_appeared_outlasts_a_bare_article_and_its_preprint(other):
    paper = {"type": "paper-conference", "venue": "Walls 2020", "published": "2020", "volume": "3"}
    events = [{"id": "a"} | fields for fields in (paper, other)]
    assert kept(*events) == kept(*events[::-1]) == paper


def test_each_person_is_kept_as_the_better_list_has_them():
    first, second = ["Nora Alder", "T. Birch"], ["O. Cedar", "N. Alder", "Tom Birch"]
    authors = kept(record("authors", first), record("authors", second))["authors"]
    assert [one["name"] for one in authors] == ["O. Cedar", "Nora Alder", "Tom Birch"]


def test_a_cut_list_is_kept_and_marked_until_a_whole_one_comes():
    cut, whole = ({"id": "a", "authors": ["Nora Alder", last]} for last in ("et al.", "Tom Birch"))
    assert kept(cut) == {"authors": [{"name": "Nora Alder"}], "authors_truncated": True}
    assert kept(cut, whole) == kept(whole, cut) == kept(whole)


def test_the_words_of_a_merged_paper_are_those_of_the_abstract_that_it_keeps():
    papers = [record("abstract", ABSTRACT), record("abstract", "… shaded brick …", "b")]
    library = library_of([*papers, {"id": "a", "merged_into": "b"}])
    alone = library_of(papers[:1])
    assert library.corpus.tokens.length(library.ids.find("b")) == alone.corpus.tokens.length(0)


def test_a_paper_is_retracted_if_any_of_its_parts_is():
    papers = [record("retracted", True), record("retracted", False, "b")]
    assert kept(*papers, {"id": "a", "merged_into": "b"})["retracted"]
