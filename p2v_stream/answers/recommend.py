"""What a draft, or one sentence, should cite."""

import numpy as np

from p2v_stream.answers.desk import Desk, NoKnownWords, Result
from p2v_stream.answers.indexes.tally import Tally
from p2v_stream.answers.related import LinkEvidence
from p2v_stream.events.schema import UNNAMED, Paper
from p2v_stream.library.arrays import Rows, Weights, as_rows, best
from p2v_stream.library.ids import Status
from p2v_stream.model.inference import Drafts

Evidence = tuple[Rows, dict[str, Weights]]

CANDIDATES = 200  # from each kind of evidence, beyond those asked for
X = dict(voters=60, mix=0.5, sharp=10, rec=0.5)  # noqa
FOR_DRAFTS = {"votes": 1, "text": 1, "cosine": 0.2, "attention": 0.02, "recency": 0.1, "cocited": 1}
FOR_SENTENCES = {"lexical": 1, "hyperdoc2vec": 0.02, "attention": 0.02}


def recommend(desk: Desk, query: Paper | str, k: int) -> list[Result]:
    """Where no citing sentence has taught it how papers are cited, a sentence is a draft."""
    if isinstance(query, str) and desk.library.sentences.count:
        return _ranked(desk, sentence_evidence(desk, query, k), FOR_SENTENCES, k)
    draft = Paper(id=UNNAMED, title=query) if isinstance(query, str) else query
    return _ranked(desk, draft_evidence(desk, draft, k), FOR_DRAFTS, k)


def draft_evidence(desk: Desk, draft: Paper, k: int) -> Evidence:
    """The papers most like the draft vote with their own reference lists."""
    library, attention = desk.library, desk.attention
    drafts = Drafts.of_papers(library, [draft])
    text_given, cited = (
        f"{draft.title or ''} {draft.abstract or ''}",
        as_rows(drafts.links.references[0]),
    )
    words = desk.known_words(text_given)
    if not words and not len(cited):
        raise NoKnownWords.of(text_given.strip())
    text, [vector] = desk.own_text.scores(words), desk.engine.infer(drafts)
    itself = as_rows([row for row in [library.ids.find(draft.id)] if row is not None])

    alike = np.union1d(best(text, k + CANDIDATES), desk.nearest.search(vector, k + CANDIDATES))
    alike = library.ids.having(Status.PAPER, np.setdiff1d(alike, itself))
    likeness = text[alike] + X["mix"] * (desk.nearest.vectors[alike] @ vector)
    shares = np.exp(X["sharp"] * likeness) * attention.recency(alike) ** X["rec"]
    voters = best(shares, X["voters"])
    votes = Tally(
        library.graph.live.references, alike[voters], shares[voters] / shares[voters].sum()
    )

    links = LinkEvidence(desk, cited)
    found = np.concatenate([alike, votes.top(k + CANDIDATES), links.cocited.top(k + CANDIDATES)])
    rows = library.ids.having(Status.PAPER, np.setdiff1d(found, np.concatenate([cited, itself])))
    return rows, {
        "votes": np.log(votes.sums(rows) + 0.01),
        "text": text[rows],
        "cosine": desk.nearest.vectors[rows] @ vector,
        "attention": np.log1p(attention.of(rows)),
        "recency": attention.recency(rows),
        "cocited": links.features(rows)["cocited"],
    }


def sentence_evidence(desk: Desk, sentence: str, k: int) -> Evidence:
    if not (words := desk.known_words(sentence)):
        raise NoKnownWords.of(sentence)
    engine, is_paper = desk.engine, desk.library.ids.mask(Status.PAPER)
    lexical = desk.cited_as.scores(words)
    predicted = engine.papers.u.vectors @ engine.mix.mean_input(words)
    found = [best(np.where(is_paper, s, -np.inf), k + CANDIDATES) for s in (lexical, predicted)]
    rows = np.union1d(*found)
    return rows, {
        "lexical": lexical[rows],
        "hyperdoc2vec": predicted[rows],
        "attention": np.log1p(desk.attention.of(rows)),
    }


def _ranked(desk: Desk, evidence: Evidence, weights: dict[str, float], k: int) -> list[Result]:
    rows, features = evidence
    scores = np.sum([weight * features[name] for name, weight in weights.items()], axis=0)
    return desk.results(rows, scores, k)
