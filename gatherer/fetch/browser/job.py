"""What the browser is asked to render, and what it gives back."""

from collections.abc import Callable
from dataclasses import dataclass

from gatherer.fetch.browser.network import BrowserResponse

ROBOT_CHECK = (
    "this is a check for robots, which Gatherer does not try to get past. "
    "Ask the shop for a feed, or to let Gatherer in."
)


@dataclass(frozen=True)
class RenderedPage:
    """A page after its scripts have run."""

    url: str
    html: str
    incomplete: str | None = None
    """Why it may lack products."""
    minor_failure: str | None = None
    """A failed request that matters only if the page has no products."""
    lacks_record: bool = False
    """Whether the shop's API said that what the page is about does not exist."""


@dataclass(frozen=True)
class RenderJob:
    """A fetched page to render, with the decisions that are left to the caller."""

    name: str
    response: BrowserResponse
    max_steps: int
    """How many times its list is made to show more."""
    is_list: Callable[[RenderedPage], bool]
    says_next: Callable[[str, str], bool]
    """Whether a control with a label, and with a class and id, turns to a list's next page."""
    is_robot_check: Callable[[BrowserResponse], bool]
