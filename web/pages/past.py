"""Keeps the `as_of` time in the links between the pages that can show the past."""

from datetime import datetime, timedelta
from typing import Any
from urllib.parse import urlencode

from flask import Blueprint, has_request_context, request, url_for

from gatherer.errors import InvalidError
from web.context import database
from web.pages.forms import time_arg

blueprint = Blueprint("past", __name__)

_PAGES = frozenset(
    [f"products.{page}" for page in ("index", "of_site", "product", "export")]
    + [f"tables.{page}" for page in ("index", "browse", "row", "download")]
)


@blueprint.app_template_global()
def shown_time() -> datetime | None:
    """The time that this page shows, unless that is now. The page itself reports a bad one."""
    try:
        return time_arg() if has_request_context() and request.endpoint in _PAGES else None
    except InvalidError:
        return None


@blueprint.app_url_defaults
def keep_time(endpoint: str, values: dict[str, Any]) -> None:
    """A link to the present must say `as_of=None`."""
    if endpoint in _PAGES and "as_of" not in values and shown_time():
        values["as_of"] = request.args["as_of"].strip()


@blueprint.app_template_global()
def present_url() -> str:
    """This page as it is now, from its start."""
    dropped = ["as_of", "cursor", "page"]
    if "as_of=" in request.args.get("back", ""):
        dropped.append("back")
    query = [pair for pair in request.args.items(multi=True) if pair[0] not in dropped]
    path = url_for(request.endpoint or "", **request.view_args or {}, as_of=None)
    return f"{path}?{urlencode(query)}" if query else path


@blueprint.app_template_global()
def is_ahead(time: datetime) -> bool:
    return time > database().now()


@blueprint.app_template_global()
def week_ago() -> datetime:
    """What a time field starts with. A browser refuses a date that is typed without a time."""
    return database().now() - timedelta(weeks=1)
