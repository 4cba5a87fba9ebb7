import csv
import io
import json
import random
import threading

import pytest
from lxml import etree
from sqlalchemy import column, select, table

from gatherer.admin import views
from gatherer.admin.held_runs import accept_run
from gatherer.alerts import channels
from gatherer.errors import InvalidError
from gatherer.store import sites
from gatherer.store.runs import RunStatus
from gatherer.views.plan import MatchMode, RefreshPolicy, Union, ViewPlan
from gatherer.views.rows import rows_of
from gatherer.views.store import freshness_of
from tests.gatherer.views.nodes import dependent, primary
from tests.marks import first_in_ci

CARDS = {
    "Tide": {"title": "Tide", "year": "2029"},
    "A/B?": {"year": "1999"},
    "Moss": {"year": "2030"},
}


@pytest.fixture
def cities(cinema):
    cinema.list("bh", {"title": "Tide", "room": "1"}, {"title": "A/B?", "room": "2"})
    cinema.list("sp", {"title": "Tide", "room": "7"}, {"title": "Unknown", "room": "8"})
    cinema.cards("card", CARDS)
    union = Union("Both", ("bh", "SP"))
    cinema.create(primary("BH"), primary("SP"), union, dependent("Card", "both", per_key=True))
    assert cinema.refresh().tally.added == 4
    return cinema


def test_union_is_left_joined_with_one_request_for_each_key(cities):
    assert cities.rows() == [
        {"title": "Tide", "room": "1", "year": "2029", "_source": "BH"},
        {"title": "A/B?", "room": "2", "year": "1999", "_source": "BH"},
        {"title": "Tide", "room": "7", "year": "2029", "_source": "SP"},
        {"title": "Unknown", "room": "8", "year": None, "_source": "SP"},
    ]
    assert cities.asked() == ["/bh", "/card/A%2FB%3F", "/card/Tide", "/card/Unknown", "/sp"]
    assert [site.name for site in sites.all_sites(cities.database)] == ["bh", "card", "sp"]


def test_refresh_asks_only_for_new_keys_and_keeps_the_past(cities, clock):
    then, before = clock(), cities.rows()
    cities.list("bh", {"title": "A/B?", "room": "3"}, {"title": "Moss", "room": "1"})
    assert str(cities.refresh().tally) == "1 added, 1 changed, 1 removed, 2 unchanged"
    assert cities.asked() == ["/bh", "/card/Moss", "/sp"]
    assert [row["_source"] for row in cities.rows() if row["title"] == "Tide"] == ["SP"]
    assert cities.rows(as_of=then) == before
    cities.refresh(source="sp")
    assert cities.asked() == ["/sp"]
    cities.refresh(full=True)
    assert len(cities.asked()) == 6


def test_failure_keeps_the_last_good_rows_and_marks_them_until_it_ends(cities):
    before, good = cities.rows(), dict(cities.server.pages)
    cities.server.pages["/bh"] = b"<films><film><title>Ti"
    cities.server.pages["/card/Tide"] = lambda handler: handler.answer(500)
    run = cities.refresh(full=True)
    marks = [["BH", "Card"], ["BH"], ["Card"], None]
    assert [row.pop("_stale", None) for row in cities.rows()] == marks
    assert [{k: v for k, v in row.items() if k != "_stale"} for row in cities.rows()] == before
    assert [bool(state.error) for state in freshness_of(cities.database, cities.view())] == [
        1,
        0,
        1,
    ]
    assert (run.status, "500" in run.report.stale[1]) == (RunStatus.PUBLISHED, True)
    cities.server.pages |= good
    cities.refresh()
    assert (cities.rows(), cities.asked()) == (before, ["/bh", "/card/Tide", "/sp"])


def test_collapse_is_held_and_told_until_it_is_accepted(cities, other_server):
    other_server.pages["/hook"] = b"ok"
    channels.add_channel(cities.database, other_server.url("/hook"), ["held"])
    before = cities.rows()
    cities.server.pages["/bh"] = b"<films/>"
    run = cities.refresh()
    assert (run.status, "BH gave 0 records, where it had 2" in run.cause) == (RunStatus.HELD, True)
    [gone] = run.report.changes
    assert gone.heading(held=True) == "2 rows of “BH” would be removed"
    assert [each.title for each in gone.samples] == [row["title"] for row in before[:2]]
    assert (cities.rows(), other_server.asked("/hook")) == (before, 1)
    accept_run(cities.database, cities.view().site)
    cities.shops.settle("view:v")
    assert cities.rows() == before[2:]


def test_field_that_empties_holds_the_refresh(cinema):
    cinema.list("bh", *({"title": f"T{n}", "room": "1"} for n in range(4)))
    cinema.create(primary("BH"))
    cinema.refresh()
    cinema.list("bh", *({"title": f"T{n}"} for n in range(4)))
    assert "0% of the records of BH have room" in cinema.refresh().cause


def test_dependents_to_any_depth_with_clashing_names_and_several_matches(cinema):
    cinema.list("bh", {"title": "Tide", "note": "new"}, {"title": "Moss"})
    cinema.list(
        "shows",
        *({"name": "Tide", "at": at, "note": "3D"} for at in ("Rex", "Roxy")),
        {"name": "Other", "at": "Lux"},
    )
    cinema.cards("hall", {"Rex": {"seats": "90"}, "Lux": {"seats": "1"}})
    shows = dependent("Shows", "BH", ("title", "name"))
    cinema.create(primary("BH"), shows, dependent("Hall", "Shows", ("at", "id"), per_key=True))
    cinema.refresh()
    assert list(cinema.rows()[0]) == ["title", "BH.note", "at", "Shows.note", "seats", "_source"]
    assert [(r["at"], r["seats"]) for r in cinema.rows()] == [
        ("Rex", "90"),
        ("Roxy", None),
        (None, None),
    ]
    assert "/hall/Lux" not in cinema.asked()
    cinema.refresh()
    assert cinema.asked() == ["/bh"]


def test_union_of_dependents(cinema):
    cinema.list("bh", {"title": "Tide"}, {"title": "Moss"})
    cinema.list("a", {"title": "Tide", "stars": "4"})
    cinema.list("b", {"title": "Tide", "stars": "2"})
    reviews = Union("Reviews", ("A", "B"), "BH")
    cinema.create(primary("BH"), dependent("A", "BH"), dependent("B", None), reviews)
    cinema.refresh()
    assert [row["stars"] for row in cinema.rows()] == ["4", "2", None]


@pytest.mark.parametrize(
    ("match", "years"),
    [
        (MatchMode.EXACT, [None] * 3),
        (MatchMode.FOLDED, ["1", None, None]),
        (MatchMode.SIMILAR, ["1", "2", None]),
    ],
)
def test_ways_of_matching(cinema, match, years):
    cinema.list("bh", *({"title": t} for t in ("Maré Alta!", "The Long Winters", "Deep Field 2")))
    titles = "mare  alta", "Long Winter, The", "Deep Field 3"
    cinema.list("years", *({"title": t, "year": str(n)} for n, t in enumerate(titles, 1)))
    cinema.create(primary("BH"), dependent("Years", "BH", match=match))
    cinema.refresh()
    assert [row["year"] for row in cinema.rows()] == years
    if match is MatchMode.SIMILAR:
        assert [row["Years._score"] for row in cinema.rows()] == [1, 0.968, None]


def test_two_keys_that_are_as_similar_give_no_match(cinema):
    cinema.list("bh", {"title": "The long night"}, {"title": "The low tide"})
    titles = "The long light", "The long fight", "The low tides"
    cinema.list("card", *({"title": title, "year": "1"} for title in titles))
    cinema.create(primary("BH"), dependent("Card", "BH", match=MatchMode.SIMILAR))
    cinema.refresh()
    assert [row["year"] for row in cinema.rows()] == [None, "1"]


def test_independent_sources_are_fetched_at_once(cinema):
    meeting = threading.Barrier(2, timeout=20)
    for name in ("bh", "sp"):
        cinema.list(name, {"title": name})
        page = cinema.server.pages[f"/{name}"]
        cinema.server.pages[f"/{name}"] = lambda h, page=page: (meeting.wait(), h.answer(200, page))
    cinema.create(primary("BH"), primary("SP"))
    assert cinema.refresh().tally.added == 2


def test_nested_values_survive_every_format(cinema):
    cinema.list("bh")
    cinema.server.pages["/bh"] = (
        b'<films><film id="1"><title>=1+1 &lt;b&gt;</title><cast><part>Pilot</part>'
        b"<part>Cook</part></cast><wind><from>E</from><force>3</force></wind></film></films>"
    )
    cinema.create(primary("BH"))
    cinema.refresh()
    nested = {"cast": ["Pilot", "Cook"], "wind": {"from": "E", "force": "3"}}
    assert cinema.rows() == [{"id": "1", "title": "=1+1 <b>", **nested, "_source": "BH"}]
    (line,) = csv.DictReader(io.StringIO(cinema.export("csv")))
    assert ({name: json.loads(line[name]) for name in nested}, line["title"]) == (
        nested,
        "'=1+1 <b>",
    )
    (found,) = etree.fromstring(cinema.export("dtorf").encode()).xpath("/OBJECTS/TUPLE[@type='BH']")
    assert found.xpath("ATOM/VALUE/text()") == ["BH", "1", "=1+1 <b>"]
    assert found.xpath("LIST[@type='cast']/ATOM/VALUE/text()") == ["Pilot", "Cook"]
    assert found.xpath("TUPLE[@type='wind']/ATOM[@type='force']/VALUE/text()") == ["3"]
    assert len(rows_of(cinema.database, cinema.view(), filters={"cast": "Cook"}).items) == 1


def test_rows_are_an_sql_table_and_are_paged_and_filtered(cities):
    def page(**how):
        return rows_of(cities.database, cities.view(), **how)

    first = page(filters={"title": "Tide"}, limit=1)
    second = page(filters={"title": "Tide"}, limit=1, cursor=first.next)
    assert ([r["room"] for r in first.items + second.items], second.next) == (["1", "7"], None)
    counts = [len(page(filters=f).items) for f in ({"year": ""}, {"_source": "SP"}, {"title": "%"})]
    assert counts == [1, 2, 0]
    with pytest.raises(InvalidError, match="no column colour"):
        page(filters={"colour": "red"})
    with cities.database.reading() as connection:
        years = connection.scalars(select(table(first.sql_name, column("year")))).all()
    assert sorted(years, key=str) == ["1999", "2029", "2029", None]


def test_fields_that_only_the_documents_can_tell_fail_the_first_refresh(cinema):
    cinema.list("bh", {"title": "Tide", "room": "1"})
    cinema.list("rain", {"title": "Monday", "mm": "3"})
    cinema.create(primary("BH", ("name",)))
    assert "unknown field of BH: name" in cinema.refresh().cause
    cinema.create(primary("BH"), primary("Rain"), Union("U", ("BH", "Rain")), name="w")
    assert "incompatible" in cinema.refresh("w").cause


def test_removed_view_keeps_its_history_and_frees_its_name(cities, clock):
    then = clock()
    views.remove(cities.database, cities.view())
    cities.shops.settle("bh")
    cities.create(primary("BH"), name="V")
    assert (len(cities.rows(as_of=then)), cities.rows()) == (4, [])


@pytest.mark.parametrize("seed", first_in_ci(range(3)))
def test_incremental_equals_rebuilt_after_any_series_of_changes(cinema, seed):
    chance = random.Random(seed)
    titles = [f"T{n}" for n in range(9)]
    cinema.cards("card", {t: {"maker": f"M{n % 4}"} for n, t in enumerate(titles) if n % 5})

    def change(name):
        some = chance.sample(titles, chance.randint(3, 6))
        if name == "maker":
            cinema.cards(name, {f"M{n}": {"born": str(chance.randint(1, 2))} for n in range(3)})
        elif name == "stars":
            cinema.list(name, *({"title": t, "stars": str(chance.randint(1, 2))} for t in some * 2))
        else:
            cinema.list(name, *({"id": str(n), "title": t} for n, t in enumerate(some)))

    changing = ["bh", "sp", "stars", "maker"]
    for name in changing:
        change(name)
    nodes = (
        primary("BH", ("id",)),
        primary("SP", ()),
        Union("Both", ("BH", "SP")),
        dependent("Stars", "Both", policy=RefreshPolicy.DEMAND),
        dependent("Card", "Both", per_key=True),
        dependent("Maker", "Card", ("maker", "name"), RefreshPolicy.DEMAND, per_key=True),
    )
    cinema.create(*nodes)
    cinema.create(*nodes, name="rebuilt", incremental=False)
    cinema.refresh()
    for _ in range(5):
        name = chance.choice(changing)
        change(name)
        runs = cinema.refresh(source=name), cinema.refresh("rebuilt")
        assert [run.status for run in runs] == [RunStatus.PUBLISHED] * 2
        assert cinema.rows() == cinema.rows("rebuilt")


def test_cards_that_stop_repeating_their_key_are_held_and_accepting_takes_them(cinema):
    cinema.list("bh", *({"title": title} for title in "ABC"))
    cinema.cards("card", {title: {"title": title, "year": "1"} for title in "ABC"})
    cinema.create(primary("BH"), dependent("Card", "BH", per_key=True))
    cinema.refresh()
    cinema.cards("card", {title: {"title": f"{title}!", "year": "2"} for title in "ABC"})
    run = cinema.refresh(full=True)
    assert ("gave a match" in run.cause, "another key" in run.report.warnings[0]) == (True, True)
    accept_run(cinema.database, cinema.view().site)
    cinema.shops.settle("view:v")
    assert [row["year"] for row in cinema.rows()] == [None] * 3


def test_few_new_keys_that_lack_a_field_are_no_collapse(cinema):
    cards = {title: {"year": "1", "stars": title in "ABC" and "4"} for title in "ABCDEF"}
    cinema.cards("card", cards)
    cinema.list("bh", *({"title": title} for title in "ABC"))
    cinema.create(primary("BH"), dependent("Card", "BH", per_key=True))
    cinema.refresh()
    cinema.list("bh", *({"title": title} for title in cards))
    assert cinema.refresh().tally.added == 3


def test_changed_plan_is_checked_against_the_last_records(cities):
    changed = ViewPlan("v", (primary("BH", ("titel",)),))
    with pytest.raises(InvalidError, match="unknown field of BH: titel"):
        views.save_view(cities.database, changed, replacing=cities.view())


def test_view_of_one_row_follows_its_identifiers_and_filters_on_empty_columns(cinema):
    cinema.list("bh", {"title": "Tide"})
    cinema.create(primary("BH"))
    cinema.refresh()
    cinema.list("bh", {"title": "Moss"})
    assert str(cinema.refresh().tally) == "1 added, 1 removed"
    assert len(rows_of(cinema.database, cinema.view(), filters={"_stale": ""}).items) == 1


def test_cast_of_one_is_a_list_like_the_others(cinema):
    cinema.list(
        "bh", {"title": "A", "cast": "<p>x</p>"}, {"title": "B", "cast": "<p>x</p><p>y</p>"}
    )
    cinema.create(primary("BH"))
    cinema.refresh()
    assert [row["cast"] for row in cinema.rows()] == [["x"], ["x", "y"]]


def test_page_about_a_film_named_like_a_notice_is_read(cinema):
    page = (
        "<!doctype html><h1>Error</h1><table><tr><td>Year<td>Room<tr><td>2029<td>1<tr><td>2030<td>2"
    )
    cinema.list("bh", {"title": "Error"})
    cinema.cards("card", {"Error": page.encode()})
    cinema.create(primary("BH"), dependent("Card", "BH", per_key=True))
    assert (cinema.refresh().report.stale, len(cinema.rows())) == ([], 2)


def test_csv_and_json_are_joined_by_their_own_names(cinema):
    cinema.list("bh")
    cinema.server.pages["/bh"] = b"Film Title,Room No.\nTide,1\nMoss,2\n"
    tide = b'{"Film Title": "Tide", "First Shown": 2029}'
    cinema.cards("card", {"Tide": tide, "Moss": b'{"error": "Not found"}'})
    card = dependent("Card", "BH", on=("Film Title", "Film Title"), per_key=True)
    cinema.create(primary("BH", ("Film Title",)), card)
    assert cinema.refresh().report.warnings == []
    assert cinema.rows() == [
        {"Film Title": "Tide", "Room No.": "1", "First Shown": "2029", "_source": "BH"},
        {"Film Title": "Moss", "Room No.": "2", "First Shown": None, "_source": "BH"},
    ]


def test_a_boolean_is_its_text_and_matches_no_number(cinema):
    cinema.list("bh")
    cinema.server.pages["/bh"] = b'[{"title": "Tide", "new": true}, {"title": "Moss", "new": 1}]'
    cinema.list("card", {"new": "true", "label": "word"}, {"new": "1", "label": "number"})
    cinema.create(primary("BH"), dependent("Card", "BH", on=("new", "new")))
    cinema.refresh()
    for value, label in (("true", "word"), ("1", "number")):
        (row,) = rows_of(cinema.database, cinema.view(), filters={"new": value}).items
        assert (row["new"], row["label"]) == (value, label)
