"""Detects app shells: pages that are empty until a browser runs their scripts."""

from dtd.errors import DocumentError, HtmlPageError
from mapper.html.page import Page
from mapper.html.text import leading_text

MOUNT_POINTS = (
    "#root, #app, #__next, #__nuxt, #___gatsby, #q-app, #svelte, #react-root, #application, "
    "app-root, [ng-view], [ui-view], [data-reactroot]"
)
_SCRIPTS = 'script:not([type*="json" i]):not([type*="template" i]), script#__NEXT_DATA__'
_MIN_CONTENT_LENGTH = 30
_MAX_SHELL_LENGTH = 400
"""A shell may come with a menu and a footer of this many characters."""


def is_shell(page: Page) -> bool:
    """Whether the page has scripts, and next to nothing to read without them."""
    tree = page.tree
    if not has_scripts(page) or tree.css_first("frame, td, pre, [itemscope] [itemprop]"):
        return False
    if states_an_offer(page):
        return False
    # Content that a script only has to reveal can be read, so it is not an empty mount point.
    mounted = (leading_text(node, 99, with_hidden=True) for node in tree.css(MOUNT_POINTS)[:9])
    has_empty_mount = any(len(text) < _MIN_CONTENT_LENGTH for text in mounted)
    text = leading_text(tree.body, _MAX_SHELL_LENGTH + 1, with_hidden=not has_empty_mount)
    if len(text) > _MAX_SHELL_LENGTH:
        return False
    if has_empty_mount:
        return not tree.css_first("h1")
    fallback = "".join(node.text() for node in tree.css("noscript")[:9])
    mentions_javascript = "javascript" in (text + fallback).lower()
    if tree.css_first("a[href], h1, img, iframe"):
        return mentions_javascript and len(text) < _MIN_CONTENT_LENGTH
    return mentions_javascript or not text or text.endswith(("...", "…"))


def has_scripts(page: Page) -> bool:
    """Whether the page has a script to run."""
    return page.tree.css_first(_SCRIPTS) is not None


def states_an_offer(page: Page) -> bool:
    """Whether a page's JSON-LD or OpenGraph has a price, which can be read whatever the body is."""
    scripts = page.tree.css('script[type*="ld+json" i]')
    has_offers = any('"offers"' in script.text() for script in scripts)
    return has_offers or page.tree.css_first('meta[property$=":price:amount"]') is not None


def shell_error(page: Page) -> DocumentError:
    cause = (
        "this HTML page is an empty shell that needs JavaScript, which is never run for a file. "
        "Add its address as a site, or save the page from a browser."
    )
    return HtmlPageError(page.name, cause)
