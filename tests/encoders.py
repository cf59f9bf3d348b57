"""A made-up encoder, which knows that the words of two made-up languages mean the same."""

import re
import zlib
from collections import Counter
from contextlib import contextmanager
from functools import cache
from unittest.mock import patch

import numpy as np

from p2v_stream.events import encoder
from tests.helpers import PAPERS

LENGTH = 255
_HOLDERS = Counter(word for p in PAPERS for word in {*re.findall(r"\w+", p["abstract"].lower())})


def translated(paper):
    """In a language that shares no word with the paper's own."""
    texts = {field: re.sub(r"\w+", r"qq\g<0>", paper[field]) for field in ("title", "abstract")}
    return {"id": f"qq-{paper['id']}", **texts}


@cache
def _meaning(word, name):
    word = word.removeprefix("qq")
    idf = np.log((len(PAPERS) + 2) / (_HOLDERS[word] + 1))
    return idf * np.random.default_rng(zlib.crc32(f"{name} {word}".encode())).normal(size=LENGTH)


def embedding_of(text, name="made/up"):
    vector = sum((_meaning(w, name) for w in {*re.findall(r"\w+", text.lower())}), np.ones(LENGTH))
    return vector / np.linalg.norm(vector)


def with_embedding(paper):
    return paper | {"embedding": embedding_of(f"{paper['title']} {paper['abstract']}").tolist()}


@contextmanager
def made_up_models():
    """Any name then loads one. It yields the list of the texts that they are given."""
    seen = []

    class Model:
        def __init__(self, name):
            self.name = name

        def encode(self, texts, **_):
            seen.extend(texts)
            return np.array([embedding_of(text, self.name) for text in texts], np.float32)

    with patch.multiple(encoder, _load_model=Model, _loaded=cache(encoder.Encoder)):
        yield seen
