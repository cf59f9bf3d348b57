"""JSON in which every record is taken as an event, however much it looks like a service's."""

from functools import partial

from p2v_stream.formats.format import FileFormat
from p2v_stream.formats.readers.any_json import read_json

FORMAT = FileFormat("events", (), lambda _: False, partial(read_json, only_events=True))
