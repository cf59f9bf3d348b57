"""Pools of reviewers, and the tables of OpenReview's matcher: conflicts and affinities."""

import csv
import io
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import ValidationError

from p2v_stream.answers.reviewers.types import PoolMember
from p2v_stream.errors import P2VError, explain
from p2v_stream.formats.queries.id_files import read_list
from p2v_stream.formats.tables.cells import as_text_cell, text_in
from p2v_stream.storage.arrays import Vectors

STEPS = 10_000  # of an affinity as it is written

_HEADING = re.compile(r"(submission|paper)([ _]?id)?", re.IGNORECASE)


def read_pool(path: Path) -> list[PoolMember]:
    """Each line is a JSON object, or an author's name or id."""
    lines = read_list(path)
    if lines and lines[0].startswith("["):
        raise P2VError(f"{path} holds a JSON array. A pool has one object a line.")
    return [pool_member(line, f"Reviewer {n} of {path}") for n, line in enumerate(lines, 1)]


def pool_member(given: str | Mapping[str, Any], place: str) -> PoolMember:
    try:
        if isinstance(given, str) and given.startswith("{"):
            return PoolMember.model_validate_json(given)
        return PoolMember.model_validate({"id": given} if isinstance(given, str) else given)
    except ValidationError as error:
        raise P2VError(f"{place} cannot be read: {explain(error)}") from None


def read_conflicts(path: Path) -> list[tuple[str, str]]:
    """A submission and a reviewer on each line, and perhaps the matcher's -1, or its 0 for none."""
    lines, pairs = read_list(path), []
    between = max("\t;,", key=lambda mark: sum(mark in line for line in lines))
    for line in lines:
        try:
            row = next(csv.reader([line], delimiter=between, skipinitialspace=True, strict=True))
        except csv.Error as error:
            raise P2VError(f"{line[:100]!r} in {path} is no row of a table: {error}") from None
        submission, reviewer, *rest = [*map(text_in, row), ""]
        if not any([submission, reviewer, *rest]) or _HEADING.fullmatch(submission):
            continue
        if not (submission and reviewer) or "".join(rest) not in ("", "-1", "0"):
            raise P2VError(
                f"{line[:100]!r} in {path} is no conflict. Write SUBMISSION,REVIEWER, with quotes "
                "around a name that holds a comma."
            )
        if "".join(rest) != "0":
            pairs.append((submission, reviewer))
    return pairs


def affinity_lines(
    submissions: Sequence[str], reviewers: Sequence[str], scores: Vectors
) -> Iterator[bytes]:
    """`submission,reviewer,score` with no header, and no line for a conflict."""
    # Joining pieces that are made once is far quicker than to format each of millions.
    names = np.array([*map(_cell, reviewers)], object)
    numbers = np.array([b"%.4f\n" % (step / STEPS) for step in range(STEPS + 1)], object)
    for submission, row in zip(submissions, scores, strict=True):
        kept = np.flatnonzero(np.isfinite(row))
        pieces = np.full((len(kept), 3), _cell(submission), object)
        pieces[:, 1] = names[kept]
        pieces[:, 2] = numbers[np.rint(row[kept] * STEPS).astype(int).clip(1, STEPS)]
        yield b"".join(pieces.ravel().tolist())


def _cell(text: str) -> bytes:
    """With the comma after it."""
    cells = [as_text_cell(text, is_prose=False), ""]
    csv.writer(line := io.StringIO(), lineterminator="").writerow(cells)
    return line.getvalue().encode(errors="replace")
