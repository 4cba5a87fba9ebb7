"""A page as its server sent it, which is parsed only for a question that no earlier run asked."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, TypeVar, TypeVarTuple

from gatherer.run.context import RunContext
from gatherer.sources.crawl.kept_readings import KeptReading, reading_time
from gatherer.store.documents.fetches import FetchedDocument
from mapper.html.page import Page
from mapper.shops.reading_time import StablePeriod

_Fact = TypeVar("_Fact", bound=bool | str | list[str] | None)
_Time = TypeVarTuple("_Time")
_KIND = "served"


class ServedPage:
    """The answers that decide whether a page is rendered, by the name of the function asked."""

    def __init__(self, base: str, page: Page | Callable[[], Page]) -> None:
        """`base` is where its redirects ended."""
        self._base, self._source = base, page
        self._facts: dict[str, Any] = {}
        self._period = StablePeriod()
        self._has_new_facts = True

    @classmethod
    def recalled(
        cls, run: RunContext, copy: FetchedDocument, base: str, parse: Callable[[], Page]
    ) -> "ServedPage | None":
        """A page with the content of a stored copy, if a run has kept facts of that."""
        if (found := KeptReading(run, _KIND, copy, base).load()) is None:
            return None
        served = cls(base, parse)
        (served._facts, served._period), served._has_new_facts = found, False
        return served

    @property
    def parsed(self) -> Page | None:
        """The page under the address that was asked for, if it had to be parsed."""
        return self._source if isinstance(self._source, Page) else None

    @cached_property
    def page(self) -> Page:
        if not isinstance(self._source, Page):
            self._source = self._source()
        return self._source.at(self._base)

    def fact(self, read: Callable[[Page, *_Time], _Fact], *now: *_Time) -> _Fact:
        """What a function says that depends on nothing but the page and the run's time."""
        if (name := read.__name__) not in self._facts:
            self._facts[name], self._has_new_facts = read(self.page, *now), True
        found: _Fact = self._facts[name]
        return found

    def keep(self, run: RunContext, fetch: FetchedDocument) -> None:
        if self._has_new_facts:
            period = self._period.intersect(reading_time(self.page, run.started_at).period)
            KeptReading(run, _KIND, fetch, self._base).save(self._facts, period)
