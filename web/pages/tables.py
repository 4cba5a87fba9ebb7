"""A site's tables."""

from flask import Blueprint

blueprint = Blueprint("tables", __name__, url_prefix="/sites/<name>/tables")


@blueprint.get("")
def index(name: str) -> str:
    """The tables."""
    return name
