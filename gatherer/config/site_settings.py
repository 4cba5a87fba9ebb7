"""A site's settings, each declared once.

Validation, storage, flags, the site form, the API, the site list and the manual's table all come
from `SETTINGS`. To add a setting, add a field here and run `scripts/settings_table.py`.
"""

# ruff: noqa: RUF009
import json
from dataclasses import asdict, dataclass
from datetime import timedelta
from enum import StrEnum
from functools import lru_cache, partial
from typing import Any

from gatherer.config import validators
from gatherer.config.agent import Agent
from gatherer.config.keys.masking import mask_url, without_credentials
from gatherer.config.names import normalise_name
from gatherer.config.product_defaults import parse_defaults
from gatherer.config.schedules import MAX_INTERVAL, Schedule, parse_interval
from gatherer.config.setting_model import Control, Validated, build, declared_in, group, setting
from gatherer.errors import InvalidError
from mapper.products.mapping import Defaults

_SCHEDULE, _GATHERER, _FEED = "Schedule", "Gatherer", "What the feed leaves out"
_POLITENESS, _CRAWL, _CHANGES, _ACCESS = "Politeness", "Crawl", "Changes", "Access to its server"
_FILE_SERVER = "SFTP and S3"
FORM_COLUMNS = (
    (_SCHEDULE, _GATHERER, _FEED, _POLITENESS, _CHANGES),
    (_CRAWL, _ACCESS, _FILE_SERVER),
)
"""The headings of the site form's sections."""


class GathererKind(StrEnum):
    """The paper's three gatherers."""

    META = "meta"
    """The documents have no schema."""
    REGULAR = "regular"
    """The site publishes a DTD or an XSD."""
    AFFILIATED = "affiliated"
    """The site is another Gatherer."""


class Mode(StrEnum):
    """A switch that can also be left to Gatherer, which then decides from the documents."""

    AUTO = "auto"
    ALWAYS = "always"
    NEVER = "never"


class CrawlExtent(StrEnum):
    """How far from the site's address a crawl may go."""

    FOLDER = "folder"
    HOST = "host"
    DOMAIN = "domain"
    """The host, less any `www.`, and every host below that."""


class ChangeAlert(StrEnum):
    """The events that a site can raise alerts for, beside its failures."""

    CHANGED = "changed"
    PRICE_DROP = "price_drop"
    BACK_IN_STOCK = "back_in_stock"


@dataclass(frozen=True)
class AdaptiveSettings(Validated):
    """The limits and weight of a site with an adaptive schedule."""

    shortest_interval: str = setting(
        "1h",
        "If adaptive: the least time between fetches.",
        "TIME",
        Control(_SCHEDULE, "If adaptive, at most every", half_width=True),
        validate=validators.interval,
    )
    longest_interval: str = setting(
        "30d",
        "If adaptive: the most time between fetches.",
        "TIME",
        Control(_SCHEDULE, "and at least every", half_width=True),
        validate=validators.interval,
    )
    weight: float = setting(
        1,
        "If adaptive: what its freshness is worth.",
        "N",
        Control(_SCHEDULE, "Weight, if adaptive", "A heavier site gets more of the fetch budget."),
        limits=("The weight", 0.01, 100),
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.shortest > self.longest:
            raise InvalidError("shortest_interval", "The shortest interval exceeds the longest.")

    @property
    def shortest(self) -> timedelta:
        return parse_interval(self.shortest_interval) or MAX_INTERVAL

    @property
    def longest(self) -> timedelta:
        return parse_interval(self.longest_interval) or MAX_INTERVAL


@dataclass(frozen=True)
class CrawlSettings(Validated):
    """What a crawl may visit."""

    mode: Mode = setting(
        Mode.AUTO,
        "Whether links are followed.",
        name="crawl",
        flag={
            "always": ("--crawl", "Follow links from the address."),
            "never": ("--no-crawl", "Fetch only the address."),
            "auto": ("--auto-crawl", "Decide by what is there."),
        },
        form=Control(
            _CRAWL,
            "Follow links",
            choices={"auto": "If it is not one feed", "always": "Always", "never": "Never"},
            half_width=True,
        ),
    )
    scope: CrawlExtent = setting(
        CrawlExtent.HOST,
        "How far a crawl may go.",
        form=Control(
            _CRAWL,
            "Stay within",
            choices={
                "folder": "Its folder",
                "host": "Its host",
                "domain": "Its host and those below",
            },
            half_width=True,
        ),
    )
    include: tuple[str, ...] = setting(
        (),
        "Keep only such URLs.",
        "PATTERN",
        Control(
            _CRAWL, "Include", "One pattern on each line, such as */feeds/*.xml.", rows=2, order=1
        ),
        validate=validators.url_patterns,
    )
    exclude: tuple[str, ...] = setting(
        (),
        "Never fetch such URLs.",
        "PATTERN",
        Control(_CRAWL, "Exclude", rows=2, order=1),
        validate=validators.url_patterns,
    )
    max_depth: int = setting(
        5,
        "Links from the start page.",
        "N",
        Control(_CRAWL, "Links from the start", half_width=True),
        limits=("The depth limit", 0, 100),
    )
    max_pages: int = setting(
        1000,
        "Pages in one crawl.",
        "N",
        Control(_CRAWL, "Pages at most", half_width=True),
        limits=("The page limit", 1, 100_000),
    )
    trust_listings: bool = setting(
        True,
        "Whether product pages are spared while the listings show no change to them.",
        form=Control(_CRAWL, "Spare product pages that the listings show to be unchanged", order=2),
        flag="--trust-listings/--fetch-every-page",
    )


_credential: Any = partial(setting, secret=True, reset_by="server")


@dataclass(frozen=True)
class HttpSettings(Validated):
    """Credentials, proxy and politeness for a site's server."""

    user: str | None = setting(
        None,
        "For basic auth, FTP or SFTP; for S3, the access key.",
        "NAME",
        Control(_ACCESS, "User", half_width=True, attributes={"autocomplete": "off"}),
        reset_by="server",
    )
    password: str | None = _credential(
        None,
        "For basic auth, FTP or SFTP; for S3, the secret key.",
        "TEXT",
        Control(_ACCESS, "Password", half_width=True),
        strip=False,
    )
    token: str | None = _credential(
        None,
        "A bearer token, such as another Gatherer's.",
        "TOKEN",
        Control(
            _ACCESS, "Bearer token", "For an affiliated site: an API token of the other Gatherer."
        ),
        validate=validators.bearer_token,
    )
    headers: tuple[tuple[str, str], ...] = _credential(
        (),
        "Sent to the site's server only.",
        "'NAME: VALUE'",
        Control(
            _ACCESS,
            "Headers",
            "One on each line. They go to this server only.",
            "X-Api-Key: value",
            rows=2,
        ),
        flag="--header",
        separator=":",
        validate=validators.headers,
    )
    cookies: tuple[tuple[str, str], ...] = _credential(
        (),
        "Sent to the site's server only.",
        "NAME=VALUE",
        Control(_ACCESS, "Cookies", placeholder="name=value", rows=2),
        flag="--cookie",
        separator="=",
        validate=validators.http_pairs,
    )
    proxy: str | None = setting(
        None,
        "An HTTP(S) proxy.",
        "URL",
        Control(_ACCESS, "Proxy", placeholder="http://proxy.example:3128", rows=1),
        validate=validators.proxy,
        secret=True,
        mask=without_credentials,
    )
    ca_bundle: str | None = setting(
        None,
        "Certificates to trust, in PEM form.",
        "FILE",
        Control(_ACCESS, "Certificates to trust", "In PEM form, in place of the system's.", rows=2),
        validate=validators.ca_bundle,
        is_pem_file=True,
    )
    deadline_seconds: int = setting(
        3600,
        "For one document, from connecting to its last byte.",
        "SECONDS",
        Control(_POLITENESS, "Seconds for one document", half_width=True, order=2),
        flag="--deadline",
        limits=("The deadline", 1, 86_400),
    )
    delay_seconds: float | None = setting(
        None,
        "Between two requests to the host.",
        "SECONDS",
        Control(_POLITENESS, "Seconds between requests", "", "0.5", half_width=True, order=1),
        flag="--delay",
        limits=("The delay", 0, 3600),
    )
    obey_robots: bool = setting(
        True,
        "Whether robots.txt is obeyed.",
        form=Control(_POLITENESS, "Obey robots.txt"),
        flag="--obey-robots/--ignore-robots",
    )


@dataclass(frozen=True)
class FileServerSettings(Validated):
    """What SFTP and S3 need beyond a user and a password."""

    private_key: str | None = _credential(
        None,
        "For SFTP. The password is its passphrase, if it has one.",
        "FILE",
        Control(_FILE_SERVER, "Private key", "Any passphrase goes in Password.", rows=2),
        validate=validators.private_key,
        is_pem_file=True,
    )
    host_key: str | None = setting(
        None,
        "The fingerprint that an SFTP host's key must have; if empty, that of its first use.",
        "SHA256:...",
        Control(
            _FILE_SERVER,
            "Host key",
            "The fingerprint that the SFTP host's key must have. Empty means the stored one.",
            "SHA256:…",
        ),
        validate=validators.host_key,
        reset_by="server",
    )
    s3_endpoint: str | None = setting(
        None,
        "The server of an S3 provider other than Amazon.",
        "URL",
        Control(
            _FILE_SERVER,
            "S3 endpoint",
            "Empty means Amazon. The access key goes in User, and its secret in Password.",
            "https://s3.provider.example",
        ),
        validate=validators.s3_endpoint,
    )
    s3_region: str | None = setting(
        None,
        "The bucket's region, if its server does not say.",
        "NAME",
        Control(_FILE_SERVER, "S3 region", "If its server does not say.", "eu-central-1"),
        validate=validators.s3_region,
    )


def _parse_default(name: str, value: str) -> Any:
    return getattr(parse_defaults(**{name: value}), name)


_feed_default = partial(setting, None, parse=_parse_default, remaps=True)


@dataclass(frozen=True, kw_only=True)
class SiteSettings(Validated):
    """A site's settings."""

    gatherer: GathererKind = setting(
        GathererKind.META,
        "meta: no schema; regular: it publishes one; affiliated: another Gatherer.",
        form=Control(
            _GATHERER,
            "The site is",
            choices={
                "meta": "Meta: documents with no schema",
                "regular": "Regular: it publishes a DTD or XSD",
                "affiliated": "Affiliated: another Gatherer",
            },
        ),
    )
    schema_url: str | None = setting(
        None,
        "A regular site's DTD or XSD.",
        "URL",
        Control(
            _GATHERER,
            "Address of the DTD or XSD",
            "For a regular site. Empty means the one that its documents name.",
            attributes={"inputmode": "url"},
        ),
        validate=validators.schema_url,
        mask=mask_url,
    )
    extractor: str | None = setting(
        None,
        "The saved extractor that reads its pages.",
        "NAME",
        validate=lambda _, name: normalise_name(name),
        remaps=True,
    )
    agent: Agent | None = setting(None, "The steps to its pages, as in an agent's file.", flag=None)
    tables: Mode = setting(
        Mode.AUTO,
        "Whether its documents are stored as tables; auto: if it has no products.",
        form=Control(
            _GATHERER,
            "Store its documents as SQL tables",
            choices={"auto": "If it has no products", "always": "Always", "never": "Never"},
        ),
        remaps=True,
    )
    render: Mode = setting(
        Mode.AUTO,
        "Whether its pages are rendered in a browser; auto: those that need it.",
        form=Control(
            _GATHERER,
            "Render its pages in a browser",
            choices={"auto": "If they need it", "always": "Always", "never": "Never"},
        ),
    )
    encoding: str | None = setting(
        None,
        "Overrules the encoding that its documents declare.",
        "NAME",
        Control(
            _GATHERER, "Encoding", "Such as windows-1252. It overrules what its documents declare."
        ),
        validate=validators.encoding,
        remaps=True,
    )
    schedule: Schedule | None = group(
        None,
        text=setting(
            None,
            "An interval such as 6h, a cron line, or adaptive.",
            "WHEN",
            Control(
                _SCHEDULE,
                "Gather",
                "An interval such as 6h, a cron line such as 30 4 * * *, or adaptive: "
                "each document as often as it deserves. Empty means on demand.",
                "On demand",
            ),
            name="schedule",
        ),
        zone=setting(
            "UTC",
            "For the cron line, such as Europe/Lisbon.",
            "ZONE",
            Control(_SCHEDULE, "Time zone of the cron line", placeholder="Europe/Lisbon"),
            name="time_zone",
        ),
    )
    pace: AdaptiveSettings = group(AdaptiveSettings())
    ignore: tuple[str, ...] = setting(
        (),
        "A selector or /pattern/ for what counts as no change.",
        "RULE",
        Control(
            _CHANGES,
            "Ignore",
            "One on each line: a selector such as #clock, or a pattern such as /[0-9]+ visitors/.",
            rows=2,
        ),
        parse=validators.ignore_rules,
    )
    tags: tuple[str, ...] = setting(
        (),
        "A group to chart its changes with.",
        "NAME",
        Control(
            _CHANGES,
            "Tags",
            "Sites with the same tag are charted together. Separate tags with commas.",
        ),
        flag="--tag",
        validate=validators.tags,
    )
    alert_on: tuple[ChangeAlert, ...] = setting(
        (ChangeAlert.PRICE_DROP,),
        f"Alert to: {', '.join(ChangeAlert)}.",
        "NEWS",
        Control(
            _CHANGES,
            "Alerts",
            choices={
                "changed": "Alert when a document changes",
                "price_drop": "Alert when a price drops",
                "back_in_stock": "Alert when a product is back in stock",
            },
        ),
        parse=lambda _, chosen: tuple(each for each in ChangeAlert if each in chosen),
    )
    defaults: Defaults = group(
        Defaults(),
        currency=_feed_default(
            "For prices that name no currency.",
            "CODE",
            Control(_FEED, "Currency", "For prices that name none.", "EUR"),
        ),
        base_url=_feed_default(
            "Resolve relative links against this.",
            "URL",
            Control(_FEED, "Base URL", "For relative links and images.", "https://shop.example/"),
        ),
        link_template=_feed_default(
            "For products with no link: https://shop.example/p/{id}.",
            "URL",
            Control(
                _FEED,
                "Link template",
                "For products with no link. It can hold {id}, {gtin}, {mpn} and {title}.",
                "https://shop.example/p/{id}",
            ),
        ),
        answers=setting(
            (),
            "The answer to each of its questions, by the question's key.",
            flag=None,
            parse=lambda _, answers: tuple(sorted(answers)),
            remaps=True,
            reset_by="source",
        ),
    )
    changes_only: bool = setting(
        False,
        "Whether each document lists only what changed.",
        form=Control(_GATHERER, "Each document lists only what changed"),
        flag="--changes-only/--whole-feed",
    )
    max_age_hours: int | None = setting(
        None,
        "Offers leave search this long after a run last saw them; 0 for never.",
        "HOURS",
        Control(
            _SCHEDULE,
            "Age limit, in hours",
            "Offers leave search this long after a run last saw them. Empty means never.",
        ),
        flag="--max-age",
        limits=("The age limit", 1, 24 * 3650),
        parse=lambda _, hours: hours or None,
    )
    crawl: CrawlSettings = group(CrawlSettings())
    http: HttpSettings = group(HttpSettings())
    file_server: FileServerSettings = group(FileServerSettings())

    @property
    def is_adaptive(self) -> bool:
        return self.schedule is not None and self.schedule.is_adaptive


SETTINGS = {each.name: each for each in declared_in(SiteSettings)}


def dump_settings(settings: SiteSettings) -> str:
    """The nested JSON that the database holds, with the secrets."""
    return json.dumps(asdict(settings) | {"agent": SETTINGS["agent"].to_json(settings.agent)})


@lru_cache(maxsize=256)
def load_settings(text: str) -> SiteSettings:
    """The reverse of `dump_settings`. A setting that the text lacks gets its default."""
    stored = json.loads(text)
    return build(SiteSettings, {each.path: each.stored_in(stored) for each in SETTINGS.values()})
