"""JSON, whose records are events or are recognised as some service's."""

from p2v_stream.formats.format import FileFormat
from p2v_stream.formats.input_file import InputFile
from p2v_stream.formats.json_document import first_tokens
from p2v_stream.formats.json_records import read_json

_OPENINGS = [["start_map", "map_key"]] + [
    ["start_array", token] for token in ("start_map", "end_array", "null")
]


def _recognises(source: InputFile) -> bool:
    """Bad lines at the start do not hide the rest."""
    if source.suffix in (".jsonl", ".ndjson") or first_tokens(source.head) in _OPENINGS:
        return True
    lines = [line for line in map(str.strip, source.head.split("\n")) if line]
    objects = sum(line.startswith("{") and line.endswith("}") for line in lines)
    return 3 * objects >= len(lines)


FORMAT = FileFormat("json", (".json", ".jsonl", ".ndjson"), _recognises, read_json, vagueness=0)
