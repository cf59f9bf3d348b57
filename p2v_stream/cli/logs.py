"""The log on standard error: plain lines, dated lines for a service, or JSON."""

import json
import logging
import sys
from datetime import UTC, datetime
from enum import StrEnum
from typing import NoReturn

from p2v_stream.cli.terminal import LogHandler

log, _handler = logging.getLogger("p2v_stream"), LogHandler()


class LogFormat(StrEnum):
    TEXT = "text"
    JSON = "json"


class _JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage(),
        }
        if record.exc_info:
            line["traceback"] = self.formatException(record.exc_info)
        return json.dumps(line)


def start(format: LogFormat) -> None:
    log.addHandler(_handler)
    log.setLevel(logging.INFO)
    if format == LogFormat.JSON:
        _handler.setFormatter(_JsonLines())
        logging.captureWarnings(True)
        logging.getLogger("py.warnings").addHandler(_handler)
        sys.excepthook = lambda *caught: log.critical("%s", caught[1], exc_info=caught)


def date_lines() -> None:
    if not _handler.formatter:
        _handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s"))


def fail(message: str) -> NoReturn:
    if isinstance(_handler.formatter, _JsonLines):
        log.error("%s", message)
        sys.exit(1)
    sys.exit(f"Error: {message}")
