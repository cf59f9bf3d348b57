"""Alerts: how many of the papers that readers went on to cite they bring, and what they cost."""

import tempfile
from collections import defaultdict
from itertools import groupby
from pathlib import Path

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer

from benchmarks.libraries import records_in
from p2v_stream.alerts.matcher import Matcher
from p2v_stream.events.text import tokenise
from p2v_stream.library.authors import author_key
from p2v_stream.library.dates import last_day
from p2v_stream.model import feeding
from p2v_stream.model.engine import Engine
from p2v_stream.settings import Settings
from p2v_stream.state.interests import Interest, InterestFile
from tests.helpers import deltas

WEEKS, MOST_SEEDS, FEWEST_SEEDS, FEWEST_CITED = 52, 10, 3, 3
RATES = (0.1, 1, 5)


def alert_quality(file: Path) -> list[dict[str, object]]:
    """The last year is replayed day by day, and trained on week by week.

    TF-IDF gives each author as many papers as the alerts did, and picks them with hindsight.
    """
    records = sorted(records_in(file), key=_day)
    start = _day(records[-1]) - 7 * WEEKS
    old, new = [r for r in records if _day(r) <= start], [r for r in records if _day(r) > start]
    readers = _readers(old, new)
    matched = _replay(old, new, {name: seeds for name, (seeds, _, _) in readers.items()})
    texts = [f"{r.get('title', '')} {r.get('title', '')} {r.get('abstract', '')}" for r in records]
    words = TfidfVectorizer(analyzer=tokenise, sublinear_tf=True).fit(texts[: len(old)])
    matrix, place = words.transform(texts), {r["id"]: at for at, r in enumerate(records)}
    results = []
    for rate in RATES:
        figures = []
        for name, (seeds, cited, own) in readers.items():
            ours = matched[f"{rate} {name}"] - own
            query = np.asarray(matrix[[place[seed] for seed in seeds]].sum(axis=0)).ravel()
            ranked = (new[at]["id"] for at in np.argsort(-(matrix[len(old) :] @ query)))
            theirs = [paper for paper in ranked if paper not in own][: len(ours)]
            recalls = (len(cited.intersection(found)) / len(cited) for found in (ours, theirs))
            figures.append([len(matched[f"{rate} {name}"]) / WEEKS, *recalls])
        counts, recall, peer = np.transpose(figures)
        low, median, high = np.quantile(counts, [0.1, 0.5, 0.9])
        results.append(
            {"asked a week": rate, "authors": len(readers), "papers a week": len(new) / WEEKS}
            | {"got, mean": counts.mean(), "median": median, "10%": low, "90%": high}
            | {"recall": recall.mean(), "TF-IDF's": peer.mean()}
        )
    return results


def _readers(old: list[dict], new: list[dict]) -> dict[str, tuple[list[str], set[str], set[str]]]:
    """For each author: seeds, the year's papers by others that they cite, and their own."""
    seeds, cited, own = defaultdict(list), defaultdict(set), defaultdict(set)
    for record in old:
        for name in map(author_key, record.get("authors", ())):
            seeds[name].append(record["id"])
    for record in new:
        for name in map(author_key, record.get("authors", ())):
            own[name].add(record["id"])
            cited[name].update(record.get("references", ()))
    ids = {record["id"] for record in new}
    found = {n: (seeds[n][-MOST_SEEDS:], (cited[n] & ids) - own[n], own[n]) for n in own}
    return {
        n: r for n, r in found.items() if len(r[0]) >= FEWEST_SEEDS and len(r[1]) >= FEWEST_CITED
    }


def _replay(old: list[dict], new: list[dict], seeds: dict[str, list[str]]) -> dict[str, set[str]]:
    engine, matched = Engine(Settings(threads=1)), defaultdict(set)
    feeding.stream(engine, iter(deltas(old)))
    feeding.settle(engine)
    arrivals = len(engine.library.arrivals.values)
    with tempfile.TemporaryDirectory() as folder:
        InterestFile(Path(folder)).add(
            *(
                Interest(name=f"{rate} {name}", papers=papers, per_week=rate, arrivals=arrivals)
                for rate in RATES
                for name, papers in seeds.items()
            )
        )
        matcher = Matcher(engine, Path(folder))
        for day, papers in groupby(new, _day):
            engine.apply(deltas(papers))
            for group in filter(None, matcher.groups()):
                for profile, match in zip(group.profiles, group.matches, strict=True):
                    matched[profile.interest.name].add(match.paper)
            if day % 7 == 0:
                feeding.settle(engine)
            if matcher.is_stale:
                list(matcher.recalibrate())
    return matched


def _day(record: dict) -> int:
    return last_day(record["published"])
