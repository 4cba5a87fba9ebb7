"""Reads what Gatherer has stored as a view's records: products, a table, or another view's rows."""

from collections.abc import Iterator
from datetime import datetime

from sqlalchemy import select

from gatherer.catalog.offers import site_products
from gatherer.config.names import caseless_name, normalise_name
from gatherer.errors import GathererError
from gatherer.store.database import Database
from gatherer.store.runs import SUCCESSFUL, RunStatus, newest_run_id
from gatherer.store.sites import Site, site_named
from gatherer.store.tables.core import runs, sites
from gatherer.tables import reader
from gatherer.tables.model import Cell, as_text
from gatherer.tables.reader import StoredTable
from gatherer.views import rows
from gatherer.views.joiner import SOURCE, STALE
from gatherer.views.plan import Reads, ViewSource
from gatherer.views.records import Record, SourceFields
from gatherer.views.store import PREFIX, view_named
from mapper.products.options import usual_name
from mapper.products.product import Product

PRODUCT_FIELDS = (
    *("id", "title", "price", "currency", "regular_price", "availability", "stock", "brand"),
    *("gtin", "mpn", "category", "condition", "variant_group", "seller", "includes_tax"),
    *("shipping_cost", "price_until", "url", "tracking_url", "image", "description"),
)
"""Each option and attribute of a product is a further field."""


def site_of(database: Database, source: ViewSource) -> Site:
    """The site that a source reads, or the site of the view that it reads."""
    if source.reads is Reads.VIEW:
        return view_named(database, source.site).site
    return site_named(database, source.site)


def site_key(source: ViewSource) -> str:
    """The `name_key` of the site that a source reads."""
    return name_key(PREFIX + source.site if source.reads is Reads.VIEW else source.site)


def name_key(name: str) -> str:
    """A site's name as it is compared. That of a view's site ignores case."""
    return caseless_name(name) if name.startswith(PREFIX) else normalise_name(name)


def run_marks(database: Database) -> dict[str, str]:
    """By `name_key`: a text that changes when a site or view publishes, fails or recovers."""
    newest = newest_run_id(*SUCCESSFUL, RunStatus.FAILED, RunStatus.HELD)
    status = select(runs.c.status).where(runs.c.id == newest).scalar_subquery()
    query = select(sites.c.name, sites.c.id, sites.c.published_run_id, status)
    return {
        name_key(name): f"{site_id} {published} {last in SUCCESSFUL}"
        for name, site_id, published, last in database.rows(
            query.where(sites.c.removed_at.is_(None))
        )
        if last
    }


def table_fields(table: StoredTable, source: ViewSource) -> SourceFields:
    if source.reads is Reads.VIEW:
        names = [name for name in rows.columns_of(table) if name != SOURCE]
    else:
        names = [each.name for each in table.shape.shown]
    return SourceFields.named(names)


def check_gathered(site: Site) -> None:
    if site.published_run_id is None:
        done = "refreshed" if site.is_view else "gathered"
        raise GathererError(f"{site.name} has not been {done} yet.")


def choose_table(tables: list[StoredTable], site: Site, source: ViewSource) -> StoredTable:
    """The one of a site's tables that a source reads. Raises if it has no rows to give."""
    check_gathered(site)
    name = tables[0].sql_name if source.reads is Reads.VIEW and tables else source.table
    table = reader.find_table(tables, site, name, None)
    if table.state != "kept":
        cause = "is no longer stored" if table.state == "dropped" else "is gone from its documents"
        raise GathererError(f"the table {table.shape.name} of {site.name} {cause}.")
    return table


class StoredRecords:
    """One snapshot of a stored source. Raises GathererError if there is nothing to read."""

    def __init__(self, database: Database, site: Site, source: ViewSource) -> None:
        self._database, self._site, self._source = database, site, source
        self.expires_at: datetime | None = None
        """When the first of the prices that were read changes by its own dates."""
        self._table = None
        check_gathered(site)
        if source.reads is not Reads.PRODUCTS:
            self._table = choose_table(reader.list_tables(database, site), site, source)

    @property
    def declared(self) -> SourceFields | None:
        return table_fields(self._table, self._source) if self._table else None

    def __iter__(self) -> Iterator[Record]:
        if self._table is None:
            for product in site_products(self._database, self._site):
                if until := product.price_until:
                    self.expires_at = min(until, self.expires_at or until)
                yield product_record(product)
        elif self._source.reads is Reads.VIEW:
            for record in rows.all_rows(self._database, self._table):
                yield {name: v for name, v in record.items() if name not in (SOURCE, STALE)}
        else:
            fields = self._table.shape.shown
            for row in reader.all_rows(self._database, self._table):
                yield {each.name: _cell_text(row.cells[each.id]) for each in fields}


def _cell_text(cell: Cell) -> str | None:
    return cell.text if cell.value is None else as_text(cell.value)


def product_record(product: Product) -> Record:
    """A product's fields, options and attributes. An option is not repeated as an attribute."""
    shown = product.as_json()
    record: Record = {name: as_text(shown[name]) or None for name in PRODUCT_FIELDS}
    options = [(pair["name"], pair["value"]) for pair in shown["options"]]
    attributes = (
        pair for pair in product.attributes if (usual_name(pair[0]), pair[1]) not in options
    )
    spellings: dict[str, str] = {}
    values: dict[str, list[str]] = {}
    for name, value in dict.fromkeys((*options, *attributes)):
        if (key := name.strip().casefold()) and key not in record:
            values.setdefault(spellings.setdefault(key, name.strip()), []).append(value)
    return record | {name: each if each[1:] else each[0] for name, each in values.items()}
