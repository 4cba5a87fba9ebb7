"""A made-up shop at /shop with categories, of which the second has three pages."""

import json

from tests.gatherer.sources.agents.helpers import page

CATEGORIES = {"do": "links", "select": "nav a", "href": "/c/*"}
NEXT = {"do": "next", "text": "Next", "limit": 100}
PRODUCTS = {"do": "links", "select": "ul.goods a", "href": "/p/*"}
LISTS = {
    "/c/cups": ["Enamel mug", "Tea glass"],
    "/c/pans": ["Iron pan", "Copper pan"],
    "/c/pans?page=2": ["Steel wok", "Grill pan"],
    "/c/pans?page=3": ["Milk pan"],
}
_NEXT_PAGES = {"/c/pans": "/c/pans?page=2", "/c/pans?page=2": "/c/pans?page=3"}


def stock(server):
    menu = '<nav><a href="/c/cups">Cups</a> <a href="/c/pans">Pans</a></nav>'
    server.pages["/shop"] = page("Hearth and Home", menu)
    for path, titles in LISTS.items():
        links = {f"/p/{title.replace(' ', '-')}": title for title in titles}
        items = "".join(f'<li><a href="{link}">{title}</a>' for link, title in links.items())
        pager = f'<p><a href="{_NEXT_PAGES[path]}">Next</a>' if path in _NEXT_PAGES else ""
        server.pages[path] = page(path[3:7].title(), f'<ul class="goods">{items}</ul>{pager}')
        server.pages |= {link: _product_page(title) for link, title in links.items()}


def _product_page(title):
    offer = {"@type": "Offer", "price": f"{len(title)}.50", "priceCurrency": "EUR"}
    data = {"@context": "https://schema.org", "@type": "Product", "name": title, "offers": offer}
    script = f'<script type="application/ld+json">{json.dumps(data)}</script>'
    return page(title, f"<p>€{offer['price']}</p>{script}")
