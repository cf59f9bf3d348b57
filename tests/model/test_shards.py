import pickle
from collections import Counter
from itertools import pairwise

import numpy as np
import pytest

from p2v_stream.events.schema import to_event
from p2v_stream.model import feeding
from p2v_stream.model.engine import Engine
from p2v_stream.model.inference import Drafts
from p2v_stream.model.shards import budget, rounds
from p2v_stream.model.shards.budget import Budget
from p2v_stream.model.shards.copying import ShardCopier
from p2v_stream.model.shards.partition import partition
from p2v_stream.model.shards.shard import train_shard
from p2v_stream.settings import Settings
from p2v_stream.storage._ragged import Ragged
from p2v_stream.storage.arrays import as_rows, unit
from tests.helpers import PAPERS, TOPIC, UNSEEN, deltas, topic_agreement

IDS = [paper["id"] for paper in PAPERS]
SENTENCES = [
    {"citing": paper["id"], "cited": cited, "context": f"{paper['title']} {cited}"}
    for paper in PAPERS[::2]
    for cited in paper["references"][:2]
]
SMALL = 400_000


def started(records=PAPERS, **settings):
    engine = Engine(Settings(**{"threads": 1, "effort": 0.1, "dimension": 32} | settings))
    feeding.load(engine, deltas(records))
    engine.start()
    while engine.starting:
        engine.train(10**6)
    return engine


def rows_of(engine, ids=IDS):
    return as_rows([engine.library.ids.find(name) for name in ids])


def tables_of(engine):
    return [table.padded.tobytes() for table in engine.samplers.data.tables]


def shards_of(engine):
    rng, limits = np.random.default_rng(0), Budget(engine.samplers.data)
    copier = ShardCopier(engine.samplers, limits, rng)
    return [copier.copy_out(own) for own in partition(engine.papers.v.padded, limits, rng)]


def own_rows(shard):
    return shard.rows[: len(shard.link_roots)]


def links_of(shard):
    references = Ragged.from_packed(*shard.references)
    return Counter(
        zip(shard.rows[references.owners()], shard.rows[references.items()], strict=True)
    )


@pytest.fixture(scope="module")
def engine():
    """No test trains it."""
    return started(PAPERS + SENTENCES)


@pytest.fixture(autouse=True)
def small_shards(monkeypatch):
    monkeypatch.setattr(budget, "SHARD_BYTES", SMALL)
    monkeypatch.setattr(rounds, "MOST_ROUNDS", 3)


@pytest.fixture
def steps_trained(monkeypatch):
    calls = []

    def noting(shard, steps, seed):
        calls.append(steps)
        return train_shard(shard, steps, seed)

    monkeypatch.setattr(rounds, "train_shard", noting)
    return calls


def test_each_row_has_one_shard_and_linked_rows_tend_to_share_it(engine):
    shards = shards_of(engine)
    owned = [own_rows(shard) for shard in shards]
    assert len(shards) == Budget(engine.samplers.data).n_shards > 4
    assert sorted(np.concatenate(owned)) == list(range(len(engine.library.ids)))
    assert sum(shard.share for shard in shards) == pytest.approx(1)
    references = engine.library.graph.live.references
    within = sum(np.isin(references.items(own), own).sum() for own in owned)
    assert within / references.total > 1.4 / len(shards)


def test_a_shard_holds_several_subjects(engine):
    """Or its negatives would wear away what a subject's papers have in common."""
    for own in map(own_rows, shards_of(engine)):
        topics = Counter(TOPIC[engine.library.ids.names[row]] for row in own.tolist())
        assert max(topics.values()) < 0.7 * len(own)


def test_a_shard_says_what_the_library_does(engine):
    library, shard = engine.library, shards_of(engine)[1]
    references, own, held = library.graph.live.references, {*own_rows(shard)}, {*shard.rows}
    links = [(a, b) for a in held for b in references[a] if b in held and {a, b} & own]
    assert own < held and links_of(shard) == Counter(links)

    def as_held(tokens):
        return [token if token in shard.words else -1 for token in tokens]

    words = np.append(shard.words, -1)
    assert words[shard.tokens.items].tolist() == as_held(
        library.corpus.tokens.items(own_rows(shard))
    )
    sentences = Ragged.from_packed(*shard.sentences)
    said = [(*shard.rows[ends], *words[sentences[i]]) for i, ends in enumerate(shard.sentence_ends)]
    assert said and said == [
        (citing, cited, *as_held(library.corpus.sentences[i]))
        for i, (citing, cited) in enumerate(library.sentences.ends.values)
        if citing in own and cited in held
    ]
    places = shard.rows, shard.rows, shard.words, shard.words, shard.words
    for copy, table, rows in zip(shard.tables, engine.samplers.data.tables, places, strict=True):
        assert np.array_equal(copy.padded, table.padded[rows])
        assert np.array_equal(copy.decay, table.decay[rows])


def test_a_pickled_shard_trains_alike_and_leaves_the_library_alone(engine):
    before, shard, buffers = tables_of(engine), shards_of(engine)[0], []
    pickled = pickle.dumps(shard, 5, buffer_callback=buffers.append)
    read_only = pickle.loads(pickled, buffers=[bytes(buffer) for buffer in buffers])
    here, there = (train_shard(one, [(100_000, 0.03)], seed=1) for one in (shard, read_only))
    assert here.pairs == there.pairs
    assert here.pairs.total() == pytest.approx(100_000 * shard.share, rel=0.02)
    for ours, theirs, untrained in zip(here.tables, there.tables, read_only.tables, strict=True):
        assert ours.padded.tobytes() == theirs.padded.tobytes() != untrained.padded.tobytes()
    assert tables_of(engine) == before


def test_hubs_and_random_links_do_not_break_the_bound(monkeypatch):
    monkeypatch.setattr(budget, "SHARD_BYTES", 100_000)
    rng = np.random.default_rng(0)
    papers = [
        {"id": f"p{i}", "references": ["hub", *(f"p{j}" for j in rng.integers(1000, size=5))]}
        for i in range(1000)
    ]
    book = {"id": "book", "abstract": " ".join(paper["abstract"] for paper in PAPERS[:30])}
    said = [{"citing": "p0", "cited": "hub", "context": f"gene star {i}"} for i in range(1000)]
    shards = shards_of(started([*papers, book, *said]))
    assert max(len(pickle.dumps(shard)) for shard in shards) < 100_000
    assert max(shard.tokens.lengths.max() for shard in shards) == 100
    assert 0 < sum(len(shard.sentence_ends) for shard in shards) < 100


@pytest.mark.parametrize("model", ["d2v", "pv-dbow", "n2v", "line", "shortwalk"])
def test_each_model_learns_topics_from_a_random_start(model, steps_trained):
    engine = started(model=model, effort=0.2)
    feeding.settle(engine)
    assert len(steps_trained) >= 6
    assert topic_agreement(IDS, engine.published(rows_of(engine))) > 0.7


def test_all_that_is_owed_is_paid_at_a_falling_rate(steps_trained):
    engine, shown = started(PAPERS + SENTENCES, effort=0.5, threads=2), []
    owed, params = engine.schedule.backlog, engine.samplers.params
    feeding.settle(engine, lambda stage, done, total: shown.append(done))

    assert not engine.schedule.backlog and not engine.provisional
    assert shown == sorted(shown) and shown[-1] == owed
    shares = params.alpha, params.beta, params.gamma, params.delta
    names = "word_context", "paper_word", "links", "sentences"
    paid = [engine.pairs_trained[name] / owed for name in names]
    assert paid == pytest.approx(shares, rel=0.05)  # each step ends with a whole walk
    of_rounds = steps_trained[:: len(steps_trained) // 3]
    pairs, rates = zip(*(step for steps in of_rounds for step in steps), strict=True)
    assert sum(pairs) == owed and all(a >= b for a, b in pairwise(rates))
    assert rates[0] == params.rate and rates[-1] < 0.001

    published = engine.published(rows_of(engine))
    assert topic_agreement(IDS, published) > 0.9
    first = engine.infer(Drafts.of_papers(engine.library, list(map(to_event, UNSEEN))))
    nearest = (unit(first) @ published.T).argmax(axis=1)
    agree = [TOPIC[IDS[at]] == paper["venue"] for at, paper in zip(nearest, UNSEEN, strict=True)]
    assert np.mean(agree) > 0.9


def test_one_seed_gives_one_result():
    first, second = (started(PAPERS[:300], effort=0.02) for _ in range(2))
    assert first.is_better_in_shards
    for engine in (first, second):
        feeding.settle(engine)
    assert tables_of(first) == tables_of(second)


def test_a_few_arrivals_are_trained_in_place(steps_trained):
    engine = started()
    feeding.settle(engine)
    steps_trained.clear()
    before = engine.pairs_trained.total()
    feeding.stream(engine, deltas(UNSEEN[:2]))
    feeding.settle(engine)
    assert engine.pairs_trained.total() > before and not steps_trained


def test_a_library_that_fits_is_one_shard(engine, monkeypatch):
    assert engine.is_better_in_shards
    monkeypatch.setattr(budget, "SHARD_BYTES", 100 * SMALL)
    assert not engine.is_better_in_shards
