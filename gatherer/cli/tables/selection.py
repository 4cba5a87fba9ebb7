"""Picks the tables that `--table` names."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice

from gatherer.errors import GathererError
from mapper.tables.model import TableKind, Tables, select_tables

_MAX_NAMES = 20


class TableFilter:
    """The tables that `--table` names, without regard to case."""

    def __init__(self, wanted: Iterable[str], *, keep_keys: bool) -> None:
        self._keep_keys = keep_keys
        self._wanted = {name.casefold(): name for name in wanted}
        self._seen: dict[str, str] = {}

    def apply(self, found: Tables) -> Tables:
        if not self._wanted:
            return found
        self._seen |= {table.name.casefold(): table.name for table in found.tables}
        names = {table.name for table in found.tables if table.name.casefold() in self._wanted}
        is_xml = any(table.kind is TableKind.ELEMENT for table in found.tables)
        return select_tables(found, names, keep_keys=self._keep_keys and is_xml)

    def check(self) -> None:
        for key, name in self._wanted.items():
            if key not in self._seen:
                known = ", ".join(f'"{each}"' for each in islice(self._seen.values(), _MAX_NAMES))
                more = ", and more" if len(self._seen) > _MAX_NAMES else ""
                others = f"The tables are {known}{more}." if known else "There are no tables."
                raise GathererError(f'No table is named "{name}". {others}')

    def checked(self, each: Iterator[Tables]) -> Iterator[Tables]:
        """Read enough now that a wrong name or a bad first document prints no part of a result."""
        ahead = list(each if self._wanted else islice(each, 1))
        self.check()
        return chain(ahead, each)
