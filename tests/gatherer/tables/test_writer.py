"""History, publishing and what failed runs leave."""

import random
import signal
import subprocess
import sys

import pytest
from sqlalchemy import inspect, text

from gatherer.admin.held_runs import accept_run
from gatherer.admin.runs import queue_job, queue_run
from gatherer.admin.sites import save_site, set_tables_kept
from gatherer.pipeline import endings
from gatherer.run.queue import Task
from gatherer.store.runs import RunStatus
from gatherer.store.site_sources import url_source
from gatherer.tables import shape_inference, writer
from gatherer.tables.row_diff import renumber
from gatherer.worker.loop import wait_for
from tests.gatherer.tables.pages import ALBA, BDLL, CLSC, EMBR, QUOTES, ask, page, priced, table
from tests.marks import first_in_ci

ALL = "SELECT codigo, preco_medio, opened_run, closed_run FROM t_shop_cotacoes_rows ORDER BY 1, 3"
OTHER = table(("a", "1"), ("b", "2"), caption="Moedas", header=("Moeda", "Valor"))


def made(database):
    found = inspect(database.engine)
    return sorted(n for n in (*found.get_table_names(), *found.get_view_names()) if n[:2] == "t_")


def test_only_changed_rows_are_written_and_the_past_stays(shops, quotes):
    first = shops.gather(page(table(ALBA, BDLL, CLSC)))
    keys = quotes.keys()
    second = shops.gather(page(table(EMBR, priced(ALBA, "0,95"), BDLL)))
    assert second.report.tables.endswith("1 added, 1 changed, 1 removed, 1 unchanged")
    assert second.report.schema_changes == []
    assert len(ask(shops.database, ALL)) == 5
    assert quotes.rows() == [
        ("EMBR3", "EMBRAER", "19.3", "400"),
        ("ALBA3", "ALBARUS", "0.95", "1000"),
        ("BDLL4", "BARDELLA", "66.5", "15"),
    ]
    assert [row[2] for row in quotes.rows(as_of=first.finished_at)] == ["0.92", "66.5", "0.5"]
    shops.gather(page(table(*QUOTES)))
    assert keys.items() <= quotes.keys().items()


def test_nested_rows_refer_to_their_parents_key_through_its_changes(shops):
    def tree(name):
        return (
            f"<groups><group id='a'><name>{name}</name><group id='b'/><group id='c'/></group>"
            "<group id='d'/></groups>"
        ).encode()

    shops.gather(tree("One"))
    assert shops.gather(tree("Uno")).report.tables.endswith("1 changed, 3 unchanged")
    join = "t_shop_group c JOIN t_shop_group p ON p.row_id = c.parent_row_id"
    assert ask(shops.database, f"SELECT c.id, p.name FROM {join} ORDER BY 1") == [
        ("b", "Uno"),
        ("c", "Uno"),
    ]
    keys = inspect(shops.database.engine).get_foreign_keys("t_shop_group_rows")
    assert (["parent_row_id"], "row_keys") in [
        (key["constrained_columns"], key["referred_table"]) for key in keys
    ]


def test_nothing_shows_before_publishing_and_a_failed_run_leaves_nothing(
    shops, quotes, monkeypatch
):
    shops.gather(page(table(*QUOTES)))
    before, stored, seen = quotes.rows(), ask(shops.database, ALL), []

    def fail(*_, **__):
        views = ("t_shop_cotacoes", "t_shop_cotacoes_history", "t_shop_moedas")
        counts = [ask(shops.database, f"SELECT count(*) FROM {view}")[0][0] for view in views]
        seen.append((list(quotes.tables()), quotes.rows(), counts))
        raise OSError("full")

    changed = page(table(priced(ALBA, "9,99"), BDLL, CLSC), OTHER)
    with monkeypatch.context() as patch:
        patch.setattr(endings, "publish", fail)
        assert shops.gather(changed).status is RunStatus.FAILED
    assert seen == [(["t_shop_cotacoes"], before, [4, 4, 0])]
    assert ask(shops.database, ALL) == stored
    assert not any("moedas" in name for name in made(shops.database))
    assert shops.gather(changed).status is RunStatus.PUBLISHED
    assert list(quotes.tables()) == ["t_shop_cotacoes", "t_shop_moedas"]


def test_clearing_does_not_wait_for_a_backup(shops):
    shops.gather(page(table(*QUOTES)))
    with shops.database.reading(frozen=True) as backup:
        backup.execute(text("SELECT * FROM runs")).all()
        assert shops.gather(page(OTHER)).status is RunStatus.HELD
    queue_job(shops.database, Task.PRUNE)
    shops.settle()
    assert not any("moedas" in name for name in made(shops.database))


def test_rows_keep_their_keys_when_the_site_moves(shops, quotes):
    shops.gather(page(table(*QUOTES)))
    keys, site = quotes.keys(), shops.site()
    shops.server.pages["/new"] = shops.server.pages["/shop"]
    save_site(shops.database, site, url_source(shops.server.url("/new")), site.settings)
    assert shops.gather().report.tables.endswith("4 changed")
    assert quotes.keys() == keys


KILLED = """
import os, sys
from gatherer.cli import main
from gatherer.run.context import RunContext

writing, left = RunContext.writing, int(sys.argv[1])

def counted(run):
    global left
    if sys._getframe(2).f_code.co_filename.endswith("tables/writer.py") and (left := left - 1) < 0:
        os.kill(os.getpid(), 9)
    return writing(run)

RunContext.writing = counted
main(["gather"])
"""


@pytest.mark.parametrize("transactions", first_in_ci([2, 4, 6]))
def test_killed_run_is_cleared_by_the_next(shops, quotes, environment, transactions):
    shops.gather(first := page(table(*QUOTES)))
    before, stored = quotes.rows(), ask(shops.database, ALL)
    wider = table(
        *((*row, "x") for row in QUOTES),
        header=("Código", "Empresa", "Preço Médio", "Quantidade", "Nota"),
    )
    shops.server.pages["/shop"] = page(wider, OTHER)
    killed = subprocess.run([sys.executable, "-c", KILLED, str(transactions)], env=environment)
    assert killed.returncode == -signal.SIGKILL
    assert quotes.rows() == before
    assert shops.gather(first).succeeded
    assert (ask(shops.database, ALL), len(made(shops.database))) == (stored, 3)
    shops.gather(page(wider, OTHER))
    assert [row[-1] for row in quotes.rows()] == ["x"] * 4


def test_vanished_tables_hold_the_run_and_rows_that_turn_over_do_not(shops, quotes):
    shops.gather(page(table(ALBA, BDLL, ("X1", "Y", "1,00", "1")), OTHER))
    assert shops.gather(page(table(CLSC, EMBR, ("X2", "Z", "1,00", "1")), OTHER)).succeeded
    held = shops.gather(page(OTHER))
    assert held.status is RunStatus.HELD and "3 of the site's 5 rows" in held.cause
    assert len(quotes.rows()) == 3
    accept_run(shops.database, shops.site())
    assert 'the table "Cotações" is gone; its history stays' in shops.settle().report.schema_changes
    assert (quotes.rows(), quotes.tables()["t_shop_cotacoes"].state) == ([], "gone")
    back = shops.gather(page(table(*QUOTES), OTHER))
    assert back.report.schema_changes == ['the table "Cotações" is back']


def test_dropped_table_keeps_its_history_and_can_be_kept_again(shops, quotes):
    first = shops.gather(page(table(*QUOTES), OTHER))
    keys = quotes.keys()

    def choose(kept):
        set_tables_kept(
            shops.database, shops.site(), [quotes.tables()["t_shop_cotacoes"]], kept=kept
        )
        assert shops.settle().status is RunStatus.PUBLISHED

    choose(False)
    shops.gather(page(table(priced(ALBA, "2,00"), BDLL, CLSC, EMBR), OTHER))
    assert (quotes.rows(), len(quotes.rows(as_of=first.finished_at))) == ([], 4)
    choose(True)
    assert (quotes.rows()[0][2], quotes.keys()) == ("2", keys)


def test_removing_a_site_closes_its_rows(shops, quotes):
    first = shops.gather(page(table(*QUOTES)))
    job = queue_run(shops.database, Task.REMOVE, shops.site())
    wait_for(shops.database, job)
    assert ask(shops.database, "SELECT * FROM t_shop_cotacoes") == []
    assert len(quotes.rows(as_of=first.finished_at)) == 4


def test_limits_warn_and_extra_columns_are_not_lost(shops, quotes, monkeypatch):
    monkeypatch.setattr(writer, "MAX_TABLES", 1)
    monkeypatch.setattr(shape_inference, "MAX_FIELDS", 3)
    tables, columns = shops.gather(page(OTHER, table(*QUOTES))).report.warnings
    assert tables.endswith('were not stored: "Moedas"') and columns.endswith(': "Quantidade"')
    assert quotes.rows()[0] == ("ALBA3", "ALBARUS", "0.92", '{"Quantidade": "1000"}')


def test_names_from_a_page_are_safe_and_distinct(shops, quotes):
    header = ('x"; DROP TABLE sites; --', "Select", "row_id", "100%", "가격", "é" * 90, "e" * 91)
    rows = [[f"{word}{n}" for word in "abcdefg"] for n in "xy"]
    shops.gather(page(table(*rows, caption="Ж" * 80, header=header)))
    (name,) = quotes.tables()
    assert list(quotes.tables()[name].shape.columns) == [
        *("x_drop_table_sites", "select_", "row_id_", "column_100_pct", "가격"),
        *("e" * 50, "e" * 48 + "_2"),
    ]
    assert ask(shops.database, f'SELECT "가격" FROM "{name}" ORDER BY 1') == [("ex",), ("ey",)]


def test_sites_with_like_names_do_not_share_a_table(shops):
    for name in ("a.b", "a-b"):
        shops.gather(page(table(*QUOTES)), name)
    assert {"t_a_b_cotacoes", "t_a_b_cotacoes_2"} < set(made(shops.database))


def test_numbers_and_times_come_back_as_they_went_in(shops, quotes):
    wanted = [
        ("a", "0.000000000001234", "2026-03-01T12:00:00+02:00", "12:30:05", "9007199254740993"),
        ("b", "1234567.891234567891", "2026-03-02T00:00:01+00:00", "00:00:00", "-1"),
    ]
    items = (f"<i k='{k}' n='{n}' at='{at}' t='{t}' big='{big}'/>" for k, n, at, t, big in wanted)
    shops.gather(f"<l>{''.join(items)}</l>".encode())
    assert quotes.rows("t_shop_i") == wanted


@pytest.mark.parametrize("seed", first_in_ci(range(4)))
def test_every_version_reads_back_after_any_series_of_changes(shops, quotes, seed):
    rng, versions = random.Random(seed), []
    for _ in range(8):
        codes = rng.choices("ABCDEFGH", k=7) if seed % 2 else rng.sample("ABCDEFGH", 6)
        rows = [(code, rng.choice(("1", "2.5", "n/a", "2026-03-01", "7"))) for code in codes]
        items = "".join(f"<i code='{code}'><v>{value}</v></i>" for code, value in rows)
        versions.append((shops.gather(f"<l>{items}</l>".encode()).finished_at, rows))
    assert [quotes.rows("t_shop_i", time) for time, _ in versions] == [r for _, r in versions]


@pytest.mark.parametrize("drift", [0, 1], ids=["newest first", "newest last"])
def test_many_insertions_in_one_place_move_no_row(drift):
    numbers = renumber([None] * 10)
    for turn in range(200):
        at = 5 + drift * turn
        after = renumber([*numbers[:at], None, *numbers[at:]])
        assert after == sorted({*numbers, after[at]}) and len(after) == len(numbers) + 1
        numbers = after


def test_rows_give_way_only_when_they_move_or_there_is_no_room():
    assert renumber([30, 10, 20])[1:] == [10, 20]
    crowded = renumber([1, None, 2, 3, 10**6])
    assert crowded == sorted(set(crowded)) and crowded[::4] == [1, 10**6]
