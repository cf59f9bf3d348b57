"""Rankings and interests learn from the papers that a reader keeps and dismisses."""

import logging
import shutil
from collections import Counter

import pytest

from p2v_stream import P2V, Interests, P2VError
from p2v_stream.alerts.matcher import Matcher
from p2v_stream.answers.feed import subjects
from p2v_stream.model.engine import Engine
from p2v_stream.settings import Settings
from p2v_stream.state.interests import Interest, InterestFile
from tests.helpers import PAPERS, TOPIC, UNSEEN, ask, deltas, ids, p2v
from tests.web.serving import api_of

TOPICS = sorted({*TOPIC.values()})
ON = {topic: [paper["id"] for paper in PAPERS if paper["venue"] == topic] for topic in TOPICS}
MIXED = [*ON[TOPICS[0]][-6:], *ON[TOPICS[1]][-3:], *ON[TOPICS[2]][-3:]]

# One subject, galaxies, with two kinds of paper on it.
KINDS = {"dust": "dust grains extinction", "jets": "jets radio lobes"}
SHARED = ["spiral", "dwarf", "cluster", "merger", "halo", "survey", "bulge", "disc"]


def galaxy(kind, n):
    words = f"{SHARED[n % 8]} {SHARED[n // 8 % 8]} galaxy redshift"
    return {"id": f"{kind}{n}", "title": f"{words} {KINDS.get(kind, '')}"}


@pytest.fixture(scope="module")
def galaxies(tmp_path_factory):
    others = [{"id": paper["id"], "title": paper["title"]} for paper in PAPERS[:200]]
    papers = [galaxy(kind, n) for n in range(16) for kind in KINDS]
    folder = tmp_path_factory.mktemp("galaxies")
    gone = [galaxy("gone", 1), {"id": "gone1", "deleted": True}]
    P2V(folder, threads=1, effort=0.2).train([*others, *papers, galaxy("any", 0), *gone])
    return folder


@pytest.fixture
def state(galaxies, tmp_path):
    return shutil.copytree(galaxies, tmp_path / "state")


def kinds(found):
    return Counter(name.rstrip("0123456789") for name in found)


@pytest.mark.parametrize(("dismissed", "wanted"), [("dust", "jets"), ("jets", "dust")])
def test_papers_like_the_dismissed_give_way_and_none_is_repeated(galaxies, dismissed, wanted):
    library, unlike = P2V(galaxies), [f"{dismissed}{n}" for n in (0, 1, 8)]
    assert kinds(ids(library.similar("any0", unlike=unlike)))[wanted] >= 9
    whole = ids(library.similar(["any0", f"{wanted}3"], 1000, unlike=[*unlike, "any0"]))
    assert len(whole) == len({*whole}) == library.stats()["papers"] - 5
    assert not {*whole} & {"any0", f"{wanted}3", *unlike}


def test_a_library_with_no_text_learns_too(tmp_path):
    library = P2V(tmp_path, threads=1, effort=0.2)
    library.train([{"id": one["id"], "references": one["references"]} for one in PAPERS[:200]])
    first, *rest = ids(library.similar(PAPERS[150]["id"]))
    found = ids(library.similar(PAPERS[150]["id"], unlike=first))
    assert first not in found and len({*found} & {*rest}) >= 5


@pytest.mark.parametrize("unlike", [[], ON[TOPICS[3]][:1]])
def test_each_subject_gets_its_share_and_a_reason_names_its_paper(trained, unlike):
    library = P2V(trained)
    found = library.similar(MIXED, 12, unlike=unlike)
    counts = Counter(TOPIC[name] for name in ids(found))
    assert [counts[topic] for topic in TOPICS[:3]] == pytest.approx([6, 3, 3], abs=1)
    for result in found:
        [source] = (name for name in MIXED if result["why"][0].endswith(f"({name})"))
        assert TOPIC[source] == TOPIC[result["id"]]
        assert library.paper(source)["title"] in result["why"][0]
    assert ids(library.similar(MIXED, 6, unlike=unlike, offset=6)) == ids(found)[6:]


def test_a_long_list_on_many_subjects_gets_the_largest(trained, monkeypatch):
    monkeypatch.setattr(subjects, "MOST_SUBJECTS", 2)
    monkeypatch.setattr(subjects, "MOST_CLUSTERED", 20)
    kept = [*ON[TOPICS[0]][-30:], *ON[TOPICS[1]][-20:], *ON[TOPICS[2]][-3:]]
    assert {TOPIC[name] for name in ids(P2V(trained).similar(kept))} == {*TOPICS[:2]}


def test_a_withdrawn_paper_is_skipped_and_reported_everywhere(galaxies, tmp_path):
    library = P2V(galaxies)
    found = library.similar(["any0", "gone1"], unlike="dust0")
    assert (found, found.skipped) == (library.similar("any0", unlike="dust0"), ["gone1"])
    assert library.similar("any0", unlike="gone1").skipped == ["gone1"]
    (tmp_path / "kept").write_text("any0\ngone1\n")
    (tmp_path / "dismissed").write_text("dust0\n")
    files = "--ids-from", tmp_path / "kept", "--unlike-from", tmp_path / "dismissed"
    answers = ask("similar", "--together", *files, "--state", galaxies)
    with api_of(galaxies) as api:
        answers.append(api.ask("similar", id=["any0", "gone1"], unlike="dust0"))
        answers.append(
            api.ask("collection/similar", {"ids": ["any0", "gone1"], "unlike": ["dust0"]})
        )
    for answer in answers:
        assert (ids(answer["results"]), answer["skipped"]) == (ids(found), ["gone1"])


@pytest.mark.parametrize(
    ("papers", "options", "message"),
    [
        ("gone1", {}, "was deleted"),
        ("any0", {"unlike": "typo"}, "No paper has the id 'typo'"),
        ("any0", {"unlike": "dust0", "by": "cosine"}, "Only the blend"),
        ("any0", {"unlike": range(10_001)}, "At most 10,000"),
        ([0.5] * 100, {"unlike": "dust0"}, "not with a vector"),
    ],
)
def test_what_cannot_be_learnt_from_is_refused(galaxies, papers, options, message):
    with pytest.raises(P2VError, match=message):
        P2V(galaxies).similar(papers, **options)


@pytest.mark.parametrize("about", [{"papers": "any0"}, {"text": "galaxy redshift"}])
def test_an_interest_learns_from_dismissals_and_repeats_none(state, about):
    interests = Interests(state)
    for kind in KINDS:
        interests.add(f"no {kind}", **about, per_week=1000)
        interests.update(f"no {kind}", unlike=[f"{kind}{n}" for n in range(4)])
    P2V(state, threads=1, effort=0.01).train([galaxy(kind, 16) for kind in KINDS])
    for kind, other in (KINDS, reversed(KINDS)):
        alerts = interests.alerts(f"no {kind}")
        assert max(alerts, key=lambda alert: alert["score"])["id"] == f"{other}16"
        interests.update(f"no {kind}", f"{other}16", unlike=f"{kind}16")
        assert interests.alerts(f"no {kind}") == []


def test_an_interest_in_several_subjects_gets_alerts_on_each(trained, tmp_path):
    state = shutil.copytree(trained, tmp_path / "state")
    Interests(state).add("mixed", MIXED, per_week=0.6)
    P2V(state, threads=1, effort=0.01).train(UNSEEN)
    alerts = Interests(state).alerts()
    assert {TOPIC[name] for name in ids(alerts)} == {*TOPICS[:3]}
    for alert in alerts:
        assert TOPIC[alert["why"][-1].rpartition("(")[2][:-1]] == TOPIC[alert["id"]]


def test_a_running_matcher_follows_a_change(tmp_path):
    engine, file = Engine(Settings(threads=1, dimension=16)), InterestFile(tmp_path)
    engine.apply(deltas(PAPERS[:100]))
    file.add(Interest(name="a", text="galaxy", per_week=1000, arrivals=100))
    matcher = Matcher(engine, tmp_path)
    assert not any(matcher.groups())
    file.update("a", lambda old: old.model_copy(update={"text": "tariff"}))
    engine.apply(deltas({"id": word, "title": word} for word in ("galaxy", "tariff")))
    [group] = filter(None, matcher.groups())
    assert [match.paper for match in group.matches] == ["tariff"]


def test_a_change_keeps_what_it_does_not_name(state, caplog):
    interests = Interests(state)
    with caplog.at_level(logging.WARNING):
        interests.add("a", ["any0", "dust0", "gone1"], unlike="jets0", text="halo", since=2020)
    assert "gone1" in caplog.text
    flags = "--unlike", "dust0", "--forget", "gone1", "--per-week", 2, "--state", state
    p2v("interests", "update", "a", "jets0", *flags)
    expected = {"papers": ["any0", "jets0"], "unlike": ["dust0"], "text": "halo", "since": 2020}
    [saved] = interests.list()
    assert saved.items() >= (expected | {"per_week": 2}).items()
    with pytest.raises(P2VError, match="needs the ids"):
        interests.update("a", forget=["any0", "jets0"], text="")
    interests.update("a", since=None, until=2030)
    assert interests.list() == [saved | {"since": None, "until": 2030}]


def test_interests_are_kept_over_http_only_with_their_own_token(state):
    asked = {"name": "a", "papers": ["any0", "gone1"], "since": 2020}
    with api_of(state) as api:
        assert api.ask("interests/add", asked, 403)["code"] == "forbidden"
    with api_of(state, token="read", write_token="write") as api:
        api.headers["Authorization"] = "Bearer read"
        api.ask("interests/add", asked, 401)
        api.ask("interests", status=401)
        assert Interests(state).list() == []
        api.headers["Authorization"] = "Bearer write"
        assert api.ask("interests/add", asked)["skipped"] == ["gone1"]
        assert "already" in api.ask("interests/add", asked, 422)["detail"]
        api.ask("interests/update", {"name": "b"}, 404)
        change = {"name": "a", "unlike": ["dust0"], "since": None, "per_week": 1000}
        saved = api.ask("interests/update", change)
        assert api.ask("interests")["results"] == [saved]
        assert saved == Interests(state).list()[0] | {"skipped": ["gone1"]}
        assert (saved["papers"], saved["unlike"]) == (asked["papers"], ["dust0"])
        P2V(state, threads=1, effort=0.01).train(galaxy("jets", 16))
        api.app.state.poller.reader.refresh()
        assert api.ids("interests/alerts", name="a") == ["jets16"]
        api.ask("interests/remove", {"name": "a"})
    assert Interests(state).list() == []
