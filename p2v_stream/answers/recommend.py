"""What a draft, or one sentence, should cite. A score is a log-odds, up to a constant."""

import numpy as np

from p2v_stream.answers.desk import Desk, NoKnownWords, Result
from p2v_stream.answers.indexes.tally import Tally
from p2v_stream.answers.related import LinkEvidence
from p2v_stream.events.drafts import UNNAMED
from p2v_stream.events.schema import Paper
from p2v_stream.library.arrays import Rows, Weights, as_rows, best, unit
from p2v_stream.library.ids import Status
from p2v_stream.model.inference import Drafts

Evidence = tuple[Rows, dict[str, Weights]]

CANDIDATES = 200  # from each kind of evidence, beyond those asked for
VOTERS, SHARPNESS = 60, 15
LEADERS = 5
FOR_DRAFTS = {
    "votes": 0.55,
    "text": 4.4,
    "cosine": 3.1,
    "near the voters": 2.5,
    "cited with its references": 2,
    "attention": 0.57,
    "recency": 1.7,
}
FOR_SENTENCES = {
    "lexical": 3.5,
    "likest sentence": 6,
    "text": 4.2,
    "hyperdoc2vec": 0.3,
    "near the leaders": 3.7,
    "attention": 0.35,
    "recency": 3,
}


def recommend(desk: Desk, query: Paper | str, k: int) -> list[Result]:
    """Where no citing sentence has taught it how papers are cited, a sentence is a draft."""
    if isinstance(query, str) and desk.library.sentences.count:
        return _ranked(desk, sentence_evidence(desk, query, k), FOR_SENTENCES, k)
    draft = Paper(id=UNNAMED, title=query) if isinstance(query, str) else query
    return _ranked(desk, draft_evidence(desk, draft, k), FOR_DRAFTS, k)


def draft_evidence(desk: Desk, draft: Paper, k: int) -> Evidence:
    """The papers most like the draft vote with their own reference lists."""
    library, vectors, count = desk.library, desk.nearest.vectors, k + CANDIDATES
    drafts = Drafts.of_papers(library, [draft])
    cited, written = (
        as_rows(drafts.links.references[0]),
        f"{draft.title or ''} {draft.abstract or ''}",
    )
    if not (words := desk.known_words(written)) and not len(cited):
        raise NoKnownWords.of(written.strip())
    text, [vector] = desk.own_text.scores(words), desk.engine.infer(drafts)
    itself = as_rows([row for row in [library.ids.find(draft.id)] if row is not None])

    alike = np.union1d(best(text, count), desk.nearest.search(vector, count))
    alike = library.ids.having(Status.PAPER, np.setdiff1d(alike, itself))
    likeness = text[alike] + vectors[alike] @ vector / 2
    shares = np.exp(SHARPNESS * likeness) * np.sqrt(desk.attention.recency(alike) + 1e-9)
    chosen = best(shares, VOTERS)
    voters, shares = alike[chosen], shares[chosen] / shares[chosen].sum()
    votes, links = Tally(library.graph.live.references, voters, shares), LinkEvidence(desk, cited)

    found = np.concatenate([alike, votes.top(count), links.cocited.top(count)])
    rows = library.ids.having(Status.PAPER, np.setdiff1d(found, np.concatenate([cited, itself])))
    return rows, desk.attention.features(rows) | {
        "votes": np.log1p(100 * votes.sums(rows)),
        "text": text[rows],
        "cosine": vectors[rows] @ vector,
        "near the voters": vectors[rows] @ unit(shares @ vectors[voters]),
        "cited with its references": links.features(rows)["cocited"],
    }


def sentence_evidence(desk: Desk, sentence: str, k: int) -> Evidence:
    if not (words := desk.known_words(sentence)):
        raise NoKnownWords.of(sentence)
    engine, library, vectors, count = (
        desk.engine,
        desk.library,
        desk.nearest.vectors,
        k + CANDIDATES,
    )
    lexical, text = desk.cited_as.scores(words), desk.own_text.scores(words)
    likest = np.zeros_like(text)
    np.maximum.at(likest, library.sentences.ends.values[:, 1], desk.sentences.scores(words))
    predicted = engine.papers.u.vectors @ engine.mix.mean_input(words)
    leaders = unit(vectors[best(lexical, LEADERS)].mean(axis=0))

    is_paper = library.ids.mask(Status.PAPER)
    found = [best(np.where(is_paper, s, -np.inf), count) for s in (lexical, text, predicted)]
    rows = np.unique(np.concatenate([*found, desk.nearest.search(leaders, count)]))
    return rows, desk.attention.features(rows) | {
        "lexical": lexical[rows] / max(lexical.max(), 1e-9),
        "likest sentence": likest[rows],
        "text": text[rows],
        "hyperdoc2vec": predicted[rows],
        "near the leaders": vectors[rows] @ leaders,
    }


def _ranked(desk: Desk, evidence: Evidence, weights: dict[str, float], k: int) -> list[Result]:
    rows, features = evidence
    scores = np.sum([weight * features[name] for name, weight in weights.items()], axis=0)
    return desk.results(rows, scores, k)
