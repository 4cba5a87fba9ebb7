"""JSON as servers send it, and the XML that it becomes."""

import gzip
import json
from decimal import Decimal

import pytest

from dtd.errors import DocumentError
from dtd.reading.documents import Document
from dtd.reading.parser import XmlReader
from mapper import read_products
from mapper.convert import json_reader
from mapper.convert.conversion import to_xml
from mapper.convert.detection import detect_format
from mapper.convert.formats import Format

PRODUCTS = [
    {"id": f"A-10{n}", "name": f"Blue mug {n}", "price": 349.5 + n, "currency": "EUR"}
    for n in range(3)
]
LIST = json.dumps(PRODUCTS)
LINES = "".join(json.dumps(product) + "\n" for product in PRODUCTS)
WARNING = "<br />\n<b>Warning</b>:  Undefined key [0] in <b>/a.php</b> on line <b>3</b><br />\n"


def document(data):
    return Document.from_bytes("feed", data if isinstance(data, bytes) else data.encode())


def reader(data):
    return XmlReader(next(to_xml([document(data)])))


def xml(data):
    text = b"".join(reader(data).document.chunks()).decode()
    return text.partition("<json>")[2].partition("</json>")[0]


@pytest.mark.parametrize(
    "data",
    [
        LIST,
        LINES,
        gzip.compress(LINES.encode()),
        LIST.encode("utf-8-sig"),
        LIST.encode("utf-16"),
        json.dumps({"total": 3, "data": {"products": PRODUCTS}, "errors": []}, indent=1),
        json.dumps({product["id"]: product for product in PRODUCTS} | {"count": 3}),
        json.dumps({"values": [list(PRODUCTS[0]), *(list(p.values()) for p in PRODUCTS)]}),
        json.dumps({"columns": list(PRODUCTS[0]), "data": [list(p.values()) for p in PRODUCTS]}),
        json.dumps([p | {"price": {"$numberDecimal": f"{p['price']}00"}} for p in PRODUCTS]),
        f"// Made at night\nvar products = {LIST};",
        f"/**/ jQuery1_2({LIST});",
        f")]}}',\n{LIST}",
        f"{WARNING}{LIST}\n<!-- cached -->",
        LIST.replace("}", ', "weight": NaN, "note": "<div><br>a\tb\x0b</div>", "x": 1e999999}'),
    ],
    ids=range(15),
)
def test_the_same_products_come_from_every_shape(data):
    assert detect_format(document(data)).format is Format.JSON
    products = read_products(data if isinstance(data, bytes) else data.encode())
    assert [(p.id, p.title, p.price) for p in products] == [
        (p["id"], p["name"], Decimal(str(p["price"]))) for p in PRODUCTS
    ]


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        (
            '{"a b": [1, [2]], "c": null}',
            "<a_x0020_b>1</a_x0020_b><a_x0020_b><item>2</item></a_x0020_b>",
        ),
        ('{"a": true, "b": "<\\n\\ud800"}', "<a>true</a><b>&lt;&#10; </b>"),
        ('[{"a": 1, "a": 2}]', "<item><a>2</a></item>"),
        ('{"p": [{"a": 1, "b": 2}], "links": []}', "<p><a>1</a><b>2</b></p>"),
        ('{"17": "x"}', '<item key="17">x</item>'),
        ('{"a": {"en": "x", "de": "y"}}', "<a><en>x</en><de>y</de></a>"),
        ('[{"price_100": 2}]', "<item><price_100>2</price_100></item>"),
        ('{"sku": "x", "title": "y"}\n', "<item><sku>x</sku><title>y</title></item>"),
        ('{"min_price": 1, "data": [2]}', "<min_price>1</min_price><data>2</data>"),
        (
            '{"mug": {"a": 1, "b": 2}, "cup": {"a": 3, "b": 4}}',
            '<item key="mug"><a>1</a><b>2</b></item><item key="cup"><a>3</a><b>4</b></item>',
        ),
    ],
)
def test_keys_become_elements_unless_they_are_data(data, expected):
    assert xml(data) == expected


@pytest.mark.parametrize(
    ("number", "text"),
    [
        ("1.299", "1.2990"),
        ("1.5e2", "150"),
        ("19.990000000000002", "19.99"),
        ("4006381333931.0", "4006381333931"),
        ("12345678901234567890", "12345678901234567890"),
        ("4.00638E+12", "4.00638E+12"),
        ("1e99999999999999999999", ""),
        ("3.2e-58", "3.2e-58"),
        ("19.989999999999998437", "19.99"),
        ("1700000000.123456", "1700000000.123456"),
        ("1.00000000000000000001", "1.00000000000000000001"),
    ],
)
def test_a_number_has_one_reading(number, text):
    assert xml(f"[{number}]") == f"<item>{text}</item>"


@pytest.mark.parametrize("indent", [None, 1])
def test_a_large_document_gives_the_same_xml_and_lines(monkeypatch, indent):
    records = [{"id": n, "text": "é{" * n, "variants": [{"sku": n}]} for n in range(0, 9000, 300)]
    data = json.dumps(
        {"data": {"list": records, "by": {str(n): [n] for n in range(9)}}}, indent=indent
    )
    whole = xml(data)
    lines = [at for at, line in enumerate(data.splitlines()) for _ in range(line.count('"sku"'))]
    assert [each.sourceline for each in reader(data).whole().iter("variants")] == [
        line or 1 for line in lines
    ]
    monkeypatch.setattr(json_reader, "_WINDOW", 100)
    monkeypatch.setattr(json_reader, "_MAX_FIRST_LINE", 100)
    assert xml(data) == whole


@pytest.mark.parametrize("data", [json.dumps({"a": PRODUCTS[:2]}, indent=1), LINES, f"f({LIST})"])
def test_a_document_cut_anywhere_is_refused(data):
    for end in range(3, len(data.rstrip())):
        if not (data is LINES and data[:end].rstrip().endswith("}")):
            with pytest.raises(DocumentError, match="cut off") as raised:
                reader(data[:end]).whole()
            assert raised.value.line - 1 in (data[:end].count("\n"), data[:end].count("\n") - 1)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ('[{"a": 1},\n{"a": 1 "b": 2}]', "feed:2: .* a comma or } should come at column 9"),
        ('{"a":' * 5000, "nested deeper than the limit of 100"),
        ("[" * 200 + "]" * 200, "nested deeper than the limit of 100"),
        ('{"a": [1]}, {"a": [2]}', "more data follows"),
    ],
    ids=range(4),
)
def test_a_fault_is_named_with_its_place(data, message):
    with pytest.raises(DocumentError, match=message):
        reader(data).whole()


def test_stray_text_is_reported():
    reading = reader(WARNING + LIST)
    reading.whole()
    assert [repair.what for repair in reading.repairs] == ["ignored text before the JSON"]


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        ('{"errors": "Invalid API key"}', Format.ERROR),
        ('{"code": "rest_no_route", "message": "No route", "data": {"status": 404}}', Format.ERROR),
        ('{"success": false, "products": []}', Format.ERROR),
        ('{"message": "Forbidden"}', Format.ERROR),
        ('{"error": null, "products": []}', Format.JSON),
        ('{"error": {"code": 0}, "products": []}', Format.JSON),
        ('{"id": 1, "code": 404, "status": false}', Format.JSON),
        ('{"errors": ["slow"], "products": [{"id": 1}]}', Format.JSON),
        ("[1],Mug,2.50\n[2],Cup,3.50\n", Format.DELIMITED),
        ("[Sale] <b>mugs</b><br>", Format.HTML),
    ],
)
def test_an_error_object_is_no_feed(data, expected):
    assert detect_format(document(data)).format is expected
