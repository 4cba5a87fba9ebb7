"""Which of a site's trees its schema is written from."""

from dtd.inference.structure import StructureTree
from dtd.writers.formats import SchemaFormat
from gatherer.store import schemas
from gatherer.store.database import Database
from gatherer.store.schemas import SchemaVersion
from gatherer.store.sites import Site


def tree_to_write(
    database: Database, site: Site, schema: SchemaVersion, form: SchemaFormat, *, latest: bool
) -> StructureTree:
    """A schema covers every document that the site ever had. Figures are of the current ones."""
    if latest and form.needs == "statistics":
        return schemas.current_tree(database, site.id) or schema.tree
    return schema.tree
