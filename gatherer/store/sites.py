"""Sites: what they are called, where their documents come from, and their settings."""

import re
from dataclasses import asdict, dataclass, field
from datetime import datetime
from enum import StrEnum
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from sqlalchemy import Connection, select
from sqlalchemy.exc import IntegrityError

from gatherer.errors import InvalidError, NotFoundError
from gatherer.store import blobs
from gatherer.store.database import Database
from gatherer.store.tables import jobs, sites
from mapper.products.mapping import Defaults

_NAME = re.compile(r"\w(?:[\w. -]{0,98}\w)?")
_LONGEST_AGE_HOURS = 24 * 3650


class Kind(StrEnum):
    """Where a site's documents come from."""

    URL = "url"
    PATH = "path"
    UPLOAD = "upload"


@dataclass(frozen=True)
class Source:
    """A site's address. For an upload, it is the file's name."""

    kind: Kind
    address: str
    upload_id: int | None = None

    def __str__(self) -> str:
        return without_credentials(self.address) if self.kind is Kind.URL else self.address


@dataclass(frozen=True)
class Options:
    """A site's settings."""

    defaults: Defaults = field(default_factory=Defaults)
    changes_only: bool = False
    """Whether each document lists only what changed, so that a missing product stays."""
    max_age_hours: int | None = None
    """How long offers stay in search after the last good run."""

    def __post_init__(self) -> None:
        if self.max_age_hours is not None and not 0 < self.max_age_hours <= _LONGEST_AGE_HOURS:
            message = f"The age limit must be from 1 to {_LONGEST_AGE_HOURS:,} hours."
            raise InvalidError("max_age_hours", message)


@dataclass(frozen=True)
class Site:
    """A registered site."""

    id: int
    name: str
    source: Source
    options: Options
    published_run_id: int | None
    confirmed_at: datetime | None
    product_count: int
    removed: bool


def without_credentials(url: str) -> str:
    """A URL that is safe to show."""
    return re.sub(r"(?<=://)[^/?#]*@", "", url, count=1)


def url_source(url: str) -> Source:
    """An HTTP(S) address that an admin typed."""
    url = url.strip()
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable or not url.isprintable() or " " in parts.netloc:
        raise InvalidError(
            "source", "The address must be a URL that starts with http:// or https://."
        )
    return Source(Kind.URL, url)


def typed_source(text: str) -> Source:
    """A URL, or a local path, which only the command line may name."""
    if text.startswith("file://"):
        text = unquote(urlsplit(text).path)
    elif "://" in text:
        return url_source(text)
    path = Path(text).expanduser().absolute()
    if not text or not path.exists():
        raise InvalidError(
            "source", f"There is no file or folder at {path}. A URL starts with https://."
        )
    return Source(Kind.PATH, str(path))


def uploaded_source(database: Database, name: str, file: Path) -> Source:
    """Store an uploaded file."""
    shown = "".join(filter(str.isprintable, re.split(r"[/\\]", name)[-1]))[-200:] or "upload.xml"
    return Source(Kind.UPLOAD, shown, blobs.keep(database, file, blobs.digest_of(file)))


def check_name(database: Database, name: str) -> None:
    """Refuse a name that is unusable or taken."""
    if not _NAME.fullmatch(name):
        rule = (
            "letters, digits, dots, hyphens and spaces, and starts and ends with a letter or digit"
        )
        raise InvalidError("name", f"A site's name has up to 100 {rule}.")
    if any(site.name == name for site in all_sites(database)):
        raise InvalidError("name", f"There is already a site named {name}.")


def add_site(database: Database, name: str, source: Source, options: Options | None = None) -> Site:
    """Register a site. Under the name of a removed one, it takes over that one's history."""
    check_name(database, name)
    values = _values(source, options or Options())
    try:
        with database.writing() as connection:
            removed = (sites.c.name == name) & sites.c.removed_at.is_not(None)
            revived = connection.execute(
                sites.update().where(removed).values(removed_at=None, **values)
            )
            if not revived.rowcount:
                connection.execute(
                    sites.insert().values(name=name, created_at=database.now(), **values)
                )
    except IntegrityError as error:
        raise InvalidError("name", f"There is already a site named {name}.") from error
    return site_named(database, name)


def change_site(database: Database, site: Site, source: Source, options: Options) -> Site:
    """Give a site another address or other settings. They apply from its next run."""
    with database.writing() as connection:
        connection.execute(
            sites.update().where(sites.c.id == site.id).values(**_values(source, options))
        )
        return site_with_id(connection, site.id)


def mark_removed(connection: Connection, site_id: int, now: datetime) -> None:
    """Take a site off the list, drop its jobs, and forget any credentials."""
    address = without_credentials(site_with_id(connection, site_id).source.address)
    connection.execute(sites.update().filter_by(id=site_id).values(removed_at=now, source=address))
    connection.execute(jobs.delete().filter_by(site_id=site_id))


def all_sites(database: Database) -> list[Site]:
    """Every site, by name."""
    with database.reading() as connection:
        rows = connection.execute(select(sites).where(sites.c.removed_at.is_(None)))
        return sorted(map(_site, rows), key=lambda site: site.name.casefold())


def site_named(database: Database, name: str, *, even_removed: bool = False) -> Site:
    """One site."""
    with database.reading() as connection:
        named = sites.c.name == name.replace("\0", "")
        row = connection.execute(select(sites).where(named)).first()
    if row is None or (row.removed_at and not even_removed):
        raise NotFoundError(f"There is no site named {name}.")
    return _site(row)


def site_with_id(connection: Connection, site_id: int) -> Site:
    """One site, even a removed one."""
    return _site(connection.execute(select(sites).where(sites.c.id == site_id)).one())


def _values(source: Source, options: Options) -> dict[str, Any]:
    return {
        "kind": source.kind.value,
        "source": source.address,
        "upload_id": source.upload_id,
        "changes_only": options.changes_only,
        "max_age_hours": options.max_age_hours,
        **asdict(options.defaults),
    }


def _site(row: Any) -> Site:
    defaults = Defaults(row.currency, row.base_url, row.link_template)
    return Site(
        row.id,
        row.name,
        Source(Kind(row.kind), row.source, row.upload_id),
        Options(defaults, row.changes_only, row.max_age_hours),
        row.published_run_id,
        row.confirmed_at,
        row.product_count,
        row.removed_at is not None,
    )
