"""Builds the Flask application."""

import logging
import secrets
from collections.abc import Callable
from datetime import timedelta
from importlib.metadata import version
from typing import Any

from apiflask import APIFlask
from flask import Blueprint, Flask, Request, Response, jsonify, render_template, request
from flask.sessions import SecureCookieSession, SecureCookieSessionInterface
from flask_wtf import CSRFProtect

from gatherer.errors import StorageError
from gatherer.store import preferences
from gatherer.store.database import Database
from web import components, errors, filters, metrics, uploads
from web.api import admin, catalog
from web.api import changes as api_changes
from web.api import inbox as api_inbox
from web.api import review as api_review
from web.api import runs as api_runs
from web.api import suggest as api_suggest
from web.api import tables as api_tables
from web.api import views as api_views
from web.api import watches as api_watches
from web.api.schemas import Error
from web.api.unknown_parameters import refuse_unknown_parameters
from web.api_reference import page as api_reference
from web.key_filter import hide_keys
from web.pages import (
    access,
    agents,
    alerts,
    bulk,
    changes,
    dictionary,
    double_sends,
    extractors,
    home,
    inbox_count,
    infer,
    login,
    mappings,
    names,
    page_frame,
    past,
    place_settings,
    places,
    products,
    rates,
    review,
    runs,
    schemas,
    site_places,
    sites,
    synonyms,
    system,
    tables,
    versions,
    views,
    watches,
)

_API_BLUEPRINTS = (
    *(catalog.blueprint, api_tables.blueprint, api_views.blueprint, api_runs.push_blueprint),
    *(admin.blueprint, api_runs.blueprint, metrics.blueprint, api_views.admin_blueprint),
    *(api_changes.blueprint, api_changes.admin_blueprint, api_review.blueprint),
    *(api_suggest.blueprint, api_watches.blueprint, api_inbox.blueprint),
)
"""These check a token, and never look at cookies."""

_PAGE_MODULES = (
    api_reference,
    *(login, home, sites, schemas, mappings, runs, products, tables, extractors, agents, views),
    *(bulk, inbox_count),
    *(past, places, place_settings, site_places, page_frame, rates, synonyms),
    *(changes, versions, review, names, infer, dictionary, access, alerts, watches, system),
)
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; img-src * data:; base-uri 'none'; form-action 'self'; "
        "frame-ancestors 'none'"
    ),
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
    "Cross-Origin-Opener-Policy": "same-origin",
}


class _Application(APIFlask):
    def ensure_sync(self, func: Callable[..., Any]) -> Callable[..., Any]:
        """No view or hook is a coroutine, which Flask would check for each, at every request."""
        return func


class _Sessions(SecureCookieSessionInterface):
    """Marks the cookie of a login made over HTTPS as secure. The API has no session."""

    def open_session(self, app: Flask, request: Request) -> SecureCookieSession | None:
        return None if request.path.startswith("/api/") else super().open_session(app, request)

    def get_cookie_secure(self, app: Flask) -> bool:
        return request.is_secure


def _secret_key(database: Database) -> str:
    """The session key. A first start on a full disk cannot save one, and must still serve."""
    try:
        return preferences.secret_key(database)
    except StorageError as error:
        logging.getLogger(__name__).warning("Logins will end with this process: %s", error)
        return secrets.token_hex(32)


def create_app(database: Database, *, demo_token: str | None = None) -> APIFlask:
    """The UI and the API. With a `demo_token` there is a shop-search page too."""
    app = _Application(
        __name__,
        title="Gatherer",
        version=version("xml-gatherer"),
        spec_path="/api/v1/openapi.json",
        docs_path=None,
        json_errors=False,
    )
    class_name = app.schema_name_resolver
    app.schema_name_resolver = lambda schema: class_name(schema).removesuffix("Schema")
    app.extensions["gatherer"] = database
    app.config.update(
        SECRET_KEY=_secret_key(database),
        SESSION_COOKIE_NAME="gatherer_demo" if demo_token else "gatherer",
        SESSION_COOKIE_SAMESITE="Lax",
        PERMANENT_SESSION_LIFETIME=timedelta(days=14),
        WTF_CSRF_TIME_LIMIT=None,
        MAX_CONTENT_LENGTH=uploads.MAX_UPLOAD_BYTES,
        MAX_FORM_MEMORY_SIZE=uploads.MAX_PASTE_BYTES,
        MAX_FORM_PARTS=20_000,
        VALIDATION_ERROR_STATUS_CODE=400,
        VALIDATION_ERROR_SCHEMA=Error,
        HTTP_ERROR_SCHEMA=Error,
        SECURITY_SCHEMES={"token": {"type": "http", "scheme": "bearer"}},
        DESCRIPTION="Search the products that Gatherer has collected, and manage its sites.",
        DEMO_TOKEN=demo_token,
    )
    app.json.ensure_ascii = app.json.sort_keys = False  # type: ignore[attr-defined]
    app.jinja_env.trim_blocks = app.jinja_env.lstrip_blocks = True
    app.jinja_env.filters.update({each.__name__: each for each in filters.FILTERS})
    components.register(app)
    api_names = {blueprint.name for blueprint in _API_BLUEPRINTS}
    login.guard(app, api_names)
    uploads.limit_bodies(app, api_names)
    app.session_interface = _Sessions()
    errors.register_handlers(app)
    protection = CSRFProtect(app)
    double_sends.register(app)
    for blueprint in _API_BLUEPRINTS:
        app.register_blueprint(protection.exempt(blueprint))
    for module in _PAGE_MODULES:
        app.register_blueprint(module.blueprint)
    if demo_token:
        shop = Blueprint("shop", __name__)  # Its script uses nothing but the public API.
        shop.add_url_rule("/shop", "index", lambda: render_template("shop.html"))
        app.register_blueprint(shop)

    @app.get("/healthz")
    @app.doc(hide=True)
    def healthz() -> Response:
        preferences.access(database)
        return jsonify(status="ok")

    @app.get("/openapi.json")
    @app.doc(hide=True)
    def openapi() -> Response:
        return jsonify(app.spec)

    @app.before_request
    def check_spec_parameters() -> None:
        if request.endpoint == "openapi.spec":
            refuse_unknown_parameters()

    app.after_request(hide_keys)

    @app.after_request
    def harden(response: Response) -> Response:
        headers = dict(_HEADERS)
        if request.is_secure:
            headers["Strict-Transport-Security"] = "max-age=15552000"
        if request.endpoint != "static":
            headers["Cache-Control"] = "no-store"
        present = {name.lower() for name, _ in response.headers}
        for name, value in headers.items():
            if name.lower() not in present:
                response.headers.add(name, value)
        return response

    return app
