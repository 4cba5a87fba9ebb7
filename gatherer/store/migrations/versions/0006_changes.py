"""The tables of how documents change."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def _refers(table: str, column: str, other: str) -> sa.ForeignKeyConstraint:
    return sa.ForeignKeyConstraint([column], [f"{other}.id"], name=f"fk_{table}_{column}")


def upgrade() -> None:
    op.create_table(
        "document_states",
        sa.Column("document_id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("site_id", sa.Integer(), nullable=False),
        sa.Column("blob_id", sa.Integer(), nullable=False),
        sa.Column("charset", sa.String(length=60), nullable=True),
        sa.Column("size", sa.BigInteger(), nullable=False),
        sa.Column("role", sa.String(length=10), nullable=False),
        sa.Column("dynamic", sa.Boolean(), nullable=False),
        sa.Column("first_seen_at", sa.TIMESTAMP(), nullable=False),
        sa.Column("checked_at", sa.TIMESTAMP(), nullable=False),
        sa.Column("changed_at", sa.TIMESTAMP(), nullable=False),
        sa.Column("gone_at", sa.TIMESTAMP(), nullable=True),
        sa.Column("evidence", sa.Text(), nullable=False),
        sa.Column("rate", sa.Double(), nullable=True),
        sa.Column("next_fetch_at", sa.TIMESTAMP(), nullable=True),
        sa.Column("interval_days", sa.Double(), nullable=True),
        _refers("document_states", "document_id", "documents"),
        _refers("document_states", "site_id", "sites"),
        sa.PrimaryKeyConstraint("document_id", name="pk_document_states"),
    )
    op.create_index("ix_document_states_due", "document_states", ["site_id", "next_fetch_at"])
    op.create_table(
        "document_versions",
        sa.Column(
            "id",
            sa.BigInteger().with_variant(sa.Integer(), "sqlite"),
            sa.Identity(),
            nullable=False,
        ),
        sa.Column("document_id", sa.Integer(), nullable=False),
        sa.Column("site_id", sa.Integer(), nullable=False),
        sa.Column("run_id", sa.Integer(), nullable=False),
        sa.Column("ordinal", sa.Integer(), nullable=False),
        sa.Column("seen_at", sa.TIMESTAMP(), nullable=False),
        sa.Column("blob_id", sa.Integer(), nullable=False),
        sa.Column("charset", sa.String(length=60), nullable=True),
        sa.Column("size", sa.BigInteger(), nullable=False),
        sa.Column("counts", sa.Text(), nullable=True),
        sa.Column("excerpt", sa.Text(), nullable=True),
        _refers("document_versions", "document_id", "documents"),
        _refers("document_versions", "site_id", "sites"),
        _refers("document_versions", "run_id", "runs"),
        sa.PrimaryKeyConstraint("id", name="pk_document_versions"),
        sqlite_autoincrement=True,
    )
    op.create_index(
        "ix_document_versions_own", "document_versions", ["document_id", "seen_at", "ordinal"]
    )
    op.create_index("ix_document_versions_seen", "document_versions", ["site_id", "seen_at"])
    op.create_table(
        "run_counts",
        sa.Column("run_id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("site_id", sa.Integer(), nullable=False),
        sa.Column("finished_at", sa.TIMESTAMP(), nullable=False),
        sa.Column("fetched", sa.Integer(), nullable=False),
        sa.Column("failed", sa.Integer(), nullable=False),
        sa.Column("found", sa.Integer(), nullable=False),
        sa.Column("gone", sa.Integer(), nullable=False),
        sa.Column("total_size", sa.BigInteger(), nullable=False),
        _refers("run_counts", "run_id", "runs"),
        _refers("run_counts", "site_id", "sites"),
        sa.PrimaryKeyConstraint("run_id", name="pk_run_counts"),
    )
    op.create_index("ix_run_counts_finished", "run_counts", ["site_id", "finished_at"])
    op.add_column("view_sources", sa.Column("interval_days", sa.Double(), nullable=True))
