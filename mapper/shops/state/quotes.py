"""Finds the amounts in an object of embedded state, and what each of them is."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import lru_cache
from itertools import islice
from typing import Any

from mapper.shops.state.keys import (
    MAX_KEYS,
    fields,
    has_word,
    is_price_key,
    joined,
    mentions_price,
    plain_key,
    state_words,
)
from mapper.values.money import MAX_AMOUNT, minor_digits, parse_amount
from mapper.values.money_words import currency_code, iso_codes, money_words_in
from mapper.vocabulary.meanings import (
    UNKNOWN,
    currency_in,
    has_role,
    means,
    mentions,
    qualifier_words,
    readings,
)

KeyPath = tuple[str, ...]

_HARMLESS = frozenset(
    """price cost value amount wrapper currency cents product item variant main retail gross with
    tax selling sale list old advised min name seller without net""".split()
)
_LABEL_KEYS = ("type", "priceType", "price_type", "kind", "name", "label")
_NUMBER = re.compile(r"-?(\d{1,15}(?:\.\d{1,9})?)")
_COUNTRY = re.compile(r"(?i)[a-z]{2}(?:[-_][a-z]{2})?")
_DINERO_KEYS = ({"amount", "currency", "precision"}, {"amount", "currency", "scale"})
_MAX_DEPTH = 6
_MAX_QUOTES = 60
_MAX_ENTRIES = 40


@dataclass(frozen=True)
class StateQuote:
    """An amount under a product's price keys."""

    path: KeyPath
    kind: str
    """`final`, `sale`, `plain`, `list`, `former` or `net`."""
    value: Decimal
    is_whole: bool
    """Whether it is a bare whole number, which may count units or cents."""
    currency: str | None
    sign: str | None = None
    unclear: str | None = None
    is_dated: bool = False
    may_be_reduced: bool = False
    """Whether a discount stands beside it, which may or may not have been taken off."""


def find_quotes(entry: dict[str, Any]) -> list[StateQuote]:
    """The amounts that may be an object's price, or its former price."""
    prices = {key: value for key, value in entry.items() if is_price_key(key)}
    if not prices or _is_restricted(entry):
        return []
    prices = {k: v for k, v in prices.items() if k.lower() not in state_words("vague")} or prices
    is_off = any(
        value is False and (mentions(key, "sale_switch") or key == "sale")
        for key, value in entry.items()
    )
    found = islice(_quotes(prices, entry, (), None, [_MAX_QUOTES * 20]), _MAX_QUOTES)
    quotes = [quote for quote in found if not (is_off and quote.kind == "sale")]
    is_alone = {quote.kind for quote in quotes} in ({"plain"}, {"list"})
    if is_alone and not is_off and _may_be_reduced(entry, min(each.value for each in quotes)):
        return [replace(quote, may_be_reduced=True) for quote in quotes]
    return quotes


def _may_be_reduced(entry: dict[str, Any], price: Decimal) -> bool:
    """Whether an object has a discount, or a lower price under a name that is not understood."""
    for key, value in entry.items():
        if joined(key) in state_words("discounts"):
            inner = value.items() if isinstance(value, dict) else [("value", value)]
            amounts = (v for k, v in islice(inner, 20) if _kind((k,)) or "percent" in k.lower())
            if any(map(_positive, amounts)):
                return True
        elif is_price_key(key) and _is_unknown(key) and 0 < _positive(value) < price:
            return True
    return False


def has_own_amount(variant: dict[str, Any]) -> bool:
    """Whether a variant has an amount, such as a surcharge, and so not its product's price."""
    return any(
        _positive(value) and (mentions_price(key) or has_word(key, "surcharges"))
        for key, value in variant.items()
    )


def _positive(value: Any) -> Decimal:
    """A value's size if it is a number, and otherwise zero."""
    number = _NUMBER.match(str(value)) if isinstance(value, int | Decimal | str) else None
    return Decimal(number[1] if number else 0)


@lru_cache(maxsize=4096)
def _is_unknown(key: str) -> bool:
    is_ruled_out = mentions(key, "restricted") or mentions(key, "not_offered")
    return not is_ruled_out and set(readings(plain_key(key))) == {frozenset((UNKNOWN, "price"))}


def stated_currency(entry: dict[str, Any]) -> str | None:
    for value in fields(entry, "currency"):
        texts = value.values() if isinstance(value, dict) else [value]
        if code := next((currency_code(t) for t in texts if isinstance(t, str) and len(t) == 3), 0):
            return str(code)
        if isinstance(value, str) and (code := currency_code(value)):
            return code
    return None


def _quotes(
    members: dict[str, Any],
    owner: dict[str, Any],
    path: KeyPath,
    currency: str | None,
    budget: list[int],
) -> Iterator[StateQuote]:
    currency = stated_currency(owner) or currency
    if not state_words("fractions").isdisjoint(members):
        return  # An amount in two parts, of which one would pass for the whole.
    is_by_country = bool(path) and len(members) > 1 and all(map(_COUNTRY.fullmatch, members))
    for key, member in members.items():
        own = key.upper() if len(key) == 3 and key.upper() in iso_codes() else None
        here = path if own or is_by_country else (*path, key)
        own = own or (currency_in(key) or "").upper() or currency
        for value in member[:_MAX_ENTRIES] if isinstance(member, list) else [member]:
            budget[0] -= 1
            if budget[0] < 0 or _kind(here) is None:
                break
            if not isinstance(value, dict):
                if quote := _quote(value, here, owner, own):
                    yield quote
            elif len(here) < _MAX_DEPTH and len(value) <= MAX_KEYS and not _is_restricted(value):
                labels = [value.get(k) for k in _LABEL_KEYS] if isinstance(member, list) else []
                label = [text for text in labels if isinstance(text, str) and text][:1]
                yield from _quotes(value, value, (*here, *label), own, budget)


def _is_restricted(entry: dict[str, Any]) -> bool:
    """Whether an object's prices are for members, for several pieces or by the month."""
    for key, value in entry.items():
        if isinstance(value, str | int) and (term := _term(key)):
            text = str(value)[:40]
            if term == "tier" and text.isdecimal() and int(text) > 1 and len(entry) < 7:
                return True
            if term == "audience" and text and not mentions(text, "everyone") and len(entry) < 9:
                return True
            if key == "unit" and text.lower() in state_words("measures") and len(entry) < 5:
                return True
            if term == "period" and (mentions(text, "restricted") or mentions(text, "period")):
                return True
    return False


@lru_cache(maxsize=16384)
def _term(key: str) -> str | None:
    name = joined(key)
    if name in ("minquantity", "minqty", "minimumquantity", "fromquantity", "qty", "quantity"):
        return "tier"
    if name in ("interval", "period", "billing", "per", "unit") or mentions(name, "price_unit"):
        return "period"
    return "audience" if name != "group" and mentions(name, "audience") else None


@lru_cache(maxsize=16384)
def _kind(path: KeyPath) -> str | None:
    """What the amounts under these keys are. None if no buyer of one piece pays them."""
    if ".".join(path[-2:]) in state_words("piece_prices"):
        return "final"
    concepts: set[str] = set()
    is_final = False
    for key in path:
        name = plain_key(key).replace("compare at", "compare").replace("micros", "")
        if not name.strip() or joined(key) in state_words("offers"):
            continue
        if mentions(name, "restricted") or mentions(name, "not_offered"):
            return None
        name = name.replace("discount price", "sale price").replace("best price", "final price")
        known = [each for each in readings(name) if each <= _HARMLESS and "name" not in each]
        if not known and any(UNKNOWN in each and "price" in each for each in readings(name)):
            return "list" if key is path[-1] and name.endswith("prices") else None
        if not known:
            return None
        concepts |= min(known, key=len)
        is_final |= mentions(name, "final")
    if concepts & {"old", "advised"}:
        return "former"
    if concepts & {"net", "without"}:
        return "net"
    if "tax" in concepts and not concepts & {"with", "gross"}:
        return None
    if "listprice" in map(joined, path):
        return "list"
    if is_final or "selling" in concepts:
        return "final"
    return "sale" if "sale" in concepts else "list" if "list" in concepts else "plain"


def _quote(
    written: Any, path: KeyPath, owner: dict[str, Any], currency: str | None
) -> StateQuote | None:
    kind = _kind(path)
    if isinstance(written, bool) or not isinstance(written, int | Decimal | str) or not kind:
        return None
    key = path[-1]
    if _scale_key(key):
        return None
    if not is_price_key(key) and (fields({key: 1}, "currency") or joined(key) in ("model", "data")):
        return None
    sign = unclear = None
    is_whole = isinstance(written, int) or (isinstance(written, str) and written.isdecimal())
    if isinstance(written, str):
        is_plain = written.replace(".", "", 1).isdecimal() and written[-4:-3] != "."
        if not (amount := parse_amount(written, "." if is_plain else None, currency)):
            return None
        value, unclear = amount.value, written if amount.ambiguous else None
        currency = amount.currency or currency
        words = money_words_in(re.sub(r"[\d.,\s]", "", written))
        sign = words[0].text if words else None
        kind = "net" if amount.includes_tax is False else kind
    else:
        value = Decimal(written)
    if not 0 < value < MAX_AMOUNT * 10**6:
        return None
    is_count = is_whole or (isinstance(written, Decimal) and not value % 1)  # Python's `1999.0`.
    if is_count and (divisor := _stated_divisor(path, owner, currency)):
        value, is_whole = value / divisor, False
    is_dated = kind == "sale" and any(_is_sale_date(k) and v for k, v in owner.items())
    value = round(value, 4) if -int(value.as_tuple().exponent) > 4 else value
    return StateQuote(path, kind, value, is_whole, currency, sign, unclear, is_dated)


@lru_cache(maxsize=16384)
def _is_sale_date(key: str) -> bool:
    return means(key, "sale") and (has_role(key, "price_start") or has_role(key, "price_end"))


def _stated_divisor(path: KeyPath, owner: dict[str, Any], currency: str | None) -> int | None:
    """The scale that a key's name, a neighbour such as `fractionDigits` or a platform states."""
    for key, value in owner.items():
        if (kind := _scale_key(key)) and str(value).isdecimal() and len(str(value)) < 8:
            return int(10 ** min(int(value), 9)) if kind == "decimals" else int(value) or None
    if len(owner) == 3 and set(owner) in _DINERO_KEYS:
        digits = owner.get("precision", owner.get("scale"))
        return int(10**digits) if isinstance(digits, int) and 0 <= digits < 10 else None
    if any(mentions(key, "micros") for key in path):
        return 10**6
    if any(means(key, "cents") for key in path):
        return int(10 ** minor_digits(currency))
    if not state_words("in_units").isdisjoint(path):
        return 1
    return None if state_words("in_hundredths").isdisjoint(owner) else 100


@lru_cache(maxsize=16384)
def _scale_key(key: str) -> str | None:
    if joined(key) in qualifier_words("vague_scale"):
        return None
    return next((kind for kind in ("decimals", "divisor") if mentions(joined(key), kind)), None)
