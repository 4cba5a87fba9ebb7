"""The first rows of a site's tables, for its overview and for a preview."""

from dataclasses import dataclass, field

from gatherer.store.database import Database
from gatherer.store.sites import Site
from gatherer.tables import reader
from gatherer.tables.reader import RowPage

_MAX_TABLES = 3
_MAX_ROWS = 5


@dataclass(frozen=True)
class TableSamples:
    """A site's tables of data. A page's lists and text do not count."""

    count: int = 0
    rows: int = 0
    pages: list[RowPage] = field(default_factory=list)
    """The start of the largest few, in the order of their documents."""


def table_samples(database: Database, site: Site) -> TableSamples:
    stored = reader.list_tables(database, site)
    found = [each for each in stored if each.rows and each.shape.kind.is_data]
    largest = sorted(found, key=lambda each: -each.rows)[:_MAX_TABLES]
    names = [each.sql_name for each in found if each in largest]
    pages = [reader.read_page(database, site, name, limit=_MAX_ROWS) for name in names]
    return TableSamples(len(found), sum(each.rows for each in found), pages)
