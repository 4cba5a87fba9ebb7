"""The real server in real Chromium."""

import pytest
from playwright.sync_api import expect

from gatherer.demo.files import samples_folder
from tests.web.chromium import logged_in, needs_chromium

pytestmark = needs_chromium


def test_first_time_admin_adds_a_site_sees_its_dtd_and_finds_a_product(page, environment, server):
    server.pages["/feed.xml"] = (samples_folder() / "northlight.xml").read_bytes()
    with logged_in(page, environment):
        page.get_by_label("Address of a shop").fill(server.url("/feed.xml"))
        preview = page.get_by_role("region", name="Preview")
        expect(preview).to_contain_text("A product feed with 9 products")
        expect(preview).to_contain_text("34.90 EUR")
        expect(name := page.get_by_label("Name", exact=True)).to_have_value("127.0.0.1")
        name.fill("northlight")
        page.get_by_role("button", name="Add site").click()
        page.get_by_role("link", name="See its DTD").click()
        expect(page.locator("pre")).to_contain_text("<!ELEMENT channel (title, link, item+)>")
        with page.expect_download() as download:
            page.get_by_role("link", name="Download", exact=True).click()
        assert "<!ELEMENT g:price (#PCDATA)>" in download.value.path().read_text()

        page.get_by_role("link", name="Overview").click()
        page.get_by_role("link", name="Correct a price or title").click()
        page.wait_for_url("**/mapping")  # The live preview needs its scripts.
        page.get_by_label("Source of Title", exact=True).select_option("id")
        expect(page.locator("#preview .strong").first).to_have_text("NL-101")
        page.locator("#options-title-0 summary").click()
        page.get_by_label("XPath of Title").fill("concat(id, ' ', title)")
        expect(page.locator("#preview")).to_contain_text("NL-101 Fjellby steel kettle")
        expect(page.locator("#filling-title-0")).to_contain_text("NL-102")
        page.get_by_role("button", name="Save product fields").click()
        expect(page.locator(".news")).to_contain_text("9 products changed")

        page.get_by_label("Main").get_by_role("link", name="Products").click()
        page.wait_for_load_state()
        page.keyboard.type("/kettle\n")
        expect(page.locator(".products li")).to_have_count(1)
        page.get_by_role("link", name="NL-101 Fjellby steel kettle").click()
        expect(page.locator(".hero .price")).to_have_text("34.90 EUR")


@pytest.mark.long
def test_demo_fits_a_phone_searches_in_korean_and_keeps_out_of_real_data(
    page, environment, settings
):
    page.set_viewport_size({"width": 375, "height": 700})
    with logged_in(page, environment, "--demo") as address:
        expect(page.locator("#sites tbody tr")).to_have_count(20)
        tabs = ("", "/schema", "/schema?format=dtd", "/mapping", "/products", "/runs", "/settings")
        others = (
            "",
            "add",
            "products",
            "products/1",
            "names",
            "synonyms",
            "infer",
            "access",
            "system",
            "sites/quotes/runs/3",
            "sites/quotes/tables",
            "changes",
            "changes/documents",
            "places",
            "places/statistics",
            "sites/atelier/places",
            "docs",
            "shop",
        )
        for path in (*(f"sites/hauswaren{tab}" for tab in tabs), *others):
            assert page.goto(address + path).ok
            assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), path
        page.get_by_label("Search").fill("가방")
        page.keyboard.press("Enter")
        expect(page.locator("#results > li")).to_have_count(1)
        expect(page.locator("#results .prices")).to_contain_text("₩24,500")
        page.get_by_role("link", name="캔버스 가방").click()
        expect(page.locator(".offers .price")).to_have_text("≈ €19.60")
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")

        page.goto(address + "changes/statistics?tag=most+visited")
        bars = [bar.bounding_box()["height"] for bar in page.locator("#versions rect").all()]
        assert bars[0] > max(bars[1:-1]) < bars[-1]  # The U.
        page.get_by_role("link", name="Documents", exact=True).click()
        page.get_by_role("link", name="contact.php").click()
        page.get_by_role("link", name="Difference").first.click()
        expect(page.frame_locator("iframe").locator("main ins").first).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
        page.goto(address + "sites/gazette/changes")
        page.get_by_role("button", name="Ignore it").click()
        expect(page.get_by_role("status")).to_contain_text("“#clock” is now ignored")
    assert not settings.data.exists()
