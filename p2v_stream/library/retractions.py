"""A paper may be retracted by its own record, by another source's, or by a notice."""

from p2v_stream.events.schema import Paper
from p2v_stream.library.holdings import Holdings


def is_outdated(library: Holdings, paper: Paper, row: int) -> bool:
    """Whether a source's whole record denies a retraction that it has yet to hear of."""
    if paper.retracted is not False or not paper.title:
        return False
    return bool(library.catalogue[row].get("retracted")) and any(
        name in library.retracted_ids
        or (name != paper.id and library.members[name].fields.get("retracted"))
        for name in library.ids.all_names(row)
    )


def take_notice(library: Holdings, paper: Paper) -> list[int]:
    """Comes after a record. Returns the rows that notices retract, and that are not marked yet."""
    ids, noticed = library.ids, library.retracted_ids
    for name in paper.retracts or ():
        if name not in noticed:
            noticed.add(name)
            noticed.take_reused()
    if not noticed.count:
        return []
    if paper.retracted is False and not paper.title and (row := ids.find(paper.id)) is not None:
        for at in [at for at in map(noticed.find, ids.all_names(row)) if at is not None]:
            noticed.release(at)
    names = filter(noticed.__contains__, [*(paper.retracts or ()), paper.id, *paper.aliases])
    rows = (row for row in dict.fromkeys(map(ids.find_paper, names)) if row is not None)
    return [row for row in rows if not library.catalogue[row].get("retracted")]
