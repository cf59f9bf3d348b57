import csv
import json
from collections import Counter

import numpy as np
import pytest
from scipy.optimize import linprog
from typer.testing import CliRunner

from p2v_stream import P2V, P2VError
from p2v_stream.answers.reviewers import assignment, matching
from p2v_stream.cli import app
from tests.helpers import ids, write_jsonl
from tests.web.serving import api_of

MOSS, STARS = "moss lichen spores on damp walls", "stellar winds of giant stars"


def paper(id, title, year, *authors):
    return {"id": id, "title": title, "published": year, "authors": list(authors)}


PAPERS = [
    paper("sub", MOSS, "2020", "A. Alder"),
    paper("own", MOSS, "2019", "Ann Alder"),
    paper("recent", MOSS, "2018", "Alder, Ann", "T. Birch"),
    paper("birch", MOSS, "2019", "Tom Birch"),
    paper("old", MOSS, "2005", "Ann Alder", "Olga Cedar"),
    paper("undated", MOSS, None, "Ann Alder", "Una Dogwood"),
    *(paper(f"elm{n}", f"{MOSS} {n}", "2019", "Eve Elm" if n else "E. Elm") for n in range(4)),
    *(paper(f"fir{n}", f"{STARS} {n}", "2019", "Finn Fir") for n in range(4)),
    paper("one", STARS, "2019", {"name": "Wei Gum", "id": "A1"}),
    paper("two", STARS, "2019", {"name": "Wei Gum", "id": "A2"}),
]
POOL = [
    {"id": "alder", "papers": ["own"]},
    {"id": "birch", "papers": ["birch"]},
    {"id": "~Olga_Cedar1", "papers": ["old"]},
    {"id": "elm", "papers": ["elm0", "elm1", "elm2"]},
    {"id": "fir", "papers": ["fir0", "fir1"]},
]


@pytest.fixture(scope="module")
def state(tmp_path_factory):
    P2V(path := tmp_path_factory.mktemp("reviewers") / "state", threads=1).train(PAPERS)
    return path


@pytest.fixture(scope="module")
def library(state):
    return P2V(state)


def command(state, *words):
    done = CliRunner().invoke(app, ["reviewers", *map(str, words), "--state", str(state), "--json"])
    assert done.exit_code == 0, done.exception
    return [json.loads(line) for line in done.stdout.splitlines()]


def names(ranking):
    return [one["name"] for one in ranking]


def test_authors_and_recent_coauthors_are_left_out_in_every_spelling(library):
    [found] = library.reviewers("sub")
    assert set(names(found[:2])) == {"Eve Elm", "Olga Cedar"}
    assert sorted(names(found[2:])) == ["Finn Fir", "Wei Gum", "Wei Gum"]
    [kept] = library.reviewers("sub", keep_conflicts=True)
    assert {"Ann Alder", "Tom Birch", "Una Dogwood"} <= set(names(kept))
    assert "Olga Cedar" not in names(library.reviewers("sub", coauthor_years=20)[0])
    [lenient] = library.reviewers("sub", coauthor_years=0)
    assert "Tom Birch" in names(lenient) and "Ann Alder" not in names(lenient)


def test_a_pools_members_are_known_by_their_papers_and_these_are_the_reasons(library):
    [found] = library.reviewers("sub", pool=POOL)
    assert sorted(ids(found)) == ["elm", "fir", "~Olga_Cedar1"] and ids(found)[-1] == "fir"
    elm = next(one for one in found if one["id"] == "elm")
    assert (elm["name"], sorted(elm["nearest"])) == ("Eve Elm", ["elm0", "elm1", "elm2"])
    assert f"wrote “{MOSS} 1”" in elm["why"]
    [by_name] = library.reviewers("sub", pool=["Tom Birch", "Eve Elm"])
    assert [(one["id"], one["papers"]) for one in by_name] == [("Eve Elm", 4)]
    assert ids(library.reviewers("sub", pool=POOL, until=2010)[0]) == ["~Olga_Cedar1"]


def test_drafts_conflict_by_their_authors_and_an_id_spares_a_namesake(library, caplog):
    drafts = [
        {"title": STARS, "authors": [{"name": "W. Gum", "id": "A1"}]},
        {"title": STARS, "authors": [{"name": "W. Gum", "id": "of another scheme"}]},
        {"id": "cake", "title": "Sponge cake"},
    ]
    first, second, cake = library.reviewers(drafts=drafts, k=2)
    assert (first.submission, set(ids(first))) == ("draft-1", {"A2", "finn fir"})
    assert ids(second)[0] == "finn fir" and "Wei Gum" not in names(second)
    assert cake == [] and "knows nothing of 'cake'" in caplog.text


@pytest.mark.parametrize(
    "text",
    [
        "sub,elm\n",
        "\ufeffSubmission;Reviewer\r\nsub;elm\r\n;\r\n",
        "sub\telm\t-1\nsub\tfir\t0\n",
        'sub, "Elm, Eve"\n',
    ],
)
def test_listed_conflicts_hold_even_where_others_are_kept(library, tmp_path, text):
    (path := tmp_path / "conflicts.csv").write_bytes(text.encode())
    [found] = library.reviewers("sub", pool=POOL, conflicts=path, keep_conflicts=True)
    assert set(ids(POOL)) - set(ids(found)) == {"elm"}


def test_what_cannot_be_used_is_named(library, caplog):
    pool = [*POOL, {"id": "new", "papers": ["lost"]}]
    library.reviewers("sub", pool=pool, conflicts=[("sub", "elk"), ("sud", "elm")])
    assert all(f"'{name}'" in caplog.text for name in ("new", "lost", "elk", "sud"))
    assert "Eve Elm" not in names(library.reviewers("sub", conflicts=[("sub", "E. Elm")])[0])


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ({"papers": []}, "Give a submission"),
        ({"pool": []}, "holds nobody"),
        ({"pool": POOL + POOL[:1]}, "'alder' twice"),
        ({"pool": [{"papers": ["own"]}]}, "Reviewer 1 cannot be read: id"),
        ({"load": 2}, "goes with an assignment"),
        ({"papers": ["sub", "sub"], "assign": 1}, "these repeat: 'sub'"),
        ({"papers": ["sub", "own"], "pool": POOL, "assign": 3, "load": 1}, "need 6 .* add up to 5"),
        ({"pool": POOL, "assign": 4}, "fewer than 4 reviewers .* 'sub'"),
        (
            {"papers": ["sub", "own", "one"], "pool": POOL[:2] + POOL[3:4], "assign": 1, "load": 1},
            "'sub', 'own' need 2 reviews, .* can give 1 .* These are 'elm'",
        ),
    ],
)
def test_what_cannot_be_done_names_why(library, asked, message):
    with pytest.raises(P2VError, match=message):
        library.reviewers(**{"papers": "sub"} | asked)


def test_too_many_pairs_are_refused(library, monkeypatch):
    monkeypatch.setattr(matching, "MOST_PAIRS", 4)
    with pytest.raises(P2VError, match="more than 4 pairs"):
        library.reviewers("sub", pool=POOL)


@pytest.mark.parametrize("seed", range(12))
def test_an_assignment_is_the_best_of_all_or_there_is_none(seed, monkeypatch):
    monkeypatch.setattr(assignment, "SPARE_PAIRS", 0)
    random, n = np.random.default_rng(seed), 20
    scores = (random.random((n, n)) * random.random(n)).astype(np.float32).round(1 + seed % 3)
    allowed, loads = random.random((n, n)) < (0.9, 0.25)[seed % 2], random.integers(2, 4, n)
    whole = linprog(
        -scores.ravel(),
        *(np.tile(np.eye(n), n), loads, np.kron(np.eye(n), np.ones(n)), np.full(n, 2)),
        bounds=[(0, int(one)) for one in allowed.ravel()],
    )
    asked = np.where(allowed, scores, -np.inf), 2, loads, *[[*map(str, range(n))]] * 2
    if not whole.success:
        with pytest.raises(P2VError, match="No assignment is possible"):
            assignment.assign(*asked)
        return
    chosen = assignment.assign(*asked)
    assert (chosen.sum(axis=1) == 2).all() and (chosen.sum(axis=0) <= loads).all()
    assert allowed[chosen].all() and scores[chosen].sum() == pytest.approx(-whole.fun, abs=1e-3)


def test_the_command_assigns_within_loads_and_writes_what_openreview_reads(state, tmp_path):
    pool = [*POOL[:3], POOL[3] | {"load": 0}, POOL[4] | {"id": '=fir, "F"'}]
    (asked := tmp_path / "ids.txt").write_bytes(b"\xef\xbb\xbfsub\r\n\r\none\r\n")
    flags = "--ids-from", asked, "--pool", write_jsonl(tmp_path / "pool.jsonl", pool)
    assigned = command(state, *flags, "--assign", 2, "--affinities", tmp_path / "scores.csv")
    assert [(a["submission"], len(a["results"])) for a in assigned] == [("sub", 2), ("one", 2)]
    assert Counter(r["id"] for a in assigned for r in a["results"]) == dict.fromkeys(
        {*ids(pool)} - {"elm"}, 1
    )
    with (tmp_path / "scores.csv").open(newline="") as file:
        written = {(paper, who): float(score) for paper, who, score in csv.reader(file)}
    ranked = {
        (answer["submission"], one["id"].replace("=", "'=")): one["score"]
        for answer in command(state, *flags)
        for one in answer["results"]
    }
    assert written == pytest.approx(ranked, abs=1e-4) and min(written.values()) > 0
    assert ("sub", "alder") not in written and ("one", "alder") in written


def test_http_gives_what_python_does(state, library):
    body = {"ids": ["sub"], "drafts": [{"title": STARS}], "pool": POOL}
    expected = library.reviewers("sub", drafts=body["drafts"], pool=POOL, assign=2)
    with api_of(state) as api:
        answer = api.ask("reviewers", body | {"assign": 2})
        table = api.post("/api/v1/reviewers/affinities", json=body).text
        refusal = api.post("/api/v1/reviewers", json=body | {"assign": 4})
    assert [ids(one["results"]) for one in answer["rankings"]] == [*map(ids, expected)]
    assert "'draft-2'" in answer["warnings"][0]
    assert len(table.splitlines()) == 3 + 5 and table.startswith("sub,~Olga_Cedar1,0.")
    assert "fewer than 4" in refusal.json()["detail"]
