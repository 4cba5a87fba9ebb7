"""Small shop pages, and the products that the whole flow makes of them."""

import json
from datetime import UTC, datetime

from dtd.reading.documents import Document
from mapper.convert.products import current_products, learn_feed
from mapper.html.page import read_page
from mapper.matching.matcher import suggest_mapping
from mapper.products.feed import Feed
from mapper.shops.records import records_document, site_records

SITE = "https://shop.example"


def page(html, path="/p"):
    return read_page(Document.from_bytes(SITE + path, html.encode()))


def records_of_site(pages, reopened=None):
    """The records of some paths with their HTML. `reopened` gets the paths that are read twice."""

    def reopen(wanted):
        again = [(path, html) for path, html in pages if SITE + path in wanted]
        if reopened is not None:
            reopened.extend(path for path, _ in again)
        return (page(html, path) for path, html in again)

    return list(site_records((page(html, path) for path, html in pages), reopen))


def script(data):
    return f'<script type="application/ld+json">{json.dumps(data)}</script>'


def product(name, price="9.50", **more):
    offer = {"@type": "Offer", "price": price, "priceCurrency": "EUR"}
    return {"@type": "Product", "name": name, "offers": offer, **more}


def detail(name, price="9.50", **more):
    return f"<title>{name}</title>{script(product(name, price, **more))}<h1>{name}</h1>"


def listing(*products):
    entries = [{"@type": "ListItem", "item": each} for each in products]
    return script({"@type": "ItemList", "itemListElement": entries})


def feed_of(documents):
    documents = list(documents)
    return Feed(lambda: documents, suggest_mapping(learn_feed(documents)[0], documents))


def mapped(documents):
    return [each.as_json() for each in current_products(feed_of(documents), datetime.now(UTC))]


def identities(documents):
    feed = feed_of(documents)
    return [offer.identity for item in feed.records() for offer in feed.offers(item)]


def products_in(html):
    document = records_document(page(html), "page")
    return mapped([document]) if document else []
