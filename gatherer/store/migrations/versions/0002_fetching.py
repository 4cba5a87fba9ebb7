"""The tables of fetching: hosts, robots.txt, visits, links and the frontier."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

_BIG_KEY = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "hosts",
        sa.Column("name", sa.String(length=300), nullable=False),
        sa.Column("next_at", sa.TIMESTAMP(), nullable=False),
        sa.Column("held_until", sa.TIMESTAMP(), nullable=True),
        sa.PrimaryKeyConstraint("name", name="pk_hosts"),
    )
    op.create_table(
        "robots_files",
        sa.Column("site_id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("origin", sa.String(length=320), nullable=False),
        sa.Column("read_at", sa.TIMESTAMP(), nullable=False),
        sa.Column("body", sa.LargeBinary(), nullable=True),
        sa.PrimaryKeyConstraint("site_id", "origin", name="pk_robots_files"),
    )
    op.create_table(
        "visits",
        sa.Column("id", _BIG_KEY, sa.Identity(always=False), nullable=False),
        sa.Column("site_id", sa.Integer(), nullable=False),
        sa.Column("run_id", sa.Integer(), nullable=False),
        sa.Column("address_digest", sa.String(length=64), nullable=False),
        sa.Column("address", sa.Text(), nullable=False),
        sa.Column("started_at", sa.TIMESTAMP(), nullable=False),
        sa.Column("milliseconds", sa.Integer(), nullable=False),
        sa.Column("status", sa.Integer(), nullable=True),
        sa.Column("headers", sa.Text(), nullable=False),
        sa.Column("redirects", sa.Text(), nullable=False),
        sa.Column("peer", sa.String(length=64), nullable=True),
        sa.Column("digest", sa.String(length=64), nullable=True),
        sa.Column("size", sa.BigInteger(), nullable=True),
        sa.Column("fault", sa.Text(), nullable=True),
        sa.PrimaryKeyConstraint("id", name="pk_visits"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_visits_started_at", "visits", ["started_at"])
    op.create_index("ix_visits_run", "visits", ["run_id", "id"])
    op.create_index("ix_visits_address", "visits", ["site_id", "address_digest", "id"])
    op.create_table(
        "link_sets",
        sa.Column("id", _BIG_KEY, sa.Identity(always=False), nullable=False),
        sa.Column("blob_id", sa.Integer(), nullable=False),
        sa.Column("base_digest", sa.String(length=64), nullable=False),
        sa.Column("role", sa.String(length=10), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_link_sets"),
        sa.UniqueConstraint("blob_id", "base_digest", name="uq_link_sets_blob_id_base_digest"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "links",
        sa.Column("set_id", _BIG_KEY, nullable=False),
        sa.Column("position", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("target", sa.Text(), nullable=False),
        sa.Column("host", sa.String(length=300), nullable=False),
        sa.Column("kind", sa.String(length=10), nullable=False),
        sa.Column("anchor", sa.String(length=200), nullable=True),
        sa.Column("nofollow", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(["set_id"], ["link_sets.id"], name="fk_links_set_id"),
        sa.PrimaryKeyConstraint("set_id", "position", name="pk_links"),
    )
    op.create_table(
        "frontier",
        sa.Column("id", _BIG_KEY, sa.Identity(always=False), nullable=False),
        sa.Column("site_id", sa.Integer(), nullable=False),
        sa.Column("job_id", sa.Integer(), nullable=False),
        sa.Column("blob_id", sa.Integer(), nullable=True),
        sa.Column("finished_at", sa.TIMESTAMP(), nullable=False),
        sa.Column("page", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_frontier"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_frontier_site_id", "frontier", ["site_id"])
    op.create_index("ix_frontier_blob_id", "frontier", ["blob_id"])
