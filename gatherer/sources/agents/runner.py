"""Runs a site's agent: for a view, for a run's documents, or as a dry run."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from dtd.errors import DocumentError
from gatherer.config import url_templates
from gatherer.config.agent import FollowAll, parameters_in
from gatherer.errors import GathererError
from gatherer.fetch.context import FetchContext
from gatherer.fetch.errors import OutOfTimeError, StatusError
from gatherer.fetch.request import FetchRequest
from gatherer.fetch.transports import transport_for
from gatherer.sources.agents.browser import (
    Browser,
    EntryPages,
    LoadedPage,
    dry_run_browser,
    recording_browser,
)
from gatherer.sources.agents.steps import NoMatchError, StepRunner, is_dead_link
from gatherer.sources.crawl.classify import notice_error
from gatherer.sources.result import MAX_REPORT_LINES, Collected, Gap, limit_lines
from gatherer.store.database import Database
from gatherer.store.sites import Site

_EXPIRED_STATUSES = (400, 401, 403, 409, 412, 419, 422, 440)
"""What servers answer when a form's token or a session has expired."""


def run_agent(browser: Browser, site: Site, values: Mapping[str, str]) -> Iterator[LoadedPage]:
    """The pages of interest, each loaded on demand.

    Raises NoMatchError if the site has nothing for the values, or another GathererError.
    """
    runner = StepRunner(browser, site, parameter_values(site, values))
    end = len(runner.steps)
    first = next((n for n, step in enumerate(runner.steps) if parameters_in(step)), None)
    if first is None or url_templates.names_in(str(site.source)):
        yield from runner.with_feed_pages(runner.run_steps(runner.start(), 0, end))
        return

    def load_entry() -> list[LoadedPage]:
        return list(runner.run_steps(runner.start(), 0, first))

    key, now = (site.source, runner.steps[:first]), browser.now()
    entry = browser.entry_pages.get(key)
    reused = entry is not None and entry.is_reusable_at(now)
    if entry is None:
        entry = browser.entry_pages[key] = EntryPages(load_entry(), now)
    elif not reused:
        entry.reload(load_entry, now)
    pages = runner.with_feed_pages(runner.run_steps(entry.pages, first, end))
    try:
        found = [next(pages)]
    except StopIteration:
        return
    except DocumentError as error:
        entry.reusable &= isinstance(error, NoMatchError)
        # Only a form that was itself refused is sent again.
        refused = isinstance(error, StatusError) and error.status in _EXPIRED_STATUSES
        if not (reused and refused and runner.request_count == 1):
            raise
        entry.reload(load_entry, now)
        found, pages = [], runner.with_feed_pages(runner.run_steps(entry.pages, first, end))
    yield from found
    yield from pages


def parameter_values(site: Site, given: Mapping[str, str]) -> dict[str, str]:
    """A value for each of a site's parameters. Names are matched without case."""
    if not transport_for(site.source).follows_links:
        raise GathererError(f"{site.name} has no web address for an agent to start from.")
    folded = {name.casefold(): value for name, value in given.items()}
    names = site.parameters
    if missing := [name for name in names if name.casefold() not in folded]:
        raise GathererError(f"{site.name} needs a value for {', '.join(missing)}.")
    return {name: given.get(name, folded[name.casefold()]) for name in names}


def collect_with_agent(
    context: FetchContext, value_sets: Sequence[Mapping[str, str]] = ({},)
) -> Collected:
    """Run the agent with each set of values. Only the pages of interest are documents."""
    wanted: dict[str, None] = {}
    failed: dict[str, DocumentError] = {}
    with recording_browser(context) as browser:
        browser.failed = failed
        for values in value_sets:
            try:
                for loaded in run_agent(browser, context.site, values):
                    wanted[loaded.address] = None
                    context.show(f"Following the agent: page {len(wanted):,}")
            except NoMatchError as no_match:
                if not values:
                    raise
                browser.warnings.append(f"{', '.join(values.values())}: {no_match.cause}")
        stored = dict(browser.fetches)
        dead_ends = {} if context.site.parameters else browser.dead_ends
        new = [address for address in dead_ends if address not in context.dead_ends]
        known = {*context.previous_by_address, *context.partial}
        unreached = sorted(known.difference(stored, failed, browser.dead_links)) if new else []
        # An empty category is ordinary. One that hides pages which are still there is not.
        if [address for address in unreached if _still_exists(browser, address)]:
            for address in new:
                browser.report_incomplete(dead_ends.pop(address))
    if not wanted:
        first = next(iter([*failed.values(), *browser.warnings]), "")
        raise GathererError(f"the agent reached no page. {first}".strip())
    fetches, warnings = [stored[address] for address in wanted], browser.warnings
    for address, error in failed.items():
        last = context.previous_by_address.get(address)
        if last and not last.is_page:
            raise error  # A feed's copy would not stand in for its next pages.
        copies = [last] if last and not context.is_past_age_limit(last) else []
        fetches += copies
        warnings.append(f"{error} {'Its last good copy is kept.' if copies else 'It is left out.'}")
    gaps = [Gap(cause) for cause in browser.incomplete]
    if gaps and not context.site.parameters:
        # What lies past the cut was not read, so it is as it was.
        reached = {*stored, *failed, *browser.dead_links}
        unread = (f for f in context.previous if f.address not in reached and f.is_page)
        fetches += [fetch for fetch in unread if not context.is_past_age_limit(fetch)]
        # Products move between the pages of a list or a feed, but not between their own pages.
        agent = context.site.settings.agent
        has_own_pages = agent is not None and isinstance(agent.steps[-1], FollowAll)
        shared = (f.address for f in context.previous if f.is_data or not has_own_pages)
        partial = {*shared, *context.partial}
        gaps.append(Gap(None, frozenset(partial)))
    gaps += [Gap(None, gap.partial) for gap in browser.renderer.gaps()]
    notes = list(dead_ends.values())[:MAX_REPORT_LINES]
    return Collected(
        fetches,
        limit_lines(warnings),
        notes,
        gaps=gaps,
        dead_ends=sorted(dead_ends),
        failed=len(failed),
        unread=len(failed),
    )


def _still_exists(browser: Browser, address: str) -> bool:
    """Whether a page is not known to be gone. A form's result cannot be checked alone."""
    if "#" in address:
        return True
    try:
        loaded = browser.load(FetchRequest(address))
        error = notice_error(loaded.page) if loaded.is_html else None
    except DocumentError as raised:
        error = raised
    if error and is_dead_link(error):
        browser.dead_links.add(address)
    return address not in browser.dead_links


@dataclass
class AgentDryRun:
    """The pages that an agent reached, and the error that ended it, if any."""

    pages: list[tuple[str, str]] = field(default_factory=list)
    """The address and the title of each page of interest."""
    warnings: list[str] = field(default_factory=list)
    error: str | None = None


def sample_values(site: Site) -> dict[str, str]:
    return dict(site.settings.agent.samples) if site.settings.agent else {}


def try_agent(
    database: Database, site: Site, values: Mapping[str, str], seconds: float
) -> AgentDryRun:
    result = AgentDryRun()
    with dry_run_browser(database, site, seconds) as browser:
        result.warnings = browser.warnings
        try:
            for loaded in run_agent(browser, site, values):
                result.pages.append((loaded.document.name, loaded.title))
        except GathererError as error:
            if isinstance(error, OutOfTimeError) and result.pages:
                result.warnings.append(f"{error} There may be more pages.")
            else:
                result.error = str(error)
    return result
