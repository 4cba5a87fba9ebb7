"""The demo's shop search. Its script uses nothing but the public API."""

from flask import Blueprint, render_template

blueprint = Blueprint("shop", __name__)


@blueprint.get("/shop")
def index() -> str:
    """The page."""
    return render_template("shop.html")
