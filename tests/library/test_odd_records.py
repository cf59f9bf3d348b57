"""Records that are very large, or very many about one paper. Work is counted, never timed."""

from unittest.mock import patch

import pytest

from p2v_stream import P2V
from p2v_stream.events.limits import LONGEST_NAME
from p2v_stream.library import catalogue
from p2v_stream.library.graph import Links
from p2v_stream.library.library import Library
from p2v_stream.library.name_groups import NameGroups
from p2v_stream.model import feeding
from tests.helpers import deltas

LONG = "x" * 2_000_000


def in_batches(events):
    library = Library(1)
    for start in range(0, len(events), 100):
        changes = library.apply(deltas(events[start : start + 100]))
    return library, changes


@pytest.mark.parametrize("n_cited", [1, 2000])
def test_a_sentence_costs_the_same_however_many_its_paper_has(n_cited):
    said = [{"citing": "a", "cited": n % n_cited, "context": f"See {n}."} for n in range(2000)]
    with patch.object(catalogue, "to_json", wraps=catalogue.to_json) as encoding:
        library, _ = in_batches(said)
        assert library.counts()["sentences"] == 2000
        library.sentences.flush()
        library.apply(deltas([{"id": "a", "deleted": True}]))
    assert encoding.call_count == 1 and library.counts()["sentences"] == 0


def test_a_chain_of_merges_moves_each_id_and_link_a_few_times():
    events, count = [], 2000
    for n in range(count):
        events.append({"id": f"p{n}", "title": f"Version {n}", "references": [f"r{n}"]})
        events.append({"citing": f"c{n}", "cited": f"p{n}"})
        events += [{"id": f"p{n - 1}", "merged_into": f"p{n}"}] * bool(n)
    with (
        patch.object(NameGroups, "add", autospec=True, side_effect=NameGroups.add) as naming,
        patch.object(Links, "add", autospec=True, side_effect=Links.add) as linking,
    ):
        library, changes = in_batches(events)
    for moving, at in ((naming, 1), (linking, 2)):
        assert sum(len(call.args[at]) for call in moving.call_args_list) < 5 * count
    last = library.record(library.ids.find("p0"))
    assert (last["id"], last["title"]) == (f"p{count - 1}", f"Version {count - 1}")
    assert len(last["references"]) == len(last["aliases"]) + 1 == count
    assert library.counts()["citations"] == 2 * count and library.counts()["papers"] == 1
    assert changes.renamed >= {*last["aliases"]} and len(changes.arrived) == 1


def test_a_long_venue_or_name_is_cut_with_a_warning(caplog):
    [delta] = deltas([{"id": "a", "venue": LONG, "authors": [{"name": LONG, "id": LONG}, "B"]}])
    first, second = delta.event.authors
    assert {delta.event.venue, first.name, first.id} == {LONG[:LONGEST_NAME]} and second.name == "B"
    assert caplog.text.count("of a is cut to 2000 characters") == 3


@pytest.mark.parametrize(
    "fields",
    [
        {"title": LONG},
        {"keywords": [LONG]},
        {"reference_texts": [LONG]},
        {"authors": [LONG[:2000]] * 1000},
        {"cited": "b", "citing": "a", "context": LONG},
    ],
    ids=lambda fields: [*fields][-1],
)
def test_a_batch_is_bounded_by_its_bytes_in_any_field(fields):
    batch = feeding.next_batch(iter(deltas([{"id": "a"} | fields]) * 100), 100)
    assert len(batch) == feeding.MOST_BYTES // len(LONG) + 1


def test_a_draft_that_is_cut_gets_the_warning_that_training_gives(trained, caplog):
    library = P2V(trained)
    draft = {"id": "long", "abstract": f"{library.paper('synthetic-1')['title']} " * 20_000}
    for ask in (library.infer, library.recommend):
        caplog.clear()
        ask(draft)
        assert "The abstract of long is kept whole, but cut to 200000" in caplog.text
