"""Copies of a library that lack what others lack, and the later papers that judge them."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from xopen import xopen

from p2v_stream.events.text import tokenise
from p2v_stream.storage.arrays import best

Record = dict[str, Any]

LATER_PAPERS = 0.25
# The share of papers that keep each field, or of citing sentences that are kept.
THINNINGS: dict[str, dict[str, float]] = {
    "whole": {},
    "patchy": {"references": 0.4, "abstract": 0.67, "sentences": 0.4},
    "few references": {"references": 0.1, "sentences": 0.03},
    "no references": {"references": 0, "sentences": 0},
    "titles alone": {"references": 0, "abstract": 0, "sentences": 0},
    "no dates or authors": {"published": 0, "authors": 0, "sentences": 0},
    "no text": {"title": 0, "abstract": 0, "keywords": 0, "authors": 0, "sentences": 0},
}
READING_LISTS = {400: 6, 40: 12}  # how many are made of each size
# Brackets with a year in them, and the names before them, would give the answer away.
MARKER = re.compile(
    r"(?:[A-Z][\w'-]+,? (?:and |& |et\.? al\.?,? ?)?)*[(\[][^()\[\]]*\d{4}[^()\[\]]*[)\]]"
)


@dataclass(frozen=True)
class Split:
    """A library of `papers` and `sentences`, and what is held out from it."""

    papers: list[Record]
    sentences: list[Record]
    later_papers: list[Record]
    later_sentences: list[Record]
    references: dict[str, list[str]]  # of `papers`, before any were withheld


def read_split(folder: Path, before: int | None) -> Split:
    """Nothing from the year `before` on is read. The latest of the rest are held out."""
    papers, said = (_records(folder / f"{name}.jsonl.gz") for name in ("papers", "contexts"))
    if said:  # in sets of citing sentences, only the right answers tend to have an abstract
        papers = [paper | {"abstract": None} for paper in papers]
    if dated := [p for p in papers if "published" in p and p["published"] < str(before or "~")]:
        papers, order = dated, np.array([paper["published"] for paper in dated])
    else:
        order = np.random.default_rng(0).random(len(papers))
    is_later = order >= np.sort(order)[int(len(order) * (1 - LATER_PAPERS))]
    later = {paper["id"] for paper, is_it in zip(papers, is_later, strict=True) if is_it}
    earlier = {paper["id"] for paper in papers} - later
    papers = [_within(paper, earlier) for paper in papers]
    said = [c | {"context": MARKER.sub(" ", c["context"])} for c in said if c["cited"] in earlier]
    return Split(
        [paper for paper in papers if paper["id"] in earlier],
        [cite for cite in said if cite["citing"] in earlier],
        [paper for paper in papers if paper["id"] in later],
        [cite for cite in said if cite["citing"] in later],
        {paper["id"]: paper["references"] for paper in papers if paper["id"] in earlier},
    )


def copies(split: Split) -> Iterator[tuple[str, Split]]:
    """Each with the name of its kind. A thinning that takes nothing more away is left out."""
    made: list[Split] = []
    for name, shares in THINNINGS.items():
        copy = _thinned(split, shares)
        if copy not in made and any(_text(paper) or paper["references"] for paper in copy.papers):
            made.append(copy)
            yield name, copy
    if any(texts := list(map(_text, split.papers))):
        words, rng = (
            TfidfVectorizer(analyzer=tokenise).fit_transform(texts),
            np.random.default_rng(0),
        )
        for size, count in READING_LISTS.items():
            for row in rng.choice(np.flatnonzero(words.getnnz(axis=1)), count):
                rows = np.sort(best((words @ words[row].T).toarray().ravel(), size))
                some = replace(split, papers=[split.papers[at] for at in rows], sentences=[])
                yield f"{size} papers", some
                yield f"{size} papers, no references", _thinned(some, {"references": 0})


def _thinned(split: Split, shares: dict[str, float]) -> Split:
    rng = np.random.default_rng(1)

    def thin(paper: Record) -> Record:
        dropped = {field for field, share in shares.items() if rng.random() >= share}
        kept = {k: v for k, v in paper.items() if k not in dropped and v is not None}
        return {"references": []} | kept

    said = [cite for cite in split.sentences if rng.random() < shares.get("sentences", 1)]
    return replace(split, papers=list(map(thin, split.papers)), sentences=said)


def _within(paper: Record, ids: set[str]) -> Record:
    return paper | {"references": [cited for cited in paper.get("references", []) if cited in ids]}


def _text(paper: Record) -> str:
    return " ".join(filter(None, map(paper.get, ("title", "abstract"))))


def _records(file: Path) -> list[Record]:
    if not file.exists():
        return []
    with xopen(file, "rb") as lines:
        return list(map(json.loads, lines))
