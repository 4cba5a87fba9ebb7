from gatherer.store.preferences import set_access
from tests.web.roles import route_table, token_client, url_of


def test_every_route_refuses_a_parameter_that_it_does_not_take(app, database):
    client = token_client(app, database, admin=True)
    routes = [route for route in route_table() if route[1].startswith("/api/v1")]
    routes.remove(("GET", "/api/v1/views/<name>/rows"))  # Its parameters are a view's columns.
    for method, rule in routes:
        answer = client.open(f"{url_of(rule)}?_=1&nonsense=", method=method)
        assert (answer.status_code, answer.json["parameter"]) == (400, "nonsense"), rule


def test_the_error_says_what_was_meant_and_reaches_another_origin(app, database):
    client = app.test_client()
    assert client.get("/api/v1/products?brnad=x").status_code == 401
    set_access(database, public=True, origins=["*"])
    for path, hint in {
        "products?brnad=x": "brnad: Unknown parameter. Did you mean brand?",
        "products?brands=x": "Did you mean brand?",
        "products?maxPrice=1": "Did you mean max_price?",
        "products?query=x": "Did you mean q?",
        "changes?q=x": "This route takes cursor, limit.",
        "confirmations?q=x": "This route takes none.",
    }.items():
        answer = client.get(f"/api/v1/{path}", headers={"Origin": "https://front.example"})
        assert answer.json["error"].endswith(hint)
        assert answer.headers["Access-Control-Allow-Origin"] == "*"
    assert client.options("/api/v1/products?brnad=x").status_code == 200
    assert client.get("/api/v1/products?_=1&_trace=x").status_code == 200
