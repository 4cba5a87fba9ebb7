"""Reads and writes lists of hosts and their places (the paper's figure 8). No header is needed."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterator

from dtd.errors import DocumentError
from gatherer.errors import InvalidError
from gatherer.geo.hosts.locator import HostSource, Location
from gatherer.geo.urls import parse_host
from mapper.convert.named_columns import TableRow
from mapper.places.csv_import import SEPARATORS, decode_csv, row_point
from mapper.places.gazetteer import Gazetteer
from mapper.places.host_names import city_at, city_named, is_ip
from mapper.places.index import name_key
from mapper.places.place import Level, Place, Point

_OTHER_HEADINGS = {
    "host": ("hosts", "hostname", "host name", "domain", "domain name", "fqdn"),
    "address": ("ip", "ip address", "ipaddress", "ip addr", "ipv4", "ipv6"),
    "latitude": ("lat",),
    "longitude": ("lon", "lng", "long"),
    "city": ("town",),
    "region": ("state", "province"),
    "country": ("country code",),
}
COLUMNS = tuple(_OTHER_HEADINGS)

_COLUMN_OF = {name: column for column, more in _OTHER_HEADINGS.items() for name in (column, *more)}
_SPACED = re.compile(
    r"""["']?[^,;|\s"']+[.:][^,;|\s"']*["']? +["']?[^,;|\s]+[.:][^,;|\s]+(?: |$)"""
)
_HOST = re.compile(r"(?:\w+://)?(?:[\w-]+\.)+[^\W\d][\w-]+\.?(?:[:/]\S*)?")


def read_hosts(
    source: str, data: bytes, gazetteer: Gazetteer, encoding: str | None = None
) -> list[Location]:
    """A file's hosts. A row that already has a place keeps it."""
    rows = _host_rows(source, decode_csv(source, data, encoding))
    return [_location(row, gazetteer) for row in rows]


def host_cells(location: Location, gazetteer: Gazetteer) -> list[object]:
    place = gazetteer.get(location.place) if location.place else None
    names = {p.level: p.name for p in (place, *gazetteer.ancestors(place))} if place else {}
    point = [round(degrees, 4) for degrees in location.point] if location.point else [None, None]
    where = names.get(Level.CITY), names.get(Level.REGION), place and place.country
    return [location.host, location.address, *point, *where]


def _location(row: TableRow, gazetteer: Gazetteer) -> Location:
    try:
        host = parse_host(row["host"])
    except InvalidError as error:
        raise row.error(str(error)) from error
    if row["address"] and not (is_ip(row["address"]) and len(row["address"]) < 64):
        raise row.error(f"{row['address'][:80]!r} is not an IP address.")
    point = row_point(row)
    if (place := _place(row, point, gazetteer)) is None:
        return Location(host, row["address"] or None)
    evidence = f"Line {row.line} of {row.source} puts it there."
    point = point or (place.point if row["city"] else None)
    return Location(host, row["address"] or None, HostSource.ADMIN, evidence, place.key, point)


def _place(row: TableRow, point: Point | None, gazetteer: Gazetteer) -> Place | None:
    name = ", ".join(filter(None, (row[column] for column in COLUMNS[4:])))
    if point:
        place = city_named(gazetteer, row["city"], point) or city_at(gazetteer, point)
    else:
        level = Level.CITY if row["city"] else Level.REGION if row["region"] else Level.COUNTRY
        place = next((each for each in gazetteer.matches(name) if each.level is level), None)
    if place is None and (name or point):
        raise row.error(f"no place is known {f'at {point}' if point else f'as {name[:80]!r}'}.")
    return place


def _host_rows(source: str, text: str) -> list[TableRow]:
    """The rows, whatever the order of their columns. Titles and a header may come first."""
    heading: list[str] = []
    separator: str | None = None
    records: list[tuple[int, list[str]]] = []
    for number, line in _lines(text):
        own = separator if separator and separator in line else _separator(line)
        cells = _cells(source, number, line, own)
        has_host = any(_is_host(cell) or is_ip(cell) for cell in cells)
        if has_host or (records and cells != heading):
            records.append((number, cells))
        elif _COLUMN_OF.keys() & map(name_key, cells):
            heading, separator = cells, own
    if not records:
        raise DocumentError(source, "no row has a host name such as www.example.org.")
    columns = _find_columns(heading, [cells for _, cells in records])
    return [
        TableRow(
            source, number, {name: cells[at] for name, at in columns.items() if at < len(cells)}
        )
        for number, cells in records
    ]


def _lines(text: str) -> Iterator[tuple[int, str]]:
    for number, whole in enumerate(text.split("\n"), 1):
        line = whole.strip(" ")
        if line.lstrip().startswith("("):
            line = line.strip()[1:].removesuffix(")")
        if not line.lstrip().startswith("#") and line.strip(f'{SEPARATORS}" '):
            yield number, line


def _separator(line: str) -> str:
    if _SPACED.match(line):
        return " "
    unquoted = re.sub(r'"[^"]*"', "", line)
    # Beside another separator, a comma may be a decimal mark, and a tab may be padding.
    found = re.search(r"[;|]|,\t|\t(?!\s*,)", unquoted) or re.search(",", unquoted)
    return found[0][0] if found else ","


def _cells(source: str, number: int, line: str, separator: str) -> list[str]:
    try:
        (cells,) = csv.reader([line], delimiter=separator, skipinitialspace=True)
    except csv.Error as error:
        raise DocumentError(source, f"this is not CSV: {error}.", number) from error
    return [cell.strip().strip("'") for cell in cells]


def _is_host(cell: str) -> bool:
    return len(cell) < 2000 and bool(_HOST.fullmatch(cell))


def _find_columns(heading: list[str], rows: list[list[str]]) -> dict[str, int]:
    """Each column's index: by its heading, else by its values, else in the default order."""
    headed = [_COLUMN_OF.get(name_key(cell)) for cell in heading]
    columns = {name: headed.index(name) for name in headed if name}
    host = columns.setdefault("host", _column_with(_is_host, rows) or 0)
    address = _column_with(is_ip, rows, skip=host)
    if columns.get("address") == host:  # A web address.
        del columns["address"]
    if address is not None and "address" not in columns:
        columns["address"] = address
    if not heading and (host, address) in ((0, None), (0, 1), (1, 0)):
        return {name: at for at, name in enumerate(COLUMNS)} | {"host": host, "address": 1 - host}
    return columns


def _column_with(test: Callable[[str], bool], rows: list[list[str]], skip: int = -1) -> int | None:
    counts = Counter(at for row in rows for at, cell in enumerate(row) if at != skip and test(cell))
    return max(sorted(counts), key=counts.__getitem__, default=None)
