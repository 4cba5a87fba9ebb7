"""The routes that manage watched prices. They need an admin token."""

from decimal import Decimal
from typing import Any

from apiflask import Schema
from marshmallow import ValidationError, fields, validate

from gatherer.admin import watches
from gatherer.alerts.watches.prices import NoPrice, PricedWatch
from mapper.products.product import amount_text, time_text
from mapper.values.money import unambiguous_text
from web.api import field, parameters, schemas
from web.api.auth import admin_api
from web.context import database

blueprint = admin_api("admin_watches", "/watches", "Watches")

_GROUP = "Whether it covers the cheapest offer of the product's group."


class _Target(fields.String):
    """Text as an admin would type it. A JSON number has only one reading."""

    def _deserialize(self, value: Any, *_: Any, **__: Any) -> str:
        if type(value) in (int, float) and abs(value) < 10**12:
            return unambiguous_text(Decimal(str(value)))
        if not isinstance(value, str):
            raise ValidationError("Not a price.")
        return value


class WatchParameters(parameters.Parameters):
    """`GET /admin/watches`"""

    limit = field.limit(100)
    offset = field.integer("How many to skip.", load_default=0, validate=validate.Range(0, 10**9))


class WatchChangeSchema(Schema):
    """What is left out stays as it is."""

    target = field.described(
        _Target, "Such as `29.90` or `€ 29,90`. With null, every change is told.", allow_none=True
    )
    group = field.boolean(_GROUP)


class NewWatchSchema(WatchChangeSchema):
    """A product to watch."""

    key = field.integer("The product's key.", required=True, validate=validate.Range(min=1))


class WatchSchema(Schema):
    """A watch, and the price that counts for it now."""

    id = field.integer()
    key = field.string("The watched product's.")
    title = field.string()
    group = field.boolean(_GROUP)
    target = field.nullable()
    currency = field.nullable("Of `target` and `price`.")
    price = field.nullable("That of `offer`, converted if need be.")
    offer = field.nested(schemas.ProductSchema, "The best offer that counts.", allow_none=True)
    no_price = field.nullable(f"Why none counts: {', '.join(NoPrice)}.")
    missing_rates = field.strings("The currencies of offers that lack an exchange rate.")
    unchecked_sites = field.strings("The offers' sites that are paused or have no schedule.")
    target_met = field.boolean()
    alerted_at = field.nullable("When it last had something to tell.")
    has_channel = field.boolean("Whether any channel takes the event `watch`.")


class ListedWatchSchema(WatchSchema):
    """A watch in the list."""


class WatchListSchema(Schema):
    """A part of the watches, the newest first."""

    items = field.list_of(ListedWatchSchema)
    total = field.integer()


def _as_json(*found: PricedWatch) -> list[dict[str, Any]]:
    has_channel = watches.has_watch_channel(database())
    return [
        {
            "id": each.watch.id,
            "key": str(each.watch.key),
            "title": each.watch.title,
            "group": each.watch.whole_group,
            "target": amount_text(each.watch.target),
            "currency": each.currency,
            "price": amount_text(each.amount),
            "offer": each.best and each.best.as_json(),
            "no_price": each.no_price,
            "missing_rates": each.missing_rates,
            "unchecked_sites": each.unchecked_sites,
            "target_met": each.meets_target,
            "alerted_at": time_text(each.watch.alerted_at),
            "has_channel": has_channel,
        }
        for each in found
    ]


@blueprint.get("")
@blueprint.input(WatchParameters, location="query", arg_name="given")
@blueprint.output(WatchListSchema)
def list_watches(given: dict[str, Any]) -> dict[str, Any]:
    """List the watches, with their prices"""
    found = watches.list_watches(database(), given["limit"], given["offset"])
    return {"items": _as_json(*found), "total": watches.count_watches(database())}


@blueprint.post("")
@blueprint.input(NewWatchSchema, arg_name="given")
@blueprint.output(WatchSchema, status_code=201)
def add_watch(given: dict[str, Any]) -> dict[str, Any]:
    """Watch a product or its group

    A target that is met already sends no alert, and `target_met` says so.
    """
    key, target, whole_group = given["key"], given.get("target"), given.get("group", False)
    return _as_json(watches.add_watch(database(), key, target, whole_group=whole_group))[0]


@blueprint.get("/<int:watch_id>")
@blueprint.output(WatchSchema)
def one_watch(watch_id: int) -> dict[str, Any]:
    """Get a watch"""
    return _as_json(watches.watch_with_id(database(), watch_id))[0]


@blueprint.patch("/<int:watch_id>")
@blueprint.input(WatchChangeSchema, arg_name="given")
@blueprint.output(WatchSchema)
def change_watch(watch_id: int, given: dict[str, Any]) -> dict[str, Any]:
    """Change a watch's target, or what it covers"""
    watch = watches.watch_with_id(database(), watch_id).watch
    target = (given["target"] or "") if "target" in given else None
    changed = watches.change_watch(database(), watch, target, whole_group=given.get("group"))
    return _as_json(changed)[0]


@blueprint.delete("/<int:watch_id>")
@blueprint.output({}, status_code=204)
def remove_watch(watch_id: int) -> str:
    """Stop watching"""
    watches.remove_watch(database(), watches.watch_with_id(database(), watch_id).watch)
    return ""
