"""Papers related to some others, and why."""

from typing import Literal, get_args

import numpy as np

from p2v_stream.answers.blend import Candidates, degree_of, linkedness
from p2v_stream.answers.evidence import AuthorEvidence, LinkEvidence, nearest, text_likeness
from p2v_stream.answers.filters import Filter
from p2v_stream.errors import NoKnownWords, P2VError
from p2v_stream.indexes.neighbour_sums import MOST_LINKS
from p2v_stream.indexes.terms import hashes_of, occurrences
from p2v_stream.library.ids import Status
from p2v_stream.snapshot.snapshot import Result, Snapshot
from p2v_stream.storage.arrays import Mask, Rows, Vectors, Weights, as_rows, best, unit

Method = Literal["blend", "cosine", "links", "text"]
Ranking = tuple[Rows, Weights, list[list[str]]]  # the best rows, their scores and the reasons

NEAREST, CANDIDATES = 150, 60  # by cosine and by each other kind of evidence, beyond the k wanted
LEADERS = 8
LINKS_ALONE = {"cocited": 1, "coupled": 0.2, "linked": 0.3}
SOME_CITERS, SOME_REFERENCES = 3, 3
MUCH_ATTENTION = 10


def related(
    snapshot: Snapshot, papers: list[str | int], k: int, by: Method, among: Filter
) -> list[Result]:
    if by not in get_args(Method):
        raise P2VError(f"{by!r} is not one of {', '.join(get_args(Method))}.")
    if not papers:
        raise P2VError("Name at least one paper.")
    seeds = np.unique(as_rows(list(map(snapshot.row_of, papers))))
    method = {"blend": _by_blend, "cosine": _by_cosine, "links": _by_links, "text": _by_text}[by]
    rows, scores, reasons = method(snapshot, seeds, k, among.mask(snapshot))
    results = snapshot.results(rows, scores, k)
    for result, why in zip(results, reasons, strict=True):
        result["why"] = why
    return results


def evidence(
    snapshot: Snapshot, seeds: Rows, links: LinkEvidence, k: int, allowed: Mask | None = None
) -> Candidates:
    """The candidates of the blend, and what speaks for each."""
    library, query = snapshot.library, _direction(snapshot, seeds)
    authors = AuthorEvidence(library, library.authors.of_paper.items(seeds))
    count = k + len(seeds) + CANDIDATES if allowed is None else MOST_LINKS
    found = [*links.candidates(count), authors.papers.top(count)]
    found = [_eligible(snapshot, some, seeds, allowed)[: k + CANDIDATES] for some in found]
    found.append(nearest(snapshot, query, k + len(seeds) + NEAREST, allowed))
    rows = _eligible(snapshot, np.unique(np.concatenate(found)), seeds, allowed)

    cosine, text = snapshot.nearest.rough_vectors(rows) @ query, text_likeness(library, seeds, rows)
    leaders = rows[best(cosine + text, LEADERS)]
    features = links.features(rows) | authors.features(rows, leaders)
    features |= snapshot.citations.features(rows) | {
        "cocited": np.sqrt(features["cocited"]),
        "cosine": cosine,
        "text": text / (text.max(initial=0) or 1),  # what is high differs between libraries
    }
    references, citers = (side.lengths(seeds).mean() for side in library.graph.live.sides)
    cited, citing = degree_of(citers, SOME_CITERS), degree_of(references, SOME_REFERENCES)
    alone, linked = (1 - cited) * (1 - citing), linkedness(library)
    cases = {
        "cited": cited,
        "citing": (1 - cited) * citing,
        "unlinked": alone * linked,
        "unlinked_library": alone * (1 - linked),
    }
    return Candidates("similar", rows, features, cases)


def _by_blend(snapshot: Snapshot, seeds: Rows, k: int, allowed: Mask | None) -> Ranking:
    links = LinkEvidence(snapshot, seeds)
    found = evidence(snapshot, seeds, links, k, allowed)
    scores, features = found.scores(), found.features
    chosen = best(scores, k)
    reasons = links.reasons(found.rows[chosen])
    attention = snapshot.citations.of(found.rows[chosen])
    for why, place, citations in zip(reasons, chosen, attention, strict=True):
        if features["shared_author"][place]:
            why.append("an author in common")
        why.append(f"cosine {features['cosine'][place]:.2f}")
        if citations >= MUCH_ATTENTION:
            why.append("often cited lately" if snapshot.citations.present else "often cited")
    return found.rows[chosen], scores[chosen], reasons


def _by_links(snapshot: Snapshot, seeds: Rows, k: int, allowed: Mask | None) -> Ranking:
    links = LinkEvidence(snapshot, seeds)
    found = links.candidates(k + len(seeds) + CANDIDATES if allowed is None else MOST_LINKS)
    rows = _eligible(snapshot, np.unique(np.concatenate(found)), seeds, allowed)
    scores = np.sum([LINKS_ALONE[name] * x for name, x in links.features(rows).items()], axis=0)
    chosen = best(scores, k)
    return rows[chosen], scores[chosen], links.reasons(rows[chosen])


def _by_cosine(snapshot: Snapshot, seeds: Rows, k: int, allowed: Mask | None) -> Ranking:
    query = _direction(snapshot, seeds)
    found = snapshot.nearest.search(query, k + len(seeds), allowed) if query.any() else as_rows([])
    rows = _eligible(snapshot, found, seeds, allowed)
    return _plainly("cosine", rows, snapshot.model.published(rows) @ query, k)


def _by_text(snapshot: Snapshot, seeds: Rows, k: int, allowed: Mask | None) -> Ranking:
    if not len(words := hashes_of(snapshot.corpus, occurrences(snapshot.corpus, seeds)[1])):
        raise NoKnownWords.of(" ".join(snapshot.ids.names[seed] for seed in seeds))
    text = snapshot.own_text.scores(words)
    rows = _eligible(snapshot, as_rows(np.flatnonzero(text)), seeds, allowed)
    return _plainly("text", rows, text[rows], k)


def _direction(snapshot: Snapshot, seeds: Rows) -> Vectors:
    """Zero if the model knows nothing of any of them."""
    return unit(snapshot.model.published(seeds[~snapshot.model.blank(seeds)]).sum(axis=0))


def _plainly(name: str, rows: Rows, scores: Weights, k: int) -> Ranking:
    chosen = best(scores, k)
    return rows[chosen], scores[chosen], [[f"{name} {score:.2f}"] for score in scores[chosen]]


def _eligible(snapshot: Snapshot, rows: Rows, seeds: Rows, allowed: Mask | None) -> Rows:
    """Those that may be results, in the order given."""
    rows = snapshot.ids.having(Status.PAPER, rows[~np.isin(rows, seeds)])
    return rows if allowed is None else rows[allowed[rows]]


def near_vector(snapshot: Snapshot, vector: Vectors, k: int, among: Filter) -> list[Result]:
    dimension = snapshot.dimension
    if vector.shape != (dimension,) or not np.isfinite(vector).all():
        raise P2VError(f"A vector of this library is {dimension} finite numbers.")
    rows = snapshot.nearest.search(unit(vector), k, among.mask(snapshot))
    return snapshot.results(rows, snapshot.model.published(rows) @ unit(vector), k)
