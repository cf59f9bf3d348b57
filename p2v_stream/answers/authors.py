"""A person's papers and colleagues, authors by name, and experts on a topic."""

import numpy as np

from p2v_stream.answers.filters import Filter
from p2v_stream.answers.listing import Listing, Page
from p2v_stream.answers.people.identity import Identity, signatures_of_all, signers_of
from p2v_stream.answers.people.named import people_fitting
from p2v_stream.answers.people.ranking import QUICK_SIGNATURES, AuthorPage, AuthorResult, People
from p2v_stream.answers.people.topic import on_topic
from p2v_stream.answers.references import by_citations
from p2v_stream.answers.related import RANKED
from p2v_stream.errors import P2VError
from p2v_stream.indexes.author_names import parsed
from p2v_stream.snapshot.snapshot import Result, Snapshot
from p2v_stream.storage.arrays import Mask, Rows, Vectors, as_rows, unit

MOST_COMPARED, PAPERS_NEAR = 100_000, 3000
FEW_SPELLINGS = 30
SPELLINGS_EACH = 3  # are kept for every similar author that is wanted


def papers_by(snapshot: Snapshot, person: Identity, page: Page, among: Filter) -> Listing[Result]:
    return by_citations(snapshot, np.sort(person.papers), page, among)


def coauthors(snapshot: Snapshot, person: Identity, page: AuthorPage) -> Listing[AuthorResult]:
    """Scored by the papers that they share."""
    bylines = snapshot.authors.of_paper
    authors, places = bylines.items(person.papers), bylines.owners(person.papers)
    is_other = authors != person.authors[places]
    papers = person.papers[places[is_other]]
    people = People(snapshot, authors[is_other], papers, np.ones(len(papers)))
    return people.listed(page)


def similar_authors(
    snapshot: Snapshot, person: Identity, page: AuthorPage, among: Filter
) -> Listing[AuthorResult]:
    """In a large library, among those who wrote the papers nearest to the person's."""
    authors, allowed, most = snapshot.authors, among.mask(snapshot), max(page.k, RANKED)
    vector = _vector_of(snapshot, person)
    if authors.keys.count > MOST_COMPARED:
        near = snapshot.nearest.search(vector, PAPERS_NEAR + len(person.papers) + most, allowed)
        rows = np.unique(authors.of_paper.items(near))
    elif allowed is not None:
        rows = np.unique(authors.of_paper.items(as_rows(np.flatnonzero(allowed))))
    else:
        rows = as_rows(np.flatnonzero(authors.papers.lengths()))
    rows = np.setdiff1d(rows, _like_spellings(snapshot, person))
    cosines = snapshot.model.authors(rows) @ vector
    nearest = np.argsort(-cosines, kind="stable")[: SPELLINGS_EACH * most]
    places, papers = _signatures(snapshot, rows[nearest], allowed)
    # A spelling weighs its cosine, however many papers it has.
    weights = cosines[nearest][places] / np.bincount(places)[places]
    people = People(snapshot, rows[nearest][places], papers, weights, cosines[nearest][places])
    return people.listed(page, most)


def authors_named(
    snapshot: Snapshot, name: str, page: AuthorPage, among: Filter
) -> Listing[AuthorResult]:
    """Those with a spelling that holds every part of the name or fits it, by their papers."""
    if not name.strip():
        raise P2VError("Give a name, or a part of one.")
    rows = as_rows(snapshot.author_names.holding(name))
    if len(rows) <= FEW_SPELLINGS:  # each person then counts with all their papers
        found = signers_of(snapshot, rows.tolist(), QUICK_SIGNATURES)
        if (asked := parsed(name)).given:
            found += people_fitting(snapshot, asked, QUICK_SIGNATURES)
        papers, authors = signatures_of_all({one.key: one for one in found}.values())
    else:
        places, papers = _signatures(snapshot, rows, None)
        authors = rows[places]
    if (allowed := among.mask(snapshot)) is not None:
        authors, papers = authors[allowed[papers]], papers[allowed[papers]]
    people = People(snapshot, authors, papers, np.ones(len(papers)))
    return people.listed(page)


def experts(
    snapshot: Snapshot, topic: str, page: AuthorPage, among: Filter
) -> Listing[AuthorResult]:
    """Each paper on the topic is credited to its authors, by its match and its citations."""
    papers, match, corrected = on_topic(snapshot, topic, among)
    bylines, citations = snapshot.authors.of_paper, snapshot.links.citers.lengths(papers)
    credit = match**2 * np.log(2 + citations)
    shares = credit / np.sqrt(np.maximum(bylines.lengths(papers), 1))
    places = bylines.owners(papers)
    people = People(snapshot, bylines.items(papers), papers[places], shares[places])
    found = people.listed(page, on_topic=True)
    return Listing(found, found.total, corrected)


def papers_on_topic(
    snapshot: Snapshot, person: Identity, topic: str, page: Page, among: Filter
) -> Listing[Result]:
    """Those that `experts` counts for this person."""
    papers, match, corrected = on_topic(snapshot, topic, among)
    is_theirs = np.isin(papers, person.papers)
    found = page.of(snapshot, papers[is_theirs], match[is_theirs])
    return Listing(found, found.total, corrected)


def _vector_of(snapshot: Snapshot, person: Identity) -> Vectors:
    """The model's own, unless the person is not just one of its authors."""
    rows = np.unique(person.authors)
    if len(rows) == 1 and snapshot.authors.papers.length(int(rows[0])) == len(person.papers):
        return unit(snapshot.model.authors(rows)[0])
    return unit(snapshot.model.published(person.papers).sum(axis=0))


def _like_spellings(snapshot: Snapshot, person: Identity) -> Rows:
    """The authors who are this person, or may be."""
    index, own = snapshot.author_names, np.unique(person.authors).tolist()
    name, has_id = parsed(person.spellings(snapshot)[0]), any(map(index.has_id, own))
    others = (row for row in index.fitting(name) if not (has_id and index.has_id(row)))
    return as_rows([*own, *others])


def _signatures(snapshot: Snapshot, authors: Rows, allowed: Mask | None) -> tuple[Rows, Rows]:
    """For each paper of each author: the author's place, and the paper."""
    places, papers = snapshot.authors.papers.owners(authors), snapshot.authors.papers.items(authors)
    return (
        (places, papers) if allowed is None else (places[allowed[papers]], papers[allowed[papers]])
    )
