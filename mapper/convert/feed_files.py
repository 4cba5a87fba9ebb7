"""Chooses the files of a folder or an archive: XML, HTML, and those that are converted."""

import re
from collections import defaultdict
from collections.abc import Mapping
from contextlib import closing, suppress
from functools import partial
from itertools import islice
from pathlib import PurePath

from dtd.errors import DocumentError
from dtd.reading.archives import unpack
from dtd.reading.documents import Document, FileFilter
from dtd.xml_names import from_xml_name
from mapper.convert.converted import converted
from mapper.convert.formats import converter_for
from mapper.convert.html_format import XML_AND_HTML_FILES
from mapper.convert.xml_format import START_TAG
from mapper.values.data_files import load_data
from mapper.vocabulary.meanings import means

_HEAD_BYTES = 64 * 1024
_FEEDS_COMPARED = 10
_TITLES_COMPARED = 20
_CELL = re.compile(rb"<([^\s<>/]+)>([^<]+)</")


def element_names(xml: Document) -> set[str]:
    """The columns or keys at the start of a converted document, with its root and records."""
    tags = set(START_TAG.findall(xml.head(_HEAD_BYTES)))
    return {from_xml_name(tag.decode(errors="ignore")) for tag in tags}


def _convertible(
    others: Mapping[str, Document], markup: Mapping[str, Document], *, prefer_products: bool
) -> list[str]:
    """Beside XML or HTML, only a list of products is taken, and not another form of the XML."""
    if not others:
        return []
    stems = set(map(_stem, markup))
    found = {
        name: document
        for name, document in others.items()
        if _stem(name) not in stems and not _is_named("stray", name) and _is_data(name, document)
    }
    if not prefer_products and all(map(_as_xml, markup.values())):  # Compressed tables, if any.
        return list(found)
    if not markup and len(found) < 2:
        return list(found)
    lists = [name for name, each in found.items() if _lists_products(each, in_doubt=not markup)]
    lists = [name for name in lists if not _is_named("charges", name)]
    if lists and (feeds := b"".join(map(_priced_start, islice(markup.values(), _FEEDS_COMPARED)))):
        return [name for name in lists if not _repeats_titles(found[name], feeds)]
    return lists if lists or markup else list(found)


def _priced_start(document: Document) -> bytes:
    """The start of an XML feed. Nothing for a document with no prices."""
    with suppress(DocumentError), closing(unpack(document)) as inner:
        plain = next(inner)
        if any(means(name, "price") for name in element_names(plain)):
            return plain.head(3 * _HEAD_BYTES)
    return b""


def _repeats_titles(document: Document, feeds: bytes) -> bool:
    """Whether some feeds have most of the first titles of a flat file."""
    columns = defaultdict(list)
    with suppress(DocumentError):
        for tag, text in _CELL.findall(
            xml.head(_HEAD_BYTES) if (xml := _as_xml(document)) else b""
        ):
            columns[from_xml_name(tag.decode(errors="ignore"))].append(text)
    firsts = (
        texts[:_TITLES_COMPARED]
        for name, texts in columns.items()
        if means(name, "name") and not means(name, "brand", "category", "seller")
    )
    return any(
        len(set(titles)) > max(2, len(titles) / 2)
        and sum(title in feeds for title in titles) >= 0.8 * len(titles)
        for titles in firsts
    )


def _stem(name: str) -> str:
    path = PurePath(name.lower())
    return str(path.with_name(re.sub(r"(?:\.[a-z]\w{1,5}){1,2}\Z", "", path.name) or path.name))


def _is_named(kind: str, name: str) -> bool:
    pattern = load_data("mapper.convert", "documents")["files"][kind]
    return re.fullmatch(pattern, PurePath(name).name, re.IGNORECASE) is not None


def _is_data(name: str, document: Document) -> bool:
    is_table = _is_named("table", name)
    head = document.head(100)
    return (is_table and (not head or head.startswith(b"PK"))) or bool(_as_xml(document))


def _as_xml(document: Document) -> Document | None:
    with suppress(DocumentError), closing(unpack(document)) as inner:
        plain = next(inner)
        if plain.name == document.name and (converter := converter_for(plain)):
            return converted(plain, converter)
    return None


def _lists_products(document: Document, *, in_doubt: bool) -> bool:
    """Whether it has a price and a name. A broken file is `in_doubt`, as it may be a part."""
    with suppress(DocumentError):
        if xml := _as_xml(document):
            names = element_names(xml)
            return all(
                any(means(name, *concepts) for name in names)
                for concepts in (("price", "cost"), ("name", "description", "product"))
            )
    return in_doubt


_PRODUCTS_FIRST = partial(_convertible, prefer_products=True)
_ANY_DATA = partial(_convertible, prefer_products=False)

FEED_FILES = FileFilter(("feed",), converted=_PRODUCTS_FIRST)
FEED_AND_HTML_FILES = XML_AND_HTML_FILES._replace(
    formats=("feed", "HTML"), converted=_PRODUCTS_FIRST
)
DATA_FILES = FileFilter(("data",), converted=_ANY_DATA)
"""For commands that read any records, and not only products."""
DATA_AND_HTML_FILES = XML_AND_HTML_FILES._replace(formats=("data", "HTML"), converted=_ANY_DATA)
