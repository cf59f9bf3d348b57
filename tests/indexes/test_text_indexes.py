"""The postings, the names and the full text, with segments of a few rows."""

import errno
import math
import shutil
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from p2v_stream import P2V
from p2v_stream.answers.vectors import vectors_of
from p2v_stream.events.names import Name
from p2v_stream.events.text import tokenise
from p2v_stream.indexes import author_names, postings
from p2v_stream.indexes.author_names import AuthorNameIndex
from p2v_stream.indexes.full_text.index import FullText
from p2v_stream.indexes.purge import begin_purge
from p2v_stream.indexes.relevance import CitedAs, TfIdf
from p2v_stream.indexes.texts import PaperTexts, SentenceTexts
from p2v_stream.library.corpus import Corpus
from p2v_stream.settings import Settings
from p2v_stream.state.folder import StateFolder
from tests.helpers import PAPERS, deltas, library_of

SOME = [paper | {"references": []} for paper in PAPERS[:150]]
IDS = [paper["id"] for paper in SOME]
CITING = [{"citing": IDS[n], "cited": IDS[n // 9], "context": SOME[n]["title"]} for n in range(150)]
SECRET = [
    {"id": "secret", "title": "Zeppelin", "authors": ["Zed Zeppelin"]},
    {"citing": "secret", "cited": IDS[0], "context": "Zeppelin"},
]
RECORDS = [*SOME[:70], *SECRET, *SOME[70:], *CITING]
CHANGES = [
    {"id": IDS[3], "title": "Rye bread", "authors": ["Rita Rye"]},
    {"id": "secret", "deleted": True},
    {"id": "new", "title": "Rye flour", "authors": ["R. Rye"]},
    {"citing": IDS[5], "cited": IDS[6], "context": "Rye"},
]
WORDS = tokenise(f"{SOME[3]['title']} {SOME[90]['title']} rye rye zeppelin unheard")
QUERY = Corpus.hashes(WORDS)
TYPED = [SOME[3]["title"], f'"{SOME[90]["title"]}"', "rita rye", "rye", "zepelin"]
TYPED += [paper["title"].replace("study of ", "study-of-") + " rye" for paper in SOME[60:150:30]]


@pytest.fixture(autouse=True)
def small_segments(monkeypatch):
    monkeypatch.setattr(postings, "SEGMENT_ROWS", 64)
    monkeypatch.setattr(postings, "LARGEST_OVERLAY", 0.1)


class Indexes:
    def __init__(self, library, cache):
        self.library = library
        self.papers = TfIdf(PaperTexts(library), cache)
        self.sentences = TfIdf(SentenceTexts(library), cache)
        self.cited_as = CitedAs(library, self.papers.postings, self.sentences.postings)
        self.names = AuthorNameIndex(library.authors, cache)
        self.full_text = FullText(library, cache)

    def apply(self, records):
        changes = self.library.apply(deltas(records))
        for index in (self.papers, self.cited_as, self.names, self.full_text):
            index.refresh(changes.rows)
        self.sentences.refresh(changes.sentences)

    def answers(self):
        """All but the TF-IDF scores themselves, whose norms come from a sample."""
        names = [*map(Name.of, self.library.authors.names), Name.of("Zed Zeppelin")]
        searched = map(self.full_text.search, TYPED)
        return (
            [
                np.flatnonzero(texts.scores(QUERY)).tolist()
                for texts in (self.papers, self.sentences)
            ],
            self.cited_as.scores(QUERY).round(5).tolist(),
            self.names.bearers(names).tolist(),
            [self.names.block(name) for name in names[-9:]],
            self.names.holding("Rye"),
            [(f.rows.tolist(), f.scores.round(4).tolist(), f.corrected) for f in searched],
        )


def in_one_segment(library):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(postings, "SEGMENT_ROWS", 1 << 16)
        return Indexes(library, None).answers()


def files_in(cache):
    return {path.name: (path.stat().st_ino, path.stat().st_mtime_ns) for path in cache.iterdir()}


def bag_of(library, row):
    record = library.catalogue[row]
    return Counter(tokenise(" ".join([record["title"]] * 2 + [record.get("abstract", "")])))


def test_a_small_library_gets_the_textbook_scores_and_no_files(tmp_path):
    library = library_of([*SOME[:40], *CITING[1:40]], min_count=3)
    bags, indexes = [bag_of(library, row) for row in range(40)], Indexes(library, tmp_path)
    holders, n_tokens = Counter(w for bag in bags for w in bag), sum(map(Counter.total, bags))

    def vector(bag):
        return {
            w: (1 + math.log(n)) * math.log1p(n_tokens / max(holders[w], 1)) for w, n in bag.items()
        }

    query, vectors = vector(Counter(WORDS)), [*map(vector, bags)]
    norms = np.array([math.hypot(*v.values()) for v in vectors])
    products = np.array([sum(query[w] * v.get(w, 0) for w in query) for v in vectors])
    expected = products / math.hypot(*query.values()) / (0.6 * norms + 0.4 * norms.mean())
    assert indexes.papers.scores(QUERY) == pytest.approx(expected, abs=1e-6)

    for row in range(1, 40):
        bags[row // 9] += Counter(tokenise(SOME[row]["title"]))
    counts = np.array([[bag[w] for w in query] for bag in bags])
    lengths = np.array([[bag.total()] for bag in bags])
    weights = np.log(41 / ((counts > 0).sum(axis=0).clip(1) + 0.5))
    expected = counts / (counts + 2 * (0.7 + 0.3 * lengths / lengths.mean())) @ weights
    assert indexes.cited_as.scores(QUERY) == pytest.approx(expected / weights.sum(), abs=1e-6)
    assert not files_in(tmp_path)


def test_a_few_changes_are_overlaid_by_old_and_new_readers_and_many_rebuild_one_segment(tmp_path):
    indexes = Indexes(library_of(RECORDS), tmp_path)
    assert indexes.answers() == in_one_segment(indexes.library)
    before = files_in(tmp_path)
    indexes.apply(CHANGES)
    expected = in_one_segment(indexes.library)
    assert indexes.answers() == Indexes(indexes.library, tmp_path).answers() == expected
    assert files_in(tmp_path) == before

    older = library_of(RECORDS[:-1])
    assert Indexes(older, tmp_path).answers() == in_one_segment(older)
    indexes.apply([{"id": name, "title": "Rye"} for name in IDS[10:30]])
    assert indexes.answers() == in_one_segment(indexes.library)
    rebuilt = {f"postings-{postings.VERSION}-{name}-0" for name in ("papers", "words")}
    assert dict(files_in(tmp_path).items() - before.items()).keys() == rebuilt


def test_a_corrected_sentence_of_the_same_length_and_row_is_noticed(tmp_path):
    link = {"citing": IDS[1], "cited": IDS[99]}
    indexes = Indexes(library_of([*RECORDS, link | {"context": "Oats"}]), tmp_path)
    indexes.answers()
    indexes.apply([link | {"deleted": True}])
    indexes.apply([link | {"context": "Rye"}])
    assert Indexes(indexes.library, tmp_path).answers() == in_one_segment(indexes.library)


def test_damaged_files_and_old_versions_are_replaced(tmp_path):
    library = library_of(RECORDS)
    expected, names = Indexes(library, tmp_path).answers(), files_in(tmp_path).keys()
    for number, path in enumerate(sorted(tmp_path.iterdir())):
        path.write_bytes(path.read_bytes()[: number * 30])
    (tmp_path / "postings-0-papers-0").touch()
    (tmp_path / "full-text-2.sqlite").touch()
    assert Indexes(library, tmp_path).answers() == expected
    assert files_in(tmp_path).keys() == names


def test_a_full_disk_or_no_cache_still_gets_answers(tmp_path, monkeypatch):
    def no_room(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    expected = in_one_segment(library := library_of(RECORDS))
    assert Indexes(library, None).answers() == expected
    monkeypatch.setattr("p2v_stream.storage.array_file._mapped", no_room)
    assert Indexes(library, tmp_path).answers() == expected
    assert not files_in(tmp_path)


def test_a_purge_leaves_no_trace_and_rewrites_only_what_held_one(tmp_path):
    indexes = Indexes(library_of(RECORDS), tmp_path)
    indexes.answers()
    terms = int(Corpus.hashes(["zeppelin"])[0]), author_names._term(("surname", "zeppelin"))
    traces = [b"zeppelin", *(np.int64(term).tobytes() for term in terms)]

    def holders():
        return {f.name for f in tmp_path.iterdir() if any(t in f.read_bytes() for t in traces)}

    held, before = holders(), files_in(tmp_path)
    indexes.apply([{"id": "secret", "deleted": True}])
    begin_purge(indexes.library, tmp_path)()
    assert len(held) == 4 and not holders()
    purged = files_in(tmp_path)
    assert {name for name in before if before[name] != purged[name]} == held
    assert Indexes(indexes.library, tmp_path).answers() == in_one_segment(indexes.library)
    assert files_in(tmp_path) == purged


def test_hints_narrow_to_more_letters_among_many_authors(monkeypatch):
    monkeypatch.setattr(author_names, "MOST_COMPARED", 2)
    authors = ["A. Wang", "B. Wang", "C. Wu", "Alpha Writer"]
    index = AuthorNameIndex(library_of([{"id": "a", "authors": authors}]).authors)
    assert index.hint("Alpha Writter") == " These come near: 'Alpha Writer'."


def rows_found(index, text):
    return index.search(text).rows.tolist()


def test_readers_of_two_ages_share_the_full_text_without_rewriting_it(tmp_path):
    libraries = library_of(RECORDS), library_of([*RECORDS, *CHANGES])
    old, new = (FullText(library, tmp_path) for library in libraries)
    secret, rye = [libraries[0].ids.find("secret")], {3, libraries[1].ids.find("new")}

    def check():
        assert rows_found(new, "zeppelin") == rows_found(old, "rye") == []
        assert rows_found(old, "zeppelin") == secret and set(rows_found(new, "rye")) == rye

    check()
    before = files_in(tmp_path)
    old.refresh(np.arange(150)), new.refresh(np.arange(150))
    check()
    assert files_in(tmp_path) == before
    begin_purge(libraries[0], tmp_path)()  # of what is newer than it knows
    check()
    shutil.rmtree(tmp_path)
    check()


def test_threads_build_and_search_side_by_side(tmp_path):
    indexes = Indexes(library_of(RECORDS), tmp_path)
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda _: indexes.answers(), range(4)))
    assert found == [in_one_segment(indexes.library)] * 4


def test_near_words_go_by_the_exported_vectors(trained, monkeypatch):
    monkeypatch.setattr("p2v_stream.answers.search.WORDS_PER_BLOCK", 50)
    stems, vectors = vectors_of(StateFolder(trained).load(Settings()).engine, "words")
    scores = dict(zip(stems, vectors @ vectors[stems.index("galaxi")], strict=True))
    found = {result["id"]: result["score"] for result in P2V(trained).similar_words("galaxy", 5)}
    nearest = sorted(scores, key=scores.get, reverse=True)[1:6]
    assert found == pytest.approx({stem: scores[stem] for stem in nearest}, abs=1e-5)
