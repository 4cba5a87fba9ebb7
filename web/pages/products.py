"""Searching the catalogue, one product's page, and correcting its group."""

import re
from dataclasses import replace
from typing import Any
from urllib.parse import urlencode

from flask import Blueprint, Response, render_template, request

from gatherer.admin.catalog import join_groups, split_group
from gatherer.catalog import offers
from gatherer.catalog.affiliated_copies import count_products
from gatherer.catalog.groups.review import count_doubtful_pairs
from gatherer.catalog.option_filters import parse_option
from gatherer.catalog.priced_offers import priced_group
from gatherer.catalog.prices.comparison import PriceComparison
from gatherer.catalog.queries import Query
from gatherer.catalog.search.results import search
from gatherer.config.times import parse_time
from gatherer.errors import InvalidError
from gatherer.geo.areas import parse_areas
from gatherer.geo.store.scopes import offers_serving
from gatherer.run.queue import Task, open_jobs
from mapper.values.money import parse_amount
from mapper.values.money_words import currency_code
from web.charts import group_price_chart, price_chart
from web.context import database
from web.downloads import export_response
from web.pages.forms import go_to
from web.pages.product_filters import FACETS, Given, chosen_filters, facet_sections
from web.pages.roles import is_admin
from web.pages.site_tabs import render_site, site_named

blueprint = Blueprint("products", __name__)

_PAGE = 25
_SORTS = {
    "": "Best match",
    "price": "Price, low to high",
    "-price": "Price, high to low",
    "total_price": "Price with shipping",
    "title": "Title",
    "newest": "Latest change",
}
_FACETED_UP_TO = 50_000
"""Counting every product of a larger catalogue would slow the page that lists them all."""


@blueprint.get("/products")
def index() -> str:
    total = count_products(database())
    doubtful = count_doubtful_pairs(database()) if is_admin() else 0
    return render_template("products.html", total=total, doubtful=doubtful, **_results(None, total))


@blueprint.get("/sites/<name>/products")
def of_site(name: str) -> str:
    site = site_named(name)
    total = site.product_count
    return render_site("products", site, total=total, **_results(name, total))


def _results(site: str | None, total: int) -> dict[str, Any]:
    given: Given = {key: value.replace("\0", "").strip() for key, value in request.args.items()}
    given["option"] = [
        text.replace("\0", "") for text in request.args.getlist("option")[:50] if text
    ]
    given = {key: value for key, value in given.items() if value}
    context = {"given": given, "sorts": _SORTS, "link": lambda **changes: _link(given, changes)}
    context["chosen"] = chosen_filters(given)
    try:
        query = _query(given | ({"site": site} if site else {}))
        counted = total <= _FACETED_UP_TO or query.text
        facets = [name for name in FACETS if counted and not (site and name == "site")]
        page = search(database(), query, limit=_PAGE, cursor=given.get("cursor"), facets=facets)
        groups = offers_serving(database(), query.areas, page.offers)
        return context | {
            "page": replace(page, offers=groups),
            "sections": facet_sections(page, given),
        }
    except InvalidError as error:
        return context | {"page": None, "error": error}


def _query(given: Given) -> Query:
    def one(name: str) -> tuple[str, ...]:
        return (given[name],) if name in given else ()

    prices = {}
    for name in ("min_price", "max_price"):
        if name in given:
            if (amount := parse_amount(given[name], ".")) is None:
                raise InvalidError(name, f'"{given[name]}" is not an amount such as 19.90.')
            prices[name] = amount.value
    return Query(
        text=given.get("q", "")[:500],
        sites=one("site"),
        sellers=one("seller"),
        brands=one("brand"),
        categories=one("category"),
        availability=one("availability"),
        currency=given.get("currency"),
        min_price=prices.get("min_price"),
        max_price=prices.get("max_price"),
        sort=given.get("sort") if given.get("sort") in _SORTS else None,
        options=tuple(map(parse_option, given.get("option", ()))),
        conditions=one("condition"),
        on_sale=given["on_sale"] != "false" if "on_sale" in given else None,
        variants_of=_key("variants_of", given["variants_of"]) if "variants_of" in given else None,
        one_per_product="group_variants" in given,
        exact="exact" in given,
        one_per_group="grouped" in given,
        display_currency=_display_currency(given.get("display_currency")),
        as_of=parse_time("as_of", given["as_of"]) if "as_of" in given else None,
        areas=parse_areas(database(), given),
    )


def _display_currency(text: str | None) -> str | None:
    code = currency_code(text.upper()) if text else None
    if text and not code:
        raise InvalidError("display_currency", f'"{text[:40]}" is not a currency such as EUR.')
    return code


def _key(name: str, text: str) -> int:
    if not re.fullmatch(r"[0-9]{1,18}", text):
        raise InvalidError(name, "Choose a product.")
    return int(text)


def _link(given: Given, changes: Given) -> str:
    """This search with some parameters changed, from its first page unless a cursor is one."""
    wanted = {key: value for key, value in {**given, "cursor": None, **changes}.items() if value}
    return f"?{urlencode(wanted, doseq=True)}"


@blueprint.get("/products.<any(csv, jsonl, parquet, xml):form>")
def export(form: str) -> Response:
    name = request.args.get("site")
    areas = parse_areas(database(), request.args)
    sellers = [seller.replace("\0", "") for seller in request.args.getlist("seller")[:50] if seller]
    return export_response(form, site_named(name) if name else None, areas=areas, sellers=sellers)


@blueprint.get("/products/<int:key>")
def product(key: int) -> str:
    regrouping = any(job.task is Task.GROUP for job in open_jobs(database()))
    found, listed = offers.find_product(database(), key)
    history = offers.price_history(database(), key)
    chart, currency = price_chart(history, database().now())
    choices = PriceComparison(display_currency=found.product.currency)
    group = priced_group(database(), found.group, choices)
    lowest = group.history if group else []
    wanted = request.args.get("q", "").replace("\0", "").strip()[:500]
    matches = search(database(), Query(text=wanted), limit=8).items if wanted else []
    return render_template(
        "product.html",
        item=found,
        listed=listed,
        history=history,
        chart=chart,
        chart_currency=currency,
        group=group,
        group_chart=group_price_chart(lowest, found.product.currency, database().now()),
        wanted=wanted,
        matches=[match for match in matches if match.group != found.group],
        regrouping=regrouping,
    )


@blueprint.post("/products/<int:key>/<any(split, join):change>")
def regroup(key: int, change: str) -> Response:
    """Take another offer out of this product's group, or bring one in."""
    other = _key("other", request.form.get("other", ""))
    if change == "split":
        split_group(database(), other)
    else:
        join_groups(database(), key, other)
    return go_to(".product", "Saved. Later runs will keep to this.", key=key)
