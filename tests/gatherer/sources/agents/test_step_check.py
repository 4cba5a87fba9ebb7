import pytest
from click.testing import CliRunner

from gatherer.cli import main
from gatherer.sources.agents.step_check import check_steps, page_after
from tests.gatherer.sources.agents.category_shop import CATEGORIES, NEXT, PRODUCTS, stock
from tests.gatherer.sources.agents.helpers import page

ABSENT = {"do": "link", "text": "Sale"}


@pytest.fixture
def shop(driven, server):
    stock(server)
    return lambda *steps: driven("/shop", *steps).site


@pytest.mark.parametrize(
    ("steps", "summaries"),
    [
        ((), "1 page, 1 page"),
        ((CATEGORIES, NEXT), "1 page, 2 pages, 4 pages, 4 pages"),
        ((CATEGORIES, NEXT, PRODUCTS), "1 page, 2 pages, 4 pages, 7 pages, 7 pages"),
        ((CATEGORIES, ABSENT, PRODUCTS), "1 page, 2 pages, fails, not reached, not reached"),
        ((PRODUCTS, CATEGORIES), "1 page, fails, not reached, not reached"),
    ],
)
def test_each_step_has_its_count_or_its_failure(database, shop, steps, summaries):
    reaches = check_steps(database, shop(*steps), {}, 20)
    assert ", ".join(reach.summary for reach in reaches) == summaries


def test_the_last_links_are_counted_and_only_samples_are_loaded(database, shop, server):
    del server.pages["/p/Tea-glass"]
    *_, last, _ = check_steps(database, shop(CATEGORIES, NEXT, PRODUCTS), {}, 20)
    assert [title for _, title in last.samples] == ["Enamel mug", "Iron pan", "Copper pan"]
    assert (last.count, "Tea-glass" in last.warnings[0]) == (6, True)
    assert sum(path.startswith("/p/") for path, _ in server.requests) == 4


@pytest.mark.parametrize(
    ("steps", "number", "warning"),
    [((CATEGORIES, PRODUCTS), 2, "has next pages"), ((NEXT, CATEGORIES), 1, "no next page")],
)
def test_next_pages_in_the_wrong_place_are_pointed_out(database, shop, steps, number, warning):
    reaches = check_steps(database, shop(*steps), {}, 20)
    assert [n for n, reach in enumerate(reaches) if warning in str(reach.warnings)] == [number]


def test_a_count_that_runs_out_of_time_is_a_lower_bound(database, shop, server):
    for number in range(2, 20_000):
        pager = f'<a href="?page={number + 1}">Next</a>'
        server.pages[f"/c/pans?page={number}"] = page(f"Pans {number}", pager)
    reaches = check_steps(database, shop(CATEGORIES, NEXT | {"limit": 20_000}), {}, 0.4)
    assert not any(reach.error or reach.is_complete for reach in reaches[1:])
    assert reaches[-1].summary.startswith(("at least", "not reached"))


def test_other_pages_of_a_step_are_shown_in_turn(database, shop):
    site = shop(CATEGORIES, ABSENT)
    shown = [page_after(database, site, 1, skipped) for skipped in range(3)]
    assert [(each.page.title, n) for each, n in shown] == [("Cups", 0), ("Pans", 1), ("Cups", 0)]


def test_the_command_names_the_step_that_fails(environment, shop):
    done = CliRunner().invoke(
        main, ["agent", "check", shop(CATEGORIES, ABSENT).name], env=environment
    )
    assert done.exit_code == 1
    assert "follow the links like /c/*\t2 pages\nfollow the link “Sale”\tfails" in done.stdout
