"""Products in the state that a page embeds for its scripts."""

import html
import json

import pytest

from mapper.shops.page_products import page_products
from mapper.shops.state.links import state_links
from mapper.shops.state.shells import needs_rendering
from tests.mapper.shops.shop import SITE, page

APP = '<div id="app"></div><script src="/app.js"></script>'
FRAME = (
    "<header><p>Free shipping over $50</p><nav>{links}</nav></header>{{}}<footer>{words}</footer>"
    '<script src="/app.js"></script>'
).format(links='<a href="/about">About us</a>' * 9, words="All rights reserved. " * 30)
LAMP = {"name": "Desk lamp", "sku": "L1", "price": 19.99, "url": "/p/lamp"}
RUG = {"name": "Wool rug", "sku": "R1", "price": 25, "url": "/p/rug"}
BOTH = {"products": [LAMP, RUG]}
BUY = "<button>Add to cart</button>"


def state(data):
    return f'<script type="application/json">{json.dumps(data)}</script>'


def flight(*chunks):
    return "".join(f"<script>self.__next_f.push([1,{json.dumps(c)}])</script>" for c in chunks)


def read(text, path="/c/home"):
    return page_products(page(text, path))


def prices(text, path="/c/home"):
    return [(each.title, each.price and float(each.price)) for each in read(text, path)]


def lamp(path="/p/lamp", **fields):
    data = {"product": {"name": "Desk lamp", "slug": "lamp", **fields}}
    return read(APP + state(data), path)


FLIGHT = (
    f'1:I["app.js"]\n2:T9,Läden\nxy3:{json.dumps(LAMP)}\n'
    f'4:["$","$L1",null,{{"products":["$3",{json.dumps(RUG)}]}}]\n'
)
FORMATS = {
    "next": state({"props": {"pageProps": BOTH}}),
    "flight": flight(FLIGHT[:70], FLIGHT[70:]),
    "variable": "<script>var a = 1 / 2; S = {at: new Date(5), go() { x({}) }, products: ["
    "{name: 'Desk lamp', price: 19.99, on: !0}, /**/ {name: `Wool rug`, price: 25,},]}</script>",
    "parsed": f"<script>window.S = JSON.parse({json.dumps(json.dumps(BOTH))})</script>",
    "nuxt 2": "<script>window.__NUXT__=(function(a,b,c){c.name='Wool rug';c.price=b;return "
    '{data:[{products:[{name:"Desk\\u0020lamp",price:a,old:void 0},c]}]}}(19.99,25,{}));</script>',
    "nuxt 3": '<script type="application/json" id="__NUXT_DATA__">[["Reactive",1],{"products":2},'
    '[3,6],{"name":4,"price":5},"Desk lamp",19.99,{"name":7,"price":8},"Wool rug",25]</script>',
    "turbo": "<script>c.streamController.enqueue("
    + json.dumps(
        '[{"_1":2},"products",[3,8],{"_4":5,"_6":7},"name","Desk lamp","price",19.99,'
        '{"_4":9,"_6":10},"Wool rug",25]\n'
    )
    + ")</script>",
    "apollo": state(
        {
            "Product:1": {"name": "Desk lamp", "price": {"__ref": "Money:1"}},
            "Product:2": RUG,
            "Product:3": {**RUG, "name": "Mat"},
            "Money:1": {"amount": 19.99},
            "ROOT_QUERY": {
                'products({"filter":1})': [{"__ref": "Product:1"}, {"__ref": "Product:2"}],
                "recommendations": [{"__ref": f"Product:{n}"} for n in (3, 2, 1)],
            },
        }
    ),
    "vtex": f'<template data-varname="__STATE__"><script>{json.dumps(BOTH)}</script></template>',
    "by id": state({"products": {"byId": {"17": LAMP, "18": RUG}}}),
    "edges": state({"products": {"edges": [{"node": LAMP}, {"node": RUG}]}}),
    "inertia": f'<div data-page="{html.escape(json.dumps({"props": BOTH}))}"></div>',
    "sveltekit": state({"status": 200, "body": json.dumps(BOTH)}),
    "german": state(
        {
            "produkte": [
                {"titel": "Desk lamp", "preis": "19,99 €"},
                {"titel": "Wool rug", "preis": 25},
            ]
        }
    ),
}


@pytest.mark.parametrize("name", FORMATS)
def test_each_format_gives_the_list(name):
    assert prices(APP + FORMATS[name]) == [("Desk lamp", 19.99), ("Wool rug", 25)]


@pytest.mark.parametrize("name", FORMATS)
def test_cut_off_state_gives_no_part_of_a_price(name):
    text = FORMATS[name]
    for end in range(30, len(text), 29):
        assert set(prices(APP + text[:end])) <= {("Desk lamp", 19.99), ("Wool rug", 25)}


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"price": 25}, 25),
        ({"price": 249}, None),
        ({"price": 249, "currency": "SEK"}, 249),
        ({"priceCents": 1999.0}, 19.99),
        ({"price": {"amount": 1999, "currency": "EUR", "precision": 2}}, 19.99),
        ({"price_range": {"minimum_price": {"final_price": {"value": 1499}}}}, 1499),
        ({"price": {"units": 19, "nanos": 990000000}}, None),
        ({"price": 30.5, "discountPercentage": 12.5}, None),
        ({"price": 30.5, "discount": {"type": "percent", "value": 10}}, None),
        ({"price": 30.5, "discount": 0}, 30.5),
        ({"price": 19.99, "oldPrice": 30.5, "discount": 34}, 19.99),
        ({"listPrice": 30.5, "zingPrice": 19.99}, None),
        ({"price": 16.8, "priceInclVat": 19.99}, 19.99),
        ({"price": 19.99, "cost": 4.5, "amount": 3}, 19.99),
        ({"price": {"amount": 3.5, "unit": "kg"}}, None),
        ({"prices": {"de": 19.99, "at": 20.99}}, None),
        ({"calculatedPrice": {"unitPrice": 19.99, "listPrice": {"price": 30.5}}}, 19.99),
        ({"price": 1999}, None),
        ({"price": 1999, "currency": "JPY"}, 1999),
        ({"price": 1999, "formattedPrice": "$19.99"}, 19.99),
        ({"price": 1999, "formattedPrice": "$1,999.00"}, 1999),
        ({"priceCents": 1999}, 19.99),
        ({"price_in_cents": 1999, "compare_at_price": 2999}, 19.99),
        ({"price": 1999, "price_varies": False}, 19.99),
        ({"price": {"value": {"centAmount": 1999, "fractionDigits": 2}}}, 19.99),
        ({"prices": {"price": "1999", "currency_minor_unit": 2}}, 19.99),
        ({"price": 30.5, "salePrice": 19.99}, 19.99),
        ({"price": 30.5, "salePrice": 0}, 30.5),
        ({"price": 30.5, "salePrice": 19.99, "onSale": False}, 30.5),
        ({"price": 30.5, "special_price": 19.99, "special_to_date": "2020-01-01"}, None),
        ({"listPrice": 30.5, "price": 19.99, "memberPrice": 15.5, "costPrice": 9.5}, 19.99),
        ({"price": {"net": 16.8, "gross": 19.99, "tax": 3.19}}, 19.99),
        ({"price": {"current": 19.99, "was": 30.5, "perMonth": 2.5}}, 19.99),
        ({"compareAtPrice": 30.5}, None),
        ({"prices": [{"type": "list", "value": 30.5}, {"type": "sale", "value": 19.99}]}, 19.99),
        ({"prices": [{"qty": 1, "price": 19.99}, {"qty": 10, "price": 15.5}]}, 19.99),
        ({"prices": {"EUR": 18.5, "USD": 19.99}}, None),
        ({"prices": {"EUR": 18.5, "USD": 19.99}, "currency": "USD"}, 19.99),
        ({"priceRange": {"minVariantPrice": {"amount": "19.99"}, "maxVariantPrice": 30.5}}, 19.99),
        ({"sellers": [{"commertialOffer": {"Price": 19.99, "ListPrice": 30.5}}]}, 19.99),
    ],
)
def test_the_price_is_what_a_buyer_pays_or_none(fields, expected):
    found = [float(each.price) for each in lamp(**fields) if each.price]
    assert found == ([expected] if expected else [])


@pytest.mark.parametrize(
    ("amounts", "are_units"),
    [([25, 249, 1499, 80], True), ([120, 249, 380], True), ([99, 1999, 2450], False)],
)
def test_whole_numbers_are_units_only_if_they_are_unlikely_cents(amounts, are_units):
    listed = [{"name": f"Lamp {n}", "price": n} for n in amounts]
    found = [price for _, price in prices(APP + state({"products": listed}))]
    assert found == (amounts if are_units else [])


def test_the_selected_variant_is_not_the_product():
    variant = {"title": "Default Title", "sku": "L1", "price": {"amount": "19.99"}, "image": "/a"}
    (row,) = lamp(selectedOrFirstAvailableVariant=variant)
    assert (row.title, row.sku, str(row.price)) == ("Desk lamp", "L1", "19.99")


@pytest.mark.parametrize(
    "text",
    [
        '<script>x = {"price": ' + "[" * 5000 + "]" * 5000 + "}</script>",
        state([{"products": 1}, [2, 0, 1], {"name": 3, "price": 2, "categories": 1}, "Lamp"]),
        flight('1:{"price":1,"a":"$1' + ":a" * 19 + '"}\n'),
    ],
    ids=["deep", "cyclic", "refers to itself"],
)
def test_deep_or_cyclic_state_gives_nothing(text):
    assert read(APP + text) == []
    assert not state_links(page(APP + text)).products


def test_only_the_main_list_counts():
    other = [{**LAMP, "name": f"Other {n}", "url": f"/p/{n}"} for n in range(3)]
    data = {
        "cart": {"items": other},
        "menu": {"products": other},
        "shippingOptions": other,
        "plans": other,
        "sections": [{"title": "You may also like", "products": other}],
        "category": {"name": "Home", **BOTH},
    }
    rows = read(APP + state(data))
    assert [(r.sku, r.url, r.listed) for r in rows] == [
        ("L1", f"{SITE}/p/lamp", True),
        ("R1", f"{SITE}/p/rug", True),
    ]


def test_the_address_picks_the_pages_product_and_stale_state_gives_none():
    (rug,) = read(APP + state(BOTH), "/p/rug")
    assert (rug.title, rug.main) == ("Wool rug", True)
    assert lamp("/p/rug", price=19.99) == []
    assert not any(row.main for row in read(APP + state({"featured": BOTH}), "/p/rug"))
    shown = f"<h1>Wool rug</h1><p class=price>$25.00</p>{BUY}"
    assert prices(shown + state({"product": LAMP}), "/p/rug") == [("Wool rug", 25)]


def test_the_shown_price_wins():
    shown = f"<h1>Desk lamp</h1><p class=price>$17.00</p>{BUY}"
    assert prices(shown + state({"product": LAMP}), "/p/lamp") == [("Desk lamp", 17)]


def test_an_article_and_a_data_layer_give_no_product():
    article = "<h1>How we began</h1>" + "<p>It was a long time ago, in a small shed.</p>" * 60
    assert read(article + state(BOTH), "/story") == []
    assert read(f"{APP}<script>dataLayer.push({json.dumps({'ecommerce': BOTH})})</script>") == []


def variants(text):
    rows = read(text, "/p/lamp")
    return sorted(
        (r.variant, r.sku, float(r.price), r.availability == "out_of_stock") for r in rows
    )


def shown_lamp(more):
    return f"<main><h1>Desk lamp</h1><p class=price>$20.00</p><form>{more}{BUY}</form></main>"


def test_variants_in_state():
    sizes = [
        {"sku": "S1", "options": ["S"], "price": 2000, "available": True},
        {"sku": "L1", "options": ["L"], "price": 2500, "available": False},
    ]
    data = {"title": "Desk lamp", "handle": "lamp", "options": ["Size"], "variants": sizes}
    text = shown_lamp("") + state(data)
    assert variants(text) == [("L", "L1", 25, True), ("S", "S1", 20, False)]
    assert read(text, "/p/lamp")[0].options == (("size", "S"),)


def test_a_variant_comes_once_and_a_surcharge_is_not_ignored():
    sizes = [{"id": 1, "sku": "S1", "size": "S"}, {"id": 2, "sku": "L1", "size": "L", "extra": 5}]
    rows = lamp(price=19.5, variants=sizes, selectedVariant={"id": 1, "sku": "S1"})
    assert [(row.sku, row.price) for row in rows] == [("S1", 19.5), ("L1", None)]


def test_magentos_variants():
    options = [{"label": "S", "products": ["7"]}, {"label": "L", "products": ["8"]}]
    config = {
        "attributes": {"93": {"code": "size", "options": options}},
        "optionPrices": {k: {"finalPrice": {"amount": v}} for k, v in (("7", 20), ("8", 25))},
    }
    text = shown_lamp("") + state({"#form": {"configurable": {"spConfig": config}}})
    assert variants(text) == [("L", None, 25, False), ("S", None, 20, False)]


@pytest.mark.parametrize(
    "choices",
    [
        '<select name=size><option value="">Choose<option>S - $20.00<option>L - $25.00 - Sold out',
        "<select><option>S<option>L (+$5.00) (sold out)</select><select name=qty><option>1",
        "<select><option data-price=2000>S<option data-price=2500>L - out of stock",
        "<label><input type=radio name=a>S</label>"
        "<label><input type=radio name=a>L +5,00 $ (sold out)",
    ],
)
def test_a_forms_choices(choices):
    text = shown_lamp(f"{choices}</select></label>")
    assert variants(text) == [("L", None, 25, True), ("S", None, 20, False)]


@pytest.mark.parametrize(
    "choices",
    [
        "<select><option>S<option>L",
        "<select><option>None<option>Gift wrap (+$5.00)",
        "<select><option>A<option>B (+$5.00)</select><select name=b><option>C<option>D (+$1.00)",
    ],
)
def test_choices_that_are_no_variants(choices):
    assert variants(shown_lamp(f"{choices}</select>")) == [("", None, 20, False)]


def test_links_are_built_from_slugs_by_the_pages_pattern():
    data = {
        "products": [{"name": "Rug", "price": 25, "slug": "rug"}],
        "pagination": {"page": 2, "totalPages": 3},
        "menu": [{"label": "Sale", "href": "/sale", "icon": {"url": "/sale.png"}}],
    }
    found = state_links(page(APP + '<a href="/item/mat.html"></a>' + state(data), "/c?page=2"))
    assert set(found.products) == {f"{SITE}/item/rug.html"}
    assert (found.written, found.next_page) == ([f"{SITE}/sale"], f"{SITE}/c?page=3")


@pytest.mark.parametrize(
    ("path", "facts", "expected"),
    [
        ("/c", {"links": {"next": "/c?s=2"}}, "/c?s=2"),
        ("/c", {"total": 5}, "/c?page=2"),
        ("/c", {"pagination": {"currentPage": 0, "totalPages": 2}}, "/c?currentPage=1"),
        ("/c", {"offset": 0, "limit": 2, "count": 5}, "/c?offset=2"),
        ("/c", {"pageInfo": {"hasNextPage": True, "endCursor": "x"}}, "/c?after=x"),
        ("/c?offset=2", {"offset": 2, "total": 5}, "/c?offset=4"),
        ("/c/page/2", {"page": 2, "pages": 3}, "/c/page/3"),
        ("/c?offset=2", {"offset": 2, "total": 4}, None),
        ("/c?page=3", {"page": 1, "pages": 9}, None),
        ("/c", {"cart": {"total": 120}, "7": {"url": "/p/7"}}, None),
    ],
)
def test_the_next_page(path, facts, expected):
    links = state_links(page(APP + state(BOTH | facts), path))
    found = {links.next_page, *(guess.url for guess in links.guesses)} - {None}
    assert SITE + expected in found if expected else not found


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ('<main><h1>Lamps</h1><div id="product-grid"></div></main>', True),
        ('<h1>Lamps</h1><div class="skeleton"></div>', True),
        ("<main><p>Loading…</p></main>", True),
        ('<h1>Lamp</h1><p>A good lamp.</p><span class="price">{{ price }}</span>', True),
        ('<h1>Lamps</h1><div id="product-grid"></div>' + state(BOTH), False),
        ('<h1>Lamp</h1><p>$20.00</p><div class="product-reviews"></div>', False),
        ("<main><h1>Contact</h1><p>Write to us.</p></main>", False),
    ],
)
def test_needs_rendering(content, expected):
    assert needs_rendering(page(FRAME.format(content))) is expected
