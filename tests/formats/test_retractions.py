"""What each source says of a work's status."""

import json

import pytest

from p2v_stream import P2V
from tests.formats.samples import read
from tests.formats.test_more_exports import FOLDER
from tests.helpers import contents, ids, library_of, p2v

STATUS = ("retracted", "retracts", "other_versions")


def crossref(**fields):
    work = {"DOI": "10.1/a", "type": "journal-article", "title": ["Moss"]}
    return json.dumps(work | {name.replace("_", "-"): value for name, value in fields.items()})


def pubmed(kind, relation):
    return (
        "<PubmedArticleSet><PubmedArticle><MedlineCitation><PMID>1</PMID><Article><ArticleTitle>Moss"
        f"</ArticleTitle><PublicationTypeList><PublicationType>{kind}</PublicationType>"
        "</PublicationTypeList></Article><CommentsCorrectionsList><CommentsCorrections "
        f'RefType="{relation}"><PMID>2</PMID></CommentsCorrections></CommentsCorrectionsList>'
        "</MedlineCitation></PubmedArticle></PubmedArticleSet>"
    )


def test_exported_vectors_mark_a_retracted_paper(tmp_path):
    paper = {"id": "a", "title": "Moss", "retracted": True}
    P2V(tmp_path / "state", threads=1, effort=0.01).train([paper])
    p2v("export", "--state", tmp_path / "state", "--out", tmp_path / "v.tsv")
    assert "[RETRACTED] Moss" in (tmp_path / "v.metadata.tsv").read_text()


BY_B, RETRACTED = [{"DOI": "10.1/B", "type": "retraction"}], {"retracted": True}


@pytest.mark.parametrize(
    ("text", "status"),
    [
        (crossref(updated_by=BY_B), RETRACTED),
        (crossref(updated_by=[{"DOI": "10.1/b", "type": "correction"}]), {}),
        (crossref(updated_by=[*BY_B, {"type": "reinstatement"}]), {"retracted": False}),
        (crossref(update_to=BY_B), {"type": "erratum", "retracts": ["10.1/b"]}),
        (crossref(update_to=[{"DOI": "10.1/b", "type": "correction"}]), {"type": "erratum"}),
        (crossref(update_to=[{"DOI": "10.1/b", "type": "new_version"}]), {}),
        (crossref(update_to=[{"DOI": "10.1/A", "type": "retraction"}]), RETRACTED),
        (crossref(update_to=BY_B, title=["RETRACTED: Moss"]), RETRACTED),
        (crossref(title=["Retracted papers and their citations"]), {}),
        (pubmed("Retracted Publication", "CommentIn"), RETRACTED),
        (pubmed("Journal Article", "RetractionIn"), RETRACTED),
        (pubmed("Retraction Notice", "RetractionOf"), {"type": "erratum", "retracts": ["pmid:2"]}),
        (pubmed("Preprint", "UpdateIn"), {"type": "preprint", "other_versions": ["pmid:2"]}),
        (pubmed("Review", "UpdateIn"), {}),
        ("PMID- 1\nTI  - Moss\nPT  - Journal Article\nPT  - Retracted Publication\n", RETRACTED),
        ("PMID- 1\nTI  - Moss\nRIN - J Walls. 2020;3:1. PMID: 2\n", RETRACTED),
        ("PMID- 1\nTI  - Moss\nROF - J Walls. 2020. PMID:\n      2\n", {"retracts": ["pmid:2"]}),
        ("PT J\nTI Moss\nDT Article; Retracted Publication\nUT WOS:1\nER\n", RETRACTED),
        ("Title,Document Type,EID\nMoss,Retracted,2-s2.0-1\n", RETRACTED),
        ("id,title,retracted\n1,Moss,yes\n", RETRACTED),
        ("id,title,retracted\n1,Moss,FALSE\n", {"retracted": False}),
        ("id,title,retracted\n1,Moss,\n", {}),
        ("TY  - JOUR\nTI  - RETRACTED ARTICLE: Moss\nER  - \n", RETRACTED),
    ],
)
def test_a_sources_status_is_read(tmp_path, text, status):
    [event] = read(tmp_path / "f", text, whole=True)
    keys = STATUS + ("type",) * (event.get("type") in ("erratum", "preprint"))
    assert {key: event[key] for key in keys if key in event} == status


def test_openalex_retracts_and_takes_that_back(tmp_path):
    library = P2V(tmp_path / "state", threads=1)
    library.train([FOLDER / "retracted-openalex.jsonl", FOLDER / "preprint-twin-crossref.jsonl"])
    assert library.paper("W1")["retracted"] and library.search("extract")[0]["retracted"]
    draft = {"title": "Moss extract and asthma: front matter", "references": ["10.5555/pub.1"]}
    assert {*ids(library.recommend(draft, 20))} - {"W6", "10.5555/pub.3"} == {"W2", "10.5555/pub.2"}
    for suffix in ("bib", "ris", "csv", "json"):
        library.write(written := tmp_path / f"out.{suffix}", ["W1", "W2"])
        assert [bool(event.get("retracted")) for event in read(written)] == [True, False]
    lines = (FOLDER / "retracted-openalex.jsonl").read_text().replace("true", "false", 1)
    (tmp_path / "later.jsonl").write_text(lines)
    library.train(tmp_path / "later.jsonl")
    assert "W1" in ids(library.recommend(draft, 20))


def test_a_source_that_lags_does_not_undo_anothers_retraction():
    lagging = {"id": "W1", "aliases": ["10.1/a"], "title": "Moss", "retracted": False}
    for marked in ({"id": "10.1/a", **RETRACTED}, {"id": "n", "retracts": ["10.1/a"]}):
        for records in ([marked, lagging, lagging], [lagging, marked, lagging]):
            assert contents(library_of(records))[0]["W1"]["retracted"]
        undone = library_of([lagging, marked, {"id": "W1", "retracted": False}, lagging])
        assert not contents(undone)[0]["W1"]["retracted"]
