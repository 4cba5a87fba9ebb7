"""Reads the places and the links of each document that is new or has changed."""

import json
import logging
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import closing
from itertools import islice
from typing import Any

from sqlalchemy import select

from dtd.errors import DocumentError
from dtd.reading.documents import Document
from dtd.reading.parser import XmlReader
from gatherer.catalog.queries import Query
from gatherer.catalog.search.results import search
from gatherer.errors import GathererError
from gatherer.fetch.urls import normalise_url
from gatherer.geo.store.scopes import dump_references, save_site
from gatherer.geo.update.context import GeoContext
from gatherer.geo.urls import digest, link_key, server_of, strip_port, strip_www, url_key
from gatherer.sources.crawl.classify import page_of
from gatherer.sources.crawl.links import page_links
from gatherer.store import mappings
from gatherer.store.database import Database, in_batches
from gatherer.store.documents.fetches import (
    DocumentRole,
    FetchedDocument,
    lazy_document,
    run_fetches,
)
from gatherer.store.fetching.links import Link, saved_links
from gatherer.store.fetching.visits import last_download
from gatherer.store.runs import Run
from gatherer.store.site_sources import SourceKind
from gatherer.store.sites import Site
from gatherer.store.tables import core
from gatherer.store.tables.places import page_scopes
from mapper.convert.conversion import to_xml
from mapper.places.content.lexicon import brand_words
from mapper.places.content.references import Reference, ReferenceKind, references, text_references
from mapper.places.content.text import Text
from mapper.places.gazetteer import Gazetteer, countries_of_group
from mapper.products.records import local_name, records_in

_log = logging.getLogger(__name__)
_c = page_scopes.c

_BATCH = 20
_SAMPLED_PRODUCTS = 20
_FEED_CHUNKS = 4


def read_site(context: GeoContext, site: Site, run: Run, config: object) -> None:
    """Update a site's rows from a run's documents. A change of `config` has all of them reread."""
    database = context.database
    known = select(core.documents.c.address, core.documents.c.id).filter_by(site_id=site.id)
    read = select(_c.document_id, _c.reading).filter_by(site_id=site.id)
    with database.reading() as connection:
        ids, stored = dict(connection.execute(known).all()), dict(connection.execute(read).all())
    saved = mappings.site_mapping(database, site.id)
    records = [part.record for part in saved.mapping.parts] if saved else []
    records += [lookup.record for lookup in saved.mapping.lookups.values()] if saved else []
    roles = DocumentRole.PAGE, DocumentRole.DATA
    fetches = {ids[f.address]: f for f in run_fetches(database, run) if f.role in roles}
    hashes = {
        key: digest(config, f.blob_id, f.charset, f.role is DocumentRole.DATA and records)
        for key, f in fetches.items()
    }
    rows = (
        {"document_id": key, "site_id": site.id, "reading": hashes[key]}
        | _row(context, site, key, fetch, records)
        for key, fetch in context.iterate(fetches.items())
        if stored.get(key) != hashes[key]
    )
    for batch in in_batches(rows, _BATCH):
        with context.writing() as connection:
            old = _c.document_id.in_([row["document_id"] for row in batch])
            connection.execute(page_scopes.delete().where(old))
            connection.execute(page_scopes.insert(), batch)
            save_site(connection, site.id, basis=None)
    delete_pages(context, list(stored.keys() - fetches.keys()))
    state = {"reading": digest(sorted(hashes.items())), "home": _home_server(database, site)}
    with context.writing() as connection:
        save_site(connection, site.id, seen=digest(run.id, config), **state)


def delete_pages(context: GeoContext, document_ids: Sequence[int]) -> None:
    for batch in in_batches(document_ids, 10 * _BATCH):
        with context.writing() as connection:
            connection.execute(page_scopes.delete().where(_c.document_id.in_(batch)))


def _origin(
    database: Database, site: Site, key: int, fetch: FetchedDocument
) -> tuple[str, str | None]:
    """Where any redirects ended, and who answered. Once the visit is pruned, only the row knows."""
    visit, _ = last_download(database, site.id, fetch.address, fetch.blob_id)
    if visit:
        return visit.final_url, visit.peer
    row = database.first_row(select(_c.url, _c.address).filter_by(document_id=key))
    return (row.url, row.address) if row else (fetch.address, None)


def _row(
    context: GeoContext, site: Site, key: int, fetch: FetchedDocument, records: list[str]
) -> dict[str, Any]:
    database, gazetteer = context.database, context.gazetteer
    base, peer = _origin(database, site, key, fetch)
    url = (site.source.kind is SourceKind.URL and normalise_url(base)) or fetch.address
    server, document = server_of(url), lazy_document(database, fetch, site.settings.encoding)
    mentions, links = [], list[Link]()
    try:
        if fetch.role is DocumentRole.DATA:
            mentions = feed_references(document, records, gazetteer)
        else:
            page, saved = page_of(document), saved_links(database, fetch.blob_id, base)
            # A page that is watched without a crawl has no stored links.
            links = (saved and saved[1]) or list(page_links(page, base))
            mentions = references(page, gazetteer)
    except DocumentError:
        pass  # The run has reported what is wrong with it.
    except GathererError:
        raise
    except Exception:  # One odd document must not keep every site from its scope.
        _log.exception("The places of %s could not be read", url)
    targets: dict[str, list[str]] = defaultdict(list)
    for target in dict.fromkeys(link.target for link in links):
        targets[target.split("/", 3)[2]].append(target)
    own = [each for each in targets if server and strip_www(each) == strip_www(server)]
    return {
        "is_page": fetch.role is DocumentRole.PAGE,
        "url": url,
        "url_key": url_key(url),
        "host": server and strip_port(server),
        "address": peer,
        "mentions": dump_references(mentions),
        "own_links": sum(len(targets.pop(each)) for each in own),
        "links": json.dumps({each: list(map(link_key, urls)) for each, urls in targets.items()}),
    }


def _home_server(database: Database, site: Site) -> str | None:
    """The server of most product pages, as feeds are often hosted elsewhere; else the source's."""
    items = search(database, Query(sites=(site.name,)), limit=_SAMPLED_PRODUCTS).items
    servers = Counter(server_of(normalise_url(item.product.url or "") or "") for item in items)
    for server, count in servers.most_common(1):
        if server and 2 * count > len(items):
            return server
    is_url = site.source.kind is SourceKind.URL
    return server_of(normalise_url(str(site.source)) or "") if is_url else None


def feed_references(feed: Document, records: list[str], gazetteer: Gazetteer) -> list[Reference]:
    """References outside a feed's records, and shipping countries. Only the start is read.

    A product's own text tells where it was made, or what it is named after, not whom it is for.
    """
    with closing(to_xml([feed])) as inner:
        *_, root = islice(XmlReader(next(inner)), _FEED_CHUNKS)
    shipped = [
        (country.text or "").strip().upper()
        for country in root.iter("{*}country")
        if (parent := country.getparent()) is not None and local_name(parent.tag) == "shipping"
    ]
    for element in [record.element for record in records_in(root, records)] if records else []:
        element.clear(keep_tail=True)
    for element in list(root.iter("{*}*")):
        if local_name(element.tag).lower() in brand_words("labels", "brands"):
            element.clear(keep_tail=True)
    text = Text.parse("\n".join(root.itertext()), url=feed.name)
    return text_references(text, gazetteer) + [
        Reference(place, ReferenceKind.KEYWORD, f"shipping/country {code}")
        for code in dict.fromkeys(shipped)
        for key in countries_of_group(code) or [code]
        if len(key) == 2 and (place := gazetteer.get(key))
    ]
