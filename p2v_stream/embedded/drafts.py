"""Draft papers from files, tables and dicts. Unlike events they need no id, and never merge."""

import logging
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from p2v_stream.errors import P2VError
from p2v_stream.events.delta import Rejection
from p2v_stream.events.drafts import UNNAMED, to_query
from p2v_stream.events.schema import Paper
from p2v_stream.formats.queries.drafts import read_queries
from p2v_stream.formats.reading import Input, items_of
from p2v_stream.formats.tables.typed import is_table

log = logging.getLogger(__name__)


def read_drafts(
    source: Input, format: str | None = None, columns: Mapping[str, str] | None = None
) -> list[Paper]:
    """In the order given. A record that is no draft is left out, if the later ones have ids."""

    def read(item: Any) -> Iterator[Paper | str | Rejection]:
        if isinstance(item, str | os.PathLike):
            yield from read_queries([Path(item)], format, columns)
        elif is_table(item):
            yield from read_queries([item], format, columns)
        else:
            yield to_query(dict(item))

    records = [record for item in items_of(source) for record in read(item)]
    drafts, left_out = [], None
    for number, record in enumerate(records, 1):
        if isinstance(record, Rejection):
            log.warning("Set aside %s", left_out := f"{record.place}: {record.reason}")
        elif isinstance(record, str):
            log.warning("Set aside %s", left_out := f"record {number}: it is a citing sentence")
        elif left_out and record.id == UNNAMED:
            raise P2VError(
                f"Correct or remove {left_out}. A later draft has no id, so without that record "
                "its answer would be taken for another's."
            )
        else:
            drafts.append(record)
    if not drafts:
        raise P2VError("The input holds no draft paper.")
    return drafts
