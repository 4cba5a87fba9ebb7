"""The catalogue's responses, from which the OpenAPI document is made."""

from apiflask import Schema
from marshmallow import fields

from web.api import field
from web.api.parameters import AVAILABILITY
from web.api.price_schemas import (
    Cheapest,
    Conversion,
    GroupPricePoint,
    PriceFields,
)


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
    total_estimated = field.boolean(
        "Whether `total` is an estimate. It can be only if `q` has over 10,000 results, and never "
        "with `exact_counts`."
    )
    corrected = field.nullable("With `q`: what was searched for instead, if it had a typo.")
    ignored_words = fields.List(
        field.string(),
        metadata={
            "description": "With `q`: the words that were left out, as nothing had them all."
        },
    )
    facets = fields.Dict(field.string(), field.list_of(FacetValue))
    estimated_facets = field.described(
        fields.List,
        "With `facets`: those whose counts are estimates, as for `total`.",
        field.string(),
    )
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
