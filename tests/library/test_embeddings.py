"""The `embedding` field, and the encoder that fills it."""

import sys

import numpy as np
import pytest

from p2v_stream import P2V, P2VError
from p2v_stream.events.delta import Delta
from p2v_stream.events.omissions import Omissions
from p2v_stream.events.schema import to_event
from p2v_stream.library.embeddings import packed
from p2v_stream.library.library import Library
from p2v_stream.settings import Settings
from p2v_stream.state.folder import StateFolder
from p2v_stream.storage.arrays import as_rows
from tests.encoders import embedding_of, made_up_models
from tests.helpers import PAPERS, SavedStore, deltas, library_of

QUICK = {"threads": 1, "effort": 0.01}
A = {"id": "a", "title": "Moss", "abstract": "On walls", "embedding": [3, 4, 0]}
B = {"id": "b", "title": "Lichen", "embedding": [0, 0, 1e200]}


def held(library, name):
    return library.embeddings.of_rows(as_rows([library.ids.find(name)]))[0].astype(float)


def near(numbers):
    return pytest.approx(numbers, abs=1e-4)


def opened(folder):
    return StateFolder(folder).read(Settings(threads=1)).model.library


@pytest.fixture
def encoded():
    with made_up_models() as seen:
        yield seen


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        ([1, 2, float("nan")], "finite"),
        ([1, 2, float("inf")], "finite"),
        ([1, 2, 10**400], "finite"),
        ([1, 2, None], "only numbers"),
        ([1, 2, "3"], "only numbers"),
        ([True, False], "only numbers"),
        ([[1, 2], [3, 4]], "only numbers"),
        ([0, 0, 0], "zeros"),
        ([1] * 20_000, "16,384"),
        ({"vector": [1, 2]}, "list of numbers"),
    ],
)
def test_one_that_cannot_be_read_costs_the_whole_field_and_no_more(value, cause, caplog):
    paper = to_event(A | {"embedding": value}, omissions := Omissions())
    assert (paper.title, paper.embedding, omissions.dropped) == ("Moss", None, {"embedding": 1})
    omissions.log()
    assert cause in caplog.text


def test_it_passes_through_a_delta_and_may_be_an_array():
    [delta] = deltas([A | {"embedding": np.array([3, 4, 0], np.float32)}])
    assert Delta.model_validate_json(delta.to_json()).event.embedding == [3, 4, 0]


def test_it_is_kept_corrected_and_saved(tmp_path):
    saved = SavedStore(tmp_path)
    library = Library(1, saved.store)
    library.apply(deltas([A, B, {"id": "a", "title": "Mosses"}]))
    assert not len(library.apply(deltas([B])).corrected)
    assert len(library.apply(deltas([{"id": "b", "embedding": [0, -2, 0]}])).corrected) == 1
    library = saved.reloaded(library)
    assert (held(library, "a"), held(library, "b")) == (near([0.6, 0.8, 0]), near([0, -1, 0]))


def test_a_library_refuses_another_length_or_encoder_with_the_remedy():
    library = library_of([A])
    [other] = deltas([B])
    other.encoder = "made/up"
    short, foreign = library.apply([*deltas([{"id": "c", "embedding": [1, 2]}]), other]).clashes
    assert "have 3 numbers, not 2" in short
    assert "p2v rebuild --encoder made/up" in foreign
    assert (library.ids.n_papers, len(library.embeddings)) == (3, 1)


def test_the_odd_length_is_dropped_even_if_it_comes_first(tmp_path):
    library = P2V(tmp_path, **QUICK)
    library.train([{"id": "c", "title": "Fern", "embedding": [1, 2]}, A, B])
    assert library.summary()["dropped_fields"] == {"embedding": 1}
    assert (library.stats()["papers"], len(opened(tmp_path).embeddings)) == (3, 2)


@pytest.mark.parametrize("own", [[0, 0, 1], None])
def test_a_merge_keeps_the_survivors_and_an_unmerge_gives_each_its_own(own):
    library = library_of([A, B | {"embedding": own}, {"id": "a", "merged_into": "b"}])
    assert (held(library, "b"), len(library.embeddings)) == (near(own or [0.6, 0.8, 0]), 1)
    library.apply(deltas([{"id": "a", "embedding": [1, 0, 0]}, {"id": "a", "unmerge": True}]))
    assert (held(library, "a"), held(library, "b")) == (near([1, 0, 0]), near(own or [0, 0, 0]))


def test_an_unmerge_brings_back_none_of_a_former_encoder():
    library = library_of([A, B, {"id": "a", "merged_into": "b"}])
    library.embeddings.replace("made/up", 4)
    library.apply(deltas([{"id": "a", "unmerge": True}]))
    assert not len(library.embeddings)


def test_a_deleted_papers_embedding_leaves_the_disk(tmp_path):
    secret = embedding_of("zeppelin").tolist()
    stored = np.array(packed(secret), "<i4").tobytes()
    marks = stored[:32], str(secret[0]).encode(), str(packed(secret)[0]).encode()

    def found():
        files = [file.read_bytes() for file in tmp_path.rglob("*") if file.is_file()]
        return [any(mark in file for file in files) for mark in marks]

    library = P2V(tmp_path, **QUICK)
    library.train(PAPERS[:20])
    library.train([A | {"embedding": secret}, {"id": "b"}, {"id": "a", "merged_into": "b"}])
    assert all(found())
    library.train({"id": "b", "deleted": True})
    assert not any(found())


def test_a_library_remembers_its_encoder_and_encodes_only_what_is_new(tmp_path, encoded):
    P2V(tmp_path, encoder="made/up", **QUICK).train(PAPERS[:20])
    encoded.clear()
    (library := P2V(tmp_path, **QUICK)).train(PAPERS[:21])
    assert encoded == [text := f"{PAPERS[20]['title']}\n{PAPERS[20]['abstract']}"]
    assert (library.summary()["unchanged"], library.stats()["encoder"]) == (20, "made/up")
    library.train({"id": PAPERS[20]["id"], "title": "A title without its abstract"})
    assert held(opened(tmp_path), PAPERS[20]["id"]) == near(embedding_of(text))
    with pytest.raises(P2VError, match="p2v rebuild --encoder made/other"):
        P2V(tmp_path, encoder="made/other").train(PAPERS[21])


def test_a_rebuild_gains_changes_and_drops_an_encoder(tmp_path, encoded):
    P2V(tmp_path, **QUICK).train([*PAPERS[:20], {"id": "a", "title": "Moss"}])
    for name in ("made/up", "made/other"):
        assert P2V(tmp_path, encoder=name, **QUICK).rebuild()["taken"]
        assert held(opened(tmp_path), "a") == near(embedding_of("Moss", name))
    assert P2V(tmp_path, encoder="none", **QUICK).rebuild()["taken"]
    assert P2V(tmp_path).stats()["encoder"] is None
    P2V(tmp_path, **QUICK).train(B)
    assert len(opened(tmp_path).embeddings) == 1


def test_a_missing_extra_says_what_to_install(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    with pytest.raises(P2VError, match=r"needs the extra `encoder`: .* pip install"):
        P2V(tmp_path, encoder="made/up").train(A)
