"""Finds the terms that qualify an amount: its dates, quantity, buyers, scale and tax."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from statistics import median

from mapper.matching.candidates import Candidate
from mapper.matching.column_scores import Match, is_hundredths
from mapper.matching.columns import Column, build_columns
from mapper.matching.keyed_lists import is_repeated
from mapper.matching.nearby_values import PRICE_CONTAINERS, Sibling, find_siblings, outer_siblings
from mapper.matching.price_columns import column_country
from mapper.matching.tax_terms import tax_terms
from mapper.matching.value_signals import as_number, is_flag
from mapper.products.mapping import Rule
from mapper.products.rows import OWN_TEXT, record_rows, without_predicates, xpath_one_of
from mapper.values import codes, dates
from mapper.values.money import parse_amount
from mapper.values.money_words import currency_unit
from mapper.vocabulary.meanings import (
    has_role,
    is_price_unit,
    means,
    mentions,
    qualifier_words,
    words_of,
)

_DECIMALS = re.compile("-?[0-6]")
_MIN_SCALE_SHARE = 0.5


def with_terms(rule: Rule, match: Match, candidate: Candidate) -> Rule:
    in_row = find_siblings(match.column, candidate.assignment.columns)
    depth = _entry_depth(match, candidate)
    listed = _list_rule(rule, match, candidate, depth, in_row) if depth else None
    return listed or replace(rule, terms=_TermFinder(match, candidate, in_row).find())


def _list_rule(
    rule: Rule, match: Match, candidate: Candidate, depth: int, in_row: list[Sibling]
) -> Rule | None:
    """A rule for each entry of a list of prices, or None if the entries have no terms."""
    steps = match.column.steps
    entry, below = _plain_path(steps[:depth]), _plain_path(steps[depth:]) or OWN_TEXT
    rows = [record_rows(each, None, {}) for each in candidate.descendants[entry]]
    columns = build_columns(rows, None)
    inner = [Sibling(c, c.path, True) for c in columns if c.path != below and len(c.steps) <= 2]
    outer = [
        Sibling(each.column, "../" * depth + each.path, False)
        for each in in_row
        if not f"{without_predicates(each.path)}/".startswith(f"{entry}/")
    ]
    terms = _TermFinder(match, candidate, inner + outer, is_list=True).find()
    used = {each.path for each in inner if each.is_audience or each.is_read_by(terms.values())}
    if not used:
        return None
    named = (each for each in inner if means(each.column.full_name, "currency"))
    currencies = (each.path for each in named if each.column.share(currency_unit) > 0.5)
    is_literal = (rule.currency or "").startswith("'")
    return replace(
        rule,
        entries=_entries_path(steps[:depth], candidate.lists, used),
        path=below,
        currency=rule.currency if is_literal else next(currencies, None),
        terms=terms,
    )


def _plain_path(steps: list[re.Match[str]]) -> str:
    return "/".join(step["name"] for step in steps)


def _entry_depth(match: Match, candidate: Candidate) -> int | None:
    """How many steps lead to the entries of a list of prices, if the amount is in one."""
    steps, names = match.column.steps, match.column.names
    in_variant = len((candidate.variants or "").split("/")) if match.column.in_variant else 0
    for count in range(len(steps), in_variant, -1):
        elements = candidate.descendants.get(_plain_path(steps[:count]))
        tags = " ".join(step["name"] for step in steps[max(count - 2, 0) : count])
        is_named = means(tags, *PRICE_CONTAINERS) or means(names[count - 1], "amount")
        if elements and is_repeated(elements) and is_named and not means(tags, "param"):
            return count
    return None


def _entries_path(steps: list[re.Match[str]], lists: dict[str, str], qualifiers: set[str]) -> str:
    """The path to the entries, without a predicate that one of their terms replaces."""
    parts = []
    for count, step in enumerate(steps, 1):
        selector = lists.get(_plain_path(steps[:count]))
        is_opaque = selector in qualifiers or has_role(selector or "", "reference")
        if not selector or (count == len(steps) and is_opaque):
            parts.append(step["name"])
        elif step["code"]:
            parts.append(step[0].rstrip("/"))
        else:
            parts.append(f"{step['name']}[not({selector})]")
    return "/".join(parts)


@dataclass
class _TermFinder:
    """Finds the terms of one amount among its siblings."""

    match: Match
    candidate: Candidate
    siblings: list[Sibling]
    is_list: bool = False

    def find(self) -> dict[str, str]:
        with_header = [*self.siblings, *outer_siblings(self.candidate)]
        terms = {"market": self._first_path(self._is_market) or self._market_in_name()}
        if self.match.field != "shipping_cost":
            terms |= {
                "valid_from": self._first_path(
                    lambda sibling: self._is_price_date(sibling, "start")
                ),
                "valid_until": self._first_path(
                    lambda sibling: self._is_price_date(sibling, "end")
                ),
                "min_quantity": self._first_path(self._is_tier),
                "unless": " or ".join(filter(None, map(self._exclusion, self.siblings))),
                "per": self._first_path(_is_divisor),
                "factor": self._first_path(_is_multiplier) or self._multiplier_word(),
                **tax_terms(self.match, self.candidate.assignment, with_header),
            }
        terms |= self._scale(with_header)
        return {name: path for name, path in terms.items() if path}

    def _first_path(self, test: Callable[[Sibling], object]) -> str:
        return next((sibling.path for sibling in self.siblings if test(sibling)), "")

    def _is_market(self, sibling: Sibling) -> bool:
        is_shipping = self.match.field == "shipping_cost"
        if not sibling.is_attached or not (self.is_list or is_shipping):
            return False
        are_codes = is_shipping and all(re.fullmatch("[A-Z]{2}", text) for text in sibling.texts)
        return mentions(sibling.column.full_name, "market") or (self.is_list and are_codes)

    def _market_in_name(self) -> str:
        """The country of `shipping_cost_de`, if other countries have such columns too."""
        shipping = self.candidate.assignment.chosen.get("shipping_cost", ())
        country = column_country(self.match.column) if self.match in shipping else None
        return f"'{country}'" if country and len(shipping) > 1 else ""

    def _is_price_date(self, sibling: Sibling, side: str) -> bool:
        name = sibling.name
        if not has_role(name, f"price_{side}") or sibling.column.share(_is_date) < 0.8:
            return False
        if side == "end" and self._is_restated_as_current():
            return False
        if owner := self._named_after(sibling):
            return owner is self.match.column
        is_sale = self.match.field not in ("price", "regular_price")
        if means(name, "sale", "discount"):
            return is_sale and sibling.is_attached
        if not (sibling.is_attached or means(name, "price") or mentions(name, "valid")):
            return False
        # Dates next to both a price and its sale price are the sale's.
        sales = self.candidate.assignment.chosen.get("sale_price", ())
        is_shared = any(m.column.container == self.match.column.container for m in sales)
        is_own = sibling.column.path.startswith(("@", f"{self.match.column.path}/"))
        return is_sale or not is_shared or (is_own and sibling.is_attached)

    def _is_restated_as_current(self) -> bool:
        """Whether a sibling such as `spotPrice` gives the same amounts as those that apply now."""
        price = self.match.column
        current = (s for s in self.siblings if means(s.name, "price") and mentions(s.name, "spot"))
        return self.match.field == "price" and any(s.column.cells == price.cells for s in current)

    def _named_after(self, sibling: Sibling) -> Column | None:
        """The amount whose name, of several words, starts the sibling's: `new_price_from`."""
        columns = (c for c in self.candidate.assignment.columns if len(words_of(c.path)) > 1)
        owners = (c for c in columns if sibling.column.path.startswith(c.path))
        amounts = (c for c in owners if c is not sibling.column and means(c.name, "price"))
        return None if sibling.is_attached else next(amounts, None)

    def _is_tier(self, sibling: Sibling) -> bool:
        counts = sibling.column.share(lambda text: codes.quantity(text) is not None)
        is_count = counts == 1 and not sibling.column.share(_is_date)
        # Beside a lone price, a quantity is the stock or the smallest order.
        is_discount = means(" ".join(self.match.column.names[:-1]), "discount")
        is_condition = self.match.field == "sale_price" and means(sibling.name, "min")
        is_tiered = self.is_list or is_discount or is_condition
        return (
            is_tiered and sibling.is_attached and has_role(sibling.name, "price_tier") and is_count
        )

    def _exclusion(self, sibling: Sibling) -> str:
        """A test for an amount that is for some buyers only, by weight, or for a rental."""
        texts = sibling.texts
        is_audience = sibling.is_audience
        if is_audience and sibling.is_attached:
            restricted = set(filter(_is_restriction, texts))
            open_to_all = {text for text in texts if mentions(text, "everyone")} - restricted
            if open_to_all or sibling.column.fill_rate < 1 or sibling.column.share(is_flag) == 1:
                if not _is_group_name(sibling, self.siblings):
                    return ""
                is_public = xpath_one_of(sibling.path, {"", *open_to_all})
                return f"not({is_public})"
        elif sibling.is_attached:
            texts = texts if has_role(sibling.name, "price_kind") else set()
        elif not (is_audience and means(sibling.name, "customer", "price")):
            texts = texts if is_price_unit(sibling.name) else set()
        return xpath_one_of(sibling.path, set(filter(_is_restriction, texts)))

    def _scale(self, siblings: list[Sibling]) -> dict[str, str]:
        """The `decimals` or `plus` term that turns a whole number into an amount."""
        if self.match.column.share(str.isdigit) < 1:
            return {}
        if mentions(self.match.column.name, "micros"):
            return {"decimals": "'6'"}
        if any(each.name in qualifier_words("beside_five_decimals") for each in siblings):
            return {"decimals": "'5'"} if median(map(int, self.match.column.values)) > 1e4 else {}
        if path := self._first_path(lambda each: each.is_attached and mentions(each.name, "nanos")):
            return {"plus": f"sum({path}) div 1000000000"}
        if path := self._first_path(lambda each: each.is_attached and is_hundredths(each.column)):
            return {"plus": f"sum({path}) div 100"}
        for scale in filter(self._is_scale, siblings):
            is_exponent = any(text.startswith("-") for text in scale.texts)
            return {"decimals": f"translate({scale.path}, '-', '')" if is_exponent else scale.path}
        return {}

    def _multiplier_word(self) -> str:
        """The number for a unit such as `万円` or `thousand`, if every amount is counted in it."""
        for sibling in self.siblings:
            is_unit = sibling.is_attached and has_role(sibling.name, "price_kind")
            if (is_unit or is_price_unit(sibling.name)) and sibling.column.fill_rate == 1:
                word, *others = sibling.texts
                amount = parse_amount(f"1 {word}") if word[0].isalpha() and not others else None
                if amount and amount.value >= 1000 and amount.currency != "IRR":
                    return f"'{amount.value}'"
        return ""

    def _is_scale(self, sibling: Sibling) -> bool:
        amount, column, name = self.match.column, sibling.column, sibling.name
        if column.share(_DECIMALS.fullmatch) < _MIN_SCALE_SHARE:
            return False
        is_clear = means(name, "price", "currency") or not mentions(name, "vague_scale")
        if not (sibling.is_attached or (is_clear and has_role(name, "price_scale"))):
            return False
        # "Two decimals" beside 18 and 45 says how to show them, and beside 1800 how to read them.
        digits = max(abs(int(text)) for text in column.values if _DECIMALS.fullmatch(text))
        are_scaled = median(map(as_number, amount.values)) >= 10**digits
        return mentions(name, "decimals") or (are_scaled and mentions(name, "maybe_decimals"))


def _is_group_name(sibling: Sibling, siblings: list[Sibling]) -> bool:
    """Whether this, of the values inside a `<customerGroup>`, is the one that names the group."""
    container = sibling.column.container
    if not mentions(container, "audience"):
        return True
    inside = [each for each in siblings if each.column.container == container]
    return sibling is max(inside, key=lambda s: (len(s.texts), not means(s.name, "type")))


def _is_divisor(sibling: Sibling) -> bool:
    are_round = sibling.column.share(lambda text: re.fullmatch(r"10{0,6}(?:[.,]00?)?", text)) == 1
    is_own_unit = sibling.is_attached and words_of(sibling.name) == ["per"]
    is_named = mentions(sibling.name, "divisor") or is_price_unit(sibling.name)
    return (is_own_unit and sibling.column.share(str.isdigit) == 1) or (are_round and is_named)


def _is_multiplier(sibling: Sibling) -> bool:
    """Only a power of ten is a scale. Any other factor is a margin, or a rate of exchange."""
    name = sibling.name
    is_named = mentions(name, "multiplier") and (sibling.is_attached or means(name, "price"))
    powers = sibling.column.share(lambda text: re.fullmatch(r"0[.,]0{1,5}10*|1|10{3,6}", text))
    return is_named and powers == 1


def _is_restriction(text: str) -> bool:
    return len(text) < 40 and (
        mentions(text, "restricted") or mentions("".join(words_of(text)), "period")
    )


def _is_date(text: str) -> bool:
    with suppress(ValueError):
        dates.parse_datetime(text, day_first=True)
        return len(text) >= 8
    return False
