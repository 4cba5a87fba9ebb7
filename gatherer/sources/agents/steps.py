"""Runs an agent's steps, a page at a time."""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial

from dtd.errors import DocumentError, HtmlPageError
from gatherer.config import url_templates
from gatherer.config.agent import (
    FillForm,
    FollowAll,
    FollowLink,
    FollowNext,
    Parameter,
    Step,
    describe_step,
    parameters_in,
)
from gatherer.config.site_settings import Mode
from gatherer.errors import GathererError
from gatherer.fetch.errors import SkippedError, SoftNotFoundError, StatusError, is_gone_error
from gatherer.fetch.request import FetchRequest
from gatherer.fetch.urls import looks_like_feed
from gatherer.sources.agents import links
from gatherer.sources.agents.addresses import fill_url, is_on_site
from gatherer.sources.agents.browser import Browser, LoadedPage
from gatherer.sources.agents.forms import HtmlForm, choice_value, find_form, form_request, forms_of
from gatherer.sources.crawl.classify import notice_error
from gatherer.sources.pagination import totals
from gatherer.sources.pagination.envelope import read_envelope
from gatherer.sources.pagination.follower import follow_pages
from gatherer.sources.pagination.next_link import stated_next_page
from gatherer.sources.pagination.paged_feed import PagedFeed
from gatherer.sources.pagination.paginator import GuessBasis, PageGuess
from gatherer.sources.pagination.record_count import RecordCount, count_page
from gatherer.store.sites import Site
from mapper.html.elements import NO_TEXT_TAGS, attribute
from mapper.html.text import walk
from mapper.html.visibility import is_hidden_node


class NoMatchError(DocumentError):
    """The site has nothing for the given values."""


class _AgentFeed:
    """Loads the later pages of a feed that an agent has reached, if it says that it has more."""

    def __init__(self, load: Callable[[FetchRequest], LoadedPage]) -> None:
        self._load = load
        self._feed: PagedFeed | None = None
        self._guesses: dict[str, PageGuess] = {}

    def start(self, first: LoadedPage) -> None:
        document, hints, link = first.document, first.hints, _next_link(first)
        if link or totals.states_total(document, hints) or read_envelope(document, hints).says_more:
            self._feed = PagedFeed(first.address, _count(first), link)

    def shortfall(self) -> totals.Shortfall | None:
        return totals.shortfall_of(self._feed.counts) if self._feed else None

    def next_requests(self, *_: object) -> Iterator[FetchRequest]:
        feed = self._feed
        guesses = feed.guesses() if feed and (feed.says_more or feed.is_short) else []
        if guesses and guesses[0].basis is GuessBasis.LINK:
            del guesses[:-1]  # The link as it is.
        self._guesses = {guess.address: guess for guess in guesses}
        return map(FetchRequest, self._guesses)

    def load(self, request: FetchRequest) -> LoadedPage | None:
        """A next page. A guess that fails, or a page that gives no new records, is None."""
        guess = self._guesses[request.address]
        with suppress(*[] if guess.basis is GuessBasis.LINK else [DocumentError]):
            loaded = self._load(request)
            if loaded.is_html:
                raise HtmlPageError.titled(request.address, loaded.page.title)
            if self._feed and self._feed.is_next(guess, count := _count(loaded)):
                self._feed.add(guess, count, _next_link(loaded))
                return loaded
        return None


class StepRunner:
    """One run of a site's agent, with a value for each parameter."""

    def __init__(self, browser: Browser, site: Site, values: Mapping[str, str]) -> None:
        self._browser, self._site, self._values = browser, site, values
        self.steps = site.settings.agent.steps if site.settings.agent else ()
        self._url = str(site.source)
        self.request_count = 0

    def start(self) -> Iterator[LoadedPage]:
        names = url_templates.names_in(self._url)
        for name in url_templates.names_in(self._url.partition("?")[0]):
            if not self._values[name].strip():
                raise NoMatchError(self._url, f"the value of {name} is empty.")
        address = fill_url(self._url, self._values) if names else self._url
        loaded = self._load(FetchRequest(address), 0, is_query=bool(names))
        if loaded.is_html and not self.steps and looks_like_feed(self._url):
            raise HtmlPageError.titled(address, loaded.page.title)
        yield loaded

    def run_steps(self, pages: Iterable[LoadedPage], first: int, end: int) -> Iterator[LoadedPage]:
        """The pages that steps `first` to `end` lead to from `pages`, loaded on demand."""
        for index in range(first, end):
            pages = self._run_step(pages, index + 1, self.steps[index])
        return iter(pages)

    def with_feed_pages(self, pages: Iterable[LoadedPage]) -> Iterator[LoadedPage]:
        """The pages of interest, each once, and with the later pages of any that is a feed."""
        given, seen = set[str](), set[str | None]()
        follows = self._site.settings.crawl.mode is not Mode.NEVER
        for first in (each for each in pages if each.address not in given):
            feed = _AgentFeed(lambda request: self._load(request, len(self.steps)))
            if not first.is_html:
                feed.start(first)
            for loaded in follow_pages(first, feed.next_requests, feed.load, seen):
                given.add(loaded.address)
                self._refuse_error_page(loaded)
                yield loaded
                if loaded.is_html or not follows:
                    break
            if shortfall := feed.shortfall():
                self._browser.report_incomplete(f"{first.document.name}: {shortfall}")

    def links_on(self, loaded: LoadedPage, number: int, step: FollowAll) -> list[str]:
        # On the result of a search that found nothing, similar addresses are only suggestions.
        has_values = any(map(parameters_in, self.steps[:number]))
        is_search = has_values or url_templates.names_in(self._url)
        return [link.url for link in links.find_all(loaded.page, step, loosely=not is_search)]

    def _refuse_error_page(self, loaded: LoadedPage) -> None:
        """Raise for an error page. With values given, "not found" means no match."""
        error = notice_error(loaded.page, self._values.values()) if loaded.is_html else None
        if isinstance(error, SoftNotFoundError) and self._values:
            raise NoMatchError(error.source, error.cause)
        if error:
            raise error

    def _run_step(
        self, pages: Iterable[LoadedPage], number: int, step: Step
    ) -> Iterator[LoadedPage]:
        """A step may find nothing on some of its pages, but not on all."""
        dead_end, seen = None, set[str]()
        what = "form" if isinstance(step, FillForm) else "link"
        cause = f"finds no such {what}; the page may have changed"
        for loaded in pages:
            if not loaded.is_html:
                raise self._error(loaded, number, "needs a web page, and this is XML or other data")
            if isinstance(step, FollowNext):
                yield from self._follow_next(loaded, number, step)
                continue
            if not (requests := self._requests_on(loaded, number, step)):
                self._refuse_error_page(loaded)
                dead_end = dead_end or loaded
                self._browser.dead_ends[loaded.address] = str(self._error(loaded, number, cause))
            for request in requests:
                if request.address not in seen:
                    seen.add(request.address)
                    yield from self._follow(request, number, step)
        if dead_end and not seen:
            self._browser.refuse_shell(dead_end)
            if isinstance(step, FollowLink) and isinstance(step.text, Parameter):
                cause = f"no link has the {step.text.name} given."
                raise NoMatchError(dead_end.document.name, cause)
            raise self._error(dead_end, number, cause)

    def _requests_on(
        self, loaded: LoadedPage, number: int, step: FollowLink | FollowAll | FillForm
    ) -> list[FetchRequest]:
        page = loaded.page
        if isinstance(step, FillForm):
            form = find_form(page, step)
            return [self._fill_form(loaded, form, number, step)] if form else []
        if isinstance(step, FollowAll):
            return list(map(FetchRequest, self.links_on(loaded, number, step)))
        if isinstance(step.text, Parameter):
            link = links.find_named(page, step, self._values[step.text.name])
        else:
            link = links.find_link(page, step, step.text)
        return [FetchRequest(link.url)] if link else []

    def _fill_form(
        self, loaded: LoadedPage, form: HtmlForm, number: int, step: FillForm
    ) -> FetchRequest:
        fields, values = {field.name: field for field in form.fields}, dict[str, list[str]]()
        for name, value in step.fields:
            given = self._values[value.name] if isinstance(value, Parameter) else value
            values[name] = []
            for wanted in (given,) if isinstance(given, str) else given:
                if (sent := choice_value(fields[name], wanted)) is not None:
                    values[name].append(sent)
                elif isinstance(value, Parameter):
                    raise NoMatchError(loaded.document.name, f"{name} has no choice “{wanted}”.")
                else:
                    raise self._error(loaded, number, f"finds no choice “{wanted}” in {name}")
        if step.password:
            if not self._site.settings.http.password:
                raise self._error(loaded, number, "needs a password in the site's settings")
            values[step.password] = [self._site.settings.http.password]
        button = (step.button and form.button(step.button)) or next(iter(form.buttons), None)
        if step.button and form.buttons[1:] and not form.button(step.button):
            raise self._error(loaded, number, f"finds no button “{step.button}”")
        request = form_request(
            loaded.address, loaded.document, form, values, button, secret=step.password
        )
        if step.password and not (request.post and is_on_site(request.address, self._url)):
            raise self._error(loaded, number, "sends a password only by POST to the site itself")
        return request

    def _follow(self, request: FetchRequest, number: int, step: Step) -> Iterator[LoadedPage]:
        if isinstance(step, FollowAll):
            yield from self._follow_one_of_all(request, number)
            return
        loaded = self._load(request, number, is_query=isinstance(step, FillForm))
        no_match = step.no_match if isinstance(step, FillForm) and loaded.is_html else None
        if no_match and links.has_phrase(_text(loaded), no_match):
            raise NoMatchError(loaded.document.name, f"it says “{no_match}”.")
        yield loaded

    def _follow_one_of_all(self, request: FetchRequest, number: int) -> list[LoadedPage]:
        is_last = number == len(self.steps)
        try:
            loaded = self._load(request, number)
            if is_last:
                self._refuse_error_page(loaded)
            if self._browser.failed is not None:
                self._browser.refuse_shell(loaded)
        except DocumentError as error:
            if is_dead_link(error):
                self._browser.dead_links.add(request.address)
                self._browser.warnings.append(f"{error} It is left out.")
            elif is_last and self._browser.failed is not None:
                self._browser.failed[request.address] = error
            else:
                raise
            return []
        return [loaded]

    def _follow_next(
        self, first: LoadedPage, number: int, step: FollowNext
    ) -> Iterator[LoadedPage]:
        """A page and those after it, until one repeats by its address or by what it shows."""
        last, fingerprints = first, {_fingerprint(first)}

        def load(request: FetchRequest) -> LoadedPage | None:
            nonlocal last
            if len(fingerprints) >= step.limit:
                cause = f"stopped at its limit of {step.limit:,} pages, and there are more"
                self._browser.report_incomplete(str(self._error(last, number, cause)))
                return None
            last = self._load(request, number)
            if not last.is_html:
                raise self._error(last, number, "needs a web page, and this is XML or other data")
            if error := notice_error(last.page, self._values.values()):
                raise DocumentError(error.source, error.cause)
            if (fingerprint := _fingerprint(last)) in fingerprints:
                return None
            fingerprints.add(fingerprint)
            return last

        return follow_pages(first, partial(_next_requests, step), load, set())

    def _load(self, request: FetchRequest, number: int, *, is_query: bool = False) -> LoadedPage:
        """Load a page for step `number`. For a query, a 404 means no match."""
        self.request_count += 1
        if self.request_count > (limit := self._site.settings.crawl.max_pages):
            advice = "Raise that in the site's settings."
            raise GathererError(f"the agent goes past the limit of {limit:,} pages. {advice}")
        before_form = any(isinstance(step, FillForm) for step in self.steps[number:])
        try:
            return self._browser.load(replace(request, conditional=not before_form))
        except DocumentError as error:
            if not (is_query and is_gone_error(error)):
                raise
            cause = error.cause
            if isinstance(error, StatusError):
                cause = f"the server answered {error.status}, so it has no match."
            raise NoMatchError(error.source, cause) from error

    def _error(self, loaded: LoadedPage, number: int, cause: str) -> DocumentError:
        name = step_name(number, self.steps[number - 1])
        return DocumentError(loaded.document.name, f"{name} {cause}.")


def step_name(number: int, step: Step) -> str:
    return f"step {number} of the agent ({describe_step(step)})"


def _next_requests(step: FollowNext, loaded: LoadedPage, number: int) -> list[FetchRequest]:
    if link := links.find_next(loaded.page, step, number + 1):
        return [FetchRequest(link.url)]
    label = str(number + 1) if (step.text or "").isdecimal() else step.text
    for form in forms_of(loaded.page):
        if label and (button := form.button(label)):
            return [form_request(loaded.address, loaded.document, form, {}, button)]
    return []


def _next_link(loaded: LoadedPage) -> str | None:
    return loaded.hints.next or stated_next_page(loaded.document, loaded.hints.base)


def _count(loaded: LoadedPage) -> RecordCount:
    return count_page(loaded.document, loaded.hints)


def _text(loaded: LoadedPage, *, with_hidden: bool = False) -> str:
    events = walk(loaded.page.tree.body, NO_TEXT_TAGS, None if with_hidden else is_hidden_node)
    return " ".join(node.text_content or "" for event, _, node in events if event == "text")


def _fingerprint(loaded: LoadedPage) -> bytes:
    images = [attribute(image, "src") for image in loaded.page.tree.css("img")]
    return hashlib.sha256(ascii((_text(loaded, with_hidden=True), images)).encode()).digest()


def is_dead_link(error: DocumentError) -> bool:
    return is_gone_error(error) or type(error) in (SkippedError, NoMatchError)
