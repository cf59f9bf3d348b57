"""Clusters of the map, named by the phrases that set their titles apart."""

import re
import statistics
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from itertools import groupby

import numpy as np

from p2v_stream.events.text import tokenise
from p2v_stream.storage.arrays import Rows, Vectors, as_rows, best
from p2v_stream.web.map.layout import Places

Stems = tuple[str, ...]

FEWEST_PAPERS, MOST_BROAD, MOST_NARROW = 25, 20, 150
PULL_OF_THE_PLANE = 0.6  # keeps a cluster in one piece, while the vectors shape its border
PHRASE_BONUS = 3
CANDIDATES = 30
_PIECE = re.compile(r"\w+(?:[-/'’]\w+)*|[^\w\s]")


def cluster(vectors: Vectors, places: Places) -> tuple[Rows, Rows]:
    """Each paper's broad topic and its narrow one."""
    if len(vectors) < FEWEST_PAPERS:
        return as_rows(np.zeros(len(vectors))), as_rows(np.zeros(len(vectors)))
    from sklearn.cluster import MiniBatchKMeans

    plane = PULL_OF_THE_PLANE * places / max(places.std(), 1e-9)
    features = np.hstack([vectors, plane.astype(np.float32)])

    def into(count: int) -> Rows:
        return as_rows(MiniBatchKMeans(count, n_init=3, random_state=0).fit_predict(features))

    broad = min(int((len(vectors) / 3) ** 0.5), MOST_BROAD)
    narrow = min(len(vectors) // FEWEST_PAPERS, MOST_NARROW)
    return into(broad), into(narrow if narrow > broad else 1)


def names_of(titles: list[str], *groupings: Rows) -> list[dict[int, str]]:
    """For each grouping, the name of each group that has words to be named by.

    >>> names_of(["Black holes", "On a black hole", "Prime numbers", "Two prime numbers"],
    ...          as_rows([0, 0, 1, 1]))
    [{0: 'Black Holes', 1: 'Prime Numbers'}]
    """
    from sklearn.feature_extraction.text import CountVectorizer

    phrases = _Phrases()
    counter = CountVectorizer(analyzer=phrases.read, binary=True)
    try:
        holds = counter.fit_transform(titles)
    except ValueError:  # no title has a word
        return [{} for _ in groupings]
    stems = sorted(counter.vocabulary_)
    overall = np.asarray(holds.mean(axis=0)).ravel()
    bonus = np.array([PHRASE_BONUS if len(phrase) > 1 else 1 for phrase in stems])

    def name(grouping: Rows) -> dict[int, str]:
        chosen: dict[int, int] = {}
        for group in np.unique(grouping).tolist():
            members = holds[grouping == group]
            counts = members.getnnz(axis=0)
            share = counts / members.shape[0]
            lift = np.log(np.maximum(share, 1e-9) / overall) + 1e-3
            ranked = best(np.where(counts > 1, bonus * share * lift, -np.inf), CANDIDATES).tolist()
            # "Holes" is no name beside "Black holes", and "String field" lacks its last word.
            fresh = [at for at in ranked if not any(within(at, used) for used in chosen.values())]
            if fresh:
                top = fresh[0]
                whole = [at for at in fresh if within(top, at) and 2 * counts[at] > counts[top]]
                chosen[group] = max(whole, key=lambda at: len(stems[at]))
        return {group: phrases.written(stems[at]) for group, at in chosen.items()}

    def within(part: int, whole: int) -> bool:
        return set(stems[part]) <= set(stems[whole])

    return list(map(name, groupings))


class _Phrases:
    """Runs of one to three words, known by their stems and shown as most often written."""

    def __init__(self) -> None:
        self._spellings: defaultdict[Stems, list[str]] = defaultdict(list)
        self._stem = cache(lambda word: tuple(tokenise(word)))

    def read(self, title: str) -> Iterator[Stems]:
        for is_run, run in groupby(_PIECE.findall(title), lambda word: bool(self._stem(word))):
            words = list(run) if is_run else []
            for start in range(len(words)):
                stems: Stems = ()
                for end in range(start + 1, min(start + 3, len(words)) + 1):
                    stems += self._stem(words[end - 1])
                    self._spellings[stems].append(" ".join(words[start:end]))
                    yield stems

    def written(self, stems: Stems) -> str:
        words = statistics.mode(self._spellings[stems]).split()
        return " ".join(word.capitalize() if word.islower() else word for word in words)
