import pytest
from playwright.sync_api import expect

from tests.helpers import PAPERS, UNSEEN
from tests.web.browsing import browser, page  # noqa: F401
from tests.web.serving import served

pytestmark = pytest.mark.usefixtures("no_vector_set")


def test_a_paper_and_its_changes_reach_the_open_map(deployment, page):  # noqa: F811
    deployment.start("ingest")
    deployment.trainer()
    with served(deployment.state, deployment.folder / "serve.log") as site:
        deployment.publish(PAPERS[:200])
        deployment.wait_for_snapshot(200)
        deployment.wait_for(papers=200)
        page.goto(site.url)
        expect(page.locator(".label span").first).to_be_visible()
        expect(page.locator("h1")).to_have_text("200 papers")

        deployment.produce("papers", [UNSEEN[0] | {"title": "Fresh off the press"}])
        arrivals = page.locator("section", has_text="Just arrived")
        expect(arrivals.get_by_role("link")).to_have_text(["Fresh off the press"])
        expect(page.locator(".arrival")).to_have_count(1)

        page.goto(f"{site.url}/#/?paper={UNSEEN[0]['id']}")
        expect(popup := page.locator(".leaflet-popup")).to_contain_text("0\xa0citations")
        deployment.produce("papers", [{"id": UNSEEN[0]["id"], "title": "Corrected"}])
        deployment.produce("citations", [{"citing": PAPERS[0]["id"], "cited": UNSEEN[0]["id"]}])
        expect(popup).to_contain_text("1\xa0citation")
        arrivals.get_by_role("link", name="Corrected").click()
        expect(page.locator("h1")).to_have_text("Corrected")
