"""Agents."""

from flask import Blueprint

blueprint = Blueprint("agents", __name__, url_prefix="/sites/<name>/agent")


@blueprint.get("")
def index(name: str) -> str:
    """The agent."""
    return name
