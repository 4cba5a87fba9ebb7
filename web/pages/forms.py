"""What the pages share: reading parameters, redirecting, and secrets that are shown once."""

import json
from collections.abc import Callable
from datetime import datetime
from typing import Any

from flask import Response, flash, make_response, redirect, request, url_for
from flask_login import current_user

from gatherer.accounts import logins
from gatherer.config.times import parse_time
from web.context import database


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
    if message:
        flash(message, category)
    return make_response(redirect(url_for(endpoint, **values)))


def redirect_with_secret(page: str, make: Callable[[], object]) -> Response:
    """Go to a page that shows what `make` returns. The same request again makes nothing.

    Each form has a random field (`once`), so that two that were filled in alike differ.
    """
    form = json.dumps([request.path, sorted(request.form.items(multi=True))])
    if not logins.create_secret_once(
        database(), current_user.id, form, page, lambda: json.dumps(make())
    ):
        flash("That form had already been sent, so it made nothing new.")
    return make_response(redirect(page))


def new_secret(page: str) -> object:
    """What was made for a page to show, or None. It is given only once."""
    if request.method != "GET":
        return None
    secret = logins.take_secret(database(), current_user.id, page)
    return json.loads(secret) if secret else None
