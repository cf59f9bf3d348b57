"""A made-up library, for the tests and the benchmarks.

As in real ones, words follow Zipf's law and cited papers attract more citations.
"""

import datetime
import random
from collections.abc import Iterator
from itertools import accumulate, product
from typing import Any

TOPICS = {
    "astronomy": "galaxy star orbit telescope nebula redshift comet supernova planet quasar",
    "genetics": "gene allele genome mutation protein chromosome enzyme heredity splicing plasmid",
    "databases": "query index transaction schema join replica cache storage tuple shard",
    "climate": "glacier monsoon aerosol drought carbon ocean rainfall permafrost warming cloud",
    "linguistics": "syntax vowel dialect grammar phoneme lexicon verb prosody clause idiom",
    "economics": "inflation tariff wage auction market credit monopoly pension trade tax",
}
PAPERS_PER_SUBFIELD = 150
FIRST_DAY, DAYS = datetime.date(2015, 1, 1), 3650

_SYLLABLES = ["".join(pair) for pair in product("bdfgklmnprtvz", "aiou")]


def synthetic_papers(count: int, seed: int = 0) -> Iterator[dict[str, Any]]:
    """Papers in order of date. Each one's `venue` names its topic."""
    rng, topics = random.Random(seed), list(TOPICS)
    n_subfields = len(topics) * max(count // (PAPERS_PER_SUBFIELD * len(topics)), 1)
    vocabulary = [made_up_word(rank) for rank in range(round(200 * count**0.5))]  # Heaps' law
    zipf = list(accumulate(1 / (rank + 3) for rank in range(len(vocabulary))))
    jargon = [rng.sample(vocabulary, 30) for _ in range(n_subfields)]
    terms = [rng.sample(TOPICS[topics[i % len(topics)]].split(), 5) for i in range(n_subfields)]
    # A paper stands once in these for itself, and once more for each citation.
    citable: list[list[int]] = [[] for _ in range(n_subfields)]
    anywhere: list[int] = []

    for number in range(count):
        subfield = rng.randrange(n_subfields)
        sibling = (subfield + len(topics) * rng.randint(-2, 2)) % n_subfields
        wanted = min(round(rng.lognormvariate(2.2, 0.7)), 200)
        pools = rng.choices([citable[subfield], citable[sibling], anywhere], [7, 2, 1], k=wanted)
        references = {}
        for pool in filter(None, pools):
            references[rng.choice(pool)] = pool
        for cited, pool in references.items():
            pool.append(cited)
        citable[subfield] += [number] * 3
        anywhere.append(number)

        words = rng.choices(vocabulary, cum_weights=zipf, k=rng.randint(30, 70))
        words += rng.choices(jargon[subfield], k=15) + rng.choices(terms[subfield], k=8)
        rng.shuffle(words)
        first, second, third = rng.sample(terms[subfield], 3)
        authors = rng.sample(range(40 * subfield, 40 * subfield + 40), rng.randint(1, 4))
        yield {
            "id": f"synthetic-{number}",
            "title": f"{first.capitalize()} and {second} in the study of {third}",
            "abstract": " ".join(words),
            "authors": [f"Author {author}" for author in authors],
            "published": str(FIRST_DAY + datetime.timedelta(DAYS * number // count)),
            "venue": f"Synthetic {topics[subfield % len(topics)]}",
            "references": [f"synthetic-{cited}" for cited in references],
        }


def made_up_word(rank: int) -> str:
    rest, syllable = divmod(rank, len(_SYLLABLES))
    return _SYLLABLES[syllable] + (made_up_word(rest) if rest else "k")
