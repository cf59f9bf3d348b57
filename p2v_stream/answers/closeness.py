"""Whether a text is far from everything in the library.

The vectors cannot tell, as any text's vector lies among the papers. So it goes by the words: they
are far rarer in the library than a paper's own words are, and no paper shares much of them.
"""

from collections import Counter

import numpy as np

from p2v_stream.events.text import tokenise
from p2v_stream.indexes.full_text.positions import Field, text_of
from p2v_stream.indexes.terms import rarity
from p2v_stream.library.corpus import Corpus
from p2v_stream.snapshot.snapshot import Snapshot
from p2v_stream.storage.arrays import Counts, Rows, Weights, as_rows, best, unit

PAPERS_SAMPLED, PAPERS_COMPARED = 512, 20
# In standard deviations of the log count of a word in the library's papers. A text of n words may
# be rarer than those by RARER + BY_CHANCE / √n, and by more if a paper has a high TF-IDF cosine.
RARER, BY_CHANCE, PER_COSINE = 0.35, 1.5, 4
LEAST_DEVIATION = 1.3  # a library of a few papers has seen too few words to tell
ENOUGH_HELD = 0.5  # of the text's words: a paper that has more is close, however rare they are


def is_far(snapshot: Snapshot, text: str, rows: Rows, matches: Weights) -> bool:
    """`rows` are the candidates for an answer, and `matches` say how well their words match."""
    corpus, words = snapshot.corpus, Counter(tokenise(text))
    if not words or not len(usual := _usual_log_counts(corpus)):
        return False
    log_count = np.average(np.log(_counts(corpus, words)), weights=[*words.values()])
    excess = (usual.mean() - log_count) / max(usual.std(), LEAST_DEVIATION)
    excess -= RARER + BY_CHANCE / len(words) ** 0.5
    if excess <= 0:
        return False
    query = _tf_idf(corpus, words)
    for row in rows[best(matches, PAPERS_COMPARED)].tolist():
        record = snapshot.catalogue[row]
        paper = _tf_idf(corpus, Counter(tokenise(" ".join(text_of(record, f) for f in Field))))
        shared = query.keys() & paper.keys()
        cosine = sum(query[word] * paper[word] for word in shared)
        if PER_COSINE * cosine >= excess or len(shared) > ENOUGH_HELD * len(words):
            return False
    return True


def _usual_log_counts(corpus: Corpus) -> Weights:
    """Of each word in a sample of the papers."""
    n_rows = corpus.tokens.n_rows
    tokens = corpus.tokens.items(as_rows(np.arange(0, n_rows, n_rows // PAPERS_SAMPLED + 1)))
    logs = np.zeros(len(tokens))
    logs[tokens >= 0] = np.log(corpus.counts.values[tokens[tokens >= 0]])
    return logs


def _counts(corpus: Corpus, words: Counter[str]) -> Counts:
    """1 for a word that is too rare for the vocabulary."""
    rows = map(corpus.words.find, words)
    return np.array([1 if row is None else corpus.counts.values[row] for row in rows], np.int64)


def _tf_idf(corpus: Corpus, words: Counter[str]) -> dict[str, float]:
    idf = rarity(_counts(corpus, words), corpus.tokens.total + corpus.sentences.total)
    weights = (1 + np.log([*words.values()], dtype=np.float32)) * idf
    return dict(zip(words, unit(weights).tolist(), strict=True))
