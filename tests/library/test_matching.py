"""Written references as links, and records that are or are not one paper."""

import random
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from p2v_stream.answers.filters import EVERY_PAPER
from p2v_stream.answers.listing import Page
from p2v_stream.answers.references import missing
from p2v_stream.events.matching.reference import Reference
from p2v_stream.events.schema import to_event
from p2v_stream.library.library import Library
from tests.helpers import SavedStore, contents, deltas, library_of

TITLE = "Frogs of the northern delta: a survey by night"
FROGS = {
    "id": "10.1/frogs",
    "title": TITLE,
    "authors": ["Nora van Müller", "Tom Birch"],
    "published": "2015-03",
    "venue": "Herpetology Notes",
    "volume": 3,
    "pages": "11-19",
    "aliases": ["pmid:77", "1503.00001", "W12345678", "W5"],
}
SCOPUS = f"van Muller N., Birch T., {TITLE}, Herp Notes, 3, 2, pp. 11-19, (2015)"
TERSE = "VANMUELLER N, 2015, HERPETOL NOTES, V3, P11"


def most_cited_missing(library, k):
    snapshot = SimpleNamespace(library=library, ids=library.ids, links=library.graph.live)
    return missing(snapshot, None, Page(k), EVERY_PAPER)


def citing(id, *texts):
    return {"id": id, "reference_texts": list(texts)}


def links(records):
    return contents(library_of(records))[1]


@pytest.mark.parametrize(
    "text",
    [
        SCOPUS,
        TERSE,
        f"{TERSE}, ",
        "van Muller N, 2015, HERPETOL NOTES, V3",
        "van Müller, N., (2015) Herp. Notes, 3, p. 11",
        "N. van Müller, Herp. Notes 3 (2015) 11",
        f"van Müller, N., & Birch, T. (2015a). {TITLE}. Herp Notes, 3(2), 11–19.",
        f"van Muller N, Birch T. {TITLE.upper()}. Herp Notes. 2016;3:11-9.",
        f'[4] N. van M\\"{{u}}ller and T. Birch, “{TITLE},” 2015.',
        f"Nora van Müller and Tom Birch. 2014. {TITLE}. In press.",
        f"{TITLE} (2015)",
        "van Muller N., Frogs of the northen delta - a survey by night, (2015)",
        "van Muller N., Frogs of the northern delta, Herp Notes, (2015)",
        "A survey (https://doi.org/10.1/FROGS).",
        "A survey. PMID: 77",
        "A survey, W12345678",
        "A survey, https://openalex.org/W5",
        "A survey, arXiv preprint arXiv:1503.00001v2",
        "A survey, doi:10.48550/arXiv.1503.00001",
    ],
)
def test_a_reference_reaches_its_paper_in_either_order(text):
    records = [FROGS, citing("a", text)]
    assert links(records) == links(records[::-1]) == {("a", "10.1/frogs")}


@pytest.mark.parametrize(
    "text",
    [
        f"van Muller N., {TITLE}, (1999)",
        f"van Muller N., {TITLE} II, (2015)",
        f"van Muller N., Correction to: {TITLE}, Herp Notes, 4, pp. 70, (2015)",
        f"Elm Q., Comment on “{TITLE}”, (2015)",
        f"van Muller N., {TITLE}, Proc Frog Meeting, 9, pp. 400-410, (2014)",
        f"van Muller N., {TITLE}, (2015), doi:10.1/other",
        "van Muller N., Frogs of the northern delta: a survey by day, (2015)",
        "van Muller N, 2015, HERPETOL NOTES, V3, P50",
        "van Muller K, 2015, HERPETOL NOTES, V3",
        "van Muller N, 2015, J STONES, V3",
        "Elm Q, 2015, HERPETOL NOTES, V3, P11",
    ],
)
def test_a_reference_to_another_work_does_not(text):
    assert ("a", "10.1/frogs") not in links([FROGS, citing("a", text)])


def test_a_link_is_withdrawn_while_its_reference_is_ambiguous_unless_it_was_stated():
    twin = FROGS | {"id": "10.1/twin", "aliases": []}
    library = library_of([FROGS, citing("a", SCOPUS), citing("b", SCOPUS), citing("c", SCOPUS)])
    library.apply(deltas([{"citing": "b", "cited": "10.1/frogs"}, twin]))
    assert contents(library)[1] == {("b", "10.1/frogs")}
    assert most_cited_missing(library, 5) == []
    library.apply(deltas([{"id": "10.1/twin", "title": "Toads", "pages": "90"}]))
    assert contents(library)[1] == {(name, "10.1/frogs") for name in "abc"}


def test_papers_that_cite_one_outside_work_share_a_node_until_it_arrives():
    records = [
        citing("a", SCOPUS),
        citing("b", TERSE, "Elm Q., Ponds, (1999)"),
        citing("c", SCOPUS),
    ]
    library = library_of(
        [*records, citing("d", "[Anonymous], 2015, J"), citing("e", "[Anonymous], 2015, J")]
    )
    frogs, ponds = most_cited_missing(library, 5)
    assert (frogs["score"], frogs["title"], ponds["score"]) == (3, SCOPUS, 1)
    assert contents(library)[1] == {(name, frogs["id"]) for name in "abc"}
    assert library.cited_by(to_event(citing("draft", TERSE + "."))) == {
        library.ids.find(frogs["id"])
    }
    library.apply(deltas([citing("d", f"{TERSE}, DOI 10.1/frogs")]))
    assert most_cited_missing(library, 1) == [{"id": "10.1/frogs", "score": 4, "title": SCOPUS}]
    library.apply(deltas([FROGS]))
    assert most_cited_missing(library, 5) == [ponds] and library.ids.find(frogs["id"]) is None


def test_a_deleted_link_or_paper_takes_its_written_references_with_it():
    start = [FROGS, citing("a", SCOPUS, "Elm Q., Ponds, (1999)")]
    library = library_of([*start, {"citing": "a", "cited": "10.1/frogs", "deleted": True}, FROGS])
    assert contents(library)[1] == set()
    assert library.record(library.ids.find("a"))["reference_texts"] == ["Elm Q., Ponds, (1999)"]
    assert links([*start, {"id": "a", "deleted": True}, {"id": "a"}]) == set()
    assert links([*start, {"id": "10.1/frogs", "deleted": True}]) == set()
    assert links([*start, {"id": "10.1/frogs", "deleted": True}, FROGS]) == {("a", "10.1/frogs")}


def test_a_library_with_no_written_references_builds_and_stores_nothing_for_them(tmp_path):
    library = Library(1, (saved := SavedStore(tmp_path)).store)
    library.apply(deltas([FROGS, {"id": "a-0000000001", "references": ["10.1/frogs"]}]))
    arrays = saved.save().contents.arrays
    assert not [name for name in arrays if name.startswith("written")]
    assert not arrays["works.values.items"].blocks


def test_a_batch_reads_only_the_references_that_it_may_change(monkeypatch):
    texts = [f"Elm Q., Ponds of county number {n}, ({1900 + n})" for n in range(100)]
    library, read = library_of([citing("a", *texts, SCOPUS)]), []
    original = Reference.__init__
    monkeypatch.setattr(Reference, "__init__", lambda *a: read.append(a[1]) or original(*a))
    library.apply(deltas([FROGS]))
    assert read == [SCOPUS]


TEXTS = [SCOPUS, TERSE, f"{TERSE}, DOI 10.1/frogs", f"{TITLE} (2015)", "Elm Q., Ponds, (1999)"]
NAMES = ["a", "b", "c", "10.1/frogs", "twin"]


def random_event(rng):
    one, other = rng.sample(NAMES, 2)
    return rng.choice(
        [
            *[citing(one, *rng.sample(TEXTS, 2))] * 3,
            *[FROGS | {"id": rng.choice(NAMES[3:]), "aliases": []}] * 2,
            {"id": one, "title": "Ponds", "authors": ["Q. Elm"], "published": 1999},
            {"citing": one, "cited": other},
            {"citing": one, "cited": other, "deleted": True},
            {"id": one, "deleted": True},
            {"id": one, "merged_into": other},
        ]
    )


@pytest.mark.parametrize("seed", range(3))
def test_links_depend_on_neither_batches_nor_checkpoints_nor_history(tmp_path, seed):
    rng = random.Random(seed)
    for trial in range(25):
        events = [random_event(rng) for _ in range(14)]
        library = Library(1, (saved := SavedStore(tmp_path / f"{trial}")).store)
        for number, event in enumerate(events):
            library.apply(deltas([event]))
            if number == 8:
                library = saved.reloaded(library)
        assert contents(library) == contents(library_of(events)), events
        papers = [event for event in events if event.keys().isdisjoint({"deleted", "merged_into"})]
        papers = [event for event in papers if event.get("title") != "Ponds"]
        assert links(papers) == links(papers[::-1]), papers


@settings(max_examples=150)
@given(
    st.lists(
        st.sampled_from(
            [*' .,;:()[]"-“/%', "A", "Beta", "2015", "pp", "V3", "10.1", "ǅ", "苔", "ß", "ͅ"]
        )
    )
)
def test_any_text_is_a_reference(parts):
    text = "".join(parts)
    assert library_of([FROGS | {"title": text}, citing("a", text)]).counts()["papers"] == 2


MADE = {
    "id": "beta-2019-0ef13602ed",
    "title": "Café strings",
    "authors": ["A. Beta"],
    "published": 2019,
}
COPY = {"id": "10.1/a", "title": "CAFE STRINGS.", "authors": ["Alpha Beta"], "published": "2019-09"}


def test_a_record_with_no_id_joins_its_copy_in_either_order():
    records = [
        MADE | {"venue": "J. Walls", "references": ["W1"]},
        COPY | {"venue": "Journal of Walls"},
    ]
    best = records[1] | {"title": MADE["title"], "references": ["W1"]}
    for ordered in (records, records[::-1], records * 2):
        library = library_of(ordered)
        assert contents(library) == contents(library_of([best]))
        assert library.ids.find(MADE["id"]) == library.ids.find("10.1/a")


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ({}, {"published": 2020}),
        ({}, {"authors": ["Gamma Beta"]}),
        ({"venue": "Annals of Walls"}, {"venue": "Stone Review"}),
        ({"volume": 1}, {"volume": 2}),
        ({"pages": "10"}, {"pages": "300"}),
        ({"abstract": "About moss."}, {"abstract": "Granite weathers."}),
        ({"id": "10.1/b"}, {}),
    ],
)
def test_copies_that_something_contradicts_stay_apart(ours, theirs):
    assert library_of([MADE | ours, COPY | theirs]).counts()["papers"] == 2


@pytest.mark.parametrize(
    ("change", "n_papers"),
    [
        ({"title": "Granite", "authors": ["G. Delta"]}, 2),
        ({"title": "Granite", "pages": "50"}, 2),
        ({"title": "Granite", "is_chapter": True}, 2),
        ({"title": "Saiten im Kaffeehaus"}, 1),
        ({"title": "Cafe stings", "is_chapter": True}, 1),
        ({"title": "Granite", "authors": ["G. Delta"], "fallback_id": None}, 1),
    ],
)
def test_a_shared_doi_is_told_from_a_correction(change, n_papers):
    first = COPY | {"pages": "1-9"}
    assert library_of([first, first | {"fallback_id": "b"} | change]).counts()["papers"] == n_papers


def test_chapters_that_were_stored_as_one_paper_come_apart_when_they_are_read_again():
    first = COPY | {"aliases": ["2-s2.0-1"]}
    second = COPY | {"title": "Granite", "authors": ["G. Delta"], "aliases": ["2-s2.0-2"]}
    again = [record | {"fallback_id": record["aliases"][0]} for record in (first, second)]
    papers, _ = contents(library_of([first, second, *again]))
    assert {id: paper["title"] for id, paper in papers.items()} == {
        "10.1/a": "Granite",
        "2-s2.0-1": COPY["title"],
    }


def test_a_preprint_is_one_paper_under_its_arxiv_id_and_its_doi():
    doi = "10.48550/arxiv.1706.03762"
    records = [{"id": "a", "references": [doi]}, {"id": "1706.03762"}, {"id": doi, "title": "One"}]
    for ordered in (records, records[::-1]):
        papers, cited = contents(library_of(ordered))
        assert (papers["1706.03762"], cited) == ({"title": "One"}, {("a", "1706.03762")})
    assert library_of(records[1:2]).ids.find(doi) == 0
    assert library_of(records[1:]).record(0)["aliases"] == [doi]
    assert links([{"id": "W1", "aliases": [doi]}, {"citing": "a", "cited": "1706.03762"}]) == {
        ("a", "W1")
    }
    assert library_of([*records, {"id": doi, "deleted": True}]).counts()["papers"] == 1
