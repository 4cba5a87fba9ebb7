"""When a shop is read from its platform's API, and when it is crawled."""

from dataclasses import replace

import pytest

from gatherer.admin.previews import describe_outcome, preview_source
from gatherer.config.site_settings import CrawlSettings, Mode, SiteSettings
from gatherer.store import sites
from gatherer.store.documents.fetches import DocumentRole
from tests.gatherer.servers import answer, asked, html, redirect
from tests.gatherer.sources.platforms.mock_shops import ShopifyShop, WooShop

CRAWLED = {"crawled": "7.00"}
CLOSED = {
    "401": {".json": answer(401)},
    "404": {".json": answer(404)},
    "html": {".json": answer(200, html("/products/mug"))},
    "password": {".json": redirect("/password"), "/password": answer(200, html(title="Soon"))},
    "robots": {"/robots.txt": answer(200, b"User-agent: *\nDisallow: /products.json")},
    "empty": {".json": answer(200, b'{"products":[]}')},
}


@pytest.mark.parametrize("how", CLOSED)
def test_a_shop_with_a_closed_api_is_crawled(shopify, site_at, how):
    shopify.fixed = CLOSED[how]
    site = site_at("/")
    assert site.paths(DocumentRole.PAGE) == ["/", "/products/mug"]
    assert "Shopify's API is closed" in site.collected.notes[0]


def test_a_crawled_shop_stays_on_its_crawl(shops, shopify, gather_from):
    shopify.fixed = CLOSED["404"]
    gather_from()
    shopify.fixed = {}
    shops.gather()
    assert shops.prices() == CRAWLED


def test_an_api_that_worked_is_not_given_up(shopify, site_at, clock):
    site = site_at("/")
    site.collect()
    for fixed in CLOSED.values():
        shopify.fixed = fixed
        clock.advance(days=2)  # Past the time for which robots.txt is kept.
        assert "closed Shopify's API for good" in site.failure()
    assert not shopify.server.asked("/products/mug")


def test_an_admin_can_turn_to_the_crawl(shops, shopify, gather_from):
    gather_from()
    site = shops.site()
    settings = replace(site.settings, crawl=CrawlSettings(Mode.ALWAYS))
    sites.change_site(shops.database, site, site.source, settings)
    shops.gather()
    assert shops.prices() == CRAWLED


@pytest.mark.parametrize(
    ("kind", "path", "crawl"),
    [
        (ShopifyShop, "/products/mug", {}),
        (ShopifyShop, "/pages/about", {}),
        (ShopifyShop, "/collections/aprons?filter.v.option.color=Red", {}),
        (ShopifyShop, "/", {"mode": Mode.NEVER}),
        (ShopifyShop, "/", {"include": ("/products/",)}),
        (WooShop, "/?product=mug", {}),
        (WooShop, "/about/", {}),
    ],
)
def test_the_address_and_settings_bound_the_job(server, site_at, kind, path, crawl):
    kind(server)
    site_at(path, crawl=crawl).collect()
    assert not [path for path in asked(server) if "json" in path]


@pytest.mark.parametrize(("kind", "name"), [(ShopifyShop, "Shopify"), (WooShop, "WooCommerce")])
def test_preview_tells_what_was_recognised(database, server, kind, name):
    kind(server)
    found = preview_source(database, server.url("/"), SiteSettings())
    assert (found.platform, found.fault, found.products) == (name, None, 3)
    assert {product.currency for product in found.samples} == {"EUR"}
    assert describe_outcome(found.pages[0]) == "JSON with at least 3 products"
