"""The Data tab and the API of tables."""

import pytest
from selectolax.lexbor import LexborHTMLParser

from gatherer.accounts import users
from gatherer.accounts.tokens import create_token
from gatherer.store.preferences import set_access
from tests.gatherer.tables.pages import ALBA, BDLL, CLSC, EMBR, page, priced, table

TABLE = "/sites/shop/tables/t_shop_cotacoes"
HOSTILE = ("=A1", "<script>alert(1)</script>", "1,00", "1")


@pytest.fixture
def runs(shops):
    prices = ("0,92", "Não disp.", "1,25")
    return [shops.gather(page(table(priced(ALBA, p), BDLL, CLSC, EMBR, HOSTILE))) for p in prices]


@pytest.fixture
def api(app, database):
    client = app.test_client()
    client.environ_base["HTTP_AUTHORIZATION"] = f"Bearer {create_token(database, 'test')}"
    return lambda path, **query: client.get(f"/api/v1{path}", query_string=query)


def tree(response):
    assert response.status_code == 200, response.text
    return LexborHTMLParser(response.text)


def follow(browser, response, label):
    link = next(a for a in tree(response).css("main a:not(.tabs a)") if a.text().strip() == label)
    return browser.get(link.attributes["href"])


def column(response, at):
    return [cell.text() for cell in tree(response).css(f".rows td:nth-child({at})")]


def test_admin_browses_to_a_version_and_to_a_rows_chart(admin, runs):
    rows = follow(admin, admin.get("/sites/shop/tables"), "Cotações")
    assert (column(rows, 4)[:2], column(rows, 3)[-1]) == (["1.25", "66.50"], HOSTILE[1])
    assert "FROM t_shop_cotacoes_history" in rows.text
    oldest = tree(rows).css(".versions a")[-1].attributes["href"]
    assert column(admin.get(oldest), 4)[0] == "0.92"
    assert ",0.92," in follow(admin, admin.get(oldest), "Export CSV").text
    assert "\r\n'=A1," in follow(admin, rows, "Export history").text
    history = follow(admin, rows, "Versions")
    assert column(history, 2) == ["1.25", "Não disp.", "0.92"]
    assert tree(history).css_first(".chart path").attributes["d"].count("M") == 2


def test_rows_come_in_pages_and_nested_ones_by_parent(admin, shops):
    items = "".join(f"<i id='k{n}'><tag>a{n}</tag><tag>b{n}</tag></i>" for n in range(60))
    shops.gather(f"<l>{items}</l>".encode())
    second = follow(admin, admin.get("/sites/shop/tables/t_shop_i"), "Next rows")
    assert column(second, 2) == [f"k{n}" for n in range(50, 60)]
    assert column(follow(admin, follow(admin, second, "Versions"), "Its rows in tag"), 2) == [
        "a50",
        "b50",
    ]


def test_only_an_admin_drops_and_keeps(admin, visitor, shops, runs):
    users.add_user(shops.database, "reader", users.UserRole.READ_ONLY, "a long enough password")
    reader = visitor()
    reader.post("/login", username="reader", password="a long enough password")
    assert not any(
        tree(reader.get(url)).css("main [method=post]") for url in (TABLE, "/sites/shop/tables")
    )
    assert reader.post(f"{TABLE}/choice", choice="drop").status_code == 403
    for choice, count in (("drop", 0), ("keep", 5)):
        admin.post(f"{TABLE}/choice", choice=choice)
        shops.settle()
        assert len(column(admin.get(TABLE), 2)) == count


@pytest.mark.parametrize(
    ("ending", "status"),
    [
        ("x", 404),
        ("?as_of=soon", 400),
        ("?as_of=2001-01-01", 404),
        ("?cursor=x", 400),
        (f"/rows/{10**30}", 404),
    ],
)
def test_bad_addresses_are_explained(admin, runs, ending, status):
    assert admin.get(TABLE + ending).status_code == status


def test_api_lists_tables_and_a_rows_versions(api, runs):
    (found,) = api("/sites/shop/tables").json["items"]
    assert (found["sql_name"], found["rows"], found["state"]) == ("t_shop_cotacoes", 5, "kept")
    assert found["columns"][0] == {"name": "Código", "type": "text", "key": True}
    key = api(f"{TABLE}/rows").json["items"][0]["row"]
    versions = api(f"{TABLE}/rows/{key}").json["items"]
    assert [(v["values"]["Preço Médio"], v["texts"]) for v in versions] == [
        (0.92, {}),
        (None, {"Preço Médio": "Não disp."}),
        (1.25, {}),
    ]
    then = api(f"{TABLE}/rows", as_of=versions[0]["valid_from"]).json["items"][0]
    assert then == versions[0] | {"valid_to": None}
    assert "/api/v1/sites/{name}/tables/{table}/rows" in api("/openapi.json").json["paths"]


def test_cursor_stays_in_its_snapshot(api, shops, runs):
    first = api(f"{TABLE}/rows", limit=3).json
    shops.gather(page(table(HOSTILE, EMBR, CLSC)))
    rest = api(f"{TABLE}/rows", limit=3, cursor=first["next"]).json
    codes = [row["values"]["Código"] for row in first["items"] + rest["items"]]
    assert (codes, rest["next"]) == (["ALBA3", "BDLL4", "CLSC6", "EMBR3", "=A1"], None)
    assert api(f"{TABLE}/rows", parent=1, cursor=first["next"]).json["parameter"] == "cursor"


def test_api_has_the_catalogues_rules_of_access(app, database, runs):
    client, origin = app.test_client(), {"Origin": "https://front.example"}
    paths = [
        f"/api/v1{path}" for path in ("/sites/shop/tables", f"{TABLE}/rows", f"{TABLE}/rows/1")
    ]
    assert [client.get(path).status_code for path in paths] == [401] * 3
    set_access(database, public=True, origins=["https://front.example"])
    for path in paths:
        response = client.get(path, headers=origin)
        assert response.headers["Access-Control-Allow-Origin"] == "https://front.example"
        assert (
            client.get(path, headers={"If-None-Match": response.headers["ETag"]}).status_code == 304
        )


def test_a_boolean_is_never_shown_as_a_number(admin, api, shops):
    shops.gather(page(table(priced(ALBA, "TRUE"), priced(BDLL, "false"))))
    first = api(f"{TABLE}/rows").json["items"][0]
    assert first["values"]["Preço Médio"] is True
    shops.gather(page(table(ALBA, BDLL)))
    assert column(admin.get(f"{TABLE}/rows/{first['row']}"), 2) == ["0.92", "true"]
