"""Retracted papers, notices and second versions are found, and not suggested."""

import shutil
from itertools import permutations

import pytest
from typer.testing import CliRunner

from p2v_stream import P2V, Interests
from p2v_stream.cli import app
from p2v_stream.library.suggestions import is_withheld
from tests.helpers import PAPERS, JournalWriter, contents, deltas, ids, library_of

STARS = [paper for paper in PAPERS if paper["venue"] == "Synthetic astronomy"]
SEED = STARS[-1]
TEXT = {key: SEED[key] for key in ("abstract", "authors", "published", "references")}
WITHHELD = {
    "retracted": {"retracted": True},
    "noticed": {},
    "erratum": {"type": "erratum"},
    "front": {"type": "front-matter"},
    "titled": {"title": f"Correction to: {SEED['title']}"},
    "notice": {"type": "erratum", "retracts": ["noticed"]},
}
VERSIONS = {
    "2301.00001": {"title": "Quasar, nebula and comet"},
    "article": {"title": "QUASAR, NEBULA AND COMET."},
    "renamed": {"type": "preprint", "other_versions": ["article"]},
}
LATE = [
    TEXT | {"id": id, "title": f"{SEED['title']} {n}"} | fields
    for n, (id, fields) in enumerate((WITHHELD | VERSIONS).items())
]


@pytest.fixture(scope="module")
def state(trained, tmp_path_factory):
    state = shutil.copytree(trained, tmp_path_factory.mktemp("status") / "state")
    Interests(state).add("seed", [SEED["id"]])
    P2V(state, threads=1, effort=0.01).train(LATE)
    return state


def rankings(library, seed):
    yield from (library.similar(seed, 100, by=by) for by in ("blend", "cosine", "links", "text"))
    yield library.similar(seed, 100, since=1900)


def test_no_ranking_holds_a_withheld_paper_or_a_work_twice(state):
    library = P2V(state)
    drafts = {"title": SEED["title"], "abstract": SEED["abstract"]}, SEED["title"]
    for found in (*rankings(library, SEED["id"]), *(library.recommend(d, 100) for d in drafts)):
        assert {*ids(found)} & {*WITHHELD, *VERSIONS} == {"article"}
        assert len(found) == len({*ids(found)})
    assert len(library.similar(SEED["id"], 200, by="cosine")) == 200
    assert len({*ids(library.rising(600))} & {*WITHHELD, *VERSIONS}) <= 1
    [alerted] = ids(Interests(state).alerts("seed"))
    assert alerted in VERSIONS


def test_versions_are_not_suggested_for_each_other(state):
    library = P2V(state)
    for one, other in [("article", "renamed"), ("article", "2301.00001")]:
        for ours, theirs in permutations([one, other]):
            assert all(theirs not in ids(found) for found in rankings(library, ours))
            draft = {"title": SEED["title"], "references": [ours]}
            assert theirs not in ids(library.recommend(draft, 100))


def test_a_retracted_paper_is_found_and_marked(state):
    library = P2V(state)
    found = library.search(SEED["title"], 100)
    assert {one["id"] for one in found if one.get("retracted")} == {"retracted", "noticed"}
    assert library.paper("noticed")["retracted"] and library.influence("noticed")[0]["retracted"]
    assert library.similar("retracted")
    shown = CliRunner().invoke(app, ["search", SEED["title"], "-k", "100", "--state", str(state)])
    assert shown.stdout.count("[RETRACTED]") == 2


def test_a_reader_follows_a_later_retraction_and_its_end(state, tmp_path):
    state = shutil.copytree(state, tmp_path / "state")
    writer, library = JournalWriter(state), P2V(state)
    [nearest] = ids(library.similar(STARS[0]["id"], 1, by="cosine"))
    for is_retracted in (True, False):
        writer.write(*({"id": id, "retracted": is_retracted} for id in (nearest, *VERSIONS)))
        assert (nearest in ids(library.similar(STARS[0]["id"], by="cosine"))) != is_retracted
        assert bool(Interests(state).alerts("seed")) != is_retracted
    writer.close()


def test_a_notice_may_come_before_its_paper_and_adds_none():
    notice = {"id": "n", "retracts": ["10.1/A", "10.1/never"]}
    paper = {"id": "W1", "aliases": ["10.1/a"], "title": "Moss"}
    for records in permutations([notice, paper]):
        library = library_of(records)
        assert contents(library)[0] == {"n": {}, "W1": {"title": "Moss", "retracted": True}}
        library.apply(deltas([{"id": "W1", "retracted": False}, paper]))
        assert not contents(library)[0]["W1"]["retracted"]


@pytest.mark.parametrize(
    ("title", "expected"),
    [
        ("Erratum", True),
        ("Corrigendum to “Moss on walls” [Wall Ecol 7]", True),
        ("Publisher Correction: Moss on walls", True),
        ("Retraction Note to: Moss on walls", True),
        ("Issue Information", True),
        ("Table of Contents", True),
        ("Correction of atmospheric effects", False),
        ("Retraction of the eyelid", False),
        ("Errata in medical journals: a survey", False),
        ("Cover crops", False),
    ],
)
def test_notices_and_front_matter_are_told_by_their_titles(title, expected):
    assert is_withheld({"title": title}) == expected
