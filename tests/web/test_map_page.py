"""The map in a browser."""

import math
import re
import shutil
import socket
from contextlib import closing, contextmanager
from functools import partial
from threading import Thread
from types import SimpleNamespace
from urllib.parse import parse_qs, urlencode

import httpx2
import pytest
import uvicorn
from playwright.sync_api import expect

from benchmarks.synthetic import synthetic_papers
from p2v_stream.web.app import create_app
from p2v_stream.web.map import sample
from tests.helpers import PAPERS, UNSEEN, JournalWriter
from tests.services.deployment import eventually
from tests.web.sample_site import MARKED, MARKUP

IDS = [paper["id"] for paper in PAPERS]


@contextmanager
def site_of(state):
    """Served from this process, so that a test can make the map's sample small."""
    server = uvicorn.Server(uvicorn.Config(create_app(state), log_config=None))
    with closing(JournalWriter(state)) as writer, socket.create_server(("127.0.0.1", 0)) as port:
        url = f"http://127.0.0.1:{port.getsockname()[1]}"
        (thread := Thread(target=server.run, args=[[port]])).start()

        def ask(route, **query):
            return httpx2.get(
                f"{url}/api/v1/{route}", params=query, trust_env=False, timeout=60
            ).json()

        def at(**query):
            return f"{url}/#/?{urlencode(query, doseq=True)}"

        try:
            ask("map")  # these two build what may take longer than a page is given
            ask("similar", id=IDS[5])
            yield SimpleNamespace(url=url, at=at, ask=ask, write=writer.write)
        finally:
            server.should_exit = True
            thread.join()


@pytest.fixture(scope="module")
def site(state, tmp_path_factory):
    with site_of(shutil.copytree(state, tmp_path_factory.mktemp("map") / "state")) as served:
        yield served


def in_address(page):
    query = page.evaluate("location.hash").partition("?")[2]
    return {name: values[0] for name, values in parse_qs(query).items()}


def id_of(link):
    return parse_qs(link.get_attribute("href").partition("?")[2])["id"][0]


def ids_in(page, section):
    expect((links := page.locator(f"{section} .titles a")).first).to_be_visible()
    return list(map(id_of, links.all()))


def place_of(page):
    """The address, and where on the screen the selected paper is."""
    expect(dot := page.locator(".chart .selected")).to_be_visible()
    return page.url, pytest.approx(middle(dot), abs=2)


def expect_place(page, place):
    expect(page).to_have_url(place[0])
    expect(dot := page.locator(".chart .selected")).to_be_visible()
    assert middle(dot) == place[1]


def middle(locator):
    box = eventually(locator.bounding_box)  # a ring has none if it is drawn again just then
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def move(page, action):
    before = page.evaluate("location.hash")
    action()
    page.wait_for_function("(before) => location.hash !== before", arg=before)


def test_a_click_on_a_title_opens_that_paper_and_a_drag_from_one_does_not(page, site):
    page.goto(site.at(paper=IDS[5]))
    page.get_by_role("button", name="Close popup").click()
    expect(page.locator(".leaflet-popup")).to_have_count(0)
    assert page.evaluate(
        """[...document.querySelectorAll(".chart canvas")].some((tile) =>
            tile.getContext("2d").getImageData(0, 0, 512, 512).data.some(Boolean))"""
    )
    titles = page.locator(".label.title a")
    for at in range(3):
        address = titles.nth(at).get_attribute("href")
        page.mouse.click(*middle(titles.nth(at)))
        expect(page).to_have_url(f"{site.url}/{address}")
        expect(page.locator(".chart")).to_have_count(0)
        page.go_back()

    x, y = middle(titles.first)
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x + 60, y + 40, steps=4)
    move(page, page.mouse.up)
    assert in_address(page).keys() == {"x", "y", "zoom"}


def test_a_topic_lists_its_own_papers_and_back_returns_to_the_same_row(page, site):
    view = site.ask("map")
    topic = view["topics"][0]
    points = [point for point in view["points"] if point[3] == topic["colour"]]
    members = [point[0] for point in sorted(points, key=lambda point: -point[4])]
    page.goto(site.url)
    (button := page.get_by_role("button", name=topic["name"], exact=True)).press("Enter")
    expect(button).to_have_attribute("aria-pressed", "true")
    expect(page.locator(".members")).to_contain_text(f"{len(members)}\xa0papers")
    assert ids_in(page, ".members") == members[:15]
    page.get_by_role("button", name="Show more").press("Enter")
    assert ids_in(page, ".members") == members[:30]

    (last := page.locator(".members li a").nth(29)).focus()
    place = last.bounding_box()
    assert page.locator(".map-view aside").evaluate("(panel) => panel.scrollTop") > 0
    last.press("Enter")
    expect(page.locator(".chart")).to_have_count(0)
    page.go_back()
    expect(last).to_be_focused()
    assert last.bounding_box() == place

    page.go_back()
    expect(button).to_have_attribute("aria-pressed", "false")
    (label := page.locator(".label.topic span").first).wait_for()
    name = label.inner_text()
    label.click()
    expect(page.locator(".members h2")).to_have_text(name)


def test_each_name_on_the_map_describes_most_of_its_topics_papers(page, site):
    view, texts = site.ask("map"), {p["id"]: f"{p['title']} {p['abstract']}" for p in PAPERS}
    page.goto(site.url)
    for topic in (topic for topic in view["topics"] if topic["is_broad"]):
        page.get_by_role("button", name=topic["name"], exact=True).click()
        expect(page.locator(".members h2")).to_have_text(topic["name"])
        phrases = re.compile("|".join(re.findall(r"\w[\w ]*\w", topic["name"])), re.IGNORECASE)
        holds = [bool(phrases.search(texts[paper])) for paper in ids_in(page, ".members")]
        assert sum(holds) > len(holds) / 2


def test_a_narrow_topics_name_zooms_into_it(page, site):
    narrow = {t["name"]: t for t in site.ask("map")["topics"] if not t["is_broad"]}
    first = next(iter(narrow.values()))
    page.goto(site.at(x=first["x"], y=first["y"], zoom=1))
    topic = narrow[(label := page.locator(".label.topic span").first).inner_text()]
    move(page, label.click)
    assert (shown := in_address(page)).keys() == {"x", "y", "zoom"} and float(shown["zoom"]) >= 2
    assert [float(shown[axis]) for axis in "xy"] == pytest.approx([topic["x"], topic["y"]], abs=0.1)


def test_a_chosen_topic_keeps_its_name_and_colour_as_the_library_grows(
    page, own_state, monkeypatch
):
    monkeypatch.setattr(sample, "MOST_PAPERS", 200)
    with site_of(own_state) as site:
        before = site.ask("map")
        name = before["topics"][0]["name"]
        page.goto(site.at(topic=name))
        button = page.get_by_role("button", name=name, exact=True)
        colour, old = button.locator("i").get_attribute("style"), button.element_handle()
        site.write(*[*synthetic_papers(750)][600:])
        page.wait_for_function("(button) => !button.isConnected", arg=old)  # it is drawn again
        expect(button).to_have_attribute("aria-pressed", "true")
        expect(button.locator("i")).to_have_attribute("style", colour)
        had, has = ({p[0]: p[3] for p in view["points"]} for view in (before, site.ask("map")))
        same = [had[paper] == has[paper] for paper in had.keys() & has.keys()]
        assert sum(same) > 0.8 * len(same)


def test_a_paper_with_far_relatives_is_shown_closely_and_escape_closes_it(page, site):
    points = site.ask("map")["points"]
    ends = [{"id": end(points, key=lambda point: point[1])[0]} for end in (min, max)]
    page.goto(f"{site.url}/#/paper?id={IDS[5]}")
    expect(page.locator(".why").first).to_be_visible()
    page.route("**/api/v1/similar?*", lambda route: route.fulfill(json={"results": ends}))
    page.get_by_role("link", name="Show on the map").click()
    expect(page.locator(".chart .relative")).to_have_count(2)
    assert float(in_address(page)["zoom"]) >= 1
    expect(popup := page.locator(".leaflet-popup")).to_be_visible()
    page.keyboard.press("Escape")
    expect(popup).to_have_count(0)


def test_a_selected_papers_relatives_are_marked_listed_and_can_be_collected(page, site):
    related = [paper["id"] for paper in site.ask("similar", id=IDS[5])["results"]]
    page.goto(site.at(paper=IDS[5]))
    assert ids_in(page, ".related") == related
    expect(rings := page.locator(".chart .relative")).to_have_count(len(related))
    (row := page.locator(".related li").first).hover()
    assert middle(page.locator(".highlight")) == pytest.approx(middle(rings.first), abs=2)

    row.get_by_role("checkbox").check()
    page.get_by_role("button", name="My collection").click()
    expect(rings).to_have_count(0)
    expect(page.locator(".related")).to_be_hidden()
    page.get_by_role("link", name="Find related papers, or download").click()
    page.get_by_role("link", name="Show on the map").click()
    assert ids_in(page, ".members") == related[:1]
    expect(page.locator(".chart .collected")).to_be_in_viewport()


def test_the_keyboard_selects_ticks_and_opens_and_back_restores_each_place(page, site):
    popup, chart = page.locator(".leaflet-popup"), page.get_by_role("application")
    spots = {point[0]: point[1:3] for point in site.ask("map")["points"]}
    around = sorted(spots, key=lambda id: math.dist(spots[id], spots[IDS[5]]))
    nearby = {"results": [{"id": id} for id in around[48:58]]}
    page.route("**/api/v1/similar?*", lambda request: request.fulfill(json=nearby), times=1)
    page.goto(site.at(paper=IDS[5]))
    expect(popup).to_contain_text(PAPERS[5]["authors"][0])
    expect(page.locator(".chart .relative:not([d='M0 0'])")).to_have_count(10)  # all are in view
    chart.press("Escape")
    expect(popup).to_have_count(0)
    chart.press("Enter")
    expect(title := popup.locator("h3 a")).to_be_focused()
    assert id_of(title) == IDS[5]
    popup.get_by_role("checkbox").press("Space")
    expect(page.locator(".chart .collected")).to_have_count(1)

    move(page, lambda: chart.press("ArrowLeft"))
    first = place_of(page)
    title.press("Enter")
    page.get_by_role("link", name="Show on the map").click()
    expect(popup).to_contain_text(PAPERS[5]["title"])
    move(page, lambda: chart.press("-"))
    move(page, lambda: chart.press("ArrowUp"))
    second = place_of(page)
    title.press("Enter")
    expect(chart).to_have_count(0)

    page.go_back()
    expect_place(page, second)
    page.go_back()
    expect(chart).to_have_count(0)
    page.go_back()
    expect_place(page, first)
    page.reload()
    expect_place(page, first)
    expect(popup.get_by_role("checkbox")).to_be_checked()


def test_on_a_phone_a_topic_brings_the_map_into_view_and_touch_works(phone, site):
    phone.set_viewport_size({"width": 390, "height": 600})
    phone.goto(site.url)
    (button := phone.locator(".topics button").first).wait_for()
    phone.evaluate("scrollTo(0, 10000)")
    expect(chart := phone.locator(".chart")).not_to_be_in_viewport(ratio=0.5)
    button.tap()
    expect(chart).to_be_in_viewport(ratio=0.99)
    expect(phone.locator(".members li a").first).to_be_in_viewport()

    touch, (x, y) = phone.context.new_cdp_session(phone), middle(chart)

    def pinch():
        for kind, apart in (("touchStart", 30), ("touchMove", 45), ("touchMove", 60)):
            fingers = [{"x": x - apart, "y": y}, {"x": x + apart, "y": y}]
            touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": fingers})
        touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})

    zoom = int(in_address(phone)["zoom"])
    move(phone, pinch)
    assert int(in_address(phone)["zoom"]) == zoom + 1
    address = (title := phone.locator(".label.title a").first).get_attribute("href")
    title.tap()
    expect(phone).to_have_url(f"{site.url}/{address}")


def test_a_tap_on_a_dot_selects_it_however_near_the_titles_lie(phone, site):
    """In about a third of the places, a title would lie on the dot or within a finger of it."""
    popup = phone.locator(".leaflet-popup")
    for paper in IDS[:40:5]:
        phone.goto(site.at(paper=paper))
        expect(popup.locator("h3 a")).to_have_attribute("href", f"#/paper?id={paper}")
        dot = middle(phone.locator(".chart .selected"))
        phone.get_by_role("button", name="Close popup").tap()
        expect(popup).to_have_count(0)
        move(phone, partial(phone.touchscreen.tap, *dot))
        assert "paper" in in_address(phone)
        assert dot == place_of(phone)[1]  # which another paper may share
    popup.get_by_role("checkbox").tap()
    expect(popup.get_by_role("checkbox")).to_be_checked()


def test_every_change_reaches_the_open_map_and_popup_and_markup_stays_text(page, site):
    name, survivor, popup = IDS[0], IDS[1], page.locator(".leaflet-popup")
    citations = site.ask("paper", id=name)["citations"]
    page.goto(site.at(paper=name))
    (box := popup.get_by_role("checkbox")).focus()
    row = page.locator(".in-view li", has=page.locator(f'a[href$="={name}"]'))

    site.write(
        {"id": name, "title": MARKUP, "authors": ["Author Corrected"]},
        *({"citing": f"outsider-{number}", "cited": name} for number in range(200)),
    )
    for words in (MARKUP, f"{citations + 200}\xa0citations"):
        expect(popup).to_contain_text(words)
        expect(row).to_contain_text(words)
    expect(popup).to_contain_text("Author Corrected")
    expect(box).to_be_focused()
    expect(page.locator(".arrival")).to_have_count(0)
    labelled = id_of(page.locator(".label.title a").first)
    site.write({"id": labelled, "title": f"Label {MARKUP}"})
    expect(page.locator(".label.title", has_text=f"Label {MARKUP}")).to_have_count(1)
    site.write({"id": labelled, "title": PAPERS[IDS.index(labelled)]["title"]})
    assert page.locator("main :is(img, u)").count() == 0 and not page.evaluate("window.harmed")

    site.write({"id": name, "merged_into": survivor})
    expect(popup.locator("h3")).to_have_text(PAPERS[1]["title"])
    expect(popup).to_be_in_viewport()
    expect(page.get_by_text("Zebra")).to_have_count(0)
    assert in_address(page)["paper"] == survivor

    site.write({"id": survivor, "deleted": True})
    expect(popup).to_have_count(0)
    expect(page.get_by_text(f"{survivor} is not in the library")).to_be_visible()
    expect(page.locator(f'main a[href$="={survivor}"]')).to_have_count(0)
    expect(page.locator("h1")).to_have_text(f"{len(IDS) - 2}\xa0papers")


def test_past_the_sample_a_collection_and_any_paper_still_show(page, own_state, monkeypatch):
    monkeypatch.setattr(sample, "MOST_PAPERS", 100)
    with site_of(own_state) as site:
        sampled = [point[0] for point in site.ask("map")["points"]]
        outside = [name for name in IDS if name not in sampled]
        shared = [sampled[0], *outside[:3]]
        page.goto(site.at(collection="", id=[*shared, "unknown"]))
        expect(page.get_by_text("The map shows a sample of 100.")).to_be_visible()
        expect(page.locator(".members")).to_contain_text("4\xa0papers. The library lacks 1 more.")
        assert sorted(ids_in(page, ".members")) == sorted(shared)
        expect(rings := page.locator(".chart .collected")).to_have_count(4)
        for ring in rings.all():
            expect(ring).to_be_in_viewport(ratio=1)

        popup = page.locator(".leaflet-popup")
        page.goto(site.at(paper=outside[3]))
        expect(popup.locator("h3 a")).to_have_attribute("href", re.compile(f"={outside[3]}$"))
        expect(page.locator(".related li")).to_have_count(10)  # most are outside the sample
        popup.get_by_role("checkbox").check()
        page.get_by_role("button", name="My collection").click()
        assert ids_in(page, ".members") == [outside[3]]
        expect(popup).to_have_count(0)
        page.mouse.click(*middle(rings))
        site.write({"id": outside[3], "title": "Corrected"}, UNSEEN[0])
        expect(popup.locator("h3")).to_have_text("Corrected")
        assert ids_in(page, ".arrivals") == [UNSEEN[0]["id"]]
        site.write({"id": outside[3], "deleted": True})
        expect(rings).to_have_count(0)
        expect(popup).to_have_count(0)


def test_an_odd_address_still_gives_a_map(page, site):
    for query in ({"x": "1e300", "y": "-1e300", "zoom": "99"}, {"x": "a", "topic": "None such"}):
        page.goto(site.at(**query))
        page.get_by_role("button", name="Whole map").click()
        assert len(ids_in(page, ".in-view")) == 6


def test_an_empty_map_fills_and_an_awkward_paper_fits_a_phone(phone, tmp_path):
    with site_of(tmp_path / "state") as site:
        phone.goto(site.url)
        expect(phone.get_by_text("The library is empty.")).to_be_visible()
        site.write(MARKED)
        expect(phone.locator(".label.title a")).to_have_text(MARKUP)
        phone.get_by_role("application").press("Enter")
        expect(phone.locator(".leaflet-popup .facts a")).to_have_text(MARKUP)
        assert in_address(phone)["paper"] == MARKED["id"]
        assert phone.evaluate("document.documentElement.scrollWidth") == 390
        phone.locator(".leaflet-popup h3 a").press("Enter")
        expect(phone.locator("h1")).to_have_text(MARKUP)
