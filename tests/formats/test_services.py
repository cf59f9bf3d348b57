import json

import pytest

from p2v_stream.formats.queries.drafts import read_queries
from p2v_stream.formats.reading import Reading
from tests.formats.samples import CROSSREF, authorships, event_of_work, named, read, work
from tests.helpers import contents, library_of, write_jsonl


def test_an_openalex_page_with_few_fields_is_still_openalex(tmp_path):
    page = {"meta": {}, "results": [{"id": "https://openalex.org/W1", "doi": "doi:10.1/A"}]}
    assert read(tmp_path / "f", json.dumps(page)) == [{"id": "W1", "aliases": ["10.1/a"]}]


def test_an_openalex_author_is_not_taken_for_a_paper(tmp_path):
    person = {"id": "https://openalex.org/A1", "display_name": "Author 1"}
    assert read(tmp_path / "f", json.dumps(person)) == [
        "f:1: https://openalex.org/A1 is not the id of an OpenAlex work"
    ]


@pytest.mark.parametrize("flag", [{"is_authors_truncated": True}, {"authors_count": 150}, {}])
def test_a_list_that_was_cut_short_never_replaces_a_full_one(tmp_path, flag):
    everyone = authorships(150)
    works = [
        work(1, authorships=everyone),
        work(1, authorships=everyone[:100], title="New", **flag),
    ]
    papers, _ = contents(library_of(read(write_jsonl(tmp_path / "f", works))))
    assert (papers["W1"]["title"], len(papers["W1"]["authors"])) == ("New", 150)


def test_a_full_list_of_a_hundred_is_kept(tmp_path):
    [event] = read(tmp_path / "f", json.dumps(work(1, authorships=authorships(100))))
    assert len(event["authors"]) == 100


@pytest.mark.parametrize(
    "reply",
    [
        CROSSREF,
        {"status": "ok", "message-type": "work", "message": CROSSREF},
        {"status": "ok", "message-type": "work-list", "message": {"items": [CROSSREF]}},
        {"items": [CROSSREF]},
    ],
)
@pytest.mark.parametrize("indent", [None, 2])
def test_crossref(tmp_path, reply, indent):
    assert read(tmp_path / "f", json.dumps(reply, indent=indent)) == [
        {
            "id": "10.1/work1",
            "title": "CO2 & strings: a review",
            "abstract": "One. Two.",
            "authors": named("Author 2", "Group 3"),
            "published": "2019-09",
            "venue": "Journal 2",
            "references": ["10.1/cited"],
            "reference_texts": ["A book"],
        }
    ]


def test_a_work_from_openalex_and_crossref_is_one_paper_in_either_order(tmp_path):
    same = CROSSREF | {"title": ["Strings in Space 1"], "author": [{"name": "Author 1"}]}
    one, other = (
        contents(library_of(read(write_jsonl(tmp_path / "f", records))))
        for records in ([work(1), same], [same, work(1)])
    )
    assert one == other
    papers, links = one
    assert list(papers) == ["W1"] and papers["W1"]["title"] == "Strings in Space 1: a review"
    assert links == {("W1", "W900"), ("W1", "10.1/cited")}


def test_a_semantic_scholar_paper_brings_its_neighbours_but_is_one_query(tmp_path):
    record = {
        "paperId": "aa",
        "externalIds": {"DOI": "10.1/A", "ArXiv": "1706.03762", "CorpusId": 5},
        "title": "Main",
        "year": 2017,
        "authors": [{"authorId": "7", "name": "Author 7"}],
        "references": [{"paperId": "bb", "title": "Older"}, {"paperId": None, "title": "A note"}],
        "citations": [{"paperId": "cc"}],
    }
    assert read(tmp_path / "f", json.dumps([None, record])) == [
        {
            "id": "aa",
            "title": "Main",
            "authors": [{"name": "Author 7", "id": "7"}],
            "published": "2017",
            "references": ["bb"],
            "reference_texts": ["A note"],
            "aliases": ["10.1/a", "1706.03762", "CorpusId:5"],
        },
        {"id": "bb", "title": "Older"},
        {"citing": "cc", "cited": "aa"},
    ]
    assert [query.id for query in read_queries([tmp_path / "f"])] == ["aa"]


def test_a_semantic_scholar_references_page_gives_papers_and_no_links(tmp_path):
    data = [{"citedPaper": {"paperId": id, "title": "Cited"}} for id in ("aa", None)]
    page = json.dumps({"offset": 0, "data": data})
    assert read(tmp_path / "f", page) == [{"id": "aa", "title": "Cited"}]


def test_semantic_scholar_data_sets(tmp_path):
    records = [
        {"corpusid": 1, "title": "One", "publicationdate": "2019-09-06"},
        {"citingcorpusid": 1, "citedcorpusid": 2, "contexts": ["As shown."]},
        {"citingcorpusid": 1, "citedcorpusid": None},
    ]
    assert read(write_jsonl(tmp_path / "f", records)) == [
        {"id": "CorpusId:1", "title": "One", "published": "2019-09-06"},
        {"citing": "CorpusId:1", "cited": "CorpusId:2", "context": "As shown."},
    ]


def test_arxiv_is_dated_by_its_first_version(tmp_path):
    record = {
        "id": "0704.0010",
        "authors": "A. B\\'eta Jr (Place 1)",
        "title": "Two\n  lines",
        "doi": "10.1/A 10.1/erratum",
        "versions": [{"created": f"{day} Apr 2007 19:18:42 GMT"} for day in ("Mon, 2", "Tue, 3")],
        "authors_parsed": [["Béta", "A.", "Jr", "Place 1"]],
    }
    assert read(tmp_path / "f", json.dumps(record)) == [
        {
            "id": "0704.0010",
            "title": "Two lines",
            "authors": named("A. Béta Jr"),
            "published": "2007-04-02",
            "aliases": ["10.1/a"],
        }
    ]


def test_aminer_json_goes_on_after_a_broken_record(tmp_path):
    record = {
        "id": 1,
        "year": 2000,
        "n_citation": 1,
        "authors": [{"name": "Author 3", "id": 3}],
        "indexed_abstract": {"InvertedIndex": {"b": [1], "a": [0]}},
        "venue": {"raw": "Meeting 1"},
        "references": [2],
    }
    second = {"id": 2, "year": 0, "n_citation": 0, "doc_type": "", "doi": "10.1/B"}
    lines = ["[", json.dumps(record), ',{"id": oops}', f",{json.dumps(second)}", "]"]
    first, broken, last = read(tmp_path / "f", "\n".join(lines))
    assert first == {
        "id": "1",
        "abstract": "a b",
        "authors": [{"name": "Author 3", "id": "3"}],
        "published": "2000",
        "venue": "Meeting 1",
        "references": ["2"],
    }
    assert broken.startswith("f:3: not valid JSON") and last == {"id": "2", "aliases": ["10.1/b"]}


def test_aminer_text(tmp_path):
    text = "2\n#*One\n#@Author 1,Author 2\n#t2006\n#cconf 1\n#index0\n#%5\n#%\n#!Two\nlines\n \n"
    assert read(tmp_path / "f", text + "#*No id\n\n#*Last\n#@\n#t\n#c\n#index5") == [
        {
            "id": "0",
            "title": "One",
            "abstract": "Two lines",
            "authors": named("Author 1", "Author 2"),
            "published": "2006",
            "venue": "conf 1",
            "references": ["5"],
        },
        "f:12: a paper has one #index line, not 0",
        {"id": "5", "title": "Last"},
    ]


def test_dicts_from_python_can_be_in_a_services_format():
    [entry] = Reading([work(1)], "openalex")
    assert entry.event.model_dump(exclude_defaults=True) == event_of_work(1)
