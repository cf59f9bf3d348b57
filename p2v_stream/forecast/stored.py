"""The present day's features in the folder's cache, so that other processes map them.

The file is a line of JSON and then the arrays that it lists. It holds only numbers.
"""

import math
import mmap
import os
import shutil
import uuid
from contextlib import suppress
from pathlib import Path

import numpy as np
from pydantic import BaseModel

from p2v_stream.forecast.features import CitationFeatures
from p2v_stream.forecast.history import Generations, History
from p2v_stream.forecast.neighbours import RecentPapers
from p2v_stream.forecast.statistics import (
    AUTHOR_COLUMNS,
    PAPER_COLUMNS,
    CitationStatistics,
    NamedColumns,
)
from p2v_stream.forecast.text import BigramTfIdf, TextRegression
from p2v_stream.storage.arrays import Counts, Rows, as_rows

STEM, VERSION = "citation-features", 3  # of the layout and of the features
FILE = f"{STEM}-{VERSION}.bin"
FEWEST_ROWS = 50_000  # a smaller library's features are quick to fit
STALE = 0.01  # of the library
N_SAMPLED = 1000
ALIGNMENT = 64  # of each array, in bytes

Arrays = dict[str, np.ndarray]


class _Header(BaseModel):
    space: str
    day: int
    lead_time: int
    n_rows: int
    n_links: int
    arrays: dict[str, tuple[str, tuple[int, ...]]]  # each one's type and shape


def present_features(history: History, cache: Path | None) -> CitationFeatures:
    """The features of the library's present: the stored ones, unless they are stale.

    They are stale once the present has moved or about 1% of the library has changed. Then they
    are fitted again, and stored if the cache can be written.
    """
    if cache is None or history.n_rows < FEWEST_ROWS:
        return CitationFeatures.fit(history, history.span[1], history.recent_vectors)
    if stored := _load(cache, history):
        return stored
    fitted = CitationFeatures.fit(history, history.span[1], history.recent_vectors)
    _save(cache, history, fitted)
    return _load(cache, history) or fitted  # processes share the pages of the stored ones


def _load(cache: Path, history: History) -> CitationFeatures | None:
    with suppress(OSError, ValueError, TypeError, KeyError):  # it is missing or damaged
        header, arrays = _map(cache / FILE)
        return _from_arrays(header, arrays) if _is_fresh(header, arrays, history) else None
    return None


def _is_fresh(header: _Header, arrays: Arrays, history: History) -> bool:
    if (header.space, header.day) != (history.space, history.span[1]):
        return False
    # Totals show growth. The sample shows corrections, and papers that took the place of others.
    n_shared = min(header.n_rows, history.n_rows)
    rows = _sampled_rows(header.n_rows)
    is_same = (arrays["sample"][rows < n_shared] == _summary(history, rows[rows < n_shared])).all(1)
    changed = 1 - is_same.sum() / len(rows) + (history.n_rows - n_shared) / header.n_rows
    changed_links = abs(history.references.total - header.n_links)
    return bool(changed <= STALE and changed_links <= STALE * header.n_links)


def _sampled_rows(n_rows: int) -> Rows:
    return as_rows(np.arange(N_SAMPLED) * n_rows // N_SAMPLED)


def _summary(history: History, rows: Rows) -> Counts:
    """A few numbers for each row, which change with its paper."""
    lengths = (of.lengths(rows) for of in (history.references, history.authors, history.tokens))
    return np.column_stack([history.generations.papers[rows], history.days[rows], *lengths])


def _save(cache: Path, history: History, features: CitationFeatures) -> None:
    arrays = _to_arrays(features) | {"sample": _summary(history, _sampled_rows(history.n_rows))}
    header = _Header(
        space=history.space,
        day=features.statistics.day,
        lead_time=features.statistics.lead_time,
        n_rows=history.n_rows,
        n_links=history.references.total,
        arrays={name: (array.dtype.str, array.shape) for name, array in arrays.items()},
    )
    partial = cache / f"{STEM}-{uuid.uuid4().hex}.partial"
    with suppress(OSError):
        try:
            cache.mkdir(exist_ok=True)
            for old in cache.glob(f"{STEM}-*"):  # stale, of another version, or left by a kill
                old.unlink(missing_ok=True)
            # The last of the disk's space is left to the library itself.
            if shutil.disk_usage(cache).free > 2 * sum(array.nbytes for array in arrays.values()):
                _write(partial, header, arrays)
                partial.replace(cache / FILE)
        finally:
            partial.unlink(missing_ok=True)


def _to_arrays(features: CitationFeatures) -> Arrays:
    statistics, text, recent = features.statistics, features.text, features.recent
    return {
        "papers": statistics.papers.values,
        "authors": statistics.authors.values,
        "paper generations": features.generations.papers,
        "author generations": features.generations.authors,
        "words": text.tfidf.words,
        "terms": text.tfidf.terms,
        "idf": text.tfidf.idf,
        "coefficients": text.coefficients,
        "recent": text.rows,
        "folds": text.folds,
        "recent vectors": np.asarray(recent.vectors),
        "recent figures": recent.figures,
        "posting weights": recent.postings.data,
        "posting places": recent.postings.indices,
        "posting starts": recent.postings.indptr,
    }


def _from_arrays(header: _Header, arrays: Arrays) -> CitationFeatures:
    from scipy.sparse import csr_array

    parts = tuple(arrays[f"posting {name}"] for name in ("weights", "places", "starts"))
    postings = csr_array(parts, (len(arrays["terms"]), len(arrays["recent"])))
    postings.check_format()  # SciPy's products do not check bounds
    tables = (
        NamedColumns(PAPER_COLUMNS, arrays["papers"]),
        NamedColumns(AUTHOR_COLUMNS, arrays["authors"]),
    )
    tfidf = BigramTfIdf(arrays["words"], arrays["terms"], arrays["idf"])
    return CitationFeatures(
        CitationStatistics(header.day, header.lead_time, *tables),
        TextRegression(tfidf, arrays["coefficients"], arrays["recent"], arrays["folds"]),
        RecentPapers(
            arrays["recent"], postings, arrays["recent vectors"], arrays["recent figures"]
        ),
        Generations(arrays["paper generations"], arrays["author generations"]),
    )


def _write(path: Path, header: _Header, arrays: Arrays) -> None:
    with path.open("wb") as file:
        file.write(header.model_dump_json().encode() + b"\n")
        for array in arrays.values():
            file.write(bytes(-file.tell() % ALIGNMENT))
            file.write(array.ravel().data)
        file.flush()
        os.fsync(file.fileno())  # or a power cut could leave zeros under the final name


def _map(path: Path) -> tuple[_Header, Arrays]:
    with path.open("rb") as file:
        memory = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    header, arrays = _Header.model_validate_json(memory.readline()), {}
    offset = memory.tell()
    for name, (dtype, shape) in header.arrays.items():
        offset += -offset % ALIGNMENT
        arrays[name] = np.frombuffer(memory, dtype, math.prod(shape), offset).reshape(shape)
        offset += arrays[name].nbytes
    return header, arrays
