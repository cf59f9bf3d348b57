"""State folders that are damaged, or hold what they should not."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from p2v_stream import P2V, P2VError
from p2v_stream.errors import NotFinite
from p2v_stream.settings import Settings
from p2v_stream.state.checkpoint import Position, read_manifest
from p2v_stream.state.folder import StateFolder
from p2v_stream.state.journal import Batch
from tests.helpers import PAPERS, ask, contents, deltas, library_of, p2v


@pytest.fixture(scope="module")
def two_runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("two-runs")
    for papers in (PAPERS[:30], PAPERS[30:50]):
        P2V(folder, effort=0.05).train(papers)
    return folder


@pytest.fixture
def folder(two_runs, tmp_path):
    return StateFolder(shutil.copytree(two_runs, tmp_path / "state"))


def newest(folder):
    return [*folder.numbered("checkpoint").values()][-1]


def held(folder):
    return contents(folder.load(Settings()).engine.library)


def files_of(path):
    return {file: file.read_bytes() for file in path.rglob("*") if file.is_file()}


def test_damage_to_a_file_falls_back_and_loses_nothing(folder, caplog):
    blocks = (folder.blocks / one.name for one in read_manifest(newest(folder)).contents.blocks())
    for number, file in enumerate([newest(folder) / "manifest.json", *blocks][::4]):
        whole = file.read_bytes()
        for damaged in (whole[:-1], bytes([whole[0] ^ 1]) + whole[1:], None)[
            number % 3 :: 3 if number else 1
        ]:
            file.write_bytes(damaged) if damaged is not None else file.unlink()
            caplog.clear()
            assert held(folder) == contents(library_of(PAPERS[:50]))
            assert f"{file.name} is damaged" in caplog.text
        file.write_bytes(whole)


def test_a_changed_manifest_is_found_and_the_next_save_keeps_the_sound_checkpoint(folder, caplog):
    manifest, sound = newest(folder) / "manifest.json", min(folder.numbered("checkpoint"))
    manifest.write_text(manifest.read_text().replace('"next_offset":0', '"next_offset":9'))
    P2V(folder.path).train(PAPERS[50])
    assert "its checksum is wrong" in caplog.text
    assert sound in folder.numbered("checkpoint") and not manifest.exists()
    assert held(folder) == contents(library_of(PAPERS[:51]))


@pytest.mark.parametrize(
    ("name", "spoil"),
    [
        ("links.references.items", lambda array: array + 10**6),
        ("links.citers.items", lambda array: -array - 1),
        ("tokens.items", lambda array: np.abs(array) + 10**6),
        ("tokens.spans", lambda array: array + 10**6),
        ("ids.slots", lambda array: array | 1),
        ("model.word-noise.slots", lambda array: array + 10**6),
        ("model.term-index.postings.items", lambda array: array + 10**6),
        ("model.word-outputs", lambda array: array * np.nan),
    ],
)
def test_what_native_code_is_handed_is_checked_even_under_a_right_checksum(
    folder, caplog, name, spoil
):
    manifest = read_manifest(newest(folder))
    [block] = (array := manifest.contents.arrays[name]).blocks
    spoil(np.fromfile(folder.blocks / block.name, array.dtype)).tofile(folder.blocks / block.name)
    block.seal(folder.blocks)
    manifest.write(newest(folder))
    assert held(folder) == contents(library_of(PAPERS[:50]))
    assert "is damaged" in caplog.text and "checksum" not in caplog.text


def test_a_journal_is_read_up_to_its_damage_and_never_across_a_gap(folder, caplog):
    state = folder.load(Settings())
    for first in (0, 3):
        state.journal += 1
        journal = folder.open_journal(state)
        for offset in range(first, first + 3):
            after = Position(topic_id="t", next_offset=offset + 1)
            journal.append(
                Batch(deltas=deltas([PAPERS[50 + offset]]), start=offset, position=after)
            )
    path = folder.numbered("journal")[state.journal - 1]
    path.write_bytes(path.read_bytes().replace(b'"synthetic-51"', b'"synthetic-99"', 1))
    loaded = folder.load(Settings())
    assert (loaded.engine.library.ids.n_papers, loaded.position.next_offset) == (51, 1)
    assert "wrong checksum" in caplog.text and "does not follow on" in caplog.text


@pytest.mark.parametrize("harm", ["cut short", "never renamed"])
def test_a_run_that_is_lost_is_named_and_nothing_is_saved_over_it(folder, caplog, harm):
    [journal] = folder.numbered("journal").values()
    if harm == "cut short":
        journal.write_bytes(journal.read_bytes()[:-10])
    else:
        journal.rename(journal.with_suffix(".partial"))
    (newest(folder) / "manifest.json").write_text("[]")
    before = files_of(folder.path)
    with pytest.raises(P2VError, match=r"lost 20 of the events.*30 papers, and had 50.*--accept"):
        P2V(folder.path).train(PAPERS[50])
    assert files_of(folder.path) == before
    assert P2V(folder.path).stats()["papers"] == 30 and "lost 20" in caplog.text
    P2V(folder.path).train(PAPERS[30:], accept_loss=True)
    P2V(folder.path).train([])
    assert held(folder) == contents(library_of(PAPERS))


def test_a_run_that_stops_before_its_checkpoint_appears_is_in_its_journal(folder, monkeypatch):
    rename = Path.rename

    def stop(path, to):
        if to.name.startswith("checkpoint"):
            raise KeyboardInterrupt
        return rename(path, to)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Path, "rename", stop)
        P2V(folder.path).train(PAPERS[50:60])
    assert held(folder) == contents(library_of(PAPERS[:60]))


def test_a_value_that_is_not_finite_never_reaches_a_checkpoint(folder):
    state, before = folder.load(Settings()), files_of(folder.path)
    state.engine.words.u.vectors[3, 3] = np.inf
    with pytest.raises(NotFinite), folder.lock():
        folder.save(state)
    assert files_of(folder.path) == before


def test_a_folder_from_a_newer_version_is_refused_untouched(folder):
    (newest(folder) / "manifest.json").write_text(json.dumps({"format": 99}))
    before = files_of(folder.path)
    with pytest.raises(P2VError, match=r"format 99.*Upgrade"):
        P2V(folder.path).train(PAPERS[50])
    assert files_of(folder.path) == before


def test_a_deleted_papers_text_is_gone_when_its_run_ends(folder):
    library, secret = P2V(folder.path), "zeppelin"
    paper = {"id": "a", "title": f"{secret} " * 4, "authors": [f"A. {secret}"], "venue": secret}
    said = {"citing": "a", "cited": PAPERS[0]["id"], "context": f"The {secret}."}
    library.train([paper, said, {"citing": PAPERS[0]["id"], "cited": "a"}])
    assert library.search(secret)[0]["id"] == "a"
    library.train({"id": "a", "deleted": True})
    assert not [file for file, content in files_of(folder.path).items() if b"eppeli" in content]


def test_what_train_set_aside_is_listed_and_can_be_read_again(folder, tmp_path, monkeypatch):
    (file := tmp_path / "papers.jsonl").write_bytes(
        b'{"id": 1}\n{"id": "\xe9"}\n{"id": "too-long"}\n'
    )
    with monkeypatch.context() as patch:
        patch.setattr("p2v_stream.events.schema.MAX_ID_LENGTH", 3)
        P2V(folder.path).train(file)
    bad, long = ask("rejected", "--state", folder.path)
    assert bad["place"] == f"{file}:2" and "longer than 3" in long["reason"]
    assert ask("rejected", "--resend", "--state", folder.path) == [long]
    assert P2V(folder.path).paper("too-long")
    assert p2v("rejected", "--state", folder.path).stdout.count("\n") == 1
