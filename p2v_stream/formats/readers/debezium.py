"""Debezium's change events, saved from their topic."""

from functools import partial

from p2v_stream.formats.change_events import from_change, is_change
from p2v_stream.formats.format import JsonFormat

FORMAT = JsonFormat(
    "debezium", frozenset({"op", "payload"}), is_change, partial(from_change, columns={})
)
