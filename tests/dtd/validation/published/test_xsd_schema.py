"""XSD 1.1, and what else libxml2 cannot do. Each document is checked whole and in windows."""

import math
import re

import pytest

from dtd import DocumentError, limits
from dtd.reading.documents import Document
from dtd.validation.published.differences import describe_differences
from dtd.validation.validator import violations_of
from tests.dtd.generators import XS, XSI, learned, trickling
from tests.dtd.schemas import schema_of, xsd

VC = 'xmlns:vc="http://www.w3.org/2007/XMLSchema-versioning"'
PADDING = f"<!--{' ' * 5000}-->"
"""The decoder reads the first 4 KiB at once."""
TRUE = '<xs:assert test="true()"/>'


def element(name, body, more="", after=""):
    return (
        f'<xs:element name="{name}" {more}><xs:complexType>{body}</xs:complexType>{after}'
        "</xs:element>"
    )


def many(*elements):
    return f'<xs:choice minOccurs="0" maxOccurs="unbounded">{"".join(elements)}</xs:choice>'


def leaf(name, type_="int", more=""):
    return f'<xs:element name="{name}" type="xs:{type_}" {more}/>'


def found(schema, children, attributes=""):
    """The violations in `<r>`, which is on line 1 and has a child on each further line."""
    lines = "\n".join(children.split("|"))
    data = f'<r xmlns:xsi="{XSI}" {attributes}>{PADDING}\n{lines}\n</r>'.encode()
    whole = violations_of(schema, Document.from_bytes("d", data), window_bytes=math.inf)
    windowed = violations_of(schema, trickling(data, 25), window_bytes=1)
    results = [sorted((v.line, v.message) for v in each) for each in (whole, windowed)]
    assert results[0] == results[1]
    return [f"{line}: {message}" for line, message in results[0]]


def lines(schema, children, attributes=""):
    return [int(text.partition(":")[0]) for text in found(schema, children, attributes)]


RANGE = element(
    "i",
    f"<xs:sequence>{leaf('low')}{leaf('high')}</xs:sequence>"
    '<xs:attribute name="n" type="xs:positiveInteger"/><xs:assert test="low le high"/>',
)
GOOD = "<i><low>9</low><!-- c --><high>1<?p?>0</high></i>"


@pytest.mark.parametrize("version", ["", f'{VC} vc:minVersion="1.1"'])
def test_messages_are_short_and_placed(version):
    schema = schema_of(xsd(element("r", many(RANGE)), version))
    bad = [
        "<i><low>10</low><high>9</high></i>",
        '<i n="0"><low>1</low><high>2</high></i>',
        '<i x="1"><low>1</low><high>2</high></i>',
        '<i xsi:type="Nope"><low>1</low><high>2</high></i>',
        "<i><low>1</low></i>",
        "<g:x/>",
    ]
    assert found(schema, "|".join([GOOD, *bad, GOOD]))[:-1] == [
        "3: Element 'i': The assertion 'low le high' is false.",
        "4: Element 'i', attribute 'n': '0' is not allowed: value must be positive.",
        "5: Element 'i': 'x' attribute not allowed for element.",
        "6: Element 'i': The xsi:type 'Nope' is unknown, or not allowed here.",
        "7: Element 'i': Missing child element(s). Expected is ( high ).",
        "7: Element 'i': The assertion 'low le high' is false.",
        "8: Element 'g:x': This element is not expected. Expected is ( i ).",
    ]


@pytest.mark.parametrize(
    ("type_", "text"), [("decimal", "1 299.00"), ("int", "1_0"), ("date", f"{'9' * 20}-01-01")]
)
def test_a_value_that_python_would_read_or_choke_on_is_invalid(type_, text):
    schema = schema_of(xsd(element("r", many(leaf("a", type_)) + TRUE)))
    assert found(schema, f"<a>{text}</a>") == [
        f"2: Element 'a': '{text}' is not a valid xs:{type_}."
    ]


def test_an_assertion_on_the_root_sees_every_child():
    total = '<xs:attribute name="n" type="xs:int"/><xs:assert test="sum(a) = @n"/>'
    schema = schema_of(xsd(element("r", many(leaf("a")) + total)))
    children = "|".join(["<a>2</a>"] * 40)
    assert (lines(schema, children, 'n="80"'), lines(schema, children, 'n="78"')) == ([], [1])


@pytest.mark.parametrize(
    ("test", "streams"),
    [
        ("@n > 0 and xs:integer(@n) = (1, 2) or false()", True),
        ("string-length() > 0", False),
        ("exists(*)", False),
        (". != ''", False),
        ("every $x in a satisfies $x > 0", False),
    ],
)
def test_only_an_assertion_that_reads_content_holds_it(test, streams):
    body = f'{many(leaf("a"))}<xs:attribute name="n" type="xs:int"/><xs:assert test="{test}"/>'
    schema = schema_of(xsd(element("r", body)))
    sizes, errors = [], schema.errors
    schema.errors = lambda root: sizes.append(len(root)) or errors(root)
    data = f'<r n="1">{PADDING}{"<a>1</a>" * 300}</r>'.encode()
    assert list(violations_of(schema, trickling(data, 200), window_bytes=1)) == []
    assert (max(sizes) < 100) == streams


def test_an_element_that_is_held_whole_has_a_limit(monkeypatch):
    monkeypatch.setattr(limits, "WHOLE_ELEMENT_BYTES", 6000)
    schema = schema_of(xsd(element("r", many(leaf("a")) + '<xs:assert test="a"/>')))
    data = b"<r>%s</r>" % (b"<a>1</a>" * 2000)
    (refusal,) = violations_of(schema, trickling(data, 200), window_bytes=1)
    assert "needs all of <r> in memory" in refusal.message


def test_attributes_select_a_type_even_for_a_long_element():
    pairs = f'<xs:sequence maxOccurs="unbounded">{leaf("a")}{leaf("b")}</xs:sequence>'
    schema = schema_of(
        xsd(
            element(
                "r",
                many(
                    '<xs:element name="list"><xs:alternative test="@kind = \'pairs\'">'
                    f"<xs:complexType>{pairs}</xs:complexType></xs:alternative>"
                    '<xs:alternative type="xs:error"/></xs:element>'
                )
                + '<xs:attribute name="kind" inheritable="true"/>',
            )
        )
    )
    children = "<list>" + "<a>1</a>|<b>2</b>|" * 12
    assert lines(schema, f"{children}</list>", 'kind="pairs"') == []
    assert lines(schema, f"{children}<b>2</b>|<a>1</a></list>", 'kind="pairs"') == [26]
    assert lines(schema, "<list/>", 'kind="other"') == [2]


def opened(mode):
    wildcard = f'<xs:openContent mode="{mode}"><xs:any processContents="skip"/></xs:openContent>'
    pair = leaf("a", "string", 'maxOccurs="unbounded"') + leaf("b", "string")
    return f"{wildcard}<xs:sequence>{pair}</xs:sequence>"


NESTED = """<xs:sequence maxOccurs="unbounded"><xs:element name="z"/>
<xs:choice minOccurs="2" maxOccurs="3"><xs:element name="b"/>
  <xs:choice><xs:element name="c" minOccurs="0"/><xs:element name="d"/></xs:choice>
</xs:choice></xs:sequence>"""
EITHER = """<xs:sequence><xs:element name="c"/><xs:choice>
<xs:element name="a" minOccurs="0"/><xs:element name="b" minOccurs="0"/>
</xs:choice></xs:sequence>"""
REPEATS = "<xs:all>{}{}</xs:all>".format(
    leaf("a", "string", 'minOccurs="2" maxOccurs="unbounded"'), leaf("b", "string", 'maxOccurs="9"')
)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (opened("interleave"), {"xaxa" * 6 + "bx": [], "xaxa" * 6: [1]}),
        (opened("suffix"), {"a" * 12 + "b" + "xy" * 9: [], "a" * 12 + "xb": [14]}),
        (REPEATS, {"aab" * 9: [], "aab" * 10: [31], "bbbbabbbb": [1]}),
        (NESTED + TRUE, {"zbzb": [], "zbbbb": [6]}),
        (EITHER + TRUE, {"ca": [], "caa": [4]}),
    ],
    ids=["interleave", "suffix", "all", "nested counts", "optional choice"],
)
def test_open_content_and_repeats_in_any_order(content, words):
    schema = schema_of(xsd(element("r", content)))
    assert {word: lines(schema, "|".join(f"<{n}/>" for n in word)) for word in words} == words


def test_keys_span_the_document_and_take_a_default_namespace():
    keys = (
        '<xs:key name="k"><xs:selector xpath="i"/><xs:field xpath="id"/></xs:key>'
        '<xs:keyref name="f" refer="k"><xs:selector xpath=".//i"/>'
        '<xs:field xpath="@to"/></xs:keyref>'
    )
    body = f'{many(leaf("id"))}<xs:attribute name="to" type="xs:int"/>'
    schema = schema_of(
        xsd(
            element("r", many(element("i", body)), after=keys),
            'targetNamespace="urn:s" xmlns="urn:s" elementFormDefault="qualified" '
            'xpathDefaultNamespace="##targetNamespace"',
        )
    )
    items = [f'<i to="{9 - n}"><id>{n}</id></i>' for n in range(10)]
    items += ["<i><id>03</id></i>", '<i to="77"><id>10</id></i>', "<i/>"]
    assert found(schema, "|".join(items), 'xmlns="urn:s"') == [
        "12: Element '{urn:s}i': Duplicate key-sequence ['3'] in key identity-constraint "
        "'{urn:s}k'.",
        "13: Element '{urn:s}i': No match found for key-sequence ['77'] of keyref '{urn:s}f'.",
        "14: Element '{urn:s}i': The key's field 'id' is missing.",
    ]


def test_a_keyref_finds_the_keys_of_every_descendant():
    key = '<xs:key name="k"><xs:selector xpath="id"/><xs:field xpath="."/></xs:key>'
    ref = '<xs:keyref name="f" refer="k"><xs:selector xpath="to"/><xs:field xpath="."/></xs:keyref>'
    body = many(element("g", many(leaf("id")), after=key), leaf("to")) + TRUE
    schema = schema_of(xsd(element("r", body, after=ref)))
    assert lines(schema, "<g><id>1</id></g>|<g><id>2</id></g>|<to>1</to>|<to>3</to>") == [5]
    assert lines(schema, "<to>1</to>") == [2]


@pytest.mark.parametrize("version", ["", TRUE], ids=["1.0", "1.1"])
def test_keys_are_equal_by_value_and_nil_is_no_value(version):
    keys = (
        '<xs:unique name="k"><xs:selector xpath="id"/><xs:field xpath="."/></xs:unique>'
        '<xs:keyref name="f" refer="k"><xs:selector xpath="to"/><xs:field xpath="."/></xs:keyref>'
    )
    body = many(leaf("id", "decimal", 'nillable="true"'), leaf("to")) + version
    schema = schema_of(xsd(element("r", body, after=keys)))
    children = '<id>1.0</id>|<to>01</to>|<id xsi:nil="true"/>|<id xsi:nil="true"/>|<to>2</to>'
    assert lines(schema, children) == [6]


@pytest.mark.parametrize("version", ["", TRUE], ids=["1.0", "1.1"])
def test_references_need_an_id_in_an_attribute_or_an_element(version):
    attributes = '<xs:attribute name="id" type="xs:ID"/><xs:attribute name="to" type="xs:IDREFS"/>'
    children = many(element("i", attributes), leaf("id", "ID"), leaf("to", "IDREF"))
    schema = schema_of(xsd(element("r", children + version)))
    assert found(schema, '<i to="a b c"/>|<i id="a"/>|<id>b</id>|<to>d</to>|<i id="a"/>') == [
        '2: IDREFS attribute to references an unknown ID "c"',
        '5: IDREF element to references an unknown ID "d"',
        "6: ID a already defined",
    ]


@pytest.mark.parametrize(
    ("files", "good", "bad"),
    [
        (
            {
                "main": xsd(
                    f'<xs:override schemaLocation="b">{leaf("a", "date")}</xs:override>'
                    + element("r", many('<xs:element ref="a"/>'))
                ),
                "b": xsd(leaf("a")),
            },
            "<a>2024-01-31</a>",
            "<a>1</a>",
        ),
        (
            xsd(element("r", many(leaf("a"), leaf("b", more='vc:maxVersion="1.1"'))), VC),
            "<a>1</a>",
            "<b>1</b>",
        ),
        (
            xsd(
                '<xs:attributeGroup name="all"><xs:attribute name="n"/></xs:attributeGroup>'
                + element("r", many(element("a", ""))),
                'defaultAttributes="all"',
            ),
            '<a n="1"/>',
            '<a m="1"/>',
        ),
        (
            xsd(element("r", many(leaf("a", more='maxOccurs="9999999999"')))),
            "<a>1</a>",
            "<a>x</a>",
        ),
        (
            {
                "main": xsd(
                    '<xs:import namespace="urn:b" schemaLocation="1"/>'
                    '<xs:import namespace="urn:b" schemaLocation="2"/>'
                    + element("r", many('<xs:element ref="p:b" xmlns:p="urn:b"/>')),
                    'xmlns:p="urn:other"',
                ),
                "1": xsd(leaf("a"), 'targetNamespace="urn:b"'),
                "2": xsd(leaf("b"), 'targetNamespace="urn:b"'),
            },
            '<b xmlns="urn:b">1</b>',
            '<b xmlns="urn:b">x</b>',
        ),
    ],
    ids=["override", "versions", "default attributes", "huge count", "a namespace in two files"],
)
def test_what_libxml2_refuses_or_ignores(files, good, bad):
    assert lines(schema_of(files), f"{good}|{bad}") == [3]


@pytest.mark.parametrize("declared", ["", 'type="xs:anyType"'])
@pytest.mark.parametrize("chosen", ["", 'xsi:type="xs:anyType"'])
def test_a_global_element_is_checked_inside_any_type(declared, chosen):
    schema = schema_of(xsd(f'<xs:element name="r" {declared}/>{leaf("a")}{element("b", TRUE)}'))
    assert lines(schema, "<a>1</a>|<x><a>x</a></x>", f'xmlns:xs="{XS}" {chosen}') == [3]


def test_a_schema_that_says_it_is_for_version_1_0_is_read():
    pairs = f'<xs:sequence maxOccurs="unbounded">{leaf("a")}{leaf("b")}</xs:sequence>'
    schema = schema_of(xsd(element("r", pairs), f'{VC} vc:maxVersion="1.1"'))
    assert lines(schema, "<a>1</a>|<b>1</b>|" * 9 + "<b>1</b>") == [20]


def test_the_members_of_a_substitution_group_stand_for_its_head():
    group = leaf("h", more='abstract="true"') + leaf("m", "byte", 'substitutionGroup="h"')
    schema = schema_of(xsd(group + element("r", many('<xs:element ref="h"/>') + TRUE)))
    assert found(schema, "<m>1</m>|<m>999</m>|<x/>") == [
        "3: Element 'm': '999' is not allowed: value must be -128 <= x < 128.",
        "4: Element 'x': This element is not expected. Expected is ( m ).",
    ]


def test_version_1_1_is_compared_with_the_inferred_schema():
    schema = schema_of(xsd(element("r", opened("interleave"))))
    assert describe_differences(schema, learned("<r><x/><a/><x/></r>")) == [
        "`b` is required, but is missing from every `r`"
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('<xs:assert test="a ="/>', 'at <xs:assert test="a =">'),
        (many(leaf("a", "nope")) + TRUE, "does not resolve"),
        ("<xs:sequenze/>", "sequenze"),
    ],
)
def test_a_broken_part_is_named(text, cause):
    files = {"main": xsd('<xs:include schemaLocation="part"/>'), "part": xsd(element("r", text))}
    with pytest.raises(DocumentError, match=f"^part: .*{re.escape(cause)}"):
        schema_of(files)
