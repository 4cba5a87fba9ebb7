"""Detects a menu that a crawl cannot follow, as its entries are no links."""

from gatherer.fetch.browser import words
from mapper.html.links import link_label
from mapper.html.page import Page

_MENUS = "header, nav, [role=navigation], [role=menubar]"
_ENTRIES = "button, [onclick], [role=menuitem], [role=tab], li, a"
_LINKS = 'a[href]:not([href=""], [href="/"], [href="#"], [href^=javascript])'
_MAX_MENUS, _MAX_ENTRIES = 10, 50


def has_click_only_menu(page: Page) -> bool:
    """Whether a menu has several entries and no link, beside a cart, a login and the like."""
    for menu in page.tree.css(_MENUS)[:_MAX_MENUS]:
        if not menu.css_first(_LINKS):
            entries = (
                each for each in menu.css(_ENTRIES)[:_MAX_ENTRIES] if each.attrs.get("href") != "/"
            )
            labels = {link_label(each, ()) for each in entries} - {""}
            if sum(not words.mentions("never_click", label) for label in labels) > 1:
                return True
    return False
