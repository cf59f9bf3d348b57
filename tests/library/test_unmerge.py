"""An unmerge gives a paper back as if it had never been merged."""

from unittest.mock import patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from p2v_stream import P2V
from p2v_stream.library import merging
from p2v_stream.library.ids import Status
from p2v_stream.library.library import Library
from tests.helpers import SavedStore, contents, deltas, library_of, p2v, write_jsonl

SOIL = {
    "id": "W8",
    "title": "Carbon in alpine soil",
    "abstract": "Marmots turn the humus.",
    "authors": ["Ann Alder"],
    "references": ["humus", "both", "W123"],
    "aliases": ["10.1/soil"],
    "metadata": {"shelf": "B"},
}
HOLES = {"id": "W123", "title": "Black hole entropy", "references": ["horizon", "both"]}
CITERS = [
    {"id": "on soil", "references": ["10.1/soil"]},
    {"id": "on both", "references": ["W8", "W123"]},
    {"citing": "on both", "cited": "W8", "context": "Soil holds carbon."},
    {"citing": "on both", "cited": "W123", "context": "Holes hold entropy."},
]
MERGE, UNMERGE = {"id": "W8", "merged_into": "W123"}, {"id": "W8", "unmerge": True}


def everything(library):
    """With the sentences, the written references, the words and whom each alias reaches."""
    ids, (papers, links) = library.ids, contents(library)
    said = {(a, b): {*library.sentences.of(ids.find(a), ids.find(b))} for a, b in links}
    records = {name: library.record(ids.find(name)) for name in papers}
    lists = {
        name: [{*record.get(key, [])} for key in ("aliases", "reference_texts")]
        for name, record in records.items()
    }
    words = zip(library.corpus.words, library.corpus.counts.values.tolist(), strict=True)
    return papers, said, lists, {word: count for word, count in words if word}


class Follower:
    """Knows a library only by its `Changes`, as a sink does."""

    def __init__(self):
        self.papers, self.aliases = {}, {}

    def follow(self, library, changes):
        ids = library.ids
        for name in changes.renamed:
            self.aliases.pop(name, None)
            if not ids.is_paper(name):
                self.papers.pop(name, None)
                if (row := ids.find_paper(name)) is not None:
                    self.aliases[name] = ids.names[row]
        for row in [*changes.arrived, *changes.rewritten]:
            self.papers[ids.names[row]] = library.catalogue[row]
        rows = ids.having(Status.PAPER).tolist()
        assert self.papers == contents(library)[0]
        assert self.aliases == {a: ids.names[row] for row in rows for a in ids.aliases.of(row)}


NAME = st.sampled_from("abcde")
REACHED = (
    NAME | NAME.map("10.1/{}".format) | st.sampled_from(["1706.03762", "10.48550/arxiv.1706.03762"])
)
WORDS = st.lists(st.sampled_from(["quark", "gluon", "brane"]), min_size=1, max_size=2).map(" ".join)
RECORD = st.fixed_dictionaries(
    {"id": NAME, "references": st.lists(REACHED, max_size=3)},
    optional={
        "title": WORDS,
        "keywords": st.lists(WORDS, min_size=1, max_size=1),
        "metadata": st.dictionaries(st.sampled_from("xy"), st.integers(1, 2)),
        "reference_texts": st.lists(NAME.map("See doi:10.1/{}".format), max_size=2),
    },
)
CITATION = st.fixed_dictionaries({"citing": REACHED, "cited": REACHED}, optional={"context": WORDS})
ANY_MERGE = st.fixed_dictionaries({"id": NAME, "merged_into": NAME})
ALIASES = [{"id": f"10.1/{name}", "merged_into": name} for name in "abcde"]


@pytest.mark.parametrize("long_chain", [0, 16], ids=["trading rows", "keeping rows"])
@settings(max_examples=60, derandomize=True)
@given(st.lists(RECORD | CITATION | ANY_MERGE, max_size=16), st.permutations("abcde"))
def test_undoing_every_merge_in_any_order_leaves_no_trace(long_chain, events, order):
    library, follower, kept = Library(1), Follower(), []
    follower.follow(library, library.apply(deltas(ALIASES)))
    with patch.object(merging, "LONG_CHAIN", long_chain):
        for event in events:
            if "merged_into" not in event:
                kept.append(event)
            elif event["id"] in library.ids.aliases:
                continue
            follower.follow(library, library.apply(deltas([event])))
        for name in order:
            follower.follow(library, library.apply(deltas([{"id": name, "unmerge": True}] * 2)))
    library.check()
    assert everything(library) == everything(library_of(ALIASES + kept))


ANY_EVENT = st.one_of(
    st.tuples(RECORD, REACHED, st.lists(REACHED, max_size=2), st.booleans()).map(
        lambda t: t[0] | {"id": t[1], "aliases": t[2], "references_complete": t[3]}
    ),
    CITATION,
    st.fixed_dictionaries({"id": REACHED, "merged_into": REACHED}),
    st.fixed_dictionaries({"id": REACHED, "unmerge": st.just(True)}),
    st.fixed_dictionaries(
        {"id": REACHED, "deleted": st.just(True)}, optional={"source_record": REACHED}
    ),
)


@pytest.mark.parametrize("long_chain", [0, 16], ids=["trading rows", "keeping rows"])
@settings(max_examples=60, derandomize=True)
@given(st.lists(st.lists(ANY_EVENT, max_size=6), min_size=2, max_size=6))
def test_the_changes_tell_all_and_deleting_every_paper_leaves_no_text(long_chain, batches):
    library, follower = Library(1), Follower()
    with patch.object(merging, "LONG_CHAIN", long_chain):
        for events in batches:
            follower.follow(library, library.apply(deltas(events)))
            library.check()
    names = [*filter(None, library.ids.names), *library.ids.aliases]
    library.apply(deltas({"id": name, "deleted": True} for name in names))
    library.apply(deltas({"id": name, "unmerge": True} for name in names))
    assert everything(library) == ({}, {}, {}, {})
    assert not any(library.members[name].fields for name in names)
    rows = range(len(library.ids))
    assert not any(library.statements.has(one, other) for one in rows for other in rows)


def test_it_is_undone_after_a_reload(tmp_path):
    library = Library(1, (saved := SavedStore(tmp_path)).store)
    library.apply(deltas([SOIL, HOLES, *CITERS, MERGE]))
    library = saved.reloaded(library)
    assert library.counts()["papers"] == 3
    library.apply(deltas([UNMERGE]))
    assert everything(library) == everything(library_of([SOIL, HOLES, *CITERS]))


def test_a_paper_leaves_a_chain_with_those_that_were_merged_into_it():
    papers = [{"id": name, "title": f"On {name}", "references": [f"of {name}"]} for name in "abc"]
    chain = [{"id": "a", "merged_into": "b"}, {"id": "b", "merged_into": "c"}]
    library = library_of([*papers, *chain, {"id": "b", "unmerge": True}])
    assert everything(library) == everything(library_of([*papers, chain[0]]))


def test_a_merge_that_named_an_alias_is_undone_by_that_alias():
    by_alias = [MERGE | {"id": "10.1/soil"}, *[UNMERGE | {"id": "10.1/soil"}] * 2]
    assert everything(library_of([SOIL, HOLES, *by_alias])) == everything(library_of([SOIL, HOLES]))


def test_a_preprint_takes_its_doi_along():
    preprint, doi = {"id": "1706.03762", "title": "Attention"}, "10.48550/arxiv.1706.03762"
    citer = {"id": "citer", "references": [doi]}
    events = [preprint, HOLES, MERGE | {"id": preprint["id"]}, citer, UNMERGE | {"id": doi}]
    assert everything(library_of(events)) == everything(library_of([preprint, HOLES, citer]))


def test_it_gets_back_the_references_that_the_survivor_replaced():
    complete = HOLES | {"references_complete": True}
    library = library_of([SOIL, HOLES, MERGE, complete, UNMERGE])
    assert everything(library) == everything(library_of([SOIL, HOLES]))


def test_only_a_merge_event_joins_them_again():
    twin = SOIL | {"id": "W9", "aliases": ["W8"]}
    library = library_of([SOIL, twin, UNMERGE, twin, SOIL | {"aliases": ["W9"]}])
    assert contents(library)[0].keys() == {"W8", "W9"}
    library.apply(deltas([{"id": "W8", "merged_into": "W9"}]))
    assert contents(library)[0].keys() == {"W9"}


def test_a_deleted_paper_does_not_come_back_but_its_own_record_then_does():
    library = library_of([SOIL, HOLES, MERGE, {"id": "W123", "deleted": True}, UNMERGE])
    assert not contents(library)[0]
    library.apply(deltas([SOIL]))
    assert contents(library)[0].keys() == {"W8"}


def test_it_works_from_files_on_a_restored_backup_and_a_deletion_takes_all_off_the_disk(tmp_path):
    state, backup = tmp_path / "state", tmp_path / "backup"
    P2V(state, threads=1).train([SOIL, HOLES, *CITERS, MERGE])
    p2v("backup", "--out", backup, "--state", state)
    P2V(backup, threads=1).train(write_jsonl(tmp_path / "undo.jsonl", [UNMERGE]))
    restored = P2V(backup)
    assert restored.paper("10.1/soil")["title"] == SOIL["title"]
    assert not restored.paper("W123").get("abstract") and restored.vector("W8").any()
    assert [found["id"] for found in restored.search("marmots")][:1] == ["W8"]

    P2V(state, threads=1).train({"id": "W123", "deleted": True})
    held = b"".join(path.read_bytes() for path in state.rglob("*") if path.is_file())
    assert not any(text in held for text in (b"Marmots", b"alpine", b"Alder", b"Black hole"))
