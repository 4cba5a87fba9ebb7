"""The parameters of the routes that read the catalogue."""

from collections.abc import Mapping
from datetime import datetime
from decimal import Decimal
from functools import partial
from typing import Any

from apiflask import Schema
from marshmallow import ValidationError, fields, pre_load, validate, validates_schema

from gatherer.catalog.priced_offers import HISTORY_DAYS
from gatherer.catalog.queries import FACETS, SORTS
from gatherer.catalog.search.facets import OPTION_PREFIX
from gatherer.config.times import parse_time
from gatherer.errors import InvalidError
from gatherer.geo.areas import DEFAULT_RADIUS_KM
from mapper.products.export import FORMATS
from web.api import field
from web.api.price_schemas import (
    PriceParameters,
)

AVAILABILITY = ("in_stock", "out_of_stock", "preorder", "backorder")
CONDITIONS = ("new", "used", "refurbished")

_SORT_SPELLINGS = {
    "price_asc": "price",
    "price_desc": "-price",
    "title_asc": "title",
    "title_desc": "-title",
}
SHORT_TEXT = [
    validate.Length(max=500),
    validate.ContainsNoneOf("\0", error="Must not hold a NUL character."),
]


def _not_negative(amount: Decimal) -> None:
    if amount < 0:
        raise ValidationError("Must not be negative.")


def _is_facet(name: str) -> None:
    is_option = name.startswith(OPTION_PREFIX) and name.removeprefix(OPTION_PREFIX).strip()
    if not (is_option or name in FACETS) or len(name) > 200:
        raise ValidationError(f"Must be one of: {', '.join(FACETS)}, option:NAME.")


def repeatable(description: str, data_key: str | None = None, choices: tuple[str, ...] = ()) -> Any:
    each = field.string(validate=validate.OneOf(choices) if choices else SHORT_TEXT)
    text, at_most = f"{description} Repeat it for several.", validate.Length(max=50)
    return field.described(fields.List, text, each, validate=at_most, data_key=data_key)


class _Time(fields.DateTime):
    def _deserialize(self, value: Any, attr: str | None, data: Any, **kwargs: Any) -> datetime:
        try:
            return parse_time("as_of", str(value))
        except InvalidError as error:
            raise ValidationError(str(error)) from error


time_field = partial(field.described, _Time)


class Parameters(Schema):
    @pre_load
    def _drop_empty(self, data: Mapping[str, Any], **_: Any) -> dict[str, Any]:
        """`brand=` from a form's empty field means no filter."""
        kept = {k: list(filter(None, v)) if isinstance(v, list) else v for k, v in data.items()}
        given: dict[str, Any] = {key: value for key, value in kept.items() if value}
        if "facets" in given:
            given["facets"] = [name for text in given["facets"] for name in text.split(",")]
        if "sort" in given:
            given["sort"] = _SORT_SPELLINGS.get(given["sort"], given["sort"])
        return given


class AsOf(Parameters):
    """The one parameter that every read takes."""

    as_of = time_field("The catalogue as it was at this time: ISO 8601, UTC by default.")


class Served(Parameters):
    """The parameters that pick sites by the places that they serve."""

    serves = field.string(
        "A place's name or key, such as `Porto`, `Paris, Texas` or `PT`. "
        "A site counts if it serves the place, one that holds it, or a part of it.",
        validate=SHORT_TEXT,
    )
    near = field.string(
        "`LAT,LON`. A site counts if it serves that point, or a place within the radius."
    )
    radius_km = field.string(f"The distance from `near`; {DEFAULT_RADIUS_KM} by default.")


class ProductParameters(AsOf, PriceParameters):
    """`GET /products/KEY`"""


class GroupParameters(AsOf, Served, PriceParameters):
    """`GET /groups/GROUP`"""

    sort = field.choice(("price", "total_price"), "What the offers are compared by.")
    history_days = field.integer(
        "How far back `history` goes.", load_default=HISTORY_DAYS, validate=validate.Range(0, 3660)
    )


class SearchParameters(AsOf, Served, PriceParameters):
    """`GET /products`"""

    text = field.string(
        "Words to find. Typos, other forms and a word too many are forgiven.",
        data_key="q",
        validate=SHORT_TEXT,
    )
    exact = field.boolean("Forgive nothing: every word of `q` must occur, whole or as a beginning.")
    sites = repeatable("A site's name.", "site")
    sellers = repeatable("A seller's name, in any case.", "seller")
    brands = repeatable("A brand, in any case.", "brand")
    categories = repeatable("A category such as `Kitchen > Pans`, with all below it.", "category")
    availability = repeatable("A state.", choices=AVAILABILITY)
    conditions = repeatable("A condition that the shop states.", "condition", CONDITIONS)
    on_sale = field.boolean("Whether the price is below the `regular_price`.")
    options = repeatable(
        "A name and a value, such as `color:Blue`, in any case. Any value of one option will do, "
        "and every option is needed.",
        "option",
    )
    variants_of = field.integer(
        "A product's `key`: only that product and its variants.",
        validate=validate.Range(1, 2**63 - 1),
    )
    currency = field.string(
        "An ISO 4217 code.",
        validate=validate.Regexp(r"[A-Za-z]{3}\Z", error="Must be a code such as EUR."),
    )
    min_price = field.decimal(
        "The lowest price, in `display_currency` or else in each product's own.",
        validate=_not_negative,
    )
    max_price = field.decimal(
        "The highest price, in `display_currency` or else in each product's own.",
        validate=_not_negative,
    )
    gtin = field.string(
        "A GTIN.", validate=validate.Regexp(r"[0-9]{8,14}\Z", error="Must be 8 to 14 digits.")
    )
    shop_id = field.string("The shop's own id for a product.", data_key="id", validate=SHORT_TEXT)
    sort = field.choice(
        SORTS, "The order. Without `display_currency`, prices sort within each currency."
    )
    one_per_group = field.boolean(
        "Give only the cheapest matching offer of each group.", data_key="grouped"
    )
    one_per_product = field.boolean(
        "Give only the cheapest matching variant of each product.", data_key="group_variants"
    )
    facets = field.described(
        fields.List,
        f"Count the matching offers by one of {', '.join(FACETS)}, or by an option's values: "
        "`option:color`, or `option:*` for the commonest options. Repeat it for several.",
        field.string(validate=_is_facet),
        validate=validate.Length(max=50),
    )
    exact_counts = field.boolean(
        "Count `total` and `facets` exactly even if `q` has over 10,000 results. It is slower."
    )
    limit = field.limit(20)
    cursor = field.string("`next` from the page before, with the same other parameters.")

    @validates_schema
    def _ordered_prices(self, data: dict[str, Any], **_: Any) -> None:
        if "max_price" in data and data.get("min_price", 0) > data["max_price"]:
            raise ValidationError("Must not be more than max_price.", "min_price")


class ChangeParameters(Parameters):
    """`GET /changes`"""

    cursor = field.string("`next` from the last call. Leave it out to get everything.")
    limit = field.limit(200, 900)


class ExportParameters(AsOf, Served):
    """`GET /export`"""

    site = field.string("Only this site's products.", validate=SHORT_TEXT)
    sellers = repeatable("Only this seller's offers.", "seller")
    format = field.choice(FORMATS, "The format.", load_default="jsonl")
