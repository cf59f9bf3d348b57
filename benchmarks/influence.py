"""Forecasts for drafts, and in small libraries, against the citations that followed."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy import stats
from sklearn.feature_extraction.text import TfidfVectorizer

from benchmarks.libraries import records_in
from p2v_stream.events.delta import to_delta
from p2v_stream.events.schema import to_event
from p2v_stream.forecast.forecaster import Forecaster
from p2v_stream.forecast.history import HORIZON, History, PaperBatch
from p2v_stream.library.dates import YEAR, iso, last_day
from p2v_stream.model import feeding
from p2v_stream.model.engine import Engine
from p2v_stream.settings import Settings
from p2v_stream.storage.arrays import as_rows

DRAFTS = {
    "everything": ("title", "abstract", "authors", "references"),
    "text and authors": ("title", "abstract", "authors"),
    "title and abstract": ("title", "abstract"),
    "title": ("title",),
}
SIZES, OF_EACH_SIZE, CUTS = (500, 1500, 3900), 4, 3
SEED = 7


def day_zero(file: Path) -> list[dict[str, object]]:
    """The papers of a year's first quarter are drafts to the library of the years before."""
    papers = _dated(file)
    year = _last_year(papers, followed_by=YEAR // 4)
    past = [paper for paper in papers if paper["published"] < str(year)]
    new = [paper for paper in papers if str(year) <= paper["published"] < f"{year}-04"]
    ends = {paper["id"]: last_day(paper["published"]) + HORIZON for paper in new}
    cited = Counter(
        name
        for paper in papers
        for name in paper["references"]
        if last_day(paper["published"]) <= ends.get(name, 0)
    )
    truth, engine = [cited[paper["id"]] for paper in new], _trained(past)
    forecaster, new = Forecaster(History(engine), None), _citing_only(new, past)
    results: list[dict[str, object]] = []
    for name, fields in DRAFTS.items():
        drafts = [to_event({k: v for k, v in p.items() if k in ("id", *fields)}) for p in new]
        batch = PaperBatch.of_drafts(engine, drafts, forecaster.present)
        guess = forecaster.predict_papers(batch)[:, 0]
        spearman, total = stats.spearmanr(guess, truth)[0], guess.sum() / sum(truth)
        results.append({"from": name, "Spearman": spearman, "total over true": total})
    lengths = [len(paper["references"]) for paper in new]
    return [
        *results,
        {"from": "count of references", "Spearman": stats.spearmanr(lengths, truth)[0]},
    ]


def small_libraries(file: Path) -> list[dict[str, object]]:
    """Means over libraries cut from a large one, each at the start of its last few whole years."""
    papers = _dated(file)
    last, scores = _last_year(papers), {}
    for kind, some in _subsets(papers):
        for year in range(last, last - CUTS, -1):
            scores.setdefault(kind, []).append(_next_year(_citing_only(some, some), year))
    results = []
    for kind, rows in scores.items():
        table = np.array(rows)
        wins = f"{(table[:, 0] > table[:, 1]).sum()} of {len(rows)}"
        names = "Pearson", "count's Pearson", "Spearman", "count's Spearman"
        means = dict(zip(names, table.mean(axis=0), strict=True))
        results.append({"libraries": kind} | means | {"higher Pearson in": wins})
    return results


def _subsets(papers: list[dict]) -> Iterator[tuple[str, list[dict]]]:
    """A subject is the papers nearest by TF-IDF to the 30 that are nearest to a random one."""
    texts = (f"{paper.get('title', '')} {paper.get('abstract', '')}" for paper in papers)
    words = TfidfVectorizer(stop_words="english", sublinear_tf=True).fit_transform(texts)
    random = np.random.default_rng(SEED)
    for size in SIZES * OF_EACH_SIZE:
        nearest = random.integers(len(papers), size=1)
        for count in (30, size):
            nearest = np.argsort(-(words @ words[nearest].mean(axis=0).A1), kind="stable")[:count]
        subject = [papers[row] for row in np.sort(nearest)]
        yield "one subject", subject
        if any(len(paper["published"]) > 4 for paper in subject):
            yield (
                "the same, with bare years",
                [p | {"published": p["published"][:4]} for p in subject],
            )
    for _ in range(OF_EACH_SIZE):
        rows = np.sort(random.permutation(len(papers))[: SIZES[-1]])
        yield "a random sample", [papers[row] for row in rows]


def _next_year(papers: list[dict], year: int) -> list[float]:
    past = [paper for paper in papers if paper["published"] < str(year)]

    def counts(year: int) -> list[int]:
        citing = (paper for paper in papers if paper["published"][:4] == str(year))
        cited = Counter(name for paper in citing for name in paper["references"])
        return [cited[paper["id"]] for paper in past]

    engine = _trained(past)
    history = History(engine)
    rows = as_rows([engine.library.ids.find(to_event(paper).id) for paper in past])
    guesses = Forecaster(history, None).predict(history, rows)[:, 0], counts(year - 1)
    truth = counts(year)
    return [
        measure(one, truth)[0] for measure in (stats.pearsonr, stats.spearmanr) for one in guesses
    ]


def _dated(file: Path) -> list[dict]:
    """Without references to later papers, which revisions add."""
    papers = [paper for paper in records_in(file) if "published" in paper]
    dates = {paper["id"]: paper["published"] for paper in papers}
    return [
        p
        | {"references": [r for r in p.get("references", []) if dates.get(r, "") <= p["published"]]}
        for p in papers
    ]


def _citing_only(papers: list[dict], citable: list[dict]) -> list[dict]:
    ids = {paper["id"] for paper in citable}
    return [p | {"references": [r for r in p["references"] if r in ids]} for p in papers]


def _last_year(papers: list[dict], followed_by: int = 0) -> int:
    """The last whole year that so many days of papers follow."""
    end = max(last_day(paper["published"]) for paper in papers)
    return int(iso(end + 1 - followed_by)[:4]) - 1


def _trained(papers: list[dict]) -> Engine:
    engine = Engine(Settings(threads=1))
    feeding.stream(engine, (to_delta(to_event(paper)) for paper in papers))
    feeding.settle(engine)
    return engine
