import io
import json

import pytest
from selectolax.lexbor import LexborHTMLParser

from gatherer.accounts import users
from gatherer.admin.views import save_view
from gatherer.config.agent_file import agent_as_json, agent_from_json
from gatherer.config.site_settings import HttpSettings
from gatherer.run.queue import open_jobs
from gatherer.views.plan_file import load_plan
from tests.gatherer.sources.agents.category_shop import CATEGORIES, NEXT, PRODUCTS, stock
from tests.gatherer.sources.agents.helpers import TITLE, agent_json, page
from tests.web.conftest import PASSWORD, shown_text
from tests.web.pages.test_pages import form_of

TEACH = "/sites/shop/agent/teach"
SEARCH = agent_json({"do": "form", "fields": {"q": TITLE}})


def press(admin, shown, do, **typed):
    ticked = LexborHTMLParser(shown.text).css("[type=radio][checked]")
    radios = {each.attrs["name"]: each.attrs["value"] for each in ticked}
    return admin.post(TEACH, **form_of(shown, "#teaching") | radios | typed, do=do)


def steps_in(answer):
    return json.loads(form_of(answer, "#teaching")["draft"])["steps"]


def framed(admin, answer):
    """The page that the script would put in the frame."""
    form = LexborHTMLParser(answer.text).css_first("#teaching")
    sent = {name: form.css_first(f"[name={name}]").attrs["value"] for name in ("address", "page")}
    return admin.post(form.attrs["data-frame"], **sent).text


def test_form_is_taught_with_only_what_was_changed(admin, shops, server):
    inside = """<input type=hidden name=t value=1><input name=q><input name=day value=today>
    <input type=checkbox name=new checked><select name=in><option>BH<option>SP</select>
    <input type=password name=p><button>Clear</button><button>Find</button>"""
    server.pages["/shop"] = page("Search", f"<form action=/find>{inside}</form>")
    shops.add()
    typed = {"form-0-0-varies": "on", "form-0-2": [], "form-0-3": "SP", "form-0-button": "1"}
    typed |= {"target": "form-0", "form-0-4": []}
    refused = press(admin, admin.post(TEACH), "apply", **typed)
    assert (refused.status_code, "a sample value" in refused.text) == (400, True)
    taught = press(admin, refused, "apply", **typed, **{"form-0-0": "Café"})
    assert "no match" in taught.text
    assert shops.site().settings.agent is None
    press(admin, taught, "save")
    fields = {"q": {"parameter": "q"}, "new": [], "in": "SP"}
    step = {"do": "form", "fields": fields, "action": "/find", "button": "Find"}
    assert agent_as_json(shops.site().settings.agent) == agent_json(step) | {
        "samples": {"q": "Café"}
    }


def test_click_means_the_page_as_it_was_shown_and_its_text_stays_text(admin, shops, server):
    server.pages["/shop"] = page("Home", '<a href="/a">&lt;i id=own&gt;"</a><a href="/b">B</a>')
    shops.add()
    shown = admin.post(TEACH)
    server.pages["/shop"] = page("Home", '<a href="/b">B</a><a href="/a">A</a>')
    server.pages["/a"] = page("The first")
    taught = press(admin, shown, "apply", target="link-0", way="link")
    assert "The first" in framed(admin, taught)
    frame = framed(admin, shown)
    assert 'data-gatherer-link="0"' in frame
    assert not any(LexborHTMLParser(html).css("#own") for html in (shown.text, taught.text, frame))
    assert "Click a link or a form in" in press(admin, shown, "apply", target="link-7").text
    assert press(admin, shown, "apply", target="link-0", way="link", page="cut").status_code == 400


def test_url_with_a_parameter_is_not_gathered_and_asks_for_a_sample(admin, database, server):
    server.pages["/c/7"] = page("Card seven")
    assert "needs a value for id" in admin.post("/preview", source=server.url("/c/{id}")).text
    added = admin.post("/add", name="shop", source=server.url("/c/{id}"))
    assert (added.location, open_jobs(database)) == ("/sites/shop/agent", [])
    assert "Views drive this site" in admin.get("/sites/shop").text
    assert "views drive it" in admin.post("/sites/shop/gather").text
    asking = admin.post(TEACH)
    assert ("Give a sample value" in asking.text, server.requests) == (True, [])
    assert "Card seven" in framed(admin, press(admin, asking, "open", **{"sample-id": "7"}))


def test_kept_samples_can_be_taught_on_in_the_extractor_tab(admin, shops, server):
    server.pages["/shop"] = page("Search", "<form method=post action=/find><input name=q></form>")
    server.pages["/find"] = page("The card")
    shops.add(agent=agent_from_json(SEARCH))
    admin.post("/sites/shop/agent/samples", **{"values-Title": "Café"})
    shops.settle()
    tab = LexborHTMLParser(admin.get("/sites/shop/extractor").text)
    shown = {"address": tab.css_first("#page option").attrs["value"]}
    assert "The card" in admin.get("/sites/shop/extractor/page", query_string=shown).text


def test_imported_agent_outlasts_the_settings_form_until_it_is_removed(admin, shops):
    shops.add()
    admin.post("/sites/shop/agent/import", file=(io.BytesIO(json.dumps(SEARCH).encode()), "a.json"))
    form = form_of(admin.get("/sites/shop/settings"), "main form[enctype]")
    assert admin.post("/sites/shop/settings", **form).status_code == 302
    assert shops.site().settings.agent == agent_from_json(SEARCH)
    admin.post("/sites/shop/agent/remove")
    assert shops.site().settings.agent is None


def test_reader_sees_the_steps_but_no_controls_and_causes_no_fetch(
    visitor, shops, server, database
):
    shops.add(agent=agent_from_json(SEARCH))
    users.add_user(database, "reader", users.UserRole.READ_ONLY, PASSWORD)
    reader = visitor()
    reader.post("/login", username="reader", password=PASSWORD)
    shown = reader.get("/sites/shop/agent").text
    assert "Fill in the form with q = {Title}" in shown
    assert LexborHTMLParser(shown).css("main form") == []
    assert (reader.post(TEACH).status_code, server.requests) == (403, [])


def test_steps_are_moved_and_removed_and_a_broken_one_keeps_those_after_it(admin, shops, server):
    stock(server)
    shops.add(agent=agent_from_json(agent_json(CATEGORIES, NEXT, PRODUCTS)))
    moved = press(admin, admin.post(TEACH), "swap-0")
    assert steps_in(moved) == [NEXT, CATEGORIES, PRODUCTS]
    shorter = press(admin, moved, "remove-1")
    assert steps_in(shorter) == [NEXT, PRODUCTS]
    broken = LexborHTMLParser(press(admin, shorter, "add-2").text)
    assert "This step finds no such link" in broken.css_first("#step-2").text()
    assert broken.css_first("[data-unsaved=now]")
    refused = press(admin, shorter, "remove-2")
    assert (refused.status_code, steps_in(refused)) == (400, [NEXT, PRODUCTS])
    assert len(shops.site().settings.agent.steps) == 3


def test_a_step_is_edited_on_a_page_where_it_finds_something(admin, shops, server):
    stock(server)
    shops.add(agent=agent_from_json(agent_json(CATEGORIES, NEXT, PRODUCTS)))
    editing = admin.post(TEACH, do="edit-1")
    assert form_of(editing, "#teaching")["address"] == server.url("/c/pans")
    assert steps_in(press(admin, editing, "apply", limit="2"))[1] == NEXT | {"limit": 2}


FORM = {
    "do": "form",
    "fields": {"t": "own", "in": "sao paulo", "q": TITLE, "day": "today", "new": ["b"]},
    "select": "main form",
    "button": "go",
    "password": "p",
    "no_match": "None found",
}


@pytest.mark.parametrize(
    "step",
    [
        FORM,
        {"do": "link", "text": "no longer so", "select": "p > a", "position": 2},
        {"do": "link", "text": TITLE, "select": "p > a"},
        {"do": "links", "href": "/f/*"},
        {"do": "next", "text": "Serra", "select": "p a", "limit": 7},
        {"do": "next", "text": "Find", "limit": 7},
    ],
)
def test_a_saved_step_passes_through_its_panel_unchanged(admin, shops, server, step):
    server.pages["/shop"] = page(
        "Search",
        """<p><a href=/f/1>Serra</a><a href=/f/2>Zero</a></p><main><form method=post action=/shop>
        <input type=hidden name=t value=1><input name=q><input name=day value=today>
        <input type=checkbox name=new value=b><input type=radio name=sort value=up>
        <select name=in><option>BH<option value=sp>São Paulo</select><input type=password name=p>
        <button>Clear</button><button name=go>Find</button></form></main>""",
    )
    samples = {"samples": {"Title": "Zero"}} if "Title" in str(step) else {}
    agent = agent_from_json(agent_json(step) | samples)
    shops.add(agent=agent, http=HttpSettings(password="hunter2"))
    editing = admin.post(TEACH, do="edit-0")
    assert "hunter2" not in editing.text
    changed = press(admin, editing, "apply")
    assert changed.status_code == 200
    assert agent_from_json(json.loads(form_of(changed, "#teaching")["draft"])) == agent


def test_a_step_is_edited_as_text_when_its_page_is_gone(admin, shops):
    shops.add(agent=agent_from_json(agent_json(CATEGORIES, PRODUCTS)))
    editing = admin.post(TEACH, do="edit-1")
    refused = press(admin, editing, "text", text='{"do": "links", "select": "a["}')
    field = LexborHTMLParser(refused.text).css_first("[aria-invalid]")
    assert (field.attrs["name"], "a[" in field.text()) == ("text", True)
    assert steps_in(press(admin, refused, "text", text=json.dumps(NEXT))) == [CATEGORIES, NEXT]


def test_a_login_is_taught_without_showing_the_password(admin, shops, server):
    def log_in(handler):
        handler.answer(200, page("Welcome" if handler.body == b"u=trade&p=hunter2" else "Wrong"))

    inside = "<input name=u><input type=password name=p>"
    server.pages |= {"/shop": page("Trade", f"<form method=post action=/in>{inside}</form>")}
    server.pages["/in"] = log_in
    shops.add(http=HttpSettings(password="hunter2"))
    taught = press(admin, admin.post(TEACH), "apply", target="form-0", **{"form-0-0": "trade"})
    checked = admin.post("/sites/shop/agent/check", **form_of(taught, "#teaching")).text
    assert "“Welcome”" in checked
    assert steps_in(taught)[0]["password"] == "p"
    assert "hunter2" not in taught.text + checked


def test_saving_and_removing_name_the_views_that_depend_on_the_steps(admin, shops, database):
    shops.add(agent=agent_from_json(agent_json(CATEGORIES)))
    plan = b'<WEBVIEW name="Shelf"><PRIMARY name="A"><FETCH agent="shop"/></PRIMARY></WEBVIEW>'
    save_view(database, load_plan(plan))
    assert "1 view depends on these steps: Shelf." in admin.get("/sites/shop/agent").text
    assert "next refresh. Shelf" in shown_text(admin.post(TEACH, do="remove-0"))
