"""The register of the tables that documents become."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

_BIG_KEY = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "site_tables",
        sa.Column("id", sa.Integer(), sa.Identity(always=False), nullable=False),
        sa.Column("site_id", sa.Integer(), nullable=False),
        sa.Column("sql_name", sa.String(length=60), nullable=False),
        sa.Column("sql_columns", sa.Text(), nullable=False),
        sa.Column("kept", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(["site_id"], ["sites.id"], name="fk_site_tables_site_id"),
        sa.PrimaryKeyConstraint("id", name="pk_site_tables"),
        sa.UniqueConstraint("sql_name", name="uq_site_tables_sql_name"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_site_tables_site_id", "site_tables", ["site_id"])
    op.create_table(
        "table_versions",
        sa.Column("id", sa.Integer(), sa.Identity(always=False), nullable=False),
        sa.Column("table_id", sa.Integer(), nullable=False),
        sa.Column("opened_run", sa.Integer(), nullable=False),
        sa.Column("closed_run", sa.Integer(), nullable=True),
        sa.Column("shape", sa.Text(), nullable=False),
        sa.Column("traces", sa.Text(), nullable=True),
        sa.Column("changes", sa.Text(), nullable=False),
        sa.Column("total", sa.BigInteger(), nullable=False),
        sa.Column("added", sa.BigInteger(), nullable=False),
        sa.Column("changed", sa.BigInteger(), nullable=False),
        sa.Column("removed", sa.BigInteger(), nullable=False),
        sa.ForeignKeyConstraint(
            ["table_id"], ["site_tables.id"], name="fk_table_versions_table_id"
        ),
        sa.ForeignKeyConstraint(["opened_run"], ["runs.id"], name="fk_table_versions_opened_run"),
        sa.ForeignKeyConstraint(["closed_run"], ["runs.id"], name="fk_table_versions_closed_run"),
        sa.PrimaryKeyConstraint("id", name="pk_table_versions"),
        sqlite_autoincrement=True,
    )
    for column in ("table_id", "opened_run", "closed_run"):
        op.create_index(f"ix_table_versions_{column}", "table_versions", [column])
    op.create_table(
        "row_keys",
        sa.Column("id", _BIG_KEY, autoincrement=False, nullable=False),
        sa.Column("table_id", sa.Integer(), nullable=False),
        sa.Column("identity", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_row_keys"),
        sa.UniqueConstraint("table_id", "identity", name="uq_row_keys_table_id_identity"),
    )
    for name in ("row_keys", "row_versions"):
        op.execute(f"INSERT INTO counters VALUES ('{name}', 0)")
