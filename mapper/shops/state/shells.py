"""Whether a page lacks its content until scripts run, and whether its state makes up for that."""

from mapper.html.links import is_home_page
from mapper.html.page import Page
from mapper.shops.state.links import state_links
from mapper.shops.state.page_state import PageState
from mapper.shops.state.placeholders import is_unfinished


def needs_rendering(page: Page) -> bool:
    """Whether the page's content is missing, and its embedded state does not give it either."""
    if not is_unfinished(page):
        return False
    # The products of a home page are no way into the rest of the shop.
    return not PageState(page).has_products() or (
        is_home_page(page) and not state_links(page).pages
    )
