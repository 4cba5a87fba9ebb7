from collections import Counter
from dataclasses import replace
from datetime import timedelta
from itertools import pairwise

import pytest
from sqlalchemy import select

from gatherer.changes.adaptive.budget import budget_use, set_budget
from gatherer.changes.adaptive.reasons import explain_schedule
from gatherer.config import setting_values
from gatherer.config.site_settings import SiteSettings
from gatherer.config.times import parse_time
from gatherer.errors import InvalidError
from gatherer.store import site_sources, sites
from gatherer.store.runs import RunStatus
from gatherer.store.tables.changes import document_states
from gatherer.store.tables.core import documents
from gatherer.worker import scheduler
from tests.marks import first_in_ci
from tests.shops import KITCHEN, feed, item

HOUR, DAY = timedelta(hours=1), timedelta(days=1)


def page(text, *links):
    anchors = "".join(f'<li><a href="{link}">{link}</a></li>' for link in links)
    return (
        f"<html><body><p>{text}</p><p>{'Some words. ' * 20}</p><ul>{anchors}</ul></body>".encode()
    )


def add(shops, **settings):
    options = setting_values.apply_changes(SiteSettings(), {"schedule": "adaptive", **settings})
    sites.add_site(
        shops.database, "shop", site_sources.url_source(shops.server.url("/shop")), options
    )


def step(shops, clock):
    """Go to the site's next run. Returns it, and the paths that it asked for."""
    clock.time = max(clock.time, shops.site().next_run_at)
    shops.server.requests.clear()
    scheduler.queue_due_sites(shops.database)
    scheduler.queue_planning(shops.database)
    run = shops.settle()
    return run, [path for path, _ in shops.server.requests if path != "/robots.txt"]


def states(shops):
    with shops.database.reading() as connection:
        rows = connection.execute(select(document_states, documents.c.address).join(documents))
        return {"/" + row.address.rpartition("/")[2]: row for row in rows}


@pytest.mark.long
def test_busy_page_is_fetched_often_and_quiet_ones_seldom_and_none_is_lost(shops, server, clock):
    server.pages |= {"/shop": page("Home", "/news", "/about", "/broken"), "/about": page("About")}
    add(shops, shortest_interval="2h", longest_interval="2d")
    start, times = clock.time, {}
    while clock.time < start + 4 * DAY:
        edition = (max(clock.time, shops.site().next_run_at) - start) // (9 * HOUR)
        server.pages["/news"] = page(f"Edition {edition}")
        run, asked = step(shops, clock)
        assert run.succeeded
        for path in asked:
            times.setdefault(path, []).append(run.started_at)
    assert len(times["/news"]) > 4 * len(times["/about"]) > 4
    gaps = {path: [b - a for a, b in pairwise(each)] for path, each in times.items()}
    assert min(gaps["/news"]) >= 2 * HOUR and max(gaps["/about"]) <= 2 * DAY
    assert min(gaps["/broken"]) > 23 * HOUR
    found = states(shops)
    assert [state.gone_at for state in found.values()] == [None] * 3
    assert 1.5 < found["/news"].rate < 5 and found["/about"].rate < 0.05
    assert "the shortest interval" in explain_schedule(found["/news"], shops.site())
    assert explain_schedule(found["/about"], shops.site()).startswith("It had changed at none of ")


def test_products_of_a_feed_that_is_not_due_stay_and_an_admin_fetches_all(shops, server, clock):
    server.pages |= {"/shop": page("Feeds", "/a.xml", "/b.xml"), "/b.xml": feed(*KITCHEN[1:])}
    add(shops)
    partial = 0
    for price in range(20, 26):
        server.pages["/a.xml"] = feed(item("K1", "Steel kettle", f"{price}.00 EUR"))
        run, asked = step(shops, clock)
        assert len(shops.prices()) == 4
        if asked == ["/a.xml"]:
            partial += 1
            assert shops.prices()["K1"] == f"{price}.00"
            assert "Not due yet, and left as stored: 2 documents." in run.report.notes
    assert partial
    server.requests.clear()
    shops.gather()
    assert [server.asked(path) for path in ("/shop", "/a.xml", "/b.xml")] == [1, 1, 1]


def test_document_that_rests_confirms_none_of_its_offers(shops, server, clock):
    server.pages |= {"/shop": page("Feeds", "/a.xml", "/b.xml"), "/b.xml": feed(*KITCHEN[1:])}
    add(shops)
    for number in range(30):
        server.pages["/a.xml"] = feed(item("K1", "Steel kettle", f"{30 + number}.00 EUR"))
        run, asked = step(shops, clock)
        if "/a.xml" in asked and "/b.xml" not in asked:
            break
    times = {row["id"]: parse_time("", row["confirmed_at"]) for row in shops.products()}
    assert (times["K2"] < run.started_at < times["K1"], run.report.incomplete) == (True, [])


def test_feed_in_pages_is_fetched_whole_or_not_at_all(shops, server, clock):
    def first(handler):
        handler.answer(200, feed(*KITCHEN[:2]), {"Link": '</more>; rel="next"'})

    server.pages["/shop"] = first
    add(shops)
    for price in range(20, 24):
        server.pages["/more"] = feed(item("K9", "Oak tray", f"{price}.00 EUR"))
        assert step(shops, clock)[1] == ["/shop", "/more"]


@pytest.mark.parametrize("form", first_in_ci(["header", "text", "folder"]))
def test_what_is_fetched_whole_keeps_to_the_budget(shops, server, clock, tmp_path, form):
    def put_up(number, price):
        body = feed(item(f"K{number}", f"Steel kettle {number}", f"{price}.00 EUR"))
        following, headers = number < 3 and server.url(f"/p{number + 1}"), {}
        if following and form == "header":
            headers = {"Link": f'<{following}>; rel="next"'}
        elif following and form == "text":
            link = f'<link xmlns="http://www.w3.org/2005/Atom" rel="next" href="{following}"/>'
            body = body.replace(b"<products>", f"<products>{link}".encode())
        server.pages[f"/p{number}" if number else "/shop"] = lambda h: h.answer(200, body, headers)
        (folder / f"{number}.xml").write_bytes(body)

    (folder := tmp_path / "feeds").mkdir()
    for number in range(4):
        put_up(number, 10)
    add(shops)
    if form == "folder":
        site = shops.site()
        sites.change_site(
            shops.database, site, site_sources.url_or_path_source(str(folder)), site.settings
        )
    set_budget(shops.database, 8)
    starts = []
    for _ in range(7):
        put_up(2, max(clock.time, shops.site().next_run_at).day)
        starts.append(step(shops, clock)[0].started_at)
    fetches_a_day = 4 * 4 / ((starts[-1] - starts[-5]) / DAY)
    assert fetches_a_day == pytest.approx(8, rel=0.1)  # Rates move between two daily plans.
    assert budget_use(shops.database).planned == pytest.approx(fetches_a_day, rel=0.25)


def test_site_that_is_down_is_tried_less_and_less_and_recovers(shops, server, clock):
    server.pages["/shop"] = feed(*KITCHEN)
    add(shops)
    step(shops, clock)
    del server.pages["/shop"]
    runs = [step(shops, clock)[0] for _ in range(8)]
    assert {run.status for run in runs} == {RunStatus.FAILED}
    assert [round((b.started_at - a.started_at) / HOUR) for a, b in pairwise(runs)] == [
        *(1, 1, 2, 4, 8, 16, 24)
    ]
    server.pages["/shop"] = feed(*KITCHEN)
    assert step(shops, clock)[0].status is RunStatus.UNCHANGED


def test_held_feed_stays_held_while_its_neighbours_are_fetched(shops, server, clock):
    server.pages |= {"/shop": page("Feeds", "/a.xml"), "/a.xml": feed(*KITCHEN)}
    add(shops)
    step(shops, clock)
    server.pages["/a.xml"] = feed(KITCHEN[0])
    while step(shops, clock)[0].status is not RunStatus.HELD:
        pass
    assert [step(shops, clock)[0].status for _ in range(5)] == [RunStatus.HELD] * 5


@pytest.mark.parametrize("name", ["/a.xml", "/moved.xml"])
def test_hold_that_an_admin_s_gather_found_outlasts_the_next_run(shops, server, clock, name):
    server.pages |= {"/shop": page("Feeds", "/a.xml"), "/a.xml": feed(*KITCHEN)}
    add(shops)
    step(shops, clock)
    server.pages = {"/shop": page("Feeds", name), name: feed(KITCHEN[0])}
    assert shops.gather().status is RunStatus.HELD
    with shops.database.writing() as connection:
        later = document_states.update().filter_by(role="data")
        connection.execute(later.values(next_fetch_at=clock.time + 9 * DAY))
    assert step(shops, clock)[0].status is RunStatus.HELD


@pytest.mark.long
def test_page_that_fails_keeps_its_copy_and_holds_up_no_other(shops, server, clock):
    server.pages |= {"/shop": page("Home", "/about"), "/about": page("About")}
    add(shops, longest_interval="1d")
    step(shops, clock)
    server.pages["/about"] = lambda handler: handler.answer(403)
    end, asked = clock.time + 8 * DAY, Counter()
    while clock.time < end:
        asked.update(step(shops, clock)[1])
    assert 7 <= asked["/shop"] < 20 and 7 <= asked["/about"] < 20
    assert "could not be fetched" in explain_schedule(states(shops)["/about"], shops.site())


def test_budget_and_limits_apply_at_once(shops, server, clock):
    names = [f"/p{n}" for n in range(9)]
    server.pages |= {"/shop": page("Home", *names)} | {name: page(name) for name in names}
    add(shops)
    step(shops, clock)
    assert budget_use(shops.database).is_default
    assert len({state.next_fetch_at.hour for state in states(shops).values()}) > 2
    soon = shops.site().next_run_at
    set_budget(shops.database, 2)
    shops.settle()
    now = budget_use(shops.database)
    assert (now.budget, now.documents, 1.9 < now.planned <= 2) == (2, 10, True)
    assert shops.site().next_run_at > soon + DAY

    clock.advance(hours=20)
    set_budget(shops.database, 1000)
    shops.settle()
    assert shops.site().next_run_at <= clock.time

    site = shops.site()
    sites.change_site(shops.database, site, site.source, replace(site.settings, max_age_hours=12))
    step(shops, clock)
    assert budget_use(shops.database).planned == pytest.approx(40)
    assert shops.site().next_run_at <= clock.time + 6 * HOUR

    sites.change_site(shops.database, site, site.source, SiteSettings())
    assert budget_use(shops.database).documents == 0
    assert {state.next_fetch_at for state in states(shops).values()} == {None}


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"shortest_interval": "soon"}, "shortest interval must be"),
        ({"shortest_interval": "2d", "longest_interval": "1d"}, "exceeds the longest"),
        ({"weight": 0}, "weight must be"),
        ({"gatherer": "affiliated"}, "single documents"),
        ({"tags": ["a/b"]}, "tags"),
        ({"alert_on": ["rain"]}, "changed, price_drop, back_in_stock"),
    ],
)
def test_unusable_settings_are_refused(shops, given, cause):
    with pytest.raises(InvalidError, match=cause):
        add(shops, **given)
