"""A record comes out as true as it went in."""

import json
from pathlib import Path

import bibtexparser
import pytest

from p2v_stream import P2V
from p2v_stream.events.delta import to_delta
from p2v_stream.formats.bibliography.rows import rows_of
from p2v_stream.formats.bibliography.writing import text_of
from p2v_stream.formats.reading import Reading
from p2v_stream.library.library import Library
from tests.formats.samples import CROSSREF, read, work
from tests.helpers import contents, deltas, library_of

FOLDER = Path(__file__).with_name("citations")
SUFFIXES = {"bibtex": "bib", "ris": "ris", "csl-json": "json", "csv": "csv"}


def library_from(*files):
    library = Library(min_count=1)
    for file in files:
        library.apply(to_delta(entry.event) for entry in Reading(FOLDER / file))
    return library


def records(library):
    return list(contents(library)[0].values())


def written(library, format="bibtex"):
    return text_of(rows_of(library, None), format)


def entries(library):
    parsed = bibtexparser.parse_string(written(library)).entries
    return {e.key: {"@": e.entry_type} | {f.key: f.value for f in e.fields} for e in parsed}


def items(library):
    return json.loads(written(library, "csl-json"))


def test_names_are_written_with_the_sources_split():
    library = library_from("names-groups-and-particles.bib")
    assert [entry["author"].split(" and ") for entry in entries(library).values()][2:] == [
        [
            *("García Robledo, María", "{Olmo y Sauce}, José", "Lloyd Hazel, Ann"),
            *("van der Berk, Jan", "Van Elst, Piet", "de la Haya, Ana", "Al Nakhla, Omar"),
        ],
        [
            *("Birch, Jr., Tom", "Cedar, III, Olaf", "Sukarni", "Ouyang, Xiao Ming"),
            r"{\relax 林}, {\relax 小}禾",
        ],
        *[["Alder, Nora", "Birch, Tom", "others"]] * 2,
    ]
    assert "{Ministry of Walls and Roofs} and {Fern Labs} and" in written(library)
    assert [list(name) for name in items(library)[1]["author"]] == [["literal"]] * 6


@pytest.mark.parametrize("format", SUFFIXES)
@pytest.mark.parametrize("file", ["names-groups-and-particles.bib", "write-entry-types.bib"])
def test_every_format_reads_back_as_the_same_citations(tmp_path, file, format):
    library = library_from(file)
    (path := tmp_path / f"list.{SUFFIXES[format]}").write_text(written(library, format))
    assert items(library_from(path)) == items(library)


def test_entries_are_written_back_with_their_types_and_fields():
    given = bibtexparser.parse_file(FOLDER / "write-entry-types.bib").entries
    assert entries(library_from("write-entry-types.bib")) == {
        entry.key: {"@": entry.entry_type, "title": f"{{{entry['title']}}}"}
        | {field.key: field.value for field in entry.fields if field.key != "title"}
        for entry in given
    }


def test_lists_of_chinese_names():
    papers = records(library_from("cnki-names.ris"))
    assert [len(paper["authors"]) for paper in papers] == [2, 3, 2, 2]
    assert {paper["authors"][0]["name"] for paper in papers} == {"林小禾"}
    assert [paper["keywords"] for paper in papers[:2]] == [["水稻", "干旱"], ["土壤", "铅"]]


def test_scopuss_names_with_initials_ahead():
    [item] = items(library_from("scopus-2025-authors.csv"))
    assert item["author"] == [
        {"family": "Alder", "given": "Nora Rose"},
        {"family": "Birch", "given": "Tom"},
    ]


def test_zoteros_table():
    article, chapter = items(library_from("zotero.csv"))
    assert (article["title"], article["PMID"]) == ("Growth of Bryum under CO2", "99000002")
    assert (article["issue"], article["author"][1]) == ("3", {"literal": "World Moss Organization"})
    assert (chapter["DOI"], chapter["type"]) == ("10.5555/z.2", "chapter")
    assert chapter["editor"] == [{"family": "Birch", "given": "Tom"}]


def test_a_placeholder_hides_no_abstract_and_a_surname_finds_its_author(tmp_path):
    files = [FOLDER / "placeholder-overwrites.ris", FOLDER / "names-groups-and-particles.bib"]
    library = P2V(tmp_path, threads=1, effort=0.01)
    library.train(files)
    assert [found["id"] for found in library.search("bryophytes")] == ["10.5555/ow.1"]
    assert [found["title"] for found in library.papers_by("García Robledo")] == [
        "Moss report three"
    ]


@pytest.mark.parametrize(
    ("content", "names"),
    [
        (
            "@book{k, title={T}, author={Piet {Van Elst} and Jan van {der Berk}}}",
            "Van Elst|van der Berk",
        ),
        ("@book{k, title={T}, author={family=Elst, given=Piet, prefix=Van}}", "Van Elst"),
        (
            "TY  - JOUR\nTI  - T\nAU  - Fern Works,\nAU  - Elm,, Oak & Ash\nER  -",
            "{Fern Works}|{Elm, Oak & Ash}",
        ),
        (
            "TY  - JOUR\nTI  - T\nAU  - Al Nakhla, O.\nAU  - Fern Works\nER  -",
            "Al Nakhla|{Fern Works}",
        ),
        (
            "TY  - JOUR\nTI  - T\nAU  - 山田, 太郎\nAU  - 欧阳\uff0c小明\nAU  - 何青 李明\nER  -",
            "山田|欧阳|{何青}|{李明}",
        ),
        (
            "PMID- 7\nTI  - T\nFAU - Al Nakhla, Omar\nAU  - Al Nakhla O\nCN  - Fern Works\n",
            "Al Nakhla|{Fern Works}",
        ),
        ("PT J\nAF Al Nakhla, Omar\nCA Fern Works\nTI T\nER\n", "Al Nakhla|{Fern Works}"),
        ("title,authors\nT,Al Nakhla O.; Lloyd Hazel A.-M.", "Al Nakhla|Lloyd Hazel"),
        (
            "title,authors\nT,Piet Van Elst; Jan van der Berk; Van Nguyen",
            "Van Elst|van der Berk|Nguyen",
        ),
        (
            json.dumps(
                CROSSREF
                | {"author": [{"given": "A", "family": "Lloyd Hazel"}, {"name": "Fern Works"}]}
            ),
            "Lloyd Hazel|{Fern Works}",
        ),
        (
            '{"id": "a", "authors": [{"family": "Lloyd Hazel", "given": "Ann"}, "Tom Birch"]}',
            "Lloyd Hazel|Birch",
        ),
    ],
)
def test_surnames_and_groups_in_each_format(tmp_path, content, names):
    (tmp_path / "f").write_text(content)
    [item] = items(library_from(tmp_path / "f"))
    found = [one.get("family") or f"{{{one['literal']}}}" for one in item["author"]]
    assert found == names.split("|")


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (
            "PT C\nBE Birch, T\nTI T\nSE Walls\nLA French\nDT Proceedings Paper\nPU FERN\n"
            "BN 978-0-00-000000-2\nIS 4\nER\n",
            {"type": "paper-conference", "series": "Walls", "language": "fr", "issue": "4"}
            | {"publisher": "FERN", "isbn": "978-0-00-000000-2"},
        ),
        (
            "PMID- 7\nTI  - T\nIP  - 4\nLA  - ger\nPT  - Published Erratum\nPL  - England\n",
            {"type": "erratum", "issue": "4", "language": "de", "publisher_place": None},
        ),
        (
            "TY  - JOUR\nTI  - T\nM3  - Conference paper\nSN  - 1932-6203\nID  - 17\nER  -",
            {"type": "paper-conference", "isbn": None, "citation_key": None},
        ),
        (
            "@article{k, title={T}, journal={Walls}, type={Book chapter}, langid={ngerman}}",
            {"type": "chapter", "venue": "Walls", "language": "de", "citation_key": "k"},
        ),
        (
            "@thesis{k, title={T}, type={mathesis}, institution={Northmoor}}",
            {"type": "thesis", "genre": "Master's thesis", "publisher": "Northmoor"},
        ),
        (
            json.dumps(CROSSREF | {"type": "book-chapter", "container-title": ["Notes", "Walls"]}),
            {"type": "chapter", "series": "Notes", "venue": "Walls"},
        ),
        (
            json.dumps(work(1, type="article", type_crossref="proceedings-article", language="es")),
            {"type": "paper-conference", "language": "es"},
        ),
        (
            "Title,Document Type,Issue,Number,Link\nT,Book chapter,05-Jun,1,https://example.org/a",
            {"type": "chapter", "issue": None, "number": None, "url": "https://example.org/a"},
        ),
    ],
)
def test_further_fields_in_each_format(tmp_path, content, expected):
    [event] = read(tmp_path / "f", content, whole=True)
    assert {field: event.get(field) for field in expected} == expected


@pytest.mark.parametrize("format", SUFFIXES)
@pytest.mark.parametrize("type", ["preprint", "erratum", "thesis", "dataset", "webpage"])
def test_a_type_outlasts_each_format(tmp_path, type, format):
    library = library_of([{"id": "10.1/a", "title": "Moss", "type": type, "retracted": True}])
    [event] = read(tmp_path / f"f.{SUFFIXES[format]}", text := written(library, format), whole=True)
    assert event["type"] == type and "retracted" in text.lower()


def test_harmless_formulas_stay_formulas_and_signs_read_back(tmp_path):
    library = library_from("write-formulas-and-greek.bib")
    assert r"the $\tau$ lepton at $\sqrt{s}=7$ TeV" in written(library)
    assert r"TNF-\ensuremath{\alpha}" in written(library)
    (tmp_path / "f.bib").write_text(written(library))
    assert records(library_from(tmp_path / "f.bib")) == records(library)


@pytest.mark.parametrize("math", [r"\input{f}", "^^5cinput", r"\catcode`a", "x^a^b", "{x", "a%b"])
def test_any_other_formula_is_only_text(math):
    [entry] = entries(library_of([{"id": "a", "title": f"On $x{math}$"}])).values()
    assert entry["title"].startswith(r"{On \$x")


def test_the_users_key_stays_when_the_doi_arrives():
    files = ["write-entry-types.bib", "write-key-changes.ris"]
    for order in (files, files[::-1]):
        assert entries(library_from(*order))["elm2020"]["doi"] == "10.5555/w.5"


MOSS = {"id": "old", "title": "Moss on north walls"}
LATER = MOSS | {"id": "10.1/a", "aliases": ["old"]}


@pytest.mark.parametrize(
    ("events", "keys"),
    [
        ([MOSS, LATER], ["old"]),
        ([LATER, MOSS], ["10.1/a"]),
        ([MOSS, {"id": "old", "merged_into": "10.1/a"}], ["old"]),
        ([MOSS, LATER, {"id": "old", "unmerge": True}], ["10.1/a", "old"]),
        ([MOSS, LATER | {"citation_key": "WOS:000123456"}], ["old"]),
        ([MOSS, MOSS | {"citation_key": "WOS:000123456"}], ["old"]),
        ([MOSS | {"citation_key": "WOS:000123456"}, LATER | {"citation_key": "mine"}], ["mine"]),
        ([MOSS | {"citation_key": "mine"}, LATER | {"citation_key": "theirs"}], ["mine"]),
        ([MOSS | {"citation_key": "mine"}, LATER | {"citation_key": "mine"}], ["mine"]),
        ([MOSS | {"citation_key": "mine"}, MOSS | {"citation_key": "theirs"}], ["mine"]),
        (
            [MOSS | {"citation_key": "mine"}, {"id": "old", "citation_key": "Müller:19"}],
            ["Müller:19"],
        ),
        (
            [
                MOSS | {"citation_key": "mine"},
                {"id": "old", "deleted": True},
                {"id": "b", "citation_key": "mine"},
            ],
            ["mine"],
        ),
    ],
)
def test_a_key_lasts(events, keys):
    library = library_of([])
    for event in events:
        library.apply(deltas([event]))
    assert sorted(entries(library)) == sorted(entries(library_of(events))) == keys


def test_two_papers_with_one_key_have_the_same_keys_in_every_list():
    library = library_of([{"id": id, "citation_key": key} for id, key in ("ak", "bK")])
    first, second = entries(library)
    assert first == "k" != second.lower()
    assert text_of(rows_of(library, ["b"]), "bibtex").startswith(f"@misc{{{second},")
