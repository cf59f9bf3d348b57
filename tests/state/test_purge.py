"""Deleted means gone: no byte of the folder or of a new backup holds a deleted paper's words."""

import json
import shutil
from contextlib import nullcontext
from pathlib import Path

import pytest

from p2v_stream import P2V, Interests, P2VError
from p2v_stream.indexes import postings
from p2v_stream.state.backup import copy_library
from p2v_stream.state.folder import StateFolder
from p2v_stream.state.rejected import RejectedFile
from tests.helpers import PAPERS, JournalWriter, p2v, tiny_blocks

DOI = "10.1/secret"
SECRET = {
    "id": DOI,
    "aliases": ["W77", "77"],
    "title": "Zeppelins of the café: zeppelin after zeppelin",
    "abstract": f"A zeppelinoid zeppelinoid zeppelinoid. {PAPERS[0]['abstract']}",
    "authors": [{"name": "Ann Zeppelina", "id": "A5"}, "Bo Zeppelinus"],
    "venue": "Zeppelinia",
    "keywords": ["zeppelinry"],
    "published": PAPERS[99]["published"],
    "metadata": {"zeppelin-kind": "zeppelinesque"},
    "references": [PAPERS[0]["id"]],
    "reference_texts": ["C. Zeppelinov, On zeppelinology, J. Phys. 12 (1999) 34"],
}
SAID = {"citing": DOI, "cited": PAPERS[1]["id"], "context": "As zeppelinists have shown"}
GONE = {"id": DOI, "deleted": True}
VERSIONS = [
    json.dumps(SECRET)[:-20],
    '{"id": "https://doi.org/10.1/SECRET", "abstract": "zeppelin 1", }',
    '{"abstract": "zeppelin 2", "id": "W77", "deleted": "perhaps"',
    '{"id": 77, "abstract": "zeppelin 3',
    '{"citing": "doi:10.1/secret", "context": "zeppelin 4"}',
    json.dumps({"title": SECRET["title"]}),
    json.dumps({"id": None, "abstract": SECRET["abstract"]}),
    "doi:10.1/secret, zeppelin 5",
]
OTHERS = [
    '{"id": "synthetic-1", "references": ["10.1/secret"], "title": "Cut',
    '{"id": "never-seen", "authors": [{"id": "W77"}], "title": "Cut',
    '{"title": "No id, from 77"}',
    "not json",
]


def train_lines(state, lines):
    (file := state.with_name("input.jsonl")).write_text("\n".join(lines) + "\n")
    P2V(state, threads=1, effort=0.01).train(file)


def with_secret(folder):
    files = (file for file in folder.rglob("*") if file.is_file())
    return {file.name for file in files if b"eppelin" in file.read_bytes().lower()}


def listed(state):
    return [record.original.decode().strip() for record in RejectedFile(state)]


@pytest.fixture(params=[nullcontext, tiny_blocks], ids=["small", "large"])
def state(request, tmp_path, monkeypatch):
    """The paper has been set aside, trained, corrected, alerted on and indexed."""
    monkeypatch.setattr(postings, "MOST_ROWS_IN_MEMORY", 0)
    state = tmp_path / "state"
    with request.param():
        train_lines(state, [*map(json.dumps, PAPERS[:100]), *VERSIONS, *OTHERS])
        Interests(state).add("all", [PAPERS[0]["id"]], per_week=1000)
        library = P2V(state, threads=1)
        library.train([SECRET | {"venue": "Zeppelin Letters"}, SAID])
        library.train(SECRET)
        assert DOI in [alert["id"] for alert in Interests(state).alerts()]
        assert library.search("zeppelin")[0]["id"] == DOI and library.authors("Zeppelinus")
        library.recommend({"context": "zeppelinists"})
        assert any(state.glob("cache/postings-*")) and listed(state) == VERSIONS + OTHERS
        yield state


@pytest.mark.parametrize("route", ["train", "batch", "two checkpoints", "purge"])
def test_no_byte_holds_a_deleted_papers_words(state, tmp_path, route):
    if route in ("train", "batch"):
        P2V(state, threads=1).train(GONE, batch=route == "batch")
    else:
        for name in ("journal", "rejected"):  # as a killed run leaves them
            (state / f"{name}.partial").write_text(json.dumps(SECRET))
        with StateFolder(state).lock():
            (writer := JournalWriter(state)).write(GONE)
            for _ in range(2 * (route == "two checkpoints")):
                writer.save()
            writer.close()
    if route == "purge":
        assert with_secret(state)
        assert "holds no deleted text" in p2v("purge", "--state", state).stderr
    copy_library(StateFolder(state), StateFolder(tmp_path / "backup"))
    assert with_secret(state) == with_secret(tmp_path / "backup") == set()
    assert listed(state) == listed(tmp_path / "backup") == OTHERS


def test_a_paper_that_was_only_ever_set_aside_is_deleted_too(tmp_path):
    train_lines(state := tmp_path / "state", [json.dumps(PAPERS[0]), VERSIONS[0], json.dumps(GONE)])
    assert not with_secret(state)


def test_a_later_version_stays_on_the_list_until_a_purge(tmp_path):
    train_lines(state := tmp_path / "state", [json.dumps(SECRET), json.dumps(GONE)])
    train_lines(state, [json.dumps(PAPERS[0]), VERSIONS[0]])
    assert listed(state) == VERSIONS[:1]
    p2v("purge", "--state", state)
    assert not with_secret(state)


def test_sending_a_deletion_again_does_not_bring_back_what_it_removed(tmp_path):
    train_lines(state := tmp_path / "state", [json.dumps(SECRET), VERSIONS[0], OTHERS[0]])
    with (state / "rejected.jsonl").open("a") as file:
        print(json.dumps({"place": "", "reason": "", "line": json.dumps(GONE)}), file=file)
    p2v("rejected", "--resend", "--state", state)
    assert not with_secret(state) and listed(state) == OTHERS[:1]


@pytest.mark.parametrize("version", [1, 2])
def test_an_older_folders_list_loses_its_cut_lines_and_deleted_papers_once(tmp_path, version):
    state = shutil.copytree(
        Path(__file__).parents[1] / f"promises/format-{version}", tmp_path / "s"
    )
    whole, path = (state / "rejected.jsonl").read_text(), state / "rejected.jsonl"
    buried = json.dumps({"place": "", "reason": "", "line": '{"id": "buried", "title": "zeppelin'})
    path.write_text(f"{whole[:9]}\n{buried}\n{whole[:20]}{whole}{whole[:-5]}")
    assert listed(state)[1:] == ['{"title": "no id"}']
    train_lines(state, [json.dumps(PAPERS[0]), "not json"])
    assert listed(state) == ['{"title": "no id"}', "not json"]
    assert len([*map(json.loads, path.read_text().splitlines())]) == 2

    path.write_text(whole + whole[:9])
    with pytest.raises(P2VError, match=r"rejected\.jsonl is damaged: line 2"):
        listed(state)
