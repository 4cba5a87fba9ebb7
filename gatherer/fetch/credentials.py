"""A site's passwords, tokens, cookies and URL keys, and the origins that they are sent to."""

import re
from base64 import b64encode
from functools import cache
from http.cookiejar import DefaultCookiePolicy
from urllib.parse import urlsplit

import httpx2 as httpx
from publicsuffixlist import PublicSuffixList

from gatherer.config.keys.detection import AddressKey
from gatherer.config.keys.masking import keys_of, lacks_key, percent_decode, without_credentials
from gatherer.config.site_settings import HttpSettings
from gatherer.fetch.address_guard import DEFAULT_PORTS, WebOrigin

_COOKIE_ENCODING = "latin-1"
"""Sends each byte of a cookie back as it came."""
_public_suffixes = cache(PublicSuffixList)
MISSING_KEY = (
    "the key is missing: the address has *** in its place, so nothing was sent. Type the whole "
    "address in the site's settings, or use `gatherer site set NAME --source URL`."
)

_SECRET = re.compile(r"(?=.*[^\W\d])(?=.*[\W\d_]).{7,}|.{12,}")
_NESTED_ORIGIN = re.compile(r"https?://[^/?#&\s]*", re.IGNORECASE)


class Credentials:
    """The credentials of one run. Each is sent only to its own origin."""

    def __init__(self, site: httpx.URL | None, http: HttpSettings) -> None:
        self._site_origins = WebOrigin.of(site).with_upgrade() if site else set()
        self._http = http
        self._logins: dict[WebOrigin, str] = {}
        self.cookies = Cookies(WebOrigin.of(site) if site else None, http)

    def add_login(self, typed: httpx.URL) -> None:
        if typed.userinfo:
            login = _basic_auth(typed.username, typed.password)
            self._logins |= dict.fromkeys(WebOrigin.of(typed).with_upgrade(), login)

    def add_to(self, request: httpx.Request) -> None:
        origin = WebOrigin.of(request.url)
        if origin in self._logins:
            request.headers["Authorization"] = self._logins[origin]
        if origin in self._site_origins:
            http = self._http
            if http.token:
                request.headers["Authorization"] = f"Bearer {http.token}"
            elif http.user:
                request.headers["Authorization"] = _basic_auth(http.user, http.password or "")
            for name, value in http.headers:
                request.headers[name] = value.strip()
        self.cookies.add_to(request)

    def secrets(self) -> list[str]:
        """The values to keep from a page's scripts, less those that could be ordinary words."""
        http = self._http
        logins = [*self._logins.values(), _basic_auth(http.user or "", http.password or "")]
        parts = (part for _, value in http.headers for part in re.split(r"[ ;=]", value))
        values = [http.token, http.password, *parts, *dict(http.cookies).values()]
        values += [login.removeprefix("Basic ") for login in logins]
        return [value for value in values if value and _SECRET.fullmatch(value)]


def _basic_auth(user: str, password: str) -> str:
    return "Basic " + b64encode(f"{user}:{password}".encode()).decode()


class Cookies:
    """A strict cookie jar: cookies stay on their port, and an HTTPS site's stay off HTTP."""

    def __init__(self, site: WebOrigin | None, http: HttpSettings) -> None:
        self._site = site
        from_headers = ";".join(value for name, value in http.headers if name.lower() == "cookie")
        self._configured = _parse_cookies(from_headers) | dict(http.cookies)
        self._jars: dict[tuple[str, int | None], httpx.Cookies] = {}

    def add_to(self, request: httpx.Request) -> None:
        """Set the Cookie header. A cookie from the server replaces a configured one."""
        origin = WebOrigin.of(request.url)
        cookies = dict(self._configured) if self._configured and self._is_site(origin) else {}
        from_script = _parse_cookies(request.headers.get("Cookie", ""))
        from_script = {name: value for name, value in from_script.items() if name not in cookies}
        cookies |= self._from_server(request.url) | from_script
        if cookies:
            request.headers.encoding = _COOKIE_ENCODING
            request.headers["Cookie"] = "; ".join(map("=".join, cookies.items())).strip(" ")

    def for_scripts(self, url: httpx.URL) -> dict[str, str]:
        """The server's cookies for a URL, less configured ones and those marked HttpOnly."""
        jar = self._jars.get(self._jar_key(WebOrigin.of(url)))
        kept = {
            cookie.name
            for cookie in (list(jar.jar) if jar else ())
            if "httponly" in map(str.lower, vars(cookie)["_rest"])  # It has no caseless lookup.
        }
        kept.update(self._configured)
        return {name: value for name, value in self._from_server(url).items() if name not in kept}

    def _from_server(self, url: httpx.URL) -> dict[str, str]:
        if not self._jars or (jar := self._jars.get(self._jar_key(WebOrigin.of(url)))) is None:
            return {}
        probe = httpx.Request("GET", url)
        probe.headers.encoding = _COOKIE_ENCODING
        jar.set_cookie_header(probe)
        return _parse_cookies(probe.headers.get("Cookie", ""))

    def store(self, response: httpx.Response) -> None:
        lines = [value for name, value in response.headers.raw if name.lower() == b"set-cookie"]
        if not lines:
            return
        origin = WebOrigin.of(response.request.url)
        if self._site and self._site.scheme == origin.scheme == "https":
            lines = [line + b"; Secure" for line in lines]
        headers = httpx.Headers([(b"Set-Cookie", line) for line in lines])
        copy = httpx.Response(200, headers=headers, request=httpx.Request("GET", response.url))
        copy.headers.encoding = _COOKIE_ENCODING
        self._jars.setdefault(self._jar_key(origin), _new_jar()).extract_cookies(copy)

    def _is_site(self, origin: WebOrigin) -> bool:
        """Whether this is the site's origin or its upgrade to HTTPS, with or without `www.`."""
        if not self._site or origin._replace(host=self._site.host) not in self._site.with_upgrade():
            return False
        ours, theirs = self._site.host, origin.host
        www_apart = f"www.{ours}" == theirs or f"www.{theirs}" == ours
        return ours == theirs or (
            www_apart and registered_domain(ours) == registered_domain(theirs)
        )

    def _jar_key(self, origin: WebOrigin) -> tuple[str, int | None]:
        """Each registered domain has its own jar, so `Domain=co.uk` reaches no other shop."""
        is_default = origin.port in (80, 443) or (self._site and origin.port == self._site.port)
        return registered_domain(origin.host), None if is_default else origin.port


def _new_jar() -> httpx.Cookies:
    cookies = httpx.Cookies()
    # By default, a cookie with no Domain would go to the hosts below its own too.
    host_only = DefaultCookiePolicy.DomainStrictNonDomain
    cookies.jar.set_policy(DefaultCookiePolicy(strict_ns_domain=host_only))
    return cookies


def registered_domain(host: str) -> str:
    if ":" in host or host.rpartition(".")[2].isdecimal():
        return host
    if "." not in (bare := host.removeprefix("www.")):
        return bare
    return _public_suffixes().privatesuffix(host) or host


def _parse_cookies(cookies: str) -> dict[str, str]:
    parts = (part.strip(" \t").partition("=") for part in cookies.split(";"))
    return {name: value for name, _, value in parts if name}


class Keyring:
    """A site's keys. They go only to its own origin, and to origins that it has sent them to."""

    def __init__(self, site: str | None) -> None:
        self.is_incomplete = lacks_key(site or "")
        self._keys = keys_of(site or "")
        self._allowed: dict[tuple[object, ...], set[AddressKey]] = {}
        if site and self._keys:
            scheme, host, _ = own = _origin(site)
            for origin in (own, *([("https", host, 443)] if scheme == "http" else [])):
                self._allowed[origin] = set(self._keys.all)

    def __bool__(self) -> bool:
        return bool(self._keys)

    def mask(self, url: str) -> str:
        """The URL with its keys masked, which is safe to store and show. `unmask` undoes it."""
        url = without_credentials(url)
        if (name := self._keys.mask(url)) != url:
            present = {key for key in self._keys.all if self._keys.mask(url, [key]) != url}
            self._allowed.setdefault(_origin(url), set()).update(present)
        return name

    def mask_text(self, text: str) -> str:
        return self._keys.mask(text)

    def allow(self, name: str) -> None:
        """Allow the keys in a masked URL that the site redirected to in an earlier run."""
        present = {key for key in self._keys.all if self._keys.unmask(name, [key]) != name}
        self._allowed.setdefault(_origin(name), set()).update(present)

    def unmask(self, name: str) -> str:
        """The URL to request. A URL nested in its query gets only the keys that it may have."""
        if "***" not in name:
            return name
        own = self._allowed.get(_origin(name), set())
        first, *rest = re.split(r"(?=[?&][^?&=]*=(?:https?:|https?%3A))", name, flags=re.IGNORECASE)
        parts = [self._keys.unmask(first, own)]
        for part in rest:
            value, mark, later = part[1:].partition("&")
            nested = _NESTED_ORIGIN.search(percent_decode(value))
            allowed = own & self._allowed.get(_origin(nested[0] if nested else ""), set())
            parts += [
                self._keys.unmask(part[0] + value, allowed),
                self._keys.unmask(mark + later, own),
            ]
        return "".join(parts)


def _origin(url: str) -> tuple[str, str, int | None]:
    try:
        parts = urlsplit(url)
        host = (parts.hostname or "").encode("idna").decode()
        return parts.scheme, host, parts.port or DEFAULT_PORTS.get(parts.scheme)
    except ValueError:
        return "", url, None
