from importlib import import_module

from sqlalchemy import select

from gatherer.store.tables.core import versions
from gatherer.store.tables.prices import shipping_rates
from tests.rates import merchant_feed, offer


def test_migration_gives_stored_offers_the_terms_that_a_run_does(shops, database, monkeypatch):
    shops.gather(
        merchant_feed(
            offer("plain", "10.00 EUR", 1),
            offer("unpriced", None, 2),
            offer("sold out", "10.00 EUR", 3, availability="out_of_stock"),
            offer("refurbished", "10.00 EUR", 4, condition="refurbished"),
            offer("net", "10.00 EUR excl. VAT", 5),
            offer("flat", "10.00 EUR", 6, ships=[("", "3.00 EUR")]),
            offer("abroad", "10.00 EUR", 7, ships=[("DE", "3.00 EUR"), ("GB", "6.00 GBP")]),
        )
    )
    defaults = {"offer_tier": 0, "includes_tax": None, "shipping_millionths": None}
    terms = select(*versions.c[*defaults]).order_by(versions.c.id)
    costs = select(shipping_rates).order_by(shipping_rates.c.country)
    written = database.rows(terms), database.rows(costs)
    assert (len(set(written[0])), len(written[1])) == (6, 2)

    migration = import_module("gatherer.store.migrations.versions.0015_prices")
    monkeypatch.setattr(migration, "_BATCH_SIZE", 4)
    with database.writing() as connection:
        connection.execute(versions.update().values(defaults))
        connection.execute(shipping_rates.delete())
        migration._fill(connection, shipping_rates)
    assert (database.rows(terms), database.rows(costs)) == written
