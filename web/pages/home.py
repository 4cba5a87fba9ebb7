"""Home: what needs the admin, and the list of sites."""

from flask import Blueprint, Response, render_template

from gatherer.admin import site_list
from gatherer.admin.health import health_of_sites
from gatherer.catalog.affiliated_copies import count_products
from gatherer.config.site_settings import SiteSettings
from gatherer.worker.scheduler import has_worker
from web.context import database
from web.downloads import attachment
from web.pages.forms import go_to
from web.pages.site_form import form_context
from web.uploads import read_upload

blueprint = Blueprint("home", __name__)


@blueprint.get("/")
def index() -> str:
    found = sorted(health_of_sites(database()), key=lambda health: not health.needs_attention)
    figures = {"has_worker": has_worker(database()), "products": count_products(database())}
    return render_template(
        "home/index.html", healths=found, **figures, **form_context(SiteSettings())
    )


@blueprint.get("/site-list.json")
def export_list() -> Response:
    return attachment("sites.json", site_list.export_sites(database()))


@blueprint.post("/site-list")
def import_list() -> Response:
    data = read_upload("list", site_list.MAX_LIST_BYTES + 1)
    return go_to(".index", f"The list is imported: {site_list.import_sites(database(), data)}.")
