"""Names and ids that exist in an installation, for the examples of the API's reference."""

import re
from dataclasses import dataclass, field

from gatherer.admin.private_data import has_private_data
from gatherer.admin.watches import list_watches
from gatherer.catalog.queries import Query
from gatherer.catalog.search.results import search
from gatherer.changes.documents import DocumentQuery, find_documents
from gatherer.store import mappings, runs, sites
from gatherer.store.database import Database
from gatherer.store.documents.fetches import run_fetches
from gatherer.store.sites import Site
from gatherer.tables import reader
from gatherer.views.store import all_views

_CANDIDATES = 5
"""How many of each kind are tried, so that the time does not grow with the installation."""


@dataclass
class ExampleValues:
    """By their names in the examples. What the installation lacks is left out."""

    values: dict[str, object] = field(default_factory=dict)
    private: set[str] = field(default_factory=set)
    """The names of those that only an admin token can read."""


def find_example_values(database: Database) -> ExampleValues:
    listed = sorted(sites.all_sites(database), key=lambda site: -site.product_count)
    found = ExampleValues(_product(database) | _site(database, listed) | _document(database))
    if watches := list_watches(database, 1):
        found.values["watch"] = watches[0].watch.id
    _add_table(database, listed, found)
    _add_view(database, found)
    return found


def _product(database: Database) -> dict[str, object]:
    if not (items := search(database, Query(), limit=1).items):
        return {}
    item = items[0]
    word = max(re.findall(r"[^\W\d_]+", item.product.title or ""), key=len, default="")[:40]
    words = {"word": word, "start": word[:3]} if word else {}
    return {"key": item.key, "group": item.group, **words}


def _site(database: Database, listed: list[Site]) -> dict[str, object]:
    """One with a mapping and a run whose documents are kept, or else with the most of that."""
    best: dict[str, object] = {}
    for site in listed[:_CANDIDATES]:
        found: dict[str, object] = {"site": site.name}
        if mappings.site_mapping(database, site.id):
            found["mapped_site"] = site.name
        run = runs.last_run(database, site.id, *runs.SUCCESSFUL)
        if run and run_fetches(database, run):
            found |= {"run": run.id, "gathered_site": site.name}
        best = max(best, found, key=len)
    return best


def _document(database: Database) -> dict[str, object]:
    documents, _ = find_documents(database, DocumentQuery(), _CANDIDATES)
    if not (document := max(documents, key=lambda each: each.versions > 1, default=None)):
        return {}
    return {"document": document.id, "old": max(document.versions - 1, 1), "new": document.versions}


def _add_table(database: Database, listed: list[Site], found: ExampleValues) -> None:
    tables = reader.tables_by_site(database)
    filled = [(s, t) for s in reversed(listed) for t in tables.get(s.id, ()) if t.rows]
    for site, table in filled[:1]:
        found.values |= {"table_site": site.name, "table": table.sql_name}
        for row in reader.read_page(database, site, table.sql_name, limit=1).rows:
            found.values["row"] = row.key
        if has_private_data(database, site):
            found.private.add("table_site")


def _add_view(database: Database, found: ExampleValues) -> None:
    for view in all_views(database)[:1]:
        found.values["view"] = view.name
        if has_private_data(database, view.site):
            found.private.add("view")
