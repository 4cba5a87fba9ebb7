"""What changed in each version of a document, and whether ignore rules now cover all of it."""

import sqlalchemy as sa
from alembic import op

revision = "0028"
down_revision = "0027"


def upgrade() -> None:
    op.add_column("document_versions", sa.Column("summary", sa.Text(), nullable=True))
    op.add_column("document_versions", sa.Column("ignored", sa.Boolean(), nullable=True))
    op.add_column("document_versions", sa.Column("outdated", sa.Boolean(), nullable=True))
    op.create_index("ix_document_versions_run_id", "document_versions", ["run_id"])
    op.create_index(
        "ix_document_versions_outdated_site_id",
        "document_versions",
        ["outdated", "site_id"],
        sqlite_where=sa.text("outdated IS NOT NULL"),
        postgresql_where=sa.text("outdated IS NOT NULL"),
    )
    # A rule may have been added after a version was compared.
    sites = sa.table("sites", sa.column("id"), sa.column("options", sa.Text))
    versions = sa.table(
        "document_versions",
        *map(sa.column, ("site_id", "counts")),
        sa.column("outdated", sa.Boolean),
    )
    has_rules = sa.select(sites.c.id).where(sites.c.options.like('%"ignore": ["%'))
    compared = versions.c.site_id.in_(has_rules) & versions.c.counts.is_not(None)
    op.execute(versions.update().where(compared).values(outdated=True))
