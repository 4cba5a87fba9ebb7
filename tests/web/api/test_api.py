import json

import pytest

from gatherer.accounts.tokens import create_token, revoke_token
from gatherer.store.preferences import set_access
from tests.shops import KITCHEN, feed, gtin, item


@pytest.fixture
def api(app, shops):
    shops.gather(feed(KITCHEN[0] | {"gtin": gtin(1)}, *KITCHEN[1:]))
    client = app.test_client()
    client.environ_base["HTTP_AUTHORIZATION"] = f"Bearer {create_token(shops.database, 'test')}"
    return lambda path, **more: client.get(f"/api/v1{path}", **more)


def ids(response):
    return [row["id"] for row in response.json["items"]]


def test_reading_needs_a_valid_token_unless_it_is_public(app, database):
    client, token = app.test_client(), create_token(database, "gone")
    revoke_token(database, 1)
    for headers in ({}, {"Authorization": f"Bearer {token}"}, {"Authorization": "Bearer é"}):
        for path in ("products?limit=x", "products/1", "groups/1", "changes", "sites", "export"):
            response = client.get(f"/api/v1/{path}", headers=headers)
            assert (response.status_code, response.headers["WWW-Authenticate"]) == (401, "Bearer")
    assert client.get("/healthz").json == {"status": "ok"}
    set_access(database, public=True, origins=[])
    forgiven = {"corrected": None, "ignored_words": [], "total_estimated": False}
    assert client.get("/api/v1/products").json == {"items": [], "next": None, "total": 0} | forgiven


def test_search_gives_the_contracts_fields(api):
    (row,) = api("/products?q=kettle&site=shop&brand=fjellby&min_price=30&max_price=34.90").json[
        "items"
    ]
    expected = {
        "id": "K1",
        "title": "Steel kettle",
        "price": "34.90",
        "currency": "EUR",
        "url": None,
    }
    expected |= {"image": None, "brand": "Fjellby", "gtin": gtin(1), "availability": None}
    expected |= {"category": "Kitchen > Kettles", "description": None, "site": "shop", "group": "1"}
    assert expected.items() <= row.items()


def test_empty_parameters_are_no_filters(api):
    assert (
        len(ids(api("/products?q=&site=&brand=&min_price=&max_price=&sort=&limit=&cursor="))) == 4
    )


def test_pages_follow_the_cursor(api):
    first = api("/products?sort=-price&limit=3")
    second = api(f"/products?sort=-price&limit=3&cursor={first.json['next']}")
    assert (ids(first), ids(second), second.json["next"]) == (["K4", "K2", "K1"], ["K3"], None)


def test_errors_are_json_and_name_the_parameter(api):
    for query in (
        "limit=0", "limit=many", "limit=1001", "min_price=cheap", "min_price=NaN", "max_price=-1",
        "min_price=5&max_price=1", "sort=colour", "cursor=nonsense", "cursor=%C3%A9", "as_of=soon",
        "facets=colour", "availability=maybe", "currency=euros", "grouped=perhaps", "q=%00",
    ):  # fmt: skip
        response, name = api(f"/products?{query}"), query.partition("=")[0]
        assert (response.status_code, response.json["parameter"]) == (400, name)
        assert response.json["error"].startswith(f"{name}: ")
    for path in ("/nowhere", "/products/99", f"/products/{10**30}", "/groups/99"):
        assert (api(path).status_code, api(path).mimetype) == (404, "application/json")
    assert ids(api("/products?min_price=1e400")) == []


def test_etag_holds_until_the_catalogue_changes(api, shops):
    known = {"If-None-Match": api("/products?limit=1").headers["ETag"]}
    assert api("/products?limit=1", headers=known).status_code == 304
    shops.gather(feed(*KITCHEN[:3]))
    assert api("/products?limit=1", headers=known).status_code == 200


def test_only_listed_origins_may_call_from_a_page(api, app, database):
    set_access(database, public=False, origins=["https://search.example/"])
    preflight = app.test_client().options(
        "/api/v1/products", headers={"Origin": "https://search.example"}
    )
    assert preflight.headers["Access-Control-Allow-Origin"] == "https://search.example"
    assert "Authorization" in preflight.headers["Access-Control-Allow-Headers"]
    other = api("/products", headers={"Origin": "https://other.example"})
    assert "Access-Control-Allow-Origin" not in other.headers


def test_history_as_of_groups_changes_and_export(api, shops, clock):
    then, cursor = clock().isoformat(), api("/changes").json["next"]
    shops.gather(feed(KITCHEN[0] | {"price": "30.00 EUR", "gtin": gtin(1)}, *KITCHEN[1:3]))
    shops.gather(feed(item("B1", "Kettle", "25.00 EUR", gtin=gtin(1))), name="b")
    assert [point["price"] for point in api("/products/1").json["history"]] == ["34.90", "30.00"]
    assert api(f"/products?q=kettle&as_of={then}").json["items"][0]["price"] == "34.90"
    assert api("/products/4").json["listed"] is False
    assert ids(api("/groups/1")) == ["B1", "K1"]
    (row,) = api("/products?q=steel&grouped=true").json["items"]
    assert (row["offer_count"], row["lowest_price"]) == (2, "25.00")
    changes = [
        (c["change"], c["product"]["id"]) for c in api(f"/changes?cursor={cursor}").json["items"]
    ]
    assert changes == [("upsert", "K1"), ("delete", "K4"), ("upsert", "B1")]
    assert json.loads(api("/export?site=b").text)["id"] == "B1"


def test_openapi_document_describes_the_real_answers(api, app):
    spec = app.test_client().get("/api/v1/openapi.json").json
    described = spec["components"]["schemas"]
    page = api(
        "/products?grouped=true&group_variants=true&facets=brand,site&display_currency=EUR"
    ).json
    for name, answer in (
        ("Page", api("/products?facets=brand&serves=PT&display_currency=EUR").json),
        ("Result", page["items"][0]),
        ("ProductDetail", api("/products/1?display_currency=EUR").json),
        ("Group", api("/groups/1?display_currency=EUR").json),
        ("GroupPricePoint", api("/groups/1?display_currency=EUR").json["history"][0]),
        ("CheapestOffer", page["items"][0]["cheapest"]),
        ("Changes", api("/changes").json),
        ("Site", api("/sites").json["items"][0]),
        ("Error", api("/products?limit=0").json),
    ):
        assert answer.keys() == described[name]["properties"].keys()
    parameters = {each["name"] for each in spec["paths"]["/api/v1/products"]["get"]["parameters"]}
    assert parameters >= {"q", "site", "brand", "min_price", "max_price", "sort", "limit", "cursor"}
    assert all(path.startswith("/api/v1/") for path in spec["paths"])
