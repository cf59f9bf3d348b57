"""gensim's skip-gram, the yardstick for speed."""

import tempfile
import time
from pathlib import Path

import numpy as np
from gensim.models import Word2Vec

from p2v_stream.storage.arrays import Counts

WINDOW, SENTENCE = 5, 1000


class SkipGram:
    """One thread, 100 dimensions, 5 negatives, on rows with these frequencies.

    Windows are full and nothing is subsampled, so its pairs can be counted exactly. It reads a
    file, which is its fastest mode, and only its training loop is timed.
    """

    def __init__(self, frequencies: Counts) -> None:
        self._model = Word2Vec(
            vector_size=100,
            sg=1,
            negative=5,
            window=WINDOW,
            shrink_windows=False,
            sample=0,
            min_count=1,
            workers=1,
        )
        counts = np.maximum(frequencies, 1)
        self._model.build_vocab_from_freq({str(row): int(n) for row, n in enumerate(counts)})
        self._shares = counts / counts.sum()
        self._random = np.random.default_rng(0)

    def pairs_per_second(self, sentences: int = 200) -> float:
        """Times a long and a short call, as each call first copies the vocabulary."""
        pairs = sentences * (2 * WINDOW * SENTENCE - WINDOW * (WINDOW + 1))
        return pairs / (self._seconds(sentences + 10) - self._seconds(10))

    def _seconds(self, sentences: int) -> float:
        rows = self._random.choice(len(self._shares), (sentences, SENTENCE), p=self._shares)
        with tempfile.TemporaryDirectory() as scratch:
            corpus = Path(scratch, "corpus")
            np.savetxt(corpus, rows, "%d")
            started = time.perf_counter()
            self._model.train(corpus_file=str(corpus), total_words=rows.size, epochs=1)
            return time.perf_counter() - started
