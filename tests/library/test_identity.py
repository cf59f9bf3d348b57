"""An id joins no works that are plainly different, and a source deletes only its own record."""

from itertools import permutations

import pytest

from p2v_stream import P2V
from p2v_stream.events.matching.difference import plainly_different, seem_different
from p2v_stream.events.matching.work import Work
from p2v_stream.library.library import Library
from tests.helpers import contents, deltas, library_of, p2v, write_jsonl

HOLES = {"id": "hep-th/9601029", "title": "The entropy of extremal black holes"}
SOIL = {"id": "soil", "title": "Carbon stocks in alpine soil", "aliases": [HOLES["id"]]}
CITER = {"id": "citer", "references": [HOLES["id"]]}
ON_HOLES = "We count the microstates of a horizon in string theory, and find the area law exactly."
ON_SOIL = "Cores from forty meadows show that humus deepens with altitude, frost and grazing."


def work(title=None, authors="", **fields):
    names = [{"name": name} for name in authors.split(",") if name]
    return Work({"authors": names} | ({"title": title} if title else {}) | fields)


@pytest.mark.parametrize(
    ("one", "other", "plainly", "seemingly"),
    [
        (work(HOLES["title"]), work(SOIL["title"]), True, True),
        (work("黑洞的熵"), work("高山土壤中的碳"), True, True),
        (work(abstract=ON_HOLES), work(SOIL["title"]), True, True),
        (work("Editorial", "Ann Alder"), work("Editorial", "Tom Birch"), True, True),
        (work("Black hole entropy", "A Alder"), work("Black hole spin", "T Birch"), True, True),
        (
            work("Black holes", "Ann Alder", abstract=ON_HOLES),
            work("Alpine soil", "Ann Alder", abstract=ON_SOIL),
            True,
            True,
        ),
        (
            work("Black holes", abstract="No abstract available"),
            work("Alpine soil", abstract="No abstract available"),
            True,
            True,
        ),
        (work("Mosses, part I", "Ann Alder"), work("Mosses, part II", "Ann Alder"), False, True),
        (work("Reply", volume="3"), work("Reply", volume="7"), False, True),
        (work("Black holes", "Ann Alder"), work("Trous noirs", "A. Alder"), False, True),
        (work("Black holes", abstract=ON_HOLES), work("Horizons", abstract=ON_HOLES), False, False),
        (work("Black hole entropy", "A Alder"), work("Entropy of holes", "Alder A"), False, False),
        (work("Black holes"), work("BLACK HOLES: a review."), False, False),
        (work("Black holes", "Ann Alder"), work(authors="Tom Birch"), False, False),
    ],
)
def test_which_works_are_different(one, other, plainly, seemingly):
    for pair in ((one, other), (other, one)):
        assert (plainly_different(*pair), seem_different(*pair)) == (plainly, seemingly)


@pytest.mark.parametrize("alias", ["N/A", "-", "none", "doi:unknown", "https://doi.org/"])
def test_an_alias_that_says_there_is_none_joins_nothing(alias):
    library = Library(1)
    changes = library.apply(deltas({"id": n, "aliases": [alias]} for n in range(50)))
    assert library.counts()["papers"] == 50 and library.ids.find(alias) is None
    assert repr(alias) in changes.clashes[0]


def test_fifty_papers_that_list_their_journal_as_an_alias_are_fifty():
    papers = ({"id": n, "title": f"Moss survey {n}", "aliases": ["1234-5678"]} for n in range(50))
    assert library_of(papers).counts()["papers"] == 50


@pytest.mark.parametrize("events", [*permutations([HOLES, SOIL, CITER])])
def test_a_different_work_that_lists_an_id_takes_nothing_in_any_order(events):
    library = Library(1)
    [clash] = library.apply(deltas(events)).clashes
    assert all(part in clash for part in ("soil", HOLES["id"], HOLES["title"], SOIL["title"]))
    library.apply(deltas([*events, {"id": "soil", "deleted": True}]))
    assert contents(library) == contents(library_of([HOLES, CITER]))


@pytest.mark.parametrize("is_listed_first", [True, False])
def test_an_alias_that_came_before_the_text_is_judged_when_that_comes(is_listed_first):
    bare, text = {"id": "soil", "aliases": [HOLES["id"]]}, SOIL | {"aliases": []}
    events = [bare, HOLES] if is_listed_first else [HOLES, bare]
    library = library_of([*events, CITER, text])
    assert contents(library) == contents(library_of([HOLES, CITER, text]))


def test_a_merge_event_joins_different_works_and_their_records_do_not_part_them():
    listed = HOLES | {"aliases": ["10.1/holes"]}
    merge = {"id": HOLES["id"], "merged_into": "soil"}
    again = [listed, SOIL, HOLES | {"id": "10.1/holes", "fallback_id": "other"}]
    assert contents(library_of([listed, SOIL, merge, *again]))[0].keys() == {"soil"}


def test_the_command_names_the_clash(tmp_path):
    file = write_jsonl(tmp_path / "papers.jsonl", [HOLES, SOIL])
    said = p2v("train", file, "--state", tmp_path / "state", "--threads", 1).stderr
    assert f"soil ('{SOIL['title']}') lists the id {HOLES['id']}" in said


def held_by(source):
    return {"id": "10.1/a", "title": "Moss on walls", "aliases": [source], "source_record": source}


def dropped_by(source):
    return {"id": source, "deleted": True, "source_record": source}


W1 = {"id": "W1", "title": "Moss on walls", "aliases": ["10.1/a"]}
CROSSREF = {"id": "10.1/a", "title": "Moss on walls"}


@pytest.mark.parametrize(
    ("records", "sources"),
    [
        ([held_by("oai:a:1")], ["oai:a:1"]),
        ([held_by("oai:a:1"), {"id": "10.1/a", "metadata": {"shelf": "B"}}], ["oai:a:1"]),
        ([held_by("pmid:1"), held_by("pmid:2")], ["pmid:1", "pmid:2"]),
        ([W1, W1 | {"id": "W2"}], ["W1", "W2"]),
        ([W1, held_by("oai:a:1"), held_by("pmid:1")], ["W1", "oai:a:1", "pmid:1"]),
    ],
)
def test_a_paper_goes_with_the_last_of_its_sources(records, sources):
    for sent in (records, records[::-1]) if all("title" in r for r in records) else [records]:
        for *others, last in permutations(sources):
            library = library_of([*sent, *map(dropped_by, others * 2)])
            assert [paper["title"] for paper in contents(library)[0].values()] == ["Moss on walls"]
            library.apply(deltas([dropped_by(last)]))
            assert not contents(library)[0]


@pytest.mark.parametrize("records", [*permutations([CROSSREF, held_by("oai:a:1"), W1])])
def test_a_users_record_outlasts_every_source_and_a_users_deletion_always_deletes(records):
    assert contents(library_of([*records, dropped_by("oai:a:1"), dropped_by("W1")]))[0]
    for name in ("10.1/a", "oai:a:1", "W1"):
        assert not contents(library_of([*records, {"id": name, "deleted": True}]))[0]


def test_a_source_that_takes_its_record_back_holds_the_paper_again():
    first, second = held_by("pmid:1"), held_by("pmid:2")
    assert contents(library_of([first, second, dropped_by("pmid:1"), first, dropped_by("pmid:2")]))[
        0
    ]


def signed(paper, name):
    return {"id": paper, "title": f"Moss {paper}", "authors": [{"id": "A1", "name": name}]}


@pytest.mark.parametrize(
    ("other", "event", "expected"),
    [
        ("A. Alder", {"id": "a", "deleted": True}, "A. Alder"),
        (None, {"id": "a", "deleted": True}, ""),
        ("A. Alder", {"id": "a", "authors": ["Tom Birch"]}, "A. Alder"),
        ("A. Alder", signed("a", None), "A. Alder"),
    ],
)
def test_an_author_is_spelt_as_by_a_present_paper(other, event, expected):
    library = library_of([signed("a", "Annabel Secret"), signed("b", other)])
    library.apply(deltas([event]))
    assert library.authors.names[library.authors.keys.find("A1")] == expected


def test_a_deleted_papers_spelling_is_neither_served_nor_stored(tmp_path):
    library = P2V(tmp_path, threads=1)
    library.train([signed("a", "Annabel Quillfeather"), signed("b", "A. Alder")])
    assert "Quillfeather" in str(library.experts("moss"))
    library.train({"id": "a", "deleted": True})
    assert [person["name"] for person in library.experts("moss")] == ["A. Alder"]
    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert not any(b"quillfeather" in path.read_bytes().lower() for path in files)


@pytest.mark.parametrize(
    ("record", "is_kept"),
    [
        ({"title": "Black hole entropy", "authors": ["Tom Birch"]}, True),
        ({"title": "Black hole entropy"}, True),
        ({"title": "CARBON IN ALPINE SOIL."}, False),
        ({"title": "Kohlenstoff im Boden", "authors": ["A. Alder"]}, False),
        ({"venue": "Mind"}, False),
    ],
)
def test_a_deleted_paper_keeps_out_its_copies_but_no_work_whose_id_it_listed(record, is_kept):
    soil = {"id": "soil", "title": "Carbon in alpine soil", "authors": ["Ann Alder"]}
    library = library_of([soil | {"aliases": ["other"]}, {"id": "soil", "deleted": True}])
    library.apply(deltas([{"id": "other"} | record]))
    assert library.ids.is_paper("other") == is_kept and library.ids.n_papers == is_kept
