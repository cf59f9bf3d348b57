"""The library with a pretrained encoder, beside each alone. It needs the extra `encoder`.

Embeddings are kept in the user's cache, and given to the library in the events.
"""

import csv
import json
import os
import sqlite3
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import closing
from itertools import combinations
from pathlib import Path

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer

from benchmarks.libraries import CACHE, records_in
from p2v_stream import P2V
from p2v_stream.events.encoder import canonical_name, load_encoder, text_to_encode
from p2v_stream.storage.arrays import unit

ENGLISH, MULTILINGUAL = "all-MiniLM-L6-v2", "paraphrase-multilingual-MiniLM-L12-v2"
QUERIES, FEWEST_ANSWERS, LISTS, LIST_LENGTH, PARTS = 1000, 5, 4, 400, 12
TEXT = ("id", "title", "abstract")

Figures = dict[str, object]


def embeddings_of(papers: list[dict], model: str) -> np.ndarray:
    texts = [text_to_encode(paper.get("title"), paper.get("abstract")) for paper in papers]
    CACHE.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(CACHE / f"{model}.sqlite")) as cache, cache:
        cache.execute("CREATE TABLE IF NOT EXISTS embeddings (text PRIMARY KEY, vector)")
        known = dict(cache.execute("SELECT * FROM embeddings"))
        if new := [*{*texts} - known.keys()]:
            made = np.array(load_encoder(canonical_name(model)).encode(new), np.float32)
            known.update(zip(new, map(bytes, made), strict=True))
            cache.executemany("INSERT INTO embeddings VALUES (?, ?)", [(t, known[t]) for t in new])
    return unit(np.array([np.frombuffer(known[text], np.float32) for text in texts]))


def embedded(papers: list[dict], model: str | None) -> list[dict]:
    vectors = embeddings_of(papers, model).tolist() if model else [None] * len(papers)
    return [paper | {"embedding": one} for paper, one in zip(papers, vectors, strict=True)]


def vectors_of(library: P2V, papers: list[dict]) -> np.ndarray:
    by_id = dict(zip(*library.vectors(), strict=True))
    return np.array([by_id[paper["id"]] for paper in papers])


def three_ways(papers: list[dict], model: str, score: Callable[[np.ndarray], float]) -> Figures:
    figures: Figures = {"encoder alone": score(embeddings_of(papers, model))}
    for name, used in (("library alone", None), ("together", model)):
        with tempfile.TemporaryDirectory() as state:
            (library := P2V(state, threads=1)).train(embedded(papers, used))
            figures[name] = score(vectors_of(library, papers))
            figures["share"] = library.stats()["embedding_share"]
    return figures


def nearest(queries: np.ndarray, vectors: np.ndarray, k: int, own=None) -> list[set[int]]:
    cosines = queries @ vectors.T
    if own is not None:
        cosines[np.arange(len(queries)), own] = -np.inf
    return list(map(set, np.argpartition(-cosines, k, axis=1)[:, :k].tolist()))


def translations(folder: Path) -> Figures:
    """Abstracts alone, in both languages. A French one must have its English one among ten."""
    french, english = (
        {p["id"]: p["abstract"] for p in records_in(folder / name) if p.get("abstract")}
        for name in ("papers.jsonl.gz", "english.jsonl.gz")
    )
    ids = [name for name in french if name in english]
    papers = [{"id": f"fr-{name}", "abstract": french[name]} for name in ids]
    papers += [{"id": f"en-{name}", "abstract": english[name]} for name in ids]

    def score(vectors: np.ndarray) -> float:
        found = nearest(vectors[: len(ids)], vectors, 10, np.arange(len(ids)))
        return np.mean([len(ids) + row in some for row, some in enumerate(found)])

    return three_ways(papers, MULTILINGUAL, score)


def expertise(folder: Path) -> Figures:
    """The share of pairs of papers that are ordered as a reviewer rated them, weighted by gap."""
    papers = records_in(folder / "papers.jsonl.gz")
    rows = {paper["id"]: row for row, paper in enumerate(papers)}
    ratings, profiles = defaultdict(list), defaultdict(list)
    with (folder / "expertise.tsv").open() as rated, (folder / "profiles.tsv").open() as written:
        for reviewer, paper, grade in csv.reader(rated, delimiter="\t"):
            ratings[reviewer].append((rows[paper], float(grade)))
        for draw, reviewer, paper in csv.reader(written, delimiter="\t"):
            profiles[draw, reviewer].append(rows[paper])

    def score(vectors: np.ndarray) -> float:
        gaps, are_right = [], []
        for (_, reviewer), own in profiles.items():
            judged = [
                (grade, np.sort(vectors[own] @ vectors[row])[-3:].mean())
                for row, grade in ratings[reviewer]
            ]
            for gap, step in (np.subtract(*pair) for pair in combinations(judged, 2)):
                gaps.append(abs(gap))
                are_right.append((1 + np.sign(gap * step)) / 2)
        return np.average(are_right, weights=gaps)

    return three_ways(papers, ENGLISH, score)


class Split:
    """The papers before a year, and what the later ones cite of them."""

    def __init__(self, file: Path, year: int) -> None:
        papers = [paper for paper in records_in(file) if "published" in paper]
        self.later = [paper for paper in papers if paper["published"] >= str(year)]
        past = [paper for paper in papers if paper["published"] < str(year)]
        self.rows = {paper["id"]: row for row, paper in enumerate(past)}
        self.n_older = sum(paper["published"] < str(year - 1) for paper in past)
        self.unlinked = [_only(paper, *TEXT, "authors", "published") for paper in past]
        self.cited = [{r for r in self._cited(p) if r < row} for row, p in enumerate(past)]
        self.linked = [
            paper | {"references": [past[row]["id"] for row in sorted(cited)]}
            for paper, cited in zip(self.unlinked, self.cited, strict=True)
        ]
        self.cited_later = list(map(self._cited, self.later))
        pairs = Counter(pair for some in self.cited_later for pair in combinations(sorted(some), 2))
        self.related = [set() for _ in past]
        for a, b in (pair for pair, count in pairs.items() if count >= 2):
            self.related[a].add(b)
            self.related[b].add(a)
        self.queries, self.drafts = map(_some_with_answers, (self.related, self.cited_later))

    def _cited(self, paper: dict) -> set[int]:
        return {self.rows[name] for name in paper.get("references", ()) if name in self.rows}

    def precision(self, vectors: np.ndarray) -> float:
        found = nearest(vectors[self.queries], vectors, 10, self.queries)
        pairs = zip(self.queries, found, strict=True)
        return np.mean([len(self.related[row] & some) / 10 for row, some in pairs])

    def recall(self, drafts: np.ndarray, vectors: np.ndarray) -> float:
        truths = [self.cited_later[at] for at in self.drafts]
        pairs = zip(truths, nearest(drafts, vectors, 20), strict=True)
        return np.mean([len(truth & some) / len(truth) for truth, some in pairs])


def _only(paper: dict, *fields: str) -> dict:
    return {name: value for name, value in paper.items() if name in fields}


def _some_with_answers(answers: list[set[int]]) -> np.ndarray:
    rows = [row for row, some in enumerate(answers) if len(some) >= FEWEST_ANSWERS]
    return np.random.default_rng(0).permutation(rows)[:QUERIES]


def reading_lists(file: Path, year: int = 2002) -> Figures:
    """Lists of papers on one subject, without references. Recall@10 of the links withheld."""
    split, runs = Split(file, year), []
    texts = [f"{p.get('title', '')} {p.get('abstract', '')}" for p in split.unlinked]
    words = TfidfVectorizer(stop_words="english", sublinear_tf=True).fit_transform(texts)
    for cosines in (words[split.queries[:LISTS]] @ words.T).toarray():
        rows = np.sort(np.argpartition(-cosines, LIST_LENGTH)[:LIST_LENGTH]).tolist()
        linked = [
            {at for at, b in enumerate(rows) if b in split.cited[a] or a in split.cited[b]}
            for a in rows
        ]

        def score(vectors: np.ndarray, linked: list[set[int]] = linked) -> float:
            pairs = zip(linked, nearest(vectors, vectors, 10, np.arange(len(vectors))), strict=True)
            return np.mean([len(own & got) / min(len(own), 10) for own, got in pairs if own])

        runs.append(three_ways([split.unlinked[row] for row in rows], ENGLISH, score))
    return {name: np.mean([run[name] for run in runs]) for name in runs[0]}


def on_a_dated_library(file: Path, year: int) -> Iterator[Figures]:
    split = Split(file, year)
    yield {"task": "no references"} | three_ways(split.unlinked, ENGLISH, split.precision)
    drafts = {
        name: [_only(split.later[at], *fields) for at in split.drafts]
        for name, fields in (("from a title", TEXT[:2]), ("from an abstract", TEXT))
    }
    vectors = embeddings_of(split.linked, ENGLISH)
    recalls = {k: split.recall(embeddings_of(v, ENGLISH), vectors) for k, v in drafts.items()}
    yield {"with references": "encoder alone", "streamed": split.precision(vectors)} | recalls
    for name, model in (("library alone", None), ("together", ENGLISH)):
        papers = embedded(split.linked, model)
        with tempfile.TemporaryDirectory() as folder:
            whole, streamed = (P2V(Path(folder) / one, threads=1) for one in ("whole", "streamed"))
            whole.train(papers)
            vectors = vectors_of(whole, papers)
            for kind, some in drafts.items():
                recalls[kind] = split.recall(whole.infer(embedded(some, model)).vectors, vectors)
            streamed.train(papers[: split.n_older])
            for rows in np.array_split(np.arange(split.n_older, len(papers)), PARTS):
                streamed.train([papers[row] for row in rows])
            figures = {"streamed": split.precision(vectors_of(streamed, papers))} | recalls
            figures["share"] = whole.stats()["embedding_share"]
        yield {"with references": name} | figures


ALONE = """
import json, sys
from sentence_transformers import SentenceTransformer
papers = map(json.loads, open(sys.argv[1]))
SentenceTransformer(sys.argv[2]).encode([f"{p['title']} {p.get('abstract', '')}" for p in papers])
"""


def cost(file: Path, n_papers: int) -> Figures:
    """Processor seconds of the whole command, and of a program that only loads and encodes."""

    def seconds(*command: object) -> float:
        before = sum(os.times()[2:4])
        subprocess.run([*map(str, command)], check=True, capture_output=True)
        return sum(os.times()[2:4]) - before

    with tempfile.TemporaryDirectory() as folder:
        papers, state = Path(folder) / "papers.jsonl", Path(folder) / "library"
        papers.write_text("\n".join(map(json.dumps, records_in(file)[:n_papers])))
        p2v, flags = Path(sys.executable).with_name("p2v"), ("--threads", 1, "--encoder", ENGLISH)
        ours = seconds(p2v, "train", papers, "--state", state, *flags)
        alone = seconds(sys.executable, "-c", ALONE, papers, canonical_name(ENGLISH))
    return {"papers": n_papers, "p2v train": ours, "encoder alone": alone, "ratio": ours / alone}
