"""Keeps what was read from a page for later runs, while reading it again would give the same."""

import hashlib
import json
from collections.abc import Callable
from datetime import datetime
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple, TypeVar, cast

import selectolax

from gatherer.run.context import RunContext
from gatherer.sources.crawl.classify import page_of
from gatherer.store.digests import text_digest
from gatherer.store.documents.fetches import FetchedDocument
from gatherer.store.typed_json import from_plain, to_json
from mapper.html.page import Page, once_per_page
from mapper.shops.reading_time import ReadingTime, StablePeriod

_Plain = TypeVar("_Plain", bound=list[str] | str | None)
_READER_PACKAGES = (
    "dtd.reading",
    "mapper",
    "gatherer.fetch",
    "gatherer.pipeline",
    "gatherer.sources",
)


class KeptReading(NamedTuple):
    """One kind of reading of one page, by what decides it."""

    run: RunContext
    kind: str
    fetch: FetchedDocument
    inputs: object = None
    """What decides it apart from the page, the site's encoding, the reader and the time."""

    def load(self) -> tuple[Any, StablePeriod] | None:
        """The value as plain JSON, if it holds at the run's time."""
        if data := self.run.readings.get(self.kind, self.fetch, self._digest()):
            value, plain_period, read_at = json.loads(data)
            period, now = from_plain(StablePeriod, plain_period), self.run.started_at
            if period.includes(now) or datetime.fromisoformat(read_at) == now:
                return value, period
        return None

    def save(self, value: object, period: StablePeriod) -> None:
        data = to_json([value, period, self.run.started_at]).encode()
        self.run.readings.put(self.kind, self.fetch, self._digest(), data)

    def value(self, read: Callable[[Page], _Plain]) -> _Plain:
        """The kept value, or else what `read` gives, which must not depend on the time."""
        if found := self.load():
            return cast("_Plain", found[0])
        value = read(page_of(self.run.copies.document(self.fetch)))
        self.save(value, StablePeriod())
        return value

    def _digest(self) -> str:
        page = self.fetch.content, self.fetch.final_url, self.run.site.settings.encoding
        return text_digest(to_json([reader_version(), page, self.inputs]))[:32]


@once_per_page
def reading_time(page: Page, now: datetime) -> ReadingTime:
    """The time to read a page at, which then tells for how long all that was read holds."""
    return ReadingTime.of(now)


@cache
def reader_version() -> str:
    """A digest of the code and data that read pages, so that no upgrade leaves a stale reading."""
    digest = hashlib.sha256(selectolax.__version__.encode())
    for spec in filter(None, map(find_spec, _READER_PACKAGES)):
        for path in sorted(Path(str(spec.origin)).parent.rglob("*.*")):
            if path.suffix in (".py", ".toml", ".json"):
                digest.update(path.read_bytes())
    return digest.hexdigest()
