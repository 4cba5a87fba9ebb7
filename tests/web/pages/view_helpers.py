"""Sites for views, and the builder's form as a browser with no scripts sends it."""

import io

import pytest
from selectolax.lexbor import LexborHTMLParser

from gatherer.run.queue import open_jobs, startable_jobs
from gatherer.store import site_sources, sites
from gatherer.views.plan import (
    JoinRule,
    RefreshPolicy,
    Union,
    ViewPlan,
    ViewSource,
)
from gatherer.views.plan_file import dump_plan, load_plan
from gatherer.worker.loop import wait_for

BY_TITLE = JoinRule((("title", "title"),), per_key=True)
CINEMA = ViewPlan(
    "cinema",
    (
        ViewSource("north", "north", identifiers=("title",)),
        ViewSource("south", "south", identifiers=("title",)),
        Union("both", ("north", "south")),
        ViewSource("cards", "cards", policy=RefreshPolicy.TRIGGERING, master="both", join=BY_TITLE),
    ),
)


def films(*titles, room="1"):
    listed = "".join(f"<film><title>{title}</title><room>{room}</room></film>" for title in titles)
    return f"<films>{listed}</films>".encode()


def settle(database):
    while job := next(startable_jobs(open_jobs(database), database.now()), None):
        wait_for(database, job.id)


def upload(browser, plan):
    return browser.post("/import-view", file=(io.BytesIO(dump_plan(plan).encode()), "plan.xml"))


def texts(page, selector):
    return [" ".join(n.text(separator=" ").split()) for n in html(page).css(selector)]


def html(page):
    return LexborHTMLParser(page.text)


def rows(page):
    return texts(page, ".view-rows tbody tr")


def press(browser, page, do="", **typed):
    """Send the builder's form as a browser would, with some fields changed."""
    form, sent = html(page).css_first("#builder"), {}
    for node in form.css(
        "input:not([type=checkbox], [type=radio]), input[checked], select, textarea"
    ):
        holder = node.css_first("option[selected]") or node.css_first("option") or node
        value = node.text() if node.tag == "textarea" else holder.attributes.get("value", "on")
        sent.setdefault(node.attributes["name"], []).append(value or "")
    return browser.post(form.attributes["action"], **sent | typed, do=do)


def choose(browser, page, name):
    """Take the first listed source with a name."""
    found = (
        b for b in html(page).css(".source-list button") if b.css_first("strong").text() == name
    )
    return press(browser, page, next(found).attributes["value"])


def draft(page):
    return load_plan(html(page).css_first("[name=plan]").attributes["value"])


@pytest.fixture
def cinemas(shops):
    """Two lists of films, and a site with a card for each film but Solaris."""
    pages = shops.server.pages
    pages |= {"/north": films("Alien", "Brazil"), "/south": films("Brazil", "Solaris", room="2")}
    for title, year in ("Alien", 1979), ("Brazil", 1985):
        cast = "<actor>Ian Holm</actor><actor>Someone Else</actor>"
        card = f"<card><title>{title}</title><year>{year}</year>{cast}</card>"
        pages[f"/card/{title}"] = card.encode()
    shops.add("north")
    shops.add("south")
    sites.add_site(
        shops.database, "cards", site_sources.url_source(shops.server.url("/card/{title}"))
    )
    return shops.server


@pytest.fixture
def cinema(admin, cinemas, database):
    assert upload(admin, CINEMA).location == "/views/cinema"
    settle(database)
