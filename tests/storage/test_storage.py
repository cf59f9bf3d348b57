"""The mapped store, with blocks of a few pages so that small arrays span many."""

import errno
import gc
import os
import random
import weakref

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from p2v_stream.errors import Damaged, NotFinite
from p2v_stream.storage import pages
from p2v_stream.storage._ragged import Ragged
from p2v_stream.storage._strings import IdMap, Strings
from p2v_stream.storage.blocks import Block
from p2v_stream.storage.mapped_store import MappedStore
from tests.helpers import SavedStore, tiny_blocks

N_ROWS = 40_000  # of four bytes: ten blocks


@pytest.fixture(autouse=True, params=["page table", "comparison"])
def large(request, monkeypatch):
    if request.param == "comparison":
        monkeypatch.setattr(pages, "_has_page_table", lambda: False)
    with tiny_blocks():
        yield


@pytest.fixture
def saved(tmp_path):
    saved = SavedStore(tmp_path)
    saved.store.array("numbers", np.int32).assign(np.arange(N_ROWS))
    saved.save()
    return saved


def numbers(store):
    return store.array("numbers", np.int32).values


def block_files(saved):
    return {file.name for array in saved.contents.arrays.values() for file in array.blocks}


def patches(saved):
    return {file.name: file.size for file in saved.contents.blocks() if ".patch." in file.name}


@pytest.mark.parametrize("seed", range(4))
def test_every_checkpoint_keeps_its_moment_through_writes_growth_and_merges(tmp_path, seed):
    rng, saved, expected, readers = random.Random(seed), SavedStore(tmp_path), np.zeros((0, 3)), []
    for step in range(1, 120):
        array, action = saved.store.array("table", np.float32, 3), rng.randrange(9)
        if action < 2:
            array.grow(len(expected) + (more := rng.choice([1, 50, 3000])))
            expected = np.vstack([expected, np.zeros((more, 3))])
        elif action < 5 and len(expected):
            rows = rng.choices(range(len(expected)), k=rng.choice([1, 5, 2000]))
            array.values[rows] = expected[rows] = step * rng.randrange(2)
        elif action == 5:
            rng.choice([saved.store.spill, array.expect_writes])()
        elif action == 6 and rng.random() < 0.2:
            array.assign(expected := expected[::2].copy())
        elif action > 6:
            moment = expected.copy()

            def meanwhile(array=array, expected=expected):
                rows = rng.choices(range(len(expected)), k=min(rng.choice([3, 900]), len(expected)))
                array.values[rows] = expected[rows] = -1
                saved.store.spill()

            saved.save(meanwhile=meanwhile if action == 7 else None)
            readers.append((saved.open(is_writer=False), moment))
            if action == 8:
                saved.reopen()
        np.testing.assert_array_equal(saved.store.array("table", np.float32, 3).values, expected)
    for store, as_saved in readers:  # most of their files have been removed by now
        np.testing.assert_array_equal(store.array("table", np.float32, 3).values, as_saved)


def test_a_small_change_is_a_patch_and_a_large_one_rewrites_only_its_blocks(saved):
    before = block_files(saved)
    numbers(saved.reopen())[[5, 6000]] = -1
    saved.save()
    assert block_files(saved) == before and len(before) == 10
    assert sum(patches(saved).values()) == 2 * 72
    numbers(saved.reopen())[:8192] = -2
    saved.save()
    assert len(block_files(saved) - before) == 2
    assert numbers(saved.open(is_writer=False))[[5, 8191, 8192]].tolist() == [-2, -2, 8192]


def test_a_save_writes_what_changed_since_the_one_before_and_patches_stay_few(saved):
    numbers(saved.reopen())[: 16 * 60 : 16] = -1
    first = patches(saved.save())
    saved.reopen()
    assert patches(saved.save()) == first  # when the array is not even opened
    numbers(saved.store)
    assert patches(saved.save()) == first
    written, before = 0, first
    for line in range(60, 76):
        numbers(saved.reopen())[16 * line] = -1
        now = patches(saved.save())
        written, before = written + sum(now[name] for name in now.keys() - before), now
        assert first.items() < now.items() and len(now) <= 5
    assert written <= 4 * 16 * 72
    assert (numbers(saved.open(is_writer=False)) == -1).sum() == 76


def test_the_start_of_a_save_writes_nothing(saved):
    numbers(saved.reopen())[::100] = -1
    saved.store.array("more", np.int32).grow(10)
    before = sorted(saved.blocks.iterdir())
    write = saved.store.begin_save(scrub=False)
    assert sorted(saved.blocks.iterdir()) == before
    write()
    assert sorted(saved.blocks.iterdir()) != before


@pytest.mark.parametrize("is_full", [False, True], ids=["with room", "on a full disk"])
def test_a_save_is_prepared_in_steps_and_then_has_little_to_copy(saved, monkeypatch, is_full):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    array = saved.reopen().array("numbers", np.int32)
    array.values[:] = -1
    with monkeypatch.context() as patch:
        if is_full:
            patch.setattr(os, "posix_fallocate", full, raising=False)
        assert next(step for step in range(40) if saved.store.prepare_save()) > 1
    assert (sum(block.private_bytes() for block in array.blocks) < 2 * 16384) != is_full
    saved.save(meanwhile=lambda: array.values.fill(-2))
    assert (numbers(saved.open(is_writer=False)) == -1).all()


def test_no_process_sees_the_changes_of_another(saved):
    one, other = saved.open(is_writer=False), saved.open(is_writer=False)
    numbers(one)[0] = 1
    saved.store.array("numbers", np.int32).expect_writes()
    numbers(saved.store)[0] = 2
    one.array("numbers", np.int32).grow(9 * N_ROWS)
    assert [numbers(store)[0] for store in (one, other, saved.store)] == [1, 0, 2]


def test_what_is_written_while_a_save_is_sealed_is_not_in_it(saved, tmp_path):
    array = saved.store.array("numbers", np.int32)
    array.expect_writes()
    (later := tmp_path / "later").mkdir()
    seal = saved.store.begin_save(scrub=False)
    array.values[:] = -1
    saved.store.spill()
    (reader := MappedStore(saved.blocks, is_writer=False)).open(contents := seal(), later)
    assert contents.verify(saved.blocks, later, always=True)
    np.testing.assert_array_equal(numbers(reader), np.arange(N_ROWS))


def test_a_new_block_is_in_use_from_the_moment_that_it_has_a_file(saved, monkeypatch):
    def make_working(block, is_kept):
        original(block, is_kept)
        seen.append(saved.store.unused_files())

    original, seen = Block.make_working, []
    monkeypatch.setattr(Block, "make_working", make_working)
    saved.store.array("numbers", np.int32).grow(N_ROWS + 8192)
    assert seen == [[], []]


def test_spilling_takes_changes_out_of_ordinary_memory(saved):
    array = saved.reopen().array("numbers", np.int32)
    array.values[:] = -1
    assert sum(block.private_bytes() for block in array.blocks) >= array.values.nbytes
    for _ in array.blocks:
        saved.store.spill()
    assert sum(block.private_bytes() for block in array.blocks) < 2 * 16384
    assert (array.values == -1).all()


def test_on_a_full_disk_changes_stay_in_memory_and_the_cause_is_kept(saved, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    array = saved.store.array("numbers", np.int32)
    with monkeypatch.context() as patch:
        patch.setattr(os, "posix_fallocate", full, raising=False)
        array.grow(2 * N_ROWS)
        array.values[:] = -1
        saved.store.spill()
    assert saved.store.failure.errno == errno.ENOSPC
    assert {path.name for path in saved.blocks.iterdir()} == block_files(saved)
    saved.save()
    assert numbers(saved.reopen()).tolist() == [-1] * 2 * N_ROWS


@pytest.mark.parametrize("scrub", [False, True])
def test_erased_text_leaves_the_disk_with_a_scrub_and_other_blocks_stay(tmp_path, scrub):
    saved = SavedStore(tmp_path)
    (texts := Strings(saved.store, "texts", is_text=True)).grow(5000)
    for row in range(5000):
        texts[row] = "zeppelin" if row == 70 else "a title of some length"
    before = block_files(saved.save())
    Strings(saved.reopen(), "texts", is_text=True)[70] = ""
    assert len(block_files(saved.save(scrub)) - before) == scrub
    assert any(b"zeppelin" in path.read_bytes() for path in saved.blocks.iterdir()) != scrub


def test_a_scrub_takes_erased_text_out_of_a_patch(tmp_path):
    saved = SavedStore(tmp_path)
    (texts := Strings(saved.store, "texts", is_text=True)).grow(5000)
    for row in range(2000):
        texts[row] = "a title of some length"
    texts = Strings(saved.save().reopen(), "texts", is_text=True)
    texts[2000], texts[2001] = "zeppelin", "a long title " * 30
    assert any(b"zeppelin" in (saved.blocks / name).read_bytes() for name in patches(saved.save()))
    texts[2000] = ""
    saved.save().reopen()
    saved.save(scrub=True)
    assert not any(b"zeppelin" in path.read_bytes() for path in saved.blocks.iterdir())
    assert Strings(saved.open(is_writer=False), "texts")[2001] == "a long title " * 30


def test_a_touched_file_is_read_and_silent_damage_never_gets_a_new_checksum(saved):
    path = saved.blocks / next(saved.contents.blocks()).name
    assert not saved.contents.verify(saved.blocks, saved.checkpoint, always=False)
    sealed = path.stat().st_mtime
    path.write_bytes(b"x" + path.read_bytes()[1:])
    with pytest.raises(Damaged, match="checksum"):
        saved.contents.verify(saved.blocks, saved.checkpoint, always=False)
    os.utime(path, (sealed, sealed))
    with pytest.raises(Damaged, match="checksum"):
        saved.contents.verify(saved.blocks, saved.checkpoint, always=True)
    numbers(saved.reopen())[1:] = -1
    with pytest.raises(Damaged, match="checksum"):
        saved.save()


@pytest.mark.parametrize("n_rows", [1, N_ROWS])
def test_a_value_that_is_not_finite_is_saved_in_neither_a_patch_nor_a_block(saved, n_rows):
    saved.store.array("floats", np.float32).grow(N_ROWS)
    saved.save().store.array("floats", np.float32).values[:n_rows] = np.nan
    with pytest.raises(NotFinite):
        saved.save()


def test_scratch_leaves_no_file(saved):
    (scratch := saved.store.scratch(np.int32)).assign(np.arange(N_ROWS))
    assert not any(block.private_bytes() for block in scratch.blocks)
    assert {path.name for path in saved.blocks.iterdir()} == block_files(saved)


def test_a_reader_is_freed_without_the_collector(saved):
    store = saved.open(is_writer=False)
    lists, alive = Ragged(store, "lists"), weakref.ref(store)
    store.stop_saving()
    gc.disable()
    del store, lists
    gc.enable()
    assert not alive()


KEY = st.text("a\0\xffé\ud800", min_size=1, max_size=5) | st.integers(-40, 40).map(str)


@settings(max_examples=60)
@given(st.lists(KEY, max_size=150))
def test_an_id_map_acts_as_a_dict_and_uses_its_rows_again(keys):
    names, expected, most = IdMap(), {}, 0
    for key in keys:
        if key in expected:
            names.release(expected.pop(key))
        else:
            expected[key] = names.add(key)
        most = max(most, len(expected))
    assert [names.find(key) for key in keys] == [expected.get(key) for key in keys]
    assert {key: row for row, key in enumerate(names) if key} == expected
    assert (names.count, len(names)) == (len(expected), most)
    names.check()


def test_lists_that_keep_being_replaced_do_not_fill_the_disk(tmp_path):
    saved = SavedStore(tmp_path)
    (lists := Ragged(saved.store, "lists")).grow(10)
    for step in range(5000):
        lists[step % 10] = [step] * 100
    assert saved.store.size < 20_000
    assert Ragged(saved.save().reopen(), "lists")[9] == [4999] * 100
