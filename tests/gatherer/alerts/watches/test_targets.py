from decimal import Decimal

import pytest

from gatherer.alerts.watches.targets import parse_target
from gatherer.errors import InvalidError


@pytest.mark.parametrize(
    ("text", "own", "amount", "currency"),
    [
        ("29,90", "EUR", "29.90", "EUR"),
        ("€ 29.90", "EUR", "29.90", "EUR"),
        ("1.299,00 €", "EUR", "1299", "EUR"),
        ("1 299", "SEK", "1299", "SEK"),
        ("30,-", "EUR", "30", "EUR"),
        ("$29.90", "CAD", "29.90", "CAD"),
        ("299 kr", "NOK", "299", "NOK"),
        ("25 GBP", "EUR", "25", "GBP"),
        ("1.250", "KWD", "1.25", "KWD"),
        ("30", None, "30", None),
    ],
)
def test_target_is_read_as_it_is_meant(text, own, amount, currency):
    assert parse_target(text, own) == (Decimal(amount), currency)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1.299", "two ways. Write 1299 or 1.2990."),
        ("1,500 €", "two ways. Write 1500 or 1.50."),
        ("$29.90", "currency .* is not clear"),
        ("29 kr", "currency .* is not clear"),
        ("0", "above 0"),
        *((text, "not a price") for text in ("-5", "10%", "cheap", "20-30", "9" * 20, "5 net")),
    ],
)
def test_doubtful_target_is_asked_again(text, cause):
    with pytest.raises(InvalidError, match=cause):
        parse_target(text, "EUR")
