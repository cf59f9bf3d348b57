"""The sources that hold a paper. One that drops its record leaves the paper to the others.

A source is known by the id under which it holds the record: the record's `source_record`, or else
its `id`. So a record of OpenAlex, and a user's own event under the same id, are of one source.
"""

from p2v_stream.events.schema import Paper
from p2v_stream.library.holdings import Holdings
from p2v_stream.library.ids import Status
from p2v_stream.library.merging import note_own_part


def note_source(library: Holdings, paper: Paper, row: int) -> None:
    """Comes before the record is written. One without text only amends a paper that is held."""
    if paper.source_record in (None, paper.id) and paper.id not in library.members:
        return
    source, held = paper.source_record or paper.id, _sources(library, paper.id, row)
    if source not in held and (not held or paper.source_record or paper.title or paper.abstract):
        with library.members.edit(paper.id) as member:
            member.sources = [*held, source] if held or source != paper.id else []


def withdraw(library: Holdings, source: str, row: int) -> None:
    held = {name: _sources(library, name, row) for name in library.ids.all_names(row)}
    if all(one == source for sources in held.values() for one in sources):
        return library.delete(row)
    for name in (name for name, sources in held.items() if source in sources):
        if held[name] == [source]:
            note_own_part(library, row)
        with library.members.edit(name) as member:
            member.sources = [one for one in held[name] if one != source]
            if not member.sources:
                member.delete()
                library.deletions += 1


def _sources(library: Holdings, name: str, row: int) -> list[str]:
    member = library.members[name]
    is_whole = member.status is None and name == library.ids.names[row]
    status = library.ids.status[row] if is_whole else member.status
    return (member.sources or [name]) if status == Status.PAPER else []
