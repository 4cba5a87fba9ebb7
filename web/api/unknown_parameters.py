"""Refuses query parameters that a route does not take, so that a misspelt filter is noticed."""

from collections.abc import Callable, Collection
from difflib import get_close_matches
from functools import lru_cache
from typing import TypeVar

from flask import current_app, request

from gatherer.errors import InvalidError

View = TypeVar("View", bound=Callable[..., object])

FREE_PREFIX = "_"
"""A parameter that starts with this is the caller's own, such as a cache buster."""

_MAX_SHOWN = 100
_OTHER_APIS = {
    "query": "q",
    "search": "q",
    "page": "cursor",
    "offset": "cursor",
    "per_page": "limit",
    "page_size": "limit",
    "order": "sort",
    "price_min": "min_price",
    "price_max": "max_price",
    "shop": "site",
    "ean": "gtin",
}
"""What people try because other APIs have it."""


def checks_own_parameters(view: View) -> View:
    """Decorate a route whose parameters depend on stored data."""
    view.checks_own_parameters = True  # type: ignore[attr-defined]
    return view


def refuse_unknown_parameters() -> None:
    """A route takes what its query schema declares. A CORS preflight passes, to show the error."""
    view = current_app.view_functions[request.endpoint or ""]
    if request.method == "OPTIONS" or hasattr(view, "checks_own_parameters"):
        return
    known = _declared(view)
    for name in request.args:
        if name not in known and not name.startswith(FREE_PREFIX):
            shown = name[:_MAX_SHOWN]
            raise InvalidError(shown, f"Unknown parameter. {_hint(shown.lower(), known)}")


@lru_cache(maxsize=256)
def _declared(view: Callable[..., object]) -> frozenset[str]:
    return frozenset(
        declared.data_key or name
        for schema, location in getattr(view, "_spec", {}).get("args", ())
        if location == "query"
        for name, declared in schema.fields.items()
    )


def _hint(name: str, known: Collection[str]) -> str:
    meant = _OTHER_APIS.get(name, name)
    if close := get_close_matches(meant, known, n=1, cutoff=0.7):
        return f"Did you mean {close[0]}?"
    return f"This route takes {', '.join(sorted(known)) or 'none'}."
