"""JSON in any layout, in which each record is an event or else some service's."""

from collections.abc import Iterable, Iterator

from p2v_stream.events.schema import InvalidEvent, parse_json
from p2v_stream.formats.fields.paper import is_ours
from p2v_stream.formats.files.input_file import InputFile
from p2v_stream.formats.format import FileFormat, JsonFormat, formats
from p2v_stream.formats.raw_event import Fields, RawEvent, converted, unreadable
from p2v_stream.formats.syntax.json_document import JsonDocument, Listed, first_tokens
from p2v_stream.formats.syntax.json_layout import lines_of
from p2v_stream.formats.tables.change_values import is_unavailable

_OPENINGS = [["start_map", "map_key"]] + [
    ["start_array", token] for token in ("start_map", "end_array", "null")
]


def read_json(
    source: InputFile, format: JsonFormat | None = None, *, only_events: bool = False
) -> Iterator[RawEvent]:
    known = [] if only_events else [f for f in formats().values() if isinstance(f, JsonFormat)]
    services = _Services(known, format, source)
    document = JsonDocument(services.pages)
    if (lines := lines_of(source, document)) is None:
        yield from services.convert(source.name, document.read(source))
        return
    for place, line in lines:
        try:
            record = parse_json(line)
        except InvalidEvent as error:
            yield RawEvent(place, error, line)
            continue
        if type(record) is dict and "id" in record and not format and services.is_plain(record):
            yield RawEvent(place, record, line)  # the usual case, without the calls below
        elif (listed := document.listed_in(record)) is not None:
            yield from services.convert(place, listed)
        elif service := services.of(record):
            yield from converted(place, service.converter(source), record)
        else:
            yield RawEvent(place, record, line)


class _Services:
    def __init__(
        self, known: list[JsonFormat], chosen: JsonFormat | None, source: InputFile
    ) -> None:
        self._known, self._chosen, self._source = known, chosen, source
        self.marks = frozenset[str]().union(*(service.marks for service in known))
        self.pages = {path: service for service in known for path in service.pages}

    def is_plain(self, record: Fields) -> bool:
        """Debezium's placeholder marks a row, under whichever key."""
        return self.marks.isdisjoint(record) and not any(map(is_unavailable, record.values()))

    def of(self, record: object) -> JsonFormat | None:
        if self._chosen or not isinstance(record, dict) or self.is_plain(record):
            return self._chosen
        marked = (s for s in self._known if s.convert_rows or not s.marks.isdisjoint(record))
        return next((service for service in marked if service.recognises(record)), None)

    def convert(self, within: str, listed: Iterable[Listed]) -> Iterator[RawEvent]:
        """A record with too few fields to be recognised belongs to the service whose page it is."""
        for number, (page, record) in enumerate(listed, 1):
            place = f"{within}: record {number}"
            if isinstance(record, InvalidEvent):
                yield unreadable(place, str(record), "")
            elif record is not None:  # a batch has a null for each id that was not known
                is_foreign = isinstance(record, dict) and not is_ours(record)
                service = self.of(record) or (self.pages.get(page) if is_foreign else None)
                convert = service.converter(self._source) if service else _as_it_is
                yield from converted(place, convert, record)


def _as_it_is(event: Fields) -> list[Fields]:
    return [event]


def _recognises(source: InputFile) -> bool:
    """Bad lines at the start do not hide the rest."""
    if source.suffix in (".jsonl", ".ndjson") or first_tokens(source.head) in _OPENINGS:
        return True
    lines = [line for line in map(str.strip, source.head.split("\n")) if line]
    objects = sum(line.startswith("{") and line.endswith("}") for line in lines)
    return 3 * objects >= len(lines)


FORMAT = FileFormat("json", (".json", ".jsonl", ".ndjson"), _recognises, read_json, vagueness=0)
