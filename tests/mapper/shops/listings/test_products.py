"""What a listed product takes from its tile, and from the page's markup."""

from decimal import Decimal

import pytest

from mapper.shops.page_products import page_products
from tests.mapper.shops.shop import SITE, listing, mapped, page, product, records_of_site

GOODS = [("Oak Table", 120), ("Brass Lamp", 80), ("Wool Throw", 50)]


def category(*extras, goods=GOODS):
    tiles = (
        f'<li class="product"><a href="/p/{price}"><img src="/i/{price}.jpg"><h3>{name}</h3></a>'
        f'<span class="price">€{price}.00</span>{extra}</li>'
        for (name, price), extra in zip(goods, extras or [""] * len(goods), strict=True)
    )
    return f"<title>Living</title><h1>Living</h1><ul>{''.join(tiles)}</ul>"


BUY, BADGE = "<button>Add to cart</button>", "<div>Sold out</div>"


@pytest.mark.parametrize(
    ("extras", "states"),
    [
        ([BUY, BADGE, "<p>Pre-order</p>"], ["in_stock", "out_of_stock", "preorder"]),
        ([BUY, "<button disabled>Add to cart</button>", ""], ["in_stock", None, None]),
        ([BADGE] * 3, [None] * 3),
        ([BADGE + BUY] * 3, ["in_stock"] * 3),
        (["<p>Out of stock in store</p>", "<p>3 colors available</p>", ""], [None] * 3),
    ],
)
def test_stock(extras, states):
    assert [each.availability for each in page_products(page(category(*extras)))] == states


def test_a_brand_is_read_without_its_label():
    html = category('<p class="brand">Vendor: Fernhill</p>', '<p class="brand">Alder</p>', "")
    assert [each.brand for each in page_products(page(html))] == ["Fernhill", "Alder", None]


def test_the_price_of_one_piece_is_not_the_price_of_the_set():
    html = category(' <span class="price">€60.00</span> per item', "", "")
    assert page_products(page(html))[0].price == 120


def test_markup_adds_its_code_but_not_a_price_that_the_tile_contradicts():
    html = listing(product("Oak Table", "150.00", sku="T-1", url=f"{SITE}/p/120")) + category()
    first = page_products(page(html, "/living"))[0]
    assert (first.sku, first.price, first.currency) == ("T-1", 120, "EUR")


def test_colours_that_share_a_style_code_keep_their_own_prices():
    goods = [("Oak Table", 120), ("Oak Table", 80), ("Wool Throw", 50)]
    marked = [product(n, str(p), sku=n[:3].upper(), url=f"{SITE}/p/{p}") for n, p in goods]
    found = mapped(records_of_site([("/living", listing(*marked) + category(goods=goods))]))
    groups = sorted((Decimal(each["price"]), each["variant_group"]) for each in found)
    assert groups == [(50, None), (80, "OAK"), (120, "OAK")]


def test_a_price_list_under_many_headings_is_whole():
    sections = (
        category(goods=[(f"Mat {i}", 2 * i + 1), (f"Rug {i}", 2 * i + 2)]).partition("</h1>")[2]
        for i in range(70)
    )
    html = "<h1>Living</h1>" + "".join(f"<h2>Range</h2>{each}" for each in sections)
    assert [each.price for each in page_products(page(html))] == list(range(1, 141))
