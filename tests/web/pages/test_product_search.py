"""The Products pages: rows for groups, the ways back, and the past."""

from datetime import timedelta
from urllib.parse import parse_qs, urlencode, urlsplit

import pytest
from playwright.sync_api import expect
from selectolax.lexbor import LexborHTMLParser

from tests.gatherer.tables.pages import ALBA, BDLL, CLSC, EMBR, table
from tests.gatherer.tables.pages import page as page_with
from tests.shops import feed, gtin, item
from tests.web.chromium import logged_in, needs_chromium
from tests.web.conftest import PASSWORD, shown_text


def texts(response, selector):
    return [" ".join(node.text().split()) for node in LexborHTMLParser(response.text).css(selector)]


def follow(browser, response, label):
    links = LexborHTMLParser(response.text).css("main a")
    return browser.get(next(a for a in links if a.text().strip().startswith(label)).attrs["href"])


def kettle(price, **more):
    return item("K", "Steel kettle", price, gtin=gtin(1), brand="Fjellby", **more)


def test_row_is_a_group_and_claims_no_more_than_is_known(admin, shops):
    shops.gather(feed(kettle("34.90 EUR"), item("M", "Mug")), "north")
    shops.gather(feed(kettle("29.90 EUR"), item("P", "Pan")), "south")

    def row(query):
        [text] = texts(admin.get(f"/products?q=kettle&{query}"), ".products li")
        return text

    assert texts(admin.get("/products"), "#total") == ["3 products"]
    assert texts(follow(admin, admin.get("/products"), "Every offer"), "#total") == ["4 offers"]
    assert row("").endswith("Compare 2 shops This is the cheapest 29.90 EUR")
    assert row("site=north").endswith("outside this search: 29.90 EUR at south 34.90 EUR")
    dearer = follow(admin, admin.get("/products?site=north"), "Compare 2 shops")
    assert texts(dearer, ".hero .price, #best") == ["34.90 EUR", "Best offer: 29.90 EUR at south"]

    shops.gather(feed(kettle("19.90 EUR", condition="used"), item("P", "Pan")), "south")
    shops.edit("south", condition="condition")
    shops.settle("south")
    assert row("").endswith("This is the best offer 34.90 EUR")

    shops.gather(feed(kettle("9.00 GBP"), item("B", "Bowl", "1.00 GBP")), "west")
    assert row("").endswith("No rate for GBP: another may be cheaper 34.90 EUR")
    assert "several currencies" in shown_text(admin.get("/products?sort=price"))


def test_pages_lead_on_and_back_and_a_product_leads_to_its_results(admin, shops):
    shops.gather(feed(*(item(f"L{n}", f"Lamp {n}", f"{n}.00 EUR") for n in range(1, 61))))
    first = admin.get("/products?q=lamp&sort=-price&min_price=3")
    second = follow(admin, first, "Next")
    third = follow(admin, second, "Next")
    assert texts(third, ".pager > *") == ["Previous", "51–58 of 58"]
    titles = [text for each in (first, second, third) for text in texts(each, ".what > a")]
    assert titles == [f"Lamp {n}" for n in range(60, 2, -1)]

    for found in (
        follow(admin, third, "Previous"),
        follow(admin, follow(admin, second, "Lamp 30"), "Back to the results"),
    ):
        assert texts(found, ".what > a") == titles[25:50]
    assert texts(admin.get("/products?page=9"), ".pager span") == ["51–60 of 60"]
    assert texts(follow(admin, third, "Price from 3"), ".pager span") == ["1–25 of 60"]
    assert 'href="//' not in admin.get("/products/1?back=//elsewhere.example").text


def addresses(response):
    """Where the links and the search forms lead, but for the ways to another time."""
    page = LexborHTMLParser(response.text)
    for link in page.css("main a:not(.versions a)"):
        if link.text() != "Back to now":
            yield link.attrs["href"]
    for form in page.css("main form:not([method=post])"):
        fields = [(field.attrs["name"], field.attrs.get("value")) for field in form.css("input")]
        yield f"{response.request.path}?{urlencode(fields)}"


def test_time_field_starts_complete_at_a_week_ago(admin, shops):
    shops.gather(feed(item("1", "Kettle")))
    field = LexborHTMLParser(admin.get("/products").text).css_first("input[name=as_of]")
    assert field.attrs["value"] == f"{shops.database.now() - timedelta(days=7):%Y-%m-%dT%H:%M}"


def test_every_link_keeps_the_time_and_no_page_shows_a_later_price(admin, shops, clock):
    sizes = [item(f"S{n}", "Shirt", item_group_id="S", size=n) for n in "SM"]
    shops.gather(feed(kettle("34.90 EUR", category="Home > Kettles"), *sizes))
    shops.gather(feed(kettle("35.90 EUR"), item("M", "Mug")), "other")
    shops.gather(page_with(table(ALBA, BDLL, CLSC)), "quotes")
    clock.advance(minutes=1)
    then = clock().isoformat()
    clock.advance(days=1)
    shops.gather(feed(kettle("31.17 EUR"), *sizes, item("N", "Latecomer")))
    shops.gather(page_with(table(ALBA, BDLL, CLSC, EMBR)), "quotes")

    query = urlencode({"as_of": then})
    starts = "/products", "/sites/shop/products", "/sites/quotes/tables"
    waiting, seen = [f"{path}?{query}" for path in starts], set()
    while waiting:
        url = urlsplit(waiting.pop(0))
        if not ("/products" in url.path or "/tables" in url.path):
            continue
        assert parse_qs(url.query)["as_of"][0] <= then, url
        if url.path not in seen and "parquet" not in url.geturl():
            seen.add(url.path)
            response = admin.get(url.geturl())
            assert response.status_code == 200, url
            assert not any(later in response.text for later in ("31.17", "Latecomer", "EMBR")), url
            if response.mimetype == "text/html":
                assert "You are looking at the past" in response.text, url
                waiting += addresses(response)
    assert {"/products/1", "/products/4", "/products.csv"} < seen
    assert any("/rows/" in path for path in seen)

    past = admin.get(f"/products/1?{query}")
    assert "Watch the price" not in past.text and "Not the same" not in past.text
    assert texts(follow(admin, past, "Back to now"), ".hero .price, .past") == ["31.17 EUR"]
    late = admin.get(f"/products/6?{query}")
    assert (late.status_code, texts(late, "h2")) == (404, ["It had no price yet"])


@pytest.mark.parametrize("query", ["min_price=9&max_price=1", "as_of=soon", "display_currency=E"])
def test_bad_filter_is_told_beside_its_field(admin, query):
    field = LexborHTMLParser(admin.get(f"/products?{query}").text).css_first("[aria-invalid]")
    assert query.startswith(f"{field.attrs['name']}={field.attrs['value']}")


@pytest.mark.long
@needs_chromium
@pytest.mark.usefixtures("visitor")
def test_admin_filters_on_a_phone_corrects_a_group_and_returns(page, environment, shops):
    shops.gather(feed(kettle("34.90 EUR"), item("L", "Lamp", "50.00 EUR", brand="Lumo")), "north")
    shops.gather(feed(kettle("29.90 EUR"), item("P", "Pan", brand="Fjellby")), "south")
    total = page.locator("#total")
    page.set_viewport_size({"width": 375, "height": 700})
    with logged_in(page, environment, password=PASSWORD) as address:
        page.goto(f"{address}products")
        page.get_by_role("button", name="Filters").click()
        page.get_by_label("Filters").get_by_role("link", name="Fjellby").click()
        expect(total).to_have_text("2 products")
        page.get_by_role("button", name="Filters").click()
        page.get_by_text("Price limits").click()
        page.get_by_label("Price from").fill("30")
        page.keyboard.press("Enter")
        expect(total).to_have_text("1 product")

        page.get_by_role("link", name="Compare 2 shops").click()
        expect(page.locator("#best")).to_have_text("Best offer: 29.90 EUR at south")
        page.get_by_role("button", name="Not the same product: the offer of south").click()
        expect(page.locator("#offers")).to_contain_text("No other offer")
        expect(page.locator("#best")).to_be_empty()
        page.get_by_role("link", name="Back to the results").click()
        page.get_by_role("link", name="Remove the filter Price from 30").click()
        expect(total).to_have_text("3 products")
    assert len({product["group"] for product in shops.products()}) == 4


def test_prices_without_a_currency_show_no_code(admin, shops):
    shops.gather(feed(*(item(f"T{n}", f"Tea {n}", f"{4 + 9 * n}.50") for n in range(9))))
    for query in ("", "min_price=4&currency=XXX"):
        text = shown_text(admin.get(f"/products?{query}"))
        assert "13.50" in text and "XXX" not in text
