"""Makes a gathered page safe to show: its elements and styles, and nothing that loads or runs.

No element is added around a text, as that would change what the page's selectors match. These
say where each part is in the stored page:

| mark | on | holds |
|---|---|---|
| `<!--12-->` | before each text | its offset in the text tree's text |
| `data-gatherer-node` | each element | its index in the text tree, and its offset |
| `data-gatherer-link`, `data-gatherer-image` | links and pictures | the address as written |
| `data-gatherer-picture` | pictures | what stands for the address to fetch |
| `data-gatherer-hidden` | what is hidden, going by its own attributes | nothing |
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from html import escape

import nh3
from selectolax.lexbor import LexborNode

from mapper.html.display.css import PictureUrl, rewrite_css
from mapper.html.display.style_sheets import asset_base
from mapper.html.elements import NO_TEXT_TAGS, Attributes
from mapper.html.links import join_url
from mapper.html.page import Page
from mapper.html.pictures import looks_like_address, picture_addresses
from mapper.html.text import walk
from mapper.html.text_tree import Node, TextTree
from mapper.html.visibility import is_hidden
from mapper.values.data_files import load_data

_MAX_DEPTH = 400
"""Deeper elements lose their tags. Browsers nest no more than 512."""
_STAND_IN = "<template></template>"
_BLANK_PICTURE = (
    "data:image/svg+xml,%3Csvg xmlns='http://www.w3.org/2000/svg' width='48' height='48' "
    "style='background:%238883'/%3E"
)
_CUSTOM_TAG = re.compile(r"[a-z][a-z0-9]*-[a-z0-9-]*")
_CUSTOM_ATTRIBUTE = re.compile(r"(?:aria|data)-(?!gatherer)[\w-]+", re.ASCII)
_DOCTYPE = re.compile(r'<!DOCTYPE [\w "/.:-]*>', re.ASCII)
_LOCAL_PAINT = re.compile(r"(?:url\(['\"]?#[\w.:-]+['\"]?\))?(?:(?!url)[^\\])*", re.IGNORECASE)
_WIDTH_TEMPLATE = re.compile(r"\{width\}|%7Bwidth%7D", re.IGNORECASE)
_URL_FUNCTION = re.compile(r"""^url\(['"]?|['"]?\)$""")
_SPACE = re.compile(r"\s+")


@dataclass(frozen=True)
class SanitisedPage:
    """The markup of a page, without its head."""

    doctype: str
    """The page's own, as it decides between the browser's layout modes."""
    root_attributes: str
    body_attributes: str
    body: str


@cache
def _allowed(section: str, key: str) -> dict[str, str]:
    """Names as they are spelled, by their lower case."""
    names = load_data("mapper.html", "display")[section][key].split()
    return {name.lower(): name for name in names}


def sanitise(page: Page, tree: TextTree, picture_url: PictureUrl | None) -> SanitisedPage:
    """Without `picture_url`, which gets absolute addresses, the page has no styles or pictures."""
    writer = _Writer(page, tree, picture_url)
    markup = "".join(writer.markup())
    names = {*_allowed("html", "attributes").values(), *_allowed("svg", "attributes").values()}
    # The writer's output is already safe. This checks it again, as a browser will parse it.
    body = nh3.clean(
        markup,
        tags={*_allowed("html", "tags"), *_allowed("svg", "tags").values(), *writer.custom_tags},
        attributes={"*": {*names, "style", "href", "src", "readonly"}},
        generic_attribute_prefixes={"aria-", "data-"},
        url_schemes={"data"},
        link_rel=None,
        strip_comments=False,
    )
    return SanitisedPage(_doctype(page), writer.outer["html"], writer.outer["body"], body)


def _doctype(page: Page) -> str:
    node = page.tree.root
    while node is not None and node.tag != "-doctype":
        node = node.prev
    written = (node.html or "") if node else ""
    return written if _DOCTYPE.fullmatch(written) else ""


class _Writer:
    """Walks a page in step with its text tree."""

    def __init__(self, page: Page, tree: TextTree, picture_url: PictureUrl | None) -> None:
        self._page, self._tree, self._picture_url = page, tree, picture_url
        self._base = asset_base(page)
        self.custom_tags: set[str] = set()
        self.outer = {"html": "", "body": ""}

    def markup(self) -> Iterator[str]:
        nodes, starts = iter(self._tree.nodes[1:]), iter(self._tree.text_starts)
        opened: list[tuple[str, bool, bool]] = []
        is_shown, verbatim, root = True, False, self._page.tree.root
        for event, tag, source in walk(root and root.parent, NO_TEXT_TAGS, skip=None):
            if event == "start":
                node = next(nodes)
                is_written = is_shown and len(opened) < _MAX_DEPTH
                start, end = self._tags(source, node) if is_written else ("", "")
                opened.append((end, is_shown, verbatim))
                is_shown = is_shown and start != _STAND_IN
                verbatim = verbatim or tag == "pre"
                yield start * (tag != "head")
            elif event == "end":
                end, is_shown, verbatim = opened.pop()
                yield end
            elif event == "text":
                text, offset = source.text_content or "", next(starts)
                if is_shown:
                    text = text if verbatim else _SPACE.sub(_one_space, text)
                    yield f"<!--{offset}-->{escape(text)}" if text.strip() else text
            elif is_shown and source.is_element_node:
                is_drawn = tag == "svg" and self._picture_url
                yield "".join(self._svg(source, len(opened))) if is_drawn else _STAND_IN

    def _tags(self, source: LexborNode, node: Node) -> tuple[str, str]:
        """An element's start and end tags."""
        tag, given = node.tag, node.attributes
        is_fallback = tag == "noscript" and _is_only_picture(source)
        if tag in _allowed("html", "left_out") and not is_fallback:
            return _STAND_IN, ""
        kept = self._attributes("html", given)
        kept["data-gatherer-node"] = f"{node.index} {node.start}"
        if is_hidden(given):
            kept["data-gatherer-hidden"] = ""
        if tag not in self.outer and (background := _background(given)):
            kept["data-gatherer-image"] = background
        if tag in self.outer:
            self.outer[tag] = _attribute_markup(kept)
            return "", ""
        if tag == "a" and "href" in given:
            kept |= {"href": "#", "data-gatherer-link": given["href"]}
        elif tag == "img":
            kept |= self._picture(node)
        elif tag == "input":
            kept = _inert_input(kept)
        elif _CUSTOM_TAG.fullmatch(tag):
            self.custom_tags.add(tag)
        elif tag not in _allowed("html", "tags"):
            tag = "span"
        return f"<{tag}{_attribute_markup(kept)}>", f"</{tag}>" * (
            tag not in _allowed("html", "void")
        )

    def _attributes(self, language: str, given: Attributes) -> dict[str, str]:
        allowed = _allowed(language, "attributes")
        kept = {
            allowed.get(name.lower(), name): value or ""
            for name, value in given.items()
            if name.lower() in allowed or _CUSTOM_ATTRIBUTE.fullmatch(name)
        }
        if self._picture_url is None:
            return {name: kept[name] for name in ("colspan", "rowspan", "dir") if name in kept}
        style = given.get("style") or ""
        if (lazy := _lazy_background(given)) and lazy not in style:
            style += f';background-image:url("{lazy}")'
        return kept | ({"style": rewrite_css(style, self._stand_in).text} if style else {})

    def _stand_in(self, address: str) -> str | None:
        address = join_url(_WIDTH_TEMPLATE.sub("540", address), self._base)
        return self._picture_url(address) if self._picture_url else None

    def _picture(self, node: Node) -> dict[str, str]:
        siblings = node.parent.children if node.parent and node.parent.tag == "picture" else []
        sources = [node, *(each for each in siblings[:10] if each.tag == "source")]
        addresses = [found for each in sources for found in picture_addresses(each.attributes)]
        address = next((each for each in addresses if not each.lower().startswith("data:")), None)
        kept = {"src": _BLANK_PICTURE, "alt": node.attributes.get("alt", "")}
        if address is None:
            embedded = addresses and addresses[0].startswith("data:image/")
            return kept | ({"src": addresses[0]} if embedded else {})
        is_counter = {node.attributes.get("width"), node.attributes.get("height")} <= {"0", "1"}
        if not is_counter and (stand_in := self._stand_in(address)):
            kept["data-gatherer-picture"] = stand_in
        return kept | {"data-gatherer-image": address}

    def _svg(self, source: LexborNode, depth: int) -> Iterator[str]:
        tag = _allowed("svg", "tags").get((source.tag or "").lower())
        if source.is_text_node:
            yield escape(source.text_content or "")
        elif tag and depth < _MAX_DEPTH:
            given = source.attributes
            kept = {
                name: value
                for name, value in self._attributes("svg", given).items()
                if name in ("style", "d") or _LOCAL_PAINT.fullmatch(value)
            }
            if (target := given.get("href") or given.get("xlink:href") or "").startswith("#"):
                kept["href"] = target
            yield f"<{tag}{_attribute_markup(kept)}>"
            for child in source.iter(include_text=True):
                yield from self._svg(child, depth + 1)
            yield f"</{tag}>"


def _lazy_background(given: Attributes) -> str | None:
    values = (given.get(name) or "" for name in _allowed("html", "lazy_backgrounds"))
    addresses = (
        _URL_FUNCTION.sub("", value.strip().partition(" ")[0]) for value in values if value
    )
    return next(filter(looks_like_address, addresses), None)


def _background(given: Attributes) -> str | None:
    """The picture that an element's own attributes put behind it, as written."""
    addresses: list[str] = []
    rewrite_css(given.get("style") or "", addresses.append)
    return _lazy_background(given) or next(iter(addresses), None)


def _one_space(space: re.Match[str]) -> str:
    """One character, as in the text tree, which breaks a line only where the page's would."""
    return "\xa0" if "\xa0" in space[0] else " "


def _is_only_picture(noscript: LexborNode) -> bool:
    """Whether it holds the picture that a script would have put in an element with none."""
    if noscript.css_first("img") is None or noscript.parent is None:
        return False
    beside = (noscript.prev, noscript.prev and noscript.prev.prev, noscript.next)
    has_lazy_one = any(each and each.tag in ("img", "picture") for each in beside)
    return noscript.parent.tag != "body" and not has_lazy_one


def _inert_input(kept: dict[str, str]) -> dict[str, str]:
    """An input that holds no secret, and that a password manager leaves alone."""
    if kept.get("type", "").lower() == "hidden":
        return {"type": "hidden"}
    if kept.get("type", "").lower() in ("password", "file", "image"):
        kept = kept | {"type": "text", "value": ""}
    return kept | {"readonly": ""}


def _attribute_markup(attributes: dict[str, str]) -> str:
    return "".join(f' {name}="{escape(value)}"' for name, value in attributes.items())
