"""Whether a text is far from everything in the library.

The published vectors cannot tell, as any text's lies among the papers. So it goes by the words, and
by the embeddings where there are any.
"""

from collections import Counter
from itertools import chain

import numpy as np

from p2v_stream.events.schema import Paper
from p2v_stream.events.text import tokenise
from p2v_stream.indexes.full_text.positions import Field, text_of
from p2v_stream.library.corpus import Corpus
from p2v_stream.library.library import Library
from p2v_stream.library.term_statistics import idf
from p2v_stream.storage.arrays import Counts, Rows, Weights, as_rows, unit

PAPERS_SAMPLED, PAPERS_COMPARED = 512, 20
# In standard deviations of the log count of a word in the library's papers. A text of n words may
# be rarer than those by RARER + BY_CHANCE / √n, and by more if a paper has a high TF-IDF cosine.
RARER, BY_CHANCE, PER_COSINE = 0.4, 1.5, 4
LEAST_DEVIATION = 1.3  # a library of a few papers has seen too few words to tell
ENOUGH_HELD = 0.5  # of the text's words: a paper that has more is close, however rare they are


def is_far(library: Library, draft: Paper, candidates: Rows, cosine: float = 0) -> bool:
    """The candidates for an answer come with the best matches of the words first.

    `cosine` is the draft's by TF-IDF with any other text that counts, such as a citing sentence.
    """
    if not _has_foreign_words(library, draft, candidates[:PAPERS_COMPARED], cosine):
        return False
    [embedding] = library.embeddings.of_drafts([draft])
    if not embedding.any():
        return True
    # The mean cosine of two papers is about the squared length of their mean.
    sample = _sample(len(library.ids))
    papers = library.embeddings.of_rows(sample[library.embeddings.has(sample)])
    usual = np.square(papers.sum(axis=0) / max(len(papers), 1)).sum()
    return bool((library.embeddings.of_rows(candidates) @ embedding).max(initial=0) < usual)


def _has_foreign_words(library: Library, draft: Paper, matches: Rows, cosine: float) -> bool:
    """They are far rarer than a paper's own words are, and no paper shares much of them."""
    corpus, analyser = library.corpus, library.analyser
    words = Counter(chain(*analyser.tokens_of(dict(draft)).values()))
    if not words or not len(usual := _usual_log_counts(corpus)):
        return False
    log_count = np.average(np.log(_counts(corpus, words)), weights=[*words.values()])
    excess = (usual.mean() - log_count) / max(usual.std(), LEAST_DEVIATION)
    excess -= RARER + BY_CHANCE / len(words) ** 0.5
    if excess <= PER_COSINE * cosine:
        return False
    query = _tf_idf(corpus, words)
    for record in map(library.catalogue.__getitem__, matches.tolist()):
        tokens = chain(
            *analyser.tokens_of(record).values(), tokenise(text_of(record, Field.BYLINE))
        )
        paper = _tf_idf(corpus, Counter(tokens))
        shared = query.keys() & paper.keys()
        cosine = sum(query[word] * paper[word] for word in shared)
        if PER_COSINE * cosine >= excess or len(shared) > ENOUGH_HELD * len(words):
            return False
    return True


def _sample(n_rows: int) -> Rows:
    return as_rows(np.arange(0, n_rows, n_rows // PAPERS_SAMPLED + 1))


def _usual_log_counts(corpus: Corpus) -> Weights:
    """Of each word in a sample of the papers."""
    tokens = corpus.tokens.items(_sample(corpus.tokens.n_rows))
    logs = np.zeros(len(tokens))
    logs[tokens >= 0] = np.log(corpus.counts.values[tokens[tokens >= 0]])
    return logs


def _counts(corpus: Corpus, words: Counter[str]) -> Counts:
    """1 for a word that is too rare for the vocabulary."""
    rows = map(corpus.words.find, words)
    return np.array([1 if row is None else corpus.counts.values[row] for row in rows], np.int64)


def _tf_idf(corpus: Corpus, words: Counter[str]) -> dict[str, float]:
    weights = idf(_counts(corpus, words), corpus.tokens.total + corpus.sentences.total)
    weights *= 1 + np.log([*words.values()], dtype=np.float32)
    return dict(zip(words, unit(weights).tolist(), strict=True))
