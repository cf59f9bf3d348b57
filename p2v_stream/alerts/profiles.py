"""Interests, made ready to score papers.

A paper's score is the sum of two cosines: of its vector with the mean of the interest's seeds, and
of its TF-IDF with theirs. A text counts as much as all the seed papers together.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from p2v_stream.alerts.features import Papers, Words
from p2v_stream.answers.filters import Filter
from p2v_stream.events.drafts import UNNAMED
from p2v_stream.events.schema import Paper
from p2v_stream.library.library import Library
from p2v_stream.model.inference import Drafts
from p2v_stream.model.model import Model
from p2v_stream.state.interests import Interest
from p2v_stream.storage.arrays import Rows, Vectors, Weights, as_rows, best, unit

MOST_WORDS = 64
LARGEST_SHARE = 0.2  # of all papers, so that a narrow filter or a quiet field lets no stranger in
TAIL = 10  # the best scores, from which a still higher threshold is estimated
PROFILES_PER_STEP = 16


@dataclass(frozen=True)
class Profile:
    interest: Interest
    among: Filter
    seeds: list[str]  # the ids of those that are papers now
    barred: frozenset[str]  # the ids that never match
    vector: Vectors
    hashes: Rows
    weights: Vectors

    @classmethod
    def of(cls, model: Model, interest: Interest) -> "Profile":
        ids, corpus = model.library.ids, model.library.corpus
        rows = as_rows(sorted({*map(ids.find_paper, interest.papers)} - {None}))
        vector = unit(model.published(rows[~model.blank(rows)]).sum(axis=0))
        parts = [Words.of_papers(corpus, rows)]
        if interest.text:
            draft = Drafts.of_papers(model.library, [Paper(id=UNNAMED, title=interest.text)])
            vector = unit(vector + model.infer(draft)[0] * model.knows(draft)[0])
            stems = model.library.analyser.tokens(interest.text)
            known = zip(map(corpus.words.find, stems), corpus.hashes(stems), strict=True)
            tokens = as_rows([hashed if row is None else row for row, hashed in known])
            parts.append(Words.of_tokens(corpus, np.zeros_like(tokens), tokens))
        shares = (
            part.weights / np.sqrt(max(n, 1))
            for part, n in zip(parts, [len(rows), 1], strict=False)
        )
        hashes, places = np.unique(np.concatenate([p.hashes for p in parts]), return_inverse=True)
        weights = np.bincount(places, np.concatenate([*shares])).astype(np.float32)
        kept = best(weights, MOST_WORDS)
        among = Filter.of(interest.filters)
        seeds = [ids.names[row] for row in rows.tolist()]
        left_out = (ids.names[row] for row in map(ids.find, among.exclude) if row is not None)
        barred = frozenset([*seeds, *left_out])
        return cls(interest, among, seeds, barred, vector, hashes[kept], unit(weights[kept]))

    def has_version_of(self, library: Library, row: int) -> bool:
        """As when a preprint that it was made from appears in a journal."""
        seeds = (seed for seed in map(library.ids.find_paper, self.seeds) if seed is not None)
        return library.suggestions.is_version_of(row, seeds)


class Hit(NamedTuple):
    profile: int  # places among the profiles, and among the papers
    paper: int
    score: float


class Profiles:
    """Some profiles as matrices. Nothing matches until they have been calibrated."""

    def __init__(self, profiles: list[Profile]) -> None:
        self.profiles = profiles
        self._vectors = np.array([profile.vector for profile in profiles])
        words = Words(
            as_rows(np.repeat(np.arange(len(profiles)), [len(one.hashes) for one in profiles])),
            np.concatenate([profile.hashes for profile in profiles]),
            np.concatenate([profile.weights for profile in profiles]),
        )
        self._vocabulary = np.unique(words.hashes)
        self._words = words.matrix(len(profiles), self._vocabulary).T.tocsr()
        self._thresholds = np.full(len(profiles), np.inf)

    def calibrate(self, recent: list[Papers], a_week: float) -> Iterator[None]:
        """Sets each threshold so that as many of the recent papers pass as its reader asked for."""
        parts = [np.empty((0, len(self.profiles)), np.float32)]
        for papers in recent:
            parts.append(self._scores(papers))
            yield
        table = np.concatenate(parts).T
        place_of = {id: at for at, id in enumerate(id for papers in recent for id in papers.ids)}
        for at, profile in enumerate(self.profiles):
            others = np.ones(table.shape[1], np.bool_)
            others[[place_of[id] for id in profile.barred if id in place_of]] = False
            scores = passing = table[at][others]
            if profile.among and recent:
                passes = np.concatenate([papers.passing(profile.among) for papers in recent])
                passing = table[at][others & passes]
            wanted = len(scores) * profile.interest.per_week / max(a_week, 1e-9)
            rank = int((1 - LARGEST_SHARE) * (len(scores) - 1))
            least = np.partition(scores, rank)[rank] if len(scores) > 1 else 0
            self._thresholds[at] = max(exceeded_by(wanted, passing), least, 0)
            if at % PROFILES_PER_STEP == 0 or profile.among:
                yield

    def hits(self, papers: Papers) -> list[Hit]:
        scores, found = self._scores(papers), []
        is_high = scores > self._thresholds
        for at in np.flatnonzero(is_high.any(axis=0)).tolist():
            profile = self.profiles[at]
            passes = is_high[:, at] & (papers.passing(profile.among) if profile.among else True)
            places = (
                p for p in np.flatnonzero(passes).tolist() if papers.ids[p] not in profile.barred
            )
            found += [Hit(at, place, round(float(scores[place, at]), 6)) for place in places]
        return found

    def _scores(self, papers: Papers) -> Vectors:
        """Of shape (n_papers, n_profiles)."""
        by_words = papers.words.matrix(len(papers), self._vocabulary) @ self._words
        scores: Vectors = papers.vectors @ self._vectors.T + by_words.toarray()
        return scores


def exceeded_by(count: float, scores: Weights) -> float:
    """The score that so many of these exceed. Among the best few it assumes an exponential tail."""
    if count >= len(scores) or len(scores) < 2:
        return -np.inf
    n_above = min(max(int(count), TAIL), len(scores) - 1)
    top = np.partition(scores, -n_above - 1)[-n_above - 1 :]
    return float(top[0] + (top[1:] - top[0]).mean() * max(np.log(n_above / count), 0))
