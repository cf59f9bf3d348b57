"""Small text files that go with a library: lists of ids or names, and labels."""

import csv
import io
import json
import sys
from pathlib import Path
from typing import Any

from p2v_stream.errors import P2VError
from p2v_stream.formats.files.input_file import STANDARD_INPUT


def read_list(path: Path) -> list[str]:
    """One to a line."""
    return [line.strip() for line in _lines(path) if line.strip()]


def read_lines(path: Path) -> list[str]:
    """With the blank ones, so that answers line up with them."""
    *ended, last = _lines(path)
    return [*ended, last] if last else ended


def read_ranked(path: Path) -> list[Any]:
    """Ids, one to a line, or the results in lines that a command printed with --json."""
    listed: list[Any] = []
    for number, line in enumerate(read_list(path), 1):
        try:
            answer = json.loads(line) if line.startswith("{") else {"results": [line]}
            results = answer.get("results", [answer])
            listed += [r if isinstance(r, str) else r | {"id": str(r["id"])} for r in results]
        except (ValueError, LookupError, TypeError, RecursionError):
            raise P2VError(f"Line {number} of {path} is neither an id nor a ranking.") from None
    return listed


def read_ids(path: Path) -> list[str]:
    """The ids of what `read_ranked` reads."""
    return [one if isinstance(one, str) else one["id"] for one in read_ranked(path)]


def read_labels(path: Path) -> list[tuple[str, str]]:
    """(id, label) from the first two columns, parted by whichever mark the most lines have."""
    lines = _lines(path)
    between = max("\t;,", key=lambda mark: sum(mark in line for line in lines))
    try:
        rows = list(csv.reader(lines, delimiter=between, strict=True))
    except csv.Error as error:
        raise P2VError(f"{path} is not a table: {error}") from None
    pairs = [(row[0].strip(), row[1].strip()) for row in rows if len(row) > 1]
    if not (labels := [pair for pair in pairs if all(pair)]):
        raise P2VError(f"No line of {path} is an id and a label with a tab or a comma between.")
    return labels


def _lines(path: Path) -> list[str]:
    try:
        content = sys.stdin.buffer.read() if path == STANDARD_INPUT else path.read_bytes()
        return io.TextIOWrapper(io.BytesIO(content), "utf-8-sig").read().split("\n")
    except UnicodeDecodeError as error:
        raise P2VError(f"{path} is not UTF-8 text: {error}") from None
