"""The examples at /docs, pasted into a shell against a real server."""

import json
import os
import re
import subprocess
import threading
from urllib.request import Request, urlopen

import pytest
from selectolax.lexbor import LexborHTMLParser
from werkzeug.serving import make_server

from gatherer.accounts.tokens import create_token
from gatherer.accounts.users import UserRole
from gatherer.admin.site_list import export_sites
from gatherer.admin.views import refresh, save_view
from gatherer.admin.watches import add_watch
from gatherer.catalog.groups.review import doubtful_pairs
from gatherer.views.plan_file import load_plan
from tests.gatherer.catalog.test_groups import gather_doubtful
from tests.gatherer.tables.pages import ALBA, BDLL, CLSC, table
from tests.gatherer.tables.pages import page as page_with
from tests.shops import feed, item
from tests.web.roles import user_client
from web.api_reference.examples import curl, sections

EXAMPLES = [example for section in sections() for example in section.examples]
PLAN = b'<WEBVIEW name="All"><PRIMARY name="Shop"><FETCH agent="a"/></PRIMARY></WEBVIEW>'
REPORTING_CURL = 'curl() { command curl -sS --noproxy "*" -w "\\n%{http_code}" "$@"; }\n'


@pytest.fixture
def address(app):
    server = make_server("127.0.0.1", 0, app, threaded=True)
    threading.Thread(target=server.serve_forever, args=(0.02,)).start()
    yield f"http://127.0.0.1:{server.server_port}"
    server.shutdown()
    server.server_close()


def test_every_route_has_one_example_that_calls_it(app):
    routes = {
        method + " " + re.sub(r"<(?:[^>]*:)?(\w+)>", r"{\1}", rule.rule): rule
        for rule in app.url_map.iter_rules()
        for method in rule.methods - {"HEAD", "OPTIONS"}
        if rule.rule.startswith(("/api/", "/metrics", "/healthz"))
    }
    assert sorted(example.route for example in EXAMPLES) == sorted(routes)
    for example in EXAMPLES:
        path = re.sub(r"\$?\{.*?\}", "1", example.url).partition("?")[0]
        called, _ = app.url_map.bind("localhost").match(path, example.method, return_rule=True)
        assert called is routes[example.route], example.route


def test_every_example_works_with_the_token_that_it_names_and_harms_no_site(
    admin, shops, address, monkeypatch
):
    database = shops.database
    gather_doubtful(shops, monkeypatch)
    shops.gather(page_with(table(ALBA, BDLL, CLSC)), "quotes")
    refresh(database, save_view(database, load_plan(PLAN)))
    shops.settle("a")
    pair, watch = doubtful_pairs(database, 1)[0], add_watch(database, 2, None).watch
    variables = {"KEY": pair.product.key, "OTHER": pair.other.key, "WATCH": watch.id}
    variables = {name: str(value) for name, value in variables.items()}
    tokens = {"No token": "", "Read token": create_token(database, "reader")}
    tokens["Admin token"] = create_token(database, "admin", admin=True)
    before = export_sites(database), shops.prices()

    cookie = admin.client.get_cookie("gatherer")
    with urlopen(Request(f"{address}/docs", headers={"Cookie": f"gatherer={cookie.value}"})) as got:
        routes = LexborHTMLParser(got.read()).css(".route")
    assert len(routes) == len(EXAMPLES)
    for route in routes:
        command, token = route.css_first("pre").text(), tokens[route.css_first("h3 .badge").text()]
        shell = ["sh", "-c", REPORTING_CURL + command]
        environment = {"PATH": os.environ["PATH"], "TOKEN": token, **variables}
        done = subprocess.run(shell, env=environment, capture_output=True, text=True, check=True)
        body, _, status = done.stdout.rpartition("\n")
        assert status.startswith("2"), (command, body)
        if route.id == "get-products":
            assert json.loads(body)["total"]
        elif route.id == "post-admin-preview":
            assert json.loads(body)["products"] == 3
        elif route.id == "post-admin-sites-name-token":
            tokens["Push or admin token"] = json.loads(body)["token"]
        if "-X " in command:
            shops.settle("a")
        if route.id in ("put-admin-sites-name-mapping", "post-admin-sites-name-answers"):
            assert shops.settle("api-practice").succeeded and len(shops.found("practice")) == 3
    assert (export_sites(database), shops.prices()) == before


def test_example_that_changes_something_names_nothing_real():
    assert [each.route for each in EXAMPLES if each.method != "GET" and each.value_names] == []


def test_only_an_admin_sees_the_installations_names(app, admin, shops):
    empty = app.test_client().get("/docs").text
    shops.gather(feed(item("1", "Samovarissimo"), item("2", "Pan")), "secret-shop")
    assert app.test_client().get("/docs").text == empty
    reader = user_client(app, shops.database, UserRole.READ_ONLY).get("/docs").text
    own = admin.get("/docs").text
    for name in "secret-shop", "Samovarissimo":
        assert name in own and name not in reader
    assert "There is no view yet" in own


def test_names_and_the_address_stay_text_in_a_shell():
    hostile = "$(echo x)`echo y`\"; '!"
    command = curl(EXAMPLES[0], f"http://localhost/{hostile}", {"word": hostile}, token=False)
    assert re.fullmatch(r'curl "[\w%/:?&=.]+"', command)
