"""What only the whole shop shows: tiles that are categories, and whole numbers that are cents."""

import json

import pytest

from tests.mapper.shops.shop import mapped, records_of_site

ROOMS = ("Living", "Cooking", "Garden", "Bath")
LINKS = '<ul><li><a href="/lamps">Lamps</a><li><a href="/rugs">Rugs</a></ul>'


def grid(heading, names, price):
    tiles = "".join(
        f'<div class="card"><a href="/{name}"><img src="/{name}.jpg"><h3>{name} range</h3></a>'
        f'<span class="price">{price}{7 + n}.00</span></div>'
        for n, name in enumerate(names)
    )
    return f"<main><h1>{heading}</h1><div>{tiles}</div></main>"


@pytest.mark.parametrize(("button", "count"), [("", 6), ("<button>Add to cart</button>", 10)])
def test_tile_that_leads_only_to_further_categories_is_no_product(button, count):
    pages = [
        ("/", grid("Shop", ROOMS, "from £")),
        *((f"/{room}", f"<main><h1>{room} range</h1>{button}{LINKS}</main>") for room in ROOMS),
        ("/lamps", grid("Lamps", ("Arc", "Desk", "Wall"), "£")),
        ("/rugs", grid("Rugs", ("Wool", "Jute", "Silk"), "£")),
    ]
    assert len(mapped(records_of_site(pages))) == count


def shell(props):
    data = json.dumps({"props": {"pageProps": props}})
    return (
        f'<div id="__next"></div><script id="__NEXT_DATA__" type="application/json">{data}</script>'
    )


@pytest.mark.parametrize(
    ("amounts", "expected"), [([75, 1999, 2450], []), ([75, 40, 60], ["40", "60", "75"])]
)
def test_low_whole_number_is_no_price_in_a_shop_that_counts_cents(amounts, expected):
    items = [{"name": f"Lamp {n}", "url": f"/p/{n}", "price": n} for n in amounts]
    pages = [(item["url"], shell({"product": item})) for item in items]
    xml = b"".join(each.head(9999) for each in records_of_site(pages)).decode()
    assert sorted(part.partition("<")[0] for part in xml.split("<price>")[1:]) == expected
