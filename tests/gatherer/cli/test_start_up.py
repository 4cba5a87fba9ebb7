"""Most runs find nothing new, and then the imports are most of a command's time."""

import os
import subprocess
import sys

import pytest

from tests.shops import KITCHEN, feed

GATHER = (
    "import sys; from gatherer.cli import main;"
    "main(['gather'], standalone_mode=False); print(*sys.modules)"
)
FOR_CHANGES = {
    "alembic",
    "dtd.inference.structure",
    "dtd.validation",
    "flask",
    "gatherer.catalog.groups.regrouping",
    "gatherer.catalog.loading.loader",
    "gatherer.catalog.versions",
    "gatherer.pipeline.flow",
    "gatherer.tables",
    "mapper.diff",
    "mapper.matching",
    "mapper.products.rewriter",
    "mapper.tables.html_tables",
}
FOR_THE_WEB = {"httpx2", "httpcore2", "gatherer.sources.crawl.crawler"}


@pytest.mark.parametrize("on_the_web", [False, True])
def test_unchanged_feed_is_confirmed_without_the_later_steps(
    run, environment, server, tmp_path, on_the_web
):
    server.pages["/f.xml"] = content = feed(*KITCHEN)
    (file := tmp_path / "f.xml").write_bytes(content)
    run("site", "add", "shop", server.url("/f.xml") if on_the_web else file)
    run("gather")
    variables = {name: value or "" for name, value in environment.items()}
    printed = subprocess.check_output(
        [sys.executable, "-c", GATHER], env=os.environ | variables, text=True
    )
    tally, modules = printed.splitlines()
    assert tally == "shop: 4 unchanged"
    imported = set(modules.split())
    assert imported & (FOR_CHANGES | FOR_THE_WEB) == (FOR_THE_WEB if on_the_web else set())
    assert ("sqlalchemy.dialects.postgresql" in imported) == ("psycopg" in imported)


def test_file_with_the_same_size_and_time_is_still_read(run, tmp_path):
    (file := tmp_path / "f.xml").write_bytes(content := feed(*KITCHEN))
    run("site", "add", "shop", file)
    run("gather")
    before = file.stat()
    file.write_bytes(content.replace(b"e</title>", b"a</title>"))
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert file.stat().st_size == before.st_size
    assert " changed" in run("gather").stdout
