from gatherer.accounts.tokens import create_token
from tests.shops import KITCHEN, feed
from tests.web.api.test_admin_api import caller

PLAN = '<WEBVIEW name="All"><PRIMARY name="Shop">{}<FETCH agent="shop"/></PRIMARY></WEBVIEW>'


def test_view_is_managed_and_served(app, shops):
    admin, reader = (caller(app, create_token(shops.database, "t", admin=a)) for a in (True, False))
    shops.server.pages["/shop"] = feed(*KITCHEN)
    shops.add()
    local = PLAN.format('<REFRESH policy="pushing"><LOCATION name="feed.xml"/></REFRESH>')
    assert "local file" in admin("PUT /admin/views/All", 400, data=local).json["error"]
    admin("PUT /admin/views/All", data=PLAN.format(""))
    admin("POST /admin/views/All/refresh", 202)
    shops.settle()
    assert admin("GET /admin/sites/view:All/runs").json["items"][0]["tally"]["added"] == 4
    (view,) = reader("GET /views").json["items"]
    assert (view["rows"], view["sources"][0]["stale"]) == (4, False)
    first = reader("GET /views/all/rows?brand=Fjellby&limit=1").json
    second = reader(f"GET /views/all/rows?brand=Fjellby&limit=1&cursor={first['next']}").json
    assert [row["id"] for row in first["items"] + second["items"]] == ["K1", "K2"]
    assert len(reader("GET /views/all/rows?_=1").json["items"]) == 4
    assert reader("GET /views/all/rows?_source=other").json["items"] == []
    assert reader("GET /views/All/rows?colour=red", 400).json["parameter"] == "colour"
    assert reader("GET /views/All/export?format=dtorf").text.count("<TUPLE") == 4
    assert app.test_client().get("/api/v1/views").status_code == 401
    assert "<WEBVIEW" in admin("GET /admin/views/All").text
    assert admin("GET /admin/sites/shop").json["dependent_views"] == ["All"]
    assert admin("DELETE /admin/sites/shop", 202).json["dependent_views"] == ["All"]
    shops.settle()
    assert reader("GET /views").json["items"][0]["sources"][0]["problem"] == "removed"
    admin("DELETE /admin/views/All")
    shops.settle("view:All")
    reader("GET /views/All/rows", 404)
