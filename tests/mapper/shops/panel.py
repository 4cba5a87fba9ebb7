"""A product's panel among a shop's usual clutter, and the product that is read from it."""

from mapper.shops.page_products import page_products
from tests.mapper.shops.shop import page, product, script

BUY = '<button class="add-to-cart">Add to cart</button>'
_RELATED = "".join(
    f'<li><a href="/p/{n}"><img src="/{n}.jpg"><h3>Other {n}</h3></a><p>Item no. 77{n}01</p>'
    f"<p>€{n}.00</p><p>Sold out</p></li>"
    for n in (11, 12)
)


def panel_product(html, **details):
    return panel_products(html, **details)[0]


def panel_products(html, *, path="/shop/lamp", name="Harbour Lamp", button=BUY, **markup):
    """The products of a page with `html` under its price. `markup` goes into its JSON-LD."""
    heading = "" if "<h1" in html else f'<h1>{name}</h1><p class="price">€49.50</p>'
    return page_products(
        page(
            f"<title>{name} | Shop</title>{script(product(name, '49.50', **markup))}"
            '<header><a href="/">Shop</a> Tel: 020 7946 0018 <a href="/cart">Cart</a></header>'
            f"<main><div>{heading}{html}{button}</div>"
            f"<section><h2>Related products</h2><ul>{_RELATED}</ul></section></main>"
            "<footer><p>Quay 4, 20457 Hamburg</p><p>Company no. 08812345</p></footer>",
            path,
        )
    )


def offer(availability=None, **more):
    return {"price": "49.50", "priceCurrency": "EUR", "availability": availability, **more}
