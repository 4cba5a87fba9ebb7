"""Assigns columns to fields jointly, so that no column serves two."""

from collections import defaultdict
from dataclasses import dataclass

from mapper.products.mapping import Rule
from mapper.products.matching.columns import Column
from mapper.products.matching.prices import MONEY, choose_prices, price_rule
from mapper.products.matching.scoring import Match
from mapper.products.matching.vocabulary import means, means_only
from mapper.products.values.money import column_mark, parse_amount

_SHOP_SIGNS = frozenset({"gtin", "currency", "availability", "stock", "brand", "image", "mpn"})
_FALLBACK_SCORE = {"title": 0.42, "id": 0.6, "description": 0.55}
_ALL_COLUMNS = ("image", "visible", "hidden")
_VARIANT_FIRST = frozenset({"id", "gtin", "mpn", "stock", "availability", "url", "currency"})
_LEVEL_SEPARATORS = (">", "»", "|", "\\", "›", "→", "/")
_MOST_KEY_COLUMNS = 4


@dataclass
class Assignment:
    """The columns chosen for each field, in order of preference."""

    chosen: dict[str, list[Match]]
    matches: list[Match]
    columns: list[Column]

    def score(self, field: str) -> float:
        """How sure the best column of a field is, or 0."""
        return max((match.score for match in self.chosen.get(field, ())), default=0.0)

    def named(self, field: str) -> bool:
        """Whether the field was found by its name."""
        return any(match.named for match in self.chosen.get(field, ()))

    def rules(self) -> dict[str, tuple[Rule, ...]]:
        """The fields of a mapping."""
        amounts = (m.column.values for field in MONEY for m in self.chosen.get(field, ()))
        mark = column_mark(value for values in amounts for value in values)
        rules = {
            field: tuple(self._rule(match, mark) for match in matches)
            for field, matches in self.chosen.items()
        }
        rules["option"] = tuple(
            Rule(column.path, reason="it tells variants apart") for column in self._options()
        )
        if "id" not in self.chosen:
            reason = "there is no id, and this tells products apart whatever their price"
            rules["key"] = tuple(Rule(column.path, reason=reason) for column in self._key())
        return {field: found for field, found in rules.items() if found}

    def private_paths(self) -> tuple[str, ...]:
        """What the shop itself pays, which must not reach a public catalogue."""
        return tuple(
            column.path
            for column in self._unused()
            if any(means(name, "purchase", "cost") for name in column.names)
            and not any(means(name, "shipping") for name in column.names)
            and column.share(parse_amount) > 0.5
        )

    def _rule(self, match: Match, mark: str | None) -> Rule:
        if match.field in MONEY:
            return price_rule(match, self.matches, mark)
        if match.field == "category":
            return match.rule(split=_level_separator(match.column))
        if match.field == "image":
            return match.rule(split=_list_separator(match.column))
        return match.rule()

    def _unused(self) -> list[Column]:
        used = {match.column for matches in self.chosen.values() for match in matches}
        return [column for column in self.columns if column not in used and not column.is_selector]

    def _options(self) -> list[Column]:
        has_variants = "variant_group" in self.chosen or any(c.in_variant for c in self.columns)
        return [
            column
            for column in (self._unused() if has_variants else ())
            if column.length <= 60
            and (
                means_only(
                    " ".join(column.names[-2:]), "option", "name value variant param wrapper"
                )
                or means_only(column.names[-1], "option", "name value")
                or (column.in_variant and column.path.endswith("]"))
                or (column.in_variant and means_only(column.names[-1], "name", "variant"))
            )
        ]

    def _key(self) -> list[Column]:
        """The fewest steady columns that make the sampled rows distinct."""
        firsts = {field: matches[0].column for field, matches in self.chosen.items()}
        for field in ("url", "gtin"):
            if (column := firsts.get(field)) and column.distinct == column.fill == 1:
                return [column]
        steady = [firsts[field] for field in ("url", "gtin", "mpn", "brand") if field in firsts]
        steady += [column for column in self._unused() if not column.share(parse_amount)]
        steady += [firsts[field] for field in ("category", "description") if field in firsts]
        key = [match.column for match in self.chosen.get("title", ())]
        for column in steady:
            if len(key) < _MOST_KEY_COLUMNS and _distinct([*key, column]) > _distinct(key):
                key.append(column)
        return key


def assign(matches: list[Match], columns: list[Column], *, product_named: bool) -> Assignment:
    """Give each field its best free column, then others for the rows which that leaves empty."""
    shop_like = product_named or any(match.field in _SHOP_SIGNS for match in matches)
    chosen = defaultdict(list, choose_prices(matches, shop_like=shop_like))
    taken = {match.column for found in chosen.values() for match in found}
    open_matches = [match for match in matches if match.field not in MONEY]
    # A lone description is the title, as a product cannot do without one.
    titles = [m for m in open_matches if m.field == "title" and m.column not in taken]
    for match in [*titles[:1], *open_matches]:
        if match.column not in taken and not chosen[match.field]:
            chosen[match.field].append(match)
            taken.add(match.column)
    for match in open_matches:
        if match.column not in taken and _adds_to(match, chosen[match.field]):
            chosen[match.field].append(match)
            taken.add(match.column)
    for field in _VARIANT_FIRST:
        chosen[field].sort(key=lambda match: not match.column.in_variant)
    if not chosen["sale_price"]:
        for field in ("sale_start", "sale_end", "sale_period"):
            chosen[field].clear()
    return Assignment({field: found for field, found in chosen.items() if found}, matches, columns)


def _adds_to(match: Match, earlier: list[Match]) -> bool:
    if not match.named or match.score < _FALLBACK_SCORE.get(match.field, 0.45):
        return False
    if match.field in _ALL_COLUMNS:
        return "thumb" not in match.name.concepts or _fills_gaps(match, earlier)
    more_specific = match.column.in_variant and not any(m.column.in_variant for m in earlier)
    return (more_specific and match.field in _VARIANT_FIRST) or _fills_gaps(match, earlier)


def _fills_gaps(match: Match, earlier: list[Match]) -> bool:
    return bool(match.column.cells.keys() - {row for m in earlier for row in m.column.cells})


def _distinct(columns: list[Column]) -> int:
    rows = range(columns[0].rows if columns else 0)
    return len({tuple(tuple(column.cells.get(row, ())) for column in columns) for row in rows})


def _level_separator(column: Column) -> str | None:
    for separator in _LEVEL_SEPARATORS:
        share = column.share(lambda text, sign=separator: sign in text)  # type: ignore[misc]
        if share > (0.5 if separator == "/" else 0):
            return separator
    return ">"


def _list_separator(column: Column) -> str | None:
    joined = (s for s in ",|; " for text in column.values if f"{s}http" in text.replace(f"{s} ", s))
    return next(joined, None)
