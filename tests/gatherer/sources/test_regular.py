"""Sites that publish a schema, gathered from a real server or a folder."""

import base64
import gzip

import pytest

from gatherer.admin.runs import queue_run
from gatherer.config.site_settings import GathererKind, SiteSettings
from gatherer.run.queue import Task
from gatherer.store import site_sources, sites
from gatherer.store.runs import RunStatus
from tests.dtd.generators import XSI
from tests.dtd.schemas import xsd
from tests.shops import KITCHEN, feed, item

FIELDS = "".join(f"<!ELEMENT {name} (#PCDATA)>" for name in ("id", "title", "price"))
DTD = f"<!ELEMENT products (product+)><!ELEMENT product (id, title, price)>{FIELDS}".encode()
PRODUCTS = xsd("""<xs:include schemaLocation="parts/product.xsd"/>
<xs:element name="products"><xs:complexType><xs:sequence>
<xs:element ref="product" maxOccurs="unbounded"/>
</xs:sequence></xs:complexType></xs:element>""").encode()
PRODUCT = xsd("""<xs:element name="product"><xs:complexType><xs:sequence>
<xs:element name="id" type="xs:int"/><xs:element name="title"/><xs:element name="price"/>
</xs:sequence></xs:complexType></xs:element>""").encode()

GOOD = feed(item(1, "Steel kettle"), item(2, "Iron pan"))
BAD = feed(item(1, "Steel kettle"), item(2, "Iron pan", brand="Lumo"))


def with_doctype(location, page=BAD):
    return f'<!DOCTYPE products SYSTEM "{location}">'.encode() + page


def with_xsd(location, page=BAD):
    named = f'<products xmlns:xsi="{XSI}" xsi:noNamespaceSchemaLocation="{location}">'
    return page.replace(b"<products>", named.encode())


def gather(shops, page, **options):
    shops.add(gatherer=GathererKind.REGULAR, **options)
    return shops.gather(page)


def gather_path(shops, path):
    options = SiteSettings(gatherer=GathererKind.REGULAR)
    sites.add_site(shops.database, "shop", site_sources.url_or_path_source(str(path)), options)
    return shops.gather()


def warned(run, *words):
    return any(all(word in warning for word in words) for warning in run.report.warnings)


def moved_to(path):
    return lambda handler: handler.answer(302, headers={"Location": path})


def test_a_valid_feed_has_no_findings(shops, server):
    server.pages["/a.dtd"] = DTD
    report = gather(shops, with_doctype("a.dtd", GOOD)).report
    assert (report.violations, report.differences, report.warnings) == ([], [], [])
    assert "/a.dtd" in dict(server.requests)


@pytest.mark.parametrize(
    "page",
    [with_doctype("a.dtd"), with_xsd("x/a.xsd"), b"<!DOCTYPE products [%s]>" % DTD + BAD],
    ids=["dtd", "xsd", "subset"],
)
def test_violations_and_differences_are_reported_and_block_nothing(shops, server, page):
    server.pages |= {"/a.dtd": DTD, "/x/a.xsd": PRODUCTS, "/x/parts/product.xsd": PRODUCT}
    run = gather(shops, page)
    assert (run.status, len(shops.products())) == (RunStatus.PUBLISHED, 2)
    assert run.report.violations[0].startswith(f"{server.url('/shop')}:3: ")
    assert run.report.differences == [
        "`brand` occurs in 1 of 2 `product`, but is not declared there"
    ]


def test_the_typed_schema_wins_and_its_login_opens_its_parts(shops, server, other_server):
    def guarded(body):
        login = f"Basic {base64.b64encode(b'ann:sesame').decode()}"
        return lambda h: h.answer(*((200, body) if h.headers["Authorization"] == login else (401,)))

    other_server.pages["/a.xsd"] = guarded(gzip.compress(PRODUCTS))
    other_server.pages["/parts/product.xsd"] = guarded(PRODUCT.decode().encode("utf-16"))
    url = other_server.url("/a.xsd").replace("//", "//ann:sesame@")
    run = gather(shops, with_doctype("unused.dtd"), schema_url=url)
    assert run.report.violation_count == 1
    assert "/unused.dtd" not in dict(server.requests)
    assert "sesame" not in repr(run.report)


@pytest.mark.parametrize("way", ["doctype", "schemaLocation", "include", "entity"])
def test_schema_on_another_private_port_is_refused(shops, server, other_server, way):
    url = other_server.url("/secret")
    server.pages["/a.xsd"] = PRODUCTS.replace(b"parts/product.xsd", url.encode())
    server.pages["/a.dtd"] = f'<!ENTITY % more SYSTEM "{url}">%more;'.encode()
    pages = {
        "doctype": with_doctype(url),
        "schemaLocation": with_xsd(url),
        "include": with_xsd("a.xsd"),
        "entity": with_doctype("a.dtd"),
    }
    assert warned(gather(shops, pages[way]), "private address", other_server.url(""))
    assert (other_server.requests, len(shops.products())) == ([], 2)


def test_references_are_relative_to_where_a_redirect_ended(shops, server):
    server.pages |= {"/v2/feed": with_xsd("a.xsd"), "/v2/a.xsd": moved_to("/v3/a.xsd")}
    server.pages |= {"/v3/a.xsd": PRODUCTS, "/v3/parts/product.xsd": PRODUCT}
    assert gather(shops, moved_to("/v2/feed")).report.violation_count == 1


def test_remapping_checks_again_with_no_request(shops, server):
    server.pages["/a.dtd"] = DTD
    first = gather(shops, with_doctype("a.dtd"))
    server.requests.clear()
    queue_run(shops.database, Task.RELEARN, shops.site())
    again = shops.settle()
    assert again.id != first.id
    assert again.report.violations == first.report.violations != []
    assert server.requests == []


@pytest.mark.parametrize(
    ("page", "cause"), [(None, "404"), (b"<html><title>Back soon</title></html>", "Back soon")]
)
def test_a_schema_that_is_gone_is_replaced_by_the_last_copy(shops, server, page, cause):
    server.pages["/a.dtd"] = DTD
    gather(shops, with_doctype("a.dtd", GOOD))
    server.pages["/a.dtd"] = page
    run = shops.gather(with_doctype("a.dtd"))
    assert warned(run, "/a.dtd", cause, "earlier run")
    assert run.report.violations


@pytest.mark.parametrize(
    ("page", "cause"),
    [
        (BAD, "no DTD or XSD is named"),
        (with_doctype("none.dtd"), "404"),
        (with_doctype("cut.dtd"), "no whole declaration"),
        (with_doctype("shop"), "one of the site's documents"),
        (with_xsd("a.xsd"), "parts/product.xsd"),
    ],
    ids=["unnamed", "missing", "broken", "itself", "part missing"],
)
def test_without_a_usable_schema_the_run_goes_on_and_says_why(shops, server, page, cause):
    server.pages |= {"/cut.dtd": DTD[:50], "/a.xsd": PRODUCTS}
    run = gather(shops, page)
    assert (run.status, run.report.violations) == (RunStatus.PUBLISHED, [])
    assert warned(run, "not validated")
    assert warned(run, cause)


def test_a_web_site_cannot_name_a_file(shops, tmp_path):
    (tmp_path / "private.dtd").write_bytes(DTD)
    run = gather(shops, with_doctype((tmp_path / "private.dtd").as_uri()))
    assert warned(run, "only an http:// or https:// address")
    assert run.report.violations == []


def test_each_document_of_a_folder_is_held_to_its_own_schema(shops, tmp_path):
    folder = tmp_path / "feeds"
    (folder / "parts").mkdir(parents=True)
    files = {"a.dtd": DTD, "a.xsd": PRODUCTS, "parts/product.xsd": PRODUCT}
    files |= {"1.xml": with_xsd("a.xsd", feed(item("x", "Enamel mug")))}
    files |= {"2.xml": with_doctype("a.dtd"), "3.xml": with_xsd("a.xsd", feed(item("y", "Lamp")))}
    for name, data in files.items():
        (folder / name).write_bytes(data)
    report = gather_path(shops, folder).report
    places = [violation.partition(": ")[0] for violation in report.violations]
    assert places == [f"{folder}/{at}" for at in ("1.xml:2", "2.xml:3", "2.xml:3", "3.xml:2")]
    assert report.differences == [
        f"{folder}/a.xsd: `id` is declared as int, but has `x`, `y`",
        f"{folder}/a.dtd: `brand` occurs in 1 of 2 `product`, but is not declared there",
    ]


@pytest.mark.parametrize("location", ["../private.dtd", "link.dtd"])
def test_a_local_site_cannot_reach_out_of_its_folder(shops, tmp_path, location):
    (tmp_path / "feeds").mkdir()
    (tmp_path / "private.dtd").write_bytes(DTD)
    (tmp_path / "feeds/link.dtd").symlink_to(tmp_path / "private.dtd")
    (tmp_path / "feeds/feed.xml").write_bytes(with_doctype(location))
    run = gather_path(shops, tmp_path / "feeds/feed.xml")
    assert warned(run, "outside the site's folder")
    assert run.report.violations == []


def test_a_common_violation_does_not_crowd_out_a_rare_one(shops, server):
    server.pages |= {"/a.xsd": PRODUCTS, "/parts/product.xsd": PRODUCT}
    common = (item(f"K-{number}", f"Kettle {number}") for number in range(300))
    report = gather(shops, with_xsd("a.xsd", feed(*common, KITCHEN[0] | {"id": 1}))).report
    assert (report.violation_count, len(report.violations)) == (301, 200)
    assert ":2: Element 'id'" in report.violations[0]
    assert ":302: Element 'brand'" in report.violations[-1]


def test_version_1_1_is_validated_and_its_parts_pass_the_guard(shops, server, other_server):
    outside = f'<xs:import namespace="urn:o" schemaLocation="{other_server.url("/o.xsd")}"/>'
    server.pages["/a.xsd"] = PRODUCTS.replace(b"<xs:include", outside.encode() + b"<xs:override")
    assertion = b'</xs:sequence><xs:assert test="id lt 2"/>'
    server.pages["/parts/product.xsd"] = PRODUCT.replace(b"</xs:sequence>", assertion)
    run = gather(shops, with_xsd("a.xsd", GOOD))
    assert run.report.violations == [
        f"{server.url('/shop')}:3: Element 'product': The assertion 'id lt 2' is false."
    ]
    assert warned(run, "private address", other_server.url(""))
    assert other_server.requests == []
