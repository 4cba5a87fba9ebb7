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
from gatherer.config.setting_model import (
    Control,
    FormSection,
    SiteTrait,
    Validated,
    build,
    declared_in,
    group,
    setting,
)
from gatherer.errors import InvalidError
from mapper.products.mapping import Defaults

_SCHEDULE, _LOGIN, _PRICES = "Schedule", "Login", "Prices and links"
_CRAWL, _CHANGES = "Pages to visit", "Alerts and changes"
_FORMAT, _CONNECTION = "Format and schema", "Connection"
FORM_SECTIONS = {
    _SCHEDULE: FormSection(SiteTrait.FETCHED),
    _LOGIN: FormSection(SiteTrait.SERVER),
    _PRICES: FormSection(SiteTrait.PRODUCTS, "A missing currency or link, and old offers"),
    _CRAWL: FormSection(SiteTrait.CRAWLED, "How far a crawl goes, and what it leaves out"),
    _CHANGES: FormSection(None, "What to be told of, what to ignore, and tags"),
    _FORMAT: FormSection(None, "Encoding, tables, and a published DTD or XSD"),
    _CONNECTION: FormSection(SiteTrait.SERVER, "robots.txt, speed, proxy and certificates"),
}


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
        Control(_SCHEDULE, "At most every", "Such as 30m, 6h or 2d.", half_width=True),
        validate=validators.interval,
    )
    longest_interval: str = setting(
        "30d",
        "If adaptive: the most time between fetches.",
        "TIME",
        Control(_SCHEDULE, "At least every", half_width=True),
        validate=validators.interval,
    )
    weight: float = setting(
        1,
        "If adaptive: what its freshness is worth.",
        "N",
        Control(_SCHEDULE, "Weight", "A heavier site gets more of the fetch budget."),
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
                "folder": "The folder of its address",
                "host": "Its host",
                "domain": "Its host and subdomains",
            },
            half_width=True,
        ),
    )
    include: tuple[str, ...] = setting(
        (),
        "Keep only such URLs.",
        "PATTERN",
        Control(
            _CRAWL,
            "Keep only these addresses",
            "One pattern on each line, such as */products/*. Empty means all.",
            rows=2,
            order=1,
        ),
        validate=validators.url_patterns,
    )
    exclude: tuple[str, ...] = setting(
        (),
        "Never fetch such URLs.",
        "PATTERN",
        Control(
            _CRAWL,
            "Never visit these addresses",
            "One pattern on each line, such as */blog/*.",
            rows=2,
            order=1,
        ),
        validate=validators.url_patterns,
    )
    max_depth: int = setting(
        5,
        "Links from the start page.",
        "N",
        Control(_CRAWL, "Clicks from the start, at most", half_width=True),
        limits=("The depth limit", 0, 100),
    )
    max_pages: int = setting(
        1000,
        "Pages in one crawl.",
        "N",
        Control(_CRAWL, "Pages in one run, at most", half_width=True),
        limits=("The page limit", 1, 100_000),
    )
    trust_listings: bool = setting(
        True,
        "Whether product pages are spared while the listings show no change to them.",
        form=Control(
            _CRAWL, "Skip product pages that the shop's lists show to be unchanged", order=2
        ),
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
        Control(_LOGIN, "User", half_width=True, attributes={"autocomplete": "off"}),
        reset_by="server",
    )
    password: str | None = _credential(
        None,
        "For basic auth, FTP or SFTP; for S3, the secret key.",
        "TEXT",
        Control(_LOGIN, "Password", half_width=True),
        strip=False,
    )
    token: str | None = _credential(
        None,
        "A bearer token, such as another Gatherer's.",
        "TOKEN",
        Control(
            _LOGIN, "Bearer token", "For an API, or for another Gatherer.", needs=SiteTrait.WEB
        ),
        validate=validators.bearer_token,
    )
    headers: tuple[tuple[str, str], ...] = _credential(
        (),
        "Sent to the site's server only.",
        "'NAME: VALUE'",
        Control(
            _LOGIN,
            "Headers",
            "One on each line. They go to this server only.",
            "X-Api-Key: value",
            rows=2,
            needs=SiteTrait.WEB,
        ),
        flag="--header",
        separator=":",
        validate=validators.headers,
    )
    cookies: tuple[tuple[str, str], ...] = _credential(
        (),
        "Sent to the site's server only.",
        "NAME=VALUE",
        Control(
            _LOGIN,
            "Cookies",
            "For a site with a login page: copy them from a browser that is logged in.",
            "name=value",
            rows=2,
            needs=SiteTrait.WEB,
        ),
        flag="--cookie",
        separator="=",
        validate=validators.http_pairs,
    )
    proxy: str | None = setting(
        None,
        "An HTTP(S) proxy.",
        "URL",
        Control(
            _CONNECTION,
            "Proxy",
            placeholder="http://proxy.example:3128",
            rows=1,
            order=3,
            needs=SiteTrait.HTTP,
        ),
        validate=validators.proxy,
        secret=True,
        mask=without_credentials,
    )
    ca_bundle: str | None = setting(
        None,
        "Certificates to trust, in PEM form.",
        "FILE",
        Control(
            _CONNECTION,
            "Certificates to trust",
            "In PEM form, in place of the system's.",
            rows=2,
            order=3,
        ),
        validate=validators.ca_bundle,
        is_pem_file=True,
    )
    deadline_seconds: int = setting(
        3600,
        "For one document, from connecting to its last byte.",
        "SECONDS",
        Control(_CONNECTION, "Seconds for one download, at most", half_width=True, order=2),
        flag="--deadline",
        limits=("The deadline", 1, 86_400),
    )
    delay_seconds: float | None = setting(
        None,
        "Between two requests to the host.",
        "SECONDS",
        Control(
            _CONNECTION,
            "Seconds between requests",
            "",
            "0.5",
            half_width=True,
            order=1,
            needs=SiteTrait.WEB,
        ),
        flag="--delay",
        limits=("The delay", 0, 3600),
    )
    obey_robots: bool = setting(
        True,
        "Whether robots.txt is obeyed.",
        form=Control(
            _CONNECTION,
            "Obey robots.txt",
            "Turn it off only if the site's owner agrees.",
            needs=SiteTrait.WEB,
        ),
        flag="--obey-robots/--ignore-robots",
    )


@dataclass(frozen=True)
class FileServerSettings(Validated):
    """What SFTP and S3 need beyond a user and a password."""

    private_key: str | None = _credential(
        None,
        "For SFTP. The password is its passphrase, if it has one.",
        "FILE",
        Control(
            _LOGIN,
            "Private key",
            "For SFTP. Any passphrase goes in Password.",
            rows=2,
            needs=SiteTrait.SFTP,
        ),
        validate=validators.private_key,
        is_pem_file=True,
    )
    host_key: str | None = setting(
        None,
        "The fingerprint that an SFTP host's key must have; if empty, that of its first use.",
        "SHA256:...",
        Control(
            _LOGIN,
            "Host key",
            "The fingerprint that the SFTP host's key must have. Empty means the stored one.",
            "SHA256:…",
            needs=SiteTrait.SFTP,
        ),
        validate=validators.host_key,
        reset_by="server",
    )
    s3_endpoint: str | None = setting(
        None,
        "The server of an S3 provider other than Amazon.",
        "URL",
        Control(
            _LOGIN,
            "S3 endpoint",
            "Empty means Amazon. The access key goes in User, and its secret in Password.",
            "https://s3.provider.example",
            needs=SiteTrait.S3,
        ),
        validate=validators.s3_endpoint,
    )
    s3_region: str | None = setting(
        None,
        "The bucket's region, if its server does not say.",
        "NAME",
        Control(
            _LOGIN, "S3 region", "If its server does not say.", "eu-central-1", needs=SiteTrait.S3
        ),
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
            _FORMAT,
            "Kind of site",
            choices={
                "meta": "Gatherer works out its schema (meta)",
                "regular": "It publishes a DTD or XSD (regular)",
                "affiliated": "It is another Gatherer (affiliated)",
            },
            order=1,
        ),
    )
    schema_url: str | None = setting(
        None,
        "A regular site's DTD or XSD.",
        "URL",
        Control(
            _FORMAT,
            "Address of the DTD or XSD",
            "Empty means the one that its documents name.",
            attributes={"inputmode": "url"},
            order=1,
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
            _FORMAT,
            "Store its data as tables",
            choices={"auto": "If it has no products", "always": "Always", "never": "Never"},
            needs=SiteTrait.DOCUMENTS,
        ),
        remaps=True,
    )
    render: Mode = setting(
        Mode.AUTO,
        "Whether its pages are rendered in a browser; auto: those that need it.",
        form=Control(
            _CRAWL,
            "Open its pages in a browser, to run their scripts",
            choices={"auto": "If they need it", "always": "Always", "never": "Never"},
            order=1,
        ),
    )
    encoding: str | None = setting(
        None,
        "Overrules the encoding that its documents declare.",
        "NAME",
        Control(
            _FORMAT,
            "Encoding",
            "If letters come out wrong. Such as windows-1252.",
            needs=SiteTrait.DOCUMENTS,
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
            Control(_SCHEDULE, "Gather"),
            name="schedule",
        ),
        zone=setting(
            "UTC",
            "For the cron line, such as Europe/Lisbon.",
            "ZONE",
            Control(_SCHEDULE, "Time zone", "For a cron line.", "Europe/Lisbon"),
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
            "Parts whose changes do not count",
            "One on each line: a selector such as #clock, or a pattern such as /[0-9]+ visitors/.",
            rows=2,
            order=1,
            needs=SiteTrait.DOCUMENTS,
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
            order=1,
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
            Control(
                _PRICES, "Currency", "For prices that name none.", "EUR", needs=SiteTrait.DOCUMENTS
            ),
        ),
        base_url=_feed_default(
            "Resolve relative links against this.",
            "URL",
            Control(
                _PRICES,
                "Address of the shop",
                "Completes links and images that have only a path.",
                "https://shop.example/",
                needs=SiteTrait.DOCUMENTS,
            ),
        ),
        link_template=_feed_default(
            "For products with no link: https://shop.example/p/{id}.",
            "URL",
            Control(
                _PRICES,
                "Link for products that have none",
                "It can hold {id}, {gtin}, {mpn} and {title}.",
                "https://shop.example/p/{id}",
                needs=SiteTrait.DOCUMENTS,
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
        form=Control(
            _PRICES,
            "Each file lists only what changed",
            "Products that it leaves out then stay.",
            order=1,
            needs=SiteTrait.DOCUMENTS,
        ),
        flag="--changes-only/--whole-feed",
    )
    max_age_hours: int | None = setting(
        None,
        "Offers leave search this long after a run last saw them; 0 for never.",
        "HOURS",
        Control(
            _PRICES, "Hide offers that were not seen for this many hours", "Empty means never."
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
