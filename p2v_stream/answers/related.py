"""Papers related to some others, and why."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Literal, get_args

import numpy as np

from p2v_stream.answers.blend import Candidates, degree_of, linkedness
from p2v_stream.answers.evidence import AuthorEvidence, LinkEvidence, nearest, text_likeness
from p2v_stream.answers.feed.judged import Ids, Judged
from p2v_stream.answers.feed.ranking import Scored, for_reader
from p2v_stream.answers.filters import Filter
from p2v_stream.answers.listing import Listing, Page
from p2v_stream.answers.reasons import reasons_for_related
from p2v_stream.errors import NoKnownWords, P2VError
from p2v_stream.indexes.neighbour_sums import MOST_LINKS
from p2v_stream.indexes.terms import hashes_of, occurrences
from p2v_stream.snapshot.snapshot import Result, Snapshot
from p2v_stream.storage.arrays import Mask, Rows, Vectors, Weights, as_rows, best, unit

Method = Literal["blend", "cosine", "links", "text"]

RANKED = 100  # papers make a ranking that has no natural end, unless one page asks for more
NEAREST, CANDIDATES = 160, 70  # by cosine and by each other kind of evidence, for that many
OTHER_VERSIONS = 20  # spare candidates, for those that are a second version of a work
LEADERS = 8
LINKS_ALONE = {"cocited": 1, "coupled": 0.2, "linked": 0.3}
SOME_CITERS, SOME_REFERENCES = 3, 3


def related(
    snapshot: Snapshot,
    papers: Sequence[str | int],
    page: Page | int,
    by: Method,
    among: Filter,
    unlike: Ids = (),
    hinting: bool = True,
) -> Listing[Result]:
    page = Page(page) if isinstance(page, int) else page
    if by not in get_args(Method):
        raise P2VError(f"{by!r} is not one of {', '.join(get_args(Method))}.")
    if not papers:
        raise P2VError("Name at least one paper.")
    judged = Judged.of(snapshot, papers, unlike, hinting)
    if len(papers) == 1:
        snapshot.row_of(papers[0])  # which says if it was deleted
    if len(judged.dismissed) and by != "blend":
        raise P2VError(f"Only the blend learns from dismissed papers. With {by!r}, exclude them.")
    seeds, k, allowed = np.sort(judged.kept), depth_of(page), among.mask(snapshot)
    listing: Listing[Result] = Listing([], 0)
    if len(seeds):
        if by == "blend":
            rows, scores = for_reader(snapshot, judged._replace(kept=seeds), _by_blend, k, allowed)
        else:
            method = {"cosine": _by_cosine, "links": _by_links, "text": _by_text}[by]
            rows, scores = method(snapshot, seeds, k, allowed)
        reasons = partial(reasons_for_related, snapshot, seeds)
        listing = closest(snapshot, rows, scores, page, reasons, np.r_[seeds, judged.dismissed])
    listing.skipped = judged.skipped
    return listing


def depth_of(page: Page) -> int:
    """How many are ranked. The offset plays no part, so that all pages are of one ranking."""
    return max(page.k, RANKED)


def closest(
    snapshot: Snapshot,
    rows: Rows,
    scores: Weights,
    page: Page,
    reasons: Callable[[Rows], list[list[str]]] | None = None,
    known: Rows | None = None,
) -> Listing[Result]:
    """One page of the best of these candidates, without other versions of `known` papers."""
    leading = best(scores, 2 * depth_of(page))
    places, scores = snapshot.library.suggestions.one_version(
        rows[leading], scores[leading], as_rows([]) if known is None else known
    )
    rows = rows[leading[places]]
    ranked = best(scores, depth_of(page))
    chosen = ranked[page.places(snapshot, rows[ranked], scores[ranked])]
    results = snapshot.described(rows[chosen], scores[chosen])
    for result, why in zip(results, reasons(rows[chosen]) if reasons else (), strict=False):
        result["why"] = why
    return Listing(results, len(ranked))


def evidence(
    snapshot: Snapshot, seeds: Rows, links: LinkEvidence, k: int, allowed: Mask | None = None
) -> Candidates:
    """The candidates of the blend, and what speaks for each."""
    library, query = snapshot.library, _direction(snapshot, seeds)
    authors = AuthorEvidence(library, library.authors.of_paper.items(seeds))
    more = max(k - RANKED, 0)
    count = more + len(seeds) + CANDIDATES if allowed is None else MOST_LINKS
    found = [*links.candidates(count), authors.papers.top(count)]
    found = [_eligible(snapshot, some, seeds, allowed)[: more + CANDIDATES] for some in found]
    found.append(nearest(snapshot, query, more + len(seeds) + NEAREST, allowed))
    rows = _eligible(snapshot, np.unique(np.concatenate(found)), seeds, allowed)

    cosine, text = snapshot.model.published(rows) @ query, text_likeness(library, seeds, rows)
    view = snapshot.model.placement.encoder_view
    text = view.mixed(text, rows, unit(view.of_rows(seeds).sum(axis=0)))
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


def _by_blend(snapshot: Snapshot, seeds: Rows, k: int, allowed: Mask | None) -> Scored:
    found = evidence(snapshot, seeds, LinkEvidence(snapshot, seeds), k, allowed)
    return found.rows, found.scores()


def _by_links(snapshot: Snapshot, seeds: Rows, k: int, allowed: Mask | None) -> Scored:
    links = LinkEvidence(snapshot, seeds)
    found = links.candidates(k + len(seeds) + CANDIDATES if allowed is None else MOST_LINKS)
    rows = _eligible(snapshot, np.unique(np.concatenate(found)), seeds, allowed)
    return rows, np.sum([LINKS_ALONE[name] * x for name, x in links.features(rows).items()], axis=0)


def _by_cosine(snapshot: Snapshot, seeds: Rows, k: int, allowed: Mask | None) -> Scored:
    query = _direction(snapshot, seeds)
    count = k + len(seeds) + OTHER_VERSIONS
    found = snapshot.nearest.search(query, count, allowed) if query.any() else as_rows([])
    rows = _eligible(snapshot, found, seeds, allowed)
    return rows, snapshot.model.published(rows) @ query


def _by_text(snapshot: Snapshot, seeds: Rows, k: int, allowed: Mask | None) -> Scored:
    if not len(words := hashes_of(snapshot.corpus, occurrences(snapshot.corpus, seeds)[1])):
        raise NoKnownWords.of(" ".join(snapshot.ids.names[seed] for seed in seeds))
    text = snapshot.own_text.scores(words)
    rows = _eligible(snapshot, as_rows(np.flatnonzero(text)), seeds, allowed)
    return rows, text[rows]


def _direction(snapshot: Snapshot, seeds: Rows) -> Vectors:
    """Zero if the model knows nothing of any of them."""
    return unit(snapshot.model.published(seeds[~snapshot.model.blank(seeds)]).sum(axis=0))


def _eligible(snapshot: Snapshot, rows: Rows, seeds: Rows, allowed: Mask | None) -> Rows:
    """Those that may be results, in the order given."""
    rows = snapshot.library.suggestions.among(rows[~np.isin(rows, seeds)])
    return rows if allowed is None else rows[allowed[rows]]


def near_vector(snapshot: Snapshot, vector: Vectors, page: Page, among: Filter) -> Listing[Result]:
    dimension = snapshot.dimension
    if vector.shape != (dimension,) or not np.isfinite(vector).all():
        raise P2VError(f"A vector of this library is {dimension} finite numbers.")
    rows = snapshot.nearest.search(
        unit(vector), depth_of(page) + OTHER_VERSIONS, among.mask(snapshot)
    )
    return closest(snapshot, rows, snapshot.model.published(rows) @ unit(vector), page)
