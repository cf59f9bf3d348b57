"""The demo's library. Its papers are invented, but their titles read as real ones do."""

import datetime
import random
import tomllib
from collections.abc import Iterator
from importlib.resources import files
from typing import Any

N_PAPERS = 1200
INITIALS = "ABCDEFGHIJKL"  # of a subject's authors, who share a surname
FIRST_DAY, DAYS = datetime.date(2015, 1, 1), 3650
# How often a reference is to the same aspect, the same subject, the same field or any paper.
CITING_WEIGHTS = (8, 8, 3, 1)

Words = dict[str, str]


def invented_papers() -> Iterator[dict[str, Any]]:
    """Always the same papers, in order of date. No two have the same title."""
    phrases = tomllib.loads(files(__package__).joinpath("invented.toml").read_text("utf-8"))
    rng, titles = random.Random(0), set[str]()
    # A paper stands in each of its lists once for itself, and once more for each citation.
    citable: dict[tuple[str, ...], list[int]] = {}

    while (number := len(titles)) < N_PAPERS:
        name, subject = rng.choice(list(phrases["subjects"].items()))
        words = _words(rng, subject, phrases["methods"][subject["field"]])
        if (title := _sentence(rng.choice(phrases["titles"]), words)) in titles:
            continue
        titles.add(title)

        place = subject["field"], name, words["aspect"]
        pools = [citable.setdefault(place[:length], []) for length in (3, 2, 1, 0)]
        chosen = rng.choices(pools, CITING_WEIGHTS, k=rng.randint(5, 16))
        references = {rng.choice(pool): pool for pool in chosen if pool}
        for cited, pool in references.items():
            pool.append(cited)
        for pool in pools:
            pool.append(number)

        sentences = [_sentence(rng.choice(options), words) for options in phrases["abstract"]]
        initials = rng.sample(INITIALS, rng.randint(1, 3))
        yield {
            "id": f"invented-{number + 1}",
            "title": title,
            "abstract": " ".join([*sentences, "This paper is invented."]),
            "authors": [f"{initial}. {name.capitalize()}-Bot" for initial in initials],
            "published": str(FIRST_DAY + datetime.timedelta(DAYS * number // N_PAPERS)),
            "venue": f"Invented {subject['field'].capitalize()}",
            "references": [f"invented-{cited + 1}" for cited in references],
        }


def _words(rng: random.Random, subject: dict[str, Any], methods: list[str]) -> Words:
    """A subject's first name for its things is the usual one, and so names it on the map."""
    aspect, other = rng.sample(subject["aspects"], 2)
    return {
        "things": rng.choice([subject["things"][0], *subject["things"]]),
        "subject": subject["things"][0],
        "aspect": aspect,
        "other": other,
        "cause": rng.choice(subject["causes"]),
        "method": rng.choice(methods),
    }


def _sentence(pattern: str, words: Words) -> str:
    text = pattern.format(**words)
    return text[0].upper() + text[1:]
