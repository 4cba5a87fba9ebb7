"""The tables of users, API tokens, logins and form receipts."""

from sqlalchemy import BigInteger, Column, String, Text

from gatherer.store.tables.columns import (
    UtcTime,
    foreign_key,
    id_table,
    primary_key,
    required,
    table,
)

users = id_table(
    "users",
    required("name", String(60), unique=True),
    required("password_hash", String(300)),
    required("role", String(10)),
)
tokens = id_table(
    "tokens",
    required("name", String(100)),
    required("digest", String(64), unique=True),
    required("hint", String(12)),
    required("created_at", UtcTime),
    required("scope", String(10)),
    # The one site that a push token is good for.
    foreign_key("site_id", "sites", nullable=True),
)
login_failures = id_table(
    "login_failures",
    required("caller", String(64)),
    required("failed_at", UtcTime, index=True),
)
logins = table(
    "logins",
    primary_key("digest", String(64)),
    required("user_name", String(60)),
    required("password_stamp", String(24)),
    # Must equal the counter of that name, which a restore changes.
    required("era", BigInteger),
    required("expires_at", UtcTime),
)
form_receipts = table(
    "form_receipts",
    primary_key("digest", String(64)),
    # A digest of the login and the page that may show the secret.
    required("reader", String(64)),
    # The secret, encrypted, until it has been shown.
    Column("sealed", Text),
    required("sent_at", UtcTime),
    # The answer to the form, encrypted. There is none while it is being acted on.
    Column("outcome", Text),
)
