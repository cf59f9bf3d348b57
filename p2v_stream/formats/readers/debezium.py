"""Debezium's change events, saved from their topic."""

from p2v_stream.formats.format import JsonFormat
from p2v_stream.formats.tables.change_events import UNWRAPPED, from_change, is_change

FORMAT = JsonFormat("debezium", UNWRAPPED | {"op", "payload"}, is_change, convert_rows=from_change)
