"""What becomes of a field that is too long. None sets its event aside."""

import logging

from p2v_stream.events.schema import Event, Paper, key_of
from p2v_stream.events.text import LONGEST_TEXT

LONGEST_NAME = 2000  # characters of each of these, and of each part of a person's name or id
_NAMES = ("venue", "series", "publisher", "publisher_place", "url")

log = logging.getLogger(__name__)


def texts_of(event: Event) -> dict[str, str]:
    """The fields that are tokenised. It warns of each that will be cut for that."""
    texts = {}
    for field in ("title", "abstract", "keywords", "context"):
        if (given := event.__dict__.get(field)) is not None:
            texts[field] = " ".join(given) if field == "keywords" else given
            warn_if_long(field, key_of(event), texts[field])
    return texts


def warn_if_long(field: str, paper: str, text: str) -> None:
    if len(text) > LONGEST_TEXT:
        log.warning(
            "The %s of %s is kept whole, but cut to %d characters for training and search",
            *(field, paper, LONGEST_TEXT),
        )


def cut_long_names(paper: Paper) -> None:
    for record in (paper, *(paper.authors or ()), *(paper.editors or ())):
        fields = record.__dict__
        for field in _NAMES if record is paper else fields:
            if (name := fields[field]) and len(name) > LONGEST_NAME:
                what = f"The {field}" if record is paper else f"An author's {field}"
                log.warning("%s of %s is cut to %d characters", what, paper.id, LONGEST_NAME)
                fields[field] = name[:LONGEST_NAME]
