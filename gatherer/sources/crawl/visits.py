"""The outcome of visiting one address of a crawl."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum, auto

from dtd.errors import DocumentError, HtmlPageError
from gatherer.fetch.errors import RefusedError, SkippedError, SkipReason, StatusError, is_gone_error
from gatherer.fetch.headers import ResponseHints
from gatherer.fetch.retry import is_outage
from gatherer.sources.crawl.frontier import FrontierEntry
from gatherer.sources.crawl.order import PageContents
from gatherer.sources.pagination.vocabulary import words
from gatherer.store.documents.fetches import DocumentRole, FetchedDocument
from gatherer.store.fetching.links import Link
from mapper.html.page import Page

_PAST_END = (204, 400, 404, 410, 416, 422)


class Failure(Enum):
    """What a failed visit says about the page."""

    ABSENT = auto()
    """The server answers as servers do past a feed's last page."""
    REFUSED = auto()
    """The server answers with something else, such as a login page."""
    FAULT = auto()
    """The server or the connection failed, or the document is broken."""


@dataclass(frozen=True, slots=True)
class VisitResult:
    """The outcome of visiting one address."""

    role: DocumentRole | None = None
    """After an error, the role of the last good copy."""
    hints: ResponseHints | None = None
    content: object = None
    """Equal for pages with the same bytes."""
    fetch: FetchedDocument | None = None
    links: Sequence[Link] = ()
    """A page's are dropped once the crawler has followed them."""
    error: str | None = None
    gone: bool = False
    skipped: SkipReason | None = None
    is_standalone: bool = False
    """Whether it is a start page of which only the frames are followed."""
    not_due: bool = False
    """Whether an adaptive schedule skipped it, so that no request was made."""
    spared: bool = False
    """Whether a listing shows that this product page is unchanged, so that no request was made."""
    contents: PageContents | None = None
    """For a page that was read for products."""
    parsed: Page | None = None
    """A page that was just fetched, until it has been read."""
    denied: bool = False
    """Whether the error is that the page is closed to visitors."""
    fingerprint: int | None = None
    """For a later page of a list: equal for pages that list the same things."""
    failure: Failure | None = None
    headers: Sequence[tuple[str, str]] = ()
    """For the start, if it was fetched by this run: its response's headers."""

    @property
    def next_link(self) -> str | None:
        """A feed's next page, from its headers or its body."""
        in_body = self.links[0].target if self.links else None
        return (self.hints and self.hints.next) or in_body

    @property
    def is_data(self) -> bool:
        return self.role is DocumentRole.DATA

    @property
    def is_page(self) -> bool:
        return self.role is DocumentRole.PAGE


Visitor = Callable[[FrontierEntry], VisitResult]
"""Fetches an entry. It raises only if the whole crawl must fail."""
Verifier = Callable[[list[str], Callable[[str], VisitResult]], None]
"""Is given the spared pages, and a function that fetches one of them after all."""


GONE = VisitResult(gone=True, failure=Failure.ABSENT)


def _says_past_end(error: DocumentError) -> bool:
    is_page = isinstance(error, HtmlPageError)
    return not is_page and any(phrase in error.cause.lower() for phrase in words("past_end"))


def failure_of(error: DocumentError) -> Failure:
    if isinstance(error, StatusError) and not is_outage(error):
        return Failure.ABSENT if error.status in _PAST_END else Failure.REFUSED
    if is_gone_error(error) or (not is_outage(error) and _says_past_end(error)):
        return Failure.ABSENT
    is_refusal = isinstance(error, HtmlPageError | RefusedError | SkippedError)
    return Failure.REFUSED if is_refusal else Failure.FAULT
