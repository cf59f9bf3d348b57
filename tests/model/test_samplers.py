from itertools import permutations

import numpy as np
import pytest
from scipy import stats

from p2v_stream.library.graph import Links
from p2v_stream.model.samplers._distribution import Distribution
from p2v_stream.model.samplers._short_walks import ShortWalks
from p2v_stream.model.samplers._walks import Walks
from p2v_stream.model.samplers._words import PaperWords, WordContexts
from p2v_stream.storage._ragged import Ragged
from p2v_stream.storage.arrays import as_rows

DRAWS = 200_000
REFERENCES = [[1, 2], [2], [3], [4], [5], [], []]  # the last row has no link
N = len(REFERENCES)


def ragged(lists):
    items = [item for items in lists for item in items]
    return Ragged.from_packed(np.array(list(map(len, lists))), as_rows(items))


def assert_pairs_follow(pairs, weights):
    """Pairs of one run are not independent, so this bounds the distance, not a p-value."""
    seen = np.zeros(weights.shape)
    np.add.at(seen, tuple(pairs.T), 1)
    assert not seen[weights == 0].any()
    assert np.abs(seen / seen.sum() - weights / weights.sum()).sum() < 0.015


def test_a_distribution_follows_its_weights_as_they_grow():
    distribution = Distribution(np.array([0, 1, 5, 0, 30, 2]))
    distribution.raise_to(as_rows([3, 4, 7]), np.array([4, 40, 9]))
    distribution.raise_to(as_rows([7, 1]), np.array([12, 1]))
    weights = np.array([0, 1, 5, 4, 40, 2, 0, 12])
    seen = np.bincount(distribution.sample(DRAWS, 1), minlength=8)
    assert not seen[weights == 0].any()
    held = weights > 0
    assert stats.chisquare(seen[held], DRAWS * weights[held] / weights.sum()).pvalue > 0.001


def test_a_distribution_over_some_rows_draws_only_those():
    assert set(Distribution(np.array([1, 0, 2]), as_rows([9, 8, 4])).sample(100, 1)) == {9, 4}


@pytest.mark.parametrize("p", [0, 0.4, 0.85, 0.96])
def test_n2v_pairs_a_root_with_each_step_of_its_walk(p):
    links, adjacency = Links(ragged(REFERENCES)), np.zeros((N, N))
    for row, cited in enumerate(REFERENCES):
        adjacency[row, cited] = adjacency[cited, row] = 1
    step = adjacency / np.maximum(adjacency.sum(axis=1, keepdims=True), 1)
    expected, reaching = np.zeros((N, N)), np.diag(links.degrees()).astype(float)
    for taken in range(40):
        reaching = p**taken * reaching @ step
        expected += reaching
    roots = Distribution(links.degrees()).sample(DRAWS, 1)
    assert_pairs_follow(Walks(links, p).sample(roots, 2), expected)


def test_a_draft_walks_into_the_graph_by_its_own_references():
    draft = Links(ragged([[5, 6]]), ragged([[]]))
    pairs = Walks(Links(ragged(REFERENCES)), 0.5, draft).sample(as_rows([0] * 1000), 1)
    assert set(pairs[:, 0]) == {0}
    assert {4, 5, 6} <= set(pairs[:, 1])


def test_short_walk_trains_every_ordered_pair_of_a_directed_trace():
    expected = np.zeros((N, N))

    def extend(trace, chance):
        if cited := REFERENCES[trace[-1]] if len(trace) < 5 else []:
            for row in cited:
                extend([*trace, row], chance / len(cited))
        else:
            for pair in permutations(trace, 2):
                expected[pair] += chance

    for start in range(N):
        extend([start], 1)
    roots = Distribution(np.ones(N)).sample(2 * DRAWS, 1)
    assert_pairs_follow(ShortWalks(Links(ragged(REFERENCES))).sample(roots, 2), expected)


TEXTS = [[0, 1, 0, 2, 3, -7, 1], [], [3, 2]]
KEEP = np.array([0.25, 1, 1, 0.5], np.float32)


def text_roots():
    return Distribution(ragged(TEXTS).lengths()).sample(2 * DRAWS, 1)


def test_paper_words_follow_the_subsampled_text():
    expected = np.array([[text.count(word) for word in range(4)] for text in TEXTS]) * KEEP
    assert_pairs_follow(PaperWords(ragged(TEXTS), KEEP).sample(text_roots(), 2), expected)


def test_nearer_words_are_contexts_more_often():
    window, expected = 3, np.zeros((4, 4))
    for text in TEXTS:
        for (i, word), (j, other) in permutations(enumerate(text), 2):
            if word >= 0 and other >= 0:
                expected[word, other] += KEEP[word] * KEEP[other] * max(window + 1 - abs(i - j), 0)
    assert_pairs_follow(WordContexts(ragged(TEXTS), KEEP, window).sample(text_roots(), 2), expected)
