"""Every declared setting goes through the flags, the form, the API, the site list and the store."""

import json

import pytest
import trustme
from click.testing import CliRunner

from gatherer.accounts.tokens import create_token
from gatherer.admin import site_list
from gatherer.cli import main
from gatherer.config import setting_values
from gatherer.config.site_settings import SETTINGS, SiteSettings
from gatherer.store.sites import site_named
from scripts.settings_table import PAGE, with_current_table
from tests.web.pages.test_pages import form_of

URL = "http://127.0.0.1:9/feed.xml"
AGENT = {"format": "gatherer-agent", "version": 1, "steps": []}
SPECIAL = {
    "schema_url": "http://127.0.0.1:9/feed.dtd",
    "agent": AGENT,
    "encoding": "windows-1252",
    "schedule": "30 4 * * *",
    "time_zone": "Europe/Lisbon",
    "shortest_interval": "2h",
    "longest_interval": "3d",
    "currency": "CHF",
    "base_url": "http://127.0.0.1:9/",
    "link_template": "http://127.0.0.1:9/p/{id}",
    "proxy": "http://me:s3cret@127.0.0.1:9",
    "ca_bundle": trustme.CA().cert_pem.bytes().decode().strip(),
    "private_key": "-----BEGIN PRIVATE KEY-----\ns3cret\n-----END PRIVATE KEY-----",
    "host_key": "SHA256:" + "a" * 43,
    "s3_endpoint": "http://127.0.0.1:9",
}
"""Values for the settings that refuse arbitrary text."""


def example(setting):
    """A valid JSON value that is not the default. A number is its minimum, often 0."""
    if setting.name in SPECIAL:
        return SPECIAL[setting.name]
    if setting.choices:
        others = [choice for choice in setting.choices if choice != setting.default]
        return others[:2] if setting.is_list else others[0]
    if setting.type is bool:
        return not setting.default
    if setting.type in (int, float):
        return setting.limits[1] if setting.limits else 7
    if setting.type is dict:
        return {"one": "s3cret", "two": "2"}
    return ["one", "two"] if setting.is_list else "s3cret" if setting.secret else "one"


EXAMPLES = {name: example(setting) for name, setting in SETTINGS.items()}
DEFAULTS = setting_values.settings_as_json(SiteSettings(), secrets=True)


def stored(database, name="shop"):
    """A site's settings that are not the default."""
    values = setting_values.settings_as_json(site_named(database, name).settings, secrets=True)
    return {name: value for name, value in values.items() if value != DEFAULTS[name]}


def lines(setting):
    value = EXAMPLES[setting.name]
    if setting.type is dict:
        return [setting.separator.join(pair) for pair in value.items()]
    return value if setting.is_list else [str(value)]


@pytest.fixture
def api(app, database):
    client = app.test_client()
    client.environ_base["HTTP_AUTHORIZATION"] = f"Bearer {create_token(database, 't', admin=True)}"
    return client


def test_flags_set_every_setting_that_has_one(database, environment, tmp_path):
    words, flagged = [], [each for each in SETTINGS.values() if each.flag_names]
    for setting in flagged:
        value, flag = EXAMPLES[setting.name], setting.flag_names[0]
        if setting.type is bool:
            words.append(setting.flag_names[not value])
        elif isinstance(setting.flag, dict):
            words.append(setting.flag[value][0])
        elif setting.is_pem_file:
            (tmp_path / setting.name).write_text(value)
            words += [flag, str(tmp_path / setting.name)]
        else:
            words += [word for line in lines(setting) for word in (flag, line)]
    for command in (["add", "shop", URL, *words], ["add", "late", URL], ["set", "late", *words]):
        result = CliRunner().invoke(main, ["site", *command], env=environment)
        assert result.exit_code == 0, result.output
    expected = {each.name: EXAMPLES[each.name] for each in flagged}
    assert stored(database) == stored(database, "late") == expected
    assert SETTINGS.keys() - expected.keys() == {"agent", "answers"}
    assert (
        "s3cret" not in CliRunner().invoke(main, ["site", "show", "shop"], env=environment).output
    )


def test_form_sets_shows_and_keeps_every_setting_that_has_a_field(admin, database):
    form = form_of(admin.get("/add"), "form[enctype]") | {"name": "shop", "source": URL}
    in_form = [each for each in SETTINGS.values() if each.form]
    for setting in in_form:
        name, value = setting.name, EXAMPLES[setting.name]
        if setting.type is bool:
            form.pop(name, None)
            form |= {name: "on"} if value else {}
        elif setting.choices and setting.is_list:
            form |= {name: value}
        else:
            assert name in form
            form[name] = ("\r\n" if setting.form.rows else ", ").join(lines(setting))
    assert admin.post("/add", **form).location
    expected = {each.name: EXAMPLES[each.name] for each in in_form}
    assert stored(database) == expected
    page = admin.get("/sites/shop/settings")
    assert "s3cret" not in page.text
    form = form_of(page, "form[enctype]") | {"alert_on": EXAMPLES["alert_on"]}
    assert admin.post("/sites/shop/settings", **form).location
    assert stored(database) == expected


def test_api_sets_shows_and_resets_every_setting(api, database):
    added = api.post("/api/v1/admin/sites", json={"name": "shop", "source": URL, **EXAMPLES})
    assert stored(database) == EXAMPLES
    secret = [name for name, setting in SETTINGS.items() if setting.secret]
    assert added.json["secrets"] == secret
    assert added.json["settings"] == {n: v for n, v in EXAMPLES.items() if n not in secret}
    api.patch("/api/v1/admin/sites/shop", json=dict.fromkeys(SETTINGS))
    assert stored(database) == {}
    schemas = api.get("/api/v1/openapi.json").json["components"]["schemas"]
    assert schemas["NewSite"]["properties"].keys() >= SETTINGS.keys()


def test_site_list_holds_every_setting(database):
    listed = {"format": 1, "sites": [{"name": "shop", "source": URL, **EXAMPLES}]}
    site_list.import_sites(database, json.dumps(listed).encode())
    assert json.loads(site_list.export_sites(database, secrets=True)) == listed
    public = site_list.export_sites(database)
    assert "s3cret" not in json.dumps(json.loads(public)["sites"][0] | {"answers": None})
    assert site_list.import_sites(database, public.encode()).unchanged == ["shop"]


@pytest.mark.parametrize("name", ["klingon", "rot13", "base64", "utf\0"])
def test_unknown_encoding_is_refused(api, name):
    body = {"name": "shop", "source": URL, "encoding": name}
    answer = api.post("/api/v1/admin/sites", json=body)
    assert answer.status_code == 400
    assert "is not an encoding such as utf-8" in answer.text


def test_manual_has_the_current_table_of_settings():
    page = PAGE.read_text(encoding="utf-8")
    assert page == with_current_table(page), "Run `python scripts/settings_table.py`."
