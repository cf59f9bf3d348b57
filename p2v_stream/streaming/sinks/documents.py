"""A paper as one JSON document, for the sinks that hold those. docs/sinks.md lists its keys."""

from typing import Any

import numpy as np
from pydantic_core import to_json

from p2v_stream.library.dates import iso, last_day
from p2v_stream.streaming.sinks.sink import SinkUpdate

DECIMALS = 8  # short to write, and as exact as a float32 near 1


def fields_of(record: dict[str, Any]) -> dict[str, Any]:
    """What a paper can be filtered on. A bare year or month counts to its end."""
    venue, published = record.get("venue"), record.get("published")
    return {
        "venue": venue and venue.replace("\0", ""),  # PostgreSQL cannot store it
        "published": published and iso(last_day(published)),
        "year": int(published[:4]) if published else None,
        "metadata": record.get("metadata", {}),
    }


def documents(update: SinkUpdate) -> dict[str, bytes]:
    """Of the papers that it writes, by id."""
    model, table, rows = update.model, update.model.table, np.r_[update.edited, update.moved]
    numbers = (model.published(rows), model.boosts(rows))
    vectors, boosts = (some.astype(np.float64).round(DECIMALS).tolist() for some in numbers)
    versions, blank = table.versions(rows).tolist(), table.blank(rows).tolist()
    suggestible = table.suggestible(rows).tolist()
    return {
        name: to_json(
            {"id": name, "space": model.space, "blank": blank[at], "suggestible": suggestible[at]}
            | fields_of(model.library.catalogue[int(rows[at])])
            | {"version": versions[at], "boost": boosts[at], "vector": vectors[at]}
        )
        for at, name in enumerate(update.ids(rows))
    }
