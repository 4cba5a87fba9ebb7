"""Logging in: the limit on failed attempts, and sessions.

Both are in the database, so they hold across servers and restarts, and logging out also ends any
copy of the cookie.
"""

import secrets
from datetime import timedelta

from sqlalchemy import Connection, func, select

from gatherer.accounts import users
from gatherer.accounts.users import User, user_named
from gatherer.config.names import normalise_name
from gatherer.errors import GathererError
from gatherer.store.database import Database
from gatherer.store.digests import text_digest
from gatherer.store.history import counter_value
from gatherer.store.tables.accounts import form_receipts, login_failures, logins

LOGIN_LIFETIME = timedelta(days=14)
_WINDOW = timedelta(minutes=5)
_MAX_PER_ADDRESS = 10
_MAX_PER_USER = 50


class ThrottledError(GathererError):
    """Too many wrong passwords came from one address, or for one user."""


def authenticate(database: Database, name: str, password: str, address: str | None) -> User | None:
    """The user, or None if the password is wrong. Raises ThrottledError over the limit."""
    # Only digests are stored, as a mistyped user name is often a password.
    now, user_key = database.now(), text_digest(f"user {normalise_name(name)}")
    limits = {text_digest(f"address {address}"): _MAX_PER_ADDRESS, user_key: _MAX_PER_USER}
    # An attempt counts as a failure until it succeeds, so parallel attempts gain nothing.
    with database.writing() as connection:
        connection.execute(
            login_failures.delete().where(login_failures.c.failed_at < now - _WINDOW)
        )
        for caller, limit in limits.items():
            recent = select(func.count()).where(login_failures.c.caller == caller)
            if connection.execute(recent).scalar_one() >= limit:
                raise ThrottledError("Too many attempts. Wait five minutes.")
        connection.execute(
            login_failures.insert(), [{"caller": c, "failed_at": now} for c in limits]
        )
    user = users.authenticate(database, name, password)
    if user:
        this_attempt = login_failures.c.caller.in_(limits) & (login_failures.c.failed_at == now)
        database.write(login_failures.delete().where(this_attempt))
    return user


def start_login(database: Database, user: User) -> str:
    """Log a user in. Returns the key for their cookie, of which only a digest is stored."""
    key, now = secrets.token_urlsafe(32), database.now()
    with database.writing() as connection:
        ended = (logins.c.expires_at <= now) | (logins.c.era != _restore_id(connection))
        connection.execute(logins.delete().where(ended))
        expired = form_receipts.c.sent_at <= now - LOGIN_LIFETIME
        connection.execute(form_receipts.delete().where(expired))
        new = logins.insert().values(
            digest=text_digest(key),
            user_name=user.name,
            password_stamp=user.password_stamp,
            era=_restore_id(connection),
            expires_at=now + LOGIN_LIFETIME,
        )
        connection.execute(new)
    return key


def user_for_login(database: Database, key: str) -> User | None:
    with database.reading() as connection:
        query = select(logins).filter_by(digest=text_digest(key), era=_restore_id(connection))
        login = connection.execute(query.where(logins.c.expires_at > database.now())).first()
    if login is None:
        return None
    # A password can change between its check and the start of the login.
    user = user_named(database, login.user_name)
    return user if user and user.password_stamp == login.password_stamp else None


def end_login(database: Database, key: str) -> None:
    database.write(logins.delete().filter_by(digest=text_digest(key)))


def _restore_id(connection: Connection) -> int:
    """A number that changes at each restore, so that the logins in a backup are not valid."""
    return counter_value(connection, "era")
