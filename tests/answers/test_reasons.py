"""Reasons are in words, and true."""

import re

import pytest

from p2v_stream import P2V
from tests.helpers import PAPERS

BY_ID = {paper["id"]: paper for paper in PAPERS}
SEED = PAPERS[200]


@pytest.fixture(scope="module")
def library(trained):
    return P2V(trained)


def count_in(reasons, pattern):
    found = [re.fullmatch(pattern, reason) for reason in reasons]
    return next((int(match[1]) for match in found if match), 0)


@pytest.mark.parametrize("by", ["blend", "cosine", "links", "text"])
def test_every_reason_is_true_and_none_is_a_bare_number(library, by):
    citers = [{*paper["references"]} for paper in PAPERS if SEED["id"] in paper["references"]]
    seed = f"{SEED['authors'][0].split()[-1]} et al. {SEED['published'][:4]}"
    for result in library.similar(SEED["id"], 40, by=by):
        paper, why = BY_ID[result["id"]], result["why"]
        assert why and not re.search(r"cosine|\d\.\d", " ".join(why))
        assert (f"cites {seed}" in why) == (SEED["id"] in paper["references"])
        assert (f"is cited by {seed}" in why) == (paper["id"] in SEED["references"])
        together = sum(paper["id"] in references for references in citers)
        assert count_in(why, rf"is cited together with {seed} in (\d+) papers?") == together
        shared = {*paper["references"]} & {*SEED["references"]}
        assert count_in(why, r"shares (\d+) references?") == len(shared)
        assert any("is also by" in r for r in why) == bool({*paper["authors"]} & {*SEED["authors"]})
        for word in re.findall("“(.*?)”", " ".join(why)):
            assert all(word in f"{p['title']} {p['abstract']}".lower() for p in (paper, SEED))


def test_a_reason_has_words_that_tell_and_no_paper_seems_to_cite_itself(tmp_path):
    byline = {"authors": ["Nora Alder", "Tom Birch"], "published": "1999"}
    papers = [
        {"id": "a", "title": "Various mosses, II", **byline},
        {"id": "b", "title": "Mosses, and various walls II", "references": ["a"], **byline},
    ]
    (library := P2V(tmp_path, threads=1, effort=0.1)).train(papers)
    why = library.similar("a")[0]["why"]
    assert (why[0], why[-1]) == ("cites this paper", "shares the word “mosses”")
    assert library.similar("b")[0]["why"][0] == "is cited by this paper"


def test_with_several_papers_a_reason_counts_them_also_past_the_links_that_rank(
    library, monkeypatch
):
    monkeypatch.setattr("p2v_stream.indexes.neighbour_sums.MOST_LINKS", 50)
    seeds = {paper["id"] for paper in PAPERS[100:300]}
    citers = [{*paper["references"]} for paper in PAPERS if seeds & {*paper["references"]}]
    for result in library.similar(sorted(seeds), 20):
        id, why = result["id"], result["why"]
        cites = len(seeds & {*BY_ID[id]["references"]})
        assert count_in(why, r"cites (\d+) of the chosen papers") == cites
        cited = sum(id in BY_ID[seed]["references"] for seed in seeds)
        assert count_in(why, r"is cited by (\d+) of the chosen papers") == cited
        together = sum(id in references for references in citers)
        assert count_in(why, r"is cited together with a chosen paper in (\d+) papers?") == together


def test_shared_words_are_the_rare_ones_as_the_paper_writes_them(tmp_path):
    library = P2V(tmp_path, threads=1)
    common = "general study theory"
    library.train(
        [
            {"id": "{a}", "title": f"{common}: a glueball in QCD at Hagedorn heat"},
            {"id": "b", "title": f"Glueballs, QCD and heating: {common}", "references": ["{a}"]},
            *({"id": number, "title": common} for number in range(6)),
        ]
    )
    words = "shares the words “glueballs”, “QCD” and “heating”"
    assert library.similar("{a}", 1)[0]["why"] == ["cites {a}", words]
    [_, to_cite] = sorted(library.recommend("a glueball", 2), key=lambda one: one["id"] == "b")
    assert "shares the word “glueballs”" in to_cite["why"]


def test_a_word_in_passing_is_no_reason_beside_one_of_the_title(tmp_path):
    library = P2V(tmp_path, threads=1, effort=0.1)
    library.train(
        [
            {"id": "a", "title": "Frogs", "abstract": "In ponds. Pressworks Ltd"},
            {"id": "b", "title": "Tree frogs", "abstract": "In forests. Pressworks Ltd"},
        ]
    )
    assert library.similar("a", 1)[0]["why"] == ["shares the word “frogs”"]


def test_a_phrase_is_named_whole_and_a_fragment_or_a_word_that_titles_avoid_is_not(tmp_path):
    library = P2V(tmp_path, threads=1, effort=0.1)
    recently = "Seen recently, and recently."
    library.train(
        [
            {"id": "a", "title": "Anti-branes, large charge, Wilson loops", "abstract": recently},
            {
                "id": "b",
                "title": "Anti-Gravity, Large Mass and Wilson Loops",
                "abstract": f"{recently} On Wilson lines.",
            },
            *({"id": n, "title": f"Frogs of lake{n}", "abstract": "Ponds."} for n in range(9)),
        ]
    )
    assert library.similar("a", 1, by="text")[0]["why"] == ["shares the words “Wilson loops”"]
