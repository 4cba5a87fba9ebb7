"""Aliases as CSV: the export, and reading it back from any table."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping

from dtd import limits
from dtd.errors import DocumentError
from dtd.reading.documents import Document
from gatherer.catalog.name_keys import name_key
from gatherer.catalog.names.aliases import WILDCARDS, Alias, AliasKey, make_alias
from gatherer.errors import InvalidError
from mapper.convert.named_columns import TableRow, read_table
from mapper.output.csv_writer import FORMULA_STARTS, csv_line

MAX_FILE_BYTES = 16 * limits.MIB

_HEADER = "field", "site", "match", "name", "shared_name", "products"
_COLUMNS = {
    "field": ("kind", "type"),
    "site": ("shop",),
    "match": (),
    "name": ("shop name", "shop's name", "source", "alias", "from"),
    "shared_name": ("shared", "target", "to"),
}
_FIELDS = {"brands": "brand", "categories": "category"}
_GUARDED = re.compile(f"'+[{re.escape(''.join(FORMULA_STARTS))}]")
_MAX_ERRORS = 20


def alias_lines(rows: Iterable[tuple[Alias, int]]) -> Iterator[str]:
    """Aliases with their product counts. The byte order mark tells Excel that it is UTF-8."""
    yield "\ufeff" + csv_line(_HEADER)
    for alias, products in rows:
        match = "pattern" if alias.is_pattern else "exact"
        cells = alias.field, alias.site or "", match, alias.source, alias.target
        # A name that looks as if it were guarded against formulas gets a second apostrophe.
        yield csv_line([*(f"'{c}" if _GUARDED.match(c) else c for c in cells), products])


def read_aliases(document: Document, sites: Collection[str]) -> list[Alias]:
    """The rows that have a shared name. Raises InvalidError, with a line for each bad row."""
    if len(document.head(MAX_FILE_BYTES + 1)) > MAX_FILE_BYTES:
        limit = limits.format_size(MAX_FILE_BYTES)
        raise DocumentError(document.name, f"the file is larger than the limit of {limit}.")
    known = {name_key(site): site for site in sites} | {site: site for site in sites}
    found: dict[AliasKey, tuple[Alias, int]] = {}
    errors = []
    for row in read_table(document, _COLUMNS, ("field", "name", "shared_name")):
        try:
            if alias := _alias(row, known):
                earlier, line = found.setdefault(alias.key, (alias, row.line))
                if earlier.target != alias.target:
                    cause = f"Row {line} gives {alias.source} another shared name."
                    raise InvalidError("name", cause)
        except InvalidError as error:
            errors.append(f"{row.source}, row {row.line}: {error}")
    if errors:
        more = [f"{len(errors) - _MAX_ERRORS:,} more rows are wrong."] * (len(errors) > _MAX_ERRORS)
        lines = ["Nothing was imported.", *errors[:_MAX_ERRORS], *more]
        raise InvalidError("file", "\n".join(lines))
    return [alias for alias, _ in found.values()]


def _alias(row: TableRow, sites: Mapping[str, str]) -> Alias | None:
    if row.may_be_cut:
        raise InvalidError("file", "The file ends within this row. If it is whole, end the line.")
    site, source, target = (_unguarded(row[name]) for name in ("site", "name", "shared_name"))
    if not target:
        return None
    if target in ("#N/A", "#REF!", "#NAME?", "#VALUE!"):
        raise InvalidError("shared_name", f"The shared name is a formula's error, {target}.")
    known = sites.get(site) or sites.get(name_key(site))
    if site and not known:
        raise InvalidError("site", f"There is no site named {site}.")
    match, field = row["match"].lower(), row["field"].lower()
    if match not in ("exact", "pattern", ""):
        raise InvalidError("match", f"The match must be exact or pattern, not {row['match']}.")
    if not match and WILDCARDS.search(source):
        cause = f"{source} may be a pattern. Say exact or pattern in a column named match."
        raise InvalidError("match", cause)
    field = _FIELDS.get(field, field)
    return make_alias(field, source, target, known, is_pattern=match == "pattern")


def _unguarded(cell: str) -> str:
    return cell[1:] if _GUARDED.match(cell) else cell
