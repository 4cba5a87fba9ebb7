"""The parameters and fields of the API that are about comparing prices."""

from functools import partial
from typing import Any

from apiflask import Schema
from marshmallow import ValidationError, fields, validate

from mapper.values.money_words import currency_code
from web.api import field

_DISPLAY = "With `display_currency`: {}, converted and rounded. Null with no rate."
_display_price = partial(field.nullable, _DISPLAY.format("the price"))
_missing_rates = partial(
    field.strings, "The currencies whose missing rates leave the cheapest offer open."
)


class _Currency(fields.String):
    def _deserialize(self, value: Any, attr: str | None, data: Any, **kwargs: Any) -> str:
        code = str(value).upper()
        if currency_code(code) != code:
            raise ValidationError("Must be a currency's code, such as EUR.")
        return code


class PriceParameters(Schema):
    """How prices are shown."""

    display_currency = field.described(
        _Currency, "An ISO 4217 code. Adds `display_price`, which price limits and sorting use."
    )
    ship_to = field.string(
        "The country that `total_price` is for.",
        validate=validate.Regexp(r"[A-Za-z]{2}\Z", error="Must be a country's code, such as DE."),
    )


class Conversion(Schema):
    """What display prices rest on."""

    display_currency = field.string("As it was asked for.")
    rates_date = field.nullable("With `display_currency`: the day of the rates, if any apply.")


class Totals(Schema):
    """The amounts that are worked out for an offer."""

    total_price = field.nullable("With shipping, in `currency`. Null if shipping is not known.")
    display_price = _display_price()
    display_total_price = field.nullable(_DISPLAY.format("the total"))


class PriceFields(Totals):
    """What is added to a product when it is read."""

    lowest_price_30d = field.nullable(
        "This offer's lowest price of the last 30 days. Null if retention has removed some."
    )


class CheapestOffer(Totals):
    """A group's cheapest offer."""

    key = field.string()
    site = field.string()
    seller = field.nullable()
    price = field.string("A decimal.")
    currency = field.nullable("ISO 4217.")
    includes_tax = field.boolean(allow_none=True)
    availability = field.nullable()
    condition = field.nullable()


class Cheapest(Schema):
    """Which of a group's offers is the cheapest."""

    cheapest = field.nested(
        CheapestOffer,
        "Of the whole group. Null if no offer has a price, or a rate is missing.",
        allow_none=True,
    )
    missing_rates = _missing_rates()


class GroupPricePoint(Schema):
    """A group's cheapest offer from one time on. With none, the fields are null."""

    since = field.time()
    key = field.nullable()
    price = field.nullable("A decimal.")
    currency = field.nullable("ISO 4217.")
    display_price = _display_price()
    available = field.boolean("Whether it could be bought.")
    missing_rates = _missing_rates()
