"""What hyperdoc2vec learns from citing sentences."""

import json
from pathlib import Path

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import accuracy_score, f1_score
from sklearn.model_selection import GroupKFold, cross_val_predict
from sklearn.pipeline import make_pipeline

from benchmarks.blends.thinning import MARKER
from benchmarks.libraries import as_deltas, records_in
from p2v_stream.answers.recommend import evidence
from p2v_stream.events.text import tokenise
from p2v_stream.model import feeding
from p2v_stream.model.engine import Engine
from p2v_stream.settings import Settings
from p2v_stream.snapshot.snapshot import Snapshot
from p2v_stream.storage.arrays import best


def _read(folder: Path) -> tuple[list[dict], list[dict]]:
    papers, said = (records_in(folder / f"{name}.jsonl.gz") for name in ("papers", "contexts"))
    return papers, [cite | {"context": MARKER.sub(" ", cite["context"])} for cite in said]


def _trained(events: list[dict], **settings: float) -> Snapshot:
    engine = Engine(Settings(threads=1, **settings))
    feeding.stream(engine, as_deltas([json.dumps(event).encode() for event in events]))
    feeding.settle(engine)
    return Snapshot(engine)


def recall(folder: Path) -> dict[str, object]:
    """Recall@10 for the latest sentences, given the earlier years' titles and sentences."""
    papers, said = _read(folder)
    year_of = {paper["id"]: paper["published"][:4] for paper in papers if "published" in paper}
    years = sorted(year_of[cite["citing"]] for cite in said if cite["citing"] in year_of)
    last = years[len(years) * 4 // 5]
    past = {p["id"]: p | {"abstract": None} for p in papers if p.get("published", last) < last}
    said = [cite for cite in said if cite["cited"] in past]
    snapshot = _trained([*past.values(), *(cite for cite in said if cite["citing"] in past)])
    asked = [c for c in said if c["citing"] not in past and snapshot.known_words(c["context"])]
    methods = "BM25", "hyperdoc2vec", "blend"
    hits = []
    for cite in asked[:: len(asked) // 1000 + 1]:
        found = evidence(snapshot, cite["context"], 10)
        scores = found.features["match"], found.features["hyperdoc2vec"], found.scores()
        hits.append([snapshot.row_of(cite["cited"]) in found.rows[best(one, 10)] for one in scores])
    return {"sentences": len(hits), **dict(zip(methods, np.mean(hits, axis=0), strict=True))}


def intents(folder: Path) -> list[dict[str, object]]:
    """Five-fold logistic regression, with each citing paper's sentences in one fold."""
    papers, said = _read(folder)
    snapshot, texts = _trained(papers + said), [cite["context"] for cite in said]
    labels, groups = ([cite[key] for cite in said] for key in ("intent", "citing"))
    means = [snapshot.model.encode(snapshot.known_words(text)) for text in texts]
    classifier = LogisticRegression(C=10, max_iter=1000)
    methods = {
        "word vectors": (classifier, np.array(means)),
        "TF-IDF": (make_pipeline(TfidfVectorizer(analyzer=tokenise), classifier), texts),
        "commonest intent": (classifier, np.zeros((len(texts), 1))),
    }
    return [
        {
            "method": name,
            "accuracy": accuracy_score(labels, guesses),
            "macro-F1": f1_score(labels, guesses, average="macro"),
        }
        for name, (model, inputs) in methods.items()
        for guesses in [cross_val_predict(model, inputs, labels, groups=groups, cv=GroupKFold(5))]
    ]
