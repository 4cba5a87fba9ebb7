import csv
import io
import json
import re
import subprocess
import sys
from datetime import UTC, datetime
from pathlib import Path

import click
from lxml import etree

from gatherer.accounts import tokens, users
from gatherer.cli import extra_processes, main
from gatherer.worker.pool import JobPool
from mapper import product_dtd
from tests.gatherer.catalog.test_groups import DOUBTFUL, gather_doubtful
from tests.shops import KITCHEN, feed, gtin, item

ROOT = Path(__file__).parents[3]


def rows(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


def test_schema_is_printed_as_dtd_and_xsd(run, shop):
    document = etree.fromstring(feed(*KITCHEN))
    assert etree.DTD(io.StringIO(run("schema", shop).stdout)).validate(document)
    xsd = run("schema", shop, "--format", "xsd").stdout_bytes
    assert etree.XMLSchema(etree.fromstring(xsd)).validate(document)
    assert run("schema", shop, "--history").stdout.endswith("first version\n")


def test_export_in_each_format(run, shop):
    assert [row["site"] for row in rows(run("export", "--format", "jsonl"))] == [shop] * 4
    table = list(csv.DictReader(io.StringIO(run("export", "--format", "csv").stdout)))
    assert (table[0]["price"], table[0]["site"]) == ("34.90", shop)
    xml = etree.fromstring(run("export", "--site", shop, "--format", "xml").stdout_bytes)
    assert etree.DTD(io.StringIO(product_dtd())).validate(xml)
    assert len(xml) == 4


def test_export_as_of(run, shop, server):
    then = datetime.now(UTC).isoformat()
    server.pages["/f"] = feed(*KITCHEN[1:])
    run("gather", shop)
    assert [
        len(rows(run("export", *words)))
        for words in (("--as-of", then), (), ("--as-of", "2001-01-01"))
    ] == [4, 3, 0]
    assert "not a time" in run("export", "--as-of", "yesterday", code=2).stderr


def test_one_failing_site_does_not_stop_the_others(run, shop, server):
    run("site", "add", "broken", server.url("/missing"))
    result = run("gather", code=1)
    assert result.stdout == "shop.example: 4 unchanged\n"
    assert re.fullmatch(
        r"Error: broken: \S+: the server answered 404 Not Found\..*\n", result.stderr
    )


def test_held_run_exits_1_until_it_is_decided(run, shop, server):
    server.pages["/f"] = feed(KITCHEN[0])
    assert "held" in run("gather", code=1).stderr
    run("runs", "discard", shop)
    assert "no held run" in run("runs", "accept", shop, code=1).stderr
    run("gather", code=1)
    run("runs", "accept", shop)
    assert len(rows(run("export"))) == 1
    states = [line.split("\t")[3] for line in run("runs", "list", shop).stdout.splitlines()]
    assert states == ["published", "accepted", "discarded", "published"]
    assert run("runs", "show", 1).stdout == "published: 4 added\n"


def test_mistakes_are_named_in_one_line(run, shop, tmp_path):
    for words, cause in (
        (("site", "add", shop, tmp_path), "already a site"),
        (("site", "add", "a/b", tmp_path), "A site's name"),
        (("site", "add", "new", tmp_path / "missing.xml"), "no file or folder"),
        (("site", "add", "new", "gopher://127.0.0.1/feed.xml"), "http://"),
        (("site", "set", shop, "--currency", "money"), "not a currency"),
        (("gather", "nobody"), "no site named nobody"),
        (("schema", shop, "--version", 9), "no schema version 9"),
        (("group", "split", 99), "no product 99"),
    ):
        (line,) = run(*words, code=1).stderr.splitlines()
        assert cause in line


def test_site_is_changed_listed_and_removed(run, shop):
    run("site", "set", shop, "--link-template", "https://shop.example/{id}")
    run("site", "set", shop, "--max-age", 5)
    assert rows(run("export"))[0]["url"] == "https://shop.example/K1"
    assert run("site", "list").stdout.startswith("shop.example\t4\tpublished\thttp://")
    run("site", "forget", shop)
    run("site", "remove", shop)
    assert run("site", "list").stdout == run("export").stdout == ""


def test_mapping_is_exported_edited_and_imported(run, shop, tmp_path):
    mapping = json.loads(run("mapping", "export", shop).stdout)
    mapping["parts"][0]["fields"]["title"] = "concat(brand, ' ', title)"
    (tmp_path / "mapping.json").write_text(json.dumps(mapping))
    assert "4 changed" in run("mapping", "import", shop, tmp_path / "mapping.json").stdout
    assert rows(run("export"))[0]["title"] == "Fjellby Steel kettle"
    assert run("mapping", "list", shop).stdout.splitlines()[0].endswith("edited")


def test_groups_are_ready_when_gather_exits_and_can_be_corrected(run, server):
    for name in "ab":
        server.pages[f"/{name}"] = feed(item(name, "Steel kettle", gtin=gtin(1), brand="X"))
        run("site", "add", name, server.url(f"/{name}"))
    run("gather")

    def group_count():
        return len({row["group"] for row in rows(run("export"))})

    assert group_count() == 1
    run("group", "split", 2)
    assert group_count() == 2
    run("group", "join", 1, 2)
    run("alias", "set", "brand", "x", "Shared")
    assert (group_count(), rows(run("export"))[0]["brand"]) == (1, "Shared")


def test_doubtful_pair_is_listed_and_answered(run, shops, monkeypatch):
    gather_doubtful(shops, monkeypatch)
    first, second = run("group", "review").stdout.splitlines()
    key, other, *named, reason = first.split("\t")
    assert (named[::2], tuple(named[1::2]) in DOUBTFUL, bool(reason)) == (["a", "b"], True, True)
    run("group", "answer", key, other, "yes")
    assert len({row["group"] for row in rows(run("export"))}) == 3
    assert run("group", "review").stdout.splitlines() == [second]
    assert "not a pair in the review" in run("group", "answer", key, other, "no", code=1).stderr


def test_token_and_password_print_only_the_secret(run, database):
    token = run("token", "create", "front-end").stdout.removesuffix("\n")
    assert tokens.find_token(database, token)
    assert token not in run("token", "list").stdout
    run("token", "revoke", 1)
    assert not tokens.find_token(database, token)
    assert users.authenticate(database, "admin", run("password", "reset").stdout.removesuffix("\n"))
    assert "public" in run("access", "--public", "--origin", "https://a.example").stdout


def test_infer_loads_neither_flask_nor_sqlalchemy_and_makes_no_database(environment, settings):
    command = [sys.executable, "-X", "importtime", "-m", "gatherer", "infer", "-"]
    done = subprocess.run(command, input=b"<a/>", capture_output=True, env=environment, check=True)
    assert done.stdout == b"<!ELEMENT a EMPTY>\n"
    assert not re.search(rb"flask|sqlalchemy", done.stderr)
    assert not settings.data.exists()


def test_every_command_and_flag_is_documented():
    manual = (ROOT / "docs" / "commands.md").read_text(encoding="utf-8")

    def names(command, path):
        if isinstance(command, click.Group):
            for name in command.list_commands(None):
                yield from names(command.get_command(None, name), [*path, name])
        else:
            yield " ".join(path)
            yield from (max(p.opts, key=len) for p in command.params if isinstance(p, click.Option))

    assert [name for name in names(main, ["gatherer"]) if name not in manual] == []


def test_many_files_are_shared_with_another_process(run, tmp_path, monkeypatch):
    monkeypatch.setattr(extra_processes, "_JOBS_PER_PROCESS", 2)
    monkeypatch.setattr(extra_processes, "_usable_cores", lambda: 2)
    monkeypatch.setattr(JobPool, "start", _only_grouping(JobPool.start))
    for name in "ab":
        (tmp_path / name).write_bytes(feed(item(name, "Orbex kettle TX4000")))
        run("site", "add", name, tmp_path / name)
    assert sorted(run("gather").stdout.splitlines()) == ["a: 1 added", "b: 1 added"]
    assert len({row["group"] for row in rows(run("export"))}) == 1


def _only_grouping(start):
    """This process starts no site's job, so only another can do them."""
    return lambda pool, jobs: start(pool, [job for job in jobs if not job.site_id])
