"""Which of the CSV, spreadsheet and JSON files that a site links to are its feeds."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache, lru_cache
from urllib.parse import unquote, urlsplit

from dtd.errors import DocumentError
from dtd.reading.documents import Document
from gatherer.store.fetching.links import Link, LinkKind
from mapper.convert.detection import detect_format
from mapper.convert.formats import Format
from mapper.convert.html_format import page_title
from mapper.values.data_files import load_data
from mapper.values.text import fold, split_phrases

_FEED_WORDS = "catalogue", "prices"
_SAME_SHARE = 0.8
"""A file is another form of a feed if that has this share of its first titles."""


@cache
def _words(name: str) -> tuple[str, ...]:
    return tuple(split_phrases(load_data("gatherer.sources.crawl", "linked_files")[name]))


def _mentions(text: str, *names: str) -> bool:
    spaced = " ".join(re.findall(r"[^\W\d_]+|(?<=[il])1[08]n", fold(unquote(text))))
    spaced = f" {spaced} ".replace("i 18n", "i18n").replace("l 10n", "l10n")
    return any(f" {word} " in spaced for name in names for word in _words(name))


def _split(address: str) -> tuple[str, str]:
    """An address's path without its ending, and that ending."""
    stem, _, suffix = urlsplit(address).path.lower().removesuffix(".gz").rpartition(".")
    return stem, suffix


@lru_cache(maxsize=4096)
def has_flat_name(address: str) -> bool:
    return _split(address)[1] in _words("suffixes")


def likely_feeds(links: Sequence[Link], page: str, *, is_start: bool) -> Iterator[str]:
    """The flat files on a page that are worth fetching. One that is also there as XML is not."""
    flat = [link for link in links if has_flat_name(link.target)]
    as_xml = {stem for x in links if flat for stem, end in [_split(x.target)] if end == "xml"}
    for link in flat:
        stem = _split(link.target)[0]
        if stem not in as_xml and not _is_other(stem, link.text or ""):
            folder, _, file = unquote(urlsplit(link.target).path).rpartition("/")
            text = link.text or ""
            # A folder's index shows the names of its files, or their starts.
            is_in_index = unquote(urlsplit(page).path) == f"{folder}/" and file[:16] in text
            is_listed = is_start or is_in_index or link.kind is not LinkKind.ANCHOR
            if is_listed or _mentions(f"{file} {text}", *_FEED_WORDS):
                yield link.target


def _is_other(path: str, text: str) -> bool:
    """A name such as `products-with-shipping` is still a feed's, and `shipping-prices` is not."""
    folder, _, name = f"{path} {text.replace('/', ' ')}".rpartition("/")
    is_feed = _mentions(name, "catalogue") and not _mentions(folder, "other")
    return not is_feed and _mentions(f"{folder} {name}", "other")


def is_folder_index(document: Document) -> bool:
    return fold(page_title(document) or "").startswith(_words("folder_title"))


def unwanted_files(
    new: dict[str, Document], taken: dict[str, Document], *, any_records: bool
) -> Iterator[str]:
    """The `new` files that list no products, or those of a feed in another format.

    With `any_records`, as in a folder, a file need have no products.
    """
    formats = {name: detect_format(each).format for name, each in (taken | new).items()}
    taken = taken | {name: each for name, each in new.items() if formats[name] is Format.XML}

    @cache
    def titles(name: str) -> set[str]:
        return _priced_titles(new.get(name) or taken[name])

    for name in sorted(new.keys() - taken.keys(), key=lambda each: (formats[each].value, each)):
        own = titles(name)
        # One product alone is a product's page in another form.
        is_feed = any_records or len(own) > (not _mentions(name.rpartition("/")[2], *_FEED_WORDS))
        others = (titles(each) for each in taken if formats[each] is not formats[name])
        if not is_feed or (own and len(own & set().union(*others)) >= _SAME_SHARE * len(own)):
            yield name
        else:
            taken[name] = new[name]


def _priced_titles(document: Document) -> set[str]:
    """The titles of a document's first products, if it has prices or raises a question on them."""
    from gatherer.sources.samples import leading_xml, suggested_feed

    with suppress(DocumentError):
        feed = suggested_feed(leading_xml(document, truncated=True)[0])
        products = [offer.product for item in feed.records() for offer in feed.offers(item)]
        if feed.questions or any(product.price is not None for product in products):
            return {fold(product.title or "") for product in products}
    return set()
