import shutil
from xml.etree import ElementTree

import pytest

from p2v_stream import P2V, Interests
from tests.helpers import PAPERS, TOPIC, UNSEEN
from tests.web.serving import api_of

SEEDS = [paper["id"] for paper in PAPERS if "astronomy" in paper["venue"]][-5:]
TITLE = "Galaxy, star, orbit, <script>telescope</script> & \x07nebula, comet and quasar"
ATOM = {"": "http://www.w3.org/2005/Atom"}


@pytest.fixture(scope="module")
def api(trained, tmp_path_factory):
    state = shutil.copytree(trained, tmp_path_factory.mktemp("feeds") / "state")
    Interests(state).add("<sky>", SEEDS)
    P2V(state, threads=1, effort=0.01).train([*UNSEEN, {"id": "a&b c", "title": TITLE}])
    with api_of(state, token="secret") as api:
        api.auth, api.interests = ("reader", "secret"), Interests(state)
        yield api


def entries(reply):
    """Each entry's id, title and link, once the feed has all that RFC 4287 requires."""
    assert reply.headers["content-type"] == "application/atom+xml; charset=utf-8", reply.text
    feed = ElementTree.fromstring(reply.content)
    for part in [feed, *(listed := feed.findall("entry", ATOM))]:
        assert [len(part.findall(tag, ATOM)) for tag in ("id", "title", "updated")] == [1, 1, 1]
    assert feed.findtext("author/name", namespaces=ATOM)
    return [
        (
            one.find("id", ATOM).text,
            one.find("title", ATOM).text,
            one.find("link", ATOM).get("href"),
        )
        for one in listed
    ]


def test_an_interests_feed_has_its_alerts_as_text(api):
    found = entries(api.get("/feeds/interest", params={"name": "<sky>"}))
    titles = [alert["title"].replace("\x07", " ") for alert in api.interests.alerts()]
    assert [title for _, title, _ in found] == titles and len({id for id, _, _ in found}) > 5
    assert "http://localhost/#/paper?id=a%26b%20c" in [link for _, _, link in found]
    assert api.get("/feeds/interest", params={"name": "other"}).status_code == 404


def test_any_papers_have_a_feed_of_the_latest_like_them(api):
    asked = {"id": [*SEEDS, "gone"], "per_week": 0.2}
    found = entries(api.get("/feeds/similar", params=asked))
    assert found == entries(api.get("/feeds/similar", params=asked)) and len(found) > 5
    ids = [link.partition("=")[2] for _, _, link in found if "synthetic" in link]
    assert {TOPIC[id] for id in ids} == {"Synthetic astronomy"} and not {*ids} & {*SEEDS}
    assert api.get("/feeds/similar", params={"id": "gone"}).status_code == 404


def test_a_feed_takes_the_token_as_a_password(api):
    def status(**options):
        return api.get("/feeds/similar", params={"id": SEEDS}, **options).status_code

    assert status(auth=None, headers={"Authorization": "Bearer secret"}) == 200
    assert status(auth=None) == status(auth=("secret", "wrong")) == 401
