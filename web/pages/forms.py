"""What the pages share: reading parameters, redirecting, and secrets that are shown once."""

import json
from collections.abc import Callable
from datetime import datetime
from typing import Any

from flask import Response, flash, make_response, redirect, request, session, url_for
from flask_login import current_user

from gatherer.accounts import form_receipts
from gatherer.config.times import parse_time
from web.context import database
from web.pages.form_state import page_forms
from web.pages.refusals import is_local


def time_arg(name: str = "as_of") -> datetime | None:
    text = request.args.get(name, "").strip()
    return parse_time(name, text) if text else None


def id_arg(name: str, maximum: int = 2**62) -> int | None:
    """A whole number from the query, clamped to what the database can compare."""
    number = request.args.get(name, type=int)
    return None if number is None else min(max(number, 0), maximum)


def go_to(
    endpoint: str, message: str = "", category: str = "message", /, **values: Any
) -> Response:
    if message and (category, message) not in session.get("_flashes", ()):
        flash(message, category)
    return make_response(redirect(url_for(endpoint, **values)))


def redirect_with_secret(page: str, make: Callable[[], object]) -> Response:
    """Go to a page that shows, once, what `make` returns."""
    form_receipts.keep_secret(database(), current_user.id, page, json.dumps(make()))
    return make_response(redirect(page))


def new_secret(page: str) -> object:
    """What was made for a page to show, or None. It is given only once."""
    if request.method != "GET":
        return None
    secret = form_receipts.take_secret(database(), current_user.id, page)
    return json.loads(secret) if secret else None


def go_back(default: str, message: str, category: str = "message") -> Response:
    """Go to the form's `back` address, or else to the page that it was on."""
    flash(message, category)
    addresses = request.form.get("back", ""), page_forms().page_address()
    return make_response(redirect(next(filter(is_local, addresses), default)))
