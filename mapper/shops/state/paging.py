"""The page after a list in embedded state, from the link or the counts that stand beside it."""

import re
from collections.abc import Iterable
from itertools import islice
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, urlencode, urlsplit

from mapper.html.page import Page
from mapper.shops.state.keys import fields, has_word, joined, state_words
from mapper.shops.state.objects import Entry, StatePlace
from mapper.shops.state.urls import page_address

_PATH_PAGE = re.compile(r"(?<=/page)([/-]?)(\d{1,6})")
_MAX_KEYS = 60


class NextPage(NamedTuple):
    """Where a list goes on. Both fields are empty at its end."""

    link: str | None = None
    """The address, if the state has it or the page's own address shows how to write it."""
    candidates: tuple[tuple[str, str], ...] = ()
    """Otherwise the usual ways to write it, as pattern and address, the likeliest first."""


class _Facts:
    """The values beside a list. Those of later objects overrule those of earlier ones."""

    def __init__(self, entries: Iterable[Entry]) -> None:
        pairs = (pair for entry in entries for pair in islice(entry.items(), _MAX_KEYS))
        self._pairs = {joined(key): (key, value) for key, value in pairs}

    def pair(self, kind: str) -> tuple[str, Any]:
        pairs = (self._pairs[key] for key in sorted(state_words(kind)) if key in self._pairs)
        return next(pairs, ("", None))

    def value(self, kind: str) -> Any:
        return self.pair(kind)[1]

    def number(self, kind: str) -> int | None:
        value = self.value(kind)
        return _number(str(value)) if isinstance(value, int | str) else None


def _number(text: str) -> int | None:
    return int(text) if text.isdecimal() and len(text) < 8 else None


def _neighbours(place: StatePlace) -> Iterable[Entry]:
    for holder in reversed(list(islice(place.lineage(), 3))):
        for key, each in islice(holder.entry.items(), _MAX_KEYS):
            is_small = isinstance(each, dict) and len(each) < 15
            if is_small and not (fields(each, "title") or has_word(key, "not_products")):
                yield each
        yield holder.entry


def is_paged(place: StatePlace) -> bool:
    """Whether a list stands beside a count of pages or of results, as a category's does."""
    kinds = ("page", "page_count", "total", "has_next", "next", "pagers")
    words = frozenset[str]().union(*map(state_words, kinds))
    holders = islice(place.lineage(), 3)
    return any(joined(key) in words for each in holders for key in islice(each.entry, _MAX_KEYS))


def next_page(place: StatePlace, length: int, page: Page, others: Iterable[Entry]) -> NextPage:
    """The page after a list of `length` products. A pager's props may be among the `others`."""
    pagers = (each for each in others if len(each) < 15 and _is_pager(each))
    facts = _Facts([*islice(pagers, 1), *_neighbours(place)])
    following = facts.value("next")
    if isinstance(following, dict):
        following = next(iter(fields(following, "url")), None)
    if link := page_address(following, page.base):
        return NextPage(link)
    if not page.url or facts.value("has_next") is False:
        return NextPage()
    query = parse_qsl(urlsplit(page.url).query)
    for name, text in query:
        if joined(name) in state_words("offset") and (offset := _number(text)) is not None:
            return _after_offset(page.url, name, offset, length, facts)
    if facts.value("has_next") and facts.number("page") is None and facts.value("cursor"):
        return _after_cursor(page.url, str(facts.value("cursor")))
    return _after_number(page.url, length, facts)


def _is_pager(entry: Entry) -> bool:
    keys = set(map(joined, entry))
    return bool(keys & state_words("page") and keys & state_words("page_count"))


def _after_offset(url: str, name: str, offset: int, length: int, facts: _Facts) -> NextPage:
    total, following = facts.number("total"), offset + (facts.number("page_size") or length)
    has_next = following < total if total else facts.value("has_next") is True
    if not has_next or facts.number("offset") not in (offset, None):
        return NextPage()
    return _candidates(url, {name: following})


def _after_cursor(url: str, cursor: str) -> NextPage:
    ways = ({"direction": "next", "cursor": cursor}, {"after": cursor}, {"cursor": cursor})
    names = dict(parse_qsl(urlsplit(url).query)).keys()
    used = [way for way in ways if way.keys() <= names]
    return _candidates(url, *(used[:1] or ways))


def _after_number(url: str, length: int, facts: _Facts) -> NextPage:
    names = state_words("page") | {"p"}
    numbered = (pair for pair in parse_qsl(urlsplit(url).query) if joined(pair[0]) in names)
    in_path = _PATH_PAGE.search(url)
    name, text = next(numbered, ("", in_path[2] if in_path else "1"))
    here, stated = _number(text) or 1, facts.number("page")
    if stated not in (here, here - 1, None) or (here > 1 and facts.number("offset") == 0):
        return NextPage()  # The shop ignored the number in the address.
    size, total = facts.number("page_size") or length, facts.number("total")
    count = facts.number("page_count") or (-(-total // size) if total else None)
    says_more = facts.value("has_next") is True or facts.number("next") is not None
    if not (here < count if count else says_more):
        return NextPage()
    if in_path and not name:
        return NextPage(_PATH_PAGE.sub(rf"\g<1>{here + 1}", url, count=1))
    if name == "page" and facts.number("page_count"):
        return NextPage(_with_query(url, {name: here + 1}))
    if name:
        return _candidates(url, {name: here + 1})
    ways: list[dict[str, Any]] = [{"page": 2}, {"p": 2}]
    if stated is not None:
        ways.append({facts.pair("page")[0]: stated + 1})
    if facts.number("offset") is not None:
        ways.append({facts.pair("offset")[0]: size})
    parts = urlsplit(url)
    folder = parts._replace(path=f"{parts.path.rstrip('/')}/page/2").geturl()
    return NextPage(None, (*_candidates(url, *ways).candidates, ("/page/*", folder)))


def _candidates(url: str, *queries: dict[str, Any]) -> NextPage:
    found = ((f"?{'=*&'.join(query)}=*", _with_query(url, query)) for query in queries)
    return NextPage(None, tuple(dict.fromkeys(found)))


def _with_query(url: str, changes: dict[str, Any]) -> str:
    parts = urlsplit(url)
    query = [pair for pair in parse_qsl(parts.query) if pair[0] not in changes]
    return parts._replace(query=urlencode([*query, *changes.items()])).geturl()
