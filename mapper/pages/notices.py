"""Pages that stand in for the real one: maintenance, an error, a check for robots, a login."""

import re
from collections.abc import Iterable

from mapper.pages.page import Page
from mapper.pages.products.words import phrases
from mapper.pages.shells import states_an_offer
from mapper.pages.shown import opening_text
from mapper.products.values.text import fold

_CONTENT = '[itemtype*="product" i], [property="og:type"][content*="product" i], th'
_PARTS = re.compile(r"\s[-–—]\s|[|:·!.]")
_BARE = 300
"""With no more text than this, the page is nothing but its message."""
_MOST_TEXT = 3000
_LONGEST_HEADING = 120


def is_notice(page: Page, asked_for: Iterable[str] = ()) -> bool:
    """Whether the page only says why it is not the one that was asked for. In doubt, it is not.

    A page that is headed by a value that was `asked_for` is about that, be it "Error".
    """
    tree = page.tree
    text = opening_text(tree.body, _MOST_TEXT + 1)
    if tree.css_first(_CONTENT) or states_an_offer(page):
        return False
    title = page.title[:_LONGEST_HEADING]
    heading = opening_text(tree.css_first("h1") or tree.css_first("h2"), _LONGEST_HEADING)
    if fold(heading).strip() in map(fold, asked_for):
        return False
    if len(text) > _MOST_TEXT:
        return _tells_of_trouble(title, wholly=True) and _tells_of_trouble(heading, wholly=True)
    asks_password = tree.css_first('input[type="password" i]')
    if asks_password and phrases("notices", "login").search(fold(f"{title} {heading}")):
        return True
    is_bare = len(text) <= _BARE and not tree.css_first("td, li")
    if is_bare and not re.search(r"\d[.,]\d\d\b", text) and _tells_of_trouble(text):
        return True
    return _tells_of_trouble(title, wholly=True) or _tells_of_trouble(heading, wholly=True)


def _tells_of_trouble(text: str, *, wholly: bool = False) -> bool:
    """With `wholly`, the phrase must be much of its part of the text, not words of a headline."""
    for part in map(str.strip, _PARTS.split(fold(text).replace("’", "'"))):
        if phrases("notices", "alone").fullmatch(part):
            return True
        found = phrases("notices", "trouble").search(part)
        if found and (not wholly or 3 * len(found[0]) >= len(part)):
            return True
    return False
