from selectolax.lexbor import LexborHTMLParser

from gatherer.accounts import users
from gatherer.accounts.tokens import create_token
from gatherer.changes.adaptive.budget import budget_use
from gatherer.store.preferences import set_access
from tests.four_days import gather_a_clock, gather_four_days
from tests.web.api.test_admin_api import caller
from tests.web.conftest import PASSWORD


def rows(page, selector):
    assert page.status_code == 200, page.text
    found = LexborHTMLParser(page.text).css(f"{selector} tbody tr")
    return [[" ".join(cell.text().split()) for cell in row.iter()] for row in found]


def test_pages_show_the_figures_documents_and_differences(admin, shops, clock):
    assert "No documents in this period" in admin.get("/changes/statistics").text
    assert "No changes yet" in admin.get("/changes").text
    assert "No documents yet" in admin.get("/changes/documents").text
    documents = gather_four_days(shops, clock)
    page = admin.get("/changes?since=2030-01-01", follow_redirects=True)
    assert rows(page, "#versions") == [["1", "2"], ["2", "3"], ["3", "0"], ["4", "1"]]
    assert rows(page, "#changed")[-1] == ["4 Jan", "60.0%", "100.0%", "66.7%"]
    assert rows(page, "#tags") == [["busy", "5", "60.0%", "5"], ["quiet", "1", "100.0%", "1"]]
    bars = LexborHTMLParser(page.text).css("#versions rect")
    assert [bar.attributes["height"] for bar in bars] == ["66.67%", "100.0%", "33.33%"]
    page = admin.get("/sites/paper/changes/statistics?since=2030-01-02&until=2030-01-03")
    assert rows(page, "#events") == [["2 Jan", "0", "0", "1"], ["3 Jan", "1", "1", "0"]]
    assert rows(admin.get("/changes/statistics?tag=quiet"), "#versions") == [["1", "0"], ["2", "1"]]
    assert admin.get("/changes?tag=none").status_code == 404
    assert "is not a time" in admin.get("/changes/statistics?since=soon").text

    [listed] = rows(admin.get("/sites/paper/changes/documents?kind=dynamic"), "#documents")
    assert documents["news.php"].why in listed[0]
    assert "No document matches" in admin.get("/changes/documents?q=nothing").text

    about = f"/sites/paper/changes/documents/{documents['about'].id}"
    page = admin.get(about)
    newest, first = LexborHTMLParser(page.text).css("#versions > li")
    assert "one two three <script>" in newest.text() and "The first version" in first.text()
    page = admin.get(f"{about}/difference")
    text = rows(page, ".levels")[1]  # Ten words gain one.
    assert text[1::2] == ["11", "90.9", "0.0", "0.0", "0.0", "9.1", "+9.1"]
    frame = LexborHTMLParser(page.text).css_first("iframe").attributes
    view = admin.get(frame["src"])
    assert not frame["sandbox"] and view.headers["Content-Security-Policy"].endswith("; sandbox")
    assert "<ins>&lt;script&gt;</ins>" in view.text
    assert admin.get(about.replace("paper", "shop")).status_code == 404


def test_only_an_admin_adds_a_rule_or_sets_the_budget(admin, visitor, shops, clock, database):
    gather_a_clock(shops, clock)
    users.add_user(database, "reader", users.UserRole.READ_ONLY, PASSWORD)
    reader = visitor()
    reader.post("/login", username="reader", password=PASSWORD)
    for path, button in (
        ("/sites/hours/changes/suggestions", "Ignore it"),
        ("/changes/statistics", "Save"),
    ):
        assert button in admin.get(path).text
        assert button not in reader.get(path).text
    assert "#clock" in admin.get("/sites/hours/changes/suggestions?document=1").text
    assert admin.post("/sites/hours/changes/ignore", rule="p[").status_code == 400
    admin.post("/sites/hours/changes/ignore", rule="#clock")
    assert shops.site("hours").settings.ignore == ("#clock",)
    assert "are the same" in admin.get("/sites/hours/changes/documents/1/difference").text

    admin.post("/changes/budget", budget="2,500")
    for wrong in ("many", "0"):
        form = {"_page": "/changes/statistics", "_form": "budget"}
        refused = admin.post("/changes/budget", budget=wrong, **form).text
        assert "The budget must be" in refused and f'value="{wrong}"' in refused
    assert budget_use(database).budget == 2500
    admin.post("/changes/budget", budget="")
    assert budget_use(database).is_default


def test_api_needs_a_token_and_text_needs_an_admin(app, shops, clock, database):
    gather_a_clock(shops, clock)
    set_access(database, public=True, origins=[])
    for path in ("dynamics", "documents", "documents/1", "documents/1/versions"):
        assert app.test_client().get(f"/api/v1/{path}").status_code == 401
    admin, reader = (caller(app, create_token(database, "t", admin=a)) for a in (True, False))
    figures = reader("GET /dynamics?site=hours&since=2030-01-02").json
    assert [day["documents"] for day in figures["changed"]] == [0, 1, 1]
    assert reader("GET /dynamics?since=2031-01-01", 400).json["parameter"] == "since"
    assert reader("GET /documents?sort=size", 400).json["parameter"] == "sort"
    [document] = reader("GET /documents?sort=rate&q=hours").json["items"]
    assert document == reader("GET /documents/1").json
    assert document["rate"] > 1
    newest = reader("GET /documents/1/versions?limit=2")
    assert "00:14:00”" not in newest.text
    oldest = reader(f"GET /documents/1/versions?limit=2&before={newest.json['next']}").json
    assert ([each["version"] for each in oldest["items"]], oldest["next"]) == ([1], None)

    difference = admin("GET /admin/documents/1/difference").json
    assert difference["levels"] == newest.json["items"][0]["levels"]
    assert "[-00:07:00-]" in admin("GET /admin/documents/1/difference?old=1&format=text").text
    admin("GET /admin/documents/1/difference?old=0", 404)

    shapes = app.spec["components"]["schemas"]
    for name, body in {
        "Dynamics": figures,
        "DayCounts": figures["days"][0],
        "Shares": figures["kinds"]["static"]["levels"]["L1"]["bytes"],
        "TrackedDocument": document,
        "DocumentVersion": oldest["items"][0],
        "Difference": difference | {"products": None},
    }.items():
        assert shapes[name]["properties"].keys() == body.keys()
