"""Papers related to some others, and why."""

from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np

from p2v_stream.answers.desk import Desk, NoKnownWords, Result
from p2v_stream.answers.indexes.tally import Tally
from p2v_stream.errors import P2VError
from p2v_stream.library.arrays import Mask, Rows, Vectors, Weights, as_rows, best, unit
from p2v_stream.library.dates import UNDATED, last_day
from p2v_stream.library.ids import Status

Method = Literal["blend", "cosine", "links", "text"]

CANDIDATES = 100  # from each kind of evidence, beyond those asked for
WEIGHTS: dict[Method, dict[str, float]] = {
    "blend": {
        "cosine": 4.6,
        "cocited": 2.1,
        "coupled": 0.1,
        "linked": 0.42,
        "attention": 0.7,
        "recency": 1.7,
    },
    "links": {"cocited": 1, "coupled": 0.2, "linked": 0.3},
    "cosine": {"cosine": 1},
    "text": {"text": 1},
}
MUCH_ATTENTION = 10


@dataclass(frozen=True)
class Years:
    """Both ends count. Undated papers are left out once either is set."""

    since: int | None = None
    until: int | None = None

    def mask(self, desk: Desk) -> Mask | None:
        if self.since is None and self.until is None:
            return None
        first, last = self.since or 1, 9999 if self.until is None else self.until
        if not 1 <= first <= last <= 9999:
            raise P2VError(f"There are no years from {first} to {last}.")
        days = desk.library.dates.days.values
        start = max(last_day(f"{first}-01-01"), UNDATED + 1)
        return (days >= start) & (days <= last_day(str(last)))


class LinkEvidence:
    """What the citation graph says about papers that go with the seeds."""

    def __init__(self, desk: Desk, seeds: Rows) -> None:
        self._desk, self._seeds, self._links = desk, seeds, desk.library.graph.live
        references, citers = self._links.sides
        citing, cited = citers.items(seeds), references.items(seeds)
        # Each seed's share is scaled as in a cosine, so a famous seed does not drown the others.
        weights = (
            desk.attention.recency(citing)
            / np.sqrt(1 + desk.attention.of(seeds))[citers.owners(seeds)]
        )
        self.cocited = Tally(references, citing, weights)
        weights = 1 / np.sqrt(1 + references.lengths(seeds))[references.owners(seeds)]
        self.coupled = Tally(citers, cited, weights)
        self.citing, self.cited = Tally(citers, seeds), Tally(references, seeds)

    def candidates(self, count: int) -> list[Rows]:
        return [tally.top(count) for tally in (self.cocited, self.coupled, self.citing, self.cited)]

    def features(self, rows: Rows) -> dict[str, Weights]:
        sums = {
            "cocited": self.cocited.sums(rows) / np.sqrt(1 + self._desk.attention.of(rows)),
            "coupled": self.coupled.sums(rows) / np.sqrt(1 + self._links.references.lengths(rows)),
            "linked": self.citing.sums(rows) + self.cited.sums(rows),
        }
        return {name: values / max(len(self._seeds), 1) for name, values in sums.items()}

    def reasons(self, rows: Rows) -> list[list[str]]:
        seed = "it" if len(self._seeds) == 1 else "a seed"
        templates = {
            f"cited with {seed} {{}}×": self.cocited,
            "references in common: {}": self.coupled,
            f"cites {seed}": self.citing,
            f"cited by {seed}": self.cited,
        }
        counts = np.transpose([tally.counts(rows) for tally in templates.values()])
        return [
            [text.format(int(n)) for text, n in zip(templates, found, strict=True) if n]
            for found in counts
        ]


def related(desk: Desk, papers: list[str | int], k: int, by: Method, years: Years) -> list[Result]:
    if by not in get_args(Method):
        raise P2VError(f"{by!r} is not one of {', '.join(get_args(Method))}.")
    if not papers:
        raise P2VError("Name at least one paper.")
    seeds, weights = np.unique(as_rows(list(map(desk.row_of, papers)))), WEIGHTS[by]
    links = LinkEvidence(desk, seeds) if "cocited" in weights else None
    rows, features = evidence(desk, seeds, k, by, links, years.mask(desk))
    scores = np.sum([weight * features[name] for name, weight in weights.items()], axis=0)
    chosen = best(scores, k)

    results = desk.results(rows, scores, k)
    reasons = links.reasons(rows[chosen]) if links else [[] for _ in results]
    for result, why, place in zip(results, reasons, chosen, strict=True):
        why += [
            f"{name} {features[name][place]:.2f}" for name in ("cosine", "text") if name in weights
        ]
        if "attention" in weights and desk.attention.of(rows[place]) >= MUCH_ATTENTION:
            why.append("often cited lately" if desk.attention.present else "often cited")
        result["why"] = why
    return results


def evidence(
    desk: Desk, seeds: Rows, k: int, by: Method, links: LinkEvidence | None, allowed: Mask | None
) -> tuple[Rows, dict[str, Weights]]:
    """Candidates, and each kind of evidence for each."""
    count, found = k + len(seeds) + CANDIDATES, []
    features: dict[str, Weights] = {}
    if links:
        found += links.candidates(count if allowed is None else len(allowed))
    if uses_vectors := "cosine" in WEIGHTS[by]:
        query = unit(desk.nearest.vectors[seeds].mean(axis=0))
        found.append(desk.nearest.search(query, count, allowed))
    if by == "text":
        tokens = desk.library.corpus.tokens.items(seeds)
        if not (tokens >= 0).any():
            raise NoKnownWords.of(" ".join(desk.library.ids.names[seed] for seed in seeds))
        text = desk.own_text.scores(tokens[tokens >= 0].tolist())
        found.append(
            best(
                np.where((text > 0) & (True if allowed is None else allowed), text, -np.inf), count
            )
        )

    rows = desk.library.ids.having(Status.PAPER, np.setdiff1d(np.concatenate(found), seeds))
    rows = rows if allowed is None else rows[allowed[rows]]
    if links:
        features |= links.features(rows) | desk.attention.features(rows)
    if uses_vectors:
        features["cosine"] = desk.nearest.vectors[rows] @ query
    if by == "text":
        features["text"] = text[rows]
    return rows, features


def near_vector(desk: Desk, vector: Vectors, k: int, years: Years) -> list[Result]:
    dimension = desk.engine.settings.dimension
    if vector.shape != (dimension,) or not np.isfinite(vector).all():
        raise P2VError(f"A vector of this library is {dimension} finite numbers.")
    rows = desk.nearest.search(unit(vector), k, years.mask(desk))
    return desk.results(rows, desk.nearest.vectors[rows] @ unit(vector), k)
