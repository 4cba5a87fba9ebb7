import pytest
from lxml import etree

from gatherer.views.main_record import main_path, records_at

ROLES = "<role name='Pilot' age='3'/>" * 3


@pytest.mark.parametrize(
    ("xml", "wanted", "expect_one", "path"),
    [
        ("<films><film><t>a</t></film></films>", "", False, "films/film/"),
        ("<films city='x'><film t='a'/><film t='b'/></films>", "", False, "films/film/"),
        (
            "<r><c><title>x</title><item><title>a</title></item></c></r>",
            "title",
            False,
            "r/c/item/",
        ),
        (f"<film><t>a</t><cast>{ROLES}</cast></film>", "", True, "film/"),
        (f"<film><t>a</t>{ROLES}</film>", "t", False, "film/"),
        ("<film t='a'><crew><boss>b</boss><cook>c</cook></crew></film>", "t", True, "film/"),
        ("<answer><film><t>a</t><y>1</y></film></answer>", "", True, "answer/film/"),
        ("<s><n>x</n><list><o><id>1</id></o></list></s>", "ID", False, "s/list/o/"),
        ("<f><t>a</t><review><t>b</t></review><review><t>c</t></review></f>", "t", True, "f/"),
        ("<films/>", "t", False, ""),
    ],
)
def test_main_record_is_found(xml, wanted, expect_one, path):
    assert main_path(etree.fromstring(xml), set(wanted.split()), expect_one=expect_one) == path


def test_children_and_attributes_are_its_fields():
    xml = (
        '<f xmlns:g="urn:g" id="1"><id>2</id><g:price cur="EUR"> 5 </g:price>'
        "<tag>a</tag><tag>b</tag><note>x <b>y</b></note><none/><cast><part>Pilot</part></cast></f>"
    )
    assert records_at(etree.fromstring(xml), "f/") == [
        {
            "@id": "1",
            "id": "2",
            "price": "5",
            "price_cur": "EUR",
            "tag": ["a", "b"],
            "note": "x y",
            "none": None,
            "cast": ["Pilot"],
        }
    ]
