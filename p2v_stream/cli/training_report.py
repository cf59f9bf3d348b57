"""What a command says once it has trained on files."""

import logging
from collections.abc import Iterator
from pathlib import Path

from p2v_stream.cli.terminal import print_json
from p2v_stream.embedded.summary import Summary
from p2v_stream.formats.tables.header import flag_to_keep

FILES_SHOWN = 5

log = logging.getLogger(__name__)


def report_training(summary: Summary, state: Path, seconds: float, json: bool = False) -> None:
    log.info(f"Read {summary['events']:,} events in {seconds:.1f} s.")
    if json:
        print_json(summary)
    else:
        for line in _lines(summary):
            log.info("%s", line)
    if summary["rejected"]:
        log.warning(f"Lines set aside: {summary['rejected']}. See `p2v rejected --state {state}`.")


def unread_lines(unread: dict[str, list[str]]) -> Iterator[str]:
    """Of files with the same columns, one is named."""
    files = {", ".join(columns): file for file, columns in unread.items()}
    for columns, file in list(files.items())[:FILES_SHOWN]:
        yield f"Columns of {file} that are not read: {columns}"
    if unread:
        yield flag_to_keep(name for columns in unread.values() for name in columns)


def _lines(summary: Summary) -> Iterator[str]:
    if summary["records"]:
        yield (
            "Papers: {new:,} new, {updated:,} updated, {unchanged:,} unchanged, {merged:,} merged "
            "with another, {rejected:,} set aside.".format(**summary)
        )
        yield (
            "Of these records, {with_abstract:.0%} have an abstract, {with_date:.0%} a date and "
            "{with_references:.0%} references ({references:,} in all).".format(**summary)
        )
    yield (
        "The library has {papers:,} papers and {citations:,} citations, of which "
        "{citations_to_papers:,} reach one of its papers.".format(**summary)
    )
    yield from unread_lines(summary["unread_columns"])
    if fields := summary["metadata_fields"]:
        yield f"Kept as metadata, for --where: {', '.join(fields)}"
    yield from summary["advice"]
