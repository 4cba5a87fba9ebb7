"""The API's parameters and responses, from which the OpenAPI document is made."""

from collections.abc import Mapping
from datetime import datetime
from decimal import Decimal
from functools import partial
from typing import Any

from apiflask import Schema
from marshmallow import ValidationError, fields, pre_load, validate, validates_schema

from gatherer.catalog.facets import OPTION_PREFIX
from gatherer.catalog.priced_offers import HISTORY_DAYS
from gatherer.catalog.queries import FACETS, SORTS
from gatherer.config.times import parse_time
from gatherer.errors import InvalidError
from gatherer.geo.areas import DEFAULT_RADIUS_KM
from mapper.products.export import FORMATS
from web.api import field
from web.api.price_schemas import (
    Cheapest,
    Conversion,
    GroupPricePoint,
    PriceFields,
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
        lists = {k: [v for v in value if v] for k, value in data.items() if isinstance(value, list)}
        given = {key: value for key, value in {**data, **lists}.items() if value}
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


class Pair(Schema):
    """A named value."""

    name = field.string()
    value = field.string()


class Shipping(Schema):
    """The cheapest delivery to one country."""

    country = field.string()
    cost = field.string("A decimal.")
    currency = field.nullable("ISO 4217.")


class Origin(Schema):
    """Where a product that came from another Gatherer was first gathered."""

    installation = field.string()
    site = field.string()
    key = field.string()
    via = field.strings("The installations that passed it on.")


class ProductSchema(Schema):
    """One offer of one site. An unknown value is null."""

    id = field.nullable("The shop's own id.")
    title = field.string()
    price = field.nullable("A decimal: what a buyer pays now.")
    currency = field.nullable("ISO 4217.")
    url = field.nullable("The product's page.")
    tracking_url = field.nullable("An affiliate link that leads to that page.")
    seller = field.nullable("Who sells it, in a network's or marketplace's feed.")
    image = field.nullable("The main image.")
    brand = field.nullable("The brand or maker.")
    gtin = field.nullable("Its check digit is right.")
    availability = field.nullable(", ".join(AVAILABILITY))
    category = field.nullable("The path, joined by ` > `.")
    description = field.nullable("Plain text.")
    regular_price = field.nullable("The price before a reduction.")
    price_until = field.nullable("When the price is next due to change.")
    includes_tax = field.boolean("Null where the shop does not say.", allow_none=True)
    shipping_cost = field.nullable("A decimal. Null where it depends on the country.")
    shipping = field.list_of(Shipping)
    stock = field.integer(allow_none=True)
    condition = field.nullable("new, used or refurbished")
    mpn = field.nullable("The maker's part number.")
    variant_group = field.nullable("Shared by the variants of one product on one site.")
    images = field.strings()
    category_path = field.strings()
    options = field.list_of(Pair)
    attributes = field.list_of(Pair)
    site = field.string()
    group = field.string("Shared by offers of the same product.")
    key = field.string("Permanent, and unique over all sites.")
    confirmed_at = field.nullable(
        "When the document with this offer was last fetched, or found unchanged."
    )
    origin = field.nested(Origin, "Null unless it came from another Gatherer.", allow_none=True)


class PricedProduct(ProductSchema, PriceFields):
    """An offer, with the amounts that are worked out for it."""


class Result(PricedProduct, Cheapest):
    """A search result."""

    offer_count = field.integer("With `grouped`: the offers in the group.")
    lowest_price = field.nullable(
        "With `grouped`: the price of the group's cheapest offer that can be compared with this "
        "item, in this item's currency."
    )
    near_match = field.boolean(
        "True if it lacks a word of `q`, and follows a few that have them all."
    )
    variant_count = field.integer("With `group_variants`: the product's listed variants.")
    variant_options = field.mapping(
        "With `group_variants`: each option's values in the variants that are not sold out.",
        field.string(),
        field.strings(),
    )


class FacetValue(Schema):
    """One value of a facet."""

    value = field.string()
    count = field.integer()
    min_price = field.string("For `price`: the range's lowest price, a decimal.")
    max_price = field.string("For `price`: its highest.")
    currency = field.string("For `price`: ISO 4217, or XXX for prices that have none.")


class PlaceSchema(Schema):
    """A place."""

    key = field.string("Names it without doubt in `serves`.")
    name = field.string()
    label = field.string("With the places above it.")
    level = field.string("world, country, region, city or local")
    country = field.nullable("ISO 3166 alpha-2.")
    latitude = field.number()
    longitude = field.number()


class PageSchema(Conversion):
    """A page of results."""

    items = field.list_of(Result)
    next = field.nullable("The cursor for the next page, or null on the last.")
    total = field.integer("The items of all pages together.")
    corrected = field.nullable("With `q`: what was searched for instead, if it had a typo.")
    ignored_words = fields.List(
        field.string(),
        metadata={
            "description": "With `q`: the words that were left out, as nothing had them all."
        },
    )
    facets = fields.Dict(field.string(), field.list_of(FacetValue))
    serves = field.nested(PlaceSchema, "With `serves`: the place that it was taken for.")


class PricePointSchema(Schema):
    """A product's state from one time on."""

    since = field.time()
    listed = field.boolean()
    price = field.nullable("A decimal.")
    currency = field.nullable("ISO 4217.")
    availability = field.nullable(", ".join(AVAILABILITY))


class ProductDetail(PricedProduct, Conversion):
    """A product with its past."""

    listed = field.boolean("False once the site no longer has it.")
    history = field.list_of(PricePointSchema)


class Group(Cheapest, Conversion):
    """The offers of one product."""

    group = field.string()
    items = field.list_of(PricedProduct)
    history = field.list_of(GroupPricePoint, "Each change of the cheapest price, oldest first.")


class ChangeSchema(Schema):
    """One product that changed."""

    change = field.choice(("upsert", "delete"))
    key = field.string()
    product = field.nested(ProductSchema, "As it is now, or as it last was.")


class ChangesSchema(Schema):
    """A page of the change feed."""

    items = field.list_of(ChangeSchema)
    next = field.string("The cursor for the next call.")
    more = field.boolean("Whether more changes are ready now.")
    installation = field.string("The id by which other Gatherers know this one.")


class Confirmation(Schema):
    """When a site's offers, or one of them, were last confirmed."""

    site = field.string()
    key = field.string("Only for a single product.")
    origin = field.nested(Origin, allow_none=True)
    confirmed_at = field.string()


class Confirmations(Schema):
    """When every offer was last confirmed."""

    sites = field.list_of(Confirmation, "One for each site and origin.")
    products = field.list_of(Confirmation, "Those that may be older.")
    installation = field.string()


class SiteSchema(Schema):
    """A site."""

    name = field.string()
    products = field.integer()
    confirmed_at = field.nullable("When it was last gathered successfully.")
    serves = field.list_of(PlaceSchema, "The places that it serves, best first.")


class Error(Schema):
    """What went wrong."""

    error = field.string()
    parameter = field.nullable("The parameter at fault, if one is.")
