"""Amounts and currencies."""

import random
from decimal import Decimal

import pytest

from mapper.products.values.money import LARGEST, column_mark, parse_amount

STYLES = [(",", "."), (".", ","), (" ", ","), ("\u00a0", ","), ("'", "."), ("", "."), ("", ",")]
SIGNS = {"{}": None, "{} EUR": "EUR", "€{}": "EUR", "${}": None, "{} zł": "PLN", "R$ {}": "BRL"}


def written(amount, group, mark, places=2):
    return f"{amount:,.{places}f}".translate({ord(","): group, ord("."): mark})


def test_an_amount_with_cents_is_read_back_in_every_style():
    chance = random.Random(1)
    for _ in range(3000):
        amount = Decimal(chance.randrange(10 ** chance.randint(1, 11))).scaleb(-2)
        sign = chance.choice(list(SIGNS))
        text = sign.format(written(amount, *chance.choice(STYLES)))
        assert parse_amount(text)[:2] == (amount, SIGNS[sign]), text


def test_whole_amounts_are_read_by_the_mark_of_their_column():
    chance = random.Random(2)
    for _ in range(500):
        style = chance.choice(STYLES)
        amounts = [Decimal(chance.randrange(1, 10**7)) for _ in range(4)]
        texts = [written(amount, *style, places=0) for amount in amounts]
        mark = column_mark([*texts, written(Decimal("9.99"), *style)])
        assert [parse_amount(text, mark).value for text in texts] == amounts, texts


def test_any_text_gives_a_storable_amount_or_none():
    chance = random.Random(3)
    for _ in range(20_000):
        text = "".join(chance.choices("0123456789 .,,..'-+eE€$%만천²٣k()", k=chance.randint(1, 14)))
        if amount := parse_amount(text):
            assert 0 <= amount.value < LARGEST, text
            assert amount.value == round(amount.value, 6), text


@pytest.mark.parametrize(
    ("text", "amount", "currency"),
    [
        ("0.125 USD", "0.125", "USD"),
        ("1만 2천원", "12000", "KRW"),
        ("１，２００円", "1200", "JPY"),
        ("Rp 25.000", "25000", "IDR"),
        ("1 299,- Kč", "1299", "CZK"),
        ("₹1,23,456.50", "123456.50", "INR"),
        ("100 руб.", "100", "RUB"),
        ("19.900000", "19.90", None),
    ],
)
def test_local_ways_to_write_money(text, amount, currency):
    found = parse_amount(text)
    assert (str(found.value), found.currency, found.guessed) == (amount, currency, False)


@pytest.mark.parametrize(
    "text", ["-5.00", "(5.00)", "10-20", "20%", "5 kg", "1.2.3", "25k", "€ 2 mil", "call", "1e30"]
)
def test_what_is_not_clearly_one_amount_is_none(text):
    assert parse_amount(text) is None
