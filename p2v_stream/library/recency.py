"""How much papers have been cited lately."""

import numpy as np

from p2v_stream.library.dates import UNDATED, YEAR
from p2v_stream.library.library import Library
from p2v_stream.storage.arrays import Counts, Rows, Vectors, Weights

HALF_LIFE = 1.5 * YEAR
TOO_LATE = 10  # the days of age that each day too far ahead counts as
BOOST_POWER = 0.13
LONG_LIST = 200  # references


def recency(library: Library, rows: Rows, present: int) -> Weights:
    """1 for a paper of the present, and a half for an undated one.

    A bare year may end up to a year after the present. Any later date soon counts for nothing.
    """
    days = library.dates.days.values[rows]
    ages = np.maximum(present - days, 0) + TOO_LATE * np.maximum(days - present - YEAR, 0)
    ages = np.where((days == UNDATED) | (present == UNDATED), HALF_LIFE, ages)
    weights: Weights = np.exp2(-ages / HALF_LIFE)
    return weights


def list_weights(lengths: Counts, longest: float = LONG_LIST) -> Weights:
    """What each citation counts for in reference lists of these lengths.

    Past `longest` even a list's total falls: it is more of a catalogue, and less of a choice.
    """
    weights: Weights = (longest / np.maximum(lengths, longest)) ** 2
    return weights


def recent_citations(library: Library, rows: Rows, present: int) -> Weights:
    """Each citation counts by its recency."""
    references, citers = library.graph.live.sides
    citing = citers.items(rows)
    weights = recency(library, citing, present) * list_weights(references.lengths(citing))
    totals: Weights = np.bincount(citers.owners(rows), weights, len(rows)).astype(np.float64)
    return totals


def boosts(library: Library, rows: Rows) -> Vectors:
    """A cosine times the result's boost ranks related papers better than the cosine does."""
    recent = recent_citations(library, rows, library.dates.span()[1])
    return ((1 + recent) ** BOOST_POWER).astype(np.float32)
