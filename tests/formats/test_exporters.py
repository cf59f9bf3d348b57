"""Each format's own rules, and the habits of the programs that export it."""

import datetime
import gzip
import json

import openpyxl
import pandas
import pyarrow
import pyarrow.parquet
import pytest

from p2v_stream import P2VError
from p2v_stream.embedded.drafts import read_drafts
from p2v_stream.formats.reading import Reading
from tests.formats.samples import event_of_work, named, read, work
from tests.helpers import contents, library_of


def entry(tmp_path, fields, before=""):
    *_, event = read(tmp_path / "f", f"{before}\n@article{{k,\n  doi = {{10.1/a}},\n  {fields}\n}}")
    return event


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ("title = {Walls}, subtitle = {Moss}", {"title": "Walls: Moss"}),
        ("title = {}, title = {Walls}, title = {Other}", {"title": "Walls"}),
        ('title = "The "north" wall"', {"title": 'The "north" wall'}),
        ("year = 2019 journal = {Walls}", {"venue": "Walls", "published": "2019"}),
        ("journal = Wall Ecology", {"venue": "Wall Ecology"}),
        (r"journal = {\apj}", {"venue": r"\apj"}),
        (
            "title = {Walls}, % a remark\n year = 2019 % too",
            {"title": "Walls", "published": "2019"},
        ),
        ("abstract = {It rose by 20\n% or more}", {"abstract": "It rose by 20 % or more"}),
        (r"title = {{\em A} \foo{b} \textbf{c}~d}", {"title": "A b c d"}),
        (r"title = {US\$5, $6 or $7 for {\'e}}", {"title": "US$5, $6 or $7 for é"}),
        (r"title = {$\sim$5 at $2\pi$, $a<5\%$}", {"title": r"$\sim$5 at $2\pi$, $a<5\%$"}),
        (r"title = {See \url{http://a.org/~b--c}}", {"title": "See http://a.org/~b--c"}),
        (r"title = {As in \citep[p. 2]{beta}}", {"title": "As in [beta]"}),
        ("date = {2019/09/06}", {"published": "2019-09-06"}),
        ("date = {2018/2019}", {"published": "2018"}),
        ("year = 2019, month = {Sept.}", {"published": "2019-09"}),
        ("keywords = {a, b}, keywords = {c}", {"keywords": ["a", "b", "c"]}),
        ("author_keywords = {a, b; c}", {"keywords": ["a, b", "c"]}),
        ("volume = 3, pages = {1 -- 9}", {"volume": "3", "pages": "1-9"}),
        (
            "journal = {CoRR}, volume = {abs/1706.03762}",
            {"venue": "CoRR", "aliases": ["1706.03762"]},
        ),
        ("journal = {J}, note = {Extends arXiv:1706.03762}", {"venue": "J"}),
        ("url = {https://scopus.com/r?eid=2-s2.0-7&x=1}", {"aliases": ["2-s2.0-7"]}),
        (
            "references = {Beta, A., Moss (2001) J, 1, p. 2;\n Delta, G., R\\&D (2002); }",
            {"reference_texts": ["Beta, A., Moss (2001) J, 1, p. 2", "Delta, G., R&D (2002)"]},
        ),
    ],
)
def test_bibtex_fields(tmp_path, fields, expected):
    assert entry(tmp_path, fields) == {"id": "10.1/a"} | expected


@pytest.mark.parametrize(
    ("written", "names"),
    [
        ("Alpha Beta AND Delta, Gamma", "Alpha Beta|Gamma Delta"),
        ("Alpha Beta, Gamma Delta, Eta Zeta", "Alpha Beta|Gamma Delta|Eta Zeta"),
        ("A. Beta, G. Delta and E. Zeta", "A. Beta|G. Delta|E. Zeta"),
        ("Beta, A., Delta, G.", "A. Beta|G. Delta"),
        ("Beta, Alpha; Delta, Gamma", "Alpha Beta|Gamma Delta"),
        ("Beta Delta, Alpha Gamma", "Alpha Gamma Beta Delta"),
        (r"Beta, A. and \v{S}imek, P. \and Delta, G. and", "A. Beta|P. Šimek|G. Delta"),
        ("{Beta and Sons}", "Beta and Sons"),
        ("{Beta, Alpha and Delta, Gamma}", "Alpha Beta|Gamma Delta"),
        ("{Walls, Inc.}", "Walls, Inc."),
        ("{van Beta}, A.~C.", "A. C. van Beta"),
        ("family=Beta, given=Alpha, prefix=van", "Alpha van Beta"),
    ],
)
def test_bibtex_names(tmp_path, written, names):
    assert entry(tmp_path, f"author = {{{written}}}")["authors"] == named(*names.split("|"))


@pytest.mark.parametrize("fields", ["title = {A} b}, year = 2019", "title = {A}}, year = 2019"])
def test_a_brace_too_many_does_not_cut_an_entry_short_in_silence(tmp_path, fields):
    assert "check its braces" in entry(tmp_path, fields)


def test_bibtex_inherits_from_before_and_after_and_keeps_its_order(tmp_path):
    text = r"""@preamble{"\newcommand{\walls}{Wall Ecology}"}
    @xdata{shared, journal = {\walls}, keywords = {moss}}
    @article{a, title = {One}, xdata = {shared}}
    @inproceedings{b, title = {Two}, crossref = {Conf}, year = 2003}
    @inproceedings{c, title = {Three}, crossref = {nowhere}}
    @proceedings{conf, title = {Meeting}, date = {2004-05}, doi = {10.1/whole}, pages = {300}}"""
    one, two, three, whole = read(tmp_path / "f", text)
    assert (one["venue"], one["keywords"]) == ("Wall Ecology", ["moss"])
    assert (two["venue"], two["published"], two.get("pages")) == ("Meeting", "2003", None)
    assert two["id"] != whole["id"] == "10.1/whole" and three["title"] == "Three"


def test_strings_that_double_are_refused_at_the_limit(tmp_path):
    strings = "".join(f"@string{{s{n + 1} = s{n} # s{n}}}\n" for n in range(22))
    assert "longer than" in read(tmp_path / "f", f'@string{{s0 = "moss"}}\n{strings}')[0]


def test_ris_in_any_order_with_scopuss_references(tmp_path):
    text = """1.
ID  - 7
A1  - Beta, Alpha
TY  - CHAP
AU  - Delta GH
A2  - Editor, An
TI  - One
BT  - A Book
AB  - Moss in the
UK - based study.
AB  - Copyright of A Book is the property of a publisher.
N1  - doi: 10.1/a
N1  - References: Zeta, E., (1999) J Walls, 1, p. 2;
Eta, I., Moss; a guide (2001)
UR  - https://www.scopus.com/inward/record.uri?eid=2-s2.0-7
SP  - 12
EP  - 19
ER  -
Link to the full text
"""
    [event] = read(tmp_path / "f", text)
    assert "2-s2.0-7" in event.pop("aliases")
    assert event == {
        "id": "10.1/a",
        "title": "One",
        "abstract": "Moss in the UK - based study.",
        "authors": named("Alpha Beta", "G.H. Delta"),
        "venue": "A Book",
        "pages": "12-19",
        "editors": [{"name": "An Editor", "family": "Editor", "given": "An"}],
        "reference_texts": ["Zeta, E., (1999) J Walls, 1, p. 2", "Eta, I., Moss; a guide (2001)"],
    }


@pytest.mark.parametrize(
    ("lines", "names"),
    [
        (["Beta Delta, Alpha Gamma"], "Alpha Gamma Beta Delta"),
        (["Eta C. Zeta, Mu Nu", "Alpha Beta, Gamma Delta"], "Alpha Beta|Gamma Delta"),
        (["Beta, Alpha\nDelta, Gamma"], "Alpha Beta|Gamma Delta"),
        (["Beta,\n  Alpha"], "Alpha Beta"),
    ],
)
def test_an_ambiguous_line_of_ris_authors_is_read_as_its_files_other_lines(tmp_path, lines, names):
    text = "".join(f"TY  - JOUR\nTI  - One\nTI  - on moss\nAU  - {line}\nER  -\n" for line in lines)
    last = read(tmp_path / "f", text)[-1]
    assert (last["title"], last["authors"]) == ("One on moss", named(*names.split("|")))


@pytest.mark.parametrize(
    "cell",
    [
        "{0}; {1}",
        "{0}\n{1}",
        "{0} | {1}",
        "1. {0} 2. {1}",
        "[1] {0}; [2] {1}",
        "1. {0}\n2. {1}",
        "['{0}', '{1}']",
    ],
)
def test_ways_to_list_written_references(tmp_path, cell):
    texts = ["Beta, Alpha; Delta G., Moss, (2001)", "Zeta E. Walls. J Stone. 1999;3:1-9."]
    [event] = read(tmp_path / "f", f'id,references\na,"{cell.format(*texts)}"')
    assert event == {"id": "a", "reference_texts": texts}


def test_web_of_science_text(tmp_path):
    text = (
        "FN Clarivate\nVR 1.0\nPT J\nAU Beta, A\n   Delta, G\nCA Moss Group\nTI One on\n   walls\n"
        "DE moss; north\n   walls\nID STONE\nCR Zeta E, 1999, J WALLS, V1, P2\n"
        "   Eta I, 2001, BOOK\n"
        "EA SEP 2019\nAR 104\nUT WOS:1\nER\n\nPT J\nTI Cut short\n"
    )
    assert read(tmp_path / "f", text) == [
        {
            "id": "WOS:1",
            "title": "One on walls",
            "authors": named("A Beta", "G Delta", "Moss Group"),
            "published": "2019-09",
            "pages": "104",
            "keywords": ["moss", "north walls", "STONE"],
            "reference_texts": ["Zeta E, 1999, J WALLS, V1, P2", "Eta I, 2001, BOOK"],
        },
        "f:19: the record does not end with an ER line",
    ]


def test_medline(tmp_path):
    text = (
        "\nPMID- 7\nDP  - 2019 Mar-Apr\nTI  - One\nAU  - van Beta AE\nFAU - Delta, Gamma Jr\n"
        "AU  - Delta G Jr\nCN  - Walls, Moss and Stone Group\nFIR - Zeta, Eta\n"
        "VI  - 3\nPG  - 12-9\n"
        "MH  - *Moss/growth\nMH  - Walls, Stone\nOT  - lichen\nAID - S01 [pii]\n"
        "AID - 10.1/a-very-\n      long [doi]\nTA  - J Walls\n"
    )
    assert read(tmp_path / "f", text) == [
        {
            "id": "10.1/a-very-long",
            "aliases": ["7", "pmid:7"],
            "title": "One",
            "authors": named("A.E. van Beta", "Gamma Delta Jr", "Walls, Moss and Stone Group"),
            "published": "2019",
            "venue": "J Walls",
            "volume": "3",
            "pages": "12-9",
            "keywords": ["Moss", "Walls, Stone", "lichen"],
        }
    ]


PUBMED = """<?xml version="1.0"?>
<!DOCTYPE PubmedArticleSet PUBLIC "-//NLM//DTD PubMedArticle//EN" "pubmed.dtd">
<PubmedArticleSet><PubmedArticle><MedlineCitation><PMID>7</PMID><Article>
<Journal><JournalIssue><Volume>3</Volume><PubDate><MedlineDate>2019 Spring</MedlineDate></PubDate>
</JournalIssue><Title>Walls</Title></Journal><ArticleTitle>CO<sub>2</sub> &amp; moss</ArticleTitle>
<Abstract><AbstractText Label="AIM">One.</AbstractText><AbstractText>Two.</AbstractText></Abstract>
<AuthorList><Author><LastName>Beta</LastName><ForeName>Alpha</ForeName></Author>
<Author ValidYN="N"><LastName>Wrong</LastName></Author>
<Author><CollectiveName>Moss Group</CollectiveName></Author></AuthorList></Article>
<MeshHeadingList><MeshHeading><DescriptorName>Moss</DescriptorName></MeshHeading></MeshHeadingList>
<CommentsCorrectionsList><CommentsCorrections><PMID>99</PMID></CommentsCorrections>
</CommentsCorrectionsList></MedlineCitation><PubmedData><ReferenceList><ReferenceList><Reference>
<Citation>J Walls. 2001</Citation><ArticleIdList><ArticleId IdType="pubmed">8</ArticleId>
<ArticleId IdType="doi">10.1/cited</ArticleId></ArticleIdList></Reference></ReferenceList>
</ReferenceList></PubmedData></PubmedArticle>
<PubmedBookArticle><BookDocument><PMID>8</PMID><Book><BookTitle>Stone</BookTitle>
<PubDate><Year>2001</Year><Month>05</Month></PubDate></Book><ArticleTitle>Granite</ArticleTitle>
</BookDocument></PubmedBookArticle></PubmedArticleSet>
"""


def test_pubmed_xml_and_its_updates(tmp_path):
    update = '<?xml version="1.0"?><PubmedArticleSet><DeleteCitation><PMID>8</PMID>'
    article, chapter, deletion = read(
        tmp_path / "f", f"{PUBMED}{update}</DeleteCitation></PubmedArticleSet>"
    )
    assert article == {
        "id": "7",
        "aliases": ["pmid:7"],
        "title": "CO2 & moss",
        "abstract": "AIM: One. Two.",
        "authors": named("Alpha Beta", "Moss Group"),
        "published": "2019",
        "venue": "Walls",
        "volume": "3",
        "keywords": ["Moss"],
        "reference_texts": ["J Walls. 2001 10.1/cited pmid:8"],
    }
    assert (chapter["title"], chapter["venue"], chapter["published"]) == (
        "Granite",
        "Stone",
        "2001-05",
    )
    assert contents(library_of([article, chapter]))[1] == {("7", "8")}
    assert list(contents(library_of([article, chapter, deletion]))[0]) == ["7"]


def test_cut_xml_gives_what_came_before_the_cut(tmp_path):
    (tmp_path / "f").write_text(PUBMED[:-80])
    ids = []
    with pytest.raises(P2VError, match="not valid XML after record 1"):
        ids.extend(entry.event.id for entry in Reading(tmp_path / "f"))
    assert ids == ["7"]


def test_csl_json(tmp_path):
    item = {
        "id": "ITEM-1",
        "type": "article-journal",
        "title": "<i>Moss</i>",
        "author": [
            {"family": "Beta", "given": "Alpha", "non-dropping-particle": "d'"},
            {"literal": "Moss Group"},
        ],
        "issued": {"date-parts": [["2019", 21]]},
        "container-title": "Walls",
        "DOI": "10.1/A",
        "keyword": "a, b",
    }
    bare = {"type": "book", "title": "Two", "issued": {"raw": "2018-03-24"}, "id": 2}
    unnamed = {key: value for key, value in item.items() if key != "id"}
    assert read(tmp_path / "f", json.dumps(unnamed))[0]["keywords"] == ["a", "b"]
    assert read(tmp_path / "f", json.dumps([item, bare], indent=1)) == [
        {
            "id": "10.1/a",
            "aliases": ["ITEM-1"],
            "title": "Moss",
            "authors": named("Alpha d'Beta", "Moss Group"),
            "published": "2019",
            "venue": "Walls",
            "keywords": ["a", "b"],
        },
        {"id": "2", "title": "Two", "published": "2018-03-24"},
    ]


@pytest.mark.parametrize(
    "table",
    [
        "Reference Type\tAuthors, Primary\tTitle Primary\tPeriodical Full\tPeriodical Abbrev\t"
        "Pub Year\tVolume\tStart Page\tOther Pages\tKeywords\tDOI\n"
        "Journal Article\tBeta,Alpha\tOne\t \tWalls\t2019\t3\t12\t19\ta;b\t10.1/a",
        "Title,Authors,Published Year,Journal,Volume,Pages,DOI,Ref,Tags,Keywords\n"
        'One,"Beta, Alpha",2019,Walls,3,12-19,10.1/a,7,Included,"a, b"',
        "Title,Author/s,Year,Source Title,Volume,Start Page,End Page,Keywords,MeSH Terms,DOI\n"
        "One,Alpha Beta,2019,Walls,3.0,12.0,19.0,a,b,10.1/a",
    ],
    ids=["RefWorks", "Covidence", "Lens"],
)
def test_tables_of_other_programs(tmp_path, table):
    assert read(tmp_path / "f", table) == [
        {
            "id": "10.1/a",
            "title": "One",
            "authors": named("Alpha Beta"),
            "published": "2019",
            "venue": "Walls",
            "volume": "3",
            "pages": "12-19",
            "keywords": ["a", "b"],
        }
    ]


@pytest.mark.parametrize("row", ["One,Paid,W1,2-s2.0-1,,", "One,Paid,Paid,Paid,W1,2-s2.0-1"])
def test_a_scopus_row_with_other_funding_texts_than_its_header(tmp_path, row):
    table = f"Title,Funding Text 1,Funding Text 2,References,EID,\n\n{row}"
    assert read(tmp_path / "f", table) == [{"id": "2-s2.0-1", "title": "One", "references": ["W1"]}]


def test_a_scopus_row_whose_surplus_is_unclear_is_set_aside(tmp_path):
    table = "Title,Funding Text 1,References,Source,EID\nOne,Paid,Paid,W1,Scopus,seen,2-s2.0-1"
    assert "more cells than the header" in read(tmp_path / "f", table)[0]


def test_a_workbook_with_a_note_typed_cells_and_several_sheets(tmp_path, caplog):
    book = openpyxl.Workbook()
    day = datetime.datetime(2019, 9, 6)
    sheets = {
        "Notes": [["Exported by hand"]],
        "Papers": [["About"], [], ["ID", "Title", "Date"], [1.0, "One", day], [], [2, 1984, day]],
        "Links": [["Citing", "Cited"], [1, 2]],
    }
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book["Papers"]["C6"].number_format = "mmm-yy"
    book.save(tmp_path / "f.xlsx")
    events = read(tmp_path / "f.xlsx")
    assert events == [
        {"id": "1", "title": "One", "published": "2019-09-06"},
        {"id": "2", "title": "1984", "published": "2019-09"},
        {"citing": "1", "cited": "2"},
    ]
    assert "Skipped the sheet Notes" in caplog.text
    assert read(tmp_path / "f.xlsx.gz", gzip.compress((tmp_path / "f.xlsx").read_bytes())) == events


@pytest.mark.parametrize("index", [json.dumps, lambda words: list(words.items()), dict])
def test_openalexs_snapshot_as_parquet_or_in_memory(tmp_path, index):
    works = [
        work(1, keywords=[{"display_name": "Moss"}]),
        work(2, abstract_inverted_index={"a": [0]}),
    ]
    indexes = [index(one.pop("abstract_inverted_index")) for one in works]
    pairs = pyarrow.map_(pyarrow.string(), pyarrow.list_(pyarrow.int32()))
    column = pyarrow.array(indexes, pairs if isinstance(indexes[0], list) else None)
    table = pyarrow.Table.from_pylist(works).append_column("abstract_inverted_index", column)
    pyarrow.parquet.write_table(table, tmp_path / "f")
    expected = [event_of_work(1) | {"keywords": ["Moss"]}, event_of_work(2) | {"abstract": "a"}]
    for source in (tmp_path / "f", table, table.to_pandas()):
        assert read(source) == expected


def test_openalexs_deletions_are_read_after_its_works(tmp_path):
    (tmp_path / "updated_date=2020").mkdir()
    (tmp_path / "updated_date=2020/part").write_text(json.dumps(work(1)))
    (tmp_path / "deleted_ids.csv").write_text("work_id\nhttps://openalex.org/W1\n7\n")
    assert read(tmp_path) == [
        event_of_work(1),
        {"id": "W1", "deleted": True},
        {"id": "W7", "deleted": True},
    ]
    assert read(tmp_path / "works.csv", "work_id\nW1") == [{"id": "W1"}]
    assert read(tmp_path / "f", "Work ID;Deleted date\nW1;2020") == [{"id": "W1", "deleted": True}]


def test_openalexs_deleted_author_names_nobody(tmp_path):
    nobody = {"id": "https://openalex.org/A5317838346", "display_name": "Deleted Author"}
    people = [{"author": nobody, "raw_author_name": "Alpha Beta"}, {"author": nobody}]
    [event] = read(tmp_path / "f", json.dumps(work(1, authorships=people)))
    assert event["authors"] == named("Alpha Beta")


def test_a_pandas_table_with_an_index_gaps_and_mixed_columns():
    frame = pandas.DataFrame(
        {
            "Name": ["One", 1984],
            "date": pandas.to_datetime(["2019-09-06", None]),
            "references": [("2", 3), float("nan")],
            "colour": ["red", "blue"],
        },
        index=pandas.Index([1, 2], name="id"),
    )
    assert read(frame, columns={"title": "Name", "metadata": ""}) == [
        {"id": "1", "title": "One", "published": "2019-09-06", "references": ["2", "3"]},
        {"id": "2", "title": "1984"},
    ]
    assert [draft.title for draft in read_drafts(frame, columns={"title": "Name"})] == [
        "One",
        "1984",
    ]
    list(reading := Reading([frame], columns={"metadata": "colour"}))
    assert reading.unread == {"the table": ["Name"]}
