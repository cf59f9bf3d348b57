import re

import numpy as np
import pytest
from fastapi.routing import iter_route_contexts
from scipy.spatial import KDTree, procrustes

from benchmarks.synthetic import TOPICS
from p2v_stream import P2V
from p2v_stream.storage.arrays import unit
from p2v_stream.web.map import layout, projection, sample, service, version
from p2v_stream.web.map.names import Namer
from tests.helpers import PAPERS, TOPIC, UNSEEN, library_of
from tests.services.deployment import eventually
from tests.web.serving import api_of

IDS = [paper["id"] for paper in PAPERS]


def places(view):
    return {name: (x, y) for name, x, y, *_ in view["points"]}


def topics_at(view, spots, rank=1):
    nearest = KDTree(list(places(view).values())).query(spots, [rank])[1].ravel()
    return np.array([TOPIC[view["points"][at][0]] for at in nearest])


def test_no_route_or_operation_id_is_declared_twice(api):
    routes = [one for one in iter_route_contexts(api.app.routes) if one.path.startswith("/api/")]
    addresses = [(method, route.path) for route in routes for method in route.methods]
    assert {("GET", "/api/v1/map"), ("GET", "/api/v1/paper")} <= set(addresses)
    assert len(set(addresses)) == len(addresses)
    assert len({route.unique_id for route in routes}) == len(routes)


def test_papers_of_a_topic_lie_together_under_its_words(api):
    view = api.ask("map")
    assert {p[0]: p[5] for p in view["points"]} == {p["id"]: p["title"] for p in PAPERS}
    own = [TOPIC[name] for name in places(view)]
    assert np.mean(topics_at(view, list(places(view).values()), rank=2) == own) > 0.9
    broad = [topic for topic in view["topics"] if topic["is_broad"]]
    beneath = topics_at(view, [(topic["x"], topic["y"]) for topic in broad])
    assert len(set(beneath)) >= len(TOPICS) - 1
    for topic, venue in zip(broad, beneath, strict=True):
        assert {*topic["name"].lower().split(", ")} <= {*TOPICS[venue.split()[1]].split()}


def test_arrivals_join_their_topic_and_nothing_moves(own_state, writer):
    with api_of(own_state) as api:
        before = api.ask("map")
        writer.write(
            *UNSEEN, {"id": IDS[0], "deleted": True}, {"id": IDS[1], "merged_into": IDS[2]}
        )
        eventually(lambda: api.knows(UNSEEN[-1]["id"]))
        change = api.ask("map", after=before["cursor"])
        assert not change["is_whole"] and change["removed"] == IDS[:2]
        new = places(change)
        assert list(new) == [paper["id"] for paper in UNSEEN]
        assert np.mean(topics_at(before, list(new.values())) == [TOPIC[n] for n in new]) > 0.9

        old = api.snapshot()
        writer.save()
        eventually(lambda: api.snapshot() is not old)
        assert api.ask("map", after=change["cursor"])["points"] == []
        kept = {name: places(before)[name] for name in IDS[2:]}
        assert places(api.ask("map", after="unknown")) == kept | new


def test_corrections_citations_and_merges_are_sent_once_and_are_no_arrivals(own_state, writer):
    with api_of(own_state) as api:
        before = api.ask("map")
        counts = {point[0]: point[4] for point in before["points"]}
        corrected, cited, survivor = IDS[-3:]
        writer.write(
            {"id": corrected, "title": "Corrected"},
            {"citing": "outsider", "cited": cited},
            {"id": IDS[0], "merged_into": survivor},
        )
        eventually(lambda: api.ask("paper", id=IDS[0])["id"] == survivor)
        change = api.ask("map", after=before["cursor"])
        changed = {point[0]: point for point in change["changed"]}
        assert (change["points"], change["removed"]) == ([], [IDS[0]])
        assert changed[corrected][5] == "Corrected"
        assert changed[cited][4] == counts[cited] + 1
        assert changed[survivor][4] == api.ask("paper", id=survivor)["citations"] > counts[survivor]

        held = {p[0]: p for p in before["points"] if p[0] != IDS[0]} | changed
        assert held == {point[0]: point for point in api.ask("map")["points"]}
        again = api.ask("map", after=change["cursor"])
        assert (again["changed"], again["removed"], again["cursor"]) == ([], [], change["cursor"])


def test_any_paper_is_located_among_its_topic_and_the_map_gains_none(
    own_state, writer, monkeypatch
):
    monkeypatch.setattr(sample, "MOST_PAPERS", 200)
    writer.write({"id": IDS[0], "deleted": True}, {"id": IDS[1], "merged_into": IDS[2]})
    with api_of(own_state) as api:
        view = api.ask("map")
        points = api.ask("map/points", {"ids": [*IDS, "unknown", ""]})["points"]
        assert list(points) == IDS[1:] and points[IDS[1]] == points[IDS[2]]
        assert all(points[point[0]] == point for point in view["points"])
        outside = [name for name in IDS[2:] if name not in places(view)]
        spots = [tuple(points[name][1:3]) for name in outside]
        assert len(set(spots)) == len(outside) == 398
        assert np.mean(topics_at(view, spots) == [TOPIC[name] for name in outside]) > 0.9
        alone = api.ask("map/points", {"ids": outside[-1:]})["points"]
        assert alone == {outside[-1]: points[outside[-1]]}
        assert api.ask("map") == view
        api.ask("map/points", {"ids": ["a"] * 1001}, status=422)


def test_a_topic_goes_with_its_papers(own_state, writer, monkeypatch):
    def named():
        return {w for t in api.ask("map")["topics"] for w in re.findall(r"\w+", t["name"].lower())}

    monkeypatch.setattr(sample, "MOST_PAPERS", 200)
    venue = TOPIC[IDS[0]]
    words = set(TOPICS[venue.split()[1]].split())
    with api_of(own_state) as api:
        assert named() & words
        monkeypatch.setattr(projection, "REDRAWN_AT_GROWTH", 10)
        writer.write(*({"id": name, "deleted": True} for name in IDS if TOPIC[name] == venue))
        eventually(lambda: named() and not named() & words, seconds=30)


def test_the_cached_map_holds_no_text_and_is_drawn_again_if_damaged(own_state, monkeypatch):
    monkeypatch.setattr(sample, "MOST_PAPERS", 100)

    def drawn():
        with api_of(own_state) as api:
            return api.ask("map")

    first, file = drawn(), own_state / "cache" / projection.FILE
    words = " ".join(TOPICS.values()).split()
    assert not [word for word in words if word in file.read_text().lower()]
    with monkeypatch.context() as patch:
        patch.setattr(service, "draw", None)
        assert places(drawn()) == places(first)
    file.write_text("{")
    assert places(drawn()).keys() == places(first).keys()


def test_a_large_library_is_sampled_and_still_shows_arrivals(own_state, writer, monkeypatch):
    monkeypatch.setattr(sample, "MOST_PAPERS", 100)
    monkeypatch.setattr(version, "MOST_CHANGES", 10)
    with api_of(own_state) as api:
        view = api.ask("map")
        assert (len(view["points"]), view["papers"]) == (100, len(PAPERS))
        for papers, is_whole in ((UNSEEN[:20], False), (UNSEEN[20:21], True)):
            writer.write(*papers)
            eventually(lambda last=papers[-1]: api.knows(last["id"]))
            view = api.ask("map", after=view["cursor"])
            assert view["is_whole"] == is_whole
            assert places(view).keys() >= {paper["id"] for paper in papers}


def test_a_growing_library_keeps_most_of_its_sample_whatever_the_blocks(monkeypatch):
    monkeypatch.setattr(sample, "MOST_PAPERS", 100)
    small, large = (library_of(PAPERS[:count]).ids for count in (500, 600))
    before, after = sample.sample(small), sample.sample(large)
    assert len(before) == len(after) == 100 and len(np.intersect1d(before, after)) >= 80
    monkeypatch.setattr(sample, "BLOCK", 64)
    assert np.array_equal(sample.sample(large), after)


def test_a_grown_library_is_drawn_again_in_the_same_shape(state):
    names, vectors = P2V(state).vectors()
    age = projection.LibraryAge(space="s", papers=450, pairs=1)
    before = projection.draw(age, names[:450], vectors[:450], None)
    grown = age.model_copy(update={"papers": 600})
    assert age.is_far_from(grown)
    after = projection.draw(grown, names, vectors, before)
    old, new = (np.array([s.points[name][:2] for name in names[:450]]) for s in (before, after))
    assert procrustes(old, new)[2] < 0.1
    assert min(np.corrcoef(old[:, axis], new[:, axis])[0, 1] for axis in (0, 1)) > 0.9
    assert np.mean([before.points[n][2] == after.points[n][2] for n in names[:450]]) > 0.8


def test_a_name_is_held_by_most_of_its_topic_and_stays_while_it_fits():
    titles = ["String field theory"] * 3 + ["Matrix models"] * 2 + [f"Note {n}a" for n in range(5)]
    abstracts = [""] * 5 + ["On matrix models."] * 5
    others, topics = ["Note on black holes"] * 10, np.arange(20) // 10
    names = Namer(titles + others, abstracts + others).names(topics, {})
    assert names[0].text == "Matrix Models"

    before = {topic: name.checksums for topic, name in names.items()}
    respelt = Namer(
        ["Matrix model: quivers"] * 3 + titles[3:] + others,
        ["Quivers"] * 5 + abstracts[5:] + others,
    )
    assert respelt.names(topics, {})[0] != names[0] == respelt.names(topics, before)[0]
    moved_on = Namer(["Quivers"] * 8 + ["Matrix models"] * 2 + others, [""] * 20)
    assert moved_on.names(topics, before)[0].text == "Quivers"


def test_the_methods_for_large_libraries_keep_clusters_apart(monkeypatch):
    monkeypatch.setattr(layout, "FEWEST_FOR_AN_INDEX", 1000)
    random, groups = np.random.default_rng(0), np.arange(1200) % 8
    vectors = unit(np.float32(np.eye(16)[groups] + random.normal(0, 0.1, (1200, 16))))
    spots = layout.project(vectors)
    assert np.mean(groups[KDTree(spots).query(spots, 2)[1][:, 1]] == groups) > 0.99


@pytest.mark.parametrize(("count", "dimension"), [(1, 5), (2, 1), (60, 5)])
def test_papers_with_one_vector_get_places_of_their_own(count, dimension):
    spots = layout.project(np.zeros((count, dimension), np.float32))
    assert np.isfinite(spots).all() and len(np.unique(spots.round(3), axis=0)) == count
