"""A schema can neither open an address nor use up the machine."""

import pytest

from dtd import DocumentError, limits, validate
from dtd.reading.documents import Document
from dtd.validation.published import xsd_schema
from dtd.validation.validator import violations_of
from tests.dtd.generators import XSI
from tests.dtd.schemas import schema_of, xsd

XLINK = "http://www.w3.org/1999/xlink"


@pytest.fixture
def check(tmp_path):
    def check(schema, document=b"<a/>"):
        (tmp_path / "schema").write_text(schema)
        return [violation.message for violation in validate(document, tmp_path / "schema")]

    return check


def asserting(test, before="", content=""):
    body = f'<xs:complexType>{content}<xs:assert test="{test}"/></xs:complexType>'
    return xsd(f'{before}<xs:element name="a">{body}</xs:element>', f'xmlns:l="{XLINK}"')


@pytest.mark.parametrize(
    ("schema", "cause"),
    [
        (asserting("doc('URL')"), "reads other documents"),
        (asserting("collection('URL')"), "reads other documents"),
        (asserting("unparsed-text('URL')"), "unknown function"),
        (asserting("1", '<xs:override schemaLocation="URL"/>'), "nothing is fetched"),
        ('<!DOCTYPE s [<!ENTITY e SYSTEM "URL">]>' + asserting("1", "&e;"), "external entity"),
        (
            asserting("1", f'<xs:import namespace="{XLINK}"/>', '<xs:attribute ref="l:href"/>'),
            "does not resolve",
        ),
    ],
    ids=["doc", "collection", "text", "override", "entity", "well-known namespace"],
)
def test_a_schema_opens_no_address(check, server, schema, cause):
    with pytest.raises(DocumentError, match=cause):
        check(schema.replace("URL", server.url("/x")))
    assert server.requests == []


def test_a_hint_or_an_unused_import_opens_no_address(check, server, tmp_path):
    other = xsd('<xs:element name="b"/>', 'targetNamespace="urn:b"')
    server.pages["/b.xsd"] = other.encode()
    (tmp_path / "b.xsd").write_text(other)
    url = server.url("/b.xsd")
    schema = asserting(
        f"not(doc-available('{url}'))",
        f'<xs:import namespace="urn:b" schemaLocation="{url}"/>',
        "<xs:sequence><xs:any/></xs:sequence>",
    )
    for hint in (url, (tmp_path / "b.xsd").as_uri()):
        child = f'<b xmlns="urn:b" xmlns:i="{XSI}" i:schemaLocation="urn:b {hint}"/>'
        (message,) = check(schema, f"<a>{child}</a>".encode())
        assert "unavailable namespace" in message.lower()
    assert server.requests == []


def test_a_small_document_under_xsd_1_0_needs_no_xmlschema(check, monkeypatch):
    monkeypatch.setattr(xsd_schema, "_XMLSCHEMA", "no.such.module")
    (message,) = check(xsd('<xs:element name="a" type="xs:int"/>'), b"<a>x</a>")
    assert "'x' is not a valid value" in message


def test_two_schemas_can_be_used_in_turn():
    schemas = [schema_of(asserting(test)) for test in ("true()", "false()")]
    for data in (b"<a/>", b"<a><!-- again --></a>"):
        document = Document.from_bytes("d", data)
        assert [len(list(violations_of(schema, document))) for schema in schemas] == [0, 1]


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(limits, "SCHEMA_SECONDS", 0.3)


def test_a_pattern_that_backtracks_is_stopped(check, impatient):
    attribute = '<xs:attribute name="n"/>'
    schema = asserting("matches(@n, '^(a+)+$')", content=attribute)
    (message,) = check(schema, b'<a n="%sb"/>' % (b"a" * 60))
    assert "takes longer than the limit" in message


@pytest.mark.long
def test_groups_that_double_are_stopped(check, impatient):
    groups = "".join(
        f'<xs:group name="g{n}"><xs:sequence><xs:group ref="g{n + 1}"/><xs:group ref="g{n + 1}"/>'
        "</xs:sequence></xs:group>"
        for n in range(40)
    )
    last = '<xs:group name="g40"><xs:sequence><xs:element name="b"/></xs:sequence></xs:group>'
    root = '<xs:element name="a"><xs:complexType><xs:group ref="g0"/></xs:complexType></xs:element>'
    with pytest.raises(DocumentError, match="reading it takes longer than the limit"):
        check(xsd(groups + last + root))


@pytest.mark.long
def test_a_huge_range_is_stopped(check):
    with pytest.raises(DocumentError, match=r"needs more than 1 GiB of memory"):
        check(asserting("count(1 to 9999999999) > 0"))
