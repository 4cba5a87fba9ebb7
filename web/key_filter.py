"""Masks the secret keys of sites' addresses in every page and API response."""

from flask import Response, g, request

from gatherer.errors import StorageError
from gatherer.store import sites
from gatherer.store.key_filter import KeyFilter
from web.context import database

_MASKED_WHEN_STORED = ("/static/", "/healthz", "/api/v1/products", "/api/v1/suggest")


def hide_keys_of(address: str) -> None:
    """Also mask, in this response, the keys of an address that no site has."""
    g.key_filter = KeyFilter([address])


def hide_keys(response: Response) -> Response:
    """A download is left alone: products and rows are stored masked, and raw documents are raw."""
    if request.path.startswith(_MASKED_WHEN_STORED):
        return response
    kind = response.mimetype or ""
    is_text = kind.startswith("text/") or kind.endswith(("json", "xml"))
    if not is_text or response.is_streamed:
        return response
    try:
        filters = sites.key_filter_of(database()), g.get("key_filter")
    except StorageError:
        if response.status_code < 500:
            raise
        return response
    for hide in filter(None, filters):
        text = response.get_data().decode(errors="surrogateescape")
        if (hidden := hide(text)) != text:
            response.set_data(hidden.encode(errors="surrogateescape"))
    return response
