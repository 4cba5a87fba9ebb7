"""A database of revision 0013 with an alias, and a product that it has renamed."""

from contextlib import closing

from sqlalchemy import MetaData, select

from gatherer.catalog.names.alias_storage import all_aliases
from gatherer.catalog.names.aliases import Alias
from gatherer.store.database import Database
from gatherer.store.tables.core import versions
from mapper.products.product import Product
from mapper.products.product_xml import product_xml
from tests.gatherer.store.migrations.test_copies_migration import add


def test_aliases_are_kept_and_the_shops_own_names_are_filled_in(settings, clock):
    product = Product(title="Lamp", brand="Lumo", attributes=(("shop's brand", "Lumo AB"),))
    with closing(Database(settings, revision="0013")) as old, old.writing() as connection:
        tables = MetaData()
        tables.reflect(connection, only=["product_versions", "aliases"])
        for name in ("sites", "runs", "documents", "products"):
            add(connection, tables.tables[name], clock())
        add(connection, tables.tables["product_versions"], clock(), xml=product_xml(product))
        alias = {"field": "brand", "source": "Lumo AB", "target": "Lumo"}
        add(connection, tables.tables["aliases"], clock(), **alias)
    with closing(Database(settings)) as new, new.reading() as connection:
        assert all_aliases(connection) == [Alias(**alias)]
        own = select(versions.c.own_brand, versions.c.own_category)
        assert connection.execute(own).all() == [("Lumo AB", None)]
