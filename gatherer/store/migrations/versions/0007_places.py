"""The tables of places."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.create_table(
        "imported_places",
        sa.Column("place", sa.String(length=200), nullable=False),
        sa.Column("name", sa.String(length=400), nullable=False),
        sa.Column("country", sa.String(length=2), nullable=False),
        sa.Column("parent", sa.String(length=200), nullable=False),
        sa.Column("latitude", sa.Double(), nullable=False),
        sa.Column("longitude", sa.Double(), nullable=False),
        sa.Column("aliases", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("place", name="pk_imported_places"),
    )
    op.create_table(
        "place_keywords",
        sa.Column("name", sa.String(length=400), nullable=False),
        sa.Column("place", sa.String(length=200), nullable=False),
        sa.PrimaryKeyConstraint("name", "place", name="pk_place_keywords"),
    )
    op.create_table(
        "host_places",
        sa.Column("host", sa.String(length=300), nullable=False),
        sa.Column("address", sa.String(length=64), nullable=True),
        sa.Column("source", sa.String(length=10), nullable=False),
        sa.Column("evidence", sa.Text(), nullable=False),
        sa.Column("place", sa.String(length=200), nullable=True),
        sa.Column("latitude", sa.Double(), nullable=True),
        sa.Column("longitude", sa.Double(), nullable=True),
        sa.Column("asked_at", sa.TIMESTAMP(), nullable=True),
        sa.Column("file_stamp", sa.String(length=60), nullable=True),
        sa.Column("documents", sa.BigInteger(), nullable=False),
        sa.Column("links_in", sa.BigInteger(), nullable=False),
        sa.Column("links_out", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("host", name="pk_host_places"),
    )
    op.create_index("ix_host_places_place", "host_places", ["place"])
    op.create_table(
        "page_scopes",
        sa.Column("document_id", sa.Integer(), nullable=False),
        sa.Column("site_id", sa.Integer(), nullable=False),
        sa.Column("reading", sa.String(length=16), nullable=False),
        sa.Column("is_page", sa.Boolean(), nullable=False),
        sa.Column("url", sa.Text(), nullable=False),
        sa.Column("url_key", sa.String(length=16), nullable=False),
        sa.Column("host", sa.String(length=300), nullable=True),
        sa.Column("address", sa.String(length=64), nullable=True),
        sa.Column("mentions", sa.Text(), nullable=False),
        sa.Column("own_links", sa.Integer(), nullable=False),
        sa.Column("links", sa.Text(), nullable=False),
        sa.Column("basis", sa.String(length=16), nullable=True),
        sa.Column("scope", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(
            ["document_id"], ["documents.id"], name="fk_page_scopes_document_id"
        ),
        sa.ForeignKeyConstraint(["site_id"], ["sites.id"], name="fk_page_scopes_site_id"),
        sa.PrimaryKeyConstraint("document_id", name="pk_page_scopes"),
    )
    op.create_index("ix_page_scopes_host", "page_scopes", ["host"])
    op.create_index("ix_page_scopes_site_id", "page_scopes", ["site_id"])
    op.create_table(
        "site_scopes",
        sa.Column("site_id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("seen", sa.String(length=16), nullable=True),
        sa.Column("reading", sa.String(length=16), nullable=True),
        sa.Column("home", sa.String(length=320), nullable=True),
        sa.Column("basis", sa.String(length=16), nullable=True),
        sa.Column("scope", sa.Text(), nullable=True),
        sa.Column("chosen", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(["site_id"], ["sites.id"], name="fk_site_scopes_site_id"),
        sa.PrimaryKeyConstraint("site_id", name="pk_site_scopes"),
    )
    op.create_table(
        "served_places",
        sa.Column("site_id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("place", sa.String(length=200), nullable=False),
        sa.Column("whole", sa.Boolean(), nullable=False),
        sa.Column("x", sa.Double(), nullable=False),
        sa.Column("y", sa.Double(), nullable=False),
        sa.Column("z", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(["site_id"], ["sites.id"], name="fk_served_places_site_id"),
        sa.PrimaryKeyConstraint("site_id", "place", name="pk_served_places"),
    )
    op.create_index("ix_served_places_place", "served_places", ["place"])
