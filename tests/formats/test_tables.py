import datetime
import gzip
import sys

import pyarrow
import pyarrow.parquet
import pytest

from p2v_stream import P2VError
from p2v_stream.formats.queries.drafts import read_queries
from tests.formats.samples import named, read
from tests.helpers import library_of

CLEAN = (
    "id,title,date,authors,references\n1,One,2019-09-06,Author 1; Author 2,2; 3\n2,Two,2018-03-24,,"
)
EVENTS = [
    {
        "id": "1",
        "title": "One",
        "authors": named("Author 1", "Author 2"),
        "published": "2019-09-06",
        "references": ["2", "3"],
    },
    {"id": "2", "title": "Two", "published": "2018-03-24"},
]


def cell(tmp_path, column, text, field):
    [event] = read(tmp_path / "f", f'id,{column}\nx,"{text}"')
    return event.get(field)


@pytest.mark.parametrize(
    "table",
    [
        CLEAN,
        CLEAN.replace(",", "\t"),
        CLEAN + "\nTotal,,,,5",
        "\ufeffsep=;\r\n" + CLEAN.replace(";", "|").replace(",", ";").replace("\n", "\r\n"),
        "Title\nExported 2020, by hand\n\n" + CLEAN.replace("\n", "\n,,,,\n\n"),
        CLEAN.replace("id,title,date", " ID ,TITLE,Publication_Date"),
        CLEAN.replace("\n1,", "\n1.0,").replace("2; 3", '"[2.0, 3.0]"'),
        CLEAN.replace("2019-09-06", "06/09/2019").replace("2018-03-24", "24/03/2018"),
        CLEAN.replace("2019-09-06", "9/6/19").replace("2018-03-24", "3/24/18 0:00"),
        CLEAN.replace("\n2,", "\nid,title,date,authors,references\n2,").replace(",,", ",N/A,NaN"),
    ],
)
def test_a_table_as_a_spreadsheet_saves_it_reads_as_a_clean_one(tmp_path, table):
    assert read(tmp_path / "f", table) == EVENTS


@pytest.mark.parametrize(
    ("date", "spellings"),
    [
        ("2019-09-06", "06.09.2019|6 Sep 2019|September 6, 2019|6-Sep-19|43714|20190906|2019/9/6"),
        ("2019-09-06", "2019-09-06T10:00:00Z|2019年9月6日|Friday, 6th September 2019"),
        ("2019-09", "Sep-19|September 2019|09/2019|2019-09-00|2019 Sep"),
        ("2019", "2019.0|2,019|Spring 2019|2019-00-00|[2019]|2019?|2019-2020"),
        ("1965-09-06", "6-Sep-65|06.09.65"),
        (None, "n.d.|in press|0|0000-00-00"),
    ],
)
def test_dates_keep_their_precision(tmp_path, date, spellings):
    for spelling in spellings.split("|"):
        assert cell(tmp_path, "date", spelling, "published") == date, spelling


def test_an_ambiguous_date_is_named_and_can_be_settled(tmp_path):
    table = "id,When\n1,2019\n2,01/02/2024\n"
    with pytest.raises(P2VError, match=r"f:3: 01/02/2024 is ambiguous.*day-first=When"):
        read(tmp_path / "f", table, columns={"date": "when"})
    for order, date in [("day-first", "2024-02-01"), ("month-first", "2024-01-02")]:
        assert read(tmp_path / "f", columns={order: "When"})[1]["published"] == date


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("Beta, Alpha", "Alpha Beta"),
        ("van der Beta, Alpha Gamma", "Alpha Gamma van der Beta"),
        ("Beta, Alpha; Delta, Gamma, Jr.", "Alpha Beta|Gamma Delta Jr."),
        ("Beta, A. and Delta, G.", "A. Beta|G. Delta"),
        ("Beta A., Delta G.H.", "A. Beta|G.H. Delta"),
        ("Alpha Beta, Gamma Delta, and Eta Zeta", "Alpha Beta|Gamma Delta|Eta Zeta"),
        ("van Beta A, de Delta GH Jr, Zeta EA.", "A. van Beta|G.H. de Delta Jr|E.A. Zeta"),
        ("Beta, A., Jr., Delta, G., III", "A. Beta Jr.|G. Delta III"),
        ("Alpha LI, Gamma Delta III", "Alpha LI|Gamma Delta III"),
        ("Beta Delta, Alpha C.", "Alpha C. Beta Delta"),
        ("Beta A, Delta GH, Zeta E 3rd; Moss Group.", "A. Beta|G.H. Delta|E. Zeta 3rd|Moss Group"),
        ("Beta A, Delta GH, Moss Study Group", "A. Beta|G.H. Delta|Moss Study Group"),
        ("Food and Drug Administration", "Food and Drug Administration"),
        ("University of Walls, Moss; Beta, A.", "University of Walls, Moss|A. Beta"),
        ("Alpha Beta and the Moss Consortium", "Alpha Beta|the Moss Consortium"),
        ("Alpha Beta and Wall Ecology Group", "Alpha Beta|Wall Ecology Group"),
        ("Public Health and Safety Agency", "Public Health and Safety Agency"),
        ("van Beta,Alpha,C.;Delta,Gamma", "Alpha C. van Beta|Gamma Delta"),
        ("Beta A., Delta Jr. G.", "A. Beta|G. Delta Jr."),
        ("Beta, A.//Delta, G.", "A. Beta|G. Delta"),
        ("Beta, A.C.Delta, G.", "A.C. Beta|G. Delta"),
        ("Center, Alpha; Council G.", "Alpha Center|G. Council"),
        ("Beta, Alpha (Moss University; Wall Inc); Delta, G. (Ed.)", "Alpha Beta|G. Delta"),
        ("Alpha Beta1,2*, Gamma Delta3", "Alpha Beta|Gamma Delta"),
        ("Alpha Beta, MD, PhD, Gamma Delta, MPH", "Alpha Beta|Gamma Delta"),
        ("van den Beta,null;Delta,Gamma H. J.", "van den Beta|Gamma H. J. Delta"),
        ("Beta, Alpha; Delta, Gamma and Zeta, Eta", "Alpha Beta|Gamma Delta|Eta Zeta"),
        ("Beta, Alpha, Gamma Delta, and Eta Zeta", "Alpha Beta|Gamma Delta|Eta Zeta"),
        ("Beta, A C, Delta, G H", "A C Beta|G H Delta"),
        ("B&eacute;ta, A.; <b>Delta G.</b>", "A. Béta|G. Delta"),
        ("A. Beta, G. Delta", "A. Beta|G. Delta"),
        ("Alpha Beta · Gamma Delta", "Alpha Beta|Gamma Delta"),
        ("['Beta, Alpha', 'Gamma Delta']", "Alpha Beta|Gamma Delta"),
    ],
)
def test_authors(tmp_path, text, names):
    assert cell(tmp_path, "authors", text, "authors") == named(*names.split("|"))


@pytest.mark.parametrize(
    ("text", "ids"),
    [
        ("W1,W2", ["W1", "W2"]),
        ("a, b", ["a", "b"]),
        ("W1 W2", ["W1", "W2"]),
        ("10.1/a 10.1/b", ["10.1/a", "10.1/b"]),
        ("https://doi.org/10.1/a,https://doi.org/10.1/b", ["10.1/a", "10.1/b"]),
        ("https://doi.org/10.1/a|W2", ["10.1/a", "W2"]),
        ("paper one; paper two", ["paper one", "paper two"]),
        ("['W1' 'W2']", ["W1", "W2"]),
        ("[1706.03760, 1706.03762]", ["1706.03760", "1706.03762"]),
        ("10.1/(sici)1:3.0.co;2-b; 10.1/a", ["10.1/(sici)1:3.0.co;2-b", "10.1/a"]),
        ("7.0", ["7"]),
        ("W1, W2; W3", ["W1", "W2", "W3"]),
        ("1,001; 7,0", ["1001", "7"]),
        ("Beta A, Moss, 10.1/a Delta G, Walls, 10.1/b", ["10.1/b"]),
        ("Beta, 2019; Delta, 2020", None),
        ("Beta A (2019) A study of strings", None),
    ],
)
def test_references(tmp_path, text, ids):
    assert cell(tmp_path, "references", text, "references") == ids


@pytest.mark.parametrize(
    "table",
    [
        "Authors,Author full names,Title,Year,Source title,Cited by,DOI,References,Source,EID\n"
        'Beta A.,"Beta, Alpha (5719234)",One,2019,Journal 1,4,10.1/A,'
        '"Delta G., A book, (2001); Zeta E., Two, (2002), DOI: 10.1/b",Scopus,2-s2.0-1',
        "PT\tAU\tAF\tTI\tSO\tDE\tID\tCR\tPD\tPY\tDI\tUT\n"
        "J\tBeta, A\tBeta, Alpha\tOne\tJournal 1\t\tSTRINGS; BRANES\t"
        "Zeta E, 2002, J TWO, V1, DOI 10.1/b; Delta G, 2001, BOOK\tSEP-OCT\t2019\t10.1/A\tWOS:1",
        "Authors,Author Full Names,Article Title,Source Title,Cited References,Publication Date,"
        'Publication Year,DOI\n"Beta, A","Beta, Alpha",One,Journal 1,"Z, DOI 10.1/b",,2019,10.1/A',
        "Key,Item Type,Publication Year,Author,Title,Publication Title,DOI,Url,Date,Refs\n"
        'K1,journalArticle,2019,"Beta, Alpha",One,Journal 1,,https://doi.org/10.1/A,2019,10.1/b',
    ],
    ids=["Scopus", "Web of Science tabs", "Web of Science sheet", "Zotero"],
)
def test_exports_of_databases(tmp_path, table):
    accessions = [number for number in ("2-s2.0-1", "WOS:1") if number in table]
    [event] = read(tmp_path / "f", table)
    assert event.pop("keywords", None) == (["STRINGS", "BRANES"] if "BRANES" in table else None)
    assert library_of([event]).record(0)["references"] == ["10.1/b"]
    assert [{k: v for k, v in event.items() if not k.startswith("reference")}] == [
        ({"aliases": accessions} if accessions else {})
        | {
            "id": "10.1/a",
            "title": "One",
            "authors": named("Alpha Beta"),
            "published": "2019",
            "venue": "Journal 1",
        }
    ]


def test_a_list_with_a_gap_is_marked(tmp_path):
    assert cell(tmp_path, "authors", "Beta, A., Delta, G., … Zeta, E.", "authors_truncated")


def test_a_bad_row_spoils_only_itself(tmp_path):
    rows = ['1,"Open,', '2,"Two\nlines",13/01/2019', "3,a,b,c", "1.23457E+11,Big,", "5,a,1/13/2019"]
    content = "\n".join(["id,title,date", *rows, "6,Café,", "7,Last,"]).encode("latin-1")
    assert read(tmp_path / "f", content) == [
        "f:2: a quote is not closed at the end of its cell",
        {"id": "2", "title": "Two lines", "published": "2019-01-13"},
        "f:5: it has more cells than the header; is a ',' outside quotes?",
        "f:6: the id 1.23457E+11 was rounded as a number; keep its column as text",
        {"id": "5", "title": "a"},
        "f:8: not UTF-8 text; save the file again as UTF-8",
        {"id": "7", "title": "Last"},
    ]


ONE = {"id": "1", "title": "One"}


@pytest.mark.parametrize(
    ("table", "event"),
    [
        ("id,title,Source,Cited\n1,One,Scopus,4", ONE),
        ("id,title,Cites\n1,One,4", ONE),
        ("PMID,DOI\n7,10.1/a", {"id": "10.1/a", "aliases": ["7", "pmid:7"]}),
        ("id,PMID\n1,7", {"id": "1", "aliases": ["pmid:7"]}),
        ("title,doi,PM\nOne,10.1/a,7", ONE | {"id": "10.1/a"}),
        ("doi,title\n10.1%2Fa,One", {"id": "10.1/a", "title": "One"}),
        ("id,title\n1,#N/A", {"id": "1"}),
        ("id,title\n1,None", {"id": "1", "title": "None"}),
        ("arxiv,references\n704.001,1706.0376", {"id": "0704.0010", "references": ["1706.03760"]}),
        ("arxiv,deleted\n0704.0010,WAHR", {"id": "0704.0010", "deleted": True}),
        ("from,to,deleted\n1,2,1.0", {"citing": "1", "cited": "2", "deleted": True}),
        ("from,to,deleted\n1,2,maybe", "f:2: 'maybe' is neither true nor false"),
    ],
)
def test_columns_that_could_be_misread(tmp_path, table, event):
    assert read(tmp_path / "f", table) == [event]


def test_an_arxiv_id_that_became_a_number_is_not_taken_for_another(tmp_path):
    [reason] = read(tmp_path / "f", "id,title\n1706.0376,One")
    assert "lost zeros" in reason
    assert read(tmp_path / "f", columns={"arxiv": "id"}) == [{"id": "1706.03760", "title": "One"}]


def test_links_with_one_unknown_end_are_not_read_as_empty_papers(tmp_path):
    with pytest.raises(P2VError, match="--column citing=COLUMN"):
        read(tmp_path / "f", "paper_id,cited_id\n1,2")
    assert read(tmp_path / "f", columns={"citing": "paper_id"}) == [{"citing": "1", "cited": "2"}]


def test_a_tsv_may_hold_bare_quotes_and_empty_cells(tmp_path):
    table = 'id\tabstract\ttitle\n1\t\t"Quoted" words\n2\t\tTwo'
    assert read(tmp_path / "f", table) == [
        {"id": "1", "title": '"Quoted" words'},
        {"id": "2", "title": "Two"},
    ]


def test_columns_named_for_papers_do_not_bind_a_table_of_links(tmp_path):
    links = read(tmp_path / "f", "from,to\n1,2", columns={"title": "Name"})
    assert links == [{"citing": "1", "cited": "2"}]


def test_a_column_that_is_not_there_is_named(tmp_path):
    with pytest.raises(P2VError, match="no column 'Nam'"):
        read(tmp_path / "f", "id,Name\n1,One", columns={"title": "Nam"})
    with pytest.raises(P2VError, match="cannot be read as 'titel'"):
        read(tmp_path / "f", columns={"titel": "Name"})


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("f", "Target;Source;Weight\n2;1;1\n3;1;1"),
        ("f", "# FromNodeId\tToNodeId\n1\t2\n1\t3\n"),
        ("f", "# a graph\n% of links\n1 2 0.5\n\n1  3 {}\n"),
        ("f", "cited citing\n2 1\n3 1"),
        ("f.csv", "1,2\n1, 3"),
        ("f.csv", "id1,id2\n1 ,2\n1,3"),
        ("f", '"1" "2"\n"1" "3" {"weight": 1, "seen": 2}'),
        ("f.cites", "2\t1\n3\t1"),
    ],
)
def test_links(tmp_path, name, content):
    assert read(tmp_path / name, content) == [{"citing": "1", "cited": c} for c in "23"]


def test_sentences_can_be_asked_from_a_table(tmp_path):
    (tmp_path / "f").write_text("Sentence\nStrings meet.\n")
    assert list(read_queries([tmp_path / "f"])) == ["Strings meet."]


def test_parquet_with_typed_columns(tmp_path):
    columns = {
        "ID": [1.0, 2.0],
        "Title": ["One", "Two"],
        "Date": [datetime.datetime(2019, 9, 6), datetime.datetime(2018, 3, 24)],
        "Authors": [named("Author 1", "Author 2"), None],
        "References": [[2, 3], []],
    }
    pyarrow.parquet.write_table(pyarrow.table(columns), tmp_path / "f")
    assert read(tmp_path / "f") == EVENTS
    assert read(tmp_path / "packed", gzip.compress((tmp_path / "f").read_bytes())) == EVENTS


def test_parquet_with_values_that_python_cannot_hold(tmp_path):
    columns = {
        "id": ["1", "2", "3"],
        "date": pyarrow.array([1, 0, 0], pyarrow.timestamp("ns", "UTC")),
        "year": pyarrow.array([0, 2**30, 0], pyarrow.date32()),
        "authors": [None, None, [{"surname": "Beta"}]],
    }
    pyarrow.parquet.write_table(pyarrow.table(columns), tmp_path / "f")
    first, second, third = read(tmp_path / "f")
    assert first["published"] == second["published"] == "1970-01-01"
    assert third.keys() == {"id", "published"}


def test_parquet_without_its_extra_says_what_to_install(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow.parquet", None)
    with pytest.raises(P2VError, match="-m pip install 'pyarrow>="):
        read(tmp_path / "f", b"PAR1")
