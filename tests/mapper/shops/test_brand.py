"""A product's brand and GTIN, where the markup has none."""

import pytest

from tests.mapper.shops.panel import panel_product

BRANDS = [
    ("<p>Marke: Lumo</p>", "Harbour Lamp", "Lumo"),
    ("<dl><dt>Производитель</dt><dd>Lumo</dd></dl>", "Harbour Lamp", "Lumo"),
    ("<p>Manufacturer: Acme Works</p><p>Brand: Lumo</p>", "Harbour Lamp", "Lumo"),
    ("<p>Marca: Lumo Ref: 5521</p>", "Harbour Lamp", "Lumo"),
    ("<p>Производитель: Lumo (Италия)</p>", "Harbour Lamp", "Lumo"),
    ('<a href="/brands/lumo"><img src="/l.png" alt="Lumo logo"></a>', "Harbour Lamp", "Lumo"),
    ("<p>by Lumo</p>", "Harbour Lamp", "Lumo"),
    ("", "Philips Harbour Lamp", "Philips"),
    ("", "Shade for Philips lamps", None),
    ("<p>Производитель: Китай</p>", "Harbour Lamp", None),
    ("<p>Brand: Unbranded</p>", "Harbour Lamp", None),
    ('<a href="/brands">All brands</a>', "Harbour Lamp", None),
    ("", "Harbour Lamp", None),
]


@pytest.mark.parametrize(("html", "name", "brand"), BRANDS)
def test_the_brand_is_read_from_the_page(html, name, brand):
    assert panel_product(html, name=name).brand == brand


GTINS = [
    ("<p>EAN: 4006381333931</p>", "4006381333931"),
    ("<table><tr><td>Kod kreskowy<td>4006381333931</table>", "4006381333931"),
    ("<p>Brass. ISBN 978-0-306-40615-7, boxed.</p>", "9780306406157"),
    ('<div data-ean="4006381333931"></div>', "4006381333931"),
    ("<p>EAN: 4006381333932</p>", None),
    ("<p>EAN: 4006381333931</p><p>EAN: 9780306406157</p>", None),
]


@pytest.mark.parametrize(("html", "gtin"), GTINS)
def test_a_gtin_counts_if_it_is_valid_and_the_only_one(html, gtin):
    assert panel_product(html).gtin == gtin
