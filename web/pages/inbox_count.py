"""The number of items in the inbox, which the navigation shows on every page."""

from datetime import datetime
from typing import NamedTuple

from flask import Blueprint, Response, current_app, g, request

from gatherer.admin.inbox import inbox_items
from gatherer.run.queue import open_jobs
from gatherer.store.runs import max_run_id
from web.context import database
from web.pages.roles import is_admin

blueprint = Blueprint("inbox_count", __name__)

_KEY = "inbox_count"
_MAX_AGE_SECONDS = 20
"""How long a change by another process may go unseen, if it makes no job and no run."""


class _Counted(NamedTuple):
    items: int
    at: datetime
    work: tuple[int, ...]


@blueprint.app_template_global()
def inbox_count() -> int:
    """It is counted again once a request or a job may have changed something."""
    if not is_admin():
        return 0
    if "inbox" in g:  # Home has the items, and the next page must agree with it.
        current_app.extensions.pop(_KEY, None)
        return len(g.inbox)
    now = database().now()
    work = max_run_id(database()), *(job.id for job in open_jobs(database()))
    max_age = current_app.config.get("INBOX_COUNT_SECONDS", _MAX_AGE_SECONDS)
    kept: _Counted | None = current_app.extensions.get(_KEY)
    if not (kept and kept.work == work and 0 <= (now - kept.at).total_seconds() < max_age):
        kept = current_app.extensions[_KEY] = _Counted(len(inbox_items(database())), now, work)
    return kept.items


@blueprint.after_app_request
def forget_count(response: Response) -> Response:
    if request.method not in ("GET", "HEAD"):
        current_app.extensions.pop(_KEY, None)
    return response
