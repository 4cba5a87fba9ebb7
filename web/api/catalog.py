"""The routes that read the catalogue, and their ETags."""

from hashlib import sha256
from typing import Any

from flask import Response, jsonify, request
from msgspec import Raw, json

from gatherer.catalog import offers
from gatherer.catalog.affiliated import confirmations
from gatherer.catalog.change_feed import changes_since
from gatherer.catalog.option_filters import parse_option
from gatherer.catalog.priced_offers import lowest_price, priced_group, priced_product
from gatherer.catalog.queries import Query
from gatherer.catalog.search.facets import FacetValue, PriceRange
from gatherer.catalog.search.results import SearchPage, search
from gatherer.errors import InvalidError, NotFoundError
from gatherer.geo.areas import PARAMETERS, parse_areas
from gatherer.geo.store.imports import load_gazetteer
from gatherer.geo.store.scopes import SiteScope, offers_serving, scopes_of_sites, sites_serving
from gatherer.store import preferences, sites
from mapper.places.gazetteer import Gazetteer
from mapper.places.place import Place
from mapper.products.product import amount_text, time_text
from web.api import field, parameters, prices, schemas
from web.api.auth import read_api
from web.context import database
from web.downloads import export_response

blueprint = read_api("api", "", "Catalogue")


@blueprint.get("/products")
@blueprint.query(parameters.SearchParameters)
@blueprint.output(schemas.PageSchema)
def search_products(given: dict[str, Any]) -> Response:
    """Search products

    Pages come from one snapshot of the catalogue, so none repeats or skips a product.
    """
    limit, cursor, facets = given.pop("limit"), given.pop("cursor", None), given.pop("facets", ())
    exact_counts = given.pop("exact_counts", False)
    if "currency" in given:
        given["currency"] = given["currency"].upper()
    given["options"] = list(map(parse_option, given.get("options", ())))
    given |= {name: tuple(value) for name, value in given.items() if isinstance(value, list)}
    store = database()
    areas = parse_areas(store, {name: given.pop(name, None) for name in PARAMETERS})
    query = Query(**given, areas=areas)
    page = search(
        store, query, limit=limit, cursor=cursor, facets=facets, exact_counts=exact_counts
    )
    groups = offers_serving(store, areas, page.offers)
    body: dict[str, Any] = {
        "items": [_result(item, groups.get(item.group), page) for item in page.items],
        "next": page.next,
        "total": page.total,
        "total_estimated": page.total_estimated,
        "corrected": page.corrected,
        "ignored_words": list(page.ignored_words),
        **prices.conversion(page.comparison),
    }
    for item, result in zip(page.items, body["items"], strict=True):
        if variants := page.variants.get(item.key):
            result |= {"variant_count": variants.listed, "variant_options": variants.options}
        result["near_match"] = item.key in page.near_matches
    if areas and areas[0].place:
        gazetteer = load_gazetteer(store)
        body["serves"] = _place(gazetteer.place(areas[0].place), gazetteer)
    if facets:
        body["estimated_facets"] = list(page.estimated_facets)
        body["facets"] = {
            name: list(map(_facet_value, found)) for name, found in page.facets.items()
        }
    body["items"] = Raw(json.encode(body["items"]))  # Once, for the answer and for its ETag.
    # A cursor holds the time of the request, so only its snapshot's number counts here.
    state = page.sequence, page.comparison.rates.edition
    return conditional(body, same_if=[body | {"next": bool(page.next)}, *state])


def _facet_value(found: FacetValue | PriceRange) -> dict[str, Any]:
    value = {"value": found.value, "count": found.results}
    if isinstance(found, PriceRange):
        low, high = map(amount_text, (found.min_price, found.max_price))
        value |= {"min_price": low, "max_price": high, "currency": found.currency}
    return value


def _place(place: Place, gazetteer: Gazetteer) -> dict[str, Any]:
    shown = ("key", "name", "level", "country", "latitude", "longitude")
    return {name: getattr(place, name) for name in shown} | {"label": gazetteer.label(place)}


def _result(
    item: offers.StoredProduct, group: list[offers.StoredProduct] | None, page: SearchPage
) -> dict[str, Any]:
    result = prices.priced(item, page.comparison, page.recent_lows)
    if group is not None:
        lowest = amount_text(lowest_price(item, group, page.comparison))
        result |= {"offer_count": len(group), "lowest_price": lowest}
        result |= prices.cheapest(group, page.comparison)
    return result


@blueprint.get("/products/<int:key>")
@blueprint.query(parameters.ProductParameters)
@blueprint.output(schemas.ProductDetail)
def one_product(key: int, given: dict[str, Any]) -> Response:
    """Get one product, with its price history"""
    found, listed = offers.find_product(database(), key, given.get("as_of"))
    history = [
        {
            "since": time_text(point.since),
            "listed": point.listed,
            "price": amount_text(point.price),
            "currency": point.currency,
            "availability": point.availability,
        }
        for point in offers.price_history(database(), key, given.get("as_of"))
    ]
    choices = prices.choices(given)
    comparison, recent = priced_product(database(), found, choices, given.get("as_of"))
    body = prices.priced(found, comparison, recent if listed else {})
    body |= {"listed": listed, "history": history, **prices.conversion(comparison)}
    return conditional(body, same_if=[body, comparison.rates.edition])


@blueprint.get("/groups/<int:group>")
@blueprint.query(parameters.GroupParameters)
@blueprint.output(schemas.Group)
def one_group(group: int, given: dict[str, Any]) -> Response:
    """List a group's offers

    The cheapest of those that can be bought comes first.
    """
    choices, areas = prices.choices(given), parse_areas(database(), given)
    days = given["history_days"]
    found = priced_group(database(), group, choices, given.get("as_of"), areas, days)
    if not found:
        raise NotFoundError(f"There is no group {group}.")
    comparison = found.comparison
    body = {
        "group": str(group),
        "items": [prices.priced(item, comparison, found.recent_lows) for item in found.offers],
        **prices.cheapest(found.offers, comparison),
        **prices.conversion(comparison),
        "history": [prices.history_point(point, comparison) for point in found.history],
    }
    return conditional(body, same_if=[body, comparison.rates.edition])


@blueprint.get("/changes")
@blueprint.query(parameters.ChangeParameters)
@blueprint.output(schemas.ChangesSchema)
def changes(given: dict[str, Any]) -> Response:
    """Follow the changes

    Call it with no cursor for every product, and then with each `next`.
    """
    found = changes_since(database(), given.get("cursor"), given["limit"])
    items = [
        {
            "change": "upsert" if listed else "delete",
            "key": str(item.key),
            "product": item.as_json(),
        }
        for item, listed in found.items
    ]
    installation = preferences.installation_id(database())
    return jsonify(items=items, next=found.cursor, more=found.more, installation=installation)


@blueprint.get("/confirmations")
@blueprint.output(schemas.Confirmations)
def list_confirmations() -> Response:
    """See when offers were last confirmed

    The change feed does not tell, as a confirmation changes nothing.
    """
    installation = preferences.installation_id(database())
    return jsonify(**confirmations(database()), installation=installation)


@blueprint.get("/sites")
@blueprint.query(parameters.Served)
@blueprint.output(field.items("Sites", schemas.SiteSchema))
def list_sites(given: dict[str, str]) -> Response:
    """List the sites"""
    gazetteer = load_gazetteer(database())
    scopes = scopes_of_sites(database(), gazetteer)
    items = [
        {"name": s.name, "products": s.product_count, "confirmed_at": time_text(s.confirmed_at)}
        | {"serves": [_place(p, gazetteer) for p in scopes.get(s.id, SiteScope()).served]}
        for s in sites_serving(database(), parse_areas(database(), given))
    ]
    return conditional({"items": items})


@blueprint.get("/export")
@blueprint.query(parameters.ExportParameters)
@blueprint.doc(security="token", responses={200: "A stream of products", 401: "No valid token"})
def export(given: dict[str, Any]) -> Response:
    """Export the catalogue

    A stream of JSON Lines, CSV, Parquet, or XML that is valid against product.dtd.
    """
    name, even_removed = given.get("site"), "as_of" in given
    try:
        site = sites.site_named(database(), name, even_removed=even_removed) if name else None
    except NotFoundError as error:
        raise InvalidError("site", str(error)) from error
    areas = parse_areas(database(), given)
    sellers = given.get("sellers", ())
    return export_response(given["format"], site, given.get("as_of"), areas, sellers)


def conditional(body: dict[str, Any], same_if: object = None) -> Response:
    """A JSON response, or 304 if the caller has it already."""
    data = json.encode(body)
    etag = sha256(json.encode(same_if) if same_if else data).hexdigest()[:32]
    headers = [("ETag", f'W/"{etag}"'), ("Cache-Control", "private, no-cache")]
    response = Response(data + b"\n", headers=headers, content_type="application/json")
    if not {"HTTP_IF_NONE_MATCH", "HTTP_IF_MATCH"}.isdisjoint(request.environ):
        response.make_conditional(request)
    return response
