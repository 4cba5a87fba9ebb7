"""Searching the catalogue, one product's page, and correcting its group."""

from collections.abc import Iterable
from datetime import datetime
from functools import partial
from typing import Any
from urllib.parse import urlencode

from flask import Blueprint, Response, render_template, request, url_for
from flask.typing import ResponseReturnValue

from gatherer.admin.catalog import join_groups, split_group
from gatherer.catalog import offers
from gatherer.catalog.affiliated_copies import count_products
from gatherer.catalog.groups.review import count_doubtful_pairs
from gatherer.catalog.name_keys import seller_key
from gatherer.catalog.offers import StoredProduct
from gatherer.catalog.priced_offers import priced_group
from gatherer.catalog.prices.comparison import PriceComparison
from gatherer.catalog.queries import Query
from gatherer.catalog.search.results import search
from gatherer.errors import InvalidError, NotFoundError
from gatherer.geo.areas import parse_areas
from gatherer.run.queue import Task, open_jobs
from web.charts import group_price_chart, price_chart
from web.context import database
from web.downloads import export_response
from web.pages import product_search
from web.pages.form_state import local_part
from web.pages.forms import go_back, time_arg
from web.pages.product_filters import FACETS, KEPT_BY_CLEARING, chosen_filters, facet_sections
from web.pages.product_search import Given, given_parameters
from web.pages.refusals import is_local
from web.pages.roles import is_admin
from web.pages.site_tabs import render_site, site_named

blueprint = Blueprint("products", __name__)

_FACETED_UP_TO = 50_000
"""Counting every product of a larger catalogue would slow the page that lists them all."""


@blueprint.get("/products")
def index() -> str:
    doubtful = count_doubtful_pairs(database()) if is_admin() else 0
    context = _search(given_parameters(), count_products(database()))
    return render_template("products/index.html", doubtful=doubtful, **context)


@blueprint.get("/sites/<name>/products")
def of_site(name: str) -> str:
    """A site's own offers, one by one."""
    site = site_named(name)
    fixed = {"site": [site.name], "grouped": "false"}
    given = {key: value for key, value in given_parameters().items() if key not in fixed}
    return render_site("products", site, **_search(given, site.product_count, fixed))


def _search(given: Given, size: int, fixed: Given | None = None) -> dict[str, Any]:
    """What search.html needs. `size` counts the offers that there are to search now."""
    fixed = fixed or {}
    context = {
        "size": size,
        "given": given,
        "sorts": product_search.SORTS,
        "link": partial(_link, given),
        "chosen": list(chosen_filters(given)),
        "cleared": _link({name: given.get(name) for name in KEPT_BY_CLEARING}),
    }
    is_counted = size <= _FACETED_UP_TO or "q" in given
    facets = [name for name in FACETS if is_counted and name not in fixed]
    try:
        results = product_search.find_results(product_search.parse_query(given | fixed), facets)
    except InvalidError as error:
        return context | {"error": error}
    return context | {"results": results, "facets": list(facet_sections(results.page, given))}


def _link(given: Given, **changes: object) -> str:
    """This search with some parameters changed, from its first page unless one is `page`."""
    query = urlencode({key: value for key, value in (given | changes).items() if value}, doseq=True)
    path = url_for(request.endpoint or "", **request.view_args or {}, as_of=None)
    return f"{path}?{query}" if query else path


@blueprint.app_template_global()
def product_url(key: int, **values: Any) -> str:
    """A product's page, with the way back to the results that led to it, and their order."""
    back = _results_url()
    if request.endpoint in ("products.index", "products.of_site"):
        back = f"{local_part(request.url)}#product-{key}"
    if request.args.get("sort") == "total_price":
        values.setdefault("sort", "total_price")
    return url_for("products.product", key=key, **values, back=back)


def _results_url() -> str | None:
    back = request.args.get("back", "")
    return back if is_local(back) else None


@blueprint.app_template_filter()
def shop_count(items: Iterable[StoredProduct]) -> int:
    """Each seller counts as a shop."""
    return len({seller_key(item.product.seller) or (item.site,) for item in items})


@blueprint.app_template_filter()
def is_cheapest(items: Iterable[StoredProduct], comparison: PriceComparison) -> bool:
    """Whether the first offer surely costs least. It may be first for its stock or its shipping."""
    first, *rest = (comparison.rank(comparison.offer(each.key, each.product)) for each in items)
    return all(first.unit == other.unit and first.value <= other.value for other in rest)


@blueprint.get("/products.<any(csv, jsonl, parquet, xml):form>")
def export(form: str) -> Response:
    given = given_parameters()
    site = site_named(given["site"][0]) if "site" in given else None
    areas = parse_areas(database(), given)
    return export_response(form, site, time_arg(), areas, given.get("seller", ()))


@blueprint.get("/products/<int:key>")
def product(key: int) -> ResponseReturnValue:
    as_of, back = time_arg(), _results_url()
    may_regroup = is_admin() and not as_of
    is_regrouping = may_regroup and any(job.task is Task.GROUP for job in open_jobs(database()))
    try:
        item, listed = offers.find_product(database(), key, as_of)
    except NotFoundError:
        item, _ = offers.find_product(database(), key)
        return render_template("products/not_yet.html", item=item, back=back), 404
    wanted = given_parameters().get("q", "") if may_regroup else ""
    matches = search(database(), Query(text=wanted), limit=8).items if wanted else []
    return render_template(
        "products/product.html",
        item=item,
        listed=listed,
        back=back,
        may_regroup=may_regroup,
        is_regrouping=is_regrouping,
        wanted=wanted,
        matches=[match for match in matches if match.group != item.group],
        **_prices(item, as_of),
    )


def _prices(item: StoredProduct, as_of: datetime | None) -> dict[str, Any]:
    """A product's past prices, and those of its group."""
    currency, end = item.product.currency, min(filter(None, (as_of, database().now())))
    history = offers.price_history(database(), item.key, as_of)
    chart, chart_currency = price_chart(history, end)
    with_shipping = request.args.get("sort") == "total_price"
    choices = PriceComparison(display_currency=currency, with_shipping=with_shipping)
    group = priced_group(database(), item.group, choices, as_of)
    # The group's history follows its comparison, so with shipping it is not the lowest price.
    is_charted = group and len(group.offers) > 1 and not with_shipping
    return {
        "history": history,
        "chart": chart,
        "chart_currency": chart_currency,
        "group": group,
        "group_chart": group and is_charted and group_price_chart(group.history, currency, end),
    }


@blueprint.post("/products/<int:key>/<any(split, join):change>")
def regroup(key: int, change: str) -> Response:
    """Take another offer out of this product's group, or bring one in."""
    other = product_search.product_key("other", request.form.get("other", ""))
    if change == "split":
        split_group(database(), other)
    else:
        join_groups(database(), key, other)
    done = "kept apart from the others" if change == "split" else "listed with this product"
    return go_back(url_for(".product", key=key), f"That offer is {done}, in later runs too.")
