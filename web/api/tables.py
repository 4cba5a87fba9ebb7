"""The routes that serve the rows of tables."""

from apiflask import APIBlueprint

blueprint = APIBlueprint("api_tables", __name__, url_prefix="/api/v1", tag="Tables")
