"""Tries an agent step by step, storing nothing: what each step reaches, and which one fails."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import chain, islice

from dtd.errors import DocumentError
from dtd.wording import plural
from gatherer.config.agent import FollowAll, FollowNext, reach_several
from gatherer.errors import GathererError
from gatherer.fetch.errors import OutOfTimeError
from gatherer.sources.agents.browser import Browser, LoadedPage, dry_run_browser
from gatherer.sources.agents.runner import parameter_values, sample_values
from gatherer.sources.agents.step_learning import PageSnapshot, has_next_page
from gatherer.sources.agents.steps import StepRunner, step_name
from gatherer.store.database import Database
from gatherer.store.sites import Site

SAMPLES = 3
_MAX_WARNINGS = 3
_SEARCHED = 6


@dataclass
class StepReach:
    """The pages that one step leads to."""

    count: int = 0
    is_complete: bool = False
    """False if the time ran out, or a step failed, before all were counted."""
    samples: list[tuple[str, str]] = field(default_factory=list)
    """The address and the title of the first few."""
    warnings: list[str] = field(default_factory=list)
    error: str | None = None

    @property
    def summary(self) -> str:
        if self.error:
            return "fails"
        if self.is_complete:
            return plural(self.count, "page")
        return f"at least {plural(self.count, 'page')}" if self.count else "not reached"

    def warn(self, warning: str) -> None:
        if len(self.warnings) < _MAX_WARNINGS and warning not in self.warnings:
            self.warnings.append(warning)


class BrokenStepError(GathererError):
    """A step failed. Number 0 is the opening of the site's address."""

    def __init__(self, number: int, cause: str) -> None:
        super().__init__(cause)
        self.number = number


def check_steps(
    database: Database, site: Site, values: Mapping[str, str], seconds: float
) -> list[StepReach]:
    """A reach for the site's address, one for each step, and one for the pages that are kept."""
    with dry_run_browser(database, site, seconds) as browser:
        trial = _Trial(browser, site, values)
        try:
            trial.count_all()
        except BrokenStepError as error:
            trial.reaches[error.number].error = str(error)
        except OutOfTimeError:
            pass  # The counts say that they are not complete.
    return trial.reaches


def page_after(
    database: Database,
    site: Site,
    steps: int,
    skipped: int = 0,
    is_wanted: Callable[[PageSnapshot], bool] = lambda _: True,
) -> tuple[PageSnapshot | None, int]:
    """A page that the first `steps` steps reach with the sample values, and its index among them.

    It is the first wanted one of a few after those `skipped`, or else the very first. Data is None.
    """
    with dry_run_browser(database, site) as browser:
        pages = map(_snapshot, _Trial(browser, site, sample_values(site)).pages_after(steps))
        first = next(pages)
        candidates = islice(enumerate(chain([first], pages)), skipped, skipped + _SEARCHED)
        with suppress(GathererError):  # The check reports what fails on later pages.
            for index, shown in candidates:
                if shown and is_wanted(shown):
                    return shown, index
        return first, 0


def _snapshot(loaded: LoadedPage) -> PageSnapshot | None:
    if not loaded.is_html:
        return None
    return PageSnapshot(loaded.document.name, loaded.page.tree.html or "")


class _Trial:
    """Watches the pages pass from step to step. Each page goes on through all steps at once."""

    def __init__(self, browser: Browser, site: Site, values: Mapping[str, str]) -> None:
        self._browser = browser
        self._runner = StepRunner(browser, site, parameter_values(site, values))
        self._steps = self._runner.steps
        self._warnings_taken = 0
        self.reaches = [StepReach() for _ in range(len(self._steps) + 2)]

    def pages_after(self, count: int) -> Iterator[LoadedPage]:
        pages = self._watched(self._runner.start(), 0)
        for number in range(1, count + 1):
            pages = self._after_step(pages, number)
        return pages

    def count_all(self) -> None:
        last = len(self._steps)
        step = self._steps[-1] if last else None
        if not isinstance(step, FollowAll):
            _drain(self._kept(self.pages_after(last)))
            return
        # The links of a last step may be thousands, so they are counted and only a few are loaded.
        urls = set[str]()
        lists = self._noting_links(self.pages_after(last - 1), step, urls)
        kept = self._kept(self._after_step(lists, last))
        samples = list(islice(kept, SAMPLES))
        if len(samples) < SAMPLES or not all(each.is_html for each in samples):
            _drain(kept)
            return
        is_complete = False
        try:
            _drain(lists)
            is_complete = True
        finally:
            for reach in self.reaches[last:]:
                reach.count, reach.is_complete = len(urls - self._browser.dead_links), is_complete

    def _noting_links(
        self, pages: Iterable[LoadedPage], step: FollowAll, urls: set[str]
    ) -> Iterator[LoadedPage]:
        for loaded in pages:
            if loaded.is_html:
                urls.update(self._runner.links_on(loaded, len(self._steps), step))
            yield loaded

    def _kept(self, pages: Iterable[LoadedPage]) -> Iterator[LoadedPage]:
        return self._watched(self._runner.with_feed_pages(pages), len(self._steps) + 1)

    def _after_step(self, pages: Iterable[LoadedPage], number: int) -> Iterator[LoadedPage]:
        reach, before = self.reaches[number], self.reaches[number - 1]
        step = self._steps[number - 1]
        is_paged = any(
            isinstance(each, FollowNext) for each in self._steps[number - 2 : number - 1]
        )
        if isinstance(step, FollowAll) and not is_paged:
            pages = _warning_of_next_pages(pages, reach)
        yield from self._watched(self._runner.run_steps(pages, number - 1, number), number)
        if isinstance(step, FollowNext) and reach.count == before.count and step.limit > 1:
            reach.warn("This step finds no next page.")

    def _watched(self, pages: Iterator[LoadedPage], number: int) -> Iterator[LoadedPage]:
        """The step that fails is the first to see the error, and the warnings, as they rise."""
        reach = self.reaches[number]
        is_single = number <= len(self._steps) and not reach_several(self._steps[:number])
        try:
            for loaded in pages:
                self._take_warnings(number)
                reach.count, reach.is_complete = reach.count + 1, is_single
                if len(reach.samples) < SAMPLES:
                    reach.samples.append((loaded.document.name, loaded.title))
                yield loaded
                self._take_warnings(number + 1)  # The next step has been at work since.
        except (BrokenStepError, OutOfTimeError):
            raise
        except GathererError as error:
            raise BrokenStepError(number, self._worded(error, number)) from error
        self._take_warnings(number)
        if not reach.count:
            raise BrokenStepError(number, "None of its links leads to a page.")
        reach.is_complete = True

    def _take_warnings(self, number: int) -> None:
        for warning in self._browser.warnings[self._warnings_taken :]:
            self.reaches[number].warn(self._with_short_name(warning, number))
        self._warnings_taken = len(self._browser.warnings)

    def _worded(self, error: GathererError, number: int) -> str:
        if not isinstance(error, DocumentError):
            return str(error)
        return f"{self._with_short_name(error.cause, number)} The page is {error.source}"

    def _with_short_name(self, text: str, number: int) -> str:
        if not 1 <= number <= len(self._steps):
            return text
        return text.replace(step_name(number, self._steps[number - 1]), "this step")


def _warning_of_next_pages(pages: Iterable[LoadedPage], reach: StepReach) -> Iterator[LoadedPage]:
    is_warned = False
    for loaded in pages:
        if not is_warned and loaded.is_html and has_next_page(loaded.page):
            is_warned = True
            name = loaded.title or loaded.document.name
            advice = "To go through them, add a step before this one."
            reach.warn(f"The list “{name}” has next pages. {advice}")
        yield loaded


def _drain(pages: Iterable[LoadedPage]) -> None:
    for _ in pages:
        pass
