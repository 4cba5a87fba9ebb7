"""Reads the start of a document, to tell what it holds."""

from contextlib import closing, suppress
from itertools import chain, islice
from typing import NamedTuple

from lxml import etree

from dtd import limits
from dtd.errors import DocumentError
from dtd.reading.documents import CHUNK_BYTES, Document
from dtd.reading.parser import Element, XmlReader
from mapper.convert.conversion import to_xml
from mapper.convert.products import learn_feed
from mapper.matching.matcher import suggest_mapping
from mapper.products.feed import Feed

_MAX_CHUNKS = 32
_MAX_WHOLE_XML = 16 * limits.MIB
_MAX_MEASURED_XML = 64 * limits.MIB


class Excerpt(NamedTuple):
    """A document, or its first records."""

    document: Document
    share: float | None
    """About how much of the whole it is: 1 for all of it, and None if that is not known."""


def suggested_feed(*xml: Document) -> Feed:
    return Feed(lambda: xml, suggest_mapping(learn_feed(xml)[0], xml))


def excerpt_of(document: Document, received: float | None) -> Excerpt:
    """A small document as it is, or the start of a large one. `received` is the share at hand."""
    size = _xml_size(document, truncated=received != 1)
    if received == 1 and size and size <= _MAX_WHOLE_XML:
        return Excerpt(document, 1)
    start, _ = leading_xml(document, truncated=received != 1)
    if not (size and received):
        return Excerpt(start, None)
    return Excerpt(start, received * min(1, _MAX_CHUNKS * CHUNK_BYTES / size))


def _xml_size(document: Document, *, truncated: bool) -> int | None:
    """The document's size once it is unpacked and converted. None if that is too much to count."""
    size = 0
    with suppress(*([DocumentError] if truncated else [])), closing(to_xml([document])) as inner:
        for chunk in chain.from_iterable(each.chunks() for each in inner):
            if (size := size + len(chunk)) > _MAX_MEASURED_XML:
                return None
    return size


def leading_xml(document: Document, *, truncated: bool) -> tuple[Document, bool]:
    """The first 2 MiB or so as XML, and whether there is more. `truncated` allows a cut end."""
    root: Element | None = None
    with closing(to_xml([document])) as inner:
        reading = XmlReader(next(inner))
        with suppress(*([DocumentError] if truncated else [])):
            for parsed in islice(reading, _MAX_CHUNKS):
                root = parsed
        more = not reading.done or next(inner, None) is not None
    if root is None:
        raise DocumentError(document.name, "too little of it was read to tell what it holds.")
    if not reading.done:
        # Drop the half-read record. The open element with the most children holds the records.
        open_elements = [root]
        while len(open_elements[-1]):
            open_elements.append(open_elements[-1][-1])
        del max(open_elements, key=len)[-1:]
    return Document.from_bytes(document.name, etree.tostring(root, encoding="utf-8")), more
