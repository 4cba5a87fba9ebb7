"""The admin's login."""

import hashlib
import secrets
from contextlib import suppress
from dataclasses import dataclass

from sqlalchemy import select
from sqlalchemy.exc import IntegrityError
from werkzeug.security import check_password_hash, generate_password_hash

from gatherer.errors import InvalidError
from gatherer.store.database import Database
from gatherer.store.tables import users

ADMIN = "admin"
SHORTEST_PASSWORD = 10


@dataclass(frozen=True)
class User:
    """Someone who may log in."""

    name: str
    stamp: str
    """Changes with the password, so that changing it ends every login."""


def first_password(database: Database) -> str | None:
    """Make the admin if there is none, and return the password, which is not kept."""
    if user_named(database, ADMIN) is None:
        password = new_password()
        with suppress(IntegrityError):  # Another server started at the same moment.
            with database.writing() as connection:
                hashed = generate_password_hash(password)
                connection.execute(
                    users.insert().values(name=ADMIN, password_hash=hashed, role="admin")
                )
            return password
    return None


def new_password() -> str:
    """About 80 bits, in groups that are easy to type."""
    letters = "abcdefghjkmnpqrstuvwxyz23456789"
    return "-".join("".join(secrets.choice(letters) for _ in range(4)) for _ in range(4))


def set_password(database: Database, password: str) -> None:
    """Give the admin a password."""
    if len(password) < SHORTEST_PASSWORD:
        raise InvalidError("password", f"A password needs {SHORTEST_PASSWORD} characters or more.")
    hashed = generate_password_hash(password)
    with database.writing() as connection:
        changed = connection.execute(
            users.update().filter_by(name=ADMIN).values(password_hash=hashed)
        )
        if not changed.rowcount:
            connection.execute(
                users.insert().values(name=ADMIN, password_hash=hashed, role="admin")
            )


def user_named(database: Database, name: str) -> User | None:
    """A user, if there is one of that name."""
    hashed = _password_hash(database, name)
    return User(name, hashlib.sha256(hashed.encode()).hexdigest()[:24]) if hashed else None


def log_in(database: Database, name: str, password: str) -> User | None:
    """The user, if the password is right."""
    hashed = _password_hash(database, name)
    return user_named(database, name) if hashed and check_password_hash(hashed, password) else None


def _password_hash(database: Database, name: str) -> str | None:
    if not name.isprintable():
        return None
    with database.reading() as connection:
        found: str | None = connection.scalar(select(users.c.password_hash).filter_by(name=name))
    return found
