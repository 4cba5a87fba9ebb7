"""The page at /docs, from the OpenAPI document and the examples."""

import re
from dataclasses import dataclass
from typing import Any, NamedTuple

from flask import Blueprint, current_app, render_template, request

from gatherer.admin.example_values import ExampleValues, find_example_values
from web.api_reference.examples import Example, curl, lacking, sections
from web.context import database
from web.pages.roles import is_admin

blueprint = Blueprint("api_reference", __name__)


class DocumentedField(NamedTuple):
    """A parameter, or a property of a body."""

    name: str
    description: str
    schema: dict[str, Any]
    is_required: bool


@dataclass(frozen=True)
class Route:
    """One method of one path, as the page shows it."""

    example: Example
    operation: dict[str, Any]
    """Its part of the OpenAPI document."""
    token: str | None
    """The least that it needs: `read`, `push` or `admin`."""
    command: str
    lacking: str | None
    body_fields: list[DocumentedField]

    @property
    def path(self) -> str:
        return self.example.route.split()[1]

    @property
    def parameters(self) -> list[DocumentedField]:
        return [
            DocumentedField(p["name"], p.get("description", ""), p["schema"], p["required"])
            for p in self.operation.get("parameters", ())
            if p["in"] == "query"
        ]

    @property
    def anchor(self) -> str:
        return "-".join(re.findall(r"\w+", self.example.route.replace("/api/v1", "").lower()))


@blueprint.get("/docs")
def index() -> str:
    """Only an admin's examples have the installation's own names."""
    spec = current_app.spec  # type: ignore[attr-defined]
    found = find_example_values(database()) if is_admin() else ExampleValues()
    listed = list(sections())
    examples = {each.route: each for section in listed for each in section.examples}

    def route(example: Example) -> Route:
        method, path = example.route.split()
        operation = spec["paths"].get(path, {}).get(method.lower(), {})
        token = _token(path, operation, is_private=bool(example.value_names & found.private))
        calls = [examples[example.after], example] if example.after else [example]
        commands = (curl(each, request.url_root, found.values, token=bool(token)) for each in calls)
        lacks = lacking(example, found) if is_admin() else None
        body = operation.get("requestBody", {}).get("content", {}).get("application/json")
        fields = _fields(spec, body["schema"]["$ref"].rpartition("/")[2]) if body else []
        return Route(example, operation, token, "\n".join(commands), lacks, fields)

    return render_template(
        "reference.html",
        product_fields=_fields(spec, "Product"),
        sections=[(section, list(map(route, section.examples))) for section in listed],
    )


def _fields(spec: dict[str, Any], schema_name: str) -> list[DocumentedField]:
    """The required ones come first."""
    schema = spec["components"]["schemas"][schema_name]
    fields = (
        DocumentedField(name, each.get("description", ""), each, name in schema.get("required", ()))
        for name, each in schema["properties"].items()
    )
    return sorted(fields, key=lambda each: not each.is_required)


def _token(path: str, operation: dict[str, Any], *, is_private: bool) -> str | None:
    if is_private or path.startswith("/api/v1/admin/"):
        return "admin"
    if "Push" in operation.get("tags", ()):
        return "push"
    return "read" if "security" in operation or path == "/metrics" else None
