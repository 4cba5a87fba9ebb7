"""A site's extractors."""

from flask import Blueprint

blueprint = Blueprint("extractors", __name__, url_prefix="/sites/<name>/extractor")


@blueprint.get("")
def index(name: str) -> str:
    """The extractors."""
    return name
