"""Collects a page's style sheets, with their imports, as texts that load nothing."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial

from mapper.html.display.css import PictureUrl, media_rule, rewrite_css
from mapper.html.elements import attribute
from mapper.html.links import canonical_url, join_url
from mapper.html.page import Page

MAX_SHEETS = 60
MAX_IMPORT_DEPTH = 4
MAX_CSS_LENGTH = 8_000_000


@dataclass(frozen=True)
class SheetText:
    """A style sheet, and the URL that it came from after any redirects."""

    css: str
    url: str | None


FetchSheets = Callable[[list[str]], Mapping[str, SheetText]]
"""Gives those of some style sheets that can be had, by address."""


@dataclass(frozen=True)
class PageStyles:
    """What goes in a page's `style` elements, in the order of the cascade."""

    sheets: list[str]
    missing: list[str]
    """The addresses of the style sheets that could not be had, or are past a limit."""


@dataclass
class _Sheet:
    wrappers: tuple[str, ...]
    address: str | None = None
    text: SheetText | None = None
    css: str = ""
    imports: list["_Sheet"] = field(default_factory=list)

    def in_cascade_order(self) -> Iterator["_Sheet"]:
        for each in self.imports:
            yield from each.in_cascade_order()
        yield self


def asset_base(page: Page) -> str | None:
    """What a page's pictures and style sheets are relative to. A saved page may say its URL."""
    return page.base or canonical_url(page)


def page_styles(page: Page, fetch: FetchSheets, picture_url: PictureUrl) -> PageStyles:
    """`fetch` is called once for each level of imports. `picture_url` gets absolute addresses."""
    top = level = list(_own_sheets(page))
    asked: set[str] = set()
    room = MAX_CSS_LENGTH
    for _ in range(MAX_IMPORT_DEPTH + 1):
        new = dict.fromkeys(s.address for s in level if s.address and s.address not in asked)
        wanted = list(new)[: MAX_SHEETS - len(asked)]
        asked.update(wanted)
        found = fetch(wanted) if wanted else {}
        for sheet in level:
            text = sheet.text or found.get(sheet.address or "")
            sheet.text = text if text and len(text.css) <= room else None
            if sheet.text:
                room -= len(sheet.text.css)
                _rewrite(sheet, sheet.text, picture_url)
        level = [imported for sheet in level for imported in sheet.imports]
    ordered = [each for sheet in top for each in sheet.in_cascade_order()]
    had = {sheet.address for sheet in ordered if sheet.text}
    missing = dict.fromkeys(s.address for s in ordered if s.address and s.address not in had)
    return PageStyles([sheet.css for sheet in ordered if sheet.text], list(missing))


def _own_sheets(page: Page) -> Iterator[_Sheet]:
    base = asset_base(page)
    for node in page.tree.css("style, link"):
        # A sheet that is for print until it has loaded is a way to load it late.
        wrappers = () if "onload" in node.attributes else media_rule(attribute(node, "media"))
        if node.tag == "style":
            if attribute(node, "type").lower() in ("", "text/css"):
                yield _Sheet(wrappers, text=SheetText(node.text(), base))
            continue
        relations = attribute(node, "rel").lower().split()
        is_late = "preload" in relations and attribute(node, "as").lower() == "style"
        is_off = "alternate" in relations or "disabled" in node.attributes
        address = (attribute(node, "href") or attribute(node, "data-href")).strip()
        is_used = ("stylesheet" in relations or is_late) and not is_off
        if address and is_used and wrappers != media_rule("print"):
            yield _Sheet(wrappers, join_url(address, base))


def _rewrite(sheet: _Sheet, text: SheetText, picture_url: PictureUrl) -> None:
    absolute = partial(join_url, base=text.url)
    css, imports = rewrite_css(text.css, lambda address: picture_url(absolute(address)))
    sheet.imports = [
        _Sheet((*sheet.wrappers, *each.wrappers), absolute(each.address)) for each in imports
    ]
    # The end of a style element closes its blocks, and nothing else may end that element.
    opening = rewrite_css("".join(f"{each}{{" for each in sheet.wrappers), lambda _: None).text
    sheet.css = (opening + css).replace("</", "<\\/")
