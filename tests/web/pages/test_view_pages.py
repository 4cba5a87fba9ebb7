import json
from dataclasses import replace
from itertools import combinations
from urllib.parse import quote

import pytest

from gatherer.accounts import users
from gatherer.run.queue import open_jobs
from gatherer.views.plan import (
    JoinRule,
    MatchMode,
    PollFrequency,
    RefreshPolicy,
    ViewPlan,
    ViewSource,
)
from gatherer.views.store import view_named
from tests.web.conftest import PASSWORD
from tests.web.pages.view_helpers import (
    BY_TITLE,
    CINEMA,
    cinema,
    cinemas,
    films,
    html,
    rows,
    settle,
    texts,
    upload,
)
from web.pages.view_schedules import describe_refresh, frequency_values, read_frequency
from web.view_graph import HEIGHT, WIDTH, draw

__all__ = ["cinema", "cinemas"]


def test_graph_is_layered_and_no_nodes_overlap_even_in_a_cycle():
    drawing = draw(CINEMA)
    north, south, both, cards = drawing.boxes
    assert north.y == south.y < both.y < cards.y
    assert north.x < both.x == cards.x < south.x
    assert [edge.label for edge in drawing.edges] == ["", "", "title = title"]
    ring = [ViewSource(a, "", master=b, join=BY_TITLE) for a, b in ("ab", "bc", "ca", "dd", "ez")]
    tangle = draw(replace(CINEMA, nodes=(*CINEMA.nodes, *ring)))
    assert len(tangle.boxes) == 9
    for one, other in combinations(tangle.boxes, 2):
        assert abs(one.x - other.x) > WIDTH or abs(one.y - other.y) > HEIGHT


@pytest.mark.parametrize(
    ("frequency", "words"),
    [
        (PollFrequency("00", "12", dayofweek="Fri"), "Fridays at 12:00"),
        (PollFrequency("5", "7"), "Daily at 07:05"),
        (PollFrequency("0"), "Every hour"),
        (PollFrequency("*/15"), "Every 15 minutes"),
        (PollFrequency(hour="7"), "At * 7 * * *"),
        (PollFrequency("0", "7", dayofweek="Mon,Thu"), "At 0 7 * * Mon,Thu"),
        (PollFrequency(adaptive=True), "As often as it changes"),
    ],
)
def test_frequency_is_put_in_words_and_survives_its_form(frequency, words):
    source = ViewSource("a", "a", policy=RefreshPolicy.POLLING, frequency=frequency)
    assert describe_refresh(source) == words
    assert read_frequency(frequency_values(frequency), frequency) == frequency
    typed = read_frequency(frequency_values(frequency), None)
    assert describe_refresh(replace(source, frequency=typed)) == words


def test_rows_are_filtered_exported_and_shown_as_they_were(admin, cinema, cinemas, database, clock):
    page = admin.get("/views/cinema")
    assert "north Alien 1 1979 Ian Holm Someone Else" in rows(page)
    assert admin.get("/views/cinema/sources").text.count("just now") == 4
    narrowed = admin.get("/views/cinema?where.title=Brazil&field=_source&value=south")
    assert [row.split()[:2] for row in rows(narrowed)] == [["south", "Brazil"]]
    then = quote(clock().isoformat())
    clock.advance(hours=1)
    cinemas.pages["/north"] = films("Alien", "Brazil", "Casablanca")
    asked = cinemas.asked("/south")
    admin.post("/views/cinema/refresh", source="north")
    settle(database)
    assert cinemas.asked("/south") == asked
    assert len(rows(admin.get("/views/cinema"))) == 5
    assert len(rows(admin.get(f"/views/cinema?as_of={then}"))) == 4
    lines = admin.get(f"/views/cinema/export?format=jsonl&as_of={then}").text.splitlines()
    assert {json.loads(line)["title"] for line in lines} == {"Alien", "Brazil", "Solaris"}
    dtorf = admin.get("/views/cinema/export?format=dtorf")
    assert "<OBJECTS" in dtorf.text
    assert "cinema.xml" in dtorf.headers["Content-Disposition"]
    for query in ("?as_of=soon", "?cursor=x", "?where.nothing=1", "/export?format=pdf"):
        assert admin.get(f"/views/cinema{query}").status_code == 400, query


def test_next_page_keeps_the_filter_and_gathered_text_stays_text(admin, cinemas, database):
    cinemas.pages["/north"] = films(*(f"&lt;script&gt;{number}" for number in range(60)))
    upload(admin, ViewPlan("long", CINEMA.nodes[:2]))
    settle(database)
    first = admin.get("/views/long?field=room&value=1")
    assert not html(first).css("main script")
    onward = next(a for a in html(first).css("a") if a.text() == "Next rows")
    second = admin.get(onward.attributes["href"].partition("#")[0])
    assert sorted(rows(first) + rows(second)) == sorted(f"north <script>{n} 1" for n in range(60))


def test_similar_join_shows_its_score(admin, cinemas, database):
    cinemas.pages["/south"] = films("Aliens", "Brazil", room="2")
    join = JoinRule((("title", "title"),), match=MatchMode.SIMILAR, threshold=0.6)
    upload(
        admin,
        ViewPlan("near", (CINEMA.nodes[0], ViewSource("s", "south", master="north", join=join))),
    )
    settle(database)
    scores = {int(text[:-1]) for text in texts(admin.get("/views/near"), ".view-rows .badge")}
    assert 60 <= min(scores) < max(scores) == 100


def test_failed_source_is_marked_stale_with_its_rows(admin, cinema, cinemas, database):
    cinemas.pages["/south"] = lambda handler: handler.answer(403)
    admin.post("/views/cinema/refresh")
    settle(database)
    page = admin.get("/views/cinema")
    assert texts(page, ".problem strong") == ["south cannot be read."]
    assert texts(page, ".view-rows .stale .badge") == ["Stale: south"] * 2
    assert "south cannot be read." in admin.get("/views").text
    report = html(admin.get("/views/cinema/runs")).css_first("tbody a").attributes["href"]
    assert "403" in texts(admin.get(report), ".messages.warn")[0]


def test_held_refresh_is_discarded_or_accepted(admin, cinemas, database):
    cinemas.pages["/north"] = films(*range(40))
    upload(admin, ViewPlan("one", CINEMA.nodes[:1]))
    settle(database)
    cinemas.pages["/north"] = films(0, 1)
    for decision, count in ("discard", 40), ("accept", 2):
        admin.post("/views/one/refresh", full="yes")
        settle(database)
        assert "38 rows" in texts(admin.get("/views/one"), ".held-changes")[0]
        assert "38 rows" in texts(admin.get("/"), "#inbox .held-changes")[0]
        admin.post(f"/views/one/runs/{decision}")
        settle(database)
        page = admin.get("/views/one")
        assert (len(rows(page)), "A refresh is held" in page.text) == (count, False)


def test_view_is_cancelled_paused_and_removed(admin, cinemas, database):
    upload(admin, CINEMA)
    assert "Waiting for a worker" in admin.get("/views/cinema/progress").text
    admin.post("/views/cinema/runs/cancel")
    assert admin.get("/views/cinema/progress").headers["HX-Refresh"] == "true"
    assert "No rows yet" in admin.get("/views/cinema").text
    admin.post("/views/cinema/pause")
    assert view_named(database, "cinema").site.paused
    admin.post("/views/cinema/remove")
    settle(database)
    assert admin.get("/views/cinema/progress").headers["HX-Redirect"] == "/views"
    assert admin.get("/views/cinema").status_code == 404


def test_read_only_user_sees_no_control_and_causes_no_fetch(visitor, cinema, cinemas, database):
    users.add_user(database, "guest", users.UserRole.READ_ONLY, PASSWORD)
    guest, asked = visitor(), len(cinemas.requests)
    guest.post("/login", username="guest", password=PASSWORD)
    for path in ("", "/cinema", "/cinema/sources", "/cinema/runs", "/cinema/plan"):
        page = guest.get(f"/views{path}")
        controls = html(page).css("main form[method=post], a[href*=edit], a[href*=add-view]")
        assert (page.status_code, controls) == (200, [])
    for path in ("/add-view", "/views/cinema/edit"):
        assert guest.get(path).status_code == guest.post(path, do="preview").status_code == 403
    assert guest.post("/views/cinema/refresh").status_code == 403
    assert (len(cinemas.requests), open_jobs(database)) == (asked, [])
