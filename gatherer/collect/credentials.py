"""A site's passwords, tokens, headers and cookies, which go to its own origin only."""

from base64 import b64encode

import httpx2 as httpx

from gatherer.store.query_secrets import secrets_in, unmasked
from gatherer.store.site_options import Http

Origin = tuple[str, bytes, int | None]


class Credentials:
    """What one run sends to prove who it is."""

    def __init__(self, site: httpx.URL | None, http: Http) -> None:
        self._own = _origins(site) if site else []
        self._http = http
        self._typed: dict[Origin, str] = {}
        self._jar = httpx.Cookies()
        self._keys = secrets_in(str(site or ""))
        if site:
            self.take_from(site)

    def take_from(self, typed: httpx.URL) -> None:
        """Remember a user name and password that an admin wrote in a URL."""
        if typed.userinfo:
            self._typed |= dict.fromkeys(_origins(typed), _basic(typed.username, typed.password))

    def add_to(self, request: httpx.Request) -> None:
        """Give a request what its origin may have."""
        origin, http = _origins(request.url)[0], self._http
        if origin in self._typed:
            request.headers["Authorization"] = self._typed[origin]
        if origin not in self._own:
            return
        if self._keys:
            request.url = httpx.URL(unmasked(str(request.url), self._keys))
        if http.token:
            request.headers["Authorization"] = f"Bearer {http.token}"
        elif http.user:
            request.headers["Authorization"] = _basic(http.user, http.password or "")
        self._jar.set_cookie_header(request)
        served = _pairs(request.headers.pop("Cookie", ""))
        for name, value in http.headers:
            request.headers[name] = value.strip()
        if cookies := _pairs(request.headers.get("Cookie", "")) | dict(http.cookies) | served:
            line = "; ".join(map("=".join, cookies.items())).strip()
            request.headers.update({"Cookie": line})

    def learn_from(self, response: httpx.Response) -> None:
        """Keep the cookies that the site's own server sets, until the run ends."""
        if "Set-Cookie" in response.headers and _origins(response.request.url)[0] in self._own:
            self._jar.extract_cookies(response)


def _origins(url: httpx.URL) -> list[Origin]:
    """A URL's origin, and the one that an upgrade to HTTPS leads to."""
    upgraded: list[Origin] = [("https", url.raw_host, None)] if url.scheme == "http" else []
    return [(url.scheme, url.raw_host, url.port), *upgraded]


def _basic(user: str, password: str) -> str:
    return "Basic " + b64encode(f"{user}:{password}".encode()).decode()


def _pairs(cookies: str) -> dict[str, str]:
    parts = (part.strip().partition("=") for part in cookies.split(";"))
    return {name: value for name, _, value in parts if name}
