"""The `embedding` field: a paper's text as some encoder sees it."""

from numbers import Real

import numpy as np

MOST_NUMBERS = 16_384


def checked_embedding(value: object) -> list[float] | None:
    """Raises ValueError with the cause.

    >>> checked_embedding([3, 0.5]), checked_embedding([])
    ([3.0, 0.5], None)
    """
    numbers = value.tolist() if isinstance(value, np.ndarray) else value
    if numbers is None or numbers in ("", [], ()):
        return None
    if not isinstance(numbers, list | tuple):
        raise ValueError("must be a list of numbers")
    # No one number passes, so a list with a bad item is never read as its other items.
    if not 2 <= len(numbers) <= MOST_NUMBERS:
        raise ValueError(f"must be a list of 2 to {MOST_NUMBERS:,} numbers, not {len(numbers):,}")
    if not all(kind is not bool and issubclass(kind, Real) for kind in {*map(type, numbers)}):
        raise ValueError("must hold only numbers")
    if not all(abs(number) < 1e300 for number in numbers):
        raise ValueError("must hold only finite numbers")
    if not any(numbers):
        raise ValueError("must not be all zeros")
    return list(map(float, numbers))
