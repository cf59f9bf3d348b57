"""Authors as the API shows them."""

import datetime
from typing import Any

from p2v_stream.answers import authors
from p2v_stream.answers.filters import EVERY_PAPER
from p2v_stream.answers.listing import Listing
from p2v_stream.answers.people.disambiguation import describe, split_name
from p2v_stream.answers.people.identity import Identity
from p2v_stream.answers.people.named import n_namesakes, people_meant
from p2v_stream.answers.people.ranking import AuthorPage, described
from p2v_stream.answers.people.signatures import Signature
from p2v_stream.events.plain_names import plain_name
from p2v_stream.library.dates import UNDATED
from p2v_stream.snapshot.snapshot import Snapshot
from p2v_stream.storage.arrays import Rows, best
from p2v_stream.web.models import Author, People, Person, Profile, Summary
from p2v_stream.web.papers import summary

COLLEAGUES, PAPERS_OF_A_PERSON = AuthorPage(10), 3


def profile(snapshot: Snapshot, author: str, paper: str | None, k: int) -> Profile:
    meant = people_meant(snapshot, author, paper)
    person = Identity.of_all(meant)
    days = snapshot.dates.days.values[person.papers]
    years = sorted(datetime.date.fromordinal(day).year for day in days[days != UNDATED].tolist())
    fields: dict[str, Any] = dict(described(snapshot, person, 0))
    if len(meant) > 1:  # who have only the name that was asked for in common
        row = snapshot.author_names.called(author)[0]
        names, keys = snapshot.authors.names, snapshot.authors.keys
        own = snapshot.ids.names[snapshot.authors.papers[row][0]]
        fields |= {"id": keys[row], "name": plain_name(names[row]), "paper": own}
    return Profile(
        **fields,
        spellings=person.spellings(snapshot),
        years=years[:1] + years[-1:],
        namesakes=max(n_namesakes(snapshot, meant[0]), len(meant) - 1),
        citations=int(snapshot.links.citers.lengths(person.papers).sum()),
        most_cited=_most_cited(snapshot, person.papers, k),
        coauthors=authors.coauthors(snapshot, person, COLLEAGUES),
        similar=authors.similar_authors(snapshot, person, COLLEAGUES, EVERY_PAPER),
    )


def people(snapshot: Snapshot, name: str) -> People:
    def shown(signatures: list[Signature]) -> Person:
        person = Identity.of_signatures(signatures)
        return Person(
            **describe(snapshot, signatures),
            author=Author.model_validate(described(snapshot, person, 0)),
            most_cited=_most_cited(snapshot, person.papers, PAPERS_OF_A_PERSON),
        )

    return People(name=name, people=list(map(shown, split_name(snapshot, name))))


def paged(found: Listing[Any]) -> dict[str, Any]:
    return {"results": found, "total": found.total, "corrected": found.corrected}


def _most_cited(snapshot: Snapshot, papers: Rows, k: int) -> list[Summary]:
    citations = snapshot.links.citers.lengths(papers).astype(float)
    return [summary(snapshot, paper) for paper in papers[best(citations, k)].tolist()]
