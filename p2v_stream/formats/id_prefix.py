"""Keeps apart the ids of files that each number their papers for themselves."""

from p2v_stream.errors import P2VError
from p2v_stream.events.ids import ARXIV_DOI, canonical_id, is_openalex_id, is_placeholder
from p2v_stream.events.made_ids import is_made
from p2v_stream.events.public_ids import issuer_of
from p2v_stream.events.schema import MAX_ID_LENGTH, Event, Paper

_SINGLE = ("id", "citing", "cited", "merged_into")
_OTHERS = ("retracts", "other_versions")


def check_prefix(prefix: str) -> None:
    if not prefix.isprintable() or prefix != prefix.lstrip():
        raise P2VError(f"The prefix for ids must be printable text, not {prefix!a}.")


def with_prefix(event: Event, prefix: str) -> Event:
    """DOIs and other public ids name one work everywhere, and stay as they are."""

    def prefixed(id: str) -> str:
        if issuer_of(id) or is_openalex_id(id) or id.startswith((ARXIV_DOI, "oai:")):
            return id
        if len(prefix + id) > MAX_ID_LENGTH:
            raise P2VError(f"With its prefix, {id[:40]}… is over {MAX_ID_LENGTH} characters long.")
        return canonical_id(prefix + id)

    given = vars(event)
    changed: dict[str, object] = {key: prefixed(given[key]) for key in _SINGLE if key in given}
    if isinstance(event, Paper):
        changed["references"] = list(map(prefixed, event.references))
        changed["aliases"] = [a if is_placeholder(a) else prefixed(a) for a in event.aliases]
        changed |= {key: [*map(prefixed, given[key])] for key in _OTHERS if given[key]}
        if is_made(event.id, event.title or event.abstract or ""):
            del changed["id"]
        elif event.fallback_id == event.id:
            changed["fallback_id"] = changed["id"]
    return event.model_copy(update=changed)
