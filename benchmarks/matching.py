"""How well written references are matched, where the right answer is known and withheld."""

import random
import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from p2v_stream.events.delta import to_delta
from p2v_stream.events.matching.reference import Reference
from p2v_stream.events.names import Name
from p2v_stream.events.public_ids import dois_in, issuer_of, without_ids
from p2v_stream.events.schema import Paper
from p2v_stream.formats.reading import Reading
from p2v_stream.library.library import Library

SAMPLE = 3000
STYLES = {  # how each writes a name, joins names, and lays out the rest
    "Scopus": ("{surname} {initial}.", ", ", "{names}, {title}, {venue}, ({year})"),
    "APA": ("{surname}, {initial}.", ", & ", "{names} ({year}). {title}. {venue}."),
    "Vancouver": ("{surname} {initial}", ", ", "{names}. {title}. {venue}. {year}."),
    "IEEE": ("{initial}. {surname}", " and ", "[7] {names}, “{title},” {venue}, {year}."),
    "ACL": ("{whole}", ", ", "{names}. {year}. {title}. In {venue}."),
}


def by_doi(folder: Path) -> list[dict[str, object]]:
    """References of database exports that carry a DOI, which is cut out before matching.

    The library holds the exports' papers that have a DOI, so that each match can be judged.
    """
    papers = _papers_in(folder)
    library = _library_of(paper for paper in papers if issuer_of(paper.id) == "doi")
    known = [
        (paper.id, _without_doi(text), dois)
        for paper in papers
        for text in paper.reference_texts or []
        if (dois := dois_in(text))
    ]
    held = [
        (text, next((row for row in map(library.ids.find_paper, dois) if row is not None), None))
        for _, text, dois in known
    ]
    return [{"task": "to papers", **_scored(library, held)}, _shared_nodes(known)]


def by_style(file: Path) -> list[dict[str, object]]:
    """References made from a real library's records. It holds only half of the works cited."""
    papers = [paper for paper in _papers_in(file) if paper.title and paper.published]
    rng = random.Random(0)
    rng.shuffle(papers)
    sample = papers[: min(SAMPLE, len(papers))]
    library = _library_of(papers[len(sample) // 2 :])
    results = []
    for style, forms in STYLES.items():
        cited = [(_written(paper, *forms), library.ids.find_paper(paper.id)) for paper in sample]
        results.append({"style": style, **_scored(library, cited)})
    return results


def _papers_in(path: Path) -> list[Paper]:
    return [entry.event for entry in Reading(path) if isinstance(entry.event, Paper)]


def _library_of(papers: Iterable[Paper]) -> Library:
    library = Library(min_count=1)
    bare = {"reference_texts": None, "references": [], "abstract": None}
    library.apply(to_delta(paper.model_copy(update=bare)) for paper in papers)
    return library


def _without_doi(text: str) -> str:
    return without_ids(re.sub(r", DOI .*", "", text)).strip(" ,")


def _written(paper: Paper, person: str, between: str, layout: str) -> str:
    people = [(Name.of(author.name), author.name) for author in paper.authors or [] if author.name]
    names = between.join(
        person.format(surname=name.surname.title(), initial=name.initial.upper(), whole=whole)
        for name, whole in people
    )
    venue, year = paper.venue or "Preprint", (paper.published or "")[:4]
    return layout.format(names=names, title=paper.title, venue=venue, year=year)


def _scored(library: Library, cited: list[tuple[str, int | None]]) -> dict[str, object]:
    made = right = 0
    for text, truth in cited:
        reference = Reference(text)
        reference.ids = []
        match = library.works.match(reference, reference.keys())
        made += match >= 0
        right += match == truth
    held = sum(truth is not None for _, truth in cited)
    return {"references": len(cited), "held": held} | _shares(right, made, held)


def _shared_nodes(known: list[tuple[str, str, list[str]]]) -> dict[str, object]:
    """Over pairs of references: those that get one node, against those that have one DOI."""
    library = Library(min_count=1)
    citing = (Paper(id=f"{n}", reference_texts=[text]) for n, (_, text, _) in enumerate(known))
    library.apply(map(to_delta, citing))
    references = library.graph.live.references
    nodes = [references[library.ids.find(f"{n}")] for n in range(len(known))]
    labelled = [(node[0], dois[0]) for node, (*_, dois) in zip(nodes, known, strict=True) if node]
    right, made, true = (
        sum(n * (n - 1) // 2 for n in Counter(labels).values())
        for labels in (labelled, (node for node, _ in labelled), (dois[0] for *_, dois in known))
    )
    return {"task": "to each other", "pairs": true} | _shares(right, made, true)


def _shares(right: int, made: int, true: int) -> dict[str, object]:
    return {"precision": right / max(made, 1), "recall": right / max(true, 1)}
