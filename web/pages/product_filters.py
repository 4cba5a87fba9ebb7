"""The Products page's facets and chosen filters, each with the link that turns it on or off."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from gatherer.catalog.search.facets import (
    ALL_OPTIONS,
    OPTION_PREFIX,
    FacetValue,
    PriceRange,
)
from gatherer.catalog.search.results import SearchPage
from mapper.products.product import amount_text
from mapper.values.text import fold

FILTERS = (
    *("site", "seller", "category", "brand", "availability", "currency"),
    *("condition", "on_sale", "variants_of"),
)
FACETS = (
    *("site", "seller", "category", "brand", "price", ALL_OPTIONS),
    *("on_sale", "condition", "availability", "currency"),
)

_SHOWN_VALUES = 8

Given = dict[str, Any]
"""A request's parameters. Only `option` is a list."""


class Choice(NamedTuple):
    label: str
    changes: Given
    """What its link does to the parameters."""
    is_chosen: bool = True
    results: int = 0
    is_estimate: bool = False


def facet_sections(page: SearchPage, given: Given) -> Iterator[tuple[str, list[Choice]]]:
    for name, values in page.facets.items():
        about = name in page.estimated_facets
        choices = [_choice(name, value, given)._replace(is_estimate=about) for value in values]
        shown = [each for at, each in enumerate(choices) if at < _SHOWN_VALUES or each.is_chosen]
        if shown and not (name == "on_sale" and [each.value for each in values] == ["false"]):
            title = "sale" if name == "on_sale" else name.removeprefix(OPTION_PREFIX)
            yield title.capitalize(), shown


def chosen_filters(given: Given) -> list[Choice]:
    """The filters that have no field in the form."""
    labels = {name: _label(name, given[name]) for name in FILTERS if name in given}
    found = [Choice(label, {name: None}) for name, label in labels.items()]
    options = given.get("option", [])
    return found + [Choice(each.replace(":", ": ", 1), _toggled(each, options)) for each in options]


def _choice(name: str, found: FacetValue | PriceRange, given: Given) -> Choice:
    if name.startswith(OPTION_PREFIX):
        text = f"{name.removeprefix(OPTION_PREFIX)}:{found.value}"
        options = given.get("option", [])
        is_chosen = fold(text) in map(fold, options)
        return Choice(found.value, _toggled(text, options), is_chosen, found.results)
    changes: Given = {name: found.value}
    if isinstance(found, PriceRange):
        changes = {"min_price": amount_text(found.min_price)}
        changes |= {"max_price": amount_text(found.max_price)}
        changes |= {} if "display_currency" in given else {"currency": found.currency}
    is_chosen = changes.items() <= given.items()
    label = found.value.split(" > ")[-1] if name == "category" else _label(name, found.value)
    return Choice(label, dict.fromkeys(changes) if is_chosen else changes, is_chosen, found.results)


def _label(name: str, value: str) -> str:
    if name == "variants_of":
        return f"Variants of product {value}"
    if name == "on_sale":
        return "Not on sale" if value == "false" else "On sale"
    return value.replace("_", " ").capitalize() if name in ("availability", "condition") else value


def _toggled(option: str, options: list[str]) -> Given:
    others = [each for each in options if fold(each) != fold(option)]
    return {"option": others if len(others) < len(options) else [*options, option]}
