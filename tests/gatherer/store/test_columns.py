import pytest
from sqlalchemy import create_mock_engine
from sqlalchemy.schema import CreateIndex

from gatherer.store.tables.groups import indexed_offers


@pytest.mark.parametrize("url", ["sqlite://", "postgresql+psycopg://"])
def test_sparse_index_has_its_condition(url):
    (index,) = (each for each in indexed_offers.indexes if "misused_gtin" in each.columns)
    sql = CreateIndex(index).compile(dialect=create_mock_engine(url, print).dialect)
    assert str(sql).endswith("(misused_gtin) WHERE misused_gtin IS NOT NULL")
