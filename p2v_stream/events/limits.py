"""What becomes of a field that is too long. None sets its event aside."""

import logging

from p2v_stream.events.schema import Event, Paper, key_of
from p2v_stream.events.text import LONGEST_TEXT

LONGEST_NAME = 2000  # characters of a venue, and of an author's name or id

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
    places = [(paper, "venue")] + [(one, f) for one in paper.authors or () for f in ("name", "id")]
    for record, field in places:
        if len(name := record.__dict__[field] or "") > LONGEST_NAME:
            what = "The venue" if record is paper else f"An author's {field}"
            log.warning("%s of %s is cut to %d characters", what, paper.id, LONGEST_NAME)
            setattr(record, field, name[:LONGEST_NAME])
