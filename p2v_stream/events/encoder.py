"""A pretrained sentence-transformers model, which makes embeddings. It is the extra `encoder`."""

import logging
from collections.abc import Callable
from functools import cache
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np

from p2v_stream.errors import P2VError, install_command
from p2v_stream.events.delta import Delta
from p2v_stream.events.omissions import Omissions
from p2v_stream.events.schema import Paper

NO_ENCODER = "none"
BATCH = 32
LONGEST_TEXT = 20_000  # characters: more than a model reads, and quick to tokenise
DECIMALS = 5  # of a unit vector's numbers, which keeps deltas short

log, _loading = logging.getLogger(__name__), Lock()


def canonical_name(name: str) -> str:
    """One spelling for each model, which holds in any working directory.

    >>> canonical_name("all-MiniLM-L6-v2")
    'sentence-transformers/all-MiniLM-L6-v2'
    """
    if name == NO_ENCODER:
        return ""
    if (folder := Path(name).expanduser()).is_dir() or name.startswith((".", "/", "~")):
        return str(folder.resolve())
    return name if "/" in name else f"sentence-transformers/{name}"


def text_to_encode(title: str | None, abstract: str | None) -> str:
    text = "\n".join(filter(None, (title, abstract))).strip()[:LONGEST_TEXT]
    return text.encode(errors="replace").decode()  # a tokeniser refuses half a character


def drop_other_lengths(deltas: list[Delta], length: int, omissions: Omissions) -> None:
    for paper in (delta.event for delta in deltas):
        if isinstance(paper, Paper) and paper.embedding and len(paper.embedding) != length:
            omissions.place, given, paper.embedding = paper.id, len(paper.embedding), None
            omissions.note({"embedding": f"it has {given:,} numbers, and the others {length:,}"})


class Encoder:
    """Any number of threads may use it."""

    def __init__(self, name: str) -> None:
        self.name, self._model, self._lock = name, _load_model(name), Lock()
        self.length = len(self.encode(["text"])[0])

    def encode(
        self, texts: list[str], progress: Callable[[int], None] = lambda _: None
    ) -> list[list[float]]:
        """`progress` is told the size of each batch that is done."""
        vectors: list[list[float]] = [[] for _ in texts]
        order = sorted(range(len(texts)), key=lambda at: -len(texts[at]))  # so little is padding
        for start in range(0, len(texts), BATCH):
            places = order[start : start + BATCH]
            with self._lock:
                batch = self._model.encode(
                    [texts[at] for at in places],
                    batch_size=BATCH,
                    normalize_embeddings=True,
                    show_progress_bar=False,
                )
            if not (np.isfinite(batch).all() and batch.any(axis=1).all()):
                raise P2VError(f"The encoder {self.name} gave a vector that is zero or not finite.")
            for at, vector in zip(places, batch.astype(float).round(DECIMALS), strict=True):
                vectors[at] = vector.tolist()
            progress(len(places))
        return vectors

    def fill(self, deltas: list[Delta], progress: Callable[[int], None] = lambda _: None) -> None:
        """Gives an embedding to each paper that has text and brings none."""
        papers = [(delta, delta.event) for delta in deltas if isinstance(delta.event, Paper)]
        texts = [(one, text_to_encode(one.title, one.abstract)) for _, one in papers]
        lacking = [(paper, text) for paper, text in texts if text and not paper.embedding]
        made = self.encode([text for _, text in lacking], progress)
        for (paper, _), vector in zip(lacking, made, strict=True):
            paper.embedding = vector
        for delta, paper in papers:
            delta.encoder = self.name if paper.embedding else None


def load_encoder(name: str) -> Encoder:
    """By its canonical name. A process loads each once."""
    with _loading:
        return _loaded(name)


_loaded = cache(Encoder)


def _load_model(name: str) -> Any:
    try:
        from sentence_transformers import SentenceTransformer
        from transformers.utils.logging import disable_progress_bar
    except ImportError:
        raise P2VError(
            f"The encoder {name} needs the extra `encoder`: {install_command('encoder')}"
        ) from None
    if Path(name).is_absolute() and not Path(name).is_dir():
        raise P2VError(f"The encoder's folder {name} is missing. Put the model there.")
    disable_progress_bar()
    try:
        model = SentenceTransformer(name)  # on a GPU, if there is one
    except (OSError, ValueError, ImportError, RuntimeError) as error:
        raise P2VError(
            f"The encoder {name} cannot be loaded. Name a sentence-transformers model on Hugging "
            "Face or, without a network, a folder that `hf download NAME --local-dir FOLDER` has "
            f"filled. The cause: {' '.join(str(error).split())[:300]}"
        ) from None
    log.info("Loaded the encoder %s, on %s", name, model.device)
    return model
