"""Chooses among competing prices: net and gross, sale and list, tiers, and currencies."""

import re
from statistics import median

from mapper.products.matching.columns import Column
from mapper.products.matching.scoring import Match
from mapper.products.matching.signals import amount_of
from mapper.products.matching.vocabulary import UNKNOWN, means, plays

MONEY = ("price", "sale_price", "regular_price", "shipping_cost")

_SURE_ENOUGH = 0.5
_DEEPEST_CUT = 0.3
"""A sale price is typically more than this share of the price. Less is the amount taken off."""

_MOST_TAX = 0.3
_LARGEST_SURCHARGE = 0.7
_DOUBTFUL = frozenset({UNKNOWN, "unit", "cost", "seller", "min"})


def choose_prices(
    matches: list[Match], columns: list[Column], *, shop_like: bool
) -> dict[str, list[Match]]:
    """The columns for each money field, in order of preference.

    `shop_like` says that other fields show the records to be products. Only then may a
    column be the price on a weak name, or on the look of its values.
    """
    of = {field: [match for match in matches if match.field == field] for field in MONEY}
    sure_sales = [match for match in of["sale_price"] if _is_sure(match)]
    prices = _normal_prices(of["price"], sure_sales, shop_like=shop_like)
    if selling := _sale_as_in_selling(sure_sales, prices):
        prices.insert(0, selling.as_field("price"))
    if rivals := _rivals(prices):
        if not all("tax" in match.name.concepts for match in (prices[0], *rivals)):
            return {}
        # The unknown words say "with" and "without", and the price with tax is the higher.
        prices = [max(prices[0], *rivals, key=lambda m: _ratio(m.column, prices[0].column) or 0)]
    if not prices:
        prices = _stand_in(of["regular_price"], sure_sales, columns)
    chosen = _with_fallbacks(prices)
    if not chosen:
        return {}
    taken = {match.column for match in chosen}
    sales = _one_per_scope(
        [m for m in of["sale_price"] if m.column not in taken and _reduces(m, prices[0])]
    )
    taken |= {match.column for match in sales}
    return {
        "price": chosen,
        "sale_price": sales,
        "regular_price": _one_per_scope([m for m in of["regular_price"] if m.column not in taken]),
        "shipping_cost": [m for m in of["shipping_cost"] if m.column not in taken][:1],
    }


def is_in_cents(match: Match, columns: list[Column]) -> bool:
    """Whether whole numbers are minor units: by their name, or by a formatted twin."""
    column = match.column
    if column.share(str.isdigit) < 1:
        return False
    twins = (other for other in columns if other.container == column.container)
    formatted = (twin for twin in twins if means(twin.path, "price") and twin.share(_has_decimals))
    is_hundredfold = any(round(_ratio(column, twin) or 0, 2) == 100 for twin in formatted)
    return "cents" in match.name.concepts or is_hundredfold


def _has_decimals(text: str) -> bool:
    return re.search(r"[.,]\d\d(?!\d)", text) is not None


def _is_sure(match: Match) -> bool:
    return match.score >= _SURE_ENOUGH


def _normal_prices(matches: list[Match], sales: list[Match], *, shop_like: bool) -> list[Match]:
    reductions = {match.column for match in sales}
    prices = [m for m in matches if m.column not in reductions and not _is_tax(m, matches)]
    if not any(match.named and _is_sure(match) for match in prices):
        prices = [] if sales else _weak_prices(prices, shop_like=shop_like)
    prices = _by_quantity([match for match in prices if match.named] or prices)
    return sorted(prices, key=lambda match: not match.column.share(amount_of))


def _weak_prices(prices: list[Match], *, shop_like: bool) -> list[Match]:
    """With no good name to go by, a price is given only if there is no rival for it."""
    if named := [match for match in prices if match.named]:
        return named if shop_like or "price" in named[0].name.head else []
    return prices if len(prices) == 1 and (shop_like or _is_sure(prices[0])) else []


def _sale_as_in_selling(sales: list[Match], prices: list[Match]) -> Match | None:
    """A "sale price" above the price is what the shop sells for, or is the one with tax."""
    for sale in sales if prices else ():
        if ratio := _ratio(sale.column, prices[0].column):
            return sale if ratio > 1 and "discount" not in sale.name.concepts else None
    return None


def _stand_in(regular: list[Match], sales: list[Match], columns: list[Column]) -> list[Match]:
    """The price of records that have only a former, a recommended or a sale price."""
    # A maker's recommended price is nobody's offer, unless a reseller is meant to sell at it.
    for_resale = any(means(column.names[-1], "purchase", "cost") for column in columns)
    usable = [m for m in regular if sales or (for_resale and "advised" in m.name.concepts)]
    always_reduced = [match for match in sales if match.column.share(amount_of) == 1]
    if usable and always_reduced and "advised" in usable[0].name.concepts:
        usable = always_reduced
    return [match.as_field("price") for match in (usable or sales)[:1]]


def _reduces(sale: Match, price: Match) -> bool:
    """Whether a column holds reduced prices, and not a flag, a percentage or the amount off."""
    is_its_net_twin = sale.name.concepts < price.name.concepts
    if is_its_net_twin or (_is_net(sale) and not _is_net(price)):
        return False
    ratio = _ratio(sale.column, price.column)
    are_round = _may_be_percentages(sale.column) and not _may_be_percentages(price.column)
    if are_round and "discount" in sale.name.concepts and ratio is not None:
        return False
    if "price" in sale.name.concepts and _is_sure(sale):
        # "Discount price" may be the amount taken off; "sale price" never is.
        return ratio is None or ratio > _DEEPEST_CUT or "sale" in sale.name.head
    return ratio is not None and 0.5 < ratio <= 1 and not _may_be_percentages(sale.column)


def _may_be_percentages(column: Column) -> bool:
    return column.share(lambda text: amount_of(text) % 5 == 0 and amount_of(text) < 100) == 1


def _with_fallbacks(prices: list[Match]) -> list[Match]:
    """The best price, then others for the rows that it leaves without one."""
    chosen = prices[:1]
    for match in prices[1:]:
        rows = _priced_rows(match)
        covered = set().union(*map(_priced_rows, chosen))
        # A zero in a chosen column means "no price", which a lesser column must not overrule.
        # A variant priced 0 does take its parent's price, though.
        rivals = (m for m in chosen if m.column.in_variant == match.column.in_variant)
        settled = covered.union(*(rival.column.cells for rival in rivals))
        is_doubtful = not _is_sure(match) or not _DOUBTFUL.isdisjoint(match.name.concepts)
        fills_gaps = rows - settled and not (is_doubtful and rows & covered)
        if fills_gaps or (not is_doubtful and _overrides(match, chosen)):
            chosen.append(match)
    return sorted(chosen, key=lambda match: not match.column.in_variant)


def _overrides(match: Match, chosen: list[Match]) -> bool:
    """Whether variants have prices that differ from their parent's, and are no surcharges."""
    if not match.column.in_variant or any(other.column.in_variant for other in chosen):
        return False
    if _is_net(match) != _is_net(chosen[0]):
        return False
    ratios = _ratios(match.column, chosen[0].column)
    return any(ratio != 1 for ratio in ratios) and median(ratios) > _LARGEST_SURCHARGE


def _priced_rows(match: Match) -> set[int]:
    return {row for row, texts in match.column.cells.items() if any(map(amount_of, texts))}


def _one_per_scope(matches: list[Match]) -> list[Match]:
    """The best of a variant's and the best of its parent's. One with amounts beats one of zeros."""
    ranked = sorted(matches, key=lambda match: not match.column.share(amount_of))
    firsts = {match.column.in_variant: match for match in reversed(ranked)}
    return [firsts[scope] for scope in (True, False) if scope in firsts]


def _by_quantity(prices: list[Match]) -> list[Match]:
    """Among the tiers of a price, the one for the smallest quantity comes first."""
    tiers = [_tier(match.column) for match in prices]
    order = list(dict.fromkeys(path for path, _ in tiers))
    ranks = [(order.index(path), quantity) for path, quantity in tiers]
    return [prices[n] for n in sorted(range(len(prices)), key=ranks.__getitem__)]


def _tier(column: Column) -> tuple[str, float]:
    for step in column.steps:
        if step["selector"] and plays(step["selector"], "price_tier"):
            return _untested(column), amount_of(step["code"][1:-1])
    return column.path, 0


def _is_tax(match: Match, prices: list[Match]) -> bool:
    """`price_vat` is the price with tax, unless it is less than the plain price."""
    concepts = match.name.concepts
    if "tax" not in concepts or _is_net(match):
        return False
    says_with = not concepts.isdisjoint({"with", "gross"})
    if not says_with and "price" not in match.name.own:
        return True
    for other in prices:
        is_plain = other.name.concepts - {"product"} == {"price"}
        least = 0.99 if is_plain and not says_with else _MOST_TAX
        if other.named and (_ratio(match.column, other.column) or 1) < least:
            return True
    return False


def _rivals(prices: list[Match]) -> list[Match]:
    """The prices that differ from the best only by a word that is not known."""
    if not prices or UNKNOWN not in prices[0].name.own:
        return []
    best, *others = prices
    as_good = (m for m in others if UNKNOWN in m.name.own and m.score >= 0.9 * best.score)
    apart = (match for match in as_good if _untested(match.column) != _untested(best.column))
    return [match for match in apart if _ratio(match.column, best.column) not in (None, 1)]


def _untested(column: Column) -> str:
    """The path without its tests, which the entries of one list share."""
    return re.sub(r"\[.*?\]", "", column.path)


def _is_net(match: Match) -> bool:
    return bool(match.name.concepts & {"net", "without"})


def _ratio(one: Column, other: Column) -> float | None:
    """The typical ratio of two columns, over the rows where both have an amount."""
    ratios = _ratios(one, other)
    return median(ratios) if ratios else None


def _ratios(one: Column, other: Column) -> list[float]:
    pairs = ((one.cells[row], other.cells[row]) for row in one.cells.keys() & other.cells.keys())
    amounts = [(amount_of(a[0]), amount_of(b[0])) for a, b in pairs]
    return [a / b for a, b in amounts if a and b]
