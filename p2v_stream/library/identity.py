"""Which paper a record is about. An id joins no works that are plainly different."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from p2v_stream.events.ids import is_placeholder, preprint_of
from p2v_stream.events.made_ids import looks_made
from p2v_stream.events.matching.copies import contradict, only_share_an_id
from p2v_stream.events.matching.difference import plainly_different, seem_different
from p2v_stream.events.matching.work import Work
from p2v_stream.events.schema import Paper
from p2v_stream.library.holdings import Holdings
from p2v_stream.library.ids import Status
from p2v_stream.library.members import checksums_of
from p2v_stream.library.merging import merge, separate

TITLE_SHOWN = 60  # characters

Fields = dict[str, Any]


class Placed(NamedTuple):
    """Where a record goes."""

    row: int
    is_repeat: bool  # whether it gives text for a paper that is held under the same id
    replacement: str | None  # says which work it replaces, if that is plainly another


def titled(record: Fields) -> str:
    """For a message of one line."""
    text = record.get("title") or record.get("abstract") or ""
    return repr(text[:TITLE_SHOWN] + "…" * (len(text) > TITLE_SHOWN))


def with_free_ids(library: Holdings, paper: Paper, given: Fields) -> Paper:
    """A record with a `fallback_id`, without those of its ids that name a different work."""
    names, fallback_id = [paper.id, *paper.aliases], paper.fallback_id or paper.id
    rows = {name: library.ids.find_paper(name) for name in names if name != fallback_id}
    held = {name: row for name, row in rows.items() if row is not None}
    if not held:
        return paper
    work = Work(given, names)

    def differs(name: str, other: Work) -> bool:
        if looks_made(name) or fallback_id.startswith(f"{name}~"):
            return contradict(work, other)
        # A new title alone is a correction.
        has_more = any(
            field in given and field in other.record for field in ("abstract", "authors")
        )
        is_other = only_share_an_id(work, other, paper.is_chapter or paper.type == "chapter")
        return is_other or (has_more and plainly_different(work, other))

    taken = [n for n, row in held.items() if _is_other(library, n, row, partial(differs, n))]
    id = fallback_id if paper.id in taken else paper.id
    for name in (name for name in taken if not looks_made(name)):
        _note_clash(library, id, given, name, held[name])
    aliases = [alias for alias in paper.aliases if alias not in taken and alias != id]
    return paper.model_copy(update={"id": id, "aliases": aliases})


def row_for(library: Holdings, name: str, given: Fields) -> int:
    """The row of a record's id, once that has been parted from any different work."""
    ids, [row] = library.ids, library.claim([name])
    if ids.status[row] == Status.DELETED and _was_listed_in_error(library, name, row, given):
        separate(library, name, row)
        [row] = library.claim([name])
    if ids.status[row] != Status.PAPER or not ("title" in given or "abstract" in given):
        return row
    if name != ids.names[row]:
        work = Work(given)
        if not library.members[name].is_forced and _is_other(
            library, name, row, lambda other: _is_not_named(name, work, other)
        ):
            _note_clash(library, ids.names[row], library.catalogue[row], name, given)
            separate(library, name, row)
            [row] = library.claim([name])
    if name == ids.names[row] and library.members[name].status is not None:
        _part_from_others(library, row, given)
    return row


def placed(library: Holdings, paper: Paper, given: Fields, row: int) -> Placed:
    """A record under a paper's own id is a correction, whatever it changes."""
    is_held = library.ids.status[row] == Status.PAPER and library.ids.names[row] == paper.id
    if not (is_held and (paper.title or paper.abstract)):
        return Placed(row, False, None)
    held = library.catalogue[row]
    if not (held.get("title") or held.get("abstract")):
        return Placed(row, False, None)
    is_same = all(
        given.get(text, held.get(text)) == held.get(text) for text in ("title", "abstract")
    )
    # An event with one field is the way to correct that field. A table's row is a whole record.
    is_partial = not paper.fallback_id and _n_fields(given) == 1 < _n_fields(held)
    if is_same or is_partial or not plainly_different(Work(given), Work(held)):
        return Placed(row, True, None)
    replacement = f"{paper.id} was {titled(held)}, and its new record is {titled(given)}"
    library.log.clashes.append(f"{replacement}, which is plainly another work.")
    return Placed(row, True, replacement)


def _n_fields(record: Fields) -> int:
    return len(record.keys() - {"metadata"})


def add_alias(library: Holdings, name: str, alias: str) -> None:
    """Merges what the alias reaches into the paper that lists it, if they may be one."""
    ids, [row] = library.ids, library.claim([name])
    if is_placeholder(alias):
        library.log.clashes.append(f"The alias {alias!r} of {name} is no id, and is ignored.")
        return
    other = ids.find(alias)
    if other is not None and other != row and ids.status[other] == Status.PAPER:
        is_own = ids.names[other] in (alias, preprint_of(alias))
        had_record = is_own or library.members[alias].status == Status.PAPER
        differ, work = plainly_different if had_record else seem_different, library.works.work(row)
        if _is_other(library, alias, other, lambda held: differ(work, held)):
            return _note_clash(library, name, library.catalogue[row], alias, other)
    if not was_unmerged(library, alias, row):
        merge(library, alias, name)


def join_copy(library: Holdings, name: str) -> None:
    """Merges a paper with its one copy from another export."""
    if copies := library.works.copies_of(name):
        merged, kept = copies
        if not was_unmerged(library, merged, kept):
            merge(library, merged, library.ids.names[kept])


def _was_listed_in_error(library: Holdings, name: str, row: int, given: Fields) -> bool:
    """Whether a deleted paper's alias, which never had a record, now gets one of another work."""
    member, own = library.members[name], library.ids.names[row]
    held = library.members[own].checksums
    if name == own or member.is_forced or member.status is not None or not held:
        return False
    title, author = checksums_of(given)
    return title not in (0, held[0]) and not (author and author == held[1])


def was_unmerged(library: Holdings, name: str, row: int) -> bool:
    """Whether an unmerge has parted what this id reaches from the row."""
    ids = library.ids
    if (other := ids.find(name)) is None:
        name = preprint_of(name) or name
        return row in map(ids.find, library.members[name].apart) or (
            name in library.members[ids.names[row]].apart
        )
    return other != row and any(
        one in map(ids.find, library.members[ids.names[another]].apart)
        for one, another in ((row, other), (other, row))
    )


def _is_other(library: Holdings, name: str, row: int, differs: Callable[[Work], bool]) -> bool:
    """Whether a record differs both from the paper and from the part of it that has this id."""
    if not differs(library.works.work(row)):
        return False
    name = name if name in library.ids.aliases else library.ids.names[row]
    while name != library.ids.names[row]:
        fields = library.members[name].fields
        if "title" in fields or "abstract" in fields:
            return differs(Work(fields, [name]))
        name = library.parent_of(name, row)
    return True


def _is_not_named(name: str, work: Work, other: Work) -> bool:
    """A made id stands for one title in one year."""
    if looks_made(name):
        return seem_different(work, other) or bool(work.year and other.year != work.year)
    return plainly_different(work, other)


def _part_from_others(library: Holdings, row: int, given: Fields) -> None:
    """A paper may have listed an alias before its own text came."""
    name = library.ids.names[row]
    own = library.members[name].fields
    if any(given.get(text, own.get(text)) != own.get(text) for text in ("title", "abstract")):
        work = Work(own | given)
        for alias in library.ids.aliases.of(row):
            member = library.members[alias]
            is_listed = not member.is_forced and library.parent_of(alias, row) == name
            if is_listed and plainly_different(work, Work(member.fields)):
                _note_clash(library, name, given, alias, member.fields)
                separate(library, alias, row)


def _note_clash(
    library: Holdings, name: str, record: Fields, shared: str, other: int | Fields
) -> None:
    theirs = library.catalogue[other] if isinstance(other, int) else other
    library.log.clashes.append(
        f"{name} ({titled(record)}) lists the id {shared}, which names a different work "
        f"({titled(theirs)}). They are kept apart; a merged_into event would join them."
    )
