"""What a draft, or one sentence, should cite."""

from collections.abc import Callable
from functools import partial
from itertools import chain

import numpy as np

from p2v_stream.answers.blend import Candidates, degree_of, linkedness
from p2v_stream.answers.closeness import is_far
from p2v_stream.answers.evidence import AuthorEvidence, LinkEvidence, nearest
from p2v_stream.answers.filters import Filter
from p2v_stream.answers.listing import Listing, Page
from p2v_stream.answers.reasons import reasons_to_cite
from p2v_stream.answers.related import RANKED, closest, depth_of
from p2v_stream.answers.search import has_title
from p2v_stream.answers.shared_terms import text_of
from p2v_stream.errors import NoKnownWords
from p2v_stream.events.drafts import UNNAMED, Passage
from p2v_stream.events.schema import Paper
from p2v_stream.indexes.neighbour_sums import MOST_LINKS, NeighbourSums
from p2v_stream.library.authors import author_key
from p2v_stream.model.inference import Drafts
from p2v_stream.snapshot.snapshot import Result, Snapshot
from p2v_stream.storage.arrays import Mask, Rows, Weights, as_rows, best, in_blocks, unit

CANDIDATES = 220  # from each kind of evidence, for a ranking of the usual length
OF_THE_DRAFT = 0.5  # how much its words count beside those of a sentence from it
VOTERS, SHARPNESS, COSINE_OF_VOTERS = 100, 15, 0.25
LEADERS = 8
SOME_WORDS = 20
BLOCK = 1 << 18
SOME_SENTENCES = 0.02  # for each paper


def recommend(snapshot: Snapshot, query: Paper | str, page: Page, among: Filter) -> Listing[Result]:
    found, reasons = _gather(snapshot, query, depth_of(page), among.mask(snapshot))
    draft = _sentence_and_draft(query)[1]
    cited = snapshot.library.cited_by(draft)
    by_match = found.rows[np.argsort(-found.features["match"])]
    likest = np.max(found.features.get("likest_sentence", 0), initial=0)
    if not cited and is_far(snapshot.library, draft, by_match, float(likest)):
        return Listing.of_nothing_close()
    scores = found.scores()
    if isinstance(query, str) and len(scores):  # a paper that has it as its title is first
        scores += (np.ptp(scores) + 1) * has_title(snapshot, found.rows, query)
    known = as_rows([*{*cited, snapshot.ids.find(draft.id)} - {None}])
    return closest(snapshot, found.rows, scores, page, reasons, known)


def evidence(
    snapshot: Snapshot, query: Paper | str, k: int, allowed: Mask | None = None
) -> Candidates:
    """The candidates, and what speaks for each."""
    return _gather(snapshot, query, k, allowed)[0]


def _gather(
    snapshot: Snapshot, query: Paper | str, k: int, allowed: Mask | None
) -> tuple[Candidates, Callable[[Rows], list[list[str]]]]:
    """Also gives what puts the evidence for some candidates in words."""
    sentence, draft = _sentence_and_draft(query)
    library, vectors = snapshot.library, snapshot.model.published
    count = CANDIDATES + max(k - RANKED, 0)
    drafts = Drafts.of_papers(library, [draft])
    cited = as_rows(drafts.links.references[0])
    written = " ".join(filter(None, [draft.title, *(draft.keywords or ()), draft.abstract]))
    fields = library.analyser.tokens_of(dict(draft))
    words = library.corpus.hashes(chain(*fields.values(), fields["title"]))  # the title twice
    match = text = snapshot.own_text.scores(words)
    if sentence is not None:
        match = snapshot.cited_as.scores(
            library.corpus.hashes(2 * library.analyser.tokens(sentence))
        )
    if isinstance(query, Passage):
        match = match / (match.max(initial=0) or 1) + OF_THE_DRAFT * text / (
            text.max(initial=0) or 1
        )
    view = snapshot.model.placement.encoder_view
    [projection] = view.project(drafts.embeddings)
    if not (match.any() or len(cited) or projection.any()):
        if not written.strip() and not draft.references:
            raise NoKnownWords("Give a draft's title, abstract or references, or a sentence.")
        raise NoKnownWords.of(written)
    [vector] = snapshot.model.infer(drafts) * snapshot.model.knows(drafts)[:, None]
    itself = as_rows([row for row in [library.ids.find(draft.id)] if row is not None])

    def papers(found: list[Rows], but: Rows) -> Rows:
        return library.suggestions.among(np.setdiff1d(np.concatenate(found), but))

    near = papers([_best_matches(match, count), nearest(snapshot, vector, count)], itself)
    mixed = partial(view.mixed, query=projection, familiar=drafts.familiarity[0])
    voters, shares = _voters(
        snapshot, near, mixed(text[near], near) + COSINE_OF_VOTERS * vectors(near) @ vector
    )
    references = library.graph.live.references
    votes = NeighbourSums(references, voters, shares / np.sqrt(1 + references.lengths(voters)))
    links = LinkEvidence(snapshot, cited)
    authors = AuthorEvidence(library, byline := _authors(snapshot, draft))
    reasons = partial(
        reasons_to_cite,
        snapshot,
        voters,
        cited,
        byline,
        words,
        text_of(dict(draft), library.analyser),
    )

    linked_sums = votes, links.cocited, authors.papers
    found = [near, *(sums.top(count if allowed is None else MOST_LINKS) for sums in linked_sums)]
    if allowed is not None:  # papers outside the filter still vote
        found = [some[allowed[some]][:count] for some in found]
        found += [_best_matches(match * allowed, count), nearest(snapshot, vector, count, allowed)]
    rows = papers(found, np.concatenate([cited, itself]))
    matches = mixed(match[rows], rows)
    leaders, relative = rows[best(matches, LEADERS)], matches / (matches.max(initial=0) or 1)
    features = snapshot.citations.features(rows) | authors.features(rows, leaders)
    features |= {
        "text": mixed(text[rows], rows),
        "match": relative,
        "best_match": relative**4,
        "cosine": vectors(rows) @ vector,
        "votes": np.sqrt(votes.sums(rows)),
        "near_the_leaders": vectors(rows) @ unit(vectors(leaders).sum(axis=0)),
    }
    linked = linkedness(library)
    if sentence is not None:
        taught = degree_of(library.sentences.count / max(library.ids.n_papers, 1), SOME_SENTENCES)
        cases = {
            "sentences": taught,
            "links": (1 - taught) * linked,
            "unlinked_library": (1 - taught) * (1 - linked),
        }
        del features["shared_author"]
        features |= _by_sentences(snapshot, sentence, rows)
        return Candidates("sentence", rows, features, cases), reasons
    features["cocited"] = np.sqrt(links.features(rows)["cocited"])
    long = degree_of(len(words), SOME_WORDS)
    cases = {
        "long": long * linked,
        "short": (1 - long) * linked,
        "long_unlinked_library": long * (1 - linked),
        "short_unlinked_library": (1 - long) * (1 - linked),
    }
    return Candidates("draft", rows, features, cases), reasons


def _sentence_and_draft(query: Paper | str) -> tuple[str | None, Paper]:
    """A sentence is also read as a draft's title, or as the start of it."""
    if isinstance(query, str):
        return query, Paper(id=UNNAMED, title=query)
    if isinstance(query, Passage):
        title = " ".join(filter(None, [query.context, query.title]))
        return query.context, query.model_copy(update={"title": title})
    return None, query


def _best_matches(scores: Weights, count: int) -> Rows:
    """Of the rows that match at all. In blocks, as choosing takes several times their memory."""
    found = as_rows([])
    for rows in in_blocks(len(scores), BLOCK):
        found = np.concatenate([found, rows[scores[rows] > 0]])
        found = found[best(scores[found], count)]
    return found


def _voters(snapshot: Snapshot, rows: Rows, likeness: Weights) -> tuple[Rows, Weights]:
    """The recent papers most like the query, which vote with their references, and their shares."""
    shares = np.exp(SHARPNESS * (likeness - likeness.max(initial=0)))
    shares *= snapshot.citations.recency(rows) + 1e-9
    chosen = best(shares, VOTERS)
    return rows[chosen], shares[chosen] / shares[chosen].sum()


def _by_sentences(snapshot: Snapshot, sentence: str, rows: Rows) -> dict[str, Weights]:
    """What the library's own citing sentences say about these rows, which are in order."""
    library, likest = snapshot.library, np.zeros(len(rows), np.float32)
    predicted: Weights = np.zeros(len(rows))
    if library.sentences.count:
        words, cited = (
            library.corpus.hashes(library.analyser.tokens(sentence)),
            library.sentences.ends.values[:, 1],
        )
        for start, likeness in snapshot.sentence_text.in_blocks(words):
            matches = np.flatnonzero(likeness)
            matches = matches[np.isin(cited[start + matches], rows)]
            np.maximum.at(likest, rows.searchsorted(cited[start + matches]), likeness[matches])
        if known := snapshot.known_words(sentence):
            predicted = snapshot.model.citation_logits(known, rows)
    return {"likest_sentence": likest, "hyperdoc2vec": predicted}


def _authors(snapshot: Snapshot, draft: Paper) -> Rows:
    keys = (author_key(author.model_dump(exclude_none=True)) for author in draft.authors or ())
    return as_rows([row for row in map(snapshot.authors.keys.find, keys) if row is not None])
