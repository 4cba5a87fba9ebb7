"""Installation-wide values, stored as JSON by name: API access, retention, keys."""

import json
import re
import secrets
from contextlib import suppress
from dataclasses import asdict, dataclass
from typing import Any

from sqlalchemy import Connection, Select, select
from sqlalchemy.exc import IntegrityError

from gatherer.errors import InvalidError
from gatherer.store.database import Database
from gatherer.store.statements import sql_template
from gatherer.store.tables.core import preferences

LAST_PRUNED = "last_pruned"
MAX_DAYS = 36_500


@dataclass(frozen=True)
class ApiAccess:
    """Who may call the API."""

    public: bool = False
    """Whether reading needs no token."""
    origins: tuple[str, ...] = ()
    """The web sites whose pages may call it (CORS). `*` stands for any."""


def access(database: Database) -> ApiAccess:
    with database.reading() as connection:
        saved = read(connection, "access") or {}
    return ApiAccess(saved.get("public", False), tuple(saved.get("origins", ())))


def set_access(database: Database, *, public: bool, origins: list[str]) -> None:
    cleaned = tuple(dict.fromkeys(origin.strip().rstrip("/").lower() for origin in origins))
    for origin in cleaned:
        if not re.fullmatch(r"\*|https?://(?:[a-z0-9.-]+|\[[0-9a-f:]+\])(?::\d+)?", origin):
            raise InvalidError(
                "origins", f'"{origin}" is not an origin such as https://shop.example.'
            )
    with database.writing() as connection:
        write(connection, "access", asdict(ApiAccess(public, cleaned)))


@dataclass(frozen=True)
class Retention:
    """Days to keep each kind of data. None is for ever."""

    documents_days: int | None = None
    history_days: int | None = None
    visits_days: int | None = 90


def retention(database: Database) -> Retention:
    with database.reading() as connection:
        return Retention(**read(connection, "retention") or {})


def set_retention(database: Database, value: Retention) -> None:
    """Validate and save the retention. Nothing is deleted until the next pruning."""
    for field, days in asdict(value).items():
        # 0 is refused: some would mean "keep nothing" by it, and others "no limit".
        if days is not None and (type(days) is not int or not 1 <= days <= MAX_DAYS):
            kind = field.removesuffix("_days")
            raise InvalidError(
                field, f"Keep {kind} for 1 to {MAX_DAYS:,} whole days, or for ever; not {days!r}."
            )
    with database.writing() as connection:
        write(connection, "retention", asdict(value))


def secret_key(database: Database) -> str:
    return _get_or_create(database, "secret_key", secrets.token_hex(32))


def installation_id(database: Database) -> str:
    return _get_or_create(database, "installation", secrets.token_hex(8))


def _get_or_create(database: Database, name: str, value: str) -> str:
    """The saved value, which every process shares. If there is none, `value` is saved."""
    while True:
        with database.reading() as connection:
            if saved := read(connection, name):
                return str(saved)
        with suppress(IntegrityError), database.writing() as connection:
            connection.execute(preferences.insert().values(name=name, value=json.dumps(value)))


def read(connection: Connection, name: str) -> Any:
    saved = _value(name=name).scalar(connection)
    return json.loads(saved) if saved else None


@sql_template
def _value(*, name: Any) -> Select[str]:
    return select(preferences.c.value).where(preferences.c.name == name)


def write(connection: Connection, name: str, value: object) -> None:
    connection.execute(preferences.delete().where(preferences.c.name == name))
    connection.execute(preferences.insert().values(name=name, value=json.dumps(value)))
