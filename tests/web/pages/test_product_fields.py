"""Correcting a mapping by choosing sources from their menus."""

from selectolax.lexbor import LexborHTMLParser

from gatherer.store.mappings import mapping_versions
from tests.web.pages.test_pages import form_of

EDITOR = "/sites/shop/mapping"


def choose(admin, **labels):
    """The form, with the option chosen in each field's menu that starts with a label."""
    page = admin.get(EDITOR)
    form, tree = form_of(page, ".editor"), LexborHTMLParser(page.text)
    for field, label in labels.items():
        options = tree.css(f'select[name="{field}.0.path"] option')
        (chosen,) = (each for each in options if each.text().startswith(label))
        form[f"{field}.0.path"] = chosen.attributes["value"]
    return form


def test_new_price_has_neither_the_cents_nor_the_currency_of_the_old(admin, shops):
    shops.gather(b"sku,title,price_cents_eur,Shelf (CHF)\nK1,Kettle,3490,39\nK2,Pan,5400,59\n")
    assert shops.prices()["K1"] == "34.90"
    form = choose(admin, price="Shelf (CHF): 39")
    update = admin.post(f"{EDITOR}/preview", **form)
    assert "39\u00a0CHF" in update.text
    assert "price.0.minor_units" not in form_of(update, "#options-price-0")
    for _ in range(2):
        assert admin.post(EDITOR, **form).status_code == 302
    shops.settle()
    assert (shops.prices()["K1"], shops.products()[0]["currency"]) == ("39", "CHF")
    admin.post(EDITOR, **choose(admin))
    assert len(mapping_versions(shops.database, shops.site().id)) == 2


def test_products_are_made_of_records_that_looked_like_none(admin, shops):
    shops.gather(b"<r><h><n>2</n></h><l><x><a>q</a><b>7</b></x><x><a>w</a><b>9</b></x></l></r>")
    assert "Choose the product fields" in admin.get("/sites/shop").text
    admin.post(EDITOR, **choose(admin))
    assert len(mapping_versions(shops.database, shops.site().id)) == 1
    admin.post(EDITOR, **choose(admin, title="a: q", price="b: 7"))
    shops.settle()
    assert [(row["title"], row["price"]) for row in shops.products()] == [("q", "7"), ("w", "9")]
