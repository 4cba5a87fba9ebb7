"""Watched prices: their list, their form, and what the control on a product's page needs."""

from flask import Blueprint, Response, flash, make_response, redirect, render_template, request

from gatherer.admin import watches
from gatherer.alerts.watches.model import Watch
from gatherer.alerts.watches.prices import NO_PRICE_LABELS, NoPrice, PricedWatch
from gatherer.catalog.offers import StoredProduct
from mapper.values.money import unambiguous_text
from web.context import database
from web.pages.forms import go_to, id_arg
from web.pages.refusals import is_local

blueprint = Blueprint("watches", __name__)

_PAGE = 50


@blueprint.app_template_global()
def watches_of(item: StoredProduct) -> list[PricedWatch]:
    return watches.watches_of(database(), item)


@blueprint.app_template_global()
def has_watch_channel() -> bool:
    return watches.has_watch_channel(database())


@blueprint.app_template_filter()
def no_price_label(cause: NoPrice) -> str:
    return NO_PRICE_LABELS[cause]


@blueprint.get("/watches")
def index() -> str:
    total = watches.count_watches(database())
    pages = max(-(-total // _PAGE), 1)
    number = id_arg("page", pages) or 1
    found = watches.list_watches(database(), _PAGE, (number - 1) * _PAGE)
    return render_template(
        "alerts/watches.html", watches=found, total=total, number=number, pages=pages
    )


@blueprint.post("/products/<int:key>/watch")
def add(key: int) -> Response:
    target, whole_group = request.form.get("target"), request.form.get("group") == "true"
    priced = watches.add_watch(database(), key, target, whole_group=whole_group)
    _report("You are watching this price.", priced)
    return _back_or("products.product", key=key)


@blueprint.get("/watches/<int:watch_id>")
def edit(watch_id: int) -> str:
    priced = watches.watch_with_id(database(), watch_id)
    return render_template("alerts/watch.html", priced=priced, target=_typed(priced.watch))


@blueprint.post("/watches/<int:watch_id>")
def change(watch_id: int) -> Response:
    watch = watches.watch_with_id(database(), watch_id).watch
    target, whole_group = request.form.get("target"), request.form.get("group") == "true"
    target = None if target == _typed(watch) else target
    _report("Saved.", watches.change_watch(database(), watch, target, whole_group=whole_group))
    return go_to(".index")


@blueprint.post("/watches/<int:watch_id>/remove")
def remove(watch_id: int) -> Response:
    watch = watches.watch_with_id(database(), watch_id).watch
    watches.remove_watch(database(), watch)
    flash(f"You no longer watch {watch.title}.")
    return _back_or(".index")


def _typed(watch: Watch) -> str:
    return unambiguous_text(watch.target) if watch.target else ""


def _report(done: str, priced: PricedWatch) -> None:
    watches.remember_ui_address(database(), request.url_root)
    flash(f"{done} {watches.describe_watch(priced)}", "warn" if priced.meets_target else "message")


def _back_or(endpoint: str, **values: int) -> Response:
    """The form's own page keeps its query, such as the way back to a search."""
    page = request.form.get("_page", "")
    return make_response(redirect(page)) if is_local(page) else go_to(endpoint, **values)
