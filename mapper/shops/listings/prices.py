"""Aligns the amounts of similar tiles in columns, and picks what a buyer pays in each tile."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from decimal import Decimal
from itertools import permutations

from mapper.shops.listings.amounts import PAYABLE, RANGE, TileAmount, tile_amounts
from mapper.shops.listings.titles import TileText
from mapper.values.money_words import possible_currencies

_MAX_TAX_FACTOR = Decimal("1.28")


@dataclass(frozen=True)
class TilePrice:
    """What a buyer pays, and the higher price that the tile shows beside it."""

    now: TileAmount
    former: Decimal | None


def find_prices(titles: list[TileText]) -> dict[TileText, TilePrice]:
    """The price in each tile that has one."""
    rows = {title: tile_amounts(title) for title in titles}
    columns: defaultdict[tuple[object, ...], list[TileAmount]] = defaultdict(list)
    for row in rows.values():
        for each in row:
            columns[each.column].append(each)
    _correct_classes(list(rows.values()))
    varies = any(len({each.value for each in column}) > 1 for column in columns.values())
    for column in columns.values():
        is_fee = varies and len(column) > 2 and len({each.value for each in column}) == 1
        for each in column:
            each.score += len(column) / len(rows) - 1.5 * is_fee
    _mark_net(list(rows.values()))
    prices = {title: _choose(row) for title, row in rows.items()}
    return _without_banners({title: price for title, price in prices.items() if price})


def _correct_classes(rows: list[list[TileAmount]]) -> None:
    """A class means something else in this shop if it leaves most tiles with no price, or if the
    other tiles have their price at that place. `price-and-shipping` is such a class.
    """
    paid = {each.column for row in rows for each in row if each.kind in PAYABLE}
    unpriced = [row for row in rows if not any(each.kind in PAYABLE for each in row)]
    for each in (each for row in unpriced for each in row if each.is_by_class):
        if 2 * len(unpriced) > len(rows) or each.column in paid:
            each.kind = "plain"


def _mark_net(rows: list[list[TileAmount]]) -> None:
    """An amount is net if most tiles have a slightly higher one that is said to include tax."""
    nets = [
        [
            net
            for net, gross in permutations((each for each in row if each.kind in PAYABLE), 2)
            if gross.includes_tax and net.includes_tax is None and net.kind != "sale"
            if 1 < gross.value / net.value < _MAX_TAX_FACTOR and not gross.is_conditional
        ]
        for row in rows
    ]
    if 3 * sum(map(bool, nets)) > 2 * len(rows):
        for net in (each for found in nets for each in found):
            net.kind, net.includes_tax = "net", False


def _without_banners(prices: dict[TileText, TilePrice]) -> dict[TileText, TilePrice]:
    """Drop the few tiles that have their amount in a slogan, where the others have a price."""
    columns = Counter(price.now.column for price in prices.values())
    slogans = {
        title
        for title, price in prices.items()
        if price.now.amount.box is title.box or price.now.unknown_letters > 8
    }
    if 4 * len(slogans) > len(prices):
        return prices
    return {
        title: price
        for title, price in prices.items()
        if title not in slogans or 4 * columns[price.now.column] > len(prices)
    }


def _choose(row: list[TileAmount]) -> TilePrice | None:
    row = [each for each in row if not each.is_hidden] or row
    _mark_savings(row)
    if len(row) == 2 and {each.kind for each in row} == {"struck", "plain"}:
        low, high = sorted(row, key=lambda each: each.value)
        if low.is_by_class and low.value < high.value and not high.unknown_letters:
            low.kind, high.kind = "plain", "struck"  # A former price is never the lower one.
    payable = [each for each in row if each.kind in PAYABLE]
    for low, high in permutations(payable, 2):
        if low.value < high.value and low.line != high.line and low.has_remark:
            low.is_conditional |= high.kind in ("plain", "sale") and not high.unknown_letters
    if any(not each.is_conditional and not each.unknown_letters for each in payable):
        row = [each for each in row if not (each.is_conditional and each in payable)]
        payable = [each for each in payable if not each.is_conditional]
    best = max(payable, key=lambda each: each.score, default=None)
    if best is None:
        return None
    for other in payable:
        if _replaces(other, best):
            best = other
    higher = [each for each in row if each.value > best.value and _is_same_currency(each, best)]
    former = (each for each in higher if _is_former(each, best, row) and not each.amount.unclear)
    return TilePrice(best, next((each.value for each in former), None))


def _mark_savings(row: list[TileAmount]) -> None:
    """Of three amounts, the one that is the difference of the others is no price."""
    for old, new, saved in permutations(row, 3) if len(row) <= 4 else ():
        is_sum = old.value == new.value + saved.value and new.value != saved.value
        is_likelier = (new.score, new.value) > (saved.score, saved.value)
        is_as_likely = abs(new.score - saved.score) < 0.7 and new.value > saved.value
        if is_sum and new.kind in PAYABLE and (is_likelier or is_as_likely):
            saved.kind = "other"


def _replaces(other: TileAmount, best: TileAmount) -> bool:
    if other is best or not _is_same_currency(other, best) or other.kind == "net":
        return False
    if best.kind == "net":
        return 1 < other.value / best.value < _MAX_TAX_FACTOR
    if other.unknown_letters or other.value >= best.value:
        return False
    pieces = best.value / other.value
    if other.after.startswith(("/", "per ", "each")) and abs(pieces - round(pieces)) < pieces / 500:
        return False  # The price of one piece of a set.
    if best.kind == "regular" or (other.kind == "sale" and best.kind != "sale"):
        return other.value > best.value / 20
    if best.includes_tax and not other.includes_tax:
        return False
    gap = max(other.amount.start - best.amount.end, best.amount.start - other.amount.end)
    is_alike = other.score > best.score - 1.4 and (other.kind == "sale" or best.kind != "sale")
    return (
        is_alike and gap <= 25 and other.value > best.value / 5 and not other.before.endswith("(")
    )


def _is_former(other: TileAmount, price: TileAmount, row: list[TileAmount]) -> bool:
    if other.kind in ("struck", "regular") and not RANGE.fullmatch(other.before):
        return True
    bare = {each.value for each in row if each.kind != "other" and not each.unknown_letters}
    is_bare = other.kind in ("plain", "sale") and not (other.before or price.before)
    is_pair = len(bare) == 2 and is_bare
    return is_pair and other.includes_tax == price.includes_tax


def _is_same_currency(one: TileAmount, other: TileAmount) -> bool:
    signs = one.amount.sign, other.amount.sign
    if signs[0] == signs[1]:
        return True
    own, theirs = (set(possible_currencies(sign or "")) for sign in signs)
    return not own or not theirs or not own.isdisjoint(theirs)
