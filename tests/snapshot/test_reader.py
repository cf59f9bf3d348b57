"""Snapshots hold still, and nobody who holds one keeps others waiting."""

import os
import pickle
import shutil
import weakref
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from threading import Event

import numpy as np
import pytest

from p2v_stream import P2V
from p2v_stream.answers.filters import EVERY_PAPER
from p2v_stream.answers.related import related
from p2v_stream.settings import Settings
from p2v_stream.snapshot import reader as reading
from p2v_stream.snapshot.lazy import built_once
from p2v_stream.snapshot.reader import Reader
from p2v_stream.snapshot.snapshot import Snapshot
from p2v_stream.state.reading import ReadOnlyFolder
from tests.helpers import PAPERS, UNSEEN, JournalWriter, held_up

FIRST = PAPERS[0]["id"]


@pytest.fixture
def state(trained, tmp_path):
    return shutil.copytree(trained, tmp_path / "state")


@pytest.fixture
def writer(state):
    with closing(JournalWriter(state)) as writing:
        yield writing


@pytest.fixture
def reader(state, writer, monkeypatch):
    monkeypatch.setattr(reading, "WAIT_SECONDS", 0)
    return Reader(state, Settings(threads=1))


def latest(reader):
    with reader.snapshot() as snapshot:
        return snapshot


def test_a_held_snapshot_does_not_change_and_a_new_one_shows_what_arrived(reader, writer):
    def answers(snapshot):
        return snapshot.ids.n_papers, related(snapshot, [FIRST], 20, "blend", EVERY_PAPER)

    with reader.snapshot() as held:
        before = answers(held)
        writer.write(*UNSEEN, {"id": before[1][0]["id"], "deleted": True})
        for _ in range(3):  # from the journal, and then from checkpoints that delete the held one
            with reader.snapshot() as new:
                assert new.ids.n_papers == len(PAPERS) + len(UNSEEN) - 1
                assert before[1][0]["id"] not in [result["id"] for result in answers(new)[1]]
            assert answers(held) == before
            writer.save()


def test_a_snapshot_that_nobody_holds_is_advanced_and_not_opened_again(reader, writer):
    first = latest(reader)
    writer.write(UNSEEN[0])
    assert latest(reader) is first and first.ids.is_paper(UNSEEN[0]["id"])


def test_two_snapshots_take_turns_when_the_newest_is_always_held(reader, writer):
    seen = set()
    for count, paper in enumerate(UNSEEN[:6], len(PAPERS) + 1):
        with reader.snapshot():
            writer.write(paper)
            seen.add(new := latest(reader))
            assert new.ids.n_papers == count
    assert len(seen) == 2


def test_spares_are_dropped_when_they_are_many_or_old(reader, writer, monkeypatch):
    alive = weakref.WeakSet()
    with ExitStack() as held:
        for paper in UNSEEN[:5]:
            writer.write(paper)
            alive.add(held.enter_context(reader.snapshot()))
        assert len(alive) == 5
    reader.refresh()
    assert len(alive) == 1 + reading.MOST_SPARES
    monkeypatch.setattr(reading, "SPARE_SECONDS", 0)
    reader.refresh()
    assert list(alive) == [latest(reader)]


def test_a_spare_whose_journal_is_deleted_meanwhile_is_not_used(reader, writer, monkeypatch):
    def after_checkpoints(*arguments):
        monkeypatch.setattr(ReadOnlyFolder, "replay", replay)
        for _ in range(2):
            writer.save()
        return replay(*arguments)

    replay = ReadOnlyFolder.replay
    with reader.snapshot():
        writer.write(UNSEEN[0])
        reader.refresh()
    with reader.latest():
        writer.write(UNSEEN[1])
        monkeypatch.setattr(ReadOnlyFolder, "replay", after_checkpoints)
        reader.refresh()
    assert reader.n_papers == len(PAPERS) + 2


def test_half_a_line_in_the_journal_opens_no_spare_again(reader, state):
    with max(state.glob("journal-*")).open("ab") as journal:
        journal.write(b"0123")
    with reader.snapshot() as held:
        assert latest(reader) is held


def test_a_blocked_question_holds_up_neither_others_nor_arrivals(state, writer, monkeypatch):
    library = P2V(state)
    with ThreadPoolExecutor() as threads:
        with held_up(monkeypatch, vars(Snapshot)["full_text"], "_build") as begun:
            blocked = threads.submit(library.search, "chromosome")
            assert begun.wait(60)
            assert library.similar(FIRST)
            writer.write(UNSEEN[0])
            assert library.similar(UNSEEN[0]["id"]) and not blocked.done()
        assert blocked.result()


def test_many_threads_give_the_answers_of_one(trained):
    def ask(library, paper):
        return (
            library.similar(paper["id"]),
            library.search(paper["title"]),
            library.recommend({"title": paper["title"]}),
            library.recommend(paper["title"]),
            library.infer(paper | {"id": "draft"}).vectors.tolist(),
            library.experts(paper["title"]),
            library.disambiguate(library.paper(paper["id"])["authors"][0]["name"]),
        )

    alone, shared, papers = P2V(trained), P2V(trained), PAPERS[-6:]
    with ThreadPoolExecutor(6) as threads:
        together = list(threads.map(ask, [shared] * len(papers), papers))
    assert together == [ask(alone, paper) for paper in papers]


def test_no_thread_goes_back_in_time_while_papers_and_checkpoints_arrive(reader, writer):
    def watch():
        counts = []
        while len(PAPERS) + 12 not in counts and not failed.is_set():
            with reader.snapshot() as snapshot:
                counts.append(snapshot.ids.n_papers)
                assert related(snapshot, [FIRST], 3, "cosine", EVERY_PAPER)
                assert snapshot.ids.n_papers == counts[-1]
        return counts

    failed = Event()
    with ThreadPoolExecutor() as threads:
        watchers = [threads.submit(watch) for _ in range(3)]
        try:
            for number, paper in enumerate(UNSEEN[:12]):
                writer.write(paper)
                assert latest(reader).ids.is_paper(paper["id"])
                if number % 5 == 3:
                    writer.save()
        except BaseException:
            failed.set()
            raise
    for watcher in watchers:
        assert watcher.result() == sorted(watcher.result())


def test_a_property_is_built_once_and_blocks_no_other():
    begun, released, builds = Event(), Event(), []

    class Owner:
        def __init__(self):
            self.build_locks = {}

        @built_once
        def slow(self):
            builds.append(object())
            begun.set()
            assert released.wait(60)
            return builds[-1]

        @built_once
        def quick(self):
            return released.set()

    owner = Owner()
    with ThreadPoolExecutor(4) as threads:
        values = threads.map(lambda _: owner.slow, range(4))
        assert begun.wait(60) and owner.quick is None
    assert list(values) == builds * 4


def test_a_read_only_folder_is_asked_and_left_as_it_is(state, monkeypatch):
    shutil.rmtree(state / "cache", ignore_errors=True)
    monkeypatch.setattr("p2v_stream.indexes.postings.MOST_ROWS_IN_MEMORY", 0)
    before, may = set(state.rglob("*")), os.access
    monkeypatch.setattr("os.access", lambda p, how: str(state) not in str(p) and may(p, how))
    library = P2V(state)
    assert library.search("chromosome") and library.similar(FIRST)
    assert set(state.rglob("*")) == before


def test_a_library_can_be_sent_to_another_process(trained):
    library = P2V(trained, threads=1)
    vector = library.vector(FIRST)
    assert np.array_equal(pickle.loads(pickle.dumps(library)).vector(FIRST), vector)
