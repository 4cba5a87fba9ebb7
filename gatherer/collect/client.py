"""The one polite way to fetch."""

from dataclasses import replace
from typing import Self

from gatherer.collect.errand import Errand
from gatherer.collect.http import Download, Downloader
from gatherer.store.documents import Fetch, Role
from gatherer.store.sites import without_credentials


class Client:
    """Fetches for one run."""

    def __init__(self, errand: Errand) -> None:
        self._errand = errand

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._errand.copies.incoming.unlink(missing_ok=True)

    def fetch(self, url: str, *, role: Role = Role.DATA, typed: bool, robots: bool = True) -> Fetch:
        """Fetch and store a document, unless it has not changed since the last good run."""
        errand, name = self._errand, without_credentials(url)
        last = next((fetch for fetch in errand.previous if fetch.address == name), None)
        known = Download(False, None, last.etag, last.last_modified) if last else None
        got, now = Downloader().download(url, errand.copies.incoming, known), errand.database.now()
        if last and not got.modified:
            return replace(last, confirmed_at=now, role=role)
        kept = errand.copies.keep_incoming()
        return Fetch(name, *kept, got.charset, got.etag, got.last_modified, now, now, role)

    def read(self, url: str, *, typed: bool, robots: bool = True, most_bytes: int) -> bytes:
        """An answer's body, which is not stored."""
        Downloader().download(url, self._errand.copies.incoming)
        return self._errand.copies.incoming.read_bytes()[:most_bytes]
