"""The route that completes a query as it is typed."""

from typing import Any

from apiflask import Schema
from flask import Response

from gatherer.catalog.completion.suggest import suggest
from gatherer.catalog.queries import Query
from gatherer.geo.areas import parse_areas
from web.api import field
from web.api.auth import read_api
from web.api.catalog import conditional
from web.api.parameters import SHORT_TEXT, AsOf, Served, repeatable
from web.context import database

blueprint = read_api("api_suggest", "", "Search box")


class SuggestParameters(AsOf, Served):
    """`GET /suggest`"""

    q = field.string("What has been typed so far.", load_default="", validate=SHORT_TEXT)
    sites = repeatable("Only phrases that find this site's products.", "site")
    categories = repeatable("Only phrases that find products in this category.", "category")
    limit = field.limit(10, 50, "The most completions to give.")


class Suggestions(Schema):
    """Completions of a query."""

    items = field.strings("In lower case, commonest first. Each finds a product as `q`.")


@blueprint.get("/suggest")
@blueprint.query(SuggestParameters)
@blueprint.output(Suggestions)
def complete(given: dict[str, Any]) -> Response:
    """Complete what is typed

    The phrases come from listed products' titles, brands and categories. A typo is forgiven.
    """
    query = Query(
        given["q"],
        sites=tuple(given.get("sites", ())),
        categories=tuple(given.get("categories", ())),
        as_of=given.get("as_of"),
        areas=parse_areas(database(), given),
    )
    return conditional({"items": suggest(database(), query, given["limit"])})
