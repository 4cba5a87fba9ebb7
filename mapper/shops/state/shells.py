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
    state = PageState(page)
    if is_home_page(page) or _SHOP_FRONT.fullmatch(page.url or ""):
        # What counts here is the way into the rest of the shop, which a few teasers are not.
        links = state_links(page, state)
        if links.categories:
            return False
        if not state.entries():
            return not links.products
        if not state.main_list or state.main_list[0][0].is_under("teasers"):
            return True
        return not (links.products or state.has_products())
    return not state.has_products()


def has_usable_state(page: Page) -> bool:
    """Whether the page's state has products, or leads to a shop's products or categories."""
    state = PageState(page)
    if state.has_products() or state.own_rows():
        return True
    links = state_links(page, state)
    return bool(links.products or links.categories or links.guesses)
