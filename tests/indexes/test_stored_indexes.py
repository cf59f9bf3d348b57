"""The indexes of a large library, on a small one with the thresholds lowered."""

from pathlib import Path
from tempfile import mkdtemp

import numpy as np
import pytest

from p2v_stream.answers.filters import Filter
from p2v_stream.answers.related import related
from p2v_stream.indexes import citations, inverted_file, nearest
from p2v_stream.indexes.stored import StoredIndexes
from p2v_stream.library.ids import Status
from p2v_stream.library.recency import recent_citations
from p2v_stream.model import feeding
from p2v_stream.model.engine import Engine
from p2v_stream.model.workers import ThisProcess
from p2v_stream.settings import Settings
from p2v_stream.snapshot.snapshot import Snapshot
from p2v_stream.storage.arrays import as_rows, best
from p2v_stream.storage.mapped_store import Contents, MappedStore
from p2v_stream.storage.store import Store
from tests.helpers import PAPERS, UNSEEN, deltas

SETTINGS = Settings(threads=1, effort=0.02, dimension=32)


class SavedStore(MappedStore):
    """Holds the indexes alone."""

    def __init__(self, folder):
        super().__init__(folder, is_writer=True)
        self.folder = folder

    def reopened(self):
        """Saves it, and opens that as a reader does."""
        checkpoint, reader = Path(mkdtemp(dir=self.folder)), MappedStore(self.folder, False)
        saved = self.begin_save(scrub=False)().model_dump_json()
        reader.open(Contents.model_validate_json(saved), checkpoint)
        return reader


@pytest.fixture(autouse=True)
def as_if_large(monkeypatch):
    for name in ("MOST_FOR_EXACT", "MOST_IN_MEMORY"):
        monkeypatch.setattr(nearest, name, 3)
    monkeypatch.setattr(nearest, "SPARE_CANDIDATES", 5)
    monkeypatch.setattr(inverted_file, "READ_PER_RESULT", 2)
    monkeypatch.setattr(inverted_file, "LEAST_NPROBE", 1)
    monkeypatch.setattr(citations, "MOST_LINKS_UNSTORED", 0)
    monkeypatch.setattr(citations, "MANY_CITERS", 10)
    monkeypatch.setattr(citations, "LINKS_PER_STEP", 1000)
    for module in ("model.k_means", "indexes.inverted_file", "indexes.nearest"):
        monkeypatch.setattr(f"p2v_stream.{module}.ROWS_PER_STEP", 64)


@pytest.fixture
def engine():
    engine = Engine(SETTINGS)
    feeding.load(engine, deltas([*PAPERS, {"id": "blank"}]))
    engine.start()
    feeding.settle(engine)
    return engine


@pytest.fixture
def store(tmp_path):
    return SavedStore(tmp_path)


@pytest.fixture
def indexes(engine, store):
    indexes = StoredIndexes(engine, store)
    assert steps_of(indexes)
    return indexes


def steps_of(indexes):
    return len(list(indexes.rebuild()))


def apply(engine, indexes, records):
    indexes.note(engine.apply(deltas(records)))
    indexes.catch_up()


def papers_of(engine):
    rows = engine.library.ids.having(Status.PAPER)
    return rows[~engine.blank(rows)]


def recall(engine, indexes, allowed=None):
    rows = papers_of(engine)
    queries = engine.published(as_rows(rows[::7]))
    rows = rows if allowed is None else rows[allowed[rows]]
    vectors, shares = engine.published(rows), []
    for query in queries:
        found = indexes.nearest.search(query, 10, allowed)
        assert len({*found} & {*rows}) == len(found) == min(10, len(rows))
        shares.append(np.isin(rows[best(vectors @ query, 10)], found).mean())
    return np.mean(shares)


def everything_found(engine, indexes):
    return sorted(indexes.nearest.search(engine.published(as_rows([0]))[0], 10_000))


def rows_computed(engine, monkeypatch):
    """A list that gains each row whose published vector is computed from now on."""
    computed, published = [], engine.published
    monkeypatch.setattr(engine, "published", lambda rows: computed.extend(rows) or published(rows))
    return computed


def test_a_reader_finds_the_nearest_papers_from_few_vectors(engine, store, indexes, monkeypatch):
    reader = StoredIndexes(engine, store.reopened())
    assert recall(engine, reader) >= 0.98
    assert steps_of(reader) == 0
    [query], computed = engine.published(as_rows([5])), rows_computed(engine, monkeypatch)
    assert reader.nearest.search(query, 10)[0] == 5 and len(computed) == 15


def test_a_filter_of_any_width_keeps_the_search_accurate(engine, indexes):
    allowed = np.zeros(len(engine.library.ids), bool)
    assert not len(indexes.nearest.search(engine.published(as_rows([0]))[0], 10, allowed))
    for rows in (slice(2), slice(590, 596), slice(0, 600, 15), slice(300)):
        allowed[rows] = True
        assert recall(engine, indexes, allowed) >= 0.98


def test_a_batch_costs_its_own_rows_and_each_paper_is_found_once(engine, indexes, monkeypatch):
    gone = [{"id": PAPERS[0]["id"], "deleted": True}]
    gone.append({"id": PAPERS[1]["id"], "merged_into": PAPERS[2]["id"]})
    apply(engine, indexes, [*gone, *UNSEEN[:30], {"id": "blank", "title": PAPERS[9]["title"]}])
    apply(engine, indexes, [UNSEEN[40] | {"id": UNSEEN[0]["id"]}])
    changes, computed = engine.apply(deltas(UNSEEN[30:31])), rows_computed(engine, monkeypatch)
    indexes.note(changes)
    indexes.catch_up()
    assert len(computed) == 1 + len(UNSEEN[30]["references"])
    assert everything_found(engine, indexes) == papers_of(engine).tolist()
    assert recall(engine, indexes) >= 0.95  # a twentieth has changed, and few are spare


def test_a_reader_follows_arrivals_in_its_own_mapping(engine, store, indexes):
    saved, before = store.reopened(), everything_found(engine, indexes)
    reader = StoredIndexes(engine, saved)
    apply(engine, reader, UNSEEN)
    assert everything_found(engine, reader) == papers_of(engine).tolist()
    assert everything_found(engine, indexes) == before


def test_a_long_tail_is_rebuilt_while_papers_arrive_and_the_old_index_serves(
    engine, store, indexes, monkeypatch
):
    monkeypatch.setattr(nearest, "LONGEST_TAIL", 0.01)
    apply(engine, indexes, UNSEEN[:10])
    later = UNSEEN[10:]
    for step, _ in enumerate(indexes.rebuild()):
        if step % 25 == 0:
            apply(engine, indexes, [later.pop(), {"id": PAPERS[step]["id"], "deleted": True}])
            reader = StoredIndexes(engine, store.reopened())
            assert everything_found(engine, reader) == papers_of(engine).tolist()
    assert len(later) < 47
    assert everything_found(engine, indexes) == papers_of(engine).tolist()
    assert not len(store.array("nearest-a-codes", np.int8).values)


def test_vectors_that_training_has_moved_are_indexed_again(engine, indexes):
    engine.settings = SETTINGS.model_copy(update={"effort": 0.5})
    engine.papers.v.release()
    engine.start()
    feeding.settle(engine)
    assert steps_of(indexes) and not steps_of(indexes)
    assert recall(engine, indexes) >= 0.98


def test_search_is_exact_until_a_new_space_has_its_index(engine, indexes):
    engine.restart(SETTINGS)
    unfinished = indexes.rebuild()
    for _ in range(30):
        next(unfinished)
    engine.restart(SETTINGS.model_copy(update={"dimension": 20}))
    feeding.settle(engine)
    assert not list(unfinished)
    assert recall(engine, indexes) == 1
    assert steps_of(indexes) and recall(engine, indexes) >= 0.98


def test_related_papers_of_some_years_are_those_of_exact_search(engine, store, indexes):
    stored = Snapshot(engine, indexes=StoredIndexes(engine, store.reopened()))
    without = Snapshot(engine, indexes=StoredIndexes(engine, Store()))
    for by in ("blend", "cosine"):
        found, exact = (
            [
                result["id"]
                for result in related(one, [PAPERS[200]["id"]], 5, by, Filter(2020, 2021))
            ]
            for one in (stored, without)
        )
        assert found == exact and len(found) == 5


def test_a_small_library_stores_nothing_and_follows_arrivals(engine, store, monkeypatch):
    monkeypatch.undo()
    indexes = StoredIndexes(engine, store)
    assert steps_of(indexes) == 0 and recall(engine, indexes) == 1
    apply(engine, indexes, [*UNSEEN, {"id": PAPERS[0]["id"], "deleted": True}])
    assert everything_found(engine, indexes) == papers_of(engine).tolist()
    assert_citations_are_current(engine, indexes)
    assert store.size == 0


def assert_citations_are_current(engine, indexes):
    library = engine.library
    rows = as_rows(range(len(library.ids)))
    wanted = recent_citations(library, rows, library.dates.span()[1])
    np.testing.assert_allclose(indexes.citations.of(rows), wanted, rtol=1e-6)


def test_citations_follow_links_and_the_present(engine, store, indexes):
    citers = engine.library.graph.live.citers
    most_cited = as_rows([citers.lengths().argmax()])
    name = engine.library.ids.names[most_cited[0]]
    apply(engine, indexes, [{"id": "undated", "references": [name]}])
    reader = StoredIndexes(engine, store.reopened())
    assert_citations_are_current(engine, reader)
    sums = store.array("citation-sums", np.float32, 2)
    assert sums.values[most_cited, 0] == reader.citations.of(most_cited)

    apply(engine, indexes, [{"citing": "late", "cited": name}])
    apply(engine, indexes, [{"id": "late", "published": "2016"}])
    assert_citations_are_current(engine, indexes)

    apply(engine, indexes, UNSEEN[:10])  # they move the present by two months
    assert_citations_are_current(engine, indexes)
    assert list(indexes.citations.rebuild()) and not list(indexes.citations.rebuild())
    assert store.array("citation-days", np.int32).values[most_cited] == indexes.citations.present
    assert_citations_are_current(engine, indexes)


def test_workers_build_the_same_index(engine, tmp_path):
    stores = [SavedStore(tmp_path), SavedStore(tmp_path)]
    for store, workers in zip(stores, (None, ThisProcess(engine)), strict=True):
        list(StoredIndexes(engine, store).rebuild(workers))
    here, there = (inverted_file.InvertedFile(store, "nearest-a").sample(600) for store in stores)
    assert len(here[0]) == 600 and all(map(np.array_equal, here, there))
