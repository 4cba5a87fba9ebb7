"""Products as XML, JSON Lines and CSV."""

import csv
import io
import json
import random
from datetime import UTC, datetime
from decimal import Decimal

import pytest
from lxml import etree

from mapper import Product
from mapper.products.export import as_csv, as_jsonl
from mapper.products.product import ShippingRate, amount_text
from mapper.products.product_xml import dtd_error, from_xml, product_error, product_xml


def random_product(chance):
    def text():
        return "x" + "".join(chance.choices("<>&\"' ;#]é가😀", k=chance.randint(0, 8))) + "y"

    def amount():
        return Decimal(chance.randrange(1, 10**9)).scaleb(-chance.randint(0, 6))

    def several(make):
        return tuple(make() for _ in range(chance.randint(0, 3)))

    texts = ("id", "url", "brand", "mpn", "variant_group", "seller", "tracking_url")
    optional = {name: text() for name in texts} | {
        "description": f"{text()}\n{text()}",
        "currency": "EUR",
        "gtin": "4006381333931",
        "availability": "preorder",
        "condition": "used",
        "stock": chance.randint(0, 2),
        "regular_price": amount(),
        "shipping_cost": chance.choice([Decimal(0), amount()]),
        "shipping": several(lambda: ShippingRate(text(), amount(), chance.choice([None, "CHF"]))),
        "images": several(text),
        "category_path": several(text),
        "options": several(lambda: (text(), text())),
        "attributes": several(lambda: (text(), text())),
    }
    fields = {name: value for name, value in optional.items() if chance.random() < 0.6}
    until = chance.choice([None, datetime(2030, 1, 2, 3, 4, tzinfo=UTC)])
    terms = {"price_until": until, "includes_tax": chance.choice([None, True, False])}
    priced = {"price": amount(), **terms} if chance.random() < 0.8 else {}
    return Product(title=text(), **fields, **priced)


def test_any_product_is_valid_xml_and_comes_back_the_same():
    chance = random.Random(4)
    products = [random_product(chance) for _ in range(1000)]
    written = [product_xml(product, site='a"b', group="7") for product in products]
    assert dtd_error("".join(written)) is None
    assert list(map(from_xml, written)) == products


def test_the_invalid_products_of_a_batch_are_named():
    batch = [Product(title="Lamp"), Product(id="2"), Product(title="Mug", availability="soon")]
    faults = [product_error(product, product_xml(product)) for product in batch]
    assert faults[:2] == [None, "it has no title"]
    assert faults[2].startswith("it is not valid against product.dtd")


def test_a_products_error_is_the_one_that_parsing_its_xml_gives():
    chance, errors = random.Random(5), set()
    odd = [
        None,
        "",
        "new",
        "in_stock",
        "U SD",
        "a<b",
        '"',
        "\0",
        "a\x1f",
        "\ud800",
        "é\uffff",
        "\t",
    ]
    texts = [name for name, kind in Product.__annotations__.items() if kind == str | None]
    for text in odd:
        changes = [{name: text} for name in texts]
        changes += [{"shipping": (ShippingRate("CH", Decimal(1), text),)}]
        changes += [{"attributes": ((text or "", "a"),)}, {"images": (text or "",)}]
        for change in changes:
            product = random_product(chance)._replace(**change)
            errors.add(error := dtd_error(product_xml(product)))
            assert product_error(product, product_xml(product)) == error
    assert {error and error[:9] for error in errors} == {
        None,
        "it has no",
        "it cannot",
        "it is not",
    }


@pytest.mark.parametrize("start", ["=", "+", "-", "@", "\t", "\r", "＝"])
def test_no_csv_cell_can_run_as_a_formula(start):
    text = "".join(as_csv([(Product(title=f"{start}SUM(A1)", price=Decimal("1.50")), {})]))
    (row,) = csv.DictReader(io.StringIO(text, newline=""))
    assert (row["title"], row["price"]) == (f"'{start}SUM(A1)", "1.50")


def test_a_json_line_is_one_line_for_every_reader():
    (line,) = "".join(as_jsonl([(Product(title="a\u2028b\x85c\nd"), {})])).splitlines()
    assert json.loads(line)["title"] == "a\u2028b\x85c\nd"


@pytest.mark.parametrize("amount", ["12.50", "0", "1E+3", "1E-7", "0E-8", "999999999999.000001"])
def test_an_amount_is_written_with_no_exponent(amount):
    assert amount_text(Decimal(amount)) == format(Decimal(amount), "f")


@pytest.mark.parametrize("text", ["a\r\nb\rc\nd\te", "&amp;quot; &quot; &#10; <b>", 'x" name="y'])
def test_stored_xml_is_read_as_a_parser_reads_it(text):
    xml = product_xml(Product(id=text, title=text, attributes=((text, text),)))
    read, parsed = from_xml(xml), etree.fromstring(xml)
    assert (read.id, read.title) == (parsed.get("id"), parsed.findtext("title"))
    assert read.attributes == ((parsed[1].get("name"), parsed[1].text),)
