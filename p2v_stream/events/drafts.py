"""Papers that are asked about, and do not join the library."""

from collections import defaultdict
from collections.abc import Iterable

from p2v_stream.events.limits import texts_of, warn_if_long
from p2v_stream.events.omissions import Omissions
from p2v_stream.events.schema import Citation, Event, InvalidEvent, Paper, to_event

UNNAMED = "(draft)"
_OF_A_DRAFT = ("title", "abstract", "keywords", "authors", "references", "reference_texts")


class Passage(Paper):
    """A citing sentence, with the draft that it stands in."""

    context: str


def to_query(record: object, omissions: Omissions | None = None) -> Paper | str:
    """A citing sentence, a draft, which needs no id, or both.

    What is left out of it is counted in `omissions`, or else logged at once.
    """
    if omissions is None:
        query = to_query(record, omissions := Omissions())
        omissions.log()
        return query
    if not isinstance(record, dict):
        raise InvalidEvent(f"a query is a JSON object, not {type(record).__name__}")
    if not isinstance(context := record.get("context"), str):
        return _draft(record, omissions)
    warn_if_long("context", UNNAMED, context)
    given = {name: record[name] for name in ("id", *_OF_A_DRAFT) if name in record}
    draft = _draft(given, omissions)
    if not any(getattr(draft, name) for name in _OF_A_DRAFT):
        return context
    return Passage.model_construct(**dict(draft), context=context) if context.strip() else draft


def _draft(record: dict[str, object], omissions: Omissions) -> Paper:
    draft = to_event(record | {"id": record.get("id") or UNNAMED}, omissions)
    if not isinstance(draft, Paper):
        raise InvalidEvent('a query is a draft paper, or {"context": "a sentence"}')
    texts_of(draft)  # for its warnings
    return draft


def as_papers(events: Iterable[Event]) -> list[Paper]:
    """The papers among the events, with their corrections and their separate citations."""
    papers: dict[str, Paper] = {}
    references: defaultdict[str, list[str]] = defaultdict(list)
    for event in events:
        if isinstance(event, Citation):
            references[event.citing].append(event.cited)
        elif isinstance(event, Paper):
            texts_of(event)  # for its warnings
            references[event.id] += event.references
            given = {name: value for name, value in event if value is not None}
            if (held := papers.get(event.id, event)) is not event and held.reference_texts:
                given["reference_texts"] = held.reference_texts + (event.reference_texts or [])
            papers[event.id] = held.model_copy(update=given)
    return [paper.model_copy(update={"references": references[id]}) for id, paper in papers.items()]
