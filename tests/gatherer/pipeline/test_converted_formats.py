"""CSV and JSON go wherever XML does: runs, folders, archives and commands."""

import io
import json
import zipfile

import pytest
from click.testing import CliRunner

from gatherer.admin.runs import push_feed
from gatherer.catalog.loading import batches
from gatherer.cli import main
from gatherer.config.site_settings import SiteSettings
from gatherer.store import site_sources, sites
from gatherer.store.site_sources import SourceKind
from mapper import read_products
from mapper.convert import formats
from tests.shops import feed, item

CSV = "SKU,Product Name,Note (EU),Price,Currency\nC1,Tea pot,,5.00,EUR\nC2,Milk jug,new,6.00,EUR\n"
STRAYS = {
    "README.txt": "Prices, names, codes\nare, as ever, here\nand, of course, free\n",
    "package.json": '{"name": "shop", "price": 1}',
    "icons.json": '{"name": "Shop", "icons": [{"src": "a.png"}, {"src": "b.png"}]}',
    "categories.csv": "id,name\n1,Kitchen\n2,Garden\n",
}


def products(price=1.299):
    rows = [{"id": f"J{n}", "name": f"Mug {n}", "price": n, "currency": "KWD"} for n in (3, 4, 5)]
    return json.dumps({"products": [rows[0] | {"price": price}, *rows[1:]]}, indent=1).encode()


def write(folder, files):
    folder.mkdir(exist_ok=True)
    for name, content in files.items():
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def zipped(files):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


@pytest.fixture
def run(environment, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def invoke(command):
        result = CliRunner().invoke(main, command, env=environment, catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.stdout

    return invoke


@pytest.fixture
def conversions(monkeypatch):
    """The names of the documents that have been converted to their end."""
    names = []

    def counted(converter):
        def convert(document, log):
            yield from converter.convert(document, log)
            names.append(document.name)

        return converter._replace(convert=convert)

    monkeypatch.setattr(formats, "CONVERTERS", tuple(map(counted, formats.CONVERTERS)))
    return names


def test_a_run_converts_once_and_skips_unchanged_records(shops, tmp_path, conversions, monkeypatch):
    file = write(tmp_path / "in", {"feed": products()}) / "feed"
    sites.add_site(
        shops.database, "shop", site_sources.url_or_path_source(str(file)), SiteSettings()
    )
    shops.gather()
    assert shops.prices() == {"J3": "1.299", "J4": "4", "J5": "5"}
    assert len(conversions) == 1

    rewritten = []
    monkeypatch.setattr(batches, "product_error", lambda product, _: rewritten.append(product))
    file.write_bytes(b"\n" + products(1.3))
    shops.gather()
    assert [each.id for each in rewritten] == ["J3"]

    file.write_bytes(products(349).partition(b"9")[0])
    assert "feed:6: the JSON ends" in shops.gather().cause
    file.write_bytes(b'{"error": "Invalid key"}')
    shops.gather()
    assert shops.prices() == {"J3": "1.3", "J4": "4", "J5": "5"}


@pytest.mark.parametrize("packed", [False, True])
@pytest.mark.parametrize(
    ("files", "ids"),
    [
        ({"feed.xml": feed(item("X1", "Kettle")), "feed.csv": CSV}, "X1"),
        ({"feed.xml": feed(item("X1", "Kettle")), "more.dat": CSV}, "C1 C2 X1"),
        ({"a.txt": CSV, "b": products()}, "C1 C2 J3 J4 J5"),
    ],
)
def test_files_are_chosen_by_content_and_strays_are_left(tmp_path, files, ids, packed):
    source = zipped(files | STRAYS) if packed else write(tmp_path / "in", files | STRAYS)
    assert sorted(product.id for product in read_products(source)) == ids.split()


def test_a_schema_and_a_mapping_are_saved_and_used(run, tmp_path, conversions):
    write(tmp_path, {"a.csv": CSV, "b.json": products()})
    run("infer a.csv b.json -o s.dtd")
    run("validate a.csv b.json --schema s.dtd")
    conversions.clear()
    suggested = run("map a.csv --save-mapping m.xml")
    assert conversions == ["a.csv"]
    assert "Milk jug" in suggested
    assert run("map a.csv --mapping m.xml") == suggested


def test_a_flat_file_is_one_table_with_its_own_columns(run, tmp_path):
    write(tmp_path, {"a.csv": CSV, "one.csv": "Town Name,People\nUlm,126000\n"})
    assert run("tables a.csv --format csv").splitlines()[0] == CSV.splitlines()[0]
    assert run("tables one.csv --format csv").splitlines() == ["Town Name,People", "Ulm,126000"]
    assert len(json.loads(run("tables a.csv one.csv"))["tables"]) == 2


def test_a_diff_pairs_rows_whatever_their_order(run, tmp_path):
    header, first, second = CSV.replace("new", "old").splitlines()
    write(tmp_path, {"a.csv": CSV, "b.csv": f"{header}\n{second}\n{first}\n"})
    shown = run("diff a.csv b.csv")
    assert "<Note (EU)>" in shown
    assert "C2" in shown
    assert "C1" not in shown


def test_a_pushed_archive_is_loaded_and_remapped(shops, tmp_path):
    sites.add_site(shops.database, "shop", site_sources.SiteSource(SourceKind.PUSH, "push"))
    write(tmp_path, {"body": zipped({"a.csv": CSV} | STRAYS)})
    push_feed(shops.database, shops.site(), tmp_path / "body", None)
    shops.settle()
    assert shops.prices() == {"C1": "5.00", "C2": "6.00"}
    shops.edit(brand="Note_x0020__x0028_EU_x0029_")
    shops.settle()
    assert [product["brand"] for product in shops.products()] == [None, "new"]
