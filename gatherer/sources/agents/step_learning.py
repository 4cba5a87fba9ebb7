"""Teaching an agent: turns clicks and forms on a page into steps."""

import re
import zlib
from base64 import b64decode, b64encode
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from urllib.parse import urlsplit

from selectolax.lexbor import LexborHTMLParser, LexborNode

from gatherer.config.agent import FieldValue, FillForm, FollowAll, FollowLink, FollowNext, Parameter
from gatherer.errors import InvalidError
from gatherer.fetch.urls import host_of
from gatherer.sources.agents.forms import HtmlForm, forms_of
from gatherer.sources.agents.links import (
    LinkElement,
    find_all,
    find_named,
    has_phrase,
    is_costly,
    label_of,
    links_of,
    normalise_text,
)
from gatherer.sources.pagination.html_pagers import has_page_number, says_next
from mapper.html.elements import attribute, lineage
from mapper.html.page import MAX_PAGE_BYTES, Page

_NAME = re.compile(r"[A-Za-z][A-Za-z_-]*\d?")
"""Names with more digits are numbered, or made by a build tool."""
_UNSTABLE_NAME = re.compile(
    r"(?:is|has|css|sc|jsx)-.*|(?:.*[-_])?(?:active|current|selected|odd|even|first|last|open|new"
    r"|featured|highlight|visited|hover|alt|clearfix)",
    re.IGNORECASE,
)
_ITEMS = ("a", "li", "tr", "td", "dd", "dt", "article")
_LANDMARKS = ("nav", "main", "article", "aside", "header", "footer", "table", "h2", "h3", "h4")
_DELIMITERS = re.compile(r"([/?&=])")
_MAX_LEVELS = 12


@dataclass(frozen=True)
class PageSnapshot:
    """A page as the admin saw it. It is posted with each click, as the live one may change."""

    address: str
    html: str

    @classmethod
    def unpacked(cls, address: str, packed: str) -> "PageSnapshot":
        try:
            data = zlib.decompressobj().decompress(b64decode(packed), MAX_PAGE_BYTES)
            return cls(address, data.decode())
        except (ValueError, zlib.error) as error:
            cause = "The page did not come back whole. Load it again."
            raise InvalidError("page", cause) from error

    @property
    def packed(self) -> str:
        """The page as the value of a hidden field."""
        return b64encode(zlib.compress(self.html.encode())).decode()

    @cached_property
    def page(self) -> Page:
        return self._parsed()

    @cached_property
    def links(self) -> list[LinkElement]:
        """Its links. A click names one by its index here."""
        return links_of(self.page)

    @cached_property
    def forms(self) -> list[HtmlForm]:
        return forms_of(self.page)

    def marked_page(self) -> Page:
        """The page to show, with each link's index in `links` as its `href`.

        A form has its index in `data-form`.
        """
        page = self._parsed()
        links = links_of(page)
        for node in page.tree.css("a[href]"):
            node.attrs["href"] = "#"
        for number, link in enumerate(links):
            link.node.attrs["href"] = str(number)
        for node in page.tree.css("[data-form]"):
            del node.attrs["data-form"]
        for number, form in enumerate(page.tree.css("form")):
            form.attrs["data-form"] = str(number)
        return page

    def _parsed(self) -> Page:
        return Page(self.address, LexborHTMLParser(self.html), self.address)


def link_step(
    page: Page, link: LinkElement, samples: Mapping[str, str], *, varies: bool
) -> FollowLink:
    """The step that follows a link. `varies` means that the page is one of many alike."""
    similar = collection_step(page, link)
    if not varies:
        return FollowLink(link.label or None, similar.select, link.href)
    for name, value in samples.items():
        named = named_step(page, link, name)
        if (found := find_named(page, named, value)) and found.url == link.url:
            return named
    is_result = any(has_phrase(link.label, value) for value in samples.values())
    # A tab of the page keeps its text, and another tab must not be taken in its place.
    is_tab = urlsplit(link.url).path.startswith(urlsplit(page.name).path.rstrip("/") + "/")
    urls = [each.url for each in find_all(page, similar)]
    position = urls.index(link.url) + 1 if link.url in urls else None
    by_position = is_result or not link.label or (position == 1 and not is_tab)
    text = None if is_result else link.label or None
    return FollowLink(text, similar.select, similar.href, position if by_position else None)


def named_step(page: Page, link: LinkElement, parameter: str) -> FollowLink:
    """The step that follows, of all similar links, the one whose text is a parameter's value."""
    similar = collection_step(page, link)
    return FollowLink(Parameter(parameter), similar.select, similar.href)


def leads_to_next_page(link: LinkElement) -> bool:
    if link.label == "2":
        return has_page_number(link.url)
    return "next" in attribute(link.node, "rel").lower().split() or says_next(link.label)


def has_next_page(page: Page) -> bool:
    return any(map(leads_to_next_page, links_of(page)))


def next_step(page: Page, link: LinkElement, limit: int) -> FollowNext:
    """The step for a "next" link. A selector must say "next", or it may match "previous"."""
    numbered = link.label.isdecimal()
    for node, inside in ((link.node, ""), (link.node.parent, " > a")):
        for name, sign in (("class", "."), ("id", "#")):
            for word in stable_names(node, name) if node else ():
                if "next" in word.lower():
                    text = None if numbered else link.label or None
                    return FollowNext(text, sign + word + inside, limit)
    select = collection_step(page, link).select if numbered else None
    if not link.label and (image := link.node.css_first("img[src]")):
        source = attribute(image, "src").replace("\\", "\\\\").replace('"', '\\"')
        select = f'a:has(img[src="{source}"])'
    return FollowNext(link.label or None, select, limit)


def form_step(
    form: HtmlForm,
    values: Mapping[str, FieldValue],
    *,
    button: int = 0,
    password: str | None = None,
    no_match: str | None = None,
) -> FillForm:
    """The step that fills a form. Unchanged fields are left out, and keep the page's values."""
    defaults = {field.name: tuple(field.values) for field in form.fields}
    fields = tuple(
        (name, value)
        for name, value in values.items()
        if ((value,) if isinstance(value, str) else value) != defaults[name]
    )
    own_id = stable_names(form.node, "id")
    pressed = label_of(form.buttons[button]) if form.buttons[1:] else None
    select = f"form#{own_id[0]}" if own_id else None
    return FillForm(fields, select, form.action, pressed or None, password, no_match)


def collection_step(page: Page, link: LinkElement) -> FollowAll:
    group = _with_same_role(link, [other for other in links_of(page) if _is_alike(link, other)])
    wanted, href = {each.url for each in group}, _href_pattern(group)
    shared = len(wanted) > 1 and all(
        normalise_text(each.label) == normalise_text(link.label) for each in group
    )
    selectors = (each for each in _selectors(link, group) if not is_costly(each))
    steps = [FollowAll(None, select, href) for select in selectors]
    steps += [FollowAll(link.label, step.select, href) for step in steps if shared]
    exact = (step for step in steps if {each.url for each in find_all(page, step)} == wanted)
    return next(exact, steps[-1])


def stable_names(node: LexborNode, name: str) -> list[str]:
    """The words of a `class` or an `id` that are unlikely to change."""
    found = attribute(node, name).split()
    return [word for word in found if _NAME.fullmatch(word) and not _UNSTABLE_NAME.fullmatch(word)]


def _is_alike(link: LinkElement, other: LinkElement) -> bool:
    """Whether two links lead to the same server from the same kind of place."""
    mine, theirs = list(lineage(link.node)), list(lineage(other.node))
    if len(mine) != len(theirs) or host_of(link.url) != host_of(other.url):
        return False
    return all(map(_is_same_kind, mine, theirs))


def _is_same_kind(one: LexborNode, other: LexborNode) -> bool:
    if one.mem_id == other.mem_id or one.tag != other.tag:
        return one.tag == other.tag
    mine, theirs = set(stable_names(one, "class")), set(stable_names(other, "class"))
    if mine and theirs:
        return bool(mine & theirs)
    same_id = stable_names(one, "id") == stable_names(other, "id")
    return one.tag in _ITEMS or (mine == theirs and same_id)


def _with_same_role(link: LinkElement, group: list[LinkElement]) -> list[LinkElement]:
    """Where each item has several links, keep those with the same role as this one."""
    others = _others_in_item(link, group)
    features: list[Callable[[LinkElement], object]] = [
        _column,
        lambda each: _DELIMITERS.findall(each.href),
        *(partial(_token, place) for place in range(len(_DELIMITERS.split(link.href)))),
        lambda each: normalise_text(each.label),
    ]
    for feature in features:
        own = feature(link)
        kept = [each for each in group if feature(each) == own]
        if any(feature(each) != own for each in others) and any(x.url != link.url for x in kept):
            left = [each for each in others if feature(each) == own]
            # What most of the item's links share with this one is chance, and not its part.
            if 2 * len(left) <= len(others):
                group, others = kept, left
    return group


def _others_in_item(link: LinkElement, group: list[LinkElement]) -> list[LinkElement]:
    others = [(x, {node.mem_id for node in lineage(x.node)}) for x in group if x.url != link.url]
    for node in lineage(link.node.parent):
        if inside := [each for each, around in others if node.mem_id in around]:
            return inside if len(inside) < len(others) else []
    return []


def _token(place: int, link: LinkElement) -> list[str]:
    return _DELIMITERS.split(link.href)[place : place + 1]


def _column(link: LinkElement) -> int | None:
    """The link's column in a table with headings. A table without them may be only layout."""
    around = list(lineage(link.node.parent))
    cell, table = (next((n for n in around if n.tag == tag), None) for tag in ("td", "table"))
    return _index_of_type(cell) if cell and table and table.css_first("th") else None


def _index_of_type(node: LexborNode) -> int:
    siblings = [each.mem_id for each in (node.parent or node).iter() if each.tag == node.tag]
    return siblings.index(node.mem_id) + 1


def _href_pattern(group: list[LinkElement]) -> str | None:
    """The pattern that the addresses share. A part with a number is always a wildcard."""
    split = [_DELIMITERS.split(href) for href in {link.href for link in group}]
    if len({tuple(parts[1::2]) for parts in split}) > 1:
        return None
    parts = [
        same[0] if len(set(same)) == 1 and not re.search(r"\d", same[0]) else "*"
        for same in zip(*split, strict=True)
    ]
    if "*" not in parts:
        parts[-3 if not parts[-1] and len(parts) > 3 else -1] = "*"
    return "".join(parts)


def _selectors(link: LinkElement, group: list[LinkElement]) -> Iterator[str]:
    """Candidate selectors, from the loosest, which survives most changes, to the strictest."""
    levels = list(zip(*(lineage(each.node) for each in group), strict=True))[:_MAX_LEVELS]
    parts = [_simple_selector(nodes) for nodes in levels if nodes[0].tag != "html"]
    if (column := _column(link)) and all(_column(each) == column for each in group):
        cell = next((n for n, nodes in enumerate(levels) if nodes[0].tag == "td"), 0)
        parts[cell] += f":nth-of-type({column})" * bool(cell)
    distinctive = [part for part in parts[1:] if not part.isalnum() or part in _LANDMARKS]
    for count in range(parts[0].isalnum(), len(distinctive) + 1):
        yield " ".join(reversed([parts[0], *distinctive[:count]]))
    for count in range(2, len(parts) + 1):
        yield " > ".join(reversed(parts[:count]))
    yield " > ".join(reversed(parts))


def _simple_selector(nodes: tuple[LexborNode, ...]) -> str:
    tag = nodes[0].tag or ""
    tag = tag if tag.replace("-", "").isalnum() else "*"
    for name, sign in (("id", "#"), ("class", ".")):
        each = [stable_names(node, name) for node in nodes]
        if shared := [word for word in each[0] if all(word in names for names in each)]:
            return tag + sign + shared[0] if tag != "body" else tag
    return tag
