"""Backups, retention, the commands and the documented SQL."""

import csv
import json
import re
from contextlib import closing
from pathlib import Path

import pytest
from click.testing import CliRunner

from gatherer.admin.runs import last_pruned, queue_job
from gatherer.cli import main
from gatherer.config.installation import InstallationSettings
from gatherer.errors import GoneError
from gatherer.run.queue import Task
from gatherer.store import row_tables
from gatherer.store.backups.dump import back_up
from gatherer.store.backups.restore import restore
from gatherer.store.database import Database
from gatherer.store.preferences import Retention, set_retention
from gatherer.tables import reader
from gatherer.tables.export import example_queries, export_rows
from mapper.tables.columns.types import ColumnType
from tests.gatherer.tables.pages import ALBA, BDLL, CLSC, EMBR, QUOTES, ask, page, priced, table
from tests.oracle.definitions import table_faults
from tests.oracle.lint import statement_faults
from tests.shops import Installation

MANUAL = Path(__file__).parents[3] / "docs/reference/tables.md"


def values(number, more=""):
    return (
        f"<l><i id='a' n='{number}' d='2026-03-01' at='2026-03-01T10:00:00.25' t='10:15'{more}/>"
        "<i id='b' big='9007199254740993'/></l>"
    ).encode()


def histories(shops):
    tables = reader.list_tables(shops.database, shops.site())
    return [list(export_rows(shops.database, each, "csv", past=True)) for each in tables]


@pytest.mark.long
@pytest.mark.parametrize("direction", [1, -1], ids=["to SQLite", "from SQLite"])
def test_backup_moves_tables_with_their_history_and_views(shops, tmp_path, clock, direction):
    with closing(Database(InstallationSettings(tmp_path / "second"), clock)) as second:
        source, target = (shops, Installation(second, shops.server))[::direction]
        target.gather(values("5", " other='x'"))
        target.gather(page(table(*QUOTES)), "stale")
        source.gather(values("0.000000000001234"))
        source.gather(values("2"))
        back_up(source.database, tmp_path / "b")
        restore(target.database, tmp_path / "b", force=True)
        assert histories(target) == histories(source)
        assert "0.000000000001234" in histories(target)[0][1]
        assert ask(target.database, "SELECT count(*) FROM t_shop_i_history") == [(3,)]
        assert target.gather(values("3", " new='y'")).report.tables.endswith(
            "1 changed, 1 unchanged"
        )
        assert target.gather(page(table(*QUOTES)), "stale").succeeded


def test_retention_removes_only_what_no_kept_time_shows(shops, quotes, clock):
    first = shops.gather(page(table(*QUOTES)))
    shops.gather(page(table(priced(ALBA, "1,10"), BDLL, CLSC, EMBR)))
    clock.advance(days=20)
    inside = clock()
    shops.gather(page(table(priced(ALBA, "1,20"), BDLL, CLSC, EMBR)))
    set_retention(shops.database, Retention(history_days=10))
    queue_job(shops.database, Task.PRUNE)
    shops.settle()
    assert "1 version of a table's row" in last_pruned(shops.database)
    assert [quotes.rows(as_of=time)[0][2] for time in (inside, None)] == ["1.1", "1.2"]
    assert len(reader.list_versions(shops.database, quotes.tables()["t_shop_cotacoes"], 9)) == 2
    with pytest.raises(GoneError):
        quotes.rows(as_of=first.finished_at)


def test_commands_list_export_drop_and_keep(shops, environment):
    def run(*words, code=0):
        result = CliRunner().invoke(main, ["table", *words], env=environment)
        assert result.exit_code == code, result.output
        return result.output

    formula = ("=1+1", "@cmd", "-0,50", "3")
    shops.gather(page(table(ALBA, priced(BDLL, "Não disp."), CLSC, EMBR, formula)))
    assert run("list") == "shop\tt_shop_cotacoes\tkept\t5\tCotações\n"
    header, *rows = csv.reader(run("export", "shop", "cotações").splitlines())
    assert header[2:4] == ["Preço Médio", "Preço Médio (as written)"]
    assert (rows[1][2:4], rows[4][:3]) == (["", "Não disp."], ["'=1+1", "'@cmd", "-0.5"])
    line = run("export", "shop", "t_shop_cotacoes", "--format", "jsonl").splitlines()[0]
    assert json.loads(line)["values"]["Preço Médio"] == 0.92
    assert "shop has no table x" in run("export", "shop", "x", code=1)
    assert "not a time" in run("list", "--as-of", "soon", code=2)
    run("drop", "shop", "t_shop_cotacoes")
    assert "\tdropped\t0\t" in run("list", "shop")
    assert len(run("export", "shop", "t_shop_cotacoes", "--history").splitlines()) == 6
    run("keep", "shop", "t_shop_cotacoes")
    assert "\tkept\t5\t" in run("list", "shop")


def test_documented_and_suggested_queries_run(shops, clock):
    clock.advance(hours=12)
    for price in ("0,92", "70,00", "0,95"):
        shops.gather(page(table(priced(ALBA, price), BDLL, CLSC, EMBR)), "bolsa")
        clock.advance(days=1)
    groups = "<group><name>Home</name><group><name>Lamps</name></group></group>"
    shops.gather(f"<groups>{groups}</groups>".encode(), "tree")

    def answers(script):
        found = (ask(shops.database, query) for query in script.split(";") if query.strip())
        return [[" ".join(str(v).rstrip("0")[:10] for v in row) for row in rows] for rows in found]

    documented = "".join(re.findall(r"```sql\n(.*?)```", MANUAL.read_text(), re.DOTALL))
    latest, highest, as_of, over_time, first, period, nested = answers(documented)
    assert (latest[0], len(latest), highest) == ("ALBA3 0.95", 4, ["BARDELLA"])
    assert (as_of[0][:7], first) == ("ALBA3 7", ["BARDELLA"])
    assert [row[:10] for row in over_time] == ["2030-01-01", "2030-01-02", "2030-01-03"]
    assert (len(period), nested) == (2, ["Home Lamps"])
    stored = reader.table_named(shops.database, shops.site("bolsa"), "Cotações")
    assert list(map(len, answers(example_queries(shops.database, stored, 1)))) == [4, 4, 3]


def test_tables_and_views_are_sound_on_oracle():
    columns = {f"a_{kind}": kind for kind in ColumnType if kind is not ColumnType.INTEGER}
    assert table_faults(row_tables.rows_table("t_a", columns)) == []
    for query in row_tables.view_queries("t_a", columns, "oracle").values():
        view = query.subquery()
        assert statement_faults(view.select().where(view.c.a_text == view.c.document)) == []
