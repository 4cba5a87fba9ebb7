"""Whether an element is hidden, for screen readers only, or struck out.

Only its own tag, attributes and classes are judged, as a wide screen would show them. Style sheets
are not read. Every reader of pages uses these tests, and says so where it keeps hidden text.
"""

import re
from collections.abc import Iterator
from functools import lru_cache

from selectolax.lexbor import LexborNode

from mapper.html.elements import STRUCK_TAGS, Attributes, markup_names, name_words
from mapper.values.data_files import load_data
from mapper.values.text import phrase_pattern

_WORDS = load_data("mapper.html", "markup")["visibility"]
_HIDDEN_CLASSES = markup_names("visibility", "hidden")
_BREAKPOINTS: list[str] = _WORDS["breakpoints"].split()
_AT_BREAKPOINT = re.compile(
    r"(?<!\S)(?:d-(?P<none>{0})-none|(?P<hidden>{0}):hidden)(?!\S)"
    r"|\b(?<!max-)(?P<shown>{0})[:-]!?(?:tw-)?(?:{1})".format(
        "|".join(_BREAKPOINTS), "|".join(_WORDS["displays"].split())
    )
)
_SCREEN_READER = phrase_pattern(_WORDS["screen_reader"])
_HIDING_STYLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)


def is_hidden(attributes: Attributes) -> bool:
    style, classes = attributes.get("style"), attributes.get("class")
    # React streams parts of a page as `<div hidden id="S:1">`, and a script moves them into place.
    is_marked = "hidden" in attributes and not (attributes.get("id") or "").startswith("S:")
    return is_marked or bool(
        (style and _HIDING_STYLE.search(style)) or (classes and _classes_hide(classes))
    )


def is_hidden_node(node: LexborNode) -> bool:
    return is_hidden(node.attributes)


def is_for_screen_readers(classes: str) -> bool:
    """Whether a `class` attribute moves its element off the screen but leaves it to be spoken."""
    return any(map(_is_screen_reader_class, classes.split()))


def is_struck_out(tag: str, attributes: Attributes) -> bool:
    """Whether a tag or a style draws a line through an element. A class only gives it a role."""
    return tag in STRUCK_TAGS or "line-through" in (attributes.get("style") or "").lower()


def unseen_elements(root: LexborNode) -> Iterator[LexborNode]:
    """The elements under a root that are hidden, for screen readers only, or annotations."""
    styled = root.css('[hidden], [style*="none" i], [style*="hidden" i]')
    yield from filter(is_hidden_node, styled)
    yield from (node for node in root.css("[class]") if _is_unseen(node.attrs["class"] or ""))


@lru_cache(maxsize=8192)
def _is_unseen(classes: str) -> bool:
    is_annotation = not markup_names("visibility", "annotations").isdisjoint(classes.split())
    return is_annotation or _classes_hide(classes) or is_for_screen_readers(classes)


@lru_cache(maxsize=8192)
def _classes_hide(classes: str) -> bool:
    is_hidden_by_default = not _HIDDEN_CLASSES.isdisjoint(classes.lower().split())
    if not (is_hidden_by_default or ":hidden" in classes or "-none" in classes):
        return False  # The usual case, which needs no search.
    by_width = [
        (_BREAKPOINTS.index(found["none"] or found["hidden"] or found["shown"]), not found["shown"])
        for found in _AT_BREAKPOINT.finditer(classes)
    ]
    return max(by_width)[1] if by_width else is_hidden_by_default


@lru_cache(maxsize=16384)
def _is_screen_reader_class(name: str) -> bool:
    return "not-" not in name and bool(_SCREEN_READER.search(" ".join(name_words(name))))
