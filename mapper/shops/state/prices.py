"""Which of the amounts in an object of embedded state is its price, and on what scale."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Set
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache
from itertools import islice
from typing import Any

from mapper.shops.product import PageProduct
from mapper.shops.state.keys import fields, is_price_key, joined, plain_key, state_words
from mapper.values.data_files import load_data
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


def find_quotes(entry: dict[str, Any]) -> list[StateQuote]:
    prices = {key: value for key, value in entry.items() if is_price_key(key)}
    if not prices or _is_restricted(entry):
        return []
    is_off = any(
        value is False and (mentions(key, "sale_switch") or key == "sale")
        for key, value in entry.items()
    )
    found = islice(_quotes(prices, entry, (), None, [_MAX_QUOTES * 20]), _MAX_QUOTES)
    return [quote for quote in found if not (is_off and quote.kind == "sale")]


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
    for key, member in members.items():
        own = key.upper() if len(key) == 3 and key.upper() in iso_codes() else None
        here = path if own else (*path, key)
        own = own or (currency_in(key) or "").upper() or currency
        for value in member[:_MAX_ENTRIES] if isinstance(member, list) else [member]:
            budget[0] -= 1
            if budget[0] < 0 or _kind(here) is None:
                break
            if not isinstance(value, dict):
                if quote := _quote(value, here, owner, own):
                    yield quote
            elif len(here) < _MAX_DEPTH and not _is_restricted(value):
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
            if term == "period" and (mentions(text, "restricted") or mentions(text, "period")):
                return True
    return False


@lru_cache(maxsize=16384)
def _term(key: str) -> str | None:
    name = joined(key)
    if name in ("minquantity", "minqty", "minimumquantity", "fromquantity", "qty", "quantity"):
        return "tier"
    if name in ("interval", "period", "billing", "per") or mentions(name, "price_unit"):
        return "period"
    return "audience" if name != "group" and mentions(name, "audience") else None


@lru_cache(maxsize=16384)
def _kind(path: KeyPath) -> str | None:
    """What the amounts under these keys are. None if no buyer of one piece pays them."""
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
    if is_whole and (divisor := _stated_divisor(path, owner, currency)):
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
    if any(mentions(key, "micros") for key in path):
        return 10**6
    if any(means(key, "cents") for key in path):
        return int(10 ** minor_digits(currency))
    return None if state_words("in_hundredths").isdisjoint(owner) else 100


@lru_cache(maxsize=16384)
def _scale_key(key: str) -> str | None:
    if joined(key) in qualifier_words("vague_scale"):
        return None
    return next((kind for kind in ("decimals", "divisor") if mentions(joined(key), kind)), None)


def whole_number_scales(
    objects: Iterable[list[StateQuote]], shown: Set[Decimal], currency: str | None
) -> dict[KeyPath, int]:
    """What to divide the whole numbers under each path by. A path with no evidence is left out."""
    votes: dict[KeyPath, set[int]] = defaultdict(set)
    wholes: dict[KeyPath, set[Decimal]] = defaultdict(set)
    has_decimals = set()
    for quotes in objects:
        twins = {each.value for each in quotes if not each.is_whole}
        for quote in quotes:
            currency = currency or quote.currency
            if quote.is_whole:
                wholes[quote.path].add(quote.value)
                votes[quote.path] |= {by for by in (1, 100) if quote.value / by in twins}
            elif quote.value % 1:
                has_decimals.add(quote.path)
    scales = {}
    for path, values in wholes.items():
        seen = {by: sum(value / by in shown for value in values) for by in (1, 100)}
        best = max(seen, key=seen.__getitem__)
        if path in has_decimals:
            scales[path] = 1
        elif len(votes[path]) == 1:
            scales[path] = votes[path].pop()
        elif seen[1] != seen[100] and seen[best] >= min(len(values) / 2, 3):
            scales[path] = best
    # The amounts of one state are on one scale.
    common = set(scales.values()) or ({1} if has_decimals else set())
    every = set().union(*wholes.values())
    if not common and every and _look_like_units(every, currency):
        common = {1}
    return dict.fromkeys(wholes, common.pop()) | scales if len(common) == 1 else scales


def _look_like_units(values: set[Decimal], currency: str | None) -> bool:
    """Whether whole numbers would be too low for prices if they were cents."""
    sizes = load_data("mapper.shops", "state")["currencies"]
    size = next((size for size, names in sizes.items() if currency in names.split()), "1")
    if size == "none" or minor_digits(currency) == 0:
        return True
    limit = 1000 * int(size)
    has_cent_endings = all(value % 100 in (95, 99) for value in values) and size == "1"
    return min(values) < limit / 10 or (max(values) < limit and not has_cent_endings)


def priced(
    quotes: list[StateQuote], scales: dict[KeyPath, int], currency: str | None, shown: Set[Decimal]
) -> PageProduct:
    """The price that a buyer pays now in the page's currency, or none if there are two answers."""
    if len(offered := {each.currency for each in quotes} - {None}) > 1:
        quotes = [each for each in quotes if currency in offered and each.currency == currency]
    amounts: dict[str, dict[Decimal, StateQuote]] = defaultdict(dict)
    for quote in sorted(quotes, key=lambda each: not each.unclear):
        scale = scales.get(quote.path) if quote.is_whole else 1
        is_twin = any(each.kind == quote.kind and not each.is_whole for each in quotes)
        if scale:
            amounts[quote.kind][quote.value / scale] = quote
        elif not is_twin and quote.kind in ("final", "sale", "plain"):
            return PageProduct()
    usual = amounts["plain"] or amounts["list"]
    sales = {value: q for value, q in amounts["sale"].items() if not usual or value <= min(usual)}
    choices = amounts["final"] or sales or usual or amounts["net"]
    if any(quote.is_dated for quote in choices.values()):
        choices = choices | usual
    if len(choices) > 1:
        choices = {value: quote for value, quote in choices.items() if value in shown}
    if len(choices) != 1:
        return PageProduct()
    price, quote = next(iter(choices.items()))
    own = quote.currency or next((each.currency for each in quotes if each.currency), None)
    if quote.unclear:
        return PageProduct(unclear_price=quote.unclear, currency=own)
    higher = [v for kind in ("former", "list", "plain") for v in amounts[kind] if v > price]
    return PageProduct(
        price=price,
        regular_price=next(iter(higher), None),
        includes_tax=False if quote.kind == "net" else None,
        currency=own,
        readings=(price,),
    )
