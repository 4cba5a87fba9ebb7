"""Bearer tokens and CORS, and the blueprints whose routes check them."""

from collections.abc import Callable
from functools import partial, wraps
from typing import Any

from apiflask import APIBlueprint, Schema
from flask import Response, abort, request

from gatherer.accounts.tokens import TokenScope, find_token
from gatherer.admin.private_data import has_private_data
from gatherer.config.names import normalise_name
from gatherer.store import preferences
from gatherer.store.sites import Site
from web.api.query_strings import QueryReader
from web.api.unknown_parameters import refuse_unknown_parameters
from web.context import database
from web.errors import error_response


def token_error(*scopes: TokenScope, site: str | None = None) -> Response | None:
    """The error response, unless the token has one of the scopes. A push token must be `site`'s."""
    scheme, _, text = request.headers.get("Authorization", "").partition(" ")
    token = find_token(database(), text.strip()) if scheme.lower() == "bearer" else None
    if token is None:
        response = error_response(401, "Send a valid token as `Authorization: Bearer TOKEN`.")
        response.headers["WWW-Authenticate"] = "Bearer"
        return response
    if token.scope not in scopes:
        needed = f"This needs a token for {' or '.join(scopes)}"
        return error_response(403, f"{needed}, and yours is for {token.scope}.")
    same_site = normalise_name(token.site or "") == normalise_name(site or "")
    if token.scope is TokenScope.PUSH and not same_site:
        return error_response(403, "This token is for another site.")
    return None


def check_rows(site: Site) -> Site:
    """The site, unless its rows hold a shop's raw values and the token is not an admin's."""
    if has_private_data(database(), site) and (refused := token_error(TokenScope.ADMIN)):
        abort(refused)
    return site


def require_reader() -> Response | None:
    return None if request.method == "OPTIONS" else token_error(TokenScope.READ, TokenScope.ADMIN)


def _require_reader_unless_public() -> Response | None:
    """A request that has a good token is not held up by reading the setting, nor the reverse."""
    if "Authorization" in request.headers:
        refused = require_reader()
        return None if refused is None or preferences.access(database()).public else refused
    return None if preferences.access(database()).public else require_reader()


def _allow_origin(response: Response) -> Response:
    response.headers.add("Vary", "Origin, Authorization")
    if origin := request.headers.get("Origin"):
        allowed = preferences.access(database()).origins
        if "*" in allowed or origin.lower() in allowed:
            response.headers["Access-Control-Allow-Origin"] = "*" if "*" in allowed else origin
            response.headers["Access-Control-Allow-Headers"] = "Authorization, If-None-Match"
            response.headers["Access-Control-Allow-Methods"] = "GET"
            response.headers["Access-Control-Expose-Headers"] = "ETag"
            response.headers["Access-Control-Max-Age"] = "600"
    return response


class TokenBlueprint(APIBlueprint):
    """Routes under /api/v1 that `check` a token. OpenAPI gives a `forbidden` text as their 403."""

    def __init__(
        self, name: str, path: str, tag: str, check: Callable[[], Any], forbidden: str = ""
    ) -> None:
        super().__init__(name, __name__, url_prefix=f"/api/v1{path}", tag=tag)
        self.before_request(check)
        self.before_request(refuse_unknown_parameters)
        self._errors: Any = {401: "No valid token"} | ({403: forbidden} if forbidden else {})

    def add_url_rule(  # type: ignore[override]
        self, rule: str, endpoint: str | None, view: Any, **options: Any
    ) -> None:
        if "security" not in getattr(view, "_spec", {}):
            view = self.doc(security="token", responses=self._errors)(view)
        super().add_url_rule(rule, endpoint, view, **options)

    def query(self, schema: type[Schema]) -> Callable[..., Callable[..., Any]]:
        """Decorate a route that takes its parsed query parameters as `given`."""
        describe, read = self.input(schema, location="query"), QueryReader(schema())

        def decorate(view: Callable[..., Any]) -> Callable[..., Any]:
            @wraps(describe(view))  # APIFlask's own wrapper is slow, but has the route's OpenAPI.
            def with_parameters(**path: Any) -> Any:
                return view(given=read(request.args), **path)

            return with_parameters

        return decorate


def read_api(
    name: str,
    path: str,
    tag: str,
    check: Callable[[], Any] = _require_reader_unless_public,
    forbidden: str = "",
) -> TokenBlueprint:
    """Routes that read, which the allowed origins may call."""
    blueprint = TokenBlueprint(name, path, tag, check, forbidden)
    blueprint.after_request(_allow_origin)
    return blueprint


def admin_api(name: str, path: str, tag: str) -> TokenBlueprint:
    check = partial(token_error, TokenScope.ADMIN)
    return TokenBlueprint(name, f"/admin{path}", tag, check, "Not an admin token")
