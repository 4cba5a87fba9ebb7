"""What an element is for, such as a price or a side list, by its tag, class, id and style."""

import re
from functools import cache, lru_cache

from mapper.html.elements import HEADING_TAGS, STRUCK_TAGS, Attributes, name_words
from mapper.html.visibility import is_struck_out
from mapper.values.data_files import load_data
from mapper.values.text import phrase_pattern

_ROLE_BY_TAG = {
    **dict.fromkeys(("nav", "footer"), "aside"),
    **dict.fromkeys(("aside", "header"), "margin"),
    **dict.fromkeys(HEADING_TAGS, "heading"),
    **dict.fromkeys(STRUCK_TAGS, "struck"),
    "ins": "sale",
    "sup": "cents",
    "dialog": "overlay",
}
_TAG_ROLES = {tag: frozenset([role]) for tag, role in _ROLE_BY_TAG.items()}
_NO_ROLES: frozenset[str] = frozenset()
_NAMING_ATTRIBUTES = ("class", "id", "data-testid", "data-price-type")
_MAX_CLASS_LENGTH = 300
_ABOUT_OTHER_ELEMENTS = re.compile(
    r"^(?:has|no|with|tag|category|product cat|product tag) |hidden|hide"
)
"""Matches names such as `has-price` and `hide-price`, whose element is no price."""
_SECTION_ID = re.compile(r"template--\d+")
"""Shopify puts this into the ids of a page's shown parts, which are no templates."""


def element_roles(tag: str, attributes: Attributes) -> frozenset[str]:
    """The keys of `[roles]` in `markup.toml` that apply to an element, and `heading`."""
    roles = _TAG_ROLES.get(tag, _NO_ROLES)
    if not attributes:
        return roles
    for key in (*_NAMING_ATTRIBUTES, "src") if tag == "input" else _NAMING_ATTRIBUTES:
        if key in attributes and (names := attributes[key]):
            named = _attribute_roles(names[:_MAX_CLASS_LENGTH])
            roles = roles | named if roles else named
    if "style" in attributes and is_struck_out(tag, attributes):
        roles |= {"struck"}
    if "itemprop" in attributes and (attributes["itemprop"] or "").lower() in ("price", "lowprice"):
        roles |= {"price"}
    return roles


def may_hold_cents(tag: str, attributes: Attributes) -> bool:
    style = (attributes.get("style") or "").replace(" ", "")
    is_raised = "vertical-align:super" in style or "vertical-align:top" in style
    return is_raised or "cents" in element_roles(tag, attributes)


@lru_cache(maxsize=8192)
def _attribute_roles(names: str) -> frozenset[str]:
    return _NO_ROLES.union(*map(_name_roles, names.split()))


@lru_cache(maxsize=16384)
def _name_roles(name: str) -> tuple[str, ...]:
    return _word_roles(" ".join(name_words(_SECTION_ID.sub("", name))))


@lru_cache(maxsize=16384)
def _word_roles(words: str) -> tuple[str, ...]:
    if _ABOUT_OTHER_ELEMENTS.search(words):
        return ()
    return tuple(role for role, pattern in _role_patterns().items() if pattern.search(words))


@cache
def _role_patterns() -> dict[str, re.Pattern[str]]:
    roles = load_data("mapper.html", "markup")["roles"]
    return {role: phrase_pattern(phrases) for role, phrases in roles.items()}
