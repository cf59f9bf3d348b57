"""What can be read from a message that is not an event."""

import re
from contextlib import suppress

from pydantic_core import from_json

from p2v_stream.events.ids import canonical_id

_OUTER_ID = re.compile(rb'[^{]*\{[^{]*?("id"\s*:\s*(?:"(?:[^"\\]|\\.)*"|\d+))')


def ids_in(message: bytes) -> list[str]:
    """The paper whose text it holds. It may be cut short, or broken after its id."""
    found = _OUTER_ID.match(message)
    for text in (message, b"{%s}" % found[1] if found else b""):
        with suppress(ValueError):
            if isinstance(record := from_json(text, allow_partial=True), dict):
                ids = record.get("id"), record.get("citing")
                return [canonical_id(str(id)) for id in ids if isinstance(id, str | int)]
    return []
