"""How often one person is split into several.

No labels say who is who here. But a full name with a rare surname is nearly always one person's
within a field, so each split of one counts as an error. Labelled names measure the other error.
"""

import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.libraries import records_in
from p2v_stream import P2V
from p2v_stream.events.names import fold_name

MOST_INITIALS, FEWEST_PAPERS, SAMPLED, PROLIFIC = 5, 3, 400, 50


def split_people(file: Path) -> Iterator[dict[str, object]]:
    with tempfile.TemporaryDirectory() as scratch:
        (library := P2V(scratch)).train(file)
        yield from splits(library, rare_names(records_in(file)))


def rare_names(papers: list[dict]) -> dict[str, set[str]]:
    """The papers of full names whose surname goes with few initials. Those with most are first."""
    signed, initials = defaultdict(set), defaultdict(set)
    for paper in papers:
        for name in filter(None, (fold_name(one["name"]) for one in paper.get("authors", ()))):
            signed[name].add(paper["id"])
            initials[name.split()[-1]].add(name[0])
    return {
        name: signed[name]
        for name in sorted(signed, key=lambda name: (-len(signed[name]), name))
        if len(words := name.split()) > 1
        and len(words[0]) > 2
        and len(initials[words[-1]]) <= MOST_INITIALS
        and len(signed[name]) >= FEWEST_PAPERS
    }


def splits(library: P2V, papers: dict[str, set[str]]) -> Iterator[dict[str, object]]:
    names = list(papers)
    samples = {"most prolific": names[:PROLIFIC], "all": names[:: len(names) // SAMPLED + 1]}
    for sample, chosen in samples.items():
        shares = [
            max(len(papers[name] & {*one["papers"]}) for one in library.disambiguate(name))
            / len(papers[name])
            for name in chosen
        ]
        yield {
            "rare names": f"{len(chosen)} of {sample}",
            "split": np.mean(np.array(shares) < 1),
            "papers off the main page": 1 - np.mean(shares),
        }
