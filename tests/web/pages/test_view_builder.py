import io
from dataclasses import replace

from gatherer.views.plan import (
    JoinRule,
    MatchMode,
    OutputColumn,
    PollFrequency,
    RefreshPolicy,
    Union,
    ViewPlan,
    ViewSource,
)
from gatherer.views.plan_file import dump_plan, load_plan
from gatherer.views.store import all_views, view_named
from tests.shop_views import rows_of
from tests.web.pages.view_helpers import (
    CINEMA,
    choose,
    cinema,
    cinemas,
    draft,
    films,
    html,
    press,
    rows,
    settle,
    texts,
    upload,
)

__all__ = ["cinema", "cinemas"]


def test_view_of_pages_is_built_and_saved_without_a_script(admin, cinemas, database):
    cinemas.pages["/south"] = cinemas.pages["/south"].replace(b"title>", b"Name>")
    page = admin.get("/add-view")
    assert texts(page, ".source-list strong") == ["north", "south"]
    page = choose(admin, press(admin, choose(admin, page, "north"), "pick rows"), "south")
    page = choose(admin, press(admin, page, "pick columns"), "cards")
    assert texts(page, ".open .status") == [
        "3 of 4 rows found a match. The other is kept, with these columns empty, such as Solaris."
    ]
    assert len(rows(press(admin, page, unmatched="drop"))) == 3
    assert (cinemas.asked("/north"), all_views(database)) == (1, [])

    saved = press(admin, page, "save")
    assert saved.location == "/views/north%20and%20south%20with%20cards"
    settle(database)
    assert rows_of(database, "title", "year", name="north and south with cards") == [
        ("Alien", "1979"),
        ("Brazil", "1985"),
        ("Brazil", "1985"),
        ("Solaris", None),
    ]
    taken = press(admin, page, "save", view_name="North and South with cards")
    assert taken.status_code == 400
    assert "already a view" in texts(taken, "#view_name-hint")[0]


def test_opening_every_step_changes_nothing(admin, cinemas, database):
    weekly = PollFrequency("00", "12", dayofweek="Fri")
    north = ViewSource("North", "north", "auto", ("room", "TITLE"), RefreshPolicy.POLLING, weekly)
    pairs = ("Title", "title"), ("room", "Room")
    join = JoinRule(pairs, match=MatchMode.SIMILAR, threshold=0.57)
    nodes = (
        north,
        ViewSource("alone", "south", frequency=weekly),
        ViewSource("s1", "south", master="north", join=join),
        ViewSource("s2", "north", join=join),
        Union("either", ("s1", "S2"), "NORTH"),
    )
    plan = ViewPlan("odd", nodes, incremental=False, zone="America/Sao_Paulo")
    assert upload(admin, plan).location == "/views/odd"
    page = admin.get("/views/odd/edit")
    assert texts(page, ".step h2") == [
        "Start from North",
        "Add rows from alone",
        "Add columns from s1",
        "Also look in s2",
    ]
    for step in "source 0", "source 1", "source 2", "source 3", "advanced":
        page = press(admin, page, f"open {step}")
    assert press(admin, page, "save").location == "/views/odd"
    assert view_named(database, "odd").plan == plan


def test_renaming_and_removing_a_step_reach_those_that_name_it(admin, cinema):
    page = press(admin, admin.get("/views/cinema/edit?node=0"), "add filter", node_name="up")
    assert draft(page).node("both").members == ("up", "south")
    assert press(admin, page, "save").status_code == 400
    page = press(admin, page, "remove source 0", value="Brazil")
    assert draft(page).node("cards").master == "south"
    assert [row.split()[:3] for row in rows(page)] == [["Brazil", "2", "1985"]]


def test_columns_are_chosen_renamed_and_ordered_and_a_new_step_adds_its_own(admin, cinemas):
    page = press(admin, choose(admin, admin.get("/add-view"), "north"), "add columns")
    assert "2 columns named room" in texts(press(admin, page, **{"name-0": "Room"}), ".wrong")[0]
    page = press(admin, page, 'up ["north", "room"]', **{"name-0": "Film"})
    assert texts(page, ".view-rows th") == ["room", "Film"]
    page = choose(admin, press(admin, page, "pick columns", **{"keep-0": []}), "cards")
    assert texts(page, ".view-rows th") == ["Film", "year", "actor"]
    assert texts(press(admin, page, "remove source 1"), ".view-rows th") == ["Film"]


def test_mistake_is_beside_its_field_and_what_was_typed_is_kept(admin, cinema):
    page = admin.get("/views/cinema/edit?node=3")
    for typed, message in (
        ({"node_name": "NORTH"}, "already has a source named north"),
        ({"match": "similar", "threshold": "nan"}, "is a percentage"),
        ({"policy": "polling", "rhythm": "daily", "time": "25:00"}, "time of day"),
    ):
        refused = press(admin, page, "open source 0", view_name="kept", **typed)
        assert (refused.status_code, message in texts(refused, ".hint.wrong")[0]) == (400, True)
        assert html(refused).css_first("[aria-invalid]").attributes["value"] in typed.values()
        assert html(refused).css_first("#view_name").attributes["value"] == "kept"
    page = press(admin, page, "open advanced")
    assert "starts with WEBVIEW" in texts(press(admin, page, xml="<a/>"), ".hint.wrong")[0]
    edited = press(admin, page, "open ", xml=dump_plan(ViewPlan("cinema", CINEMA.nodes[:1])))
    assert texts(edited, ".step h2") == ["Start from north"]


def test_column_that_is_gone_is_mapped_from_the_views_page(admin, cinema, cinemas, database):
    cinemas.pages["/south"] = films("Alien", "Solaris", room="2").replace(b"title>", b"film_name>")
    admin.post("/views/cinema/refresh")
    settle(database)
    assert "south no longer has the column title." in admin.get("/views").text
    link = html(admin.get("/views/cinema")).css_first(".problem a")
    assert link.text() == "Choose the column to use"
    page = admin.get(link.attributes["href"])
    assert press(admin, page, "save", **{"from-0": "=film_name"}).location == "/views/cinema"
    settle(database)
    assert rows_of(database, "title", "year", name="cinema")[2] == ("Alien", "1979")
    assert texts(admin.get("/views/cinema"), ".problem") == []


def test_rare_column_that_the_preview_misses_does_not_stop_a_save(admin, cinemas, database):
    cinemas.pages["/north"] = films("Alien", "a", "b", "c", "d", "Brazil")
    cinemas.pages["/card/Brazil"] = (
        b"<card><title>Brazil</title><year>1985</year><cut>long</cut></card>"
    )
    nodes = CINEMA.nodes[0], replace(CINEMA.nodes[3], master="north")
    upload(admin, ViewPlan("cuts", nodes, columns=(OutputColumn("cards", "cut", "Cut"),)))
    settle(database)
    assert press(admin, admin.get("/views/cuts/edit"), "save").location == "/views/cuts"


def test_imported_plan_with_faults_opens_in_the_builder(admin, cinemas):
    page = upload(admin, ViewPlan("old", (ViewSource("Cartaz", "cartaz_bh.pl"),)))
    assert page.status_code == 400
    assert "unknown site as its agent: cartaz_bh.pl" in texts(page, ".open .status")[0]
    page = choose(admin, press(admin, page, "pick replace"), "north")
    assert press(admin, page, "save").location == "/views/old"
    (source,) = load_plan(admin.get("/views/old/plan.xml").data).nodes
    assert (source.name, source.site) == ("Cartaz", "north")
    assert "starts with WEBVIEW" in admin.post("/import-view", file=(io.BytesIO(b"<a/>"), "a")).text
    assert "Choose a WEBVIEW plan" in admin.post("/import-view").text


def test_local_file_is_neither_saved_nor_previewed(admin, database, tmp_path):
    (file := tmp_path / "films.xml").write_bytes(films("Private", "Too"))
    source = ViewSource("a", "", policy=RefreshPolicy.PUSHING, location=str(file))
    page = upload(admin, ViewPlan("local", (source,)))
    for do in ("open source 0", "add filter", "add columns", "save"):
        shown = press(admin, page, do).text
        assert ("names a local file" in shown, "Private" in shown) == (True, False)
    assert all_views(database) == []
