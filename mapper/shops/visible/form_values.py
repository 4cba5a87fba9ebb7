"""The prices and codes that a page holds in form controls, and not in its text."""

import re

from selectolax.lexbor import LexborNode

from mapper.html.elements import attribute, name_words
from mapper.shops.words import has_phrase

_FIELD_AMOUNT = re.compile(r"\D{0,4}\d[\d., ]{0,12}[.,]\d\d\D{0,4}")
_FIELD_CODE = re.compile(r"(?=\D*\d)[\w./-]{4,30}")
_CHOICE_AMOUNT = re.compile(r"(?:[$€£] |[A-Z]{0,2}[$€£])?\d[\d.,]{0,9}[.,]\d\d(?!\d)\D{0,4}")
_MAX_CHOICES = 30
_MAX_CHOICE_LENGTH = 100


def field_value(field: LexborNode) -> str | None:
    """The amount or code in a field that cannot be edited, or what a payment button posts."""
    attributes = field.attributes
    value, kind = attributes.get("value") or "", (attributes.get("type") or "text").lower()
    is_amount = _FIELD_AMOUNT.fullmatch(value)
    if kind == "text" and ("readonly" in attributes or "disabled" in attributes):
        return value if is_amount or _FIELD_CODE.fullmatch(value) else None
    if is_amount and kind == "hidden" and attributes.get("name") == "amount" and field.parent:
        currency = field.parent.css_first('input[name="currency_code"][value]')
        return f" {value} {currency.attrs['value']}" if currency else None
    return None


def chosen_amount(select: LexborNode) -> str | None:
    """The amount that a drop-down opens with, if each choice is a variant with a whole price."""
    options = [each for each in select.css("option")[:_MAX_CHOICES] if each.attrs.get("value", "-")]
    texts = [" ".join(each.text().split())[:_MAX_CHOICE_LENGTH] for each in options]
    amounts = [_CHOICE_AMOUNT.findall(text) for text in texts]
    if len(options) < 2 or any(len(each) != 1 for each in amounts):
        return None
    words = " | ".join([" ".join(name_words(attribute(select, "name"))), *texts])
    if "+" in words or has_phrase(words, "not_variants", "state"):
        return None
    chosen = next((at for at, each in enumerate(options) if "selected" in each.attrs), 0)
    return str(amounts[chosen][0])
