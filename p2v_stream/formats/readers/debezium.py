"""Debezium's change events, saved from their topic."""

from p2v_stream.formats.change_events import UNWRAPPED, from_change, is_change
from p2v_stream.formats.format import JsonFormat

FORMAT = JsonFormat("debezium", UNWRAPPED | {"op", "payload"}, is_change, convert_rows=from_change)
