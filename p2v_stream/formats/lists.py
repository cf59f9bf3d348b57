"""Small text files that go with a library: ids, and labels."""

import csv
from pathlib import Path

from p2v_stream.errors import P2VError


def read_ids(path: Path) -> list[str]:
    """One to a line."""
    return [line.strip() for line in _lines(path) if line.strip()]


def read_labels(path: Path) -> list[tuple[str, str]]:
    """(id, label) from the first two columns: by commas in a .csv file, and otherwise by tabs."""
    by_commas = path.suffix.lower() == ".csv"
    try:
        rows = list(csv.reader(_lines(path), "excel" if by_commas else "excel-tab", strict=True))
    except csv.Error as error:
        raise P2VError(f"{path} is not a table: {error}") from None
    pairs = [(row[0].strip(), row[1].strip()) for row in rows if len(row) > 1]
    if not (labels := [pair for pair in pairs if all(pair)]):
        between = "a comma" if by_commas else "a tab"
        raise P2VError(f"No line of {path} is an id and a label with {between} between them.")
    return labels


def _lines(path: Path) -> list[str]:
    try:
        return path.read_text("utf-8-sig").split("\n")
    except UnicodeDecodeError as error:
        raise P2VError(f"{path} is not UTF-8 text: {error}") from None
