"""Compares two models of one library, by papers that are taken out of both."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from p2v_stream.events.delta import to_delta
from p2v_stream.events.schema import Paper, PaperDeletion
from p2v_stream.library.ids import Status
from p2v_stream.library.library import Library
from p2v_stream.model.inference import Drafts
from p2v_stream.model.model import Model
from p2v_stream.model.placement import ON_ARRIVAL
from p2v_stream.model.text.terms import Terms
from p2v_stream.storage.arrays import Rows, Weights, as_rows

K = 20
FEWEST_QUERIES, MOST_QUERIES, MOST_HELD_OUT = 20, 1000, 0.2  # the last is a share of the papers
MOST_RIVALS = 20_000
MOST_REFERENCES = 100  # of a query
ALIKE_TEXTS = 5  # stand in for the hidden references of a paper that has none
# To be worse, a score must be lower by both. The share is about what another seed changes.
STANDARD_ERRORS, SHARE = 2, 0.02


@dataclass(frozen=True)
class Comparison:
    """The share of hidden papers that are among a paper's `K` nearest, by each model."""

    before: float
    after: float
    is_worse: bool  # by more than chance explains


@dataclass(frozen=True)
class _Query:
    shown: Paper
    hidden: list[str]


def compare(before: Model, after: Model, seed: int) -> Comparison | None:
    """Deletes the papers from both, so they must be copies. None if too few can be scored.

    A deleted paper has no vector, links or text. It comes back as a draft, with its text and
    half of its references, and the other half must be found. One that cites no other paper comes
    back with half of its words, and the papers most like the other half by TF-IDF must be found.
    """
    library, rng = after.library, np.random.default_rng(seed)
    rows = library.ids.having(Status.PAPER, _some_rows(library, rng))
    names = [library.ids.names[row] for row in rows.tolist()]
    names = [name for name in names if before.library.ids.is_paper(name)]
    best_first = sorted(names, key=lambda name: _evidence(library, name), reverse=True)
    held_out = best_first[: min(MOST_QUERIES, int(MOST_HELD_OUT * len(names)))]
    gone = set(held_out)

    def stays(name: str) -> bool:
        return name not in gone and library.ids.is_paper(name) and before.library.ids.is_paper(name)

    found = (
        _by_links(library, name, stays, rng) or _by_text(after, name, stays) for name in held_out
    )
    if len(queries := list(filter(None, found))) < FEWEST_QUERIES:
        return None
    rivals = [name for name in names if name not in gone]
    old, new = (_recalls(model, held_out, queries, rivals) for model in (before, after))
    error = (new - old).std(ddof=1) / len(queries) ** 0.5
    margin = max(STANDARD_ERRORS * error, SHARE * old.mean())
    return Comparison(float(old.mean()), float(new.mean()), bool(new.mean() < old.mean() - margin))


def _some_rows(library: Library, rng: np.random.Generator) -> Rows:
    """In random order, with about `MOST_RIVALS` papers among them."""
    n_rows = len(library.ids)
    wanted = MOST_RIVALS * n_rows // max(library.ids.n_papers, 1)
    return as_rows(rng.choice(n_rows, min(wanted, n_rows), replace=False))


def _row(library: Library, name: str) -> int:
    row = library.ids.find(name)
    assert row is not None
    return row


def _evidence(library: Library, name: str) -> tuple[bool, bool]:
    """Whether it cites a paper, and whether it has text."""
    cited = as_rows(library.graph.live.references[row := _row(library, name)])
    return bool(len(library.ids.having(Status.PAPER, cited))), library.corpus.tokens.length(row) > 1


def _by_links(
    library: Library, name: str, stays: Callable[[str], bool], rng: np.random.Generator
) -> _Query | None:
    record = library.record(row := _row(library, name))
    cited = rng.permutation(record["references"]).tolist()[:MOST_REFERENCES]
    hidden = list(filter(stays, cited))[::2]
    shown = Paper(
        id=name, references=[one for one in cited if one not in hidden], **library.catalogue[row]
    )
    return _Query(shown, hidden) if hidden else None


def _by_text(model: Model, name: str, stays: Callable[[str], bool]) -> _Query | None:
    """The index of terms follows from the library alone, so it favours neither model."""
    library = model.library
    record = library.record(_row(library, name))
    abstract = library.analyser.content(record.get("abstract", ""))
    text = " ".join([record.get("title", ""), abstract, *record.get("keywords", ())])
    middle = spaced if (spaced := text.rfind(" ", 0, len(text) // 2 + 1)) > 0 else len(text) // 2
    shown, others = text[:middle], library.analyser.tokens(text[middle:])
    terms = Terms.of_papers([Paper(id=name)], [others], as_rows([0]))
    [rows], [cosines] = model.placement.index.nearest(as_rows([0]), *ON_ARRIVAL, terms)
    alike = (library.ids.names[row] for row in rows[cosines > 0].tolist())
    hidden = list(filter(stays, alike))[:ALIKE_TEXTS]
    draft = Paper(id=name, abstract=shown, references=record["references"])
    return _Query(draft, hidden) if shown and hidden else None


def _recalls(
    model: Model, held_out: list[str], queries: list[_Query], rivals: list[str]
) -> Weights:
    library = model.library
    model.apply(to_delta(PaperDeletion(id=name, deleted=True)) for name in held_out)

    def rows(names: list[str]) -> Rows:
        return as_rows([_row(library, name) for name in names])

    guesses = model.infer(Drafts.of_papers(library, [query.shown for query in queries]))
    others = rows(rivals)
    vectors, recalls = model.published(others), []
    for guess, query in zip(guesses, queries, strict=True):
        hidden = rows(query.hidden)
        is_rival = ~np.isin(others, [*hidden, *library.cited_by(query.shown)])
        nearer = (vectors @ guess)[is_rival] >= (model.published(hidden) @ guess)[:, None]
        recalls.append(np.mean(nearer.sum(axis=1) < K))
    return np.array(recalls)
