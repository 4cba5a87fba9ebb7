"""Indexes by which a run finds its site's held and unfinished runs, without reading them all."""

from alembic import op

revision = "0024"
down_revision = "0023"


def upgrade() -> None:
    op.create_index("ix_runs_site_id_status_id", "runs", ["site_id", "status", "id"])
    op.create_index("ix_runs_site_id_left_rows", "runs", ["site_id", "left_rows"])
