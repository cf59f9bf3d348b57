"""From earlier formats to the present one, through kills and a full disk."""

import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

from p2v_stream import P2V, P2VError
from p2v_stream.settings import Settings
from p2v_stream.state.checkpoint import FORMAT, read_manifest
from p2v_stream.state.folder import StateFolder
from tests.format_1 import downgrade
from tests.helpers import PAPERS, contents, library_of, p2v, tiny_blocks, write_jsonl
from tests.sabotage import DIE, sabotaged
from tests.state.test_damage import files_of
from tests.state.test_full_disk import with_room_for
from tests.state.test_state import EDITS

RELEASED = Path(__file__).parents[1] / "promises/format-1"
MISREAD = Path(__file__).parents[1] / "formats/misread"


@pytest.fixture
def folder(tmp_path):
    return StateFolder(shutil.copytree(RELEASED, tmp_path / "state"))


def whole(folder):
    state = folder.read(Settings())
    # The journal's papers are placed anew at each opening, and turn those that they cite.
    library, trained = state.model.library, state.model.papers.u.vectors[:10].tolist()
    return contents(library), library.offsets, state.position, state.model.space, trained


def formats(folder):
    return [read_manifest(path).format for path in folder.numbered("checkpoint").values()]


def test_a_reader_leaves_it_as_it_is_and_a_writer_keeps_it_until_the_second_save(folder):
    files, before = files_of(folder.path), whole(folder)
    assert P2V(folder.path).similar("synthetic-1") and files_of(folder.path) == files
    for expected in ([1, FORMAT], [FORMAT, FORMAT]):
        with folder.lock():
            folder.save(folder.load(Settings()))
        assert formats(folder) == expected and whole(folder) == before


@pytest.mark.parametrize(
    "step",
    [
        ("p2v_stream.state.format_1", "_authors", 1),
        ("p2v_stream.storage.blocks:Block", "make_saved", 9),
        ("p2v_stream.state.folder:StateFolder", "_prune", 1),
    ],
    ids=["while it reads", "while it writes", "before it prunes"],
)
def test_a_kill_loses_nothing(folder, step):
    before = whole(folder)
    assert (
        subprocess.run([*sabotaged(*step, DIE), "purge", "--state", folder.path]).returncode == -9
    )
    assert whole(folder) == before
    with folder.lock():
        folder.save(folder.load(Settings()))
    assert formats(folder)[-1] == FORMAT and whole(folder) == before
    manifests = map(read_manifest, folder.numbered("checkpoint").values())
    saved = {file.name for manifest in manifests for file in manifest.contents.blocks()}
    assert {path.name for path in folder.blocks.iterdir()} == saved


def test_a_full_disk_changes_nothing(folder, tmp_path):
    with folder.lock():
        before, file = files_of(folder.path), write_jsonl(tmp_path / "more", [{"id": "later"}])
    assert " MB of free space" in with_room_for(5000, "train", file, "--state", folder.path)
    assert files_of(folder.path) == before


def test_a_large_library_goes_on_as_if_it_had_never_been_migrated(tmp_path):
    buried = [{"id": "gone", "aliases": ["also gone"]}, {"id": "gone", "deleted": True}]
    first = [*PAPERS[:200], *EDITS, *buried]
    later = [*PAPERS[200:260], {"id": "x", "references": ["also gone"]}, PAPERS[3]]
    with tiny_blocks():
        P2V(tmp_path, effort=0.01).train(first)
        raw = P2V(tmp_path).vectors("raw")
        downgrade(tmp_path)
        np.testing.assert_array_equal(P2V(tmp_path).vectors("raw").vectors, raw.vectors)
        P2V(tmp_path).train(later)
    library, expected = (
        StateFolder(tmp_path).read(Settings()).model.library,
        library_of(first + later, 3),
    )
    assert contents(library) == contents(expected) and library.counts() == expected.counts()


@pytest.mark.parametrize("name", ["references.items", "tokens.items", "word-counts"])
def test_what_native_code_is_handed_is_checked(folder, monkeypatch, name):
    monkeypatch.setattr("p2v_stream.state.reading.verify_files", lambda *_: True)
    file = folder.checkpoint(1) / f"{name}.npy"
    np.save(file, np.load(file)[1:] if name == "word-counts" else np.abs(np.load(file)) + 10**6)
    with pytest.raises(P2VError, match="is damaged"):
        P2V(folder.path).stats()


@pytest.fixture
def merged(tmp_path):
    """As 0.1 stored two-volumes.bib, two-years.csv and the papers that these tests name."""
    return P2V(shutil.copytree(RELEASED.with_name("format-2-merged"), tmp_path / "s"), threads=1)


def test_papers_that_format_2_had_merged_come_apart_when_they_are_read_again(merged):
    holes = {"id": "holes", "title": "The entropy of black holes"}
    assert merged.stats()["papers"] == 6 and merged.paper("holes")["id"] == "soil"
    for _ in range(2):
        merged.train([MISREAD / "two-volumes.bib", MISREAD / "two-years.csv", holes])
        assert merged.stats()["papers"] == 9 and merged.paper("holes")["id"] == "holes"


def test_the_spelling_of_a_paper_that_format_2_had_deleted_goes(merged, tmp_path):
    assert [person["name"] for person in merged.experts("lichen")] == ["A. Alder"]
    p2v("purge", "--state", tmp_path / "s")
    assert not any(
        b"Quillfeather" in path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()
    )


def test_the_sources_of_format_2s_papers_can_still_delete_them(merged):
    for source, n_papers in [("oai:x:1", 5), ("pmid:1", 5), ("pmid:2", 4)]:
        merged.train({"id": source, "deleted": True, "source_record": source})
        assert merged.stats()["papers"] == n_papers
