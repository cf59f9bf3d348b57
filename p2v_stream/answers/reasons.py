"""Why a paper is a result, in words. Every count is exact, though the ranking's may not be."""

import re
from collections.abc import Iterable

import numpy as np

from p2v_stream.answers.shared_terms import MOST_TOKENS, shared_terms, text_of
from p2v_stream.events.names import Name, fold_name
from p2v_stream.events.plain_names import plain_name
from p2v_stream.indexes.terms import hashes_of, occurrences
from p2v_stream.library.library import Library
from p2v_stream.model.model import Model
from p2v_stream.snapshot.snapshot import Snapshot
from p2v_stream.storage._ragged import Ragged
from p2v_stream.storage.arrays import Rows

AUTHORS_NAMED, TITLE_QUOTED = 2, 200
MUCH_ATTENTION = 10
BY_VECTOR_ALONE = "is placed nearby by the papers around it"


def reasons_for_related(snapshot: Snapshot, seeds: Rows, rows: Rows) -> list[list[str]]:
    references, citers = snapshot.links.sides
    names = [_names_of_seeds(snapshot, seeds, row) for row in rows.tolist()]
    cites, cited_by = _shared(references, rows, seeds), _shared(citers, rows, seeds)
    cocited = _shared(citers, rows, citers.items(seeds))
    coupled = _shared(references, rows, references.items(seeds))
    linked = [
        [f"cites {some.format(a)}"] * (a > 0)
        + [f"is cited by {some.format(b)}"] * (b > 0)
        + [f"is cited together with {any_one} in {_counted(c, 'paper')}"] * (c > 0)
        + [f"shares {_counted(d, 'reference')}"] * (d > 0)
        for (some, any_one), a, b, c, d in zip(
            names, cites, cited_by, cocited, coupled, strict=True
        )
    ]
    if len(seeds) > 1:
        for why, seed in zip(linked, most_alike(snapshot.model, seeds, rows), strict=True):
            why[:0] = [] if seed is None else [most_like(snapshot.library, seed)]
    words = hashes_of(snapshot.corpus, occurrences(snapshot.corpus, seeds, MOST_TOKENS)[1])
    texts = (
        text_of(snapshot.catalogue[seed], snapshot.library.analyser) for seed in seeds.tolist()
    )
    shared = shared_terms(snapshot, words, texts, rows)
    return _completed(snapshot, rows, linked, snapshot.authors.of_paper.items(seeds), shared)


def most_alike(model: Model, seeds: Rows, rows: Rows) -> list[int | None]:
    """For each row, the seed whose vector is nearest."""
    if not len(seeds := seeds[~model.blank(seeds)]):
        return [None] * len(rows)
    return [*seeds[(model.published(rows) @ model.published(seeds).T).argmax(axis=1)].tolist()]


def most_like(library: Library, seed: int) -> str:
    name, title = library.ids.names[seed], library.catalogue[seed].get("title")
    return f"is most like “{title[:TITLE_QUOTED]}” ({name})" if title else f"is most like {name}"


def reasons_to_cite(
    snapshot: Snapshot, voters: Rows, cited: Rows, authors: Rows, words: Rows, text: str, rows: Rows
) -> list[list[str]]:
    """For a draft with these references, authors and words. `voters` are most like it."""
    citers = snapshot.links.citers
    votes, cocited = _shared(citers, rows, voters), _shared(citers, rows, citers.items(cited))
    linked = [
        [f"is cited by {_counted(a, 'paper')} like yours"] * (a > 0)
        + [f"is cited together with your references in {_counted(b, 'paper')}"] * (b > 0)
        for a, b in zip(votes, cocited, strict=True)
    ]
    return _completed(snapshot, rows, linked, authors, shared_terms(snapshot, words, [text], rows))


def _completed(
    snapshot: Snapshot,
    rows: Rows,
    reasons: list[list[str]],
    authors: Rows,
    shared: Iterable[list[str]],
) -> list[list[str]]:
    """Adds what authors, words and attention say to what the links do."""
    own, attention = set(authors.tolist()), snapshot.citations.of(rows).tolist()
    for why, row, telling, citations in zip(reasons, rows.tolist(), shared, attention, strict=True):
        if common := [author for author in snapshot.authors.of_paper[row] if author in own]:
            names = [_name(snapshot, author) for author in common[:AUTHORS_NAMED]]
            more = [_counted(len(common) - len(names), "other")] * (len(common) > len(names))
            why.append(f"is also by {_listed(names + more)}")
        if telling:
            quoted = _listed([f"“{term}”" for term in telling])
            why.append(f"shares the word{'s' * (' ' in quoted)} {quoted}")
        if not why:
            why.append(BY_VECTOR_ALONE)
        if citations >= MUCH_ATTENTION:
            why.append("is often cited lately" if snapshot.citations.present else "is often cited")
    return reasons


def _shared(lists: Ragged, rows: Rows, others: Rows) -> list[int]:
    """How many items of each row's list are among the others."""
    is_shared = np.isin(lists.items(rows), others, kind="sort")
    counts: list[int] = np.bincount(lists.owners(rows)[is_shared], minlength=len(rows)).tolist()
    return counts


def _names_of_seeds(snapshot: Snapshot, seeds: Rows, result: int) -> tuple[str, str]:
    """A template for some number of them, and the words for any one."""
    if len(seeds) != 1:
        return "{} of the chosen papers", "a chosen paper"
    name = _short_name(snapshot, int(seeds[0]))
    if name == _short_name(snapshot, result):  # which would seem to cite itself
        name = "this paper"
    return name.replace("{", "{{").replace("}", "}}"), name


def _short_name(snapshot: Snapshot, row: int) -> str:
    """As a paper is cited in a text, as in "Lee et al. 2019", or else its id."""
    byline, record = snapshot.authors.of_paper[row], snapshot.catalogue[row]
    if not byline or not snapshot.authors.names[byline[0]] or "published" not in record:
        return snapshot.ids.names[row]
    surname = _surname(_name(snapshot, byline[0]))
    return f"{surname}{' et al.' * (len(byline) > 1)} {record['published'][:4]}"


def _surname(name: str) -> str:
    """As it is written, with its capitals and accents."""
    parts = set(Name.of(name).surname.split())
    return " ".join(w for w in re.split(r"[\s.,]+", name) if fold_name(w) in parts) or name


def _name(snapshot: Snapshot, author: int) -> str:
    return plain_name(snapshot.authors.names[author]) or snapshot.authors.keys[author]


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def _listed(items: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), items[-1]]))
