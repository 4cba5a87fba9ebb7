"""The demo's city guides. They have hosts of their own, for which the sample server is a proxy."""

from html import escape
from urllib.parse import urlsplit

from gatherer.admin import inbox, places
from gatherer.config.site_settings import HttpSettings, SiteSettings
from gatherer.demo.cinema import Reply
from gatherer.demo.files import sample_toml
from gatherer.store import site_sources, sites
from gatherer.store.database import Database

_GUIDES = "places/guides.toml"


def register_guides(database: Database, proxy: str) -> None:
    """Add the guides. Through a proxy, their names are never looked up."""
    settings = SiteSettings(http=HttpSettings(proxy=proxy))
    for name, guide in sample_toml(_GUIDES).items():
        source = site_sources.url_source(f"http://{guide['host']}/")
        sites.add_site(database, name, source, settings)


def set_places(database: Database) -> None:
    """Set the places that no document names, as an admin would. That queues their update."""
    places.set_served(database, sites.site_named(database, "hauswaren"), ["Germany", "Austria"])
    for guide in sample_toml(_GUIDES).values():
        if "place" in guide:
            places.set_host(database, guide["host"], guide["place"])


def dismiss_guides(database: Database) -> None:
    """They sell nothing, which is no trouble for the inbox."""
    for name in sample_toml(_GUIDES):
        inbox.dismiss(database, sites.site_named(database, name))


def reply_to(url: str) -> Reply:
    asked, guides = urlsplit(url), sample_toml(_GUIDES).values()
    for guide in (each for each in guides if each["host"] == asked.netloc):
        paths = ["/", *(f"/{number}.html" for number in range(2, len(guide["pages"]) + 1))]
        pages = dict(zip(paths, guide["pages"], strict=True))
        if asked.path in pages:
            title, text, *links = pages[asked.path]
            menu = _list({path: page[0] for path, page in pages.items()})
            linked, footer = (_list({u: u for u in urls}) for urls in (links, guide["footer"]))
            return 200, (
                f'<!DOCTYPE html><html lang="{guide["language"]}"><meta charset="utf-8">'
                f"<title>{title} | {guide['title']}</title><nav>{menu}</nav><main><h1>{title}</h1>"
                f"<p>{escape(text)}</p>{linked}</main><footer><p>{guide['title']}</p>{footer}</footer>"
            )
    return 404, "<!DOCTYPE html><h1>Page not found</h1>"


def _list(links: dict[str, str]) -> str:
    items = (f'<li><a href="{url}">{text}</a></li>' for url, text in links.items())
    return f"<ul>{''.join(items)}</ul>"
