"""Makes one paper of two, and two of one again."""

from collections import defaultdict
from typing import Any

from p2v_stream.events.ids import preprint_of
from p2v_stream.events.schema import Paper
from p2v_stream.library.better import improved, joined
from p2v_stream.library.citation_keys import is_personal
from p2v_stream.library.embeddings import Packed
from p2v_stream.library.holdings import Holdings
from p2v_stream.library.ids import Status
from p2v_stream.library.members import Member
from p2v_stream.library.statements import Statement

LONG_CHAIN = 16  # aliases


def merge(library: Holdings, name: str, into: str, is_forced: bool = False) -> None:
    """Gives `into` the id `name`, with the whole paper that this reaches."""
    ids, members, [survivor] = library.ids, library.members, library.claim([into])
    is_implied = preprint_of(name) or name in ids.tombstones  # arXiv's DOI brings its id along
    row = library.claim([name])[0] if is_implied else ids.find(name)
    library.graph.loosened.update([survivor] if row is None else [survivor, row])
    name = preprint_of(name) or name
    root = name if row is None or row == survivor else ids.names[row]
    if row is None:
        ids.aliases.add([name], survivor)
        library.log.renamed.add(name)
        if library.written:
            library.written.note_paper(survivor)
    elif row != survivor:
        _join(library, row, survivor)
    elif not is_forced or name == ids.names[row]:
        return
    if is_forced or row is not None or into != library.statements.usual_id(survivor):
        with members.edit(root) as member:
            member.parent = member.parent if row == survivor else into
            member.is_forced = is_forced
    if row != survivor and (name in members or (is_forced and name != root)):
        with members.edit(name) as member:
            if is_forced or name == root:
                member.brought, member.is_unmerged = root if name != root else "", False


def unmerge(library: Holdings, name: str) -> bool:
    """Undoes the merge of this id for good. Returns whether there was one."""
    ids, members, name = library.ids, library.members, preprint_of(name) or name
    if (ids.find(name) is None and name not in ids.tombstones) or members[name].is_unmerged:
        return False
    [row] = library.claim([name])
    library.graph.loosened.add(row)
    brought = members[name].brought
    root = brought if brought and ids.aliases.owner(brought) == row else name
    if root == ids.names[row]:
        return False
    with members.edit(name) as member:
        member.is_unmerged = root != name  # so that a repeat does not split that paper too
    with members.edit(root) as member:
        member.apart = list(dict.fromkeys([*member.apart, ids.names[row]]))
    separate(library, root, row)
    return True


def separate(library: Holdings, name: str, row: int) -> None:
    """Gives an alias of the row a row of its own, with the ids under it and all they brought."""
    ids, members = library.ids, library.members
    library.note_parents(row)
    children = defaultdict(list)
    for alias in ids.aliases.of(row):
        children[library.parent_of(alias, row)].append(alias)
    leaving = _subtree(name, children)
    is_leaving = {*leaving}.__contains__
    staying = [one for one in ids.all_names(row) if not is_leaving(one)]
    statements = _take_links(library, row, {*leaving})

    library.statements.set_usual_id(row, "")
    ids.aliases.pop(row)
    ids.aliases.add(staying[1:], row)
    is_deleted = Status.DELETED in (ids.status[row], members[name].status)
    new = ids.add(name, Status.DELETED if is_deleted else Status.MENTIONED)
    ids.aliases.add(leaving[1:], new)
    library.grow()
    library.log.renamed.update(leaving)
    library.graph.loosened.update((row, new))
    for one in leaving:
        with members.edit(one) as member:
            statements += [Statement(one, cited, []) for cited in member.references]
            member.references = []
            if one == name:
                member.parent, member.is_forced = "", False

    if members[staying[0]].status is not None:  # or else the others have brought it nothing
        _refill(library, row, staying, [members[one] for one in leaving])
    if is_leaving(library.citation_keys[row]):
        library.citation_keys[row] = ""
    _refill(library, new, leaving, [])
    for citing, cited, sentences in statements:
        for sentence in sentences or [""]:
            library.add_citation(citing, cited, sentence, library.analyser.tokens(sentence))
    if library.written:
        library.written.note_paper(row)
        library.written.note_paper(new)


def note_own_part(library: Holdings, row: int) -> None:
    """Comes before another id brings the row its fields."""
    with library.members.edit(library.ids.names[row]) as member:
        if member.status is None:
            member.status, member.fields = library.ids.status[row], library.catalogue[row]
            member.embedding, member.series = library.embeddings[row], library.embeddings.series
            member.reference_texts = library.written.of(row) if library.written else []


def note_record(
    library: Holdings, paper: Paper, given: dict[str, Any], embedding: Packed, row: int
) -> None:
    """Keeps a record under its id, if the row has the fields of several."""
    if paper.id != library.ids.names[row]:
        note_own_part(library, row)
    elif paper.id not in library.members or library.members[paper.id].status is None:
        return
    with library.members.edit(paper.id) as member:
        member.status, member.fields = Status.PAPER, improved(member.fields, given)
        if embedding:
            member.embedding, member.series = embedding, library.embeddings.series
        texts = [] if paper.references_complete else member.reference_texts
        member.reference_texts = list(dict.fromkeys(texts + (paper.reference_texts or [])))


def set_aside_statements(library: Holdings, row: int, cited: int) -> None:
    """The survivor has replaced this reference. Those merged into it get it back on an unmerge."""
    for one in library.statements.of(row, cited):
        if one.citing != library.ids.names[row]:
            with library.members.edit(one.citing) as member:
                member.references = list(dict.fromkeys([*member.references, one.cited]))
    library.statements.drop(row, cited)


def _join(library: Holdings, row: int, survivor: int) -> None:
    ids = library.ids
    if ids.status[survivor] == Status.DELETED:
        library.delete(row)
    if ids.status[row] != Status.MENTIONED:
        note_own_part(library, row)
    key = _lasting_key(library, row, survivor)
    if ids.status[row] == Status.PAPER:
        note_own_part(library, survivor)
        library.admit(survivor)
        _hand_over_fields(library, row, survivor)
    if _is_end_of_chain(library, row, survivor):
        row, survivor = _trade_rows(library, row, survivor)
    if ids.status[survivor] == Status.PAPER and key != library.citation_keys[survivor]:
        library.citation_keys[survivor] = key
    library.log.renamed.update(ids.all_names(row))
    library.note_parents(row)
    if library.written:
        library.written.hand_over(row, survivor)
    _hand_over_statements(library, row, survivor)
    _hand_over_sentences(library, row, survivor)
    ids.merge(row, survivor)
    library.statements.set_usual_id(row, "")
    library.log.removed.add(row)
    library.graph.move_links(row, survivor)


def _lasting_key(library: Holdings, row: int, survivor: int) -> str:
    """The user's own, or else that of the paper that was held before the other."""
    papers = [one for one in (survivor, row) if library.ids.status[one] == Status.PAPER]

    def rank(one: int) -> tuple[bool, bool]:
        return is_personal(library.catalogue[one].get("citation_key", "")), one != library.arriving

    return library.citation_keys[max(papers, key=rank)] if papers else ""


def _is_end_of_chain(library: Holdings, row: int, survivor: int) -> bool:
    """Moving all that it has gathered, at each merge of a chain, would take quadratic time."""
    gathered, others = (library.ids.aliases.count(one) for one in (row, survivor))
    is_live = Status.DELETED not in (library.ids.status[row], library.ids.status[survivor])
    return is_live and gathered > max(others, LONG_CHAIN)


def _trade_rows(library: Holdings, row: int, survivor: int) -> tuple[int, int]:
    """The survivor's id and fields move, in place of the other's links and aliases."""
    _hand_over_fields(library, survivor, row)
    for one in (row, survivor):
        library.statements.set_usual_id(one, library.statements.usual_id(one))
    library.ids.swap(row, survivor)
    library.log.arrived[row] = None
    library.log.with_new_id.add(row)
    return survivor, row


def _hand_over_fields(library: Holdings, row: int, survivor: int) -> None:
    merged, kept = library.catalogue[row], library.catalogue[survivor]
    library.analyser.write(row, merged, {})  # first, or its words would count twice
    library.write_record(survivor, joined(kept, merged))
    library.write_record(row, {})
    library.write_embedding(survivor, library.embeddings[survivor] or library.embeddings[row])
    library.write_embedding(row, [])


def _hand_over_statements(library: Holdings, row: int, survivor: int) -> None:
    statements, references = library.statements, library.graph.references_of(row)
    stated = library.stated(survivor, references)
    moves = [(row, cited, cited in stated) for cited in [row, *references]]
    for citing in library.graph.citers_of(row):
        moves.append((citing, row, bool(library.stated(citing, [survivor]))))
    for citing, cited, is_stated in moves:
        if moved := statements.of(citing, cited):
            statements.drop(citing, cited)
            citing, cited = (survivor if end == row else end for end in (citing, cited))
            statements.add(citing, cited, moved, is_stated)
    if library.ids.status[survivor] == Status.DELETED:
        statements.drop(survivor, survivor)  # no link would keep its row


def _hand_over_sentences(library: Holdings, row: int, survivor: int) -> None:
    sentences = library.sentences
    for cited, said in sentences.take_all(row).items():
        sentences.put(survivor, cited, said)
    for citing in library.graph.citers_of(row):
        sentences.put(citing, survivor, sentences.take(citing, row))


def _subtree(root: str, children: dict[str, list[str]]) -> list[str]:
    names, waiting = [], [root]
    while waiting:
        names.append(waiting.pop())
        waiting += reversed(children[names[-1]])
    return names


def _take_links(library: Holdings, row: int, leaving: set[str]) -> list[Statement]:
    """Removes the links that are to be stated again once the row is split."""
    graph, taken = library.graph, []
    is_traded = library.statements.usual_id(row) != library.ids.names[row]
    links = [(row, cited) for cited in [row, *library.stated(row, graph.references_of(row))]]
    links += [(citing, row) for citing in graph.citers_of(row) if library.stated(citing, [row])]
    for citing, cited in links:
        found = library.statements.of(citing, cited)
        if is_traded or any(one.citing in leaving or one.cited in leaving for one in found):
            taken += found
            library.unlink(citing, cited)
            if library.written:
                library.written.note_unlinked(citing)
    return taken


def _refill(library: Holdings, row: int, names: list[str], gone: list[Member]) -> None:
    """Gives the row what these ids have brought, and nothing of those that are `gone`."""
    members = [library.members[name] for name in names]
    papers = [member for member in members if member.status == Status.PAPER]
    if papers:
        record: dict[str, Any] = {}
        for member in papers:
            record = joined(record, member.fields)
        library.admit(row)
        if record != library.catalogue[row]:
            library.write_record(row, record)
        _replace_texts(library, row, papers, gone)
        _replace_embedding(library, row, papers)
    elif library.ids.status[row] == Status.PAPER and members[0].status == Status.DELETED:
        library.delete(row)
    elif library.ids.status[row] == Status.PAPER:
        library.dismiss(row, Status.MENTIONED)
    with library.members.edit(names[0]) as own:
        if all(member is members[0] for member in papers):
            own.status, own.fields, own.reference_texts = None, {}, []
            own.embedding, own.series = [], 0
        elif own.status is None:
            own.status = Status.MENTIONED


def _replace_embedding(library: Holdings, row: int, papers: list[Member]) -> None:
    """Those of an encoder that the library has left are of no use."""
    usable = (one.embedding for one in papers if one.series == library.embeddings.series)
    library.write_embedding(row, next(filter(None, usable), []))


def _replace_texts(library: Holdings, row: int, papers: list[Member], gone: list[Member]) -> None:
    own = [text for member in papers for text in member.reference_texts]
    if not gone and own:
        library.written_references().add(row, own)
    elif gone and library.written:
        others = {text for member in gone for text in member.reference_texts} - {*own}
        library.written.keep_only(row, [t for t in library.written.of(row) if t not in others])
