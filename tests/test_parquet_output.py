"""Every command and route that exports products, tables or views as CSV also does as Parquet."""

import io
import sys
from datetime import UTC, datetime, timedelta
from decimal import Decimal

import pyarrow.parquet as pq
from click.testing import CliRunner

from gatherer.accounts import users
from gatherer.accounts.tokens import create_token
from gatherer.cli import main
from tests.shops import KITCHEN, feed
from tests.web.conftest import PASSWORD, Browser
from web.app import create_app

PLAN = '<WEBVIEW name="All"><PRIMARY name="Shop"><FETCH agent="shop"/></PRIMARY></WEBVIEW>'
ORDERS = "<r><o id='01'><l sum='2.50'/><l sum='1.25'/></o><o id='02'><l sum='{}'/></o></r>"


def read(data):
    return pq.read_table(io.BytesIO(data))


def test_every_command_and_route(shops, database, environment, clock, tmp_path, monkeypatch):
    def run(command, code=0):
        result = CliRunner().invoke(main, command, env=environment, catch_exceptions=False)
        assert result.exit_code == code, result.output
        return result.stdout_bytes

    clock.time = datetime.now(UTC) - timedelta(minutes=1)  # The commands go by the real time.
    monkeypatch.chdir(tmp_path)
    goods = feed(*KITCHEN).replace(b"Fjellby", b"=1+1")
    (tmp_path / "feed.xml").write_bytes(goods)
    (tmp_path / "plan.xml").write_text(PLAN)
    shops.gather(goods)
    shops.gather(ORDERS.format("3.00").encode(), "books")
    shops.gather(ORDERS.format("4.00").encode(), "books")
    run("view create plan.xml")
    run("view refresh All")
    users.set_password(database, PASSWORD)
    admin = Browser(create_app(database))
    admin.log_in()
    token = {"Authorization": f"Bearer {create_token(database, 'test')}"}

    exports = {
        "export": ["/products.parquet", "/api/v1/export?format=parquet"],
        "view export All": [f"{api}/views/All/export?format=parquet" for api in ("", "/api/v1")],
        "table export books l --history": [
            f"{api}/sites/books/tables/l/export?format=parquet&history=1" for api in ("", "/api/v1")
        ],
    }
    found = []
    for command, routes in exports.items():
        found.append(read(run(f"{command} --format parquet")))
        path = run(f"{command} --format parquet --folder out").decode().strip()
        assert pq.read_table(path) == found[-1]
        for route in routes:
            assert read(admin.get(route, headers=token).data) == found[-1], route
    products, view, history = found

    mapped = read(run("map feed.xml --format parquet"))
    assert products.select(mapped.column_names).sort_by("id") == mapped.sort_by("id")
    assert products.column_names == run("export --format csv").decode().split("\r\n")[0].split(",")
    types = {field.name: str(field.type) for field in products.schema}
    assert [types[name] for name in ("price", "key", "confirmed_at", "images", "gtin")] == [
        "decimal128(18, 2)",
        "int64",
        "timestamp[us, tz=UTC]",
        "list<element: string>",
        "string",
    ]
    assert "=1+1" in products["brand"].to_pylist()
    assert view["_source"].to_pylist() == ["Shop"] * len(KITCHEN)
    assert history["@sum"].to_pylist()[:2] == [Decimal("2.50"), Decimal("1.25")]

    first = history["valid_from"][0].as_py().isoformat()
    run(f"table export books --as-of {first} --format parquet --folder then")
    orders, lines = (pq.read_table(f"then/t_books_{name}.parquet").to_pylist() for name in "ol")
    ids = {order["row_id"]: order["@id"] for order in orders}
    joined = [(ids[line["parent_row_id"]], line["@sum"]) for line in lines]
    assert joined == [("01", 2.5), ("01", 1.25), ("02", 3)]
    run("table export books --format parquet", code=2)

    monkeypatch.setitem(sys.modules, "pyarrow.parquet", None)
    for routes in exports.values():
        refused = admin.get(routes[1], headers=token)
        assert (refused.status_code, "pip install" in refused.text) == (409, True)
