import io
import json

from selectolax.lexbor import LexborHTMLParser

from gatherer.accounts import users
from gatherer.config.agent_file import agent_as_json, agent_from_json
from gatherer.run.queue import open_jobs
from tests.gatherer.sources.agents.helpers import TITLE, agent_json, page
from tests.web.conftest import PASSWORD
from tests.web.pages.test_pages import form_of

TEACH = "/sites/shop/agent/teach"
SEARCH = agent_json({"do": "form", "fields": {"q": TITLE}})


def press(admin, shown, do, **typed):
    return admin.post(TEACH, **form_of(shown, "#teaching") | typed, do=do)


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
    typed = {"form-0-0-mode": "parameter", "form-0-2": [], "form-0-3": "SP", "form-0-button": "1"}
    refused = press(admin, admin.post(TEACH), "form-0", **typed)
    assert (refused.status_code, "a sample value" in refused.text) == (400, True)
    taught = press(admin, refused, "form-0", **typed, **{"form-0-0": "Café"})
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
    taught = press(admin, shown, "link", link="0")
    assert "The first" in framed(admin, taught)
    frame = framed(admin, shown)
    assert 'data-gatherer-link="0"' in frame
    assert not any(LexborHTMLParser(html).css("#own") for html in (shown.text, taught.text, frame))
    assert "Choose a link first" in press(admin, shown, "all", link="7").text
    assert press(admin, shown, "link", link="0", page="cut").status_code == 400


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
