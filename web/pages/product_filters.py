"""The Products page's facets and chosen filters, each with the link that turns it on or off."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from gatherer.catalog.name_keys import category_levels, category_text, name_key
from gatherer.catalog.search.facets import ALL_OPTIONS, OPTION_PREFIX, FacetValue, PriceRange
from gatherer.catalog.search.results import SearchPage
from gatherer.store.offer_terms import NO_CURRENCY
from mapper.products.product import amount_text
from web.pages.product_search import REPEATABLE, Given, is_on

FACETS = (
    *("category", "brand", "site", "seller", "price", ALL_OPTIONS),
    *("on_sale", "condition", "availability", "currency"),
)
KEPT_BY_CLEARING = "q", "sort", "grouped", "group_variants", "display_currency", "as_of"

_SHOWN_VALUES = 6
_TITLES = {"on_sale": "Sale", "availability": "Stock"}
_BOUNDS = {"min_price": "from", "max_price": "up to"}
_WORDINGS = {
    "on_sale": "{}",
    "currency": "Currency: {}",
    "serves": "Serves {}",
    "variants_of": "Variants of one product",
    "exact": "Exact words",
}


class Choice(NamedTuple):
    label: str
    changes: Given
    """What its link does to the parameters."""
    is_chosen: bool = True
    results: int | None = None
    is_estimate: bool = False


class Facet(NamedTuple):
    title: str
    shown: list[Choice]
    more: list[Choice]


def facet_sections(page: SearchPage, given: Given) -> Iterator[Facet]:
    """Those that offer a choice, or hold one."""
    for name, values in page.facets.items():
        about = name in page.estimated_facets
        choices = [_choice(name, value, given)._replace(is_estimate=about) for value in values]
        if name == "category":
            choices = _chosen_categories(given) + [c for c in choices if not c.is_chosen]
        if any(each.is_chosen for each in choices) or _is_a_choice(name, values):
            title = _TITLES.get(name, name.removeprefix(OPTION_PREFIX).capitalize())
            first = len(choices) if len(choices) <= _SHOWN_VALUES + 2 else _SHOWN_VALUES
            shown = [each for at, each in enumerate(choices) if at < first or each.is_chosen]
            yield Facet(title, shown, [each for each in choices[first:] if not each.is_chosen])


def chosen_filters(given: Given) -> Iterator[Choice]:
    """Every filter that narrows the search, with the change that takes it off."""
    for name in REPEATABLE:
        for value in given.get(name, ()):
            title = "" if name in ("option", "availability", "condition") else f"{name}: "
            label = title.capitalize() + _label(name, value)
            yield Choice(label, _toggled(name, value, given))
    if bounds := [f"{word} {given[name]}" for name, word in _BOUNDS.items() if name in given]:
        unit = given.get("display_currency") or given.get("currency", "")
        label = _label("price", f"Price {' '.join(bounds)} {unit.upper()}")
        yield Choice(label, dict.fromkeys(_BOUNDS))
    if "near" in given:
        within = f"Within {given['radius_km']} km of" if "radius_km" in given else "Near"
        yield Choice(f"{within} {given['near']}", {"near": None, "radius_km": None})
    for name, wording in _WORDINGS.items():
        if name in given and (name != "exact" or is_on(given, name)):
            yield Choice(wording.format(_label(name, given[name])), {name: None})


def _is_a_choice(name: str, values: Sequence[FacetValue | PriceRange]) -> bool:
    if name == "on_sale":
        return any(each.value == "true" for each in values)
    return len(values) > (name in ("site", "currency", "price"))


def _chosen_categories(given: Given) -> list[Choice]:
    """The levels of the chosen category. The link of each goes back to the one above it."""
    levels = category_levels(given["category"][0]) if len(given.get("category", ())) == 1 else []
    return [Choice(level, {"category": " > ".join(levels[:at])}) for at, level in enumerate(levels)]


def _choice(name: str, found: FacetValue | PriceRange, given: Given) -> Choice:
    label, value = _label(name, found.value), found.value
    if name.startswith(OPTION_PREFIX):
        name, value = "option", f"{name.removeprefix(OPTION_PREFIX)}:{value}"
    if name in REPEATABLE:
        is_chosen = _key(name, value) in (_key(name, each) for each in given.get(name, ()))
        if name == "category":
            return Choice(value.split(" > ")[-1], {name: value}, is_chosen, found.results)
        return Choice(label, _toggled(name, value, given), is_chosen, found.results)
    changes: Given = {name: value}
    if isinstance(found, PriceRange):
        changes = {"min_price": amount_text(found.min_price)}
        changes |= {"max_price": amount_text(found.max_price)}
        changes |= {} if "display_currency" in given else {"currency": found.currency}
    is_chosen = all(given.get(key) == wanted for key, wanted in changes.items())
    return Choice(label, dict.fromkeys(changes) if is_chosen else changes, is_chosen, found.results)


def _label(name: str, value: str) -> str:
    if name in ("price", "currency"):
        return value.removesuffix(NO_CURRENCY).strip() or "No currency"
    if name == "on_sale":
        return "On sale" if is_on({name: value}, name) else "Not on sale"
    if name == "category":
        return " › ".join(category_levels(value))
    if name == "option":
        return value[:1].upper() + value[1:].replace(":", ": ", 1)
    return value.replace("_", " ").capitalize() if name in ("availability", "condition") else value


def _key(name: str, value: str) -> str:
    return name_key(category_text(value) if name == "category" else value)


def _toggled(name: str, value: str, given: Given) -> Given:
    chosen = given.get(name, [])
    others = [each for each in chosen if _key(name, each) != _key(name, value)]
    return {name: others if len(others) < len(chosen) else [*chosen, value]}
