"""A Shopify shop is read from /products.json, in the currency that its prices are in."""

import pytest

from gatherer.config.site_settings import CrawlSettings, Mode
from gatherer.sources.platforms import shopify as shopify_module
from gatherer.sources.platforms.shop_api import read_storefront
from gatherer.store.documents.fetches import load_document
from gatherer.store.runs import RunStatus
from tests.gatherer.servers import answer, asked, in_turn
from tests.gatherer.sources.platforms.mock_shops import options
from tests.shops import gtin

PRICES = {"11": "24.00", "12": "26.50", "20": "2.50", "30": "3.50", "40": "4.50", "50": "5.50"}


def currencies(shops):
    return {product["currency"] for product in shops.products()}


def test_the_home_page_gives_every_variant(shops, shopify, gather_from, server):
    assert gather_from().status is RunStatus.PUBLISHED
    assert shops.prices() == PRICES
    pages = [f"/products.json?limit=250&page={number}" for number in (1, 2, 3, 4)]
    assert asked(server) == ["/", *pages, "/meta.json"]
    found = {product["id"]: product for product in shops.products()}
    red, blue, mug = found["11"], found["12"], found["20"]
    assert red["url"] == server.url("/products/linen-apron?variant=11")
    assert (red["currency"], red["regular_price"], red["gtin"]) == ("EUR", "30.00", gtin(1))
    assert (red["image"], blue["image"]) == (
        "https://cdn.example/red.jpg",
        "https://cdn.example/1.jpg",
    )
    assert (red["availability"], blue["availability"]) == ("in_stock", "out_of_stock")
    assert options(red) == {"Color": "Red", "Size": "S"}
    assert (blue["variant_group"], mug["variant_group"], options(mug)) == ("1", None, {})
    assert {"name": "variants sku", "value": "SKU-12"} in blue["attributes"]
    assert shops.found("sku-12") == [blue["id"]]


@pytest.mark.parametrize(
    ("path", "facts", "currency"),
    [
        ("/", {"shown": "GBP", "rate": "0.85"}, None),
        ("/", {"shown": "GBP", "rate": "0.85", "base": None}, None),
        ("/", {"shown": "GBP", "rate": "0.85", "cookie": "GBP"}, "GBP"),
        ("/", {"base": None}, "EUR"),
        ("/products.json", {"shown": None}, "EUR"),
        ("/en-gb/", {"shown": None}, None),
    ],
)
def test_a_currency_in_doubt_is_left_out(database, shopify, site_at, path, facts, currency):
    vars(shopify).update(facts)
    shopify.page_size = 250
    stored = site_at(path).collect().fetches[-1]
    assert read_storefront(load_document(database, stored, None)).currency == currency
    assert not shopify.server.asked("/cart.js")


def test_the_currency_outlasts_a_remap_and_an_outage_and_follows_the_shop(
    shops, shopify, gather_from, server
):
    gather_from()
    asked(server)
    shops.edit(brand="product_type")
    assert (shops.settle().tally.changed, currencies(shops), asked(server)) == (6, {"EUR"}, [])
    shopify.shown, shopify.fixed = None, {"/meta.json": answer(503)}
    assert (shops.gather().tally.changed, currencies(shops)) == (0, {"EUR"})
    shopify.cookie, shopify.fixed = "USD", {"page=2": answer(500)}
    assert (shops.gather().status, currencies(shops)) == (RunStatus.FAILED, {"EUR"})


def test_a_locale_and_a_collection_bound_the_list(shops, shopify, gather_from, server):
    gather_from("/en-gb/collections/aprons")
    links = {product["url"] for product in shops.products()}
    assert links == {server.url(f"/en-gb/products/linen-apron?variant={n}") for n in (11, 12)}


def test_no_crawl_holds_for_the_apis_own_address(shops, shopify, gather_from, server):
    shopify.cookie = "EUR"
    for _ in gather_from("/products.json", crawl=CrawlSettings(Mode.NEVER)), shops.gather():
        assert (len(shops.prices()), currencies(shops)) == (3, {"EUR"})
    assert asked(server) == ["/products.json"] * 2


def test_a_429_is_waited_out(shopify, site_at):
    second = shopify.get("/products.json?limit=250&page=2")
    shopify.fixed = {"page=2": in_turn(answer(429), second)}
    collected = site_at("/").collect()
    assert (len(collected.fetches), collected.gaps) == (4, [])


@pytest.mark.parametrize("status", [400, 404, 500])
def test_only_an_empty_page_ends_the_list(shopify, site_at, status):
    shopify.fixed = {"page=4": answer(status)}
    assert site_at("/").collect().gaps


def test_past_the_cap_the_run_is_incomplete(shops, shopify, gather_from, monkeypatch):
    gather_from()
    monkeypatch.setattr(shopify_module, "_MAX_PRODUCTS", 500)
    shopify.fixed = {"page=3": answer(400, b'{"errors":"Page * Limit exceeds the limit."}')}
    shopify.products.reverse()
    assert any("no more than 500 products" in text for text in shops.gather().report.incomplete)
    assert shops.prices() == PRICES


def test_an_address_that_takes_no_parameters_is_read_as_typed(shopify, site_at):
    shopify.fixed = {"?": answer(404)}
    site = site_at("/products.json")
    for _ in range(2):
        assert site.paths() == ["/products.json", "/products.json#storefront"]
        assert not site.collected.gaps
