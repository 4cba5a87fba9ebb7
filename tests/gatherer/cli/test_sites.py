import base64
import json

import pytest
import trustme

from gatherer.accounts import users
from gatherer.store.documents.fetches import run_fetches
from gatherer.store.fetching.visits import run_visits
from gatherer.store.runs import run_with_id
from gatherer.store.sites import all_sites, site_named
from tests.shops import KITCHEN, feed

SECRET = (
    "--user",
    "me",
    "--password",
    "s3cret",
    "--header",
    "X-Key: s3cret",
    "--cookie",
    "a=s3cret",
)


def test_credentials_are_sent_and_never_shown(run, server):
    server.pages["/f"] = feed(*KITCHEN)
    run("site", "add", "shop", server.url("/f"), *SECRET)
    run("gather")
    sent = server.requests[-1][1]
    assert sent["Authorization"] == "Basic " + base64.b64encode(b"me:s3cret").decode()
    assert (sent["X-Key"], sent["Cookie"]) == ("s3cret", "a=s3cret")
    commands = ("site show shop", "site list", "site export", "runs show 1 --log")
    shown = "".join(run(*command.split()).output for command in commands)
    assert "s3cret" not in shown
    assert all(text in shown for text in ("headers: X-Key", "step: ", "/f: 200 ("))


def test_credentials_stay_behind_when_a_site_moves_to_another_server(run, database, server):
    run("site", "add", "shop", server.url("/f"), *SECRET)
    run("site", "set", "shop", "--source", server.url("/g"), "--max-depth", 2)
    assert site_named(database, "shop").settings.http.password == "s3cret"
    run("site", "set", "shop", "--source", "http://127.0.0.2/g", "--token", "new")
    http = site_named(database, "shop").settings.http
    assert (http.password, http.headers, http.cookies, http.token) == (None, (), (), "new")


def test_site_list_goes_out_and_comes_back_the_same(run, database, server, tmp_path):
    trustme.CA().cert_pem.write_to_path(tmp_path / "ca.pem")
    flags = "--schedule", "0 4 * * *", "--time-zone", "Asia/Seoul", "--crawl", "--exclude", "*/cart"
    run(
        "site", "add", "가게", server.url("/f"), *SECRET, *flags, "--ca-bundle", tmp_path / "ca.pem"
    )
    run("site", "add", "pushed", "--push")
    run("site", "add", "local", tmp_path, "--currency", "eur")
    run("site", "pause", "local")

    def state():
        return [(s.name, s.source, s.settings, s.paused) for s in all_sites(database)]

    before, file = state(), tmp_path / "sites.json"
    file.write_text(run("site", "export").stdout, encoding="utf-16")
    assert run("site", "import", file).stdout == "0 added, 0 changed, 3 unchanged\n"
    file.write_text(run("site", "export", "--with-secrets").stdout, encoding="utf-8-sig")
    run("site", "remove", "가게")
    run("site", "remove", "pushed")
    run("site", "set", "local", "--max-age", 4)
    assert run("site", "import", file).stdout == "2 added, 1 changed, 0 unchanged\n"
    assert state() == before


@pytest.mark.parametrize(
    ("second", "cause"),
    [
        ({"name": "b", "source": "http://127.0.0.1/", "schedule": "often"}, "Site 2 (b)"),
        ({"name": "b", "source": "http://127.0.0.1/", "shedule": "1h"}, "shedule"),
        ({"name": "b", "push": True, "schedule": "1h"}, "no schedule"),
        ({"name": "b"}, "needs a source"),
        ({"name": "a", "source": "http://127.0.0.1/"}, "2 sites named a"),
        ("b", "a list of objects"),
    ],
)
def test_list_with_a_fault_changes_nothing(run, tmp_path, second, cause):
    listed = {"format": 1, "sites": [{"name": "a", "source": "http://127.0.0.1/"}, second]}
    (tmp_path / "sites.json").write_text(json.dumps(listed))
    assert cause in run("site", "import", tmp_path / "sites.json", code=1).stderr
    assert run("site", "list").stdout == ""


def test_bad_settings_are_named_in_one_line(run, shop, tmp_path):
    (tmp_path / "junk.pem").write_text("junk")
    for flags, cause in (
        (("--max-pages", "many"), "max_pages"),
        (("--delay", "nan"), "delay"),
        (("--deadline", 0), "deadline"),
        (("--header", "no colon"), "Name: value"),
        (("--header", "Host: other"), "itself"),
        (("--proxy", "proxy:3128"), "proxy must be a URL"),
        (("--ca-bundle", tmp_path / "junk.pem"), "PEM"),
        (("--gatherer", "affiliated", "--changes-only"), "affiliated"),
    ):
        (line,) = run("site", "set", shop, *flags, code=1).stderr.splitlines()
        assert cause in line


def test_gather_passes_over_paused_and_pushed_sites_unless_named(run, shop):
    run("site", "add", "pushed", "--push")
    run("site", "pause", shop)
    assert run("gather").stdout == ""
    assert "\tpaused\t0" in run("site", "list").stdout
    assert "unchanged" in run("gather", shop).stdout
    assert "pushes" in run("gather", "pushed", code=1).stderr
    run("site", "resume", shop)
    assert "unchanged" in run("gather").stdout


def test_preview_shows_a_crawl_and_saves_nothing(run, server):
    server.pages["/"] = b'<html><a href="a.xml">a</a> <a href="cart">b</a></html>'
    server.pages["/a.xml"] = feed(*KITCHEN)
    shown = run("preview", server.url("/"), "--exclude", "cart").stdout
    for text in ("a.xml\tXML with 4 products", "cart\tskipped", "Steel kettle: 34.90 EUR"):
        assert text in shown
    assert run("site", "list").stdout == ""
    assert "404" in run("preview", server.url("/none"), code=1).stderr


def test_preview_takes_a_file(run, tmp_path):
    (file := tmp_path / "feed.xml").write_bytes(feed(*KITCHEN))
    assert "summary: A product feed with 4 products" in run("preview", str(file)).stdout
    assert "not a folder" in run("preview", str(tmp_path), code=1).stderr


def test_gather_delivers_its_alerts_before_it_exits(run, shop, server, other_server, caplog):
    other_server.pages["/hook"] = b"ok"
    channel = run("alert", "add", other_server.url("/hook"), "--event", "failed").stdout.strip()
    run("alert", "test", channel)
    server.pages["/f"] = b""
    run("gather", code=1)
    assert other_server.asked("/hook") == 2
    assert run("alert", "list").stdout.split("\t")[2:4] == ["failed", "delivered"]
    run("alert", "remove", channel)
    run("alert", "add", other_server.url("/none"))
    server.pages["/f"] = feed(*KITCHEN)
    run("gather")
    assert "did not arrive" in caplog.text


def test_users_come_and_go_but_one_admin_stays(run, database):
    password = run("user", "add", "reader").stdout.strip()
    assert users.authenticate(database, "reader", password).role == "read-only"
    run("user", "add", "owner", "--role", "admin")
    assert "only admin" in run("user", "remove", "owner", code=1).stderr
    run("user", "role", "reader", "admin")
    run("user", "remove", "owner")
    assert run("user", "list").stdout == "reader\tadmin\n"
    run("password", "reset", "reader")
    assert not users.authenticate(database, "reader", password)


def test_retention_is_set_and_applied(run, shop):
    assert run("retention", "--history", 30, "--visits", 0).stdout == (
        "documents: for ever\nhistory: 30 days\nvisits: for ever\n"
    )
    assert "othing" in run("prune").stdout


@pytest.mark.parametrize(
    "moves",
    [[("--push",), ("--source", "https://127.0.0.2/")], [("--source", "http://127.0.0.1/")]],
)
def test_token_goes_neither_by_a_detour_nor_in_the_clear(run, database, moves):
    run("site", "add", "shop", "https://127.0.0.1/", "--token", "s3cret")
    for flags in moves:
        run("site", "set", "shop", *flags)
    assert site_named(database, "shop").settings.http.token is None


def test_key_in_the_urls_query_is_sent_and_never_shown(run, server):
    server.pages["/f?api_key=s3cret&monkey=1"] = feed(*KITCHEN)
    run("site", "add", "shop", server.url("/f?api_key=s3cret&monkey=1"))
    assert run("gather").stdout + run("gather").stdout == "shop: 4 added\nshop: 4 unchanged\n"
    assert "If-None-Match" in server.requests[-1][1]
    server.pages.clear()
    shown = run("gather", code=1).output + "".join(
        run(*command.split()).output
        for command in ("site list", "site export", "runs show 1 --log")
    )
    assert ("s3cret" in shown, "api_key=***&monkey=1" in shown) == (False, True)


def test_key_that_a_redirect_or_a_next_link_repeats_is_not_shown(run, server, database):
    def answer(status, body, **headers):
        return lambda handler: handler.answer(status, body, headers)

    first, second = "/new?api_key=s3cret", "/new?api_key=s3cret&page=2"
    server.pages["/f?api_key=s3cret"] = answer(301, b"", Location=first)
    server.pages[first] = answer(200, feed(*KITCHEN[:2]), Link=f'<{second}>; rel="next"')
    server.pages[second] = feed(*KITCHEN[2:])
    run("site", "add", "shop", server.url("/f?api_key=s3cret"))
    assert run("gather").stdout + run("gather").stdout == "shop: 4 added\nshop: 4 unchanged\n"
    shown = run("runs", "show", 1, "--log").output + str(run_visits(database, 1, 9))
    shown += str(run_fetches(database, run_with_id(database, 1)))
    assert ("s3cret" in shown, "api_key=***&page=2" in shown) == (False, True)


def test_argument_that_is_not_text_is_refused(run, shop):
    for words in (("gather", "\udcff"), ("site", "set", shop, "--user", "\udcff")):
        assert "not text" in run(*words, code=1).stderr
