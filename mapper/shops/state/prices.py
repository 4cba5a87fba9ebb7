"""Which of an object's amounts is its price, and whether whole numbers count units or cents."""

from collections import defaultdict
from collections.abc import Iterable, Set
from decimal import Decimal
from typing import NamedTuple

from mapper.shops.product import PageProduct
from mapper.shops.state.quotes import KeyPath, StateQuote
from mapper.values.data_files import load_data
from mapper.values.money import minor_digits
from mapper.vocabulary.meanings import means

_LIKELY_CENTS = 1000


class Scales(NamedTuple):
    divisors: dict[KeyPath, int]
    """What to divide the whole numbers under each path by. A path that stays open is left out."""
    bare_numbers: frozenset[Decimal] = frozenset()
    """The numbers that only their size speaks for, scaled as if the currency were the euro."""


def whole_number_scales(
    objects: Iterable[list[StateQuote]], shown: Set[Decimal], currency: str | None
) -> Scales:
    """Whether the whole numbers of one state count units or cents."""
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
    size = _currency_size(currency)
    bare = frozenset(each / size for each in every) if size and not common else frozenset()
    if not common and every and (not size or _look_like_units(every, size)):
        common = {1}
    if len(common) == 1:
        scales = dict.fromkeys(wholes, common.pop()) | scales
    return Scales(scales, bare)


def are_likely_cents(bare_numbers: Set[Decimal]) -> bool:
    """Whether most of a whole shop's bare numbers are high, so that its low ones may be cents."""
    return 2 * sum(each >= _LIKELY_CENTS for each in bare_numbers) > len(bare_numbers)


def _currency_size(currency: str | None) -> int | None:
    """About how many of its units make a euro. None if prices in it have no cents."""
    sizes = load_data("mapper.shops", "state")["currencies"]
    size = next((size for size, names in sizes.items() if currency in names.split()), "1")
    return None if size == "none" or minor_digits(currency) == 0 else int(size)


def _look_like_units(values: set[Decimal], size: int) -> bool:
    """Whether whole numbers would be too low for prices if they were cents."""
    limit = _LIKELY_CENTS * size
    low = sum(value < limit / 10 for value in values)
    if max(values) >= limit:
        return low >= max(len(values) / 3, 2)  # One thing in a shop may well cost 99 cents.
    if size != 1:
        return True
    cent_endings = sum(value % 100 in (49, 50, 90, 95, 99) for value in values)
    return low == len(values) or (cent_endings <= len(values) / 2 and len(values) + low > 2)


def _includes_tax(quote: StateQuote) -> bool:
    return any(means(key, "gross", "tax") for key in quote.path)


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
    if [_includes_tax(choices[value]) for value in sorted(choices)] == [False, True]:
        choices = {max(choices): choices[max(choices)]}
    if any(quote.is_dated for quote in choices.values()):
        choices = choices | usual
    if len(choices) > 1 or any(quote.may_be_reduced for quote in choices.values()):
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
