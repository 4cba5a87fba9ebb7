import random

from lxml import etree

from dtd.xml_names import from_xml_name, to_xml_name


def test_a_column_name_is_escaped_as_in_sql_xml() -> None:
    assert to_xml_name("Price (€)") == "Price_x0020__x0028__x20AC__x0029_"
    assert to_xml_name("g:id") == "g_x003A_id"
    assert to_xml_name("2nd") == "_x0032_nd"
    assert to_xml_name("상품명") == "상품명"


def test_any_name_becomes_a_valid_one_and_comes_back() -> None:
    chance = random.Random(1)
    pieces = ["_", "x", "_x0020", "_x_", "0020_", " ", "é", "😀", ":", "-", "1", "\n", "xmlns", "№"]
    for _ in range(2000):
        name = "".join(chance.choices(pieces, k=chance.randrange(5)))
        escaped = to_xml_name(name)
        assert etree.fromstring(f"<{escaped}/>").tag == escaped
        assert from_xml_name(escaped) == name
