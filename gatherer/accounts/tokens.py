"""API tokens. Only a digest is stored, so a token is shown once."""

import hashlib
import secrets
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import select

from gatherer.errors import InvalidError, NotFoundError
from gatherer.store.database import Database
from gatherer.store.tables import tokens


@dataclass(frozen=True)
class Token:
    """What is known of a token after it was shown."""

    id: int
    name: str
    hint: str
    created_at: datetime


def create_token(database: Database, name: str) -> str:
    """Make a token, and return it."""
    name = name.strip()
    if not 0 < len(name) <= 100 or not name.isprintable():
        raise InvalidError("name", "A token needs a name of up to 100 characters.")
    token = f"gat_{secrets.token_hex(24)}"
    row = {"name": name, "digest": _digest(token), "hint": token[:10], "created_at": database.now()}
    with database.writing() as connection:
        connection.execute(tokens.insert(), row | {"scope": "read"})
    return token


def is_valid(database: Database, token: str) -> bool:
    """Whether a token was made here and not revoked."""
    with database.reading() as connection:
        return connection.scalar(select(tokens.c.id).filter_by(digest=_digest(token))) is not None


def all_tokens(database: Database) -> list[Token]:
    """Every token, oldest first."""
    query = select(tokens.c.id, tokens.c.name, tokens.c.hint, tokens.c.created_at)
    with database.reading() as connection:
        return [Token(*row) for row in connection.execute(query.order_by(tokens.c.id))]


def revoke_token(database: Database, token_id: int) -> None:
    """Stop a token from working, at once."""
    if token_id not in {token.id for token in all_tokens(database)}:
        raise NotFoundError(f"There is no token {token_id}.")
    with database.writing() as connection:
        connection.execute(tokens.delete().filter_by(id=token_id))


def _digest(token: str) -> str:
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()
