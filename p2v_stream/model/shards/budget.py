"""What fits in a shard. Costs are bytes at the peak, with temporary copies and samplers."""

import math
from functools import cached_property

import numpy as np

from p2v_stream.model.objectives import TrainingData
from p2v_stream.storage.arrays import Counts, Rows, Weights, in_blocks

SHARD_BYTES = 150_000_000  # huge pages and the allocator's slack bring the peak to under 200 MB
OWN_SHARE = 0.5  # the rest is for outside rows and words
BYTES_PER_ROW = 200  # beside its vectors
BYTES_PER_LINK = 20  # at each end
BYTES_PER_TOKEN = 8
BYTES_PER_SENTENCE = 100  # beside its tokens
BYTES_PER_LONGEST = 1000  # of the shard, for each item of its longest list
BLOCK = 1 << 16  # rows


class Budget:
    """Only what the model trains on is counted, since only that is copied.

    Without `n_shards`, there are as many as keep each within `SHARD_BYTES`.
    """

    def __init__(self, data: TrainingData, n_shards: int | None = None) -> None:
        self._data, params = data, data.params
        self.uses_links = bool(params.gamma or params.delta)
        self.uses_text = bool(params.alpha or params.beta)
        self.uses_sentences = bool(params.delta)
        # Texts predict the inputs of what they cite, and ShortWalk takes them from beyond a root.
        is_short_walk = data.settings.model == "shortwalk"
        self.uses_outside_inputs = bool(params.citing or params.delta or is_short_walk)
        vector = 4 * data.tables.paper_v.padded.shape[1]
        self._per_own_row, self.per_word = 2 * vector + BYTES_PER_ROW, 3 * vector + BYTES_PER_ROW
        self.per_outside_row = (1 + self.uses_outside_inputs) * vector + BYTES_PER_ROW
        self.n_rows = len(data.tables.paper_v.padded)
        self.of_all_rows = (
            self.n_rows * self._per_own_row
            + self.uses_links * BYTES_PER_LINK * 2 * len(data.links)
            + self.uses_text * BYTES_PER_TOKEN * data.tokens.total
            + self.uses_sentences * BYTES_PER_TOKEN * data.sentences.total
            + self.uses_sentences * BYTES_PER_SENTENCE * len(data.sentence_ends)
        )
        self.n_shards = n_shards or self.shards_within(SHARD_BYTES)
        needed = math.ceil(self.of_all_rows / self.n_shards / OWN_SHARE) if n_shards else 0
        self.shard_bytes = max(needed, SHARD_BYTES)
        self.longest = max(self.shard_bytes // BYTES_PER_LONGEST, 1)  # items kept of a hub's list

    def shards_within(self, size: int) -> int:
        """The fewest shards of at most so many bytes."""
        n_words = (self.uses_text or self.uses_sentences) * len(self._data.keep)
        if self.of_all_rows + n_words * self.per_word <= size:
            return 1
        return max(math.ceil(self.of_all_rows / (OWN_SHARE * size)), 2)

    def of_rows(self, rows: Rows) -> Counts:
        """What each row costs the shard that owns it."""
        costs = np.full(len(rows), self._per_own_row)
        if self.uses_links:
            for side in self._data.links.sides:
                costs += BYTES_PER_LINK * np.minimum(side.lengths(rows), self.longest)
        if self.uses_text:
            costs += BYTES_PER_TOKEN * np.minimum(self._data.tokens.lengths(rows), self.longest)
        if self.uses_sentences:
            costs += (self._of_sentences[rows] * self.sentences_kept(rows)).astype(np.int64)
        return costs

    def left_by(self, own: Rows) -> int:
        """For outside rows and words."""
        return self.shard_bytes - int(self.of_rows(own).sum())

    def sentences_kept(self, rows: Rows) -> Weights:
        """The share of each row's sentences that its shard has room for."""
        most = BYTES_PER_LINK * self.longest
        shares: Weights = most / np.maximum(self._of_sentences[rows], most)
        return shares

    @cached_property
    def _of_sentences(self) -> Weights:
        """By citing row."""
        costs, ends = np.zeros(self.n_rows, np.float32), self._data.sentence_ends
        for some in in_blocks(len(ends), BLOCK):
            each = BYTES_PER_SENTENCE + BYTES_PER_TOKEN * self._data.sentences.lengths(some)
            np.add.at(costs, ends[some, 0], each.astype(np.float32))
        return costs
