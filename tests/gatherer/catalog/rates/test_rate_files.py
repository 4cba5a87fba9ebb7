import gzip
import io
import zipfile
from datetime import date
from decimal import Decimal

import pytest
from openpyxl import Workbook

from dtd.errors import DocumentError
from dtd.reading.documents import Document
from gatherer.catalog.rates.files import MAX_FILE_BYTES, read_rates
from tests.rates import rates_xml

DAY, BEFORE = date(2030, 1, 15), date(2030, 1, 14)
RATES = {"USD": Decimal("1.0921"), "JPY": Decimal("158.57"), "IDR": Decimal("16945.12")}
XML = rates_xml({DAY: "USD 1.0921 JPY 158.57 IDR 16945.12"})
DAILY = b"Date, USD, JPY, IDR, \n15 January 2030, 1.0921, 158.57, 16945.12, \n"
HISTORY = (
    b"Date,USD,JPY,CYP,IDR,\n2030-01-15,1.0921,158.57,N/A,16945.12,\n2030-01-14,1.1,,N/A,N/A,\n"
)


def read(data):
    return read_rates(Document.from_bytes("download", data))


def zipped(members):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return packed.getvalue()


def workbook(*rows):
    book = Workbook()
    for row in rows:
        book.active.append(row)
    book.save(saved := io.BytesIO())
    return saved.getvalue()


ONE_DAY = {
    "xml": XML,
    "xml with a byte order mark": b"\xef\xbb\xbf" + XML,
    "xml in UTF-16": XML.decode().replace("UTF-8", "UTF-16").encode("utf-16"),
    "xml with comments": XML.replace(b"<Cube ", b"<!-- c --><Cube "),
    "gzip": gzip.compress(XML),
    "csv": DAILY,
    "zip": zipped({"eurofxref.csv": DAILY, "__MACOSX/._eurofxref.csv": b"\0\5"}),
    "German": b"Date;USD;JPY;IDR\r\n15.01.2030;1,0921;158,57;16.945,12\r\n",
    "quoted commas": b'Date,USD,JPY,IDR\n15/01/2030,"1,0921","158,57","16 945,12"\n',
    "American": b'\xef\xbb\xbfDate, USD, JPY, IDR, \n1/15/2030,1.0921,158.57,"16,945.12", \n,,,,\n',
    "short month": b"Date, USD, JPY, IDR\n15-Jan-30,1.0921,158.57,16945.12",
    "tabs in UTF-16": "Date\tUSD\tJPY\tIDR\n2030-01-15\t1.0921\t158.57\t16945.12\n".encode(
        "utf-16"
    ),
    "the euro itself": b"Date,EUR,USD,JPY,IDR\n2030-01-15,1,1.0921,158.57,16945.12\n",
    "xlsx": workbook(["Date", " USD", " JPY", " IDR", " "], [DAY, 1.0921, 158.57, 16945.12]),
}


@pytest.mark.parametrize("form", ONE_DAY)
def test_every_form_gives_the_same_exact_rates(form):
    assert read(ONE_DAY[form]) == {DAY: RATES}


def test_history_leaves_out_the_currencies_that_a_day_lacks():
    expected = {DAY: RATES, BEFORE: {"USD": Decimal("1.1")}}
    rows = [line.split(",") for line in HISTORY.decode().splitlines()]
    assert read(HISTORY) == read(zipped({"hist.csv": HISTORY})) == read(workbook(*rows)) == expected


def test_long_xml_history_is_read_whole():
    days = {date.fromordinal(DAY.toordinal() - n): f"USD 1.{n:04}" for n in range(4000)}
    found = read(rates_xml(days))
    assert {day: f"USD {rates['USD']}" for day, rates in found.items()} == days


def test_one_clear_date_settles_the_order_of_day_and_month():
    assert [*read(b"Date,USD\n02/01/2030,1.1\n31/12/2029,1.2\n")] == [
        date(2030, 1, 2),
        date(2029, 12, 31),
    ]


REFUSED = {
    "empty": (b"\n", "is empty"),
    "feed": (b"<products><product><price>1</price></product></products>", "not a file of the"),
    "price list": (b"id,title,price\n1,Kettle,34.90\n", "not a file of the"),
    "json": (b'{"base": "EUR", "rates": {"USD": 1.1}}', "not a file of the"),
    "page": (b"<!doctype html><html><title>Sorry</title><body>Gone</body></html>", "web page"),
    "picture": (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "not a file of the"),
    "no day": (rates_xml({}), "has no rates"),
    "cut xml": (XML[:-30], "cut off"),
    "cut csv": (DAILY[:-6], "download:2: .* cut off"),
    "cut zip": (zipped({"eurofxref.csv": DAILY})[:-30], "cut off|damaged"),
    "commas as marks and separators": (b"Date,USD,JPY\n2030-01-15,1,09,158,57\n", "does not fit"),
    "zero": (rates_xml({DAY: "USD 0"}), "USD.* not a positive number"),
    "negative": (rates_xml({DAY: "USD -1.1"}), "not a positive number"),
    "not a number": (rates_xml({DAY: "USD NaN"}), "not a positive number"),
    "too long": (rates_xml({DAY: "USD 1.123456789123"}), "too many digits"),
    "code": (rates_xml({DAY: "dollar 1.1"}), "not a currency's code"),
    "date": (rates_xml({"2030-02-30": "USD 1.1"}), "not a date"),
    "serial date": (b"Date,USD\n47498,1.1\n", "not a date"),
    "unclear date": (b"Date,USD\n02/01/2030,1.1\n", "cannot be told apart"),
    "another base": (rates_xml({DAY: "USD 1 EUR 0.91"}), "not per euro"),
    "twice": (rates_xml({DAY: "USD 1.1 USD 1.2"}), "two rates"),
    "both marks": (b"Date;USD;JPY\n2030-01-15;1.092;158,57\n", "not a positive number"),
    "points taken for thousands": (b"Date;USD;JPY\n2030-01-15;10.921;158.57\n", "spreadsheet"),
}


@pytest.mark.parametrize("kind", REFUSED)
def test_anything_else_is_refused_with_its_cause(kind):
    data, cause = REFUSED[kind]
    with pytest.raises(DocumentError, match=cause):
        read(data)


def test_file_past_the_limit_is_refused():
    with pytest.raises(DocumentError, match="larger than the limit"):
        read(DAILY.ljust(MAX_FILE_BYTES + 1))
