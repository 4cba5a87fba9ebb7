"""Fetches and caches the style sheets and pictures of a page that an admin is shown."""

import io
import re
import threading
import time
from collections import OrderedDict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from enum import Enum
from functools import partial
from urllib.parse import urlsplit

from dtd import limits
from dtd.errors import DocumentError
from gatherer.config.validators import is_web_address
from gatherer.errors import GathererError
from gatherer.fetch import timeouts
from gatherer.fetch.browser.words import is_blocked
from gatherer.fetch.client import Client
from gatherer.fetch.request import FetchRequest
from gatherer.fetch.robots import RobotsCache
from gatherer.fetch.transports.http import HttpTransport
from gatherer.fetch.urls import looks_like_action
from gatherer.store.database import Database
from gatherer.store.sites import Site

_THREADS = 6
_DELAY_SECONDS = 0.05
"""Between two requests to a host, unless the site's settings or its robots.txt ask for more."""
_CACHE_BYTES = 96 * limits.MIB
_ENTRY_BYTES = 4096
_KEEP_SECONDS = 3600
_RETRY_SECONDS = 300
_PICTURE_TYPES = re.compile(
    rb"(?P<png>\x89PNG)|(?P<jpeg>\xff\xd8\xff)|(?P<gif>GIF8)|(?P<webp>RIFF....WEBP)"
    rb"|(?P<avif>....ftypavi[fs])|(?P<bmp>BM....\0\0)|(?P<svg>(?:\xef\xbb\xbf)?\s*(?:<[?!].*?)?<svg\b)",
    re.DOTALL,
)


class AssetKind(Enum):
    """What an address is expected to give, with the largest size in bytes."""

    STYLE_SHEET = 3 * limits.MIB
    PICTURE = 2 * limits.MIB


@dataclass(frozen=True)
class Asset:
    """A style sheet or a picture."""

    url: str
    """After any redirects, with keys masked."""
    media_type: str
    charset: str | None
    body: bytes


@dataclass(frozen=True)
class _Entry:
    value: Asset | RobotsCache | None
    expires: float

    @property
    def size(self) -> int:
        return _ENTRY_BYTES + (len(self.value.body) if isinstance(self.value, Asset) else 0)


class AssetCache:
    """Fetches as a site's runs do: with its credentials, robots.txt and the address guard.

    Answers and failures are kept in memory, for each site apart. Threads may share it.
    """

    def __init__(self, database: Database, clock: Callable[[], float] = time.monotonic) -> None:
        self._database, self._clock = database, clock
        self._entries: OrderedDict[object, _Entry] = OrderedDict()
        self._size = 0
        self._lock = threading.Lock()

    def fetch(
        self, site: Site, kind: AssetKind, addresses: list[str], seconds: float
    ) -> dict[str, Asset]:
        """Those of the addresses that give the right kind of thing within the time."""
        owner = site.id, site.source.address, site.settings.http
        known = {each: self._get((owner, kind, each)) for each in addresses if _may_fetch(each)}
        found = {address: entry.value for address, entry in known.items() if entry}
        if (wanted := [address for address in known if address not in found]) and seconds > 0:
            pace = replace(timeouts.DEFAULT_TIMEOUTS, default_delay_seconds=_DELAY_SECONDS)
            with (
                Client.dry_run(self._database, site.source, site.settings, seconds, pace) as client,
                ThreadPoolExecutor(_THREADS) as threads,
            ):
                self._share_robots(owner, client.http.robots)
                assets = threads.map(partial(_download, client.http, kind), wanted)
                for address, asset in zip(wanted, assets, strict=True):
                    found[address] = asset
                    self._put((owner, kind, address), asset)
        return {address: asset for address, asset in found.items() if isinstance(asset, Asset)}

    def _share_robots(self, owner: object, robots: RobotsCache) -> None:
        earlier = self._get(owner)
        if earlier and isinstance(earlier.value, RobotsCache):
            robots.share_rules(earlier.value)
        else:
            self._put(owner, robots)

    def _get(self, key: object) -> _Entry | None:
        with self._lock:
            entry = self._entries.get(key)
            if entry is None or entry.expires <= self._clock():
                return None
            self._entries.move_to_end(key)
            return entry

    def _put(self, key: object, value: Asset | RobotsCache | None) -> None:
        seconds = _KEEP_SECONDS if isinstance(value, Asset) else _RETRY_SECONDS
        with self._lock:
            if old := self._entries.pop(key, None):
                self._size -= old.size
            self._entries[key] = entry = _Entry(value, self._clock() + seconds)
            self._size += entry.size
            while self._size > _CACHE_BYTES:
                self._size -= self._entries.popitem(last=False)[1].size


def _may_fetch(address: str) -> bool:
    """False for a file, a tracker, and an address that would fill a basket or sign out."""
    try:
        parts = urlsplit(address)
    except ValueError:
        return False
    is_tracker = is_blocked(parts.hostname or "", parts.path)
    is_static = re.search(r"(?i)\.(?:css|png|jpe?g|gif|webp|avif|svg)$", parts.path)
    is_action = looks_like_action(address) and not is_static
    return is_web_address(address) and not (is_tracker or is_action)


def _download(http: HttpTransport, kind: AssetKind, address: str) -> Asset | None:
    request = FetchRequest(address, conditional=False, max_bytes=kind.value)
    try:
        download = http.download(request, file := io.BytesIO())
    except (DocumentError, GathererError):
        return None
    body = file.getvalue()
    if kind is AssetKind.PICTURE:
        picture = _PICTURE_TYPES.match(body[:2048])
        media_type = picture and f"image/{picture.lastgroup}".replace("svg", "svg+xml")
    else:
        label = next((value for name, value in download.headers if name == "content-type"), "")
        is_other = re.search("html|json|xml|script|image", label) or re.match(rb"\s*<[^!]", body)
        media_type = None if is_other else "text/css"
    if media_type in ("text/css", "image/svg+xml"):
        body = http.without_secrets(body)
    return Asset(download.hints.base, media_type, download.charset, body) if media_type else None
