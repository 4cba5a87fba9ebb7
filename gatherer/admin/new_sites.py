"""Adding a site from what a person typed or chose: its address, its name and its first run."""

import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import urlsplit

from gatherer.admin.runs import queue_run
from gatherer.admin.sites import UNFETCHED_KINDS, is_gatherable, register_site
from gatherer.config.names import normalise_name
from gatherer.config.url_templates import names_in
from gatherer.errors import InvalidError
from gatherer.run.queue import Task
from gatherer.store import sites
from gatherer.store.database import Database
from gatherer.store.site_sources import SiteSource, SourceKind
from gatherer.store.sites import Site
from gatherer.worker.scheduler import queue_due_sites

USUAL_SCHEDULE = "6h"

_AROUND = " \t\r\n\u00a0\u3000\u200b\u200e\u200f\ufeff"
_QUOTED = re.compile(r"""[<"'“‘«](.*)[>"'”’»]""")
_MISTYPED_SCHEME = re.compile(r"(?i)^(https?)(?::/{0,3}|;?//)(?=[^/])")
_LOOPBACK = r"localhost|127(?:\.\d+){3}|\[::1\]"
_BARE = re.compile(
    rf"(?i)(?:[^/\s]+@)?(?:(?P<loopback>{_LOOPBACK})|[\w-]+(?:\.[\w-]+)+\.?|[\w-]+(?=:\d))"
    r"(?::\d+)?(?:[/?#]|$)"
)


def complete_address(typed: str) -> str:
    """A URL from `shop.example` and the like. Text that is no address is only trimmed."""
    text = typed.strip(_AROUND)
    if quoted := _QUOTED.fullmatch(text):
        text = quoted[1].strip(_AROUND)
    text = _MISTYPED_SCHEME.sub(lambda found: f"{found[1].lower()}://", text.removeprefix("//"))
    bare = _BARE.match(text)
    return f"{'http' if bare['loopback'] else 'https'}://{text}" if bare else text


def suggest_name(database: Database, source: SiteSource) -> str | None:
    """A free name, from the host or the file's name. A push has neither."""
    if source.kind is SourceKind.PUSH:
        return None
    if source.kind is SourceKind.URL:
        wanted = (urlsplit(source.address).hostname or "").removeprefix("www.")
    else:
        wanted = normalise_name(source.address.partition(".")[0])
    base = re.sub(r"[^\w.]+", "-", wanted)[:80].strip("-.") or "site"
    taken = sites.taken_names(database, source)
    names = (f"{base}-{number}" if number > 1 else base for number in range(1, len(taken) + 2))
    return next(name for name in names if name not in taken)


def sites_with_source(database: Database, source: SiteSource) -> list[Site]:
    """The sites that have this address, however it is spelled, or this very file."""

    def has_it(site: Site) -> bool:
        if source.kind is SourceKind.URL:
            return source.is_same_as(site.source)
        return source.upload_id is not None and source.upload_id == site.source.upload_id

    return list(filter(has_it, sites.all_sites(database)))


def start_site(
    database: Database, name: str | None, source: SiteSource, given: Mapping[str, Any]
) -> Site:
    """Add a site, with the usual schedule unless one is given, and queue its first run."""
    if not (name := name or suggest_name(database, source)):
        raise InvalidError("name", "A site that pushes its feed needs a name.")
    if source.kind in UNFETCHED_KINDS or (source.is_web and names_in(str(source))):
        given = {**given, "schedule": None, "time_zone": None}
    given = {"schedule": USUAL_SCHEDULE, **given}
    site = register_site(database, name, source, given)
    if site.settings.schedule and site.settings.schedule.starts_at_once:
        queue_due_sites(database)
    elif is_gatherable(site):
        queue_run(database, Task.GATHER, site)
    return site
