"""Where a site's documents come from: an address, a path, an upload or a push."""

import re
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from urllib.parse import unquote, urlsplit

from sqlalchemy import select

from gatherer.config.file_addresses import (
    check_file_server_address,
    is_file_server_address,
    split_pattern,
)
from gatherer.config.keys.masking import (
    AddressKeys,
    keys_of,
    lacks_key,
    mask_url,
    without_credentials,
    without_named_keys,
)
from gatherer.config.validators import is_web_address
from gatherer.errors import InvalidError
from gatherer.store.blob_storage import blobs
from gatherer.store.database import Database
from gatherer.store.tables import core


class SourceKind(StrEnum):
    URL = "url"
    PATH = "path"
    UPLOAD = "upload"
    PUSH = "push"
    VIEW = "view"
    """A view has a site that is not listed, for its runs, its jobs and its table."""


@dataclass(frozen=True)
class SiteSource:
    """A site's address. For an upload, it is the file's name."""

    kind: SourceKind
    address: str
    upload_id: int | None = None

    def __str__(self) -> str:
        if self.kind is not SourceKind.URL:
            return self.address
        return mask_url(self.address)

    def __repr__(self) -> str:
        return f"Source({self.kind.value}, {str(self)!r}, {self.upload_id})"

    @property
    def is_file_server(self) -> bool:
        return self.kind is SourceKind.URL and is_file_server_address(self.address)

    @property
    def is_web(self) -> bool:
        return self.kind is SourceKind.URL and not self.is_file_server

    @property
    def keys(self) -> AddressKeys:
        """The parts of its address that are not shown."""
        return keys_of(self.address if self.kind is SourceKind.URL else "")

    @property
    def lacks_key(self) -> bool:
        """Whether it came from a site list that left its key out."""
        return self.kind is SourceKind.URL and lacks_key(self.address)

    @property
    def identity(self) -> str:
        """Text that tells apart two feeds whose masked addresses are equal. Not safe to show."""
        return without_named_keys(self.address) if self.kind is SourceKind.URL else self.address

    @property
    def host(self) -> str | None:
        """The server, with any port."""
        return urlsplit(str(self)).netloc.lower()[:300] if self.kind is SourceKind.URL else None

    def is_same_as(self, other: "SiteSource") -> bool:
        """Whether both are one feed or page. A new key, HTTPS or a new upload does not count."""
        if self.kind is SourceKind.URL and other.kind is SourceKind.URL:
            return _feed_identity(self) == _feed_identity(other)
        return self.kind is other.kind and (self.kind is not SourceKind.PATH or self == other)


def _feed_identity(source: SiteSource) -> tuple[str, str, str]:
    parts = urlsplit(source.identity)
    return parts.netloc.lower().removeprefix("www."), parts.path.rstrip("/"), parts.query


PUSHED = SiteSource(SourceKind.PUSH, "pushed feed")
"""The source of a site that has no address, because the shop uploads its feed."""


def url_source(url: str) -> SiteSource:
    """An address on the web or on a file server, which an admin typed."""
    url = url.strip()
    if is_file_server_address(url):
        check_file_server_address(url)
        scheme, mark, rest = url.partition("://")
        return SiteSource(SourceKind.URL, scheme.lower() + mark + rest)
    if not is_web_address(url):
        schemes = "http:// or https://, or with sftp://, ftp://, ftps:// or s3://"
        raise InvalidError("source", f"The address must be a URL that starts with {schemes}.")
    if "{" in urlsplit(without_credentials(url)).netloc:
        advice = "Put it after a slash, as in https://example.com/{title}."
        raise InvalidError("source", f"A parameter cannot be part of the host. {advice}")
    return SiteSource(SourceKind.URL, url)


def url_or_path_source(text: str) -> SiteSource:
    """A URL, or a local path, which only the command line may name."""
    if text.startswith("file://"):
        text = unquote(urlsplit(text).path)
    elif "://" in text:
        return url_source(text)
    path = Path(text).expanduser().absolute()
    if not text or not (path.exists() or Path(split_pattern(str(path))[0]).is_dir()):
        raise InvalidError(
            "source", f"There is no file or folder at {path}. A URL starts with https://."
        )
    return SiteSource(SourceKind.PATH, str(path))


def parse_source(
    address: object, old: SiteSource | None, *, local_paths: bool = False, incomplete: bool = False
) -> SiteSource:
    """A typed address, in which a mask stands for the `old` one's key on that server.

    One whose key is not known is refused, unless it may be `incomplete`.
    """
    if not isinstance(address, str):
        raise InvalidError("source", "The site needs a source.")
    if old and address.strip() == str(old):
        return old
    source = url_or_path_source(address) if local_paths else url_source(address)
    if old and source.lacks_key and source.host == old.host:
        source = _with_keys_of(old, source)
    if source.lacks_key and not incomplete:
        advice = "Type the key itself. Stars that belong in the address are written %2A."
        raise InvalidError("source", f"The key is missing: the address has *** for it. {advice}")
    return source


def keeps_credentials(old: SiteSource, new: SiteSource) -> bool:
    """Whether both are on one server, by the same protocol or by its upgrade to TLS."""
    before, after = (urlsplit(each.address).scheme if each.host else "" for each in (old, new))
    return old.host == new.host and after in (before, f"{before}s")


def _with_keys_of(old: SiteSource, new: SiteSource) -> SiteSource:
    address, before = old.keys.unmask(new.address), urlsplit(old.address)
    after = urlsplit(address)
    if "@" not in after.netloc and keeps_credentials(old, new):
        address = address.replace(after.netloc, before.netloc, 1)
    return SiteSource(SourceKind.URL, address)


def uploaded_source(
    database: Database, name: str, file: Path, old: SiteSource | None = None
) -> SiteSource:
    """Store an uploaded file, as its difference from any upload that it replaces."""
    earlier = old.upload_id if old else None
    return _upload(name, blobs.store_file(database, file, blobs.file_digest(file), earlier))


def upload_digest(database: Database, source: SiteSource) -> str | None:
    return database.scalar(select(core.blobs.c.digest).filter_by(id=source.upload_id))


def earlier_upload(database: Database, name: str, digest: str) -> SiteSource:
    """A file that `uploaded_source` has stored, and that no site need have yet."""
    blob_id = blobs.touch_existing(database, digest) if digest.isalnum() else None
    if blob_id is None:
        raise InvalidError("file", "The file is no longer here. Choose it again.")
    return _upload(name, blob_id)


def _upload(name: str, blob_id: int) -> SiteSource:
    shown = "".join(filter(str.isprintable, re.split(r"[/\\]", name)[-1]))[-200:] or "upload"
    return SiteSource(SourceKind.UPLOAD, shown, blob_id)
