import pytest

from tests.helpers import contents, deltas, library_of

WALLS = {"id": "w", "title": "Moss on old stone walls", "authors": ["A. Beta"], "published": 2019}
TEXT = "Beta A. Moss on old stone walls. J. Walls 2019."
SAID = [{"citing": "a", "cited": cited, "context": f"As {cited} shows"} for cited in "bc"]


def complete(references=(), texts=None, id="a"):
    flag = {"references_complete": True}
    return {"id": id, "references": references, "reference_texts": texts} | flag


def cited_by_a(*events):
    library = library_of([WALLS])
    for event in events:
        library.apply(deltas([event]))
    library.check()
    assert contents(library) == contents(library_of([WALLS, *events]))  # in one batch
    return {cited for citing, cited in contents(library)[1] if citing == "a"}


def test_they_replace_those_known_with_their_sentences():
    library = library_of([{"id": "a", "references": ["b", "c"]}, {"id": "b", "references": ["a"]}])
    library.apply(deltas(SAID))
    changes = library.apply(deltas([complete(["c", "d"])]))
    assert contents(library)[1] == {("a", "c"), ("a", "d"), ("b", "a")}
    assert library.counts()["sentences"] == 1 and library.outcomes["updated"] == 1
    assert changes.corrected.tolist() == [library.ids.find("a")]
    assert not len(library.apply(deltas([complete(["c", "d"])])).rows)
    assert library.outcomes["unchanged"] == 1


def test_a_link_to_a_deleted_paper_does_not_return_with_it():
    gone = {"id": "w", "deleted": True}
    assert cited_by_a({"id": "a", "references": ["w"]}, gone, complete(), WALLS) == set()


def test_written_references_are_replaced_too():
    written, stated = {"id": "a", "reference_texts": [TEXT]}, {"id": "a", "references": ["w"]}
    assert cited_by_a(written) == cited_by_a(written, complete(["w"])) == {"w"}
    assert cited_by_a(written, complete(["b"])) == {"b"}
    assert cited_by_a(stated, complete(texts=[TEXT])) == {"w"}
    retitled = WALLS | {"title": "Quite another subject"}  # so only a stated link would stay
    assert cited_by_a(stated, complete(texts=[TEXT]), retitled) == set()


def test_a_merged_papers_record_only_adds():
    survivor = {"id": "a", "references": ["b"], "aliases": ["old"]}
    assert cited_by_a(survivor, complete(["c"], id="old")) == {"b", "c"}


@pytest.mark.parametrize("value", [False, None, "true", 1])
def test_only_true_counts(value):
    later = complete(["c"]) | {"references_complete": value}
    assert cited_by_a({"id": "a", "references": ["b"]}, later) == {"b", "c"}
