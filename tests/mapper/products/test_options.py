"""Colour, size, material and pattern are options, whatever the source calls them."""

import json

import pytest

from mapper import read_products
from mapper.products.options import split_values, usual_name
from mapper.products.product import Product, from_json
from tests.mapper.feeds import offers, shop

LABELS = {
    "color": "COLOUR|Farbe|Couleur|색상|Цвет товара|attribute_pa_color|productColor|Color:|颜色",
    "size": "Größe|GROESSE|Taille|Size (EU)|Shoe size|사이즈|variants size|Rozmiar",
    "material": "Matière|Obermaterial|Материал|素材",
    "pattern": "Muster|Wzór|무늬",
    "sku": "SKU|variants sku|Артикул",
    None: "Screen size|size_type|Color temperature|color id|Цвет unit|images sizes|name|",
}


def test_labels_are_known_in_any_language():
    expected = {label: name for name, labels in LABELS.items() for label in labels.split("|")}
    assert {label: usual_name(label) for label in expected} == expected


@pytest.mark.parametrize(
    ("name", "text", "values"),
    [
        ("color", "Red/Green", ["Red", "Green"]),
        ("material", "80% wool, 17,5 % silk", ["wool", "silk"]),
        ("size", "32/34", ["32/34"]),
        ("size", "42,5, 43", ["42,5", "43"]),
        ("color", "N/A", []),
        ("finish", "matt, brushed", ["matt, brushed"]),
    ],
)
def test_a_list_is_several_values(name, text, values):
    assert split_values(name, text) == values


def test_attributes_add_only_what_the_options_lack_and_json_comes_back_the_same():
    attributes = ("Colours", "Red, Blue"), ("Stoff", "Wool"), ("Muster", "-"), ("Weight", "1 kg")
    scarf = Product(title="Scarf", options=(("Farbe", "Red"),), attributes=attributes)
    assert _options(scarf.as_json()) == [("Farbe", "Red"), ("material", "Wool")]
    assert len(scarf.as_json()["attributes"]) == 4
    assert from_json(scarf.as_json()) == scarf


GOOGLE = '<rss xmlns:g="http://base.google.com/ns/1.0"><channel>{}</channel></rss>'
DETAIL = (
    "<g:product_detail><g:section_name>General</g:section_name><g:attribute_name>{}"
    "</g:attribute_name><g:attribute_value>{}</g:attribute_value></g:product_detail>"
)
MARKUP = {
    "@type": "Product",
    "name": "Scarf",
    "sku": "S1",
    "offers": {"@type": "Offer", "price": "19.00", "priceCurrency": "EUR"},
}
PRICES = {"price": "1900", "currency_code": "EUR", "currency_minor_unit": 2}


def page(head="", body="", **markup):
    script = f'<script type="application/ld+json">{json.dumps(MARKUP | markup)}</script>'
    return (
        f"<html><head>{script}{head}</head><body><h1>Scarf</h1><p>19.00 €</p>{body}</body></html>"
    )


def woo(number, **more):
    return {"id": number, "name": "Scarf", "prices": PRICES, "is_in_stock": True, **more}


def terms(name, value, *, varies=False):
    return {"name": name, "has_variations": varies, "terms": [{"id": 1, "name": value}]}


@pytest.fixture
def products(tmp_path):
    def read(text):
        (tmp_path / "document").write_text(text, encoding="utf-8")
        return [product.as_json() for product in read_products(tmp_path / "document")]

    return read


def _options(product):
    return [(each["name"], each["value"]) for each in product["options"]]


SOURCES = {
    "google": shop(
        "<g:id>{n}</g:id><title>{title}</title><g:price>9.00 EUR</g:price><g:color>Blue</g:color>"
        "<g:size_type>regular</g:size_type>" + DETAIL.format("Material", "Wool"),
        "item",
        GOOGLE,
    ),
    "google details": shop(
        "<g:id>{n}</g:id><title>{title}</title><g:price>9.00 EUR</g:price>"
        + DETAIL.format("Colour", "Blue")
        + DETAIL.format("Material", "Wool"),
        "item",
        GOOGLE,
    ),
    "yml": shop(
        '<name>{title}</name><price>{n}90</price><param name="Цвет">Blue</param>'
        '<param name="Материал" unit="x">Wool</param>',
        'offer id="{n}"',
        "<yml_catalog><shop><offers>{}</offers></shop></yml_catalog>",
    ),
    "csv": "id;name;price;Couleur;Matière\n1;Lamp;9.00;Blue;Wool\n2;Scarf;8.00;Red;Silk\n",
    "magento": "sku,name,price,additional_attributes\n"
    '1,Lamp,9.00,"color=Blue,eco=1,material=Wool"\n2,Scarf,8.00,"color=Red,eco=0"\n',
    "woocommerce": json.dumps(
        [woo(1, type="simple", attributes=[terms("Colour", "Blue"), terms("Stoff", "Wool")])]
    ),
    "json-ld": page(color="Blue", material="Wool"),
    "opengraph": page('<meta property="product:color" content="Blue">', material="Wool"),
    "table": page(
        body="<table><tr><th>Farbe</th><td>Blue</td></tr><tr><th>Material</th><td>Wool</td></tr>"
        "</table><p>Size: <a href='/sizes'>Size chart</a></p>"
        "<p>Pattern: <select><option>Dots</option><option>Plain</option></select></p>"
    ),
}


@pytest.mark.parametrize("source", SOURCES)
def test_a_product_with_no_variants_has_options(products, source):
    found = _options(products(SOURCES[source])[0])
    assert sorted(found) == [("color", "Blue"), ("material", "Wool")]


def test_they_are_no_part_of_what_identifies_a_product():
    plain = "<title>{title}</title><price>1{n}.00 EUR</price><url>https://shop.example/{n}</url>"
    before, after = offers(shop(plain)), offers(shop(plain + "<colour>Blue</colour>"))
    assert [offer.identity for offer in after] == [offer.identity for offer in before]
    assert [offer.product.options for offer in after] == [()] * 3


def test_a_woocommerce_variation_has_what_its_product_states_for_all(products):
    stated = [terms("Size", "M", varies=True), terms("Material", "Wool")]
    parent = woo(1, type="variable", attributes=stated, variations=[{"id": 2}])
    [found] = products(
        json.dumps([parent, woo(2, type="variation", parent=1, variation="Size: M")])
    )
    assert _options(found) == [("Size", "M"), ("material", "Wool")]


def test_a_pages_variants_have_their_own_colour_and_their_products_material(products):
    sizes = [
        {"sku": sku, "display_price": price, "attributes": {"attribute_pa_farbe": colour}}
        for sku, price, colour in (("A1", 19, "blau"), ("B2", 21, "rot"))
    ]
    form = f"<form data-product_id='7' data-product_variations='{json.dumps(sizes)}'></form>"
    found = products(page(body=form, color="blau", material="Wolle"))
    assert list(map(_options, found)) == [
        [("variant", colour), ("color", colour), ("material", "Wolle")]
        for colour in ("blau", "rot")
    ]
