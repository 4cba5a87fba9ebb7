"""What the tabs of a site share: finding the site, the frame, and the progress line."""

from collections.abc import Callable
from typing import Any, NamedTuple

from flask import Response, g, render_template, request, url_for

from gatherer.admin.health import health_of
from gatherer.admin.site_contents import contents_of
from gatherer.admin.site_search import states_of
from gatherer.errors import NotFoundError
from gatherer.run.queue import Job, open_jobs
from gatherer.store import sites
from gatherer.store.sites import Site
from web.context import database
from web.pages.roles import may_open, sees_rows


class _Link(NamedTuple):
    url: str
    label: str
    is_current: bool


class _Page(NamedTuple):
    name: str
    tab: str
    label: str
    endpoint: str


_PAGES = (
    _Page("overview", "Overview", "Overview", "sites.overview"),
    _Page("products", "Products", "Products", "products.of_site"),
    _Page("tables", "Products", "Data", "tables.index"),
    _Page("schema", "Schema", "Schema", "schemas.schema"),
    _Page("runs", "History", "Runs", "runs.index"),
    _Page("changes", "History", "Page changes", "changes.index"),
    _Page("settings", "Settings", "General", "sites.settings"),
    _Page("mapping", "Settings", "Product fields", "mappings.editor"),
    _Page("extractor", "Settings", "Pick data from pages", "extractors.index"),
    _Page("agent", "Settings", "Steps to reach pages", "agents.index"),
    _Page("places", "Settings", "Places served", "site_places.index"),
)


def site_named(name: str) -> Site:
    # The job is noted before anything is read, so a page that just misses its results reloads.
    site = sites.site_named(database(), name)
    if site.is_view:
        raise NotFoundError(f"{name} is a view. It is on the Views page.")
    g.job = current_job(site)
    return sites.site_named(database(), name)


def current_job(site: Site) -> Job | None:
    return next(iter(open_jobs(database(), site.id)), None)


def render_site(tab: str, site: Site, template: str | None = None, /, **context: Any) -> str:
    """One tab of a site, from the template of the same name unless another is given."""
    job = g.get("job") or current_job(site)
    health = health_of(database(), site)
    frame = {"site": site, "tab": tab, "job": job, "health": health}
    frame |= {"last": health.last, "held": health.held, "states": states_of(health)}
    frame |= _navigation(site, tab)
    return render_template(f"sites/{template or tab}.html", **frame, **context)


def _navigation(site: Site, name: str) -> dict[str, object]:
    """The tabs that apply to a site, and the pages under the current one."""
    contents = contents_of(database(), site)
    applies = {
        "products": bool(site.product_count) or not (contents.has_tables or site.parameters),
        "tables": contents.has_tables and sees_rows(site),
        "schema": contents.has_schema or contents.awaits_first_run,
        "mapping": contents.has_schema,
        "extractor": contents.can_have_extractor,
        "agent": contents.can_have_agent,
    }
    current = next(page for page in _PAGES if page.name in (name, f"{name}s"))
    by_tab: dict[str, list[_Link]] = {}
    for page in _PAGES:
        if page is current or (applies.get(page.name, True) and may_open(page.endpoint)):
            link = _Link(url_for(page.endpoint, name=site.name), page.label, page is current)
            by_tab.setdefault(page.tab, []).append(link)
    tabs = [
        _Link(first.url, first.label if tab == "Products" else tab, tab == current.tab)
        for tab, (first, *_) in by_tab.items()
    ]
    return {
        "contents": contents,
        "site_tabs": tabs,
        "tab_pages": by_tab[current.tab],
        "page_label": current.label,
    }


def render_progress(find_site: Callable[[], Site]) -> str | Response:
    """The progress line, which tells the page to reload once there is no job."""
    try:
        job = current_job(find_site())
    except NotFoundError:
        listing = url_for("views.index" if request.blueprint == "views" else "home.index")
        return Response(headers={"HX-Redirect": listing})
    if job:
        return render_template("sites/progress.html", job=job)
    return Response(headers={"HX-Refresh": "true"})
