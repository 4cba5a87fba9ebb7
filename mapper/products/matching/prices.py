"""Chooses among competing prices: net and gross, sale and list, tiers, and currencies."""

import re
from dataclasses import replace
from statistics import median

from mapper.products.mapping import Rule
from mapper.products.matching.columns import Column
from mapper.products.matching.scoring import Match
from mapper.products.matching.signals import amount_of
from mapper.products.matching.vocabulary import currency_in, means
from mapper.products.rows import steps_of
from mapper.products.values.money import column_mark, currency_code

MONEY = ("price", "sale_price", "regular_price", "shipping_cost")

_SURE_ENOUGH = 0.5
_DEEPEST_CUT = 0.3
"""A sale price is typically more than this share of the price. Less is the amount taken off."""


def choose_prices(matches: list[Match], *, shop_like: bool) -> dict[str, list[Match]]:
    """The columns for each money field, in order of preference.

    `shop_like` says that other fields show the records to be products. Only then may a
    column be the price on a weak name, or on the look of its values.
    """
    of = {field: [match for match in matches if match.field == field] for field in MONEY}
    reductions = {match.column for match in of["sale_price"] if match.score >= _SURE_ENOUGH}
    prices = [m for m in of["price"] if m.column not in reductions and not _is_tax(m, of["price"])]
    if not any(match.score >= _SURE_ENOUGH for match in prices):
        prices = _lone_weak_price(prices, shop_like=shop_like) if not reductions else []
    prices = _by_quantity([match for match in prices if match.named] or prices)
    prices.sort(key=lambda match: not match.column.share(amount_of))
    sales = [match for match in of["sale_price"] if match.column in reductions or prices]
    if prices and sales and (_ratio(sales[0].column, prices[0].column) or 0) > 1:
        prices.insert(0, replace(sales.pop(0), field="price"))  # "Sale" as in selling.
    if not prices and sales:
        former = [replace(match, field="price") for match in of["regular_price"][:1]]
        prices = former or [replace(sales.pop(0), field="price")]
    chosen = _with_fallbacks(prices)
    taken = {match.column for match in chosen}
    sales = [
        match
        for match in sales
        if match.column not in taken
        and (_ratio(match.column, chosen[0].column) or 1) > _DEEPEST_CUT
        and (match.score >= _SURE_ENOUGH or _ratio(match.column, chosen[0].column))
        and _is_net(match) <= _is_net(chosen[0])
    ]
    return {
        "price": chosen,
        "sale_price": _one_per_scope(sales),
        "regular_price": _one_per_scope([m for m in of["regular_price"] if m.column not in taken]),
        "shipping_cost": of["shipping_cost"][:1],
    }


def price_rule(match: Match, matches: list[Match], mark: str | None) -> Rule:
    """A money rule with its column's decimal mark, its unit and the currency that goes with it."""
    column = match.column
    texts = [text for texts in column.cells.values() for text in texts]
    named = currency_code(currency_in(column.names[-1]) or "")
    beside = (
        m.column.path
        for m in matches
        if m.field == "currency"
        and column.path.count("/") + m.column.path.count("/") > 0
        and m.column.container in (f"{column.path}/", column.container or None)
    )
    return match.rule(
        decimal=column_mark(texts) or mark,
        minor_units="cents" in match.name.concepts and all(map(str.isdigit, texts)),
        currency=f"'{named}'" if named else next(beside, None),
    )


def _lone_weak_price(prices: list[Match], *, shop_like: bool) -> list[Match]:
    """With no good name to go by, a price is given only if there is no rival for it."""
    named = [match for match in prices if match.named]
    if named:
        return named if shop_like or "price" in named[0].name.head else []
    return prices if shop_like and len(prices) == 1 else []


def _with_fallbacks(prices: list[Match]) -> list[Match]:
    """The best price, then others for the rows that it leaves without one."""
    chosen: list[Match] = []
    covered: set[int] = set()
    for match in prices:
        rows = {row for row, texts in match.column.cells.items() if any(map(amount_of, texts))}
        # A zero in the chosen column means "no price", which a lesser column must not overrule.
        zeroed = {row for earlier in chosen for row in earlier.column.cells} - covered
        fresh = rows - covered - (set() if _outranks_zero(match, chosen) else zeroed)
        doubtful = match.score < _SURE_ENOUGH or match.name.concepts & {"?", "unit", "cost"}
        if not chosen or (fresh and not (doubtful and rows & covered)):
            chosen.append(match)
            covered |= rows
    return sorted(chosen, key=lambda match: not match.column.in_variant)


def _outranks_zero(match: Match, chosen: list[Match]) -> bool:
    """A variant priced 0 takes its parent's price, and the other way round."""
    return all(earlier.column.in_variant != match.column.in_variant for earlier in chosen)


def _one_per_scope(matches: list[Match]) -> list[Match]:
    firsts = {match.column.in_variant: match for match in reversed(matches)}
    return [firsts[scope] for scope in (True, False) if scope in firsts]


def _by_quantity(prices: list[Match]) -> list[Match]:
    """Among the tiers of the best price, the one for the smallest quantity comes first."""

    def tier(match: Match) -> tuple[str, float]:
        for step in steps_of(match.column.path) or ():
            if step["selector"] and means(step["selector"], "quantity", "min"):
                return re.sub(r"\[.*?\]", "", match.column.path), amount_of(step["code"][1:-1])
        return match.column.path, 0

    order = list(dict.fromkeys(tier(match)[0] for match in prices))
    return sorted(prices, key=lambda match: (order.index(tier(match)[0]), tier(match)[1]))


def _is_tax(match: Match, prices: list[Match]) -> bool:
    """`price_vat` is the price with tax, unless it is much less than another price."""
    if "tax" not in match.name.concepts:
        return False
    others = (other.column for other in prices if other is not match and other.named)
    return any((_ratio(match.column, other) or 1) < 0.5 for other in others)


def _is_net(match: Match) -> bool:
    return bool(match.name.concepts & {"net", "without"})


def _ratio(one: Column, other: Column) -> float | None:
    """The typical ratio of two columns, over the rows where both have an amount."""
    pairs = ((one.cells[row], other.cells[row]) for row in one.cells.keys() & other.cells.keys())
    amounts = [(amount_of(a[0]), amount_of(b[0])) for a, b in pairs]
    ratios = [a / b for a, b in amounts if a and b]
    return median(ratios) if ratios else None
