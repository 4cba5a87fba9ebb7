"""Whether a page lacks its content until scripts run, and whether its state makes up for that."""

import re

from mapper.html.links import is_home_page
from mapper.html.page import Page
from mapper.shops.state.links import state_links
from mapper.shops.state.page_state import PageState
from mapper.shops.state.placeholders import is_unfinished

_SHOP_FRONT = re.compile(r"(?i)https?://[^/]+(?:/[a-z]{2}(?:[-_][a-z]{2})?)?(?:/shop|/store)?/?")


def needs_rendering(page: Page) -> bool:
    """Whether the page's content is missing, and its embedded state does not give it either."""
    if not is_unfinished(page):
        return False
    if is_home_page(page) or _SHOP_FRONT.fullmatch(page.url or ""):
        # What counts here is the way into the rest of the shop.
        return not state_links(page).catalog and not _is_one_page_shop(page)
    return not PageState(page).has_products()


def _is_one_page_shop(page: Page) -> bool:
    state = PageState(page)
    return state.has_products() and not any(p.is_under("teasers") for p, _ in state.main_list[:1])


def has_usable_state(page: Page) -> bool:
    """Whether the page's state has products, or links to a shop's products or categories."""
    return PageState(page).has_products() or bool(state_links(page).catalog)
