"""Codes, dates and text."""

from datetime import UTC, datetime

import pytest

from mapper.values import codes, dates
from mapper.values.text import NOT_IN_XML, fits_xml, fold, link, plain_text


@pytest.mark.parametrize(
    ("text", "digits"),
    [
        ("4006381333931", "4006381333931"),
        ("400-6381-33393-1", "4006381333931"),
        ("36000291452", "036000291452"),
        ("4006381333932", None),
        ("0000000000000", None),
    ],
)
def test_a_gtin_needs_its_check_digit(text, digits):
    assert codes.gtin(text) == digits


@pytest.mark.parametrize(
    ("text", "state"),
    [
        ("IN_STOCK", "in_stock"),
        ("https://schema.org/PreOrder", "preorder"),
        ("Niet op voorraad", "out_of_stock"),
        ("In stock (3 left)", "in_stock"),
        ("In stock: 0", "out_of_stock"),
        ("ask us", None),
    ],
)
def test_words_for_availability(text, state):
    assert codes.availability(text) == state


@pytest.mark.parametrize(
    "text", ["2030-06-20T02:00+02:00", "20.06.2030", "06/20/2030", "Thu, 20 Jun 2030 00:00:00 GMT"]
)
def test_ways_to_write_a_date(text):
    assert dates.parse_datetime(text) == datetime(2030, 6, 20, tzinfo=UTC)


def test_a_date_with_two_readings_is_refused():
    with pytest.raises(ValueError, match="cannot be told apart"):
        dates.parse_datetime("06/07/2030")


@pytest.mark.parametrize(
    ("text", "plain"),
    [
        ("<p>One</p><p>Two &amp; three</p><script>x()</script>", "One\nTwo & three"),
        ("&lt;b&gt;Bold&lt;/b&gt;", "Bold"),
        ("for sizes < 5  and > 2", "for sizes < 5 and > 2"),
    ],
)
def test_a_description_is_plain_text(text, plain):
    assert plain_text(text) == plain


@pytest.mark.parametrize("text", ["javascript:x()", "JaVa\nScript:x()", "data:text/html,x"])
def test_only_web_addresses_are_links(text):
    assert link(text) is None


def test_folding_drops_case_accents_and_width():
    assert fold("Łódź ＵＳＢ Straße") == "lodz usb strasse"


def test_text_fits_xml_unless_it_has_a_character_that_xml_forbids():
    points = [*range(0x200), 0xD7FF, 0xD800, 0xDFFF, 0xE000, *range(0xFFFC, 0x10002)]
    for text in (f"a{chr(point)}b" for point in points):
        assert fits_xml(text) == (NOT_IN_XML.search(text) is None)
