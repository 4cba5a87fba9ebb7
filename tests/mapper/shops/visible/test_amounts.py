"""The amounts and currency signs that a page shows."""

from itertools import count

import pytest

from mapper.shops.records import records_document
from tests.mapper.shops.shop import detail, page, products_in


def mug(price, language="", head="", foot="", title="Mug"):
    return (
        f'<html lang="{language}"><title>{title}</title>{head}<h1>Mug</h1>'
        f'<p class="price">{price}</p><p>SKU: M2</p><button>Add to cart</button><footer>{foot}'
    )


def canonical(address):
    return f'<link rel="canonical" href="{address}">'


def editions(own, other):
    link = '<link rel="alternate" hreflang="{}" href="https://shop.example/{}">'
    return link.format(own, "p") + link.format(other, "other/p")


@pytest.mark.parametrize(
    ("shown", "price"),
    [
        ("$12⁹⁹", "12.99"),
        ("$1,334<sup>79</sup>", "1334.79"),
        ("99¢", "0.99"),
        ("50p", "0.50"),
        ("Rp 25rb", "25000"),
        ("₹1.5 lakh", "150000"),
        ("1万2800円", "12800"),
        ("15 тыс. руб.", "15000"),
        ("۱۲۵,۰۰۰ تومان", "1250000"),
        ("1.299,- €", "1299"),
        ("$1,299", "1299"),
    ],
)
def test_amounts_as_pages_write_them(shown, price):
    assert products_in(mug(shown))[0]["price"] == price


@pytest.mark.parametrize(
    ("text", "written"),
    [
        (mug("1.299 €"), "1.299"),
        (detail("Mug", "1.299"), "1.299"),
        (detail("Mug", "1,299"), "1,299"),
        (mug("1.299 €", "de"), "1299"),
        (mug("1.299 €", foot="Versand 4,90 €"), "1299"),
        (mug("€1.299", "en", foot="Delivery €4.90"), "1.2990"),
        (mug("1.299 €", "de", foot="Versand 4.90 €"), "1.299"),
        (mug("1.299 €", head=detail("Mug", "1299")), "1299"),
        (mug("1.299 €", head=detail("Mug", "1.2990")), "1.2990"),
    ],
    ids=range(9),
)
def test_an_amount_with_two_readings_stays_as_written_unless_the_page_settles_it(text, written):
    record = b"".join(records_document(page(text), "page").chunks()).decode()
    assert f"<price>{written}</price>" in record


@pytest.mark.parametrize(
    ("text", "currency"),
    [
        (mug("$24", "en"), "USD"),
        (mug("$24", "en", foot="We ship to Canada. Call +1 800 555 0199"), "USD"),
        (mug("$24", "en", foot="Free shipping Australia wide"), "AUD"),
        (mug("$24", "en", foot="Your favourite colours, GST included"), None),
        (mug("$24", "es"), None),
        (mug("$24", head=canonical("https://shop.ca/p"), foot="We also take USD"), None),
        (mug("$24", "en-AU", foot="1 Main St, Austin, TX 78701"), None),
        (mug("24元", "zh"), None),
        (mug("24,-", "de"), None),
        (mug("24 руб.", "ru-RU"), "RUB"),
        (mug("24 lei", "ro"), "RON"),
        (mug("$24", "en-CA"), "CAD"),
        (mug("$24", title="Mug | Acme Canada"), "CAD"),
        (mug("$24", "en-US", head=canonical("https://shop.com.au/p")), "AUD"),
        (mug("$24", head=canonical("https://shop.example/en-us/p")), "USD"),
        (mug("$24", head=editions("en-US", "en-CA")), "USD"),
        (mug("$24", head=canonical("https://shop.ca/p"), foot="All prices are in USD"), "USD"),
        (mug("$24", foot="1 Main St, Austin, TX 78701"), "USD"),
        (mug("$24", foot="Call +1 416 555 0199"), "CAD"),
        (mug("24 руб.", "ru", foot="+7 (495) 123-45-67"), "RUB"),
        (mug("24 kr", "sv"), "SEK"),
        (mug("£24", head=detail("Mug", offers={"price": 24, "priceCurrency": "EGP"})), "EGP"),
    ],
    ids=count(),
)
def test_a_shared_sign_is_read_by_the_clues_to_the_shops_country(text, currency):
    (found,) = products_in(text)
    assert (found["price"], found["currency"]) == ("24", currency)
