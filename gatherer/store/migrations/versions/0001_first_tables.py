"""The first tables."""

import secrets

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "alert_channels",
        sa.Column("id", sa.Integer(), sa.Identity(always=False), nullable=False),
        sa.Column("kind", sa.String(length=10), nullable=False),
        sa.Column("address", sa.Text(), nullable=False),
        sa.Column("events", sa.String(length=200), nullable=False),
        sa.Column("tried_at", sa.TIMESTAMP(), nullable=True),
        sa.Column("fault", sa.Text(), nullable=True),
        sa.PrimaryKeyConstraint("id", name="pk_alert_channels"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "aliases",
        sa.Column("id", sa.Integer(), sa.Identity(always=False), nullable=False),
        sa.Column("field", sa.String(length=20), nullable=False),
        sa.Column("source_key", sa.String(length=400), nullable=False),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("target", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_aliases"),
        sa.UniqueConstraint("field", "source_key", name="uq_aliases_field_source_key"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "blobs",
        sa.Column("id", sa.Integer(), sa.Identity(always=False), nullable=False),
        sa.Column("digest", sa.String(length=64), nullable=True),
        sa.Column("size", sa.BigInteger(), nullable=False),
        sa.Column("touched_at", sa.TIMESTAMP(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_blobs"),
        sa.UniqueConstraint("digest", name="uq_blobs_digest"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "counters",
        sa.Column("name", sa.String(length=30), nullable=False),
        sa.Column("value", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("name", name="pk_counters"),
    )
    op.create_table(
        "login_failures",
        sa.Column("id", sa.Integer(), sa.Identity(always=False), nullable=False),
        sa.Column("caller", sa.String(length=64), nullable=False),
        sa.Column("failed_at", sa.TIMESTAMP(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_login_failures"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_login_failures_failed_at", "login_failures", ["failed_at"])
    op.create_table(
        "preferences",
        sa.Column("name", sa.String(length=60), nullable=False),
        sa.Column("value", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("name", name="pk_preferences"),
    )
    op.create_table(
        "users",
        sa.Column("id", sa.Integer(), sa.Identity(always=False), nullable=False),
        sa.Column("name", sa.String(length=60), nullable=False),
        sa.Column("password_hash", sa.String(length=300), nullable=False),
        sa.Column("role", sa.String(length=10), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_users"),
        sa.UniqueConstraint("name", name="uq_users_name"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "blob_chunks",
        sa.Column("blob_id", sa.Integer(), nullable=False),
        sa.Column("position", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("data", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["blob_id"], ["blobs.id"], name="fk_blob_chunks_blob_id"),
        sa.PrimaryKeyConstraint("blob_id", "position", name="pk_blob_chunks"),
    )
    op.create_table(
        "sites",
        sa.Column("id", sa.Integer(), sa.Identity(always=False), nullable=False),
        sa.Column("name", sa.String(length=100), nullable=False),
        sa.Column("kind", sa.String(length=10), nullable=False),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("upload_id", sa.Integer(), nullable=True),
        sa.Column("options", sa.Text(), nullable=False),
        sa.Column("max_age_hours", sa.Integer(), nullable=True),
        sa.Column("paused", sa.Boolean(), nullable=False),
        sa.Column("trouble", sa.String(length=10), nullable=True),
        sa.Column("next_run_at", sa.TIMESTAMP(), nullable=True),
        sa.Column("published_run_id", sa.Integer(), nullable=True),
        sa.Column("confirmed_at", sa.TIMESTAMP(), nullable=True),
        sa.Column("product_count", sa.BigInteger(), nullable=False),
        sa.Column("created_at", sa.TIMESTAMP(), nullable=False),
        sa.Column("removed_at", sa.TIMESTAMP(), nullable=True),
        sa.ForeignKeyConstraint(["upload_id"], ["blobs.id"], name="fk_sites_upload_id"),
        sa.PrimaryKeyConstraint("id", name="pk_sites"),
        sa.UniqueConstraint("name", name="uq_sites_name"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_sites_next_run_at", "sites", ["next_run_at"])
    op.create_table(
        "documents",
        sa.Column("id", sa.Integer(), sa.Identity(always=False), nullable=False),
        sa.Column("site_id", sa.Integer(), nullable=False),
        sa.Column("address_digest", sa.String(length=64), nullable=False),
        sa.Column("address", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["site_id"], ["sites.id"], name="fk_documents_site_id"),
        sa.PrimaryKeyConstraint("id", name="pk_documents"),
        sa.UniqueConstraint(
            "site_id", "address_digest", name="uq_documents_site_id_address_digest"
        ),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "jobs",
        sa.Column("id", sa.Integer(), sa.Identity(always=False), nullable=False),
        sa.Column("kind", sa.String(length=20), nullable=False),
        sa.Column("site_id", sa.Integer(), nullable=True),
        sa.Column("argument", sa.Text(), nullable=False),
        sa.Column("created_at", sa.TIMESTAMP(), nullable=False),
        sa.Column("holds", sa.String(length=40), nullable=True),
        sa.Column("lease_owner", sa.String(length=400), nullable=True),
        sa.Column("lease_until", sa.TIMESTAMP(), nullable=True),
        sa.Column("progress", sa.String(length=200), nullable=True),
        sa.Column("attempts", sa.BigInteger(), nullable=False),
        sa.Column("host", sa.String(length=300), nullable=True),
        sa.Column("blob_id", sa.Integer(), nullable=True),
        sa.Column("not_before", sa.TIMESTAMP(), nullable=True),
        sa.Column("announced_at", sa.TIMESTAMP(), nullable=True),
        sa.Column("cancelled", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(["blob_id"], ["blobs.id"], name="fk_jobs_blob_id"),
        sa.ForeignKeyConstraint(["site_id"], ["sites.id"], name="fk_jobs_site_id"),
        sa.PrimaryKeyConstraint("id", name="pk_jobs"),
        sa.UniqueConstraint("holds", name="uq_jobs_holds"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "learned",
        sa.Column("site_id", sa.Integer(), nullable=False),
        sa.Column("blob_id", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(["blob_id"], ["blobs.id"], name="fk_learned_blob_id"),
        sa.ForeignKeyConstraint(["site_id"], ["sites.id"], name="fk_learned_site_id"),
        sa.PrimaryKeyConstraint("site_id", "blob_id", name="pk_learned"),
    )
    op.create_index("ix_learned_blob_id", "learned", ["blob_id"])
    op.create_table(
        "mappings",
        sa.Column("id", sa.Integer(), sa.Identity(always=False), nullable=False),
        sa.Column("site_id", sa.Integer(), nullable=False),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.Column("created_at", sa.TIMESTAMP(), nullable=False),
        sa.Column("origin", sa.String(length=20), nullable=False),
        sa.Column("body", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["site_id"], ["sites.id"], name="fk_mappings_site_id"),
        sa.PrimaryKeyConstraint("id", name="pk_mappings"),
        sa.UniqueConstraint("site_id", "version", name="uq_mappings_site_id_version"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "products",
        sa.Column(
            "id",
            sa.BigInteger().with_variant(sa.Integer(), "sqlite"),
            autoincrement=False,
            nullable=False,
        ),
        sa.Column("site_id", sa.Integer(), nullable=False),
        sa.Column("identity", sa.BigInteger(), nullable=False),
        sa.Column("group_id", sa.BigInteger(), nullable=True),
        sa.ForeignKeyConstraint(["site_id"], ["sites.id"], name="fk_products_site_id"),
        sa.PrimaryKeyConstraint("id", name="pk_products"),
        sa.UniqueConstraint("site_id", "identity", name="uq_products_site_id_identity"),
    )
    op.create_index(
        "ix_products_group_id",
        "products",
        ["group_id"],
        sqlite_where=sa.text("group_id IS NOT NULL"),
        postgresql_where=sa.text("group_id IS NOT NULL"),
    )
    op.create_table(
        "runs",
        sa.Column("id", sa.Integer(), sa.Identity(always=False), nullable=False),
        sa.Column("site_id", sa.Integer(), nullable=False),
        sa.Column("kind", sa.String(length=20), nullable=False),
        sa.Column("status", sa.String(length=20), nullable=False),
        sa.Column("started_at", sa.TIMESTAMP(), nullable=False),
        sa.Column("finished_at", sa.TIMESTAMP(), nullable=True),
        sa.Column("sequence", sa.BigInteger(), nullable=True),
        sa.Column("recipe", sa.String(length=64), nullable=True),
        sa.Column("mapping_version", sa.Integer(), nullable=True),
        sa.Column("schema_version", sa.Integer(), nullable=True),
        sa.Column("added", sa.BigInteger(), nullable=False),
        sa.Column("changed", sa.BigInteger(), nullable=False),
        sa.Column("removed", sa.BigInteger(), nullable=False),
        sa.Column("unchanged", sa.BigInteger(), nullable=False),
        sa.Column("hidden", sa.BigInteger(), nullable=False),
        sa.Column("set_aside", sa.BigInteger(), nullable=False),
        sa.Column("cause", sa.Text(), nullable=True),
        sa.Column("report", sa.Text(), nullable=True),
        sa.Column("proposal", sa.Text(), nullable=True),
        sa.Column("confirms", sa.Boolean(), nullable=False),
        sa.Column("left_rows", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(["site_id"], ["sites.id"], name="fk_runs_site_id"),
        sa.PrimaryKeyConstraint("id", name="pk_runs"),
        sa.UniqueConstraint("sequence", name="uq_runs_sequence"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_runs_site_id", "runs", ["site_id"])
    op.create_table(
        "schemas",
        sa.Column("id", sa.Integer(), sa.Identity(always=False), nullable=False),
        sa.Column("site_id", sa.Integer(), nullable=False),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.Column("created_at", sa.TIMESTAMP(), nullable=False),
        sa.Column("dtd", sa.Text(), nullable=False),
        sa.Column("changes", sa.Text(), nullable=False),
        sa.Column("tree", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["site_id"], ["sites.id"], name="fk_schemas_site_id"),
        sa.PrimaryKeyConstraint("id", name="pk_schemas"),
        sa.UniqueConstraint("site_id", "version", name="uq_schemas_site_id_version"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "tokens",
        sa.Column("id", sa.Integer(), sa.Identity(always=False), nullable=False),
        sa.Column("name", sa.String(length=100), nullable=False),
        sa.Column("digest", sa.String(length=64), nullable=False),
        sa.Column("hint", sa.String(length=12), nullable=False),
        sa.Column("created_at", sa.TIMESTAMP(), nullable=False),
        sa.Column("scope", sa.String(length=10), nullable=False),
        sa.Column("site_id", sa.Integer(), nullable=True),
        sa.ForeignKeyConstraint(["site_id"], ["sites.id"], name="fk_tokens_site_id"),
        sa.PrimaryKeyConstraint("id", name="pk_tokens"),
        sa.UniqueConstraint("digest", name="uq_tokens_digest"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "fetches",
        sa.Column("id", sa.Integer(), sa.Identity(always=False), nullable=False),
        sa.Column("run_id", sa.Integer(), nullable=False),
        sa.Column("document_id", sa.Integer(), nullable=False),
        sa.Column("blob_id", sa.Integer(), nullable=False),
        sa.Column("role", sa.String(length=10), nullable=False),
        sa.Column("charset", sa.String(length=60), nullable=True),
        sa.Column("etag", sa.Text(), nullable=True),
        sa.Column("last_modified", sa.Text(), nullable=True),
        sa.Column("downloaded_at", sa.TIMESTAMP(), nullable=True),
        sa.Column("confirmed_at", sa.TIMESTAMP(), nullable=True),
        sa.ForeignKeyConstraint(["blob_id"], ["blobs.id"], name="fk_fetches_blob_id"),
        sa.ForeignKeyConstraint(["document_id"], ["documents.id"], name="fk_fetches_document_id"),
        sa.ForeignKeyConstraint(["run_id"], ["runs.id"], name="fk_fetches_run_id"),
        sa.PrimaryKeyConstraint("id", name="pk_fetches"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_fetches_blob_id", "fetches", ["blob_id"])
    op.create_index("ix_fetches_run_id", "fetches", ["run_id"])
    op.create_table(
        "group_changes",
        sa.Column("id", sa.Integer(), sa.Identity(always=False), nullable=False),
        sa.Column("sequence", sa.BigInteger(), nullable=False),
        sa.Column(
            "product_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False
        ),
        sa.ForeignKeyConstraint(
            ["product_id"], ["products.id"], name="fk_group_changes_product_id"
        ),
        sa.PrimaryKeyConstraint("id", name="pk_group_changes"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_group_changes_sequence", "group_changes", ["sequence"])
    op.create_table(
        "group_overrides",
        sa.Column("id", sa.Integer(), sa.Identity(always=False), nullable=False),
        sa.Column(
            "product_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False
        ),
        sa.Column("other_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("together", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(["other_id"], ["products.id"], name="fk_group_overrides_other_id"),
        sa.ForeignKeyConstraint(
            ["product_id"], ["products.id"], name="fk_group_overrides_product_id"
        ),
        sa.PrimaryKeyConstraint("id", name="pk_group_overrides"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "product_versions",
        sa.Column(
            "id",
            sa.BigInteger().with_variant(sa.Integer(), "sqlite"),
            autoincrement=False,
            nullable=False,
        ),
        sa.Column(
            "product_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False
        ),
        sa.Column("site_id", sa.Integer(), nullable=False),
        sa.Column("document_id", sa.Integer(), nullable=False),
        sa.Column("opened_run", sa.Integer(), nullable=False),
        sa.Column("closed_run", sa.Integer(), nullable=True),
        sa.Column("valid_from", sa.TIMESTAMP(), nullable=True),
        sa.Column("valid_until", sa.TIMESTAMP(), nullable=True),
        sa.Column("fingerprint", sa.BigInteger(), nullable=True),
        sa.Column("siblings", sa.Integer(), nullable=False),
        sa.Column("shop_id", sa.String(length=200), nullable=True),
        sa.Column("title", sa.String(length=400), nullable=False),
        sa.Column(
            "title_key",
            sa.String(length=60).with_variant(sa.String(length=60, collation="C"), "postgresql"),
            nullable=False,
        ),
        sa.Column("price_millionths", sa.BigInteger(), nullable=True),
        sa.Column(
            "currency",
            sa.String(length=3).with_variant(sa.String(length=3, collation="C"), "postgresql"),
            nullable=False,
        ),
        sa.Column("availability", sa.String(length=12), nullable=True),
        sa.Column("brand", sa.String(length=200), nullable=True),
        sa.Column("brand_key", sa.String(length=200), nullable=True),
        sa.Column("category", sa.String(length=400), nullable=True),
        sa.Column(
            "category_key",
            sa.String(length=400).with_variant(sa.String(length=400, collation="C"), "postgresql"),
            nullable=True,
        ),
        sa.Column("gtin", sa.String(length=14), nullable=True),
        sa.Column("mpn", sa.String(length=100), nullable=True),
        sa.Column("options", sa.String(length=200), nullable=True),
        sa.Column("xml", sa.Text(), nullable=False),
        sa.Column("origin", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(["closed_run"], ["runs.id"], name="fk_product_versions_closed_run"),
        sa.ForeignKeyConstraint(
            ["document_id"], ["documents.id"], name="fk_product_versions_document_id"
        ),
        sa.ForeignKeyConstraint(["opened_run"], ["runs.id"], name="fk_product_versions_opened_run"),
        sa.ForeignKeyConstraint(
            ["product_id"], ["products.id"], name="fk_product_versions_product_id"
        ),
        sa.ForeignKeyConstraint(["site_id"], ["sites.id"], name="fk_product_versions_site_id"),
        sa.PrimaryKeyConstraint("id", name="pk_product_versions"),
    )
    op.create_index(
        "ix_product_versions_brand",
        "product_versions",
        ["brand_key", "currency", "price_millionths", "id"],
    )
    op.create_index("ix_product_versions_category_key", "product_versions", ["category_key"])
    op.create_index(
        "ix_product_versions_closed_run",
        "product_versions",
        ["closed_run"],
        sqlite_where=sa.text("closed_run IS NOT NULL"),
        postgresql_where=sa.text("closed_run IS NOT NULL"),
    )
    op.create_index(
        "ix_product_versions_gtin_product_id",
        "product_versions",
        ["gtin", "product_id"],
        sqlite_where=sa.text("gtin IS NOT NULL"),
        postgresql_where=sa.text("gtin IS NOT NULL"),
    )
    op.create_index("ix_product_versions_opened_run", "product_versions", ["opened_run"])
    op.create_index(
        "ix_product_versions_price", "product_versions", ["currency", "price_millionths", "id"]
    )
    op.create_index("ix_product_versions_product_id", "product_versions", ["product_id"])
    op.create_index("ix_product_versions_shop_id", "product_versions", ["shop_id"])
    op.create_index("ix_product_versions_site_id", "product_versions", ["site_id"])
    op.create_index("ix_product_versions_title_key", "product_versions", ["title_key"])
    op.create_index(
        "ix_product_versions_valid_from",
        "product_versions",
        ["valid_from"],
        sqlite_where=sa.text("valid_from IS NOT NULL"),
        postgresql_where=sa.text("valid_from IS NOT NULL"),
    )
    op.execute("INSERT INTO counters VALUES ('sequence', 0)")
    for name in ("products", "versions", "versions_pruned", "groups_pruned"):
        op.execute(f"INSERT INTO counters VALUES ('{name}', 0)")
    op.execute(f"INSERT INTO counters VALUES ('era', {secrets.randbits(48)})")
    _create_text_index(op.get_context().dialect.name)


def _create_text_index(dialect: str) -> None:
    if dialect == "sqlite":
        op.execute(
            "CREATE VIRTUAL TABLE product_search USING "
            "fts5(title, names, body, content='', tokenize='ascii', columnsize=0)"
        )
        op.execute("INSERT INTO product_search (product_search, rank) VALUES ('automerge', 16)")
    elif dialect == "postgresql":
        op.execute("CREATE TABLE product_search (version_id bigint PRIMARY KEY, terms tsvector)")
        op.execute("CREATE INDEX ix_product_search_terms ON product_search USING gin (terms)")
    else:
        op.create_table(
            "product_search_terms",
            sa.Column("version_id", sa.BigInteger(), autoincrement=False, nullable=False),
            sa.Column("place", sa.Integer(), autoincrement=False, nullable=False),
            sa.Column("part", sa.Integer(), nullable=False),
            sa.Column("term", sa.String(length=200), nullable=False),
            sa.PrimaryKeyConstraint("version_id", "place", name="pk_product_search_terms"),
        )
        op.create_index(
            "ix_product_search_terms_term",
            "product_search_terms",
            ["term", "part", "version_id", "place"],
        )
