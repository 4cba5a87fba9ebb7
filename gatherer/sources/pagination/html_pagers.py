"""Which links of an HTML page lead to further pages of the same list."""

import re
from collections.abc import Sequence
from functools import cache, lru_cache
from urllib.parse import urlsplit

from gatherer.sources.pagination.vocabulary import words
from gatherer.store.fetching.links import Link, LinkKind
from mapper.html.page import Page
from mapper.html.text import leading_text
from mapper.values.text import fold

_ARROWS = frozenset("> › ❯ → ⟩ 〉 ▶ ► ▸ » >>".split())
_NON_LETTERS = re.compile(r"[\W\d_]+")
_DIGITS = re.compile(r"\d+")
_DATED = re.compile(
    r"(?<!\d)(?:19|2\d)\d\d[-/](?:0?[1-9]|1[0-2])(?:[-/]\d\d?)?/?(?:$|[?&.])"
    r"|[?&](?:year|month|week|day|date)=",
    re.IGNORECASE,
)
_MAX_TEXT_LENGTH = 50_000


def pager_targets(links: Sequence[Link], address: str) -> set[str]:
    return {
        link.target
        for link in links
        if link.kind is LinkKind.NEXT
        or (
            link.kind is LinkKind.ANCHOR
            and (_has_pager_text(link) or _position_in_list(link.target, address))
        )
    }


@lru_cache(maxsize=4096)  # Most links are in the menus of every page.
def _has_pager_text(link: Link) -> bool:
    return _says_next(link) or bool(_number_in_text(link))


def next_page_link(links: Sequence[Link], address: str) -> Link | None:
    """The link to the page after this one: by `rel`, its words, its address or its number."""
    others = [link for link in links if link.target != address]
    anchors = [link for link in others if link.kind is LinkKind.ANCHOR]
    here = _split_page_number(address)[1] or 0
    later = [
        (n, link)
        for link in anchors
        if (n := _position_in_list(link.target, address)) > max(here, 1)
    ]
    labelled_next = [link for link in anchors if _says_next(link)]
    # A double arrow may lead to the last page, so it comes after the numbers.
    found = (
        [link for link in others if link.kind is LinkKind.NEXT]
        or [link for link in labelled_next if (link.text or "").strip() not in _ARROWS]
        or [link for _, link in sorted(later, key=lambda pair: pair[0])]
        or _numbered_next(anchors, address)
        or labelled_next
    )
    return found[0] if found else None


def without_page_number(address: str) -> str:
    return _split_page_number(address)[0]


def has_page_number(address: str) -> bool:
    return _split_page_number(address)[1] is not None


def is_dated(address: str) -> bool:
    """Whether an address names a month or a day, as those of a calendar do."""
    return _DATED.search(address) is not None


def list_fingerprint(page: Page, links: Sequence[Link], address: str) -> int:
    """Equal for pages that list nothing new, as in a calendar or past a list's end."""
    from mapper.shops.page_products import page_products

    path, pagers = urlsplit(address).path, pager_targets(links, address)
    shape = _DIGITS.sub("", path)
    targets = {
        link.target
        for link in links
        if link.target not in pagers
        and not is_dated(link.target)
        and _DIGITS.sub("", urlsplit(link.target).path) != shape
        and (path == "/" or path not in link.target.partition("?")[2].replace("%2F", "/"))
    }
    wording = frozenset(
        _NON_LETTERS.split(leading_text(page.tree.body, _MAX_TEXT_LENGTH, with_hidden=True))
    )
    products = frozenset((each.title, each.sku) for each in page_products(page))
    return hash((wording, frozenset(targets), products))


def _says_next(link: Link) -> bool:
    return says_next(link.text or "")


def says_next(label: str, *, arrows: bool = True) -> bool:
    text = label.strip()
    return (arrows and text in _ARROWS) or _NON_LETTERS.sub(
        " ", fold(text)
    ).strip() in _next_words()


@cache
def _next_words() -> frozenset[str]:
    return frozenset(_NON_LETTERS.sub(" ", phrase).strip() for phrase in words("next"))


def _number_in_text(link: Link) -> int:
    *label, number = fold(link.text or "").strip("[]() ").split() or [""]
    is_number = number.isdecimal() and len(number) <= 4 and words("page").issuperset(label[-1:])
    return int(number) if is_number and not is_dated(link.target) else 0


def _numbered_next(anchors: list[Link], address: str) -> list[Link]:
    """The next link in a row of page numbers, where the current page's is not a link."""
    stem = _DIGITS.sub("", urlsplit(address).path.rpartition(".")[0] or urlsplit(address).path)
    numbered = {
        number: link
        for link in anchors
        if (number := _number_in_text(link))
        and _DIGITS.sub("", urlsplit(link.target).path).startswith(stem.rstrip("/-_"))
    }
    if not numbered or min(numbered) > 2:
        return []
    own = next((n for n in sorted(numbered) if n - 1 not in numbered and n > 1), None)
    return [numbered[own]] if own and (own == 2 or own - 2 in numbered) else []


def _position_in_list(target: str, address: str) -> int:
    rest, number = _split_page_number(target)
    return number if number and rest == _split_page_number(address)[0] else 0


@lru_cache(maxsize=4096)
def _split_page_number(address: str) -> tuple[str, int | None]:
    found = _page_number().search(address)
    rest = address[: found.start()] + address[found.end() :] if found else address
    return re.sub(r"\.html?\b|[/?&]", "", rest), int(found[1] or found[2]) if found else None


@cache
def _page_number() -> re.Pattern[str]:
    names = "|".join("[-_]?".join(name) for name in sorted(words("page") | words("offset")))
    segments = "|".join(sorted(words("page") - {"p"}))
    return re.compile(
        rf"[?&](?:{names})(?:_\d)?=(\d{{1,7}})(?=&|$)|[/_-](?:{segments})[/_-]?(\d{{1,5}})(?=[/?.]|$)",
        re.IGNORECASE,
    )
