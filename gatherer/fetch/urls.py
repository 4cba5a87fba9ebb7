"""Normalises URLs, and guesses from a URL what kind of document it leads to."""

import re
from functools import lru_cache
from string import ascii_letters, digits
from urllib.parse import quote, urljoin, urlsplit

from gatherer.fetch.address_guard import DEFAULT_PORTS
from mapper.html.links import hash_route

_MAX_URL_LENGTH = 2000
_MAX_PATH_DEPTH = 20
_UNRESERVED = frozenset(ascii_letters + digits + "-._~")
_ESCAPE = re.compile(r"%([0-9A-Fa-f]{2})?")
_HOST = re.compile(r"[a-z0-9_.-]{1,253}|[0-9a-f:.]{2,45}")
_TRACKING = re.compile(
    r"(?:utm_\w+|[dg]clid|[gw]braid|fbclid|msclkid|yclid|srsltid|mc_[ce]id|_ga|_gl|igshid)(?:=|$)",
    re.IGNORECASE,
)
_SESSION = re.compile(
    r"(?:phpsessid|jsessionid|aspsessionid\w*|sess(?:ion)?_?id|oscsid|zenid|cfid|cftoken)="
    r"|(?:sid|session)=[\w-]{20,}$",
    re.IGNORECASE,
)
_PATH_SESSION = re.compile(r";(?:jsessionid|phpsessid|sid)=[^/;]*|/\(S\(\w+\)\)", re.IGNORECASE)
_ACTION = re.compile(
    r"(?:^|[/?&=])(?:add[-_]?to[-_]?(?:cart|basket|bag|wishlist|compare)|(?:cart|basket|wishlist)/"
    r"(?:index/)?(?:add|remove|clear|change)|log[-_]?(?:out|off)|sign[-_]?out|buy_now|unsubscribe)"
    r"(?:$|[/?&=.])",
    re.IGNORECASE,
)
_ONE_TIME = re.compile(
    r"[?&][\w$%.-]*?(?:cursor|token|page_?info|continuation|scroll_?id|signature|sess(?:ion)?_?id)=",
    re.IGNORECASE,
)
_REPEATING = re.compile(r"((?:/[^/]+){1,4}?)\1\1\1(?:/|$)")
_FEED_SUFFIXES = frozenset("xml rss atom rdf yml gz gzip bz2 xz zip".split())
_ASSET_SUFFIXES = frozenset(
    "7z apk avi avif bmp css csv dmg doc docx dtd eot epub exe flac gif heic ico ics iso jpeg jpg "
    "js json m4a mjs mov mp3 mp4 mpeg msi odt ogg otf pdf png ppt pptx rar rng svg svgz tar tgz "
    "tif tiff ttf wasm wav webm webp woff woff2 xls xlsx xsd xsl xslt".split()
)


def normalise_url(link: str, base: str = "", *, keep_session: bool = False) -> str | None:
    """A link as an absolute URL with no password, tracking, session id or fragment but a route.

    None if it is not a web address. The order of parameters stays, as servers may depend on it.
    """
    link, mark, fragment = re.sub(r"[\t\r\n]", "", link).strip().partition("#")
    if len(link) + len(fragment) * fragment.startswith(("/", "!")) > _MAX_URL_LENGTH:
        return None
    try:
        absolute = link if link.startswith(("http://", "https://")) else urljoin(base, link)
        url = _normalise(absolute, keep_session)
        return url and url + _normalise_route(url + mark + fragment)
    except ValueError:
        return None


def _normalise_route(url: str) -> str:
    route = hash_route(url)
    return route and f"#{_normalise_escapes(route[1:])}"


@lru_cache(maxsize=4096)
def _normalise(url: str, keep_session: bool) -> str | None:
    parts = urlsplit(url)
    host = parts.hostname or ""
    if not host.isascii():
        host = _ascii_host(host)
    if parts.scheme not in DEFAULT_PORTS or not _HOST.fullmatch(host) or parts.port == 0:
        return None
    host = f"[{host}]" if ":" in host else host
    port = "" if parts.port in (None, DEFAULT_PORTS[parts.scheme]) else f":{parts.port}"
    path = _normalise_escapes(parts.path.replace("\\", "/"))
    path = _remove_dot_segments(path if keep_session else _PATH_SESSION.sub("", path))
    query = "&".join(
        pair
        for pair in _normalise_escapes(parts.query).split("&")
        if pair and not _TRACKING.match(pair) and (keep_session or not _SESSION.match(pair))
    )
    return f"{parts.scheme}://{host}{port}{path}{'?' if query else ''}{query}"


def _ascii_host(host: str) -> str:
    """An international name as the HTTP library will send it. Empty if it is not valid."""
    import httpx2 as httpx

    try:
        return httpx.URL(scheme="http", host=host).raw_host.decode()
    except httpx.InvalidURL:
        return ""


def _normalise_escapes(text: str) -> str:
    def normalise(escape: re.Match[str]) -> str:
        if not escape[1]:
            return "%25"
        char = chr(int(escape[1], 16))
        return char if char in _UNRESERVED else escape[0].upper()

    return _ESCAPE.sub(normalise, quote(text, safe="%/?:@!$&'()*+,;=[]"))


def _remove_dot_segments(path: str) -> str:
    if "/." not in path:
        return path or "/"
    kept: list[str] = []
    segments = path.split("/")[1:]
    for segment in segments:
        if segment == "..":
            del kept[-1:]
        elif segment != ".":
            kept.append(segment)
    return "/" + "/".join([*kept, ""] if segments[-1] in (".", "..") else kept)


def origin_of(url: str) -> str:
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc}"


def host_of(url: str) -> str:
    """The host and port, which one rate limit applies to."""
    parts = urlsplit(url)
    return f"{parts.hostname}:{parts.port or DEFAULT_PORTS[parts.scheme]}"


def looks_like_feed(url: str) -> bool:
    return _suffix(url) in _FEED_SUFFIXES


def looks_like_asset(url: str) -> bool:
    return _suffix(url) in _ASSET_SUFFIXES or urlsplit(url).path.endswith(".tar.gz")


def looks_like_data(url: str) -> bool:
    return _suffix(url) in ("csv", "json", "tar", "tgz", "xls", "xlsx", "7z", "rar")


def looks_endless(url: str) -> bool:
    """Whether the path is a crawler trap, as built by a relative link to its own page."""
    path = urlsplit(url).path
    return path.count("/") > _MAX_PATH_DEPTH or _REPEATING.search(path) is not None


def looks_like_action(url: str) -> bool:
    """Whether following a link would fill a basket, sign out or the like."""
    return _ACTION.search(url.split("/", 3)[-1]) is not None


def is_one_time(url: str) -> bool:
    """Whether the query has a cursor or a signature, which will differ in the next run."""
    return _ONE_TIME.search(url) is not None


def _suffix(url: str) -> str:
    _, dot, suffix = urlsplit(url).path.rpartition(".")
    return suffix.lower() if dot else ""
