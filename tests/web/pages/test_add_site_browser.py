"""The box that adds a site, and Product fields, in Chromium."""

from urllib.parse import urljoin

import pytest
from playwright.sync_api import expect

from tests.shops import KITCHEN, feed
from tests.web.chromium import logged_in, needs_chromium

pytestmark = [needs_chromium, pytest.mark.long]

CSV = "sku,title,price_cents,Shelf\nK1,Kettle,3490,39\nK2,Pan,5400,59\n"
DROP = """text => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([text], "shop.csv"));
    document.body.dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true}));
}"""


def test_dropped_file_is_saved_after_an_error_and_its_price_corrected(page, environment, request):
    with logged_in(page, environment):
        shops = request.getfixturevalue("shops")
        page.evaluate(DROP, CSV)
        expect(preview := page.get_by_role("region", name="Preview")).to_contain_text("34.90")
        (name := page.get_by_label("Name", exact=True)).fill("a/b")
        (save := page.get_by_role("button", name="Add site")).click()
        expect(name).to_be_focused()
        expect(preview).to_contain_text("34.90")
        name.fill("shop")
        save.dblclick()
        page.get_by_role("link", name="Correct a price or title").click()
        page.wait_for_url("**/mapping")
        cents = page.get_by_role("group", name="Price", exact=True).get_by_label("in cents").first
        expect(cents).to_be_checked()
        page.get_by_label("Source of Price", exact=True).select_option(label="Shelf: 39")
        expect(page.locator("#preview .price").first).to_have_text("39")
        expect(cents).not_to_be_checked()
        page.get_by_role("button", name="Save product fields").dblclick()
        expect(page.locator(".news")).to_contain_text("price 34.90 to 39")
        assert shops.prices() == {"K1": "39", "K2": "59"}


def test_typed_address_with_a_login_is_fetched_only_when_it_is_whole(page, environment, server):
    server.pages["/feed"] = feed(*KITCHEN)
    with logged_in(page, environment):
        page.clock.install()
        page.keyboard.type(server.url("/fe").replace("http://", "me:s3cret@"))
        page.clock.run_for(5000)
        page.keyboard.type("ed\n")
        expect(page.get_by_role("region", name="Preview")).to_contain_text("Steel kettle")
        assert [path for path, _ in server.requests if path != "/robots.txt"] == ["/feed"]


def test_product_fields_stay_readable_in_a_narrow_window(page, environment, request):
    with logged_in(page, environment):
        request.getfixturevalue("shops").gather(feed(*KITCHEN), "shop")
        page.set_viewport_size({"width": 860, "height": 600})
        page.goto(urljoin(page.url, "/sites/shop/mapping"))
        save = page.get_by_role("button", name="Save product fields")
        for source in page.locator(".target select:visible").all()[:6]:
            source.focus()
            box = source.bounding_box()
            assert box["width"] > 200 and box["y"] + box["height"] < save.bounding_box()["y"]
