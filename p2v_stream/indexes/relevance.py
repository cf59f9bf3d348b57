"""Scores of every text against a bag of words' hashes."""

import threading
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from p2v_stream.indexes.postings import Postings, Texts
from p2v_stream.indexes.terms import pivoted
from p2v_stream.library.library import Library
from p2v_stream.library.term_statistics import idf, sampled_idf
from p2v_stream.storage.arrays import Rows, Vectors, in_blocks, unit

BLOCK = 1 << 18


class TfIdf:
    """TF-IDF over papers' own text, or over citing sentences."""

    def __init__(self, texts: Texts, cache: Path | None) -> None:
        self._texts, self.postings = texts, Postings(texts, cache)

    def refresh(self, rows: Rows) -> None:
        self.postings.refresh(rows)

    def scores(self, hashes: Rows) -> Vectors:
        """One for each row."""
        scores = np.zeros(len(self._texts), np.float32)
        for start, block in self.in_blocks(hashes):
            scores[start : start + len(block)] = block
        return scores

    def in_blocks(self, hashes: Rows) -> Iterator[tuple[int, Vectors]]:
        """The first row of each block, and the scores from there on."""
        parts = self.postings.parts()
        if not (n_texts := sum(part.n_texts for part in parts)):
            return
        n_tokens = sum(part.n_tokens for part in parts)
        typical = sum(part.sum_of_norms for part in parts) / n_texts
        terms, repeats = np.unique(hashes.astype(np.int64), return_counts=True)
        holders = self.postings.holders(terms)
        weights = unit((1 + np.log(repeats, dtype=np.float32)) * idf(holders, n_tokens))
        weights *= sampled_idf(holders, n_texts, n_tokens)
        for part in parts:
            places, rows, counts = part.postings(terms)
            norms = part.norms()
            sums = np.bincount(rows, weights[places] * (1 + np.log(counts)), len(norms))
            yield part.start, (sums / pivoted(norms, typical)).astype(np.float32)


class _Lengths(NamedTuple):
    by_paper: Vectors  # of its own text and the sentences that cite it
    n_texts: int
    mean: float


class CitedAs:
    """BM25 over a paper's own text and the sentences that cite it, as a share of the most that
    the query could score. Length counts little: it is mostly a sign of being cited.

    It reads the postings of both kinds of text, and has none of its own.
    """

    SATURATION, LENGTH_MATTERS = 2.0, 0.3
    MOST_UNMEASURED = 1e-4  # the share of papers that may change before all are measured again

    def __init__(self, library: Library, papers: Postings, sentences: Postings) -> None:
        self._library, self._papers, self._sentences = library, papers, sentences
        self._measured: _Lengths | None = None
        self._n_unmeasured, self._lock = 0, threading.Lock()

    def refresh(self, rows: Rows) -> None:
        self._n_unmeasured += len(rows)
        if self._n_unmeasured > self.MOST_UNMEASURED * len(self._library.ids):
            self._measured, self._n_unmeasured = None, 0

    def scores(self, hashes: Rows) -> Vectors:
        """One for each paper's row."""
        with self._lock:
            lengths = self._measured = self._measured or self._measure()
        scores, most = np.zeros(len(self._library.ids), np.float32), 0.0
        totals = np.zeros_like(scores)
        for term in np.unique(hashes).tolist():
            rows, counts = self._holding(term, totals)
            weight = float(np.log((lengths.n_texts + 1) / (max(len(rows), 1) + 0.5)))
            relative = np.ones(len(rows), np.float32)  # for a paper that is not yet measured
            is_measured = rows < len(lengths.by_paper)
            relative[is_measured] = lengths.by_paper[rows[is_measured]] / lengths.mean
            damping = self.SATURATION * (1 + self.LENGTH_MATTERS * (relative - 1))
            scores[rows] += weight * counts / (counts + damping)
            most += weight
        scores /= max(most, 1e-9)
        return scores

    def _holding(self, term: int, totals: Vectors) -> tuple[Rows, Vectors]:
        """The papers that hold a term or are cited with it. `totals` is all 0 before and after."""
        rows, counts = self._papers.holding(term)
        sentences, in_sentences = self._sentences.holding(term)
        if len(sentences):
            cited = self._library.sentences.ends.values[sentences, 1]
            totals[rows] = counts
            only_cited = np.unique(cited[totals[cited] == 0])
            np.add.at(totals, cited, in_sentences)
            rows = np.concatenate([rows, only_cited])
            counts, totals[rows] = totals[rows], 0
        return rows, counts

    def _measure(self) -> _Lengths:
        corpus, ends = self._library.corpus, self._library.sentences.ends.values
        lengths = np.zeros(len(self._library.ids), np.float32)
        for rows in in_blocks(len(lengths), BLOCK):
            lengths[rows] = corpus.tokens.lengths(rows) + corpus.title_lengths(rows)
        for rows in in_blocks(len(ends), BLOCK):
            np.add.at(lengths, ends[rows, 1], corpus.sentences.lengths(rows).astype(np.float32))
        n_texts = int(np.count_nonzero(lengths)) or 1
        return _Lengths(lengths, n_texts, max(float(lengths.sum(dtype=float)) / n_texts, 1))
