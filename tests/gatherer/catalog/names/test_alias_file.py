"""Aliases as CSV, and as people save it."""

import csv
import io

import pytest

from dtd.errors import DocumentError
from dtd.reading.documents import Document
from gatherer.catalog.names.alias_file import alias_lines, read_aliases
from gatherer.catalog.names.aliases import Alias
from gatherer.errors import InvalidError
from tests.mapper.convert.tables import xlsx

AWKWARD = ["=1+1", "'=x", "''@y", "'t Hoekje'", '5" "x', "a;b;c;d;e;f;g", "a\\,b", "-", "007", "명"]
KITCHEN = [Alias("category", "Küche > Töpfe", "Pots"), Alias("brand", "Lumo AB", "Lumo", "shop")]
TEXT = "field,site,name,shared_name\ncategory,,Küche > Töpfe,Pots\nbrand,shop,Lumo AB,Lumo\n"


def read(data):
    data = data.encode() if isinstance(data, str) else data
    return read_aliases(Document.from_bytes("names.csv", data), ["shop"])


@pytest.mark.parametrize("names", [AWKWARD, [], *([name] for name in AWKWARD)])
def test_export_reads_back_exactly_and_holds_no_formula(names):
    aliases = [Alias("brand", name, name) for name in names]
    aliases += [Alias("brand", f"{n}*", n, "shop", p) for n in names for p in (False, True)]
    text = "".join(alias_lines((alias, 1) for alias in aliases))
    assert read(text) == aliases
    assert not any(
        c.startswith(tuple("=+-@")) for row in csv.reader(io.StringIO(text)) for c in row
    )


@pytest.mark.parametrize(
    "data",
    [
        TEXT.replace(",", ";").replace("\n", "\r\n").encode("cp1252"),
        xlsx([["Our names"], *(line.split(",") for line in TEXT.splitlines())]),
        TEXT.replace(",", "\t").encode("utf-16"),
        "Our names,,,\n,,,\n" + TEXT.replace("\nb", "\n\n,,,\nb"),
        TEXT.replace("field,site,name,shared_name", "FIELD,Shop,Shop's name,Shared Name"),
        TEXT.replace("brand,shop", "Brand, SHOP ").rstrip(),
        TEXT + "brand,,Not filled in,\nbrand,shop,LUMO ab,Lumo\n",
    ],
    ids=["semicolons", "workbook", "tabs", "title", "headings", "spaces", "unfilled and repeated"],
)
def test_other_ways_to_save_it(data):
    assert read(data) == KITCHEN


def test_every_bad_row_is_named():
    rows = "colour,,a,b\nbrand,other,a,b\nbrand,shop,lumo ab,X\nbrand,,Lu*,L\nbrand,,,b\nbrand,,Fj"
    with pytest.raises(InvalidError) as refused:
        read(TEXT + rows)
    assert str(refused.value).replace("names.csv, ", "").split("\n") == [
        "Nothing was imported.",
        "row 4: Only a brand or a category can have a shared name.",
        "row 5: There is no site named other.",
        "row 6: Row 3 gives lumo ab another shared name.",
        "row 7: Lu* may be a pattern. Say exact or pattern in a column named match.",
        "row 8: Give the shop's brand, in up to 400 printable characters.",
        "row 9: The file ends within this row. If it is whole, end the line.",
    ]


def test_file_without_the_columns_is_refused():
    with pytest.raises(DocumentError, match="the columns field, name and shared_name"):
        read("a,b\n1,2\n")
