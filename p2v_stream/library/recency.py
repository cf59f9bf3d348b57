"""How much papers have been cited lately."""

import numpy as np

from p2v_stream.library.dates import UNDATED, YEAR
from p2v_stream.library.library import Library
from p2v_stream.storage.arrays import Rows, Vectors, Weights

HALF_LIFE = 1.5 * YEAR
BOOST_POWER = 0.1


def recency(library: Library, rows: Rows, present: int) -> Weights:
    """1 for a paper of the present, and a half for an undated one."""
    days = library.dates.days.values[rows]
    ages = np.where(days == UNDATED, HALF_LIFE, np.maximum(present - days, 0))
    weights: Weights = np.exp2(-ages / HALF_LIFE)
    return weights


def recent_citations(library: Library, rows: Rows, present: int) -> Weights:
    """Each citation counts by its recency."""
    citers = library.graph.live.citers
    weights = recency(library, citers.items(rows), present)
    totals: Weights = np.bincount(citers.owners(rows), weights, len(rows)).astype(np.float64)
    return totals


def boosts(library: Library, rows: Rows) -> Vectors:
    """A cosine times the result's boost ranks related papers better than the cosine does."""
    recent = recent_citations(library, rows, library.dates.span()[1])
    return ((1 + recent) ** BOOST_POWER).astype(np.float32)
