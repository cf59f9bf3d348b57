"""Interests, made ready to score papers.

An interest's papers may be of several subjects, and each has a threshold for its share of the
alerts. A paper's score for a subject is the sum of two cosines: of its vector with the mean of the
subject's seeds, and of its TF-IDF with theirs. With dismissed papers, a learnt `Preference` takes
the place of those means. A text counts as much as all of a subject's seeds together.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from p2v_stream.alerts.features import Papers
from p2v_stream.answers.feed.preference import Preference
from p2v_stream.answers.feed.subjects import Subject, subjects_of
from p2v_stream.answers.filters import Filter
from p2v_stream.events.drafts import UNNAMED
from p2v_stream.events.schema import Paper
from p2v_stream.indexes.word_weights import Words
from p2v_stream.library.library import Library
from p2v_stream.model.inference import Drafts
from p2v_stream.model.model import Model
from p2v_stream.state.interests import Interest
from p2v_stream.storage.arrays import Rows, Vectors, Weights, as_rows, best, unit

MOST_WORDS = 64
AWAY = 0.3  # the weight of dismissed papers against a text, as in Rocchio's method
LARGEST_SHARE = 0.2  # of all papers, so that a narrow filter or a quiet field lets no stranger in
TAIL = 10  # the best scores, from which a still higher threshold is estimated
PROFILES_PER_STEP = 16


class Target(NamedTuple):
    """What a paper of one subject is compared with."""

    vector: Vectors
    hashes: Rows
    weights: Vectors
    share: float


@dataclass(frozen=True)
class Profile:
    interest: Interest
    among: Filter
    seeds: list[str]  # the ids of those that are papers now
    judged: list[str]  # and of the dismissed ones too
    barred: frozenset[str]  # the ids that never match
    targets: list[Target]

    @classmethod
    def of(cls, model: Model, interest: Interest) -> "Profile":
        ids, among = model.library.ids, Filter.of(interest.filters)
        kept, dismissed = (
            as_rows(sorted({*map(ids.find_paper, names)} - {None}))
            for names in (interest.papers, interest.unlike)
        )
        dismissed = dismissed[~np.isin(dismissed, kept)]  # as after a merge
        text = [_of_text(model, interest.text)] if interest.text else []
        targets = [
            _joined([_of_papers(model, subject, dismissed), *text], subject.share)
            for subject in subjects_of(model, kept, dismissed)
        ]
        if text and len(dismissed) and not len(kept):
            targets = [_joined([*text, _away_from(model, dismissed)], 1)]
        judged = [ids.names[row] for row in np.r_[kept, dismissed].tolist()]
        left_out = (ids.names[row] for row in map(ids.find, among.exclude) if row is not None)
        barred = frozenset([*judged, *left_out])
        return cls(interest, among, judged[: len(kept)], judged, barred, targets)

    def has_version_of(self, library: Library, row: int) -> bool:
        """As when a preprint that it was made from appears in a journal."""
        known = (seed for seed in map(library.ids.find_paper, self.judged) if seed is not None)
        return library.suggestions.is_version_of(row, known)


def _of_papers(model: Model, subject: Subject, dismissed: Rows) -> Preference:
    if len(dismissed) and len(subject.kept):
        vector, hashes, weights = Preference.learnt(model, subject.kept, dismissed)
        return Preference(unit(vector), hashes, unit(weights))
    words = Words.of_papers(model.library.corpus, subject.kept)
    return Preference(
        subject.centre, words.hashes, words.weights / max(len(subject.kept), 1) ** 0.5
    )


def _away_from(model: Model, dismissed: Rows) -> Preference:
    """For an interest that has only a text, and so no paper to learn from."""
    centre = unit(model.published(dismissed[~model.blank(dismissed)]).sum(axis=0))
    vector, hashes, weights = _of_papers(model, Subject(dismissed, centre, 1), as_rows([]))
    return Preference(-AWAY * vector, hashes, -AWAY * weights)


def _of_text(model: Model, text: str) -> Preference:
    library, corpus = model.library, model.library.corpus
    draft = Drafts.of_papers(library, [Paper(id=UNNAMED, title=text)])
    stems = library.analyser.tokens(text)
    known = zip(map(corpus.words.find, stems), corpus.hashes(stems), strict=True)
    tokens = as_rows([hashed if row is None else row for row, hashed in known])
    words = Words.of_tokens(corpus, np.zeros_like(tokens), tokens)
    return Preference(model.infer(draft)[0] * model.knows(draft)[0], words.hashes, words.weights)


def _joined(parts: list[Preference], share: float) -> Target:
    vectors, hashes, weights = zip(*parts, strict=True)
    distinct, places = np.unique(np.concatenate(hashes), return_inverse=True)
    sums = np.bincount(places, np.concatenate(weights)).astype(np.float32)
    kept = best(np.abs(sums), MOST_WORDS)
    return Target(unit(np.sum(vectors, axis=0)), distinct[kept], unit(sums[kept]), share)


class Hit(NamedTuple):
    profile: int  # places among the profiles, and among the papers
    paper: int
    score: float


class Profiles:
    """Some profiles as matrices. Nothing matches until they have been calibrated."""

    def __init__(self, profiles: list[Profile]) -> None:
        self.profiles = profiles
        self._targets = targets = [target for one in profiles for target in one.targets]
        self._owners = [at for at, one in enumerate(profiles) for _ in one.targets]
        self._vectors = np.array([target.vector for target in targets])
        words = Words(
            as_rows(np.repeat(np.arange(len(targets)), [len(one.hashes) for one in targets])),
            np.concatenate([target.hashes for target in targets]),
            np.concatenate([target.weights for target in targets]),
        )
        self._vocabulary = np.unique(words.hashes)
        self._words = words.matrix(len(targets), self._vocabulary).T.tocsr()
        self._thresholds = np.full(len(targets), np.inf)

    def calibrate(self, recent: list[Papers], a_week: float) -> Iterator[None]:
        """Sets each threshold so that as many of the recent papers pass as its reader asked for."""
        parts = [np.empty((0, len(self._targets)), np.float32)]
        for papers in recent:
            parts.append(self._scores(papers))
            yield
        table = np.concatenate(parts).T
        place_of = {id: at for at, id in enumerate(id for papers in recent for id in papers.ids)}
        for at, target in enumerate(self._targets):
            profile = self.profiles[self._owners[at]]
            others = np.ones(table.shape[1], np.bool_)
            others[[place_of[id] for id in profile.barred if id in place_of]] = False
            scores = passing = table[at][others]
            if profile.among and recent:
                passes = np.concatenate([papers.passing(profile.among) for papers in recent])
                passing = table[at][others & passes]
            wanted = len(scores) * target.share * profile.interest.per_week / max(a_week, 1e-9)
            rank = int((1 - LARGEST_SHARE) * (len(scores) - 1))
            least = np.partition(scores, rank)[rank] if len(scores) > 1 else 0
            self._thresholds[at] = max(exceeded_by(wanted, passing), least, 0)
            if at % PROFILES_PER_STEP == 0 or profile.among:
                yield

    def hits(self, papers: Papers) -> list[Hit]:
        scores, found = self._scores(papers), dict[tuple[int, int], float]()
        is_high = scores > self._thresholds
        for at in np.flatnonzero(is_high.any(axis=0)).tolist():
            profile = self.profiles[owner := self._owners[at]]
            passes = is_high[:, at] & (papers.passing(profile.among) if profile.among else True)
            for place in np.flatnonzero(passes).tolist():
                if papers.ids[place] not in profile.barred:
                    score = round(float(scores[place, at]), 6)
                    found[owner, place] = max(score, found.get((owner, place), score))
        return [Hit(*places, score) for places, score in found.items()]

    def _scores(self, papers: Papers) -> Vectors:
        """Of shape (n_papers, n_targets)."""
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
