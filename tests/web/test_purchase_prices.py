"""A purchase price that is planted in a shop's feed reaches admins alone."""

from itertools import product
from urllib.parse import urljoin, urlsplit

import pytest
from selectolax.lexbor import LexborHTMLParser

from gatherer.accounts.users import UserRole
from gatherer.admin import views
from gatherer.config.site_settings import Mode
from gatherer.store.preferences import set_access
from gatherer.store.runs import RunStatus
from gatherer.tables.reader import list_tables
from gatherer.views.plan_file import load_plan
from gatherer.worker.scheduler import queue_places_update
from tests.shops import KITCHEN, feed, item
from tests.web.roles import route_table, token_client, url_of, user_client

PLANTED = "73519"
CHANGED_ROWS = "/sites/shop/runs/2/changes?kind=changed&table=t_shop_product"


def feed_with_costs(cents, *more):
    costs = ({"purchase_price": f"{PLANTED}.{cents}{n} EUR"} for n in range(9))
    return feed(*(each | cost for each, cost in zip([*KITCHEN, *more], costs, strict=False)))


def add_view(shops, name, site):
    plan = f'<WEBVIEW name="{name}"><PRIMARY name="A"><FETCH agent="{site}"/></PRIMARY></WEBVIEW>'
    view = views.save_view(shops.database, load_plan(plan.encode()))
    views.refresh(shops.database, view)
    assert shops.settle(view.site.name).succeeded


@pytest.fixture
def planted(shops):
    """The price is in two versions, a table, a view, a report and a held run."""
    shops.add(tables=Mode.ALWAYS)
    shops.gather(feed_with_costs(1))
    odd = item(f"cost-{PLANTED}", None)
    run = shops.gather(feed_with_costs(2, odd))
    assert (run.succeeded, PLANTED in str(run.report.set_aside)) == (True, True)
    add_view(shops, "shop", "shop")
    queue_places_update(shops.database)
    shops.settle()
    renamed = feed_with_costs(3).replace(b"<price>", b"<x>").replace(b"</price>", b"</x>")
    assert shops.gather(renamed).status is RunStatus.HELD


def every_get(shops):
    """Each route with each id that exists."""
    names = "shop", "view:shop"
    found = [t.sql_name for name in names for t in list_tables(shops.database, shops.site(name))]
    values = {"name": names, "table": found, "run_id": range(1, 5), "number": (0, 1)}
    values |= {"document_id": (1,), "version": (1, 2), "key": (1,)}
    for rule in (rule for method, rule in route_table() if method == "GET"):
        used = [name for name in values if f"{name}>" in rule]
        for chosen in product(*map(values.get, used)):
            yield url_of(rule, **dict(zip(used, chosen, strict=True)))
    yield from (
        "/products.xml",
        "/sites/shop/schema.xsd",
        "/sites/shop/schema.html",
        "/api/v1/export?format=xml",
        CHANGED_ROWS,
    )
    yield from (f"/products?q=kettle+{word}" for word in ("", "purchase"))


def showing(client, urls):
    return {url for url in urls if PLANTED.encode() in client.get(url, buffered=True).data}


def test_no_route_gives_it_to_a_reader(app, shops, planted):
    database, urls = shops.database, list(every_get(shops))
    api = [url for url in urls if url.startswith(("/api/", "/metrics"))]
    pages = [url for url in urls if url not in api]
    assert showing(user_client(app, database, UserRole.ADMIN), pages) >= {
        *("/sites/shop/schema", "/sites/shop/schema.html"),
        *("/sites/shop/mapping", "/sites/shop/runs/2", "/views/shop"),
        *("/sites/shop/runs/1/documents/0", "/sites/shop/tables/t_shop_product"),
        *("/sites/shop/changes/documents/1", "/sites/shop/changes/documents/1/coloured"),
        CHANGED_ROWS,
    }
    assert showing(token_client(app, database, admin=True), api) >= {
        *("/api/v1/sites/shop/tables/t_shop_product/rows", "/api/v1/views/shop/rows"),
    }
    assert showing(user_client(app, database, UserRole.READ_ONLY), pages) == set()
    assert showing(token_client(app, database), api) == set()
    set_access(database, public=True, origins=[])
    assert showing(app.test_client(), api) == set()


def test_reader_meets_no_dead_link_or_button(app, shops, planted):
    client = user_client(app, shops.database, UserRole.READ_ONLY)
    waiting, seen = ["/"], {"/"}
    while waiting:
        answer = client.get(url := waiting.pop(), buffered=True)
        assert answer.status_code < 400, url
        if answer.mimetype != "text/html":
            continue
        page = LexborHTMLParser(answer.text)
        for form in page.css("form[method=post]:has(button)"):
            assert (form.attributes.get("action") or url) in ("/logout", "/account", "/infer"), url
        for name in ("href", "hx-get", "src", "action"):
            for node in page.css(f"[{name}]:not([method=post])"):
                link = urlsplit(urljoin(url, node.attributes[name]))
                if not link.netloc and link.path not in seen:
                    seen.add(link.path)
                    waiting.append(f"{link.path}?{link.query}".rstrip("?"))
    assert seen >= {
        "/sites/shop/schema.html",
        "/sites/shop/mapping",
        "/sites/shop/runs/2",
        "/views/shop",
    }


def test_view_of_a_shop_that_was_never_gathered_is_withheld(app, shops):
    shops.server.pages["/shop"] = feed_with_costs(1)
    shops.add()
    add_view(shops, "all", "shop")
    assert token_client(app, shops.database).get("/api/v1/views/all/rows").status_code == 403


def test_view_of_a_shop_with_nothing_private_is_served(app, shops):
    shops.gather(feed(*KITCHEN))
    add_view(shops, "all", "shop")
    rows = token_client(app, shops.database).get("/api/v1/views/all/rows").json["items"]
    assert [row["id"] for row in rows] == ["K1", "K2", "K3", "K4"]
