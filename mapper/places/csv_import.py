"""Reads an admin's places and keywords from CSV, as any spreadsheet program saves it."""

import re
from collections.abc import Collection
from unicodedata import normalize

from dtd import limits
from dtd.errors import DocumentError
from dtd.reading.decoding import decode_text
from dtd.reading.documents import Document
from mapper.convert.named_columns import Columns, TableRow, read_table
from mapper.places.gazetteer import Gazetteer
from mapper.places.index import name_key
from mapper.places.place import Keyword, Level, Place, Point

MAX_CSV_BYTES = 16 * limits.MIB

SEPARATORS = ",;\t|"
_NUMBER = re.compile(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d\d?)?")

_MAX_NAME = 100
_MAX_KEY = 200

_PLACE_COLUMNS = {
    "name": ("place", "place name"),
    "parent": ("parent place", "in", "city"),
    "country": ("country code",),
    "latitude": ("lat",),
    "longitude": ("lon", "lng", "long"),
    "aliases": ("alias", "alternate names", "other names"),
}
_KEYWORD_COLUMNS = {
    "keyword": ("keywords", "name"),
    "place": ("city", "location"),
    "country": ("country code",),
}


def row_point(row: TableRow) -> Point | None:
    latitude, longitude = _degrees(row, "latitude", 90), _degrees(row, "longitude", 180)
    if (latitude is None) != (longitude is None):
        raise row.error("give both latitude and longitude, or neither.")
    return None if latitude is None or longitude is None else (latitude, longitude)


def _degrees(row: TableRow, column: str, limit: int) -> float | None:
    """A coordinate, with a decimal point or comma."""
    text = normalize("NFKC", row[column]).replace(",", ".").replace("−", "-").removesuffix("°")
    if text and not (_NUMBER.fullmatch(text) and abs(float(text)) <= limit):
        raise row.error(f"the {column} {row[column]!r} is no number from -{limit} to {limit}.")
    return float(text) if text else None


def decode_csv(source: str, data: bytes, encoding: str | None = None) -> str:
    """A file's text, whatever its encoding, with plain line ends."""
    if len(data) > MAX_CSV_BYTES:
        limit = limits.format_size(MAX_CSV_BYTES)
        raise DocumentError(source, f"the file is larger than the limit of {limit}.")
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise DocumentError(source, "this is a workbook. Save it as CSV.")
    text = decode_text(Document.from_bytes(source, data, encoding=encoding))
    return re.sub(r"\r+\n?", "\n", normalize("NFC", text)).lstrip("\ufeff").rstrip("\x1a")


def _read_rows(
    source: str, data: bytes, encoding: str | None, columns: Columns, required: Collection[str]
) -> list[TableRow]:
    text = decode_csv(source, data, encoding).rstrip("\n") + "\n"
    document = Document.from_bytes(source, text.encode(), encoding="utf-8")
    return read_table(document, columns, required)


def read_places(
    source: str, data: bytes, gazetteer: Gazetteer, encoding: str | None = None
) -> list[Place]:
    """Places below known ones, or below those of earlier rows. One bad row refuses the file."""
    places: dict[str, Place] = {}
    earlier: dict[str, list[Place]] = {}
    for row in _read_rows(source, data, encoding, _PLACE_COLUMNS, ("name", "parent")):
        name = _name(row, "name")
        parent = _parent(row, earlier, gazetteer)
        key = f"{parent.key}/{name_key(name).replace(' ', '-')}"
        if len(key.encode()) > _MAX_KEY:
            raise row.error("the names of this place and those above it are too long together.")
        point = row_point(row) or parent.point
        aliases = tuple(alias.strip() for alias in row["aliases"].split("|") if name_key(alias))
        place = Place(key, name, Level.LOCAL, parent.country, parent.key, *point, 0, aliases)
        if places.setdefault(key, place) != place:
            raise row.error(f"an earlier row has other values for {name} in {parent.name}.")
        for written in (name, f"{name}, {parent.name}", key):
            earlier.setdefault(name_key(written), []).append(place)
    return list(places.values())


def read_keywords(
    source: str, data: bytes, gazetteer: Gazetteer, encoding: str | None = None
) -> list[Keyword]:
    """Names, each with the place that it stands for. One bad row refuses the file."""
    rows = _read_rows(source, data, encoding, _KEYWORD_COLUMNS, ("keyword", "place"))
    keywords = (
        Keyword(_name(row, "keyword"), _lookup(row, "place", gazetteer).key) for row in rows
    )
    return list(dict.fromkeys(keywords))


def _name(row: TableRow, column: str) -> str:
    if not name_key(row[column]):
        raise row.error(f"the {column} is empty.")
    if len(row[column]) > _MAX_NAME or not row[column].isprintable():
        raise row.error(f"the {column} must be plain text of up to {_MAX_NAME} characters.")
    return row[column]


def _parent(row: TableRow, earlier: dict[str, list[Place]], gazetteer: Gazetteer) -> Place:
    found = set(earlier.get(name_key(row["parent"]), ()))
    # A parish may bear its city's name, and then the rows after it still mean the city.
    if found and any(p.key in {f.parent for f in found} for p in gazetteer.matches(row["parent"])):
        found = set()
    if len(found) > 1:
        raise row.error(f"several rows are called {row['parent']!r}. Write it as 'name, parent'.")
    return found.pop() if found else _lookup(row, "parent", gazetteer)


def _lookup(row: TableRow, column: str, gazetteer: Gazetteer) -> Place:
    if not row[column]:
        raise row.error(f"the {column} is empty.")
    text = ", ".join(filter(None, (row[column], row["country"])))
    found = [place for place in gazetteer.matches(text) if place.country]
    if not found:
        raise row.error(f"no place is called {text!r}. Write it as 'Braga' or 'Paris, Texas'.")
    return found[0]
