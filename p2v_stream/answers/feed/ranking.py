"""One ranking for a reader, in which their subjects take turns."""

from collections.abc import Callable

import numpy as np

from p2v_stream.answers.blend import degree_of, linkedness
from p2v_stream.answers.evidence import nearest
from p2v_stream.answers.feed.judged import Judged
from p2v_stream.answers.feed.preference import Preference
from p2v_stream.answers.feed.subjects import subjects_of
from p2v_stream.snapshot.snapshot import Snapshot
from p2v_stream.storage.arrays import Mask, Rows, Weights, as_rows, unit

Scored = tuple[Rows, Weights]
Ranker = Callable[[Snapshot, Rows, int, Mask | None], Scored]

COMPARED = 2000  # papers nearest to the learnt vector, which are then scored by their words too
BLEND_MATTERS, WITH_LINKS = 0.2, 2  # beside the learnt model, which sees links only in the vectors
FIRST_RANK = 5  # so that the very first places do not count for too much


def for_reader(
    snapshot: Snapshot, judged: Judged, blend: Ranker, k: int, allowed: Mask | None
) -> Scored:
    model, (kept, dismissed, _) = snapshot.model, judged
    subjects = subjects_of(model, kept, dismissed)
    if len(subjects) == 1 and not len(dismissed):
        return blend(snapshot, kept, k, allowed)
    allowed = np.ones(len(snapshot.ids), np.bool_) if allowed is None else allowed.copy()
    allowed[kept] = allowed[dismissed] = False
    shares = [subject.share for subject in subjects]
    blends = [blend(snapshot, subject.kept, k, allowed) for subject in subjects]
    blended = _in_turns(blends, shares)
    if not len(dismissed):
        return blended

    preference = Preference.learnt(model, kept, dismissed)
    rows = np.union1d(blended[0], nearest(snapshot, unit(preference.vector), k + COMPARED, allowed))
    learnt = preference.scores(model, rows)
    weight = BLEND_MATTERS + WITH_LINKS * linkedness(snapshot.library)

    def joined(some: Mask, by_blend: Scored) -> Scored:
        """By a weighted geometric mean of the two ranks."""
        ranks = _ranks(learnt[some]), _ranks_in(by_blend, rows)[some]
        return rows[some], -np.dot([1, weight], np.log(FIRST_RANK + np.array(ranks)))

    owners = (model.published(rows) @ np.array([one.centre for one in subjects]).T).argmax(axis=1)
    lists = [joined(owners == at, by_blend) for at, by_blend in enumerate(blends)]
    # Where most is dismissed, as in screening, most turns go to the best paper of any subject.
    free = degree_of(len(dismissed), len(kept))
    lists.append(joined(np.ones(len(rows), np.bool_), blended))
    return _in_turns(lists, [*(share * (1 - free) for share in shares), free])


def _in_turns(lists: list[Scored], shares: list[float]) -> Scored:
    """By Sainte-Laguë's method, so that every start of the list is shared in proportion."""
    rows = np.concatenate([rows for rows, _ in lists])
    pairs = zip(lists, shares, strict=True)
    scores = np.concatenate([share / (2 * _ranks(scores) + 1) for (_, scores), share in pairs])
    order = np.argsort(-scores, kind="stable")
    distinct, firsts = np.unique(rows[order], return_index=True)
    return distinct, scores[order[firsts]]


def _ranks_in(ranking: Scored, rows: Rows) -> Rows:
    """Of sorted rows, which include the ranking's. The others share the last place."""
    ranked, scores = ranking
    ranks = as_rows(np.full(len(rows), len(ranked)))
    ranks[rows.searchsorted(ranked)] = _ranks(scores)
    return ranks


def _ranks(scores: Weights) -> Rows:
    """From 0, for the highest."""
    return as_rows(np.argsort(np.argsort(-scores, kind="stable")))
