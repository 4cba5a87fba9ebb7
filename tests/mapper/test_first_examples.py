from decimal import Decimal

import pytest

from mapper.extractors.learning.occurrences import ValueFinder
from mapper.first_examples import found_examples, other_prices
from mapper.html.text_tree import TextTree
from mapper.shops.page_products import page_products
from mapper.shops.product import PageProduct
from tests.mapper.extractors.teaching import found, page_of, taught

NAMES = ["Steel kettle", "Iron pan", "Enamel mug", "Oak board", "Bread knife", "Linen towel"]


def first_of(html):
    page = page_of(html)
    return found_examples(page, ValueFinder(TextTree(page)), page_products(page))


def test_list_gives_examples_until_every_price_is_right():
    prices = [f"<span class=price>{n + 1}4,90 €</span>" for n in range(6)]
    prices[4] = "<del class=price>99,00 €</del> <ins class=now>54,90 €</ins>"
    html = "<h1>Kitchen</h1><ul>" + "".join(
        f"<li class=tile><img src=/i/{n}.jpg><h3><a href=/p/{n}>{name}</a></h3><p>{price}</li>"
        for n, (name, price) in enumerate(zip(NAMES, prices, strict=True))
    )
    first = first_of(html)
    assert found(taught(html, first.examples, first.kind), html) == [
        {"title": name, "price": f"{n + 1}4,90 €", "url": f"/p/{n}", "image": f"/i/{n}.jpg"}
        for n, name in enumerate(NAMES)
    ]


def test_product_page_gives_one_example_as_the_page_writes_it():
    first = first_of(
        "<title>Steel kettle</title><h1>Steel kettle</h1><p class=price>$1,034.90</p>"
        "<button>Add to cart</button>"
    )
    [example] = first.examples
    assert (first.kind, example["title"], example["price"]) == ("page", "Steel kettle", "$1,034.90")


def test_page_with_neither_products_nor_a_table_gives_none():
    assert first_of("<h1>About us</h1><p>We make kettles.") is None


@pytest.mark.parametrize(
    ("text", "differs"),
    [("€1.299,00", False), ("1,299", False), ("1 299 kr", False), ("12.99", True), ("free", True)],
)
def test_price_is_compared_with_the_one_read_automatically(text, differs):
    products = [PageProduct("Kettle", price=Decimal(1299))]
    records = [{"title": "Mug", "price": text}, {"title": "kettle", "price": text}]
    assert other_prices(records, products) == ({1: 1299} if differs else {})


def test_heading_is_the_title_where_the_page_does_not_show_the_one_that_was_read():
    page = page_of("<h1><img src=logo.png></h1><h1>Steel kettle</h1><p class=price>$34.90</p>")
    product = PageProduct("Fjellby water boiler, 1.7 l", price=Decimal("34.90"), main=True)
    [example] = found_examples(page, ValueFinder(TextTree(page)), [product]).examples
    assert (example["title"], example["price"]) == ("Steel kettle", "$34.90")
