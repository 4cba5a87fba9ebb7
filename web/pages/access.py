"""API tokens, public reading and CORS."""

from flask import Blueprint, Response, render_template, request, url_for

from gatherer.accounts import tokens
from gatherer.store import preferences
from web.context import database
from web.pages.forms import go_to, new_secret, redirect_with_secret

blueprint = Blueprint("access", __name__)


@blueprint.get("/access")
def index() -> str:
    return render_template(
        "settings/access.html",
        tokens=tokens.all_tokens(database()),
        access=preferences.access(database()),
        new_token=new_secret(url_for(".index")),
    )


@blueprint.post("/access/tokens")
def create_token() -> Response:
    """Make a token, which the next page shows once."""
    name, admin = request.form.get("name", ""), request.form.get("scope") == "admin"
    return redirect_with_secret(
        url_for(".index"), lambda: tokens.create_token(database(), name, admin=admin)
    )


@blueprint.post("/access/tokens/<int:token_id>/revoke")
def revoke_token(token_id: int) -> Response:
    tokens.revoke_token(database(), token_id)
    return go_to(".index", "The token is revoked.")


@blueprint.post("/access")
def save() -> Response:
    origins = request.form.get("origins", "").replace(",", " ").split()
    preferences.set_access(database(), public="public" in request.form, origins=origins)
    return go_to(".index", "The API's settings are saved.")
