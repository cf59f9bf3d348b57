"""A user's own fields of a paper: what they may hold, and how their values compare."""

import math
import re
import unicodedata
from collections.abc import Mapping
from typing import Any

Value = str | bool | int | float | list[str]
Metadata = dict[str, Value]

MOST_FIELDS, LONGEST_NAME, LONGEST_VALUE, MOST_ITEMS = 100, 100, 2000, 100
LARGEST_NUMBER = 2**63  # past it, no sink or export has a type for a whole number

_UNSTORABLE = re.compile("[\0\ud800-\udfff]")


def checked_metadata(given: object) -> Metadata | None:
    if not isinstance(given, Mapping):
        if given is not None and str(given).strip():
            raise ValueError("must be an object")
        return None
    kept: Metadata = {}
    for name, value in zip(given, map(_plain, given.values()), strict=True):
        if value is not None and value == value:  # pandas writes a missing value as NaN
            if fault := _fault_of(name, value, len(kept)):
                raise ValueError(f"{ascii(name)[:LONGEST_NAME]} does not fit, as {fault}")
            kept[name.strip()] = value
    return kept or None


def _plain(value: Any) -> Any:
    """Without NumPy's types, or a list's nulls."""
    value = value.tolist() if hasattr(value, "tolist") else value
    return [v for v in value if v is not None] if isinstance(value, list | tuple) else value


def _fault_of(name: object, value: Any, n_before: int) -> str | None:
    """Why a field cannot be kept, if a paper has so many already."""
    if n_before >= MOST_FIELDS:
        return f"a paper has at most {MOST_FIELDS} such fields"
    if not (_is_text(name) and 0 < len(str(name).strip()) <= LONGEST_NAME):
        return f"a name has 1 to {LONGEST_NAME} characters"
    if type(value) in (bool, int, float):
        is_sound = math.isfinite(value) if isinstance(value, float) else abs(value) < LARGEST_NUMBER
        return None if is_sound else "the number is too large"
    texts = value if isinstance(value, list) else [value]
    if not all(map(_is_text, texts)):
        return "it is not a string, a number, a boolean or a list of strings"
    if len(texts) > MOST_ITEMS or sum(map(len, texts)) > LONGEST_VALUE:
        return f"it is longer than {LONGEST_VALUE:,} characters, or {MOST_ITEMS} items"
    return None


def _is_text(value: object) -> bool:
    return type(value) is str and not _UNSTORABLE.search(value)


def updated(held: Metadata, given: Metadata) -> Metadata:
    """An empty value removes its field. Past the limit, those that were not given make room.

    >>> updated({"shelf": "A1", "open": True}, {"shelf": "", "copies": 2})
    {'open': True, 'copies': 2}
    """
    merged = {name: value for name, value in (held | given).items() if value not in ("", [])}
    for name in [name for name in merged if name not in given][: max(len(merged) - MOST_FIELDS, 0)]:
        del merged[name]
    return merged


def folded(value: object) -> str:
    """As filters compare it: as text, without case or extra spaces.

    >>> folded(" Open  Access"), folded(2.0), folded("2.0"), folded(True)
    ('open access', '2', '2', 'true')
    """
    text = " ".join(unicodedata.normalize("NFKC", str(value)).casefold().split())
    return text[:-2] if text.endswith(".0") and text[:-2].lstrip("-").isdecimal() else text
