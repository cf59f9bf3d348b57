"""What to train next, and at what rate.

A batch is charged its `work`: the pairs that a retrain would spend on what it changed. Some is
spent on the changed rows and some on replay. More is saved up until the library has grown by a
tenth. The learning rate follows the backlog, so that lump raises it enough for the space to
reorder itself, and it falls as the backlog empties. The totals do not depend on how arrivals are
cut into batches.
"""

from collections import deque
from dataclasses import dataclass

from p2v_stream.model.hyperparameters import Hyperparameters
from p2v_stream.model.objectives import Roots

# As multiples of a batch's work.
FRESH, REPLAY, SAVED_UP = 1.0, 0.3, 0.4
GROWTH_SAVED_UP = 0.1
LOWEST_RATE_SHARE = 0.05  # of the highest rate
LOWEST_OFFLINE_RATE = 0.0001
MOST_FRESH_BATCHES = 64


@dataclass
class TrainingStep:
    roots: Roots | None  # None stands for replay over the whole library
    pairs: int
    rate: float = 0


class Schedule:
    def __init__(self, replay: int = 0, grown: float = 0, offline: bool = False) -> None:
        self.grown = grown
        self._replay, self.offline = replay, offline
        self._fresh: deque[TrainingStep] = deque()

    @property
    def backlog(self) -> int:
        return self._replay + sum(step.pairs for step in self._fresh)

    @property
    def only_replay(self) -> bool:
        """Whether no pairs wait for changed rows, which come first."""
        return not self._fresh

    @property
    def backlog_on_changes(self) -> int:
        return self.backlog - self._replay

    def direct(self, pairs: int, roots: Roots) -> None:
        """So many pairs of the backlog go to these changed rows, and not to replay."""
        self._replay -= pairs
        self._fresh.append(TrainingStep(roots, pairs))

    def charge(self, roots: Roots, share: float, params: Hyperparameters) -> None:
        """For a batch that changed this share of the library."""
        work = share * params.full
        # Early in an offline run the rate is so high that a step on a few rows bends the space.
        self.offline &= self.backlog > params.full / 2
        if self.offline:
            self._replay += round(FRESH * work)
        elif fresh := round(FRESH * work):
            self._fresh.append(TrainingStep(roots, fresh))
        if len(self._fresh) > MOST_FRESH_BATCHES:  # in a backlog, replay covers the oldest
            self._replay += self._fresh.popleft().pairs
        self._replay += round(REPLAY * work)
        self.grown += share
        if self.grown >= GROWTH_SAVED_UP:
            self._replay += round(SAVED_UP * self.grown * params.full)
            self.grown = 0
        self._replay = min(self._replay, max(params.full, 1))

    def take(self, limit: int, params: Hyperparameters) -> TrainingStep:
        """Takes the next pairs from the backlog."""
        backlog = self.backlog
        left = min(backlog / max(params.full, 1), 1)
        if self.offline:
            rate = max(params.rate * left, LOWEST_OFFLINE_RATE)
        else:
            rate = params.rate * max(left ** (1 / 3), LOWEST_RATE_SHARE)
        limit = min(limit, max(backlog // 16, 2000))  # so that the rate falls for a small one too
        if not self._fresh:
            pairs = min(limit, self._replay)
            self._replay -= pairs
            return TrainingStep(None, pairs, rate)
        oldest = self._fresh[0]
        pairs = min(limit, oldest.pairs)
        oldest.pairs -= pairs
        if not oldest.pairs:
            self._fresh.popleft()
        return TrainingStep(oldest.roots, pairs, rate)

    def take_replay(self, due: int, limit: int, params: Hyperparameters) -> list[tuple[int, float]]:
        """So many pairs, as the pairs and rates of steps. The backlog must be all replay."""
        steps = []
        while due:
            step = self.take(min(due, limit), params)
            steps.append((step.pairs, step.rate))
            due -= step.pairs
        return steps
