"""Each database's own habits, as its exports show them."""

import json

import pytest

from tests.formats.samples import CROSSREF, work
from tests.formats.test_citations import items, library_from, written

MATHML = "<mml:math><mml:mi>a</mml:mi>\n<mml:mn>2</mml:mn></mml:math>"
EXPORTS = {
    "PubMed's table": (
        "PMID,Title,Citation,Journal/Book\n"
        "7,T,Wall Ecol. 2020 Feb 3;63(Pt 2):117-55. doi: 10.1/a. Epub 2019 Mar 25.,Wall Ecol",
        {"volume": "63", "issue": "Pt 2", "page": "117-55"},
    ),
    "PubMed's escaped signs": (
        "<PubmedArticle><MedlineCitation><PMID>7</PMID><Article><ArticleTitle>Alder&amp;apos;s moss"
        "</ArticleTitle></Article></MedlineCitation></PubmedArticle>",
        {"title": "Alder's moss"},
    ),
    "PubMed's names, as pasted": (
        'Title,Authors,PMID\nT,"Alder\xa0NR, Sukarni",not indexed',
        {"author": [{"family": "Alder", "given": "N.R."}, {"family": "Sukarni"}], "PMID": None},
    ),
    "DataCite's year, saved by pandas": (
        {"id": "10.1/a", "type": "dois", "attributes": {"publicationYear": 2019.0}},
        {"issued": {"date-parts": [[2019]]}},
    ),
    "a withdrawal": ("PMID- 7\nTI  - WITHDRAWN: Moss.\n", {"status": "retracted"}),
    "Embase's article numbers": (
        "Title,Source,Source title,Volume,First Page,PUI\n"
        "T,Walls (2024) 15:1 Article Number: 4063. Date of Publication: 1 Dec 2024,Walls,15,,L1",
        {"container-title": "Walls", "volume": "15", "page": "4063"},
    ),
    "Cochrane's table": (
        "CENTRAL ID,Author(s),Title,Source,PubMed ID\nCN-1,T Birch,T,Trials,PUBMED 7",
        {"container-title": "Trials", "PMID": "7", "id": "7"},
    ),
    "Cochrane's RIS": (
        "TY  -  CONF\nAN  -  CN-1\nT1  -  T\nJA  -  Trials\nC3  -  PUBMED 7,EMBASE 8\nER  -",
        {"container-title": "Trials", "PMID": "7"},
    ),
    "Google Scholar": (
        'Authors,Title,Publication,Volume,Number\n"Alder, Nora R; Birch, Tom JB; ",T,Walls,76,3',
        {"container-title": "Walls", "issue": "3"}
        | {
            "author": [
                {"family": "Alder", "given": "Nora R"},
                {"family": "Birch", "given": "Tom JB"},
            ]
        },
    ),
    "IEEE": (
        "Document Title,PDF Link,Document Identifier\nT,https://example.org/1,IEEE Conferences",
        {"type": "paper-conference", "URL": "https://example.org/1"},
    ),
    "EBSCO": ("Article Title,Doctype\nT,Book Chapter", {"type": "chapter"}),
    "RefWorks": ("Title Primary\tStart Page\tOther Pages\nT\t \te226", {"page": "e226"}),
    "Lens": (
        "Title,Author/s\nT,Nora Alder; Dan A; Tom Birch",
        {
            "author": [
                {"family": f, "given": g}
                for g, f in map(str.split, ["Nora Alder", "Dan A", "Tom Birch"])
            ]
        },
    ),
    "Scopus's editors": (
        "Title,Editors\nT,Birch T.De la Haya A.-M.van Elst P.J.",
        {
            "editor": [
                {"family": f, "given": g}
                for f, g in (("Birch", "T."), ("De la Haya", "A.-M."), ("van Elst", "P.J."))
            ]
        },
    ),
    "a book as its own source": (
        "Title,Source title,Document Type\nWalls,Walls,Book",
        {"container-title": None},
    ),
    "Springer's formulas": (
        f'Item Title,Item DOI\n"On \n  $$l_1$$\n\n{" " * 20}l1\n  \n  -Norms",10.1/a',
        {"title": "On $$l_1$$-Norms"},
    ),
    "Web of Science's RIS": (
        "TY  - CPAPER\nAU  - [Anonymous]\nTI  - T\nT2  - WALLS\nC3  - Northmoor University\n"
        "PU  - FERN\nPI  - NORTHMOOR\nAN  - WOS:000000000000001\nER  -",
        {"container-title": "WALLS", "publisher": "FERN", "publisher-place": "NORTHMOOR"}
        | {"author": None},
    ),
    "Web of Science's BibTeX": (
        "@inproceedings{k, Editor = {{Birch, TJ}}, Title = {{T}}, Year = {{2019}}}",
        {"editor": [{"family": "Birch", "given": "TJ"}]},
    ),
    "Web of Science's table": (
        "PT\tAU\tCA\tTI\nJ\tAlder, N\tMoss Study Grp\tT",
        {"author": [{"family": "Alder", "given": "N"}, {"literal": "Moss Study Grp"}]},
    ),
    "Zotero's RIS": (
        "TY  - CONF\nTI  - T\nT2  - Walls 2019\nC3  - Proceedings of Walls\nER  -",
        {"container-title": "Proceedings of Walls"},
    ),
    "a catalogue's RIS": (
        "TY  - JOUR\nTI  - T\nAU  - Alder, Nora, 1950-\nT2  - Wall Ecol\nJF  - Wall Ecology\nER  -",
        {"author": [{"family": "Alder", "given": "Nora"}], "container-title": "Wall Ecology"},
    ),
    "OpenAlex's table": (
        "id,title,type,type_crossref,is_paratext,primary_location.source.host_organization_name\n"
        "W1,T,article,proceedings-article,False,Fern",
        {"type": "paper-conference", "publisher": "Fern"},
    ),
    "OpenAlex's front matter": (
        "id,title,type,is_paratext\nW1,T,other,True",
        {"genre": "Front matter"},
    ),
    "OpenAlex's raw values": (
        work(
            1,
            primary_location={"raw_source_name": "Walls"},
            authorships=[
                {
                    "author": {"display_name": "Ann Lloyd Hazel"},
                    "raw_author_name": "Lloyd Hazel, Ann",
                }
            ],
        ),
        {"container-title": "Walls", "author": [{"family": "Lloyd Hazel", "given": "Ann"}]},
    ),
    "Crossref's theses": (
        CROSSREF
        | {"type": "dissertation", "institution": [{"name": "Northmoor"}], "degree": ["PhD"]}
        | {"publisher": "A library", "published": None, "approved": {"date-parts": [[2018]]}},
        {"publisher": "Northmoor", "genre": "PhD", "issued": {"date-parts": [[2018]]}},
    ),
    "formulas in JATS": (
        CROSSREF
        | {
            "abstract": '<inline-formula><tex-math notation="LaTeX">\\documentclass{minimal}'
            f"\\begin{{document}}$a^2$\\end{{document}}</tex-math>{MATHML}</inline-formula> for "
            "List<T>, at <a href=https://example.org>our page</a>"
        },
        {"abstract": "$a^2$ for List<T>, at our page"},
    ),
}


def library_with(tmp_path, content):
    (tmp_path / "f").write_text(content if isinstance(content, str) else json.dumps(content))
    return library_from(tmp_path / "f")


@pytest.mark.parametrize("name", EXPORTS)
def test_the_citation_comes_out_as_it_went_in(tmp_path, name):
    content, expected = EXPORTS[name]
    [item] = items(library_with(tmp_path, content))
    assert {variable: item.get(variable) for variable in expected} == expected


def test_psycinfo_gives_references_and_their_authors_are_no_editors(tmp_path):
    record = (
        "TY  - JOUR\nDB  - APA PsycInfo <2021>\nT1  - T\nA2  - Birch, T., Cedar, O., Birch\n"
        "M1  - Birch, T., and Cedar, O. (2000). Moss. https://dx.doi.org/10.1/a\nER  -"
    )
    library = library_with(tmp_path, record)
    assert "editor" not in items(library)[0]
    assert library.ids.find("10.1/a") is not None


@pytest.mark.parametrize(
    "fields",
    [
        "@unpublished{k, title = {{T}}, note = {Talk at Northmoor}, }",
        "@unpublished{k, title = {{T}}, note = {Talk at Northmoor. Retracted}, }",
        "@techreport{k, title = {{T}}, journal = {Walls}, institution = {Fern}, number = {3}, }",
    ],
)
def test_an_entry_keeps_where_it_stands(tmp_path, fields):
    assert " ".join(written(library_with(tmp_path, fields)).split()) == fields
