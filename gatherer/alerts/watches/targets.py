"""Reads the target price that an admin types."""

import re
from decimal import Decimal

from gatherer.errors import InvalidError
from mapper.values.money import parse_amount
from mapper.values.money_words import WordKind, may_mean, money_words_in

_NUMBER = re.compile(r"[\d.,'’-]+")


def parse_target(text: str, currency: str | None) -> tuple[Decimal, str | None]:
    """The amount and its currency. That is the product's `currency`, unless the text names one."""
    amount, shown = parse_amount(text, None, currency), f'"{text[:40]}"'
    words = money_words_in(_NUMBER.sub(" ", text)) if amount else None
    if amount is None or words is None:
        raise InvalidError("target", f"{shown} is not a price. Write one such as 29.90.")
    if amount.ambiguous:
        whole, small = f"{amount.value:f}", f"{amount.value / 1000:.4f}"
        small = small.removesuffix("00")
        raise InvalidError("target", f"{shown} can be read in two ways. Write {whole} or {small}.")
    if not amount.value:
        raise InvalidError("target", "The target must be above 0.")
    signs = [word.text for word in words if word.kind is WordKind.SIGN]
    if not amount.currency and not all(may_mean(sign, currency or "") for sign in signs):
        own = f"The product's is {currency}. " * bool(currency)
        advice = f"{own}Leave out the sign, or write a code such as USD."
        raise InvalidError("target", f"The currency of {shown} is not clear. {advice}")
    return amount.value, amount.currency or currency
