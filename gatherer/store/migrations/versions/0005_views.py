"""The tables of views."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.create_table(
        "view_plans",
        sa.Column("site_id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("version", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("created_at", sa.TIMESTAMP(), nullable=False),
        sa.Column("body", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["site_id"], ["sites.id"], name="fk_view_plans_site_id"),
        sa.PrimaryKeyConstraint("site_id", "version", name="pk_view_plans"),
    )
    op.create_table(
        "view_sources",
        sa.Column("site_id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("name", sa.String(length=300), nullable=False),
        sa.Column("next_run_at", sa.TIMESTAMP(), nullable=True),
        sa.Column("watched", sa.Boolean(), nullable=False),
        sa.Column("mark", sa.String(length=64), nullable=True),
        sa.Column("records", sa.BigInteger(), nullable=False),
        sa.Column("checked_at", sa.TIMESTAMP(), nullable=True),
        sa.Column("changed_at", sa.TIMESTAMP(), nullable=True),
        sa.Column("fault", sa.Text(), nullable=True),
        sa.Column("evidence", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(["site_id"], ["sites.id"], name="fk_view_sources_site_id"),
        sa.PrimaryKeyConstraint("site_id", "name", name="pk_view_sources"),
    )
    op.create_index("ix_view_sources_next_run_at", "view_sources", ["next_run_at"])
    op.create_table(
        "view_answers",
        sa.Column("site_id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("source", sa.String(length=300), nullable=False),
        sa.Column("digest", sa.String(length=64), nullable=False),
        sa.Column("body", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["site_id"], ["sites.id"], name="fk_view_answers_site_id"),
        sa.PrimaryKeyConstraint("site_id", "source", "digest", name="pk_view_answers"),
    )
