"""Watched prices: their list, their form, and what the control on a product's page needs."""

from flask import Blueprint, Response, render_template, request, url_for

from gatherer.admin import watches
from gatherer.alerts.watches.model import Watch
from gatherer.alerts.watches.prices import NO_PRICE_LABELS, NoPrice, PricedWatch
from gatherer.catalog.offers import StoredProduct
from mapper.values.money import unambiguous_text
from web.context import database
from web.pages.forms import go_back, go_to, id_arg

blueprint = Blueprint("watches", __name__)
blueprint.add_app_template_global(watches.unchecked_warning)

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
    watches.remember_ui_address(database(), request.url_root)
    page = url_for("products.product", key=key)
    return go_back(page, *_outcome("You are watching this price.", priced))


@blueprint.get("/watches/<int:watch_id>")
def edit(watch_id: int) -> str:
    priced = watches.watch_with_id(database(), watch_id)
    return render_template("alerts/watch.html", priced=priced, target=_typed(priced.watch))


@blueprint.post("/watches/<int:watch_id>")
def change(watch_id: int) -> Response:
    watch = watches.watch_with_id(database(), watch_id).watch
    target, whole_group = request.form.get("target"), request.form.get("group") == "true"
    target = None if target == _typed(watch) else target
    priced = watches.change_watch(database(), watch, target, whole_group=whole_group)
    watches.remember_ui_address(database(), request.url_root)
    return go_to(".index", *_outcome("Saved.", priced))


@blueprint.post("/watches/<int:watch_id>/remove")
def remove(watch_id: int) -> Response:
    watch = watches.watch_with_id(database(), watch_id).watch
    watches.remove_watch(database(), watch)
    return go_back(url_for(".index"), f"You no longer watch {watch.title}.")


def _typed(watch: Watch) -> str:
    return unambiguous_text(watch.target) if watch.target else ""


def _outcome(done: str, priced: PricedWatch) -> tuple[str, str]:
    """The message for a watch that was saved, and its category."""
    may_stay_silent = priced.meets_target or priced.unchecked_sites or not has_watch_channel()
    return f"{done} {watches.describe_watch(priced)}", "warn" if may_stay_silent else "message"
