"""What a read-only user may see. Every page that is not listed here is for admins.

Documents hold what the catalogue leaves out, such as purchase prices, so a page that shows their
values does not belong in the list.
"""

from flask import abort
from flask_login import current_user

from gatherer.accounts.users import UserRole
from gatherer.admin.private_data import has_private_data
from gatherer.store.sites import Site
from web.context import database

_READ_BY_ALL = {
    "home": "index",
    "sites": "overview progress",
    "schemas": "schema download",
    "dictionary": "static",
    "mappings": "editor target",
    "runs": "index report changes",
    "products": "index of_site export product",
    "api_reference": "index",
    "rates": "index",
    "system": "index",
    "tables": "index browse row download",
    "agents": "index",
    "views": "index overview export_rows sources plan export_plan history report progress",
    "places": "index find host statistics statistics_file progress",
    "place_settings": "index",
    "site_places": "index page",
    "changes": "index listing statistics",
    "versions": "index",
}
_PAGES = {f"{name}.{page}" for name, pages in _READ_BY_ALL.items() for page in pages.split()}
_FORMS = {"login.log_out", "login.account", "infer.infer"}


def is_admin() -> bool:
    """Whether the request comes from someone who may change things, and see raw values."""
    return bool(current_user.is_authenticated and current_user.role is UserRole.ADMIN)


def may_open(endpoint: str | None, method: str = "GET") -> bool:
    return is_admin() or endpoint in _FORMS or (method in ("GET", "HEAD") and endpoint in _PAGES)


def sees_rows(site: Site) -> bool:
    return is_admin() or not has_private_data(database(), site)


def check_rows(site: Site) -> Site:
    if not sees_rows(site):
        abort(403, "These rows hold a shop's raw values, which only an admin can see.")
    return site


def cause_for_user(cause: str) -> str:
    """Why a run or a fetch went wrong. It may quote a document."""
    return cause if is_admin() else "an admin can see why."
