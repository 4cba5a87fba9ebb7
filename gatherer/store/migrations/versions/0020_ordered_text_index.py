"""The text index gets its samples. On SQLite it is put in ranking order, and can list its terms."""

from alembic import op

from gatherer.store.text_index.maintenance import rebuild_text_index

revision = "0020"
down_revision = "0019"


def upgrade() -> None:
    context = op.get_context()
    if context.dialect.name == "sqlite":
        op.execute(
            "CREATE VIRTUAL TABLE product_search_instances "
            "USING fts5vocab(product_search, instance)"
        )
    if not context.as_sql:
        rebuild_text_index(op.get_bind())
