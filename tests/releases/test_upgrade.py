"""What release 3f401ca stored opens whole. `make.py` made the files, and recorded its answers."""

import json
import lzma
import shutil
from contextlib import closing
from pathlib import Path

import pytest

from gatherer.store.database import Database
from tests.releases import make, websites
from tests.releases.installation import Installation, parsed, row_counts, run
from web.app import create_app

FILES = Path(__file__).with_name("3f401ca")
RECORD = json.loads(lzma.decompress((FILES / "answers.json.xz").read_bytes()))
ANSWERS, KEPT = RECORD["answers"], RECORD["kept"]
CHANGES = f"/changes?cursor={KEPT['cursor']}"
SITES = [name for name in make.SITES if name != "closed"]
HISTORY = ("products", "product_versions", "document_versions", "row_keys")

MAY_DIFFER = {
    f"{CHANGES}.next",  # It holds the time of asking.
    "/products/5.confirmed_at",  # A removed product has the time when it was last listed.
    # A site list leaves out a default, which price drops now are.
    "site export --with-secrets.sites[7].alert_on",
    "[7].alert_on",
}


def differences(old, new, place=""):
    """Where a new answer does not say all that an old one said. It may have more keys."""
    if isinstance(old, dict) and isinstance(new, dict):
        pairs = ((old[key], new.get(key, "(missing)"), f"{place}.{key}") for key in old)
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        pairs = ((each, new[at], f"{place}[{at}]") for at, each in enumerate(old))
    else:
        return [] if old == new or place in MAY_DIFFER else [(place, old, new)]
    return [found for pair in pairs for found in differences(*pair)]


def wrong_answers(new, questions):
    # The changelog's upgrade step: `q` forgives now, unless told not to.
    asked = {q: q.replace("?q=", "?exact=true&q=") for q in questions}
    return [found for q in asked for found in differences(ANSWERS[q], new.ask(asked[q]), q)]


@pytest.fixture
def proxy():
    with websites.proxy() as server:
        yield server


@pytest.mark.parametrize("source", ["database", "backup"])
def test_installation_opens_whole_and_carries_on(source, settings, environment, proxy):
    if source == "backup":
        run(f"restore '{FILES / 'backup'}'", environment)
    elif settings.database_url:
        pytest.skip("the release's database is an SQLite file")
    else:
        settings.data.mkdir()
        stored = lzma.decompress((FILES / "gatherer.db.xz").read_bytes())
        (settings.data / "gatherer.db").write_bytes(stored)

    with closing(Database(settings)) as database:
        new = Installation(environment, create_app(database), KEPT["admin"])
        rows = {name: count for name, count in RECORD["rows"].items() if name != "counters"}
        assert differences(rows, row_counts(database.engine)) == []
        assert wrong_answers(new, ANSWERS.keys() - {CHANGES, "alert list"}) == []
        check_alerts(new)
        if source == "backup":  # A follower cannot know what a restore has taken back.
            assert new.call(CHANGES).status_code == 410
        else:
            assert wrong_answers(new, [CHANGES]) == []
        check_access(new)
        check_new_filters_are_filled(new)

        use_proxy(new, proxy)
        if source == "database" or settings.database_url:  # Once for each kind of database.
            check_gathering_changes_nothing(new, proxy)
            check_view_is_compared_with_its_old_answers(new, proxy)
            history = {name: rows[name] for name in rows if name in HISTORY or name[:2] == "t_"}
            assert differences(history, row_counts(database.engine)) == []
        check_changes_continue_the_history(new, proxy)


def check_alerts(new):
    """Channels gain a name, and those that take price drops take watched prices too."""
    (*everything, events, state), some = ANSWERS["alert list"]
    first, second = new.ask("alert list")
    assert (first[:4], second) == (
        [*everything, f"{events},watch", state],
        [*some, "hooks.example"],
    )
    assert [name for name, state in new.ask("alert sites price_drop") if state == "on"] == [
        "kitchen"
    ]


def check_access(new):
    assert new.log_in("admin").get("/sites/kitchen").status_code == 200
    assert new.log_in("ana").get("/sites/kitchen").status_code == 200
    assert new.call("/products", token=KEPT["read"]).status_code == 200
    assert new.call("/admin/sites", token=KEPT["read"]).status_code == 403
    assert new.call("/sites/pushed/feed", token=KEPT["push"]).status_code == 200


def check_new_filters_are_filled(new):
    filters = "option=color:red", "condition=used", "on_sale=true&site=merchant"
    assert [new.ask(f"/products?{query}")["total"] for query in filters] == [1, 2, 2]
    [row] = new.ask("/products?id=S1&group_variants=true")["items"]
    assert (row["variant_count"], row["variant_options"]) == (2, {"color": ["Red", "Blue"]})


def use_proxy(new, proxy):
    """Send every request and every alert to the test's own server."""
    for number, *_ in ANSWERS["alert list"]:
        new.run(f"alert remove {number}")
    new.run(f"alert add {proxy.url}/hook")
    for name in SITES:
        new.run(f"site set {name} --proxy {proxy.url}")


def check_gathering_changes_nothing(new, proxy):
    cursor = new.ask("/changes?limit=900")["next"]
    names = [name for name in SITES if name not in ("cards", "listings", "garden")]
    new.run(f"gather {' '.join(names)} uploaded")
    new.run("geo update")
    assert new.ask(f"/changes?cursor={cursor}")["items"] == []
    assert [sent for path, sent in proxy.requests if path == "/hook"] == []
    assert wrong_answers(new, [q for q in ANSWERS if q.startswith(("geo site", "geo page"))]) == []


def check_view_is_compared_with_its_old_answers(new, proxy):
    """Only answers with the same stored hash of their site and agent are compared."""
    whole = dict(proxy.pages)
    for title in websites.FILMS:
        bare = f"<card><title>{title}</title></card>"
        proxy.pages[websites.card_path(title)] = bare, websites.XML
    new.run("view refresh Cinema --full", code=1)
    assert new.ask("runs list view:Cinema")[0][3] == "held"
    proxy.pages = whole
    new.run("view refresh Cinema --full")
    assert wrong_answers(new, ["view export Cinema"]) == []


def check_changes_continue_the_history(new, proxy):
    cursor = new.ask("/changes?limit=900")["next"]
    new.run("runs accept garden")
    proxy.pages = websites.pages(websites.LAST_DAY + 1)
    new.run("gather kitchen")
    changes = new.ask(f"/changes?cursor={cursor}")["items"]
    keys = {product["id"]: product["key"] for product in ANSWERS["export"]}
    assert [(change["change"], change["key"]) for change in changes] == [
        ("upsert", keys["K1"]),
        *(("delete", keys[f"G{n}"]) for n in range(1, 6)),
    ]
    prices = [version["price"] for version in new.ask(f"/products/{keys['K1']}")["history"]]
    assert prices == ["34.90", "33.90", "32.90", "31.90"]


@pytest.fixture
def saved_files(tmp_path, monkeypatch):
    """The working folder has a copy of the saved files, and the documents that they are for."""
    monkeypatch.chdir(shutil.copytree(FILES, tmp_path / "files"))
    for name in ("kitchen.xml", "market.html", "mug.xml"):
        Path(name).write_text(make.INPUTS[name], encoding="utf-8")


@pytest.mark.parametrize(("command", "answer"), RECORD["files"].items(), ids=make.FILE_QUESTIONS)
def test_saved_tree_mapping_and_extractor_give_the_same(saved_files, command, answer):
    assert differences(answer, parsed(run(command))) == []


def test_product_xml_is_still_valid(saved_files):
    Path("product.dtd").write_text(run("mapping target"), encoding="utf-8")
    run("validate products.xml --schema product.dtd")


def test_saved_files_are_imported_whole(saved_files, environment, database):
    new = Installation(environment, create_app(database))
    new.run("extractor import market extractor.json")
    new.run("site import sites.json")
    new.run("agent remove everything")
    new.run("agent import everything agent.json")
    new.run("mapping import kitchen mapping.json")
    new.run("view create plan.xml")
    names = "extractor.json", "agent.json", "mapping.json", "plan.xml"
    assert wrong_answers(new, [make.SAVED[name] for name in names]) == []
    listed = [site for site in ANSWERS[make.SAVED["sites.json"]]["sites"] if "upload" not in site]
    assert differences(listed, new.ask(make.SAVED["sites.json"])["sites"]) == []
