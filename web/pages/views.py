"""Views."""

from flask import Blueprint

blueprint = Blueprint("views", __name__, url_prefix="/views")


@blueprint.get("")
def index() -> str:
    """The views."""
    return ""
