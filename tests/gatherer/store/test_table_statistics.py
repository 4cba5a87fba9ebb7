import pytest
from sqlalchemy import column, select, table

from gatherer.store import table_statistics
from tests.shops import feed, item


def test_planner_knows_of_a_load_when_it_is_published(shops, database, monkeypatch):
    if database.engine.dialect.name != "postgresql":
        pytest.skip("only PostgreSQL's planner is given statistics")
    monkeypatch.setattr(table_statistics, "_SLACK_PAGES", 0)
    known = select(column("reltuples")).select_from(table("pg_class"))
    known = known.where(column("relname") == "product_versions")
    pans = [item(number, f"Pan {number}") for number in range(201)]
    shops.gather(feed(*pans[:200]))
    assert database.first_row(known) == (200,)
    shops.gather(feed(*pans))
    assert database.first_row(known) == (200,)  # Too little has changed to analyse again.
