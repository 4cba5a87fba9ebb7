"""API tokens. Only a digest is stored, so a token is shown once."""

import secrets
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import Any

from sqlalchemy import Connection, Select, select

from gatherer.config.names import normalise_name
from gatherer.errors import InvalidError, NotFoundError
from gatherer.store.database import Database
from gatherer.store.digests import text_digest
from gatherer.store.read_cache import until_changed
from gatherer.store.site_sources import SourceKind
from gatherer.store.sites import Site
from gatherer.store.statements import sql_template
from gatherer.store.tables.accounts import tokens
from gatherer.store.tables.core import sites

_TOKENS = (
    select(tokens.c.id, tokens.c.name, tokens.c.hint, tokens.c.created_at, tokens.c.scope)
    .add_columns(sites.c.name)
    .select_from(tokens.outerjoin(sites))
    .order_by(tokens.c.id)
)


class TokenScope(StrEnum):
    """What a token permits."""

    READ = "read"
    """The catalogue and the metrics."""
    ADMIN = "admin"
    """Reading, and every admin action on sites and runs."""
    PUSH = "push"
    """Uploading one site's feed, and nothing else."""


@dataclass(frozen=True)
class Token:
    """A token's stored details, which exclude the secret."""

    id: int
    name: str
    hint: str
    created_at: datetime
    scope: TokenScope
    site: str | None


def create_token(
    database: Database, name: str, *, admin: bool = False, pushes_to: Site | None = None
) -> str:
    """Create a token and return its secret. With `pushes_to`, it only uploads that site's feed."""
    name = normalise_name(name.strip())
    if not 0 < len(name) <= 100 or not name.isprintable():
        raise InvalidError("name", "A token needs a name of up to 100 characters.")
    if pushes_to and pushes_to.source.kind is not SourceKind.PUSH:
        raise InvalidError("site", f"{pushes_to.name} is fetched, not pushed.")
    token = f"gat_{secrets.token_hex(24)}"
    row: dict[str, object] = {"name": name, "digest": text_digest(token), "hint": token[:10]}
    scope = TokenScope.PUSH if pushes_to else TokenScope.ADMIN if admin else TokenScope.READ
    row |= {"scope": scope.value, "site_id": pushes_to.id if pushes_to else None}
    database.write(tokens.insert().values(created_at=database.now(), **row))
    return token


def find_token(database: Database, token: str) -> Token | None:
    with database.reading() as connection:
        return _find(connection, text_digest(token))


@until_changed
def _find(connection: Connection, digest: str) -> Token | None:
    return next(map(_token, _with_digest(digest=digest).rows(connection)), None)


@sql_template
def _with_digest(*, digest: Any) -> Select[Any]:
    return _TOKENS.where(tokens.c.digest == digest)


def _token(row: Any) -> Token:
    number, name, hint, created_at, scope, site = row
    return Token(number, name, hint, created_at, TokenScope(scope), site)


def all_tokens(database: Database) -> list[Token]:
    """Every token, oldest first."""
    return list(map(_token, database.rows(_TOKENS)))


def revoke_token(database: Database, token_id: int) -> None:
    if token_id not in {token.id for token in all_tokens(database)}:
        raise NotFoundError(f"There is no token {token_id}.")
    database.write(tokens.delete().filter_by(id=token_id))
