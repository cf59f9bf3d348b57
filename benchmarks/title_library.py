"""A generated library of titles alone. It is made with arrays, so millions take only minutes.

It has the shape of `synthetic.py`: small subfields with their own authors and jargon, Zipf's
law for the other words, and ten references each, which favour early papers of the same subfield.
"""

import datetime
import json
from collections.abc import Iterator

import numpy as np

from benchmarks.synthetic import DAYS, FIRST_DAY, PAPERS_PER_SUBFIELD, made_up_word

FULL_SIZE, TOGETHER = 10_000_000, 10_000
REFERENCES, JARGON, COMMON_WORDS, AUTHORS_PER_SUBFIELD = 10, 4, 5, 40


def title_lines(count: int) -> Iterator[str]:
    """Events as JSON, in order of date. Fewer than `FULL_SIZE` are the first of that library.

    Paper n is of the subfield n modulo their number.
    """
    rng, n_subfields = np.random.default_rng(0), FULL_SIZE // PAPERS_PER_SUBFIELD
    words = np.array([made_up_word(rank) for rank in range(round(200 * FULL_SIZE**0.5))], object)
    jargon = rng.integers(len(words), size=(n_subfields, 30))
    for start in range(0, count, TOGETHER):
        numbers = np.arange(start, min(start + TOGETHER, count))[:, None]
        n, own = len(numbers), numbers % n_subfields
        common = (len(words) ** rng.random((n, COMMON_WORDS))).astype(int) - 1
        titles = words[np.hstack([jargon[own, rng.integers(30, size=(n, JARGON))], common])]
        authors = AUTHORS_PER_SUBFIELD * own + rng.integers(AUTHORS_PER_SUBFIELD, size=(n, 4))
        shape = n, REFERENCES
        where = rng.choice(3, shape, p=[0.7, 0.2, 0.1])  # its own subfield, a sibling, anywhere
        steps = np.choose(
            where, [0, rng.integers(-2, 3, shape), rng.integers(n_subfields, size=shape)]
        )
        earlier = (rng.random(shape) ** 1.5 * (numbers // n_subfields)).astype(int)
        cited = earlier * n_subfields + (own + steps) % n_subfields
        for number, title, byline, references in zip(
            range(start, count), titles.tolist(), authors.tolist(), cited.tolist(), strict=False
        ):
            paper = {
                "id": f"synthetic-{number}",
                "title": " ".join(title),
                "authors": [f"Author {author}" for author in byline[: number % 4 + 1]],
                "published": str(FIRST_DAY + datetime.timedelta(DAYS * number // FULL_SIZE)),
                "references": [f"synthetic-{other}" for other in references if other < number],
            }
            yield json.dumps(paper) + "\n"
