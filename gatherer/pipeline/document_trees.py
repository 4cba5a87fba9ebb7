"""The structure tree of a run's documents, from the last run's tree and the records that differ."""

from collections import Counter
from contextlib import closing, suppress

from sqlalchemy import Connection

from dtd.errors import DocumentError
from dtd.inference.revision import revised
from dtd.inference.structure import StructureTree, has_profiles, without_profiles
from dtd.reading.documents import Document
from gatherer.config.site_settings import GathererKind
from gatherer.pipeline.context import StepContext
from gatherer.run.queue import Task
from gatherer.store import schemas
from gatherer.store.blob_storage.blob_reader import DamagedBlobError
from gatherer.store.digests import text_digest
from gatherer.store.documents.fetches import FetchedDocument, product_documents
from mapper.convert.conversion import to_xml
from mapper.convert.formats import CONVERTERS, Format
from mapper.convert.products import learn_feed
from mapper.products.excerpts import excerpts
from mapper.products.version import REWRITER_VERSION

MIN_BYTES = 128 * 1024
"""Smaller documents are learned as quickly as they are compared."""
_SLOW_TO_CONVERT = {each.name for each in CONVERTERS if each.format is not Format.DELIMITED}


def save_tree(
    connection: Connection, run: StepContext, fetches: list[FetchedDocument], tree: StructureTree
) -> None:
    """Keep the tree of the documents that a run publishes."""
    schemas.save_document_tree(connection, run.site.id, _digest(run, fetches), tree)


def derive_tree(
    run: StepContext, fetches: list[FetchedDocument], profile: bool
) -> StructureTree | None:
    """The documents' tree, as `revised` gives it. None if they must be learned whole."""
    # These need the types and repeats of today's documents alone.
    if run.task is Task.RELEARN or run.move or run.site.settings.gatherer is GathererKind.REGULAR:
        return None
    last = product_documents(run.last_fetches)
    old, new = _without(last, fetches), _without(fetches, last)
    if not run.saved or _size(fetches) < MIN_BYTES or _size(old) > 2 * _size(fetches):
        return None
    if not (tree := schemas.document_tree(run.database, run.site.id, _digest(run, last))):
        return None
    if profile and not has_profiles(tree):
        return None
    patterns = [part.record for part in run.saved.mapping.parts]
    before, now = (to_xml(map(run.copies.document, each)) for each in (old, new))
    # Learning the whole tells an error's right line, and needs no copy of an earlier document.
    with suppress(DocumentError, DamagedBlobError, OSError):
        if new and _is_slow_to_convert(run.copies.document(new[0])):
            return None
        found = excerpts(before, now, patterns, run.lease.check)
        saving = found and found.shared_bytes + _size(fetches) - _size(new)
        if found and saving and saving >= sum(document.size for document in found.old):
            parts = (learn_feed(each, profile=profile)[0] for each in (found.old, found.new))
            return revised(tree if profile else without_profiles(tree), *parts)
    return None


def _is_slow_to_convert(document: Document) -> bool:
    """Whether converting its last version again would cost as much as learning this one."""
    with closing(to_xml([document])) as found:
        first = next(found, None)
    return first is not None and first.converted_from in _SLOW_TO_CONVERT


def _without(
    fetches: list[FetchedDocument], others: list[FetchedDocument]
) -> list[FetchedDocument]:
    """The fetches that remain when each of the others has cancelled one of the same content."""
    left, found = Counter((other.content, other.role) for other in others), []
    for fetch in fetches:
        left[fetch.content, fetch.role] -= 1
        if left[fetch.content, fetch.role] < 0:
            found.append(fetch)
    return found


def _size(fetches: list[FetchedDocument]) -> int:
    return sum(fetch.size for fetch in fetches)


def _digest(run: StepContext, fetches: list[FetchedDocument]) -> str:
    """A hash of the documents, and of what decides how they are read."""
    contents = [(fetch.content, fetch.role.value) for fetch in fetches]
    return text_digest(repr((REWRITER_VERSION, run.site.settings.encoding, contents)))
