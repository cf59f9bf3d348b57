"""What the page says about how a search's results were found."""

from playwright.sync_api import expect

from tests.web.sample_site import address, listed


def test_results_by_meaning_are_marked_and_another_subject_gets_none(page, site):
    page.goto(address(site, "search", q="how does one count quokkas?"))
    expect(listed(page).first).to_contain_text("Quokkas")
    expect(page.locator(".papers > li").first.locator(".why")).to_have_count(0)
    expect(page.locator(".why").first).to_have_text("It was found by meaning.")

    page.goto(address(site, "search", q="a study of lemon cake with butter, flour, sugar and eggs"))
    expect(page.get_by_text("Nothing in the library is close to this.")).to_be_visible()
