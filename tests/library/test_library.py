from collections import Counter
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from p2v_stream.events.text import tokenise
from p2v_stream.library import identity, merging
from p2v_stream.library.library import Library
from p2v_stream.settings import Settings
from p2v_stream.state.folder import StateFolder
from p2v_stream.storage._ragged import Ragged
from tests.helpers import PAPERS, SavedStore, contents, delta_at, deltas, library_of, rows_by_key

TEXTS = ("title", "abstract")


class DictionaryLibrary:
    """The contract for events, stated as simply as it can be."""

    def __init__(self):
        self.papers, self.links, self.deleted, self.merged = {}, set(), set(), {}
        self.sentences = set()

    def own(self, name):
        return self.own(self.merged[name]) if name in self.merged else name

    def apply(self, event):
        if "citing" in event:
            link = self.own(event["citing"]), self.own(event["cited"])
            (self.links.discard if "deleted" in event else self.links.add)(link)
            if event.get("context") and link[0] not in self.deleted:
                self.sentences.add((*link, event["context"]))
        elif "merged_into" in event:
            self.merge(self.own(event["id"]), self.own(event["merged_into"]))
        elif "deleted" in event:
            self.delete(self.own(event["id"]))
        elif event["id"] not in self.merged or self.own(event["id"]) not in self.deleted:
            name = self.own(event["id"])
            held = self.papers.get(name, {})
            given = {key: event[key] for key in (*TEXTS, "authors") if event.get(key) is not None}
            self.papers[name] = held | given if name == event["id"] else given | held
            self.deleted.discard(name)
            for alias in event.get("aliases", []):
                self.merge(self.own(alias), name)
            self.links |= {(name, self.own(cited)) for cited in event.get("references", [])}
        said = {(self.own(a), self.own(b), text) for a, b, text in self.sentences}
        self.sentences = {(a, b, text) for a, b, text in said if a != b and (a, b) in self.links}

    def delete(self, name):
        self.papers.pop(name, None)
        self.deleted.add(name)
        self.links = {link for link in self.links if link[0] != name}
        self.sentences = {said for said in self.sentences if said[0] != name}

    def merge(self, name, survivor):
        if name != survivor:
            if survivor in self.deleted:
                self.delete(name)
            if name in self.papers:
                self.papers[survivor] = self.papers.pop(name) | self.papers.get(survivor, {})
            self.merged[name] = survivor
            self.links = {(self.own(a), self.own(b)) for a, b in self.links}

    def contents(self):
        return self.papers, {(a, b) for a, b in self.links if a != b and not {a, b} & self.deleted}


NAME = st.sampled_from("abcdef")
TEXT = st.none() | st.lists(st.sampled_from(["quark", "gluon", "brane"]), max_size=3).map(" ".join)
AUTHORS = st.lists(st.fixed_dictionaries({"name": st.sampled_from("xyz")}), max_size=2)
LINK = {"citing": NAME, "cited": NAME}
EVENT = st.one_of(
    st.fixed_dictionaries(
        {"id": NAME, "references": st.lists(NAME, max_size=3)},
        optional={
            "title": TEXT,
            "abstract": TEXT,
            "authors": AUTHORS,
            "aliases": st.lists(NAME, max_size=1),
        },
    ),
    st.fixed_dictionaries(LINK, optional={"context": TEXT}),
    st.fixed_dictionaries(LINK | {"deleted": st.just(True)}),
    st.fixed_dictionaries({"id": NAME, "deleted": st.just(True)}),
    st.fixed_dictionaries({"id": NAME, "merged_into": NAME}),
)


@pytest.fixture(params=[0, 16], scope="module", ids=["trading rows", "keeping rows"])
def either_kind_of_merge(request):
    """No two works count as different here: test_identity.py is about those that do."""
    never = dict.fromkeys(["plainly_different", "seem_different"], lambda *_: False)
    with patch.object(merging, "LONG_CHAIN", request.param), patch.multiple(identity, **never):
        yield


@pytest.mark.usefixtures("either_kind_of_merge")
@settings(max_examples=300)
@given(st.lists(EVENT, max_size=25), st.integers(1, 3))
def test_the_library_agrees_with_a_dictionary_and_a_repeat_changes_nothing(events, min_count):
    library, model = Library(min_count), DictionaryLibrary()
    for event in events:
        model.apply(event)
        library.apply(deltas([event]))
        repeat = library.apply(deltas([event]))
        assert contents(library) == model.contents()
        assert not len(repeat.rows) and not len(repeat.arrived)

    texts = (paper.get(field, "") for paper in model.papers.values() for field in TEXTS)
    seen = Counter(tokenise(" ".join(texts)))
    seen.update(tokenise(" ".join(text for _, _, text in model.sentences)))
    counted = {
        w: n for w, n in zip(library.corpus.words, library.corpus.counts.values, strict=True) if w
    }
    assert counted == {word: seen[word] for word in counted if seen[word]}
    assert library.counts()["sentences"] == len(model.sentences)
    authors, names = library.authors, library.ids.names
    bylines = {
        (key, names[paper])
        for key, row in rows_by_key(authors.keys).items()
        for paper in authors.papers[row]
    }
    papers = model.papers.items()
    assert bylines == {
        (a["name"], name) for name, paper in papers for a in paper.get("authors", [])
    }
    assert rows_by_key(authors.keys).keys() == {key for key, _ in bylines}
    assert {word for word, count in seen.items() if count >= min_count} <= counted.keys()
    assert library.counts()["papers"] == len(model.papers)
    assert library.graph.live.citers.total == len(model.contents()[1])


@pytest.mark.usefixtures("either_kind_of_merge")
@settings(max_examples=30)
@given(st.lists(st.lists(EVENT, max_size=8), min_size=2, max_size=5))
def test_batches_and_a_reload_between_them_change_nothing(tmp_path_factory, batches):
    saved = SavedStore(tmp_path_factory.mktemp("library"))
    library, model = Library(1, saved.store), DictionaryLibrary()
    for events in batches:
        library.apply(deltas(events))
        for event in events:
            model.apply(event)
        counts, library = library.counts(), saved.reloaded(library)
        assert contents(library) == model.contents() and library.counts() == counts


def test_deleted_papers_give_their_rows_to_later_ones():
    library = Library(1)
    for number in range(200):
        paper = {"id": number, "title": f"word{number}", "authors": [f"Author {number}"]}
        said = {"citing": number, "cited": f"outside {number}", "context": "As shown."}
        edits = [{"citing": number, "cited": number - 1}, {"id": number - 10, "deleted": True}]
        library.apply(deltas([paper | {"aliases": [f"alias {number}"]}, said, *edits]))
    tables = library.ids, library.corpus.words, library.authors.keys, library.sentences.ends.values
    assert library.counts()["papers"] == 10 and max(map(len, tables)) < 30

    before = library.counts()["citations"]
    library.apply(deltas([{"citing": 199, "cited": "alias 5"}]))
    assert library.counts()["citations"] == before
    library.apply(deltas([{"id": 5}]))
    assert ("199", "5") in contents(library)[1]


def test_citations_may_come_first_and_apart():
    links = [{"citing": p["id"], "cited": cited} for p in PAPERS for cited in p["references"]]
    apart = library_of(links + [paper | {"references": None} for paper in reversed(PAPERS)], 3)
    together = library_of(PAPERS, 3)
    assert contents(apart) == contents(together)
    assert apart.counts() == together.counts()


def test_an_id_that_is_only_cited_is_not_a_paper():
    counts = library_of([{"id": "a", "references": ["b"]}]).counts()
    assert (counts["papers"], counts["citations"]) == (1, 1)


def test_a_sentence_is_known_by_its_papers_and_text():
    said = {"citing": "a", "cited": "b", "context": "As shown there."}
    library = library_of([said, said, said | {"context": "And again."}])
    assert library.counts()["sentences"] == 2
    library.apply(deltas([{"citing": "a", "cited": "b", "deleted": True}]))
    assert library.counts()["sentences"] == 0


def test_a_delta_sent_again_does_not_undo_a_later_one():
    added, library = delta_at(2**40, {"id": "a"}), Library(1)
    library.apply([added, delta_at(2**40 + 1, {"id": "a", "deleted": True}), added])
    assert library.counts()["papers"] == 0


def test_an_admitted_word_joins_the_papers_that_waited_for_it():
    library = library_of([{"id": "a", "title": "brane"}, {"id": "b", "title": "brane"}], 3)
    assert not len(library.corpus.words)
    library.apply(deltas([{"id": "c", "title": "branes"}]))
    assert [library.corpus.tokens[row] for row in range(3)] == [[0], [0], [0]]


def test_a_word_goes_on_waiting_across_a_reload(tmp_path):
    library = Library(3, (saved := SavedStore(tmp_path)).store)
    for number in range(3):
        library.apply(deltas([{"id": number, "title": f"once{number} brane"}]))
        library = saved.reloaded(library)
    assert list(library.corpus.words) == ["brane"]
    assert [library.corpus.tokens[row][1] for row in range(3)] == [0, 0, 0]


ROW, ITEMS = st.integers(0, 3), st.lists(st.integers(0, 3), max_size=5)


@given(st.lists(st.tuples(st.sampled_from(["set", "extend", "remove", "freeze"]), ROW, ITEMS)))
def test_ragged_lists_act_as_lists_and_frozen_views_stay_put(steps):
    ragged, lists, views = Ragged(), [[], [], [], []], []
    ragged.grow(4)
    for action, row, items in steps:
        if action == "set":
            ragged[row] = lists[row] = items
        elif action == "extend":
            ragged.extend(row, items)
            lists[row] = lists[row] + items
        elif action == "remove" and ragged.remove(row, len(items)):
            lists[row] = lists[row].copy()
            lists[row].remove(len(items))
        elif action == "freeze":
            views.append((ragged.freeze(), lists.copy()))
    for view, expected in [*views, (ragged, lists)]:
        assert [view[row] for row in range(4)] == expected
        assert view.total == sum(map(len, expected))
        assert np.array_equal(view.items(), [item for items in expected for item in items])


def test_offsets_that_a_newer_leader_gives_out_again_are_new(tmp_path):
    lost = [delta_at(n, {"id": f"old-{n}"}, n - 1, epoch=1) for n in range(4)]
    again = [delta_at(n, {"id": "old-0", "deleted": True}, n - 1, epoch=2) for n in (2, 3)]
    state = StateFolder(tmp_path).load_to_write(Settings())
    state.engine.apply(lost)
    StateFolder(tmp_path).save(state)
    library = StateFolder(tmp_path).load(Settings()).engine.library
    library.apply([*lost[:2], again[0], *lost, delta_at(3, {"id": "new"}, 2, epoch=2), again[1]])
    assert contents(library)[0].keys() == {"old-1", "old-2", "old-3", "new"}
