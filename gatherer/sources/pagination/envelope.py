"""What a page says outside its records: its next link, its cursor, whether it is the last."""

import io
import re
from collections import Counter
from collections.abc import Iterator, Set
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

from dtd import limits, names
from dtd.errors import DocumentError
from dtd.reading.archives import is_packed, unpack
from dtd.reading.decoding import decode_text
from dtd.reading.documents import Document
from dtd.reading.parser import Element, XmlReader
from dtd.xml_names import from_xml_name
from gatherer.fetch.headers import ResponseHints
from gatherer.sources.pagination.page_cache import cached_by_content, page_xml
from gatherer.sources.pagination.vocabulary import plain_name, words
from mapper.convert.formats import Format, converter_for

_END_BYTES = 32 * 1024
_MAX_PACKED_BYTES = 16 * limits.MIB
"""Reaching the end of a packed feed means unpacking it, and a feed this large has no pages."""
_KEPT_REPEATS = 12
"""How many elements of one name are kept: enough for a list of links."""
_MAX_DEPTH = 6
_XML_NAME = re.compile(
    r"(?:\srel\s*=\s*.[\w ]{0,20}?|<rel>)(next)"
    r"|<(?:[\w.-]++:)?([\w.-]++)|\s(?:[\w.-]++:)?([\w-]++)\s*="
)
_JSON_NAME = re.compile(r'"rel"\s*:\s*\[?"(next)"|"([\w@$:. -]{1,40})"\s*:')
_NO_PLACE = re.compile(r"\d{1,4}[-./]\d\d[-./]\d\d[^/?]*|[^/?]*\s[^/?]*")
_NUMBER = re.compile(r"[-+\d.:]+")
_TRUTH = {"true": True, "1": True, "yes": True, "false": False, "0": False, "no": False}
_NOTHING = frozenset({"", "null", "none", "nil", "false", "true", "0", "-1"})


class StatedValue(NamedTuple):
    """A value in an envelope, with its name as the feed spells it."""

    name: str
    text: str


@dataclass(frozen=True)
class Envelope:
    """The values around a page's records and in its headers, by their plain names."""

    values: dict[str, StatedValue] = field(default_factory=dict)

    def _find(self, wanted: Set[str]) -> list[StatedValue]:
        found = (value for name, value in self.values.items() if name in wanted)
        return [value for value in found if value.text.lower() not in _NOTHING]

    @property
    def next_values(self) -> list[StatedValue]:
        """The next page's address, cursor or number. A bare `next` may be the next update."""
        found = self._find(words("feed.next"))
        return [each for each in found if each.name != "next" or not _NO_PLACE.fullmatch(each.text)]

    @property
    def cursors(self) -> list[StatedValue]:
        """The cursors that the last page may have too. An offset that is no number is one."""
        tokens = (each for each in self._find({"offset"}) if not _NUMBER.fullmatch(each.text))
        return [*self._find(words("feed.cursor")), *tokens]

    @property
    def has_more(self) -> bool | None:
        """What a flag such as `has_more` or `is_last` says. None if there is none."""
        for name, (_, text) in self.values.items():
            if name in words("feed.more") | {"next"} and text.lower() in _TRUTH:
                if name != "next" or text.isalpha():
                    return _TRUTH[text.lower()]
            elif name in words("feed.last") and text.lower() in ("true", "false"):
                return not _TRUTH[text.lower()]
        return None

    @property
    def says_more(self) -> bool:
        return bool(self.next_values) if self.has_more is None else self.has_more


def read_envelope(document: Document, hints: ResponseHints | None = None) -> Envelope:
    found = [StatedValue(*header) for header in hints.paging] if hints else []
    found += _stated_values(document)
    return Envelope({plain_name(value.name): value for value in reversed(found)})


@cached_by_content
def _stated_values(document: Document) -> list[StatedValue]:
    """A document is parsed only if one of its ends has a word of paging."""
    signs = words("feed.next") | words("feed.cursor") | words("feed.more") | words("feed.last")
    mentions = names_at_ends(document)
    is_small = document.size < limits.MIB
    if signs & mentions.keys() or (
        is_small and (words("page") | words("offset")) & mentions.keys()
    ):
        with suppress(DocumentError), closing(page_xml(document)) as inner:
            root = None
            for root in XmlReader(next(inner), keep_blanks=False):
                _drop_repeats(root)
            return [] if root is None else list(_values(root, 0))
    return []


def _drop_repeats(element: Element) -> None:
    """Keep memory flat while a document is parsed. Its last elements are still open."""
    while len(element):
        seen: Counter[object] = Counter()
        for child in element[:-1]:
            seen[child.tag] += 1
            if seen[child.tag] > _KEPT_REPEATS:
                element.remove(child)
        element = element[-1]


def _values(element: Element, depth: int) -> Iterator[StatedValue]:
    yield from (StatedValue(_spelling(name), text.strip()) for name, text in element.items())
    children = [child for child in element if isinstance(child.tag, str)]
    repeats = Counter(child.tag for child in children)
    for child in children:
        name, fields = plain_name(str(child.tag)), _fields(child)
        target = next(filter(None, map(fields.get, ("href", "url", "uri", "link"))), None)
        text = (child.text or "").strip()
        if "next" in fields.get("rel", "").lower().split():
            yield StatedValue("next", target or text)
        elif repeats[child.tag] > 1:
            continue
        elif name in words("feed.next") and (target or text):
            yield StatedValue(_spelling(child.tag), target or text)
        elif depth < _MAX_DEPTH and fields and _is_wrapper(child, name, fields.keys()):
            inner = list(_values(child, depth + 1))
            yield from inner
            if name in words("feed.next"):  # `next: {after: ...}`
                yield from (value._replace(name="next_cursor") for value in inner[:1])
        elif not len(child):
            yield StatedValue(_spelling(child.tag), text)


def _fields(element: Element) -> dict[str, str]:
    fields = {plain_name(name): text.strip() for name, text in element.items()}
    children = (child for child in element if isinstance(child.tag, str))
    return fields | {plain_name(str(child.tag)): (child.text or "").strip() for child in children}


def _is_wrapper(element: Element, name: str, fields: Set[str]) -> bool:
    """Whether an element that has no sibling of its name is not a page's only record."""
    if name in words("feed.goods") or words("feed.record_fields") & fields:
        return False
    if name in words("feed.wrappers") or words("feed.wrappers") & fields - {"links", "meta"}:
        return True
    lists = Counter(child.tag for child in element if len(child) or child.attrib)
    is_named = "id" in fields and not words("feed.goods") & fields
    return not is_named and (name in words("feed.containers") or max(lists.values(), default=0) > 1)


def _spelling(name: object) -> str:
    return from_xml_name(names.local(str(name)))


def names_at_ends(document: Document) -> Counter[str]:
    """The plain names of the elements, attributes and keys near a document's start and end."""
    try:
        text = " ".join(_ends_of(document))
    except DocumentError:
        return Counter()
    pattern = _JSON_NAME if text.lstrip("\ufeff \t\r\n").startswith(("{", "[")) else _XML_NAME
    mentions: Counter[str] = Counter()
    for groups, number in Counter(pattern.findall(text)).items():
        mentions[plain_name("".join(groups))] += number
    return mentions


def _ends_of(document: Document) -> tuple[str, str]:
    """The text of a document's start, and of its end if that is another."""
    packed = is_packed(document.head(6))
    with closing(unpack(document)) as inner:
        plain = next(inner)
        if (converter := converter_for(plain)) and converter.format is not Format.JSON:
            return "", ""  # A table has nothing around its rows.
        head, tail = plain.head(_END_BYTES), b""
        if not packed:
            with plain.open() as stream:
                stream.seek(max(document.size - _END_BYTES, 0))
                tail = stream.read()
        elif document.size <= _MAX_PACKED_BYTES:
            for chunk in plain.chunks():
                tail = (tail + chunk)[-_END_BYTES:]
    if tail == head:
        tail = b""
    # The head carries the byte order mark and the label, so the tail is decoded behind it.
    start, both = (
        decode_text(replace(plain, open=partial(io.BytesIO, data)), "ignore")
        for data in (head, head + tail)
    )
    return start, both[len(start) :]
