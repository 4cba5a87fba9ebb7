"""A product that a shop offers in several languages or currencies comes once."""

import pytest

from tests.mapper.shops.shop import SITE, detail, mapped, records_of_site

HREFLANG = (
    '<link rel=alternate hreflang=de href="/kanne"><link rel=alternate hreflang=en href="/jug">'
)
TO_HOME = '<link rel=alternate hreflang=de href="/"><link rel=alternate hreflang=en href="/en">'


def titles(path, head="", **more):
    pages = [
        ("/", "<html lang=de><h1>Willkommen</h1>"),
        ("/kanne", f"<html lang=de>{head}{detail('Kanne', **more)}"),
        (path, f"<html lang=en-GB>{head}{detail('Jug', **more)}"),
        ("/en/tray", f"<html lang=en-GB>{detail('Tray')}"),
    ]
    return {each["title"]: each["id"] for each in mapped(records_of_site(pages))}


@pytest.mark.parametrize(
    ("path", "more"),
    [
        ("/en/kanne", {}),
        ("/en-gb/kanne", {}),
        ("/kanne?language=en", {}),
        ("/jug", {"head": HREFLANG}),
        ("/jug", {"image": f"{SITE}/7.jpg"}),
        ("/jug", {"sku": "K7"}),
    ],
)
def test_the_language_of_the_home_page_wins(path, more):
    assert titles(path, **more) == {"Kanne": more.get("sku"), "Tray": None}


@pytest.mark.parametrize("head", ["", TO_HOME])
def test_a_price_in_common_makes_no_translation(head):
    assert titles("/jug", head).keys() == {"Kanne", "Jug", "Tray"}


def test_the_address_gives_a_language_that_pages_do_not_declare():
    pages = [("/kanne", detail("Kanne")), ("/en/kanne", detail("Jug"))]
    assert [each["title"] for each in mapped(records_of_site(pages))] == ["Kanne"]


def test_a_second_currency_gives_no_second_product():
    dollars = detail("Jug", "11.00").replace("EUR", "USD")
    pages = [
        ("/jug?cur=usd", dollars),
        ("/jug", detail("Jug")),
        ("/tray", dollars.replace("Jug", "Tray")),
    ]
    found = {(p["title"], p["price"], p["currency"]) for p in mapped(records_of_site(pages))}
    assert found == {("Jug", "9.50", "EUR"), ("Tray", "11.00", "USD")}


def test_a_stand_in_picture_makes_no_translation():
    paths = {"Kanne": "/kanne", "Krug": "/krug", "Tray": "/en/tray"}
    pages = [(path, detail(name, image=f"{SITE}/none.jpg")) for name, path in paths.items()]
    assert {each["title"] for each in mapped(records_of_site(pages))} == paths.keys()
