"""How the page answers a question, and learns from what the reader makes of the answers."""

from urllib.parse import parse_qs, urlsplit

from playwright.sync_api import expect

from tests.web.sample_site import address, button, link, listed


def test_results_by_meaning_are_marked_and_another_subject_gets_none(page, site):
    page.goto(address(site, "search", q="how does one count quokkas?"))
    expect(listed(page).first).to_contain_text("Quokkas")
    expect(page.locator(".papers > li").first.locator(".why")).to_have_count(0)
    expect(page.locator(".why").first).to_have_text("It was found by meaning.")

    page.goto(address(site, "search", q="a study of lemon cake with butter, flour, sugar and eggs"))
    expect(page.get_by_text("Nothing in the library is close to this.")).to_be_visible()


def test_a_question_leads_to_a_collection_that_learns_from_a_dismissal(page, site):
    def suggested(**body):
        found = site.http.post("/api/v1/collection/similar?k=21", json=body).json()["results"]
        return [paper["id"] for paper in found], [paper["title"] for paper in found]

    page.goto(address(site, "papers"))
    page.get_by_role("searchbox").fill("what does a telescope tell us about a distant galaxy?")
    button(page, "Search").click()
    expect(page.locator("h1")).to_contain_text("telescope")
    for at in range(3):
        page.locator(".papers").get_by_role("checkbox").nth(at).check()
    link(page, "Collection 3").click()
    link(page, "Related to all").click()
    feed = page.get_by_label("Follow new papers")
    kept = parse_qs(urlsplit(feed.input_value()).query)["id"]
    ids, before = suggested(ids=kept)
    expect(listed(page)).to_have_text(before[:20])
    expect(page.locator(".why").first).to_contain_text("It is most like “")

    button(page, "Dismiss").first.dblclick()
    rest, after = suggested(ids=kept, unlike=ids[:1])
    assert ids[0] not in rest and rest[:20] != ids[1:]
    expect(listed(page)).to_have_text(after[:20])
    button(page, "Undo").click()
    expect(listed(page)).to_have_text(before[:20])
    button(page, "Dismiss").first.click()
    page.reload()
    expect(page.get_by_text("Learnt from 1 dismissed paper")).to_be_visible()
    expect(listed(page)).to_have_text(after[:20])
    assert site.http.get(feed.input_value()).raise_for_status().url.params["unlike"] == ids[0]
    button(page, "Restore all").click()
    expect(listed(page)).to_have_text(before[:20])
