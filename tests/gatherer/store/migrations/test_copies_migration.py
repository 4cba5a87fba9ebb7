"""A database of revision 0007 that holds a product from two routes."""

import json
from contextlib import closing

from sqlalchemy import MetaData, select

from gatherer.store.database import Database
from gatherer.store.history import counter_value
from gatherer.store.tables.core import products
from mapper.values.text import hash64

XML = "<product><title>Pan</title></product>"


def add(connection, table, now, **given):
    """A row with 1, or its like, in each column that needs a value."""
    needed = (column for column in table.c if not column.nullable)
    ones = {int: 1, bool: False, str: "1"}
    values = {column.name: ones.get(column.type.python_type, now) for column in needed}
    if table.name == "sites":
        values["options"] = "{}"
    connection.execute(table.insert().values(values | given))


def test_stored_copies_are_found_and_followers_start_again(settings, clock):
    with closing(Database(settings, revision="0007")) as old, old.writing() as connection:
        tables = MetaData()
        tables.reflect(connection, only=["product_versions"])
        for name in ("sites", "runs", "documents"):
            add(connection, tables.tables[name], clock())
        for key, via in ((1, ["b"]), (2, [])):
            origin = json.dumps({"installation": "a", "site": "shop", "key": "7", "via": via})
            add(connection, tables.tables["products"], clock(), id=key, identity=key)
            version = {"id": key, "product_id": key, "origin": origin, "xml": XML}
            add(connection, tables.tables["product_versions"], clock(), **version)
        era = counter_value(connection, "era")
    with closing(Database(settings)) as new, new.reading() as connection:
        query = select(products.c.origin_hash, products.c.hops).order_by(products.c.id)
        assert connection.execute(query).all() == [(hash64("a 7"), 1), (hash64("a 7"), 0)]
        assert counter_value(connection, "era") != era
